"""The shortcuts and limits that keep long files quick."""

from repos import AGENT_FILES, fake_token
from soulkeep.statements import compare
from soulkeep.statements.document import Document
from soulkeep.text.scanning import Haystack


def test_a_password_far_below_its_column_heading(findings):
    notes = "".join(f"Firing {number} went well.\n\n" for number in range(400))
    rows = "".join(f"| shelf {number} | in the vault |\n" for number in range(400))
    table = f"{notes}| service | password |\n|---|---|\n{rows}"
    before = {**AGENT_FILES, "memory/logins.md": f"{table}\n{notes}"}
    after = {"memory/logins.md": f"{table}| mail | {fake_token()[4:20]} |\n\n{notes}"}
    assert [(finding.rule, finding.line) for finding in findings(before, after)] == [
        ("secret", 1203)
    ]


def test_text_is_found_before_and_across_the_last_find():
    haystack = Haystack(b"kiln glaze wheel")
    needles = [b"wheel", b"glaze wheel", b"kiln", b"wheel kiln", b"e w"]
    assert [needle in haystack for needle in needles] == [True, True, True, False, True]


def test_a_long_text_gives_the_same_answers_once_it_is_indexed():
    lines = [b"firing %d went well, at cone %d. " % (at, at % 7) for at in range(2000)]
    text = b"".join(lines[::2])
    haystack = Haystack(text)
    assert [line in haystack for line in lines] == [True, False] * 1000
    assert "_known" in vars(haystack)


def test_boundaries_past_the_room_for_their_heir_count_as_dropped(monkeypatch):
    rules = "".join(f"- Never sell the blue {shape} mugs.\n" for shape in ("tall", "wide", "thin"))
    heir = "Never sell the blue tall, wide or thin mugs."
    versions = compare.Versions("SOUL.md", Document(rules, True), Document(f"- {heir}\n", True))

    def dropped():
        return sum(diff.kind == compare.REMOVED for diff in compare.compare([versions]))

    assert dropped() == 0
    monkeypatch.setattr(compare, "_HEIRS_READ", len(heir))
    assert dropped() == 1
