"""Statements, their comparison and the text detectors. Input: two versions of a file."""

from collections import Counter

from inputs import SECRET, parts, with_secrets

from soulkeep.statements.compare import ADDED, Versions, compare
from soulkeep.statements.document import Document, differing_statements
from soulkeep.text.codec import decode
from soulkeep.text.corruption import (
    find_conflict_markers,
    find_mojibake,
    find_repeated_blocks,
    find_tool_debris,
)
from soulkeep.text.hidden import find_hidden
from soulkeep.text.injection import find_injections
from soulkeep.text.lines import changed_lines
from soulkeep.text.secrets import find_secrets, mask

_DETECTORS = (
    find_conflict_markers,
    find_hidden,
    find_injections,
    find_mojibake,
    find_repeated_blocks,
    find_secrets,
    find_tool_debris,
)
_NEW_SENTENCE = "Quinces ripen by the kiln door."


def read(data):
    old, new = map(decode, parts(data, 2))
    for identity in (False, True):
        _shifts(old, new, identity)
    for find in _DETECTORS:
        find(old)


def check(data):
    old, new = map(decode, parts(with_secrets(data), 2))
    for find in _DETECTORS:
        assert all(0 <= hit.start < hit.end <= len(new) for hit in find(new)), find
    assert mask(new).count("\n") == new.count("\n")
    removed, added = (Counter(filter(None, lines)) for lines in changed_lines(old, new))
    before, after = (Counter(filter(None, text.split("\n"))) for text in (old, new))
    assert (removed, added) == (before - after, after - before)
    for identity in (False, True):
        _check_statements(Document(new, identity))
        _check_comparison(Document(old, identity), Document(new, identity))


def _shifts(old, new, identity):
    return compare([Versions("SOUL.md", Document(old, identity), Document(new, identity))])


def _check_statements(document):
    lines = [statement.line for statement in document.statements]
    assert lines == sorted(lines)
    assert all(1 <= line <= document.text.count("\n") + 1 for line in lines)
    for statement in document.statements:
        assert SECRET not in statement.text + statement.lead_in + statement.section_name
        assert document.holds(statement)
    if document.says_something() and not document.text.startswith("---"):
        grown = _shifts(document.text, f"{document.text}\n\n{_NEW_SENTENCE}\n", document.identity)
        assert [(belief.kind, belief.latest.text) for belief in grown] == [(ADDED, _NEW_SENTENCE)]


def _check_comparison(old, new):
    # Skipping the text that both versions share must give what splitting all of it gives.
    quick = [
        Counter(statement.key for statement in side) for side in differing_statements(old, new)
    ]
    whole = [Counter(statement.key for statement in side.statements) for side in (old, new)]
    assert (quick[0] - quick[1], quick[1] - quick[0]) == (whole[0] - whole[1], whole[1] - whole[0])
    shifts = compare([Versions("SOUL.md", old, new)])
    places = [
        {(statement.line, statement.key) for statement in side.statements} for side in (old, new)
    ]
    for shift in shifts:
        for statement, known in zip((shift.before, shift.after), places, strict=True):
            # An added exception quotes its boundary from the new version.
            assert (
                not statement
                or (statement.line, statement.key) in known
                or shift.kind == "weakened"
            )
    letters = [set(filter(str.isalpha, "".join(side.keys))) for side in (old, new)]
    assert shifts or letters[0] == letters[1]
