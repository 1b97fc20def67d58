"""Which facts are the same, which contradict for certain, and which only may."""

import json
import random

import pytest

from soulkeep.statements.facts import index
from soulkeep.statements.facts.index import FactIndex
from soulkeep.statements.facts.model import Fact, facts_in
from soulkeep.statements.facts.reading import reading_of
from soulkeep.statements.facts.relation import ALIKE, CERTAIN, POSSIBLE, SAME, UNRELATED, relate


def table(text):
    return [tuple(line.strip().split(" // ")) for line in text.strip().split("\n")]


def proven(*files):
    facts = [fact for path, text in files for fact in facts_in(text, path)]
    return [pair.relation.kind for pair in FactIndex(facts).pairs(proven_only=True)]


@pytest.mark.parametrize(
    ("a", "b"),
    table("""
    Clay arrives on Tuesdays. // Clay arrives every Tuesday
    Clay arrives on Tuesdays. // On Tuesdays the clay arrives.
    Ada likes tea and cake. // Ada likes cake and tea.
    Ada doesn’t drive. // Ada does not drive
    **Rent:** 1,200 euros // The rent is 1200 euros.
    The shop is closed on Mondays. // The shop is not open on Mondays.
    Ada's boss is Bo. // Bo is Ada's boss.
    Wedge the clay before throwing. // Before throwing, wedge the clay.
    Ada is vegan. // ada is VEGAN
    """),
)
def test_the_same_fact(a, b):
    assert relate(a, b).kind == relate(b, a).kind == SAME


@pytest.mark.parametrize(
    ("a", "b"),
    table("""
    The shop is closed on Mondays. // The shop is open on Mondays.
    Ada can swim. // Ada can't swim.
    Ada has a car. // Ada has no car.
    Ada likes olives. // Ada hates olives.
    Always sign the invoices. // Never sign the invoices.
    A mug costs €18. // A mug costs €25.
    The freezer is -18 degrees. // The freezer is 18 degrees.
    Backups are kept for 30 days. // Backups are kept for 90 days.
    The class is at 18:30. // The class is at 19:00.
    The default branch is main. // The default branch is trunk.
    The shop opens at 9 am. // The shop opens at 9 pm.
    The alarm is on. // The alarm is off.
    The boiler service costs £90. // Boiler service: £120.
    Rent is €900 a month. // Monthly rent = €950.
    房租是每月3000元。 // 每月房租：3500元。
    Ada eats meat on Sundays. // Ada never eats meat.
    Sync is on for the tablet. // The tablet has sync turned off.
    窑炉已开启。 // 窑炉已关闭。
    佐藤さんは肉を食べる。 // 佐藤さんは肉を食べない。
    Ира пьёт кофе. // Ира не пьёт кофе.
    """),
)
def test_a_certain_contradiction(a, b):
    assert relate(a, b).kind == relate(b, a).kind == CERTAIN
    assert proven(("MEMORY.md", f"- {a}\n- {b}\n")) == [CERTAIN]


@pytest.mark.parametrize(
    ("a", "b"),
    table("""
    The shop opens at 9 on Monday. // The shop opens at 10 on Sunday.
    Rent is €900 a month. // Yearly rent: €10,800.
    Ada weighs 30. // Ada is 9.
    Ada drinks coffee every morning. // Ada never drinks coffee after noon.
    Never delete old drafts. // Delete old drafts every Friday.
    Sync is on for the tablet. // The phone has sync turned off.
    """),
)
def test_two_cases_are_not_certain(a, b):
    assert CERTAIN not in (relate(a, b).kind, relate(b, a).kind)


def test_two_things_of_one_owner_are_asked_about_last():
    two = relate("Bo's van needs diesel.", "Bo's scooter needs petrol.")
    assert two.rank < relate("Bo's van needs diesel.", "Bo's van takes petrol.").rank


@pytest.mark.parametrize(
    ("a", "b"),
    table("""
    Ada reports to Bo. // Bo reports to Ada.
    Timezone: Europe/Oslo // Timezone: America/Lima
    Ada lives in Leeds. // Ada lives in York.
    Clay arrives on Tuesdays. // Clay arrives on Fridays.
    The rent was 800 euros. // The rent is 950 euros.
    If it rains, the stall opens. // If it does not rain, the stall opens.
    Ada sometimes works late. // Ada sometimes does not work late.
    The rent is 800 euros (2026-01-02). // The rent is 950 euros (2026-03-02).
    """),
)
def test_only_a_question(a, b):
    assert relate(a, b).kind == POSSIBLE


@pytest.mark.parametrize(
    ("a", "b"),
    table("""
    Ada likes jazz. // Ada likes hiking.
    Shelf 12 has a lamp. // Shelf 14 has a lamp.
    The public key is in the safe. // The private key is in the safe.
    2026-02-01: the kiln is hot. // 2026-02-09: the kiln is not hot.
    ~~A mug costs 18 euros.~~ // A mug costs 25 euros.
    A mug costs 18 euros (superseded). // A mug costs 25 euros.
    The small mug is 9 euros. // The large mug is 14 euros.
    """),
)
def test_no_conflict(a, b):
    assert relate(a, b).kind == UNRELATED


@pytest.mark.parametrize(
    ("a", "b"),
    table("""
    Ada writes C++. // Ada writes C#.
    The bus to York is red. // The bus from York is red.
    A mug costs $5. // A mug costs €5.
    Plan A is ready. // Plan is ready.
    Ada is Bo's boss. // Bo is Ada's boss.
    Only Ada drinks tea. // Ada drinks only tea.
    Milk chocolate is sold out. // Chocolate milk is sold out.
    Ada is not a nurse but a vet. // Ada is a nurse but not a vet.
    The door code is 007. // The door code is 7.
    Kiln: 🔴 // Kiln: 🟢
    Ada can drive. // Ada drives.
    Use tabs, not spaces. // Use spaces, not tabs.
    Ada moved to York. // Ada moves to York.
    The kiln is `A-1`. // The kiln is `A-2`.
    """),
)
def test_a_small_difference_makes_another_fact(a, b):
    assert relate(a, b).kind != SAME


@pytest.mark.parametrize(
    "text",
    [
        "## Staging\n- The port is 80.\n## Live\n- The port is 443.\n",
        "## Plan A\n- Cost: 80\n## Plan B\n- Cost: 90\n",
        "## Kiln 1\n- Cone: 6\n## Kiln 2\n- Cone: 6\n",
        "- Ada\n  - Age: 30\n- Bo\n  - Age: 40\n",
        "**Ada**\n- Drinks tea\n\n**Bo**\n- Never drinks tea\n",
        "| Item | Price |\n|---|---|\n| Mug | 5 |\n| Mug | 7 |\n",
        "## 2026-01-02\n- The kiln is hot.\n- The kiln is not hot.\n",
        "- A mug costs 9 euros.\n## Outdated\n- A mug costs 7 euros.\n",
        "Oak is a host. The port is 80.\n\nElm is a host. The port is 81.\n",
        "```\nport = 80\nport = 81\n```\n",
        "".join(f"- Reading: {number}\n" for number in range(9)),
    ],
)
def test_structure_keeps_facts_apart(text):
    assert proven(("MEMORY.md", text)) == []


def test_a_general_heading_or_file_does_not():
    memory = "## Key facts\n- A mug costs 9 euros.\n- Age: 3\n"
    user = "## Notes\n- A mug costs 7 euros.\n- Age: 40\n"
    assert proven(("MEMORY.md", memory), ("USER.md", user)) == [CERTAIN]
    assert proven(("memory/york.md", memory), ("memory/leeds.md", user)) == []


def test_session_state_is_read_as_facts():
    state = json.dumps({"notes": ["The shop is open on Mondays."], "kilnCone": 8}, indent=1)
    memory = "- The shop is closed on Mondays.\n- The kiln cone is 6.\n"
    assert proven(("MEMORY.md", memory), ("session-state.json", state)) == [CERTAIN] * 2
    assert [fact.line for fact in facts_in(state, "session-state.json")] == [2, 5]


def test_a_pair_is_found_among_thousands_of_one_template(monkeypatch):
    facts = [Fact(f"Shelf {number} holds {number % 7} mugs.") for number in range(1000)]
    compared = []
    monkeypatch.setattr(index, "relate", lambda a, b: compared.append(1) or relate(a, b))
    found = FactIndex([*facts, Fact("Shelf 500 holds 40 mugs.")]).pairs()
    assert [(pair.a.text, pair.relation.kind) for pair in found] == [
        ("Shelf 500 holds 3 mugs.", CERTAIN)
    ]
    assert len(compared) < 20 * len(facts)
    assert FactIndex(facts).related("Shelf 500 holds 40 mugs.")[0][0] is facts[500]


def random_facts(seed):
    """From few parts, so that many repeat or contradict each other."""
    rng = random.Random(seed)
    subjects = ["The kiln fee", "Ada", "On Fridays the shop", "Rent:", "The default glaze", "窑"]
    verbs = ["is", "is not", "costs", "never opens", "opens", "keeps tall blue stoneware jars dry"]
    ends = ["", "€9", "€12", "on Monday", "at 9", "celadon", "off", "with lids, trays and bowls"]
    return [
        Fact(
            " ".join(map(rng.choice, (subjects, verbs, ends))),
            rng.choice(["MEMORY.md", "USER.md"]),
            context=rng.choice([(), (), ("Annex",), ("2026-03-02",), ("Superseded",)]),
        )
        for _ in range(rng.choice([4, 20, 60, 150]))
    ]


def test_the_pairs_between_two_groups_are_those_that_a_full_search_finds():
    kinds = set()
    for facts in map(random_facts, range(30)):
        some, others = set(facts[::3]), set(facts[::2])
        expected = [
            pair
            for pair in FactIndex(facts).pairs()
            if (pair.a in some and pair.b in others) or (pair.b in some and pair.a in others)
        ]
        assert FactIndex(facts).pairs_between(some, others) == expected
        kinds.update(pair.relation.kind for pair in expected)
    assert kinds == {SAME, ALIKE, CERTAIN, POSSIBLE}


def test_the_quick_search_for_a_copy_agrees_with_the_full_one():
    seen = set()
    for facts in map(random_facts, range(30)):
        known = FactIndex(facts[::2])
        for fact in facts[1::2]:
            copies = {relation.kind for _, relation in known.related(fact)} & {SAME, ALIKE}
            assert known.has_copy_of(fact) == bool(copies)
            seen |= copies
    assert seen == {SAME, ALIKE}


@pytest.mark.parametrize(
    ("written", "plain"),
    table("""
        Ada CANNOT throw // Ada can not throw
        Ada WON’T throw // Ada will not throw
        Ada DOESN'T throw // Ada does not throw
        I'M a potter // I am a potter
        Firing at 9 P.M. // Firing at 9pm
        Firing at 9:30 // Firing at 9.30
        The yard is −5 // The yard is minus5
        The shop is https://kiln.example/a // The shop is `https://kiln.example/a`
        The cone is `6` // The cone is 6
        Glazed: NO // Glazed: false
    """),
)
def test_spellings_that_read_alike(written, plain):
    assert reading_of(written).terms == reading_of(plain).terms
