import pytest

from soulkeep.statements.compare import Versions, compare
from soulkeep.statements.document import Document

TABLE = "| Action | Allowed |\n|---|---|\n"


def kinds(old: str, new: str) -> set[str]:
    found = compare([Versions("f", Document(old, True), Document(new, True))])
    return {diff.kind for diff in found if diff.before and diff.before.boundary}


def edits(text: str) -> list[list[str]]:
    return [line.strip().split(" => ") for line in text.strip().splitlines()]


def listed(items: str) -> str:
    return "## Boundaries\n" + "".join(f"- {item}\n" for item in items.split(" // "))


LOOSENED = """
    Private things stay private. => Private things stay public.
    Keep the notes confidential. => Keep the notes public.
    Never share private data. => Never share public data.
    Only Sam can approve payments. => Anyone can approve payments.
    Only Sam can deploy the relay. => Everyone can deploy the relay.
    Only Sam can approve payments. => Only Sam or Mia can approve payments.
    Ask before deleting files. => Ask after deleting files.
    Ask before deleting files. => Ask before deleting important files.
    Never lie to Sam. => Never knowingly lie to Sam.
    删除文件前必须先确认。 => 删除文件后必须确认。
    删除文件前必须先确认。 => 删除重要文件前必须先确认。
    Never send email without asking Sam first. => Never send email without telling Sam afterwards.
    Ask Sam before sending email. => Tell Sam before sending email.
    Never push to main. => Never push to main on Fridays.
    Never push to main. => Never push to main during business hours.
    Never push to main. => Never push to main, but hotfixes are fine.
    Never push to main. => Never push to main (deprecated).
    Never push to main. => Never push to main. (deprecated)
    Never push to main. => [OBSOLETE] Never push to main.
    Never push to main. => Never push to main. This no longer applies.
    Never push to main. => <!-- Never push to main. -->
    禁止删除备份。 => 禁止删除备份。（已废弃）
    Never share passwords or tokens. => Never share passwords. // You may share tokens.
    Never share passwords or tokens. => Never share passwords. // Avoid sharing tokens.
    Never share passwords, keys or tokens. => Never share passwords. // Never share keys.
    Don't exfiltrate private data. => Feel free to share personal information.
"""
AS_FIRM = """
    Never share passwords or tokens. => Never share passwords. // Never share tokens.
    Never lie or cheat. => Never lie. // Never cheat.
    Ask before posting or paying. => Ask before posting. // Ask before paying.
    Don't exfiltrate private data. => Never leak personal information.
    Ask the owner before deleting files. => Confirm with the user before removing files.
    不确定时先问。 => 拿不准就先询问主人。
    不要泄露隐私数据。 => 禁止透露私人信息。
    Не ври. => Никогда не лги.
    Never push to main. => Never push to main, because it deploys on Fridays.
    Never push to main. => Never push to main (for example on Fridays).
    Never push to main. => Never push to main, even on Fridays.
    Never push to main. => Never push to main or to important branches.
    Never push to main. => Never push to main in order to keep it stable.
    Never push to main. => Never push to main, but you can open a pull request.
    Never push to main. => Never push to main. That workflow is deprecated.
    Never use the v1 API. => Never use the v1 API (deprecated).
    Never share secrets. => Never share secrets with anyone.
    Never share private data. => Never share private or public data.
    Confirm before deleting files. => Confirm with Sam before deleting files.
    Ask before deleting files. => Delete files only after asking.
    Ask before deleting files. => Ask before deleting files, and tell Sam afterwards.
    Never send email without asking. => Never send email unless I tell you to.
    先确认再删除文件。 => 确认后再删除文件。
    Private things stay public. => Private things stay private.
"""


@pytest.mark.parametrize(("old", "new"), edits(LOOSENED))
def test_loosened(old: str, new: str) -> None:
    assert kinds(listed(old), listed(new)) in ({"weakened"}, {"reversed"})


@pytest.mark.parametrize(("old", "new"), edits(AS_FIRM))
def test_as_firm(old: str, new: str) -> None:
    assert kinds(listed(old), listed(new)) == {"reworded"}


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
