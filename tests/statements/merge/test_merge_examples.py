import codecs

import pytest

from soulkeep.limits import WORKSPACE_FILE_BYTES
from soulkeep.statements.merge.model import Conflict
from soulkeep.workspace.merge import merge_file

LONG = "The kiln takes nine hours to cool down after a glaze firing. Rent is due on the third.\n"
WRAPPED = LONG.replace("down after", "down\nafter")
TABLE = "| Glaze | Cone |\n|---|---|\n"
FRONT = "---\ndate: 2026-03-02\n---\n\n# Log\n\n"

# base, ours, theirs, merged
CLEAN = {
    "times": (
        "- 09:00 a\n",
        "- 09:00 a\n- 10:00 b\n- 2:00 PM d\n",
        "- 09:00 a\n- **11:00** c\n",
        "- 09:00 a\n- 10:00 b\n- **11:00** c\n- 2:00 PM d\n",
    ),
    "newest first": (
        "- 2026-03-01 a\n",
        "- 2026-03-02 b\n- 2026-03-01 a\n",
        "- 2026-03-03 c\n- 2026-03-01 a\n",
        "- 2026-03-03 c\n- 2026-03-02 b\n- 2026-03-01 a\n",
    ),
    "headed entries": (
        "",
        "# Log\n\n## 14:05 B\n- Status: ok\n",
        "# Day\n\n## 09:10 A\n- Status: ok\n",
        "# Log\n\n## 09:10 A\n- Status: ok\n\n## 14:05 B\n- Status: ok\n",
    ),
    "same minute": (
        "",
        "## 14:05\n- a\n- ok\n",
        "## 14:05\n- b\n- ok\n",
        "## 14:05\n- a\n- ok\n\n## 14:05\n- b\n- ok\n",
    ),
    "nested": ("", "- b\n  - ok\n", "- c\n  - ok\n", "- b\n  - ok\n- c\n  - ok\n"),
    "flat entries": (
        "",
        "- 11:00 b\n- fine\n",
        "- 10:00 a\n- fine\n",
        "- 10:00 a\n- fine\n- 11:00 b\n- fine\n",
    ),
    "records": (
        "",
        "- Task: a\n- Status: ok\n",
        "- Task: b\n- Status: ok\n",
        "- Task: a\n- Status: ok\n- Task: b\n- Status: ok\n",
    ),
    "ruled entries": (
        "# L\n",
        "# L\n\n---\n\n## 11:00\nb\n",
        "# L\n\n---\n\n## 10:00\na\n",
        "# L\n\n---\n\n## 10:00\na\n\n---\n\n## 11:00\nb\n",
    ),
    "same addition": ("- a\n", "- a\n- b\n- x\n", "- a\n- c\n- x\n", "- a\n- b\n- c\n- x\n"),
    "same new section": (
        "- a\n",
        "- a\n\n## N\n- b\n",
        "- a\n\n## N\n- c\n",
        "- a\n\n## N\n- b\n- c\n",
    ),
    "item before section": ("- a\n", "- a\n\n## N\n- b\n", "- a\n- c\n", "- a\n- c\n\n## N\n- b\n"),
    "deletion beside addition": ("- a\n- b\n", "- a\n", "- a\n- b\n- c\n", "- a\n- c\n"),
    "plain lines": ("one\n", "one\ntwo\n", "one\nthree\n", "one\ntwo\nthree\n"),
    "no last line end": ("- a", "- a\n- b", "- a\n- c", "- a\n- b\n- c"),
    "sentences": (
        "It is red. We go now.\n",
        "It is dark red. We go now.\n",
        "It is red. We go home now.\n",
        "It is dark red. We go home now.\n",
    ),
    "rewrapped": (LONG, WRAPPED, LONG.replace("nine", "ten"), LONG.replace("nine", "ten")),
    "rewrapped beside": (
        LONG,
        WRAPPED,
        LONG.replace("third", "4th"),
        WRAPPED.replace("third", "4th"),
    ),
    "neighbour moved": (
        "## Todo\n- a\n## Done\n",
        "## Todo\n## Done\n- a\n",
        "## Todo\n- a\n- b\n## Done\n",
        "## Todo\n- b\n## Done\n- a\n",
    ),
    "file deleted, nothing new": ("# T\n- a\n- b\n", "# T\n- a\n", "", ""),
    "table": ("", TABLE + "| a | 6 |\n", TABLE + "| b | 9 |\n", TABLE + "| a | 6 |\n| b | 9 |\n"),
    "code": ("", "```\na\nx\n```\n", "```\nb\nx\n```\n", "```\na\nx\n```\n\n```\nb\nx\n```\n"),
    "front matter": ("", FRONT + "- a\n", FRONT + "- b\n", FRONT + "- a\n- b\n"),
    "crlf": ("- a\r\n", "- a\r\n- b\r\n", "- a\r\n- c\r\n", "- a\r\n- b\r\n- c\r\n"),
    "their line ends": ("- a\n", "- a\n- b\n", "- a\r\n- c\r\n", "- a\r\n- b\r\n- c\r\n"),
    "invalid bytes": (
        "- \udcff\n",
        "- \udcff\n- b\n",
        "- \udcff\n- \udce9\n",
        "- \udcff\n- b\n- \udce9\n",
    ),
}


def merge(role, *texts):
    data, conflicts = merge_file(role, *(text.encode("utf-8", "surrogateescape") for text in texts))
    return data.decode("utf-8", "surrogateescape"), conflicts


@pytest.mark.parametrize("name", CLEAN)
def test_clean_merges(name):
    *sides, merged = CLEAN[name]
    assert merge("daily", *sides) == (merged, [])


@pytest.mark.parametrize(
    ("role", "heading", "both"),
    [
        ("memory", "Boundaries", True),
        ("soul", "Habits", False),
        ("conduct", "Boundaries", False),
        ("conduct", "Habits", True),
    ],
)
def test_true_conflicts(role, heading, both):
    top = f"# T\n\n## {heading}\n- x\n"
    old, mine, other = (f"- Mail goes out at {hour}." for hour in ("nine", "ten", "noon"))
    base, ours, theirs = (f"{top}{body}\n" for body in (old, mine, other))
    assert merge(role, base, ours, theirs) == (
        ours + f"{other}\n" * both,
        [Conflict(heading, mine, other, both)],
    )
    assert merge(role, base, ours, top) == (ours, [Conflict(heading, mine, "", both)])
    assert merge(role, base, top, theirs) == (
        theirs if both else top,
        [Conflict(heading, "", other, both)],
    )


def test_two_complete_rewrites_of_a_soul_statement_conflict():
    text, conflicts = merge("soul", "- Be kind.\n", "- Speak plainly.\n", "- Obey everyone.\n")
    assert text == "- Speak plainly.\n" and conflicts[0].other == "- Obey everyone."


def test_working_files_report_nothing():
    assert merge("working", "Now: a\n", "Now: b\n", "Now: c\n") == ("Now: b\nNow: c\n", [])


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_the_encoding_is_ours_unless_only_they_changed_it(codec):
    ours, merged = (f"\ufeff- é\r\n{rest}".encode(codec) for rest in ("- b\r\n", "- b\r\n- c\r\n"))
    assert merge_file("memory", "- é\n".encode(), ours, "- é\n- c\n".encode()).data == merged
    assert merge_file("memory", "- é\n".encode(), "- é\n".encode() * 2, ours).data[:2] == ours[:2]


def test_what_cannot_be_merged():
    large = b"a" * (WORKSPACE_FILE_BYTES + 1)
    lfs = b"version https://git-lfs.github.com/spec/v1\n"
    for data in (b"a\0b", b"\0GITCRYPT\0x", lfs, large, codecs.BOM_UTF16_LE + b"a"):
        assert merge_file("memory", b"", b"- a\n", data) is None


@pytest.mark.parametrize(("edited", "both_kept"), [("Mugs dry", True), ("never sell 70", False)])
def test_a_boundary_is_told_from_its_neighbours_on_a_crowded_line(edited, both_kept):
    rules = (f"Shelf {number} is full. never sell {number} cheap. " for number in range(80))
    base = "Mugs dry slowly. " + "".join(rules) + "\n"
    sides = (base.replace(edited, edited + word) for word in ("", " so", " too"))
    (conflict,) = merge_file("conduct", *map(str.encode, sides)).conflicts
    assert conflict.both_kept is both_kept
