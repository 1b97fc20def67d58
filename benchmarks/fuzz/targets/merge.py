"""The merge of Markdown. Input: base, ours and theirs."""

import re
from itertools import groupby

from inputs import parts

from soulkeep.statements.merge.pieces import MergeSide
from soulkeep.workspace.merge import merge_file

_ROLES = ("memory", "daily", "soul", "conduct")
_WORD = re.compile(rb"[A-Za-z]{3,}")
_OLD_START, _NEW_START = b"Quinces ripen by the kiln door.\n\n", b"Quinces ripen by a door.\n\n"


def read(data):
    base, ours, theirs = parts(data, 3)
    for role in ("daily", "conduct"):
        merge_file(role, base, ours + b"\nOurs.\n", b"Theirs.\n" + theirs)


def _entries(page):
    """The words of each of Hermes's entries. A merge drops the marks that part nothing."""
    runs = groupby(page.split(), "§".encode().__eq__)
    return [list(words) for is_mark, words in runs if not is_mark]


def check(data):
    base, ours, theirs = sides = parts(data, 3)
    role = _ROLES[len(data) % len(_ROLES)]
    page = MergeSide(text := ours.decode("utf-8", "surrogateescape"))
    assert page.written() == text
    assert merge_file(role, base, base, theirs) == merge_file(role, base, theirs, base)
    assert merge_file(role, base, base, theirs) == (theirs, [])
    if b"\0" in data or any(side.startswith((b"\xff\xfe", b"\xfe\xff")) for side in sides):
        merge_file(role, *sides)
        return
    merged = merge_file(role, *sides)
    old, mine, other, kept = (set(_WORD.findall(side)) for side in (*sides, merged.data))
    assert kept <= mine | other, "a word that neither side has"
    recorded = "\n".join(conflict.other for conflict in merged.conflicts).encode(
        "utf-8", "surrogateescape"
    )
    assert mine - old <= kept, "our addition is lost"
    # Two titles for one day's log are one title.
    if not (role == "daily" and b"#" in theirs):
        assert other - old <= kept | set(_WORD.findall(recorded)), "their addition is lost"
    # A change on one side comes through whole beside an unrelated one on the other.
    beside = merge_file(role, _OLD_START + base, _NEW_START + base, _OLD_START + theirs)
    if b"Quinces" not in data and b"door" not in data:
        assert not beside.conflicts
        assert _entries(beside.data) == _entries(_NEW_START + theirs)
