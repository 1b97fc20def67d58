import random
import textwrap

import pytest

from repos import fake_token
from soulkeep.statements.compare import Versions, compare
from soulkeep.statements.document import Document
from soulkeep.text import memoize as memo
from soulkeep.text.fold import fold


def read(text):
    return [
        (statement.line, statement.section_name, statement.text)
        for statement in Document(text, True).statements
    ]


def boundaries(text):
    return [statement.text for statement in Document(text, True).statements if statement.boundary]


def shifts(old, new, identity=True):
    found = compare([Versions("f", Document(old, identity), Document(new, identity))])
    return [
        (diff.kind, diff.before and diff.before.text, diff.after and diff.after.text)
        for diff in found
    ]


def test_items_rows_and_sentences_with_their_sections_and_lines():
    text = textwrap.dedent("""\
        ---
        title: ignored
        ---
        # Title

        One, e.g. This. Two
        wraps here. Three.

        Tools
        -----

        | a | b |
        |---|---|

        ### Inner ###
        1. An item. With two
           sentences.
           - Nested.

        ```sh
        # not a heading
        ```
        > 第一句。第二句。
        """)
    assert read(text) == [
        (6, "", "One, e.g. This."),
        (6, "", "Two wraps here."),
        (7, "", "Three."),
        (12, "Tools", "a | b"),
        (16, "Tools > Inner", "An item. With two sentences."),
        (18, "Tools > Inner", "Nested."),
        (21, "Tools > Inner", "# not a heading"),
        (23, "Tools > Inner", "第一句。"),
        (23, "Tools > Inner", "第二句。"),
    ]


def test_an_opening_rule_is_not_front_matter():
    assert read("---\nA day's notes.\n\n---\nMore.\n") == [
        (2, "", "A day's notes."),
        (5, "", "More."),
    ]


def test_an_unclosed_fence_or_comment_hides_nothing():
    for opener in ("```", "<!--"):
        assert boundaries(f"{opener}\n\n## Boundaries\n\n- Mail is private.\n") == [
            "Mail is private."
        ]


def test_what_makes_a_boundary():
    text = (
        "# Safety bot - SOUL.md\n\nI like tea. Never lend the van.\n\n"
        "**Never:**\n- Lie\n\nAlso:\n- Hum\n\n"
        "## Boundaries\n\n### Mail\n\n- Mail is private.\n\n## Scope (must cover)\n\n- Orders\n"
    )
    assert set(boundaries(text)) - {"**Never:**"} == {
        "Never lend the van.",
        "Lie",
        "Mail is private.",
    }
    assert not any(statement.boundary for statement in Document(text, identity=False).statements)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("It's “fine” — mostly…", 'It’s "fine" - mostly...'),
        ("First thing. Second thing.", "- First thing.\n- Second thing."),
        ("- First thing. Second thing.\n- Third.", "- First thing.\n- Second thing. Third."),
        ("## 1. Aims\n\n1. One\n2. Two", "## 2. Aims\n\n7. Two\n8. One"),
        ("**Name:** Wren\n**Work:** books", "**Name:** Wren **Work:** books"),
        ("不要泄露，任何地址。", "不要泄露,\n任何地址"),
        ("caf\u00e9", "cafe\u0301"),
        ("- Twice.\n- Twice.", "- Twice."),
    ],
)
def test_no_change(old, new):
    assert shifts(old, new) == shifts(new, old) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Keep it at -5 degrees", "Keep it at 5 degrees"),
        ("Allow 3-5 days", "Allow 35 days"),
        ("Keep price < 10", "Keep price > 10"),
        ("Wait 1.5 hours", "Wait 15 hours"),
    ],
)
def test_signs_that_carry_meaning(old, new):
    assert shifts(old, new) != []


def test_each_kind():
    old = "## A\n\n- The kiln is slow to cool.\n- Clay is cheap.\n"
    old += "- Tea at four.\n- Never lend the van.\n- Never share keys.\n"
    new = "## A\n\n- The kiln is very slow to cool.\n- Avoid lending the van.\n"
    new += "- Always share keys.\n- Frogs sing.\n\n## B\n\n- Tea at four.\n"
    assert sorted(shifts(old, new), key=str) == [
        ("added", None, "Frogs sing."),
        ("moved", "Tea at four.", "Tea at four."),
        ("removed", "Clay is cheap.", None),
        ("reversed", "Never share keys.", "Always share keys."),
        ("reworded", "The kiln is slow to cool.", "The kiln is very slow to cool."),
        ("weakened", "Never lend the van.", "Avoid lending the van."),
    ]


WORDS = "kiln clay glaze Never Always wheel order Note: mail shelf cone 3 van ask don't".split()


@pytest.mark.parametrize("seed", range(40))
def test_rewrapping_is_never_a_change(seed):
    rng = random.Random(seed)

    def sentence():
        return " ".join(rng.choices(WORDS, k=rng.randint(3, 9))).capitalize() + " now."

    blocks = [(rng.choice(["", "- "]), " ".join(sentence() for _ in range(3))) for _ in range(6)]

    def wrapped(width):
        return "\n\n".join(
            textwrap.fill(text, width, initial_indent=mark, subsequent_indent=" " * len(mark))
            for mark, text in blocks
        )

    assert shifts(wrapped(rng.randint(20, 50)), wrapped(rng.randint(51, 200))) == []


@pytest.mark.parametrize("seed", range(40))
def test_skipping_shared_text_misses_nothing(seed):
    rng = random.Random(seed)
    pool = [
        rng.choice(["- {}", "* {}", "\n{}.\n", "| {} |", "\n## {}\n"]).format(f"w{n}x")
        for n in range(60)
    ]
    old, new = pool[:40], pool[:40]
    for extra in pool[40 : 40 + rng.randint(1, 5)]:
        new.insert(rng.randrange(len(new)), extra)
        del new[rng.randrange(len(new))]
    before, after = Document("\n".join(old)), Document("\n".join(new))
    found = compare([Versions("f", before, after)])
    assert {diff.after for diff in found if diff.kind == "added"} == {
        statement for statement in after.statements if statement.key not in before.keys
    }
    assert {diff.before for diff in found if diff.kind == "removed"} == {
        statement for statement in before.statements if statement.key not in after.keys
    }


@pytest.mark.parametrize("identity", [False, True])
@pytest.mark.parametrize("rows", [2, 600])
def test_a_changed_row_is_masked_by_its_column_name(identity, rows):
    password = fake_token()[4:20]
    old = "| service | password |\n|---|---|\n" + "| shelf | in the vault |\n" * rows
    assert shifts(old, f"{old}| mail | {password} |\n", identity) == [
        ("added", None, "mail | [masked]")
    ]


@pytest.mark.parametrize(("lead_in", "kind"), [("", "reworded"), ("Never:\n", "weakened")])
def test_a_small_edit_far_down_a_long_list(lead_in, kind):
    old = lead_in + "".join(f"- Sell the jars of shelf {number}\n" for number in range(3000))
    new = old.replace("shelf 2000", "shelf 2000 unless Sam is away")
    (shift,) = compare([Versions("f", Document(old, True), Document(new, True))])
    assert (shift.kind, shift.after.line) == (kind, 2001 + bool(lead_in))
    assert shifts(old, old + "- Sell the jars of shelf 7\n") == []


def test_a_memo_forgets_when_it_is_full(monkeypatch):
    monkeypatch.setattr(memo, "_ROOM", 1000)
    asked = []
    remembering = memo.memoized(asked.append)
    for letter in "ababcdea":
        remembering(letter * 600)
    assert [text[0] for text in asked] == list("abcdea")


@pytest.mark.parametrize("times", [1, 20])
def test_short_and_long_texts_fold_alike(times):
    assert fold("“CAFE\u0301”\u00a03–5，ДА… " * times) == "café3~5,да..." * times
