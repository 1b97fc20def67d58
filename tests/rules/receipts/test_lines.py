"""Reading receipts out of a message, and grading what they give as proof."""

from itertools import permutations

import pytest

from soulkeep.rules.message import Message, Receipt
from soulkeep.rules.receipts.cited import named_among
from soulkeep.rules.receipts.verify import grade_of, is_vague

FIRST = Receipt("4f2a9c1", "moved a.yaml", ("file a.yaml",), "../relay", "main")
SECOND = Receipt("this", "added b.py", ("14 tests passed",), ".", "work")


@pytest.mark.parametrize(
    "shape",
    [
        "{}",
        "Done\n{}",
        "Done\n\n{}\n\nCo-Authored-By: Sam <sam@example.com>",
        "Done\n\n{}\n\n---------\n\nCo-authored-by: Sam <sam@example.com>",
        "\ufeffDone\n\nSome words.\n{}\nMore words.",
    ],
)
@pytest.mark.parametrize("indent", ["", "    ", "* "])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_lines_count_anywhere(shape, indent, ending):
    text = shape.format("\n".join(indent + line for line in FIRST.lines()))
    assert Message(text.replace("\n", ending)).receipts == [FIRST]


@pytest.mark.parametrize("between", ["\n", "\n\nSecond is done\n\n"])
def test_a_squash_keeps_receipts_apart_in_any_line_order(between):
    for order in permutations(range(5)):
        blocks = ("\n".join(receipt.lines()[at] for at in order) for receipt in (FIRST, SECOND))
        assert Message("Done\n\n" + between.join(blocks)).receipts == [FIRST, SECOND], order


def test_an_optional_line_stays_with_its_own_receipt():
    short = Receipt("this", "added b.py", ("14 tests passed",))
    text = "\n".join([*short.lines(), "", "Relay done", "", *reversed(FIRST.lines())])
    assert Message(text).receipts == [short, FIRST]


def test_one_receipt_can_have_gaps_and_several_changes_and_proofs():
    text = (
        "receipt-commit: `this`\n\nReceipt-Change: a.py\nReceipt-Change: b.py\n\n"
        "Receipt-Proof: file a.py\nReceipt-Proof：file b.py"
    )
    assert Message(text).receipts == [Receipt("this", "a.py; b.py", ("file a.py", "file b.py"))]


@pytest.mark.parametrize(
    ("proof", "grade"),
    [
        ("witnessed 0123456789abcdef pytest", "witnessed"),
        ("Witnessed: pytest passed", "witnessed"),
        ("file Makefile", "checked"),
        ("File: out/report.md", "checked"),
        ("file out.csv has 30 rows", "checked"),
        ("file my song.mp3", "checked"),
        ("file `my report`", "checked"),
        ("file count went from 3 to 9", "asserted"),
        ("file count went from 3 to 9 in data.json", "asserted"),
        ("File uploaded, see https://example.com/a.html", "asserted"),
        ("file https://example.com/a.html", "asserted"),
        ("filed as ticket 42", "asserted"),
    ],
)
def test_grades(proof, grade):
    assert grade_of(proof) == grade


def test_vague_proof():
    vague = [
        *("it works", "All tests pass.", "verified manually", "LGTM", "trust me, 100% done"),
        *("seems to be working smoothly, found no issues", "n/a", "✅"),
        *("测试通过，一切正常", "動作確認済み", "всё работает", "alles funktioniert"),
    ]
    specific = [
        *("14 tests passed", "https://ci.example.com/runs/abc", "Sam opened the invoice page"),
        *("接口返回 200", "発注メールが取引先に届いた", "письмо дошло до поставщика"),
    ]
    assert [proof for proof in vague if not is_vague(proof)] == []
    assert [proof for proof in specific if is_vague(proof)] == []


def test_the_changed_files_that_a_line_names():
    paths = ["a.py", "lib/a.py", "lib/b.py", "lib/ab.py", "my notes.md", "run", "说明.md"]
    named = named_among("run ./a.py, `b.py` and my notes.md. 更新了说明.md", paths, [])
    assert named == ["a.py", "lib/b.py", "my notes.md", "说明.md"]
    assert named_among("b.py", paths, ["src/b.py"]) == []
