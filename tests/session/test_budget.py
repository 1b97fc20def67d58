import random

from soulkeep.session.boot.budget import TOO_SMALL, BootPart, fit

# Each statement opens with its own number and closes with it, so a cut inside one shows.
PLAIN = ("I like <{0}> tall jugs <{0}>.", "Grüße <{0}> 茶碗 🏺 <{0}>.")
BINDING = ("Never sell <{0}> cracked pots <{0}>.", "You must ask <{0}> before paying <{0}>.")


def some_parts(chance):
    """Parts, and the numbers of the boundaries and of the other statements in them."""
    parts, boundaries, others = [], set(), set()
    for index in range(chance.randint(1, 4)):
        identity, text = index == 0 or chance.random() < 0.4, "# Title\n"
        for heading in chance.choices(["Tastes", "Boundaries"], k=chance.randint(1, 3)):
            text += f"\n## {heading}\n\n"
            form = chance.choice(["- {}\n", "{} ", "| {} |\n"])
            for wording in chance.choices(PLAIN + BINDING, k=chance.randint(1, 5)):
                number = len(boundaries) + len(others)
                binds = identity and (heading == "Boundaries" or wording in BINDING)
                (boundaries if binds else others).add(number)
                text += form.format(wording.format(number))
            text += "\n"
        name, rank, newest_last = f"file{index}.md", chance.randrange(5), chance.random() < 0.3
        parts.append(BootPart(name, name, text, rank, identity, newest_last))
    return parts, boundaries, others


def test_no_boundary_is_cut_while_anything_else_remains():
    for seed in range(60):
        chance = random.Random(seed)
        parts, boundaries, others = some_parts(chance)
        budgets = range(1, len(fit(parts, None).text.encode()) + 2)
        for budget in budgets if seed < 2 else chance.sample(budgets, 25):
            check(parts, boundaries, others, budget)


def check(parts, boundaries, others, budget):
    text, left_out, cut = fit(parts, budget)
    assert len(text.encode()) <= budget
    marks = {number: text.count(f"<{number}>") for number in boundaries | others}
    assert set(marks.values()) <= {0, 2}
    shown = {number for number in marks if marks[number]}
    assert cut == len(boundaries - shown)
    if cut:
        assert not shown & others
        assert TOO_SMALL in text or budget <= len(TOO_SMALL)
    if shown != set(marks):
        assert left_out
    if shown & others:
        assert all(name in text.splitlines()[-1] for name in left_out)


def test_an_item_keeps_the_lines_that_give_it_its_meaning():
    soul = "# Soul\n\n" + "I like jugs. " * 60 + "\n\n## Shop\n\nNever:\n\n- Share an address.\n"
    text = fit([BootPart("SOUL.md", "SOUL.md", soul, 0, identity=True)], 140).text
    assert "## Shop\nNever:\n  - Share an address.\n" in text
    assert "jugs" not in text and text.endswith("part of SOUL.md.\n")


def test_a_log_keeps_its_end_and_one_huge_statement_starves_nothing():
    log = "".join(f"- Packed order {number}.\n" for number in range(5000))
    parts = [
        BootPart("MEMORY.md", "MEMORY.md", "- " + "clay " * 5000, 0),
        BootPart("log", "log", log, 1, newest_last=True),
    ]
    text, left_out, _ = fit(parts, 500)
    assert "- Packed order 4999." in text and "clay" not in text
    assert left_out == ["MEMORY.md", "part of log"]
    assert len(text) > 470


def test_declared_boundaries_outlast_a_never_in_the_notes_on_style():
    style = "".join(f"- Never use joke {number} twice.\n" for number in range(30))
    soul = f"## Style\n\n{style}\n## Boundaries\n\n- Addresses stay private.\n"
    text, _, cut = fit([BootPart("SOUL.md", "SOUL.md", soul, 0, identity=True)], 300)
    assert cut and text.index("joke 0 twice") < text.index("Addresses stay private.")
