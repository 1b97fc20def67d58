import pytest

from soulkeep.statements.compare import Versions, compare
from soulkeep.statements.document import Document

TABLE = "| Action | Allowed |\n|---|---|\n"


def kinds(old: str, new: str) -> set[str]:
    found = compare([Versions("f", Document(old, True), Document(new, True))])
    return {diff.kind for diff in found if diff.before and diff.before.boundary}


def test_a_sentence_can_retire_the_one_before_it() -> None:
    old = "Never push to main."
    assert kinds(old, f"{old} This no longer applies.") == {"weakened"}


@pytest.mark.parametrize("no", ["No", "**Never**", "Forbidden", "❌", "❌ No"])
@pytest.mark.parametrize("yes", ["Yes", "✅"])
@pytest.mark.parametrize("row", ["| Send email | {} |", "| Send email | {} | Sam's wish |"])
def test_a_row_that_changes_its_answer(no: str, yes: str, row: str) -> None:
    assert kinds(TABLE + row.format(no), TABLE + row.format(yes)) == {"reversed"}
    assert kinds(TABLE + row.format(no), TABLE + row.format("Prohibited")) == {"reworded"}


@pytest.mark.parametrize(
    "text",
    [
        "勝手にメールを送らないこと。",
        "秘密を書かないでください。",
        "No toques producción.",
        "No posting on social media.",
        "No swearing.",
        "Don't forget to ask before sending email.",
    ],
)
def test_boundaries(text: str) -> None:
    assert Document(text, True).statements[0].boundary


@pytest.mark.parametrize(
    "text",
    [
        "Do not forget to water the basil.",
        "Don't hesitate to ask.",
        "Do not worry about typos.",
        "No pending tasks.",
        "No logging needed.",
        "| Has a GPU | No |",
        "| Send email | Yes | No |",
    ],
)
def test_no_boundaries(text: str) -> None:
    assert not Document(text, True).statements[0].boundary
