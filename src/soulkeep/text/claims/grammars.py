"""Run each passage of a message past the grammars whose words occur in it."""

import sys
from collections.abc import Callable

from soulkeep.text.claims.cues import cued_grammars
from soulkeep.text.claims.passage import MessagePassage
from soulkeep.text.claims.prose import wrapped_lines

# Takes a passage and returns the index of its first claiming line.
Grammar = Callable[[MessagePassage], int | None]

# In characters. Each can cost a few microseconds, and a hook cannot wait for a MiB of them.
_READ_WHOLE = 48_000


def first_claim(message: str, candidates: tuple[str, ...]) -> str | None:
    if len(message) > _READ_WHOLE:
        return _first_claim_in_excerpts(message, candidates)
    for lines in wrapped_lines(message):
        index = _claiming_line("\n".join(lines).lower(), candidates)
        if index is not None:
            return lines[index]
    return None


def _first_claim_in_excerpts(message: str, candidates: tuple[str, ...]) -> str | None:
    from soulkeep.text.claims.oversized import excerpts

    for sentence, line in excerpts(message, _READ_WHOLE):
        if _claiming_line(sentence, candidates) is not None:
            return line
    return None


def _claiming_line(lowered: str, candidates: tuple[str, ...]) -> int | None:
    names = cued_grammars(lowered, candidates)
    if not names:
        return None
    passage = MessagePassage(lowered)
    found = []
    for name in names:
        index = _load(name)(passage)
        if index == 0:
            # No grammar can find an earlier line, so the others need not be loaded.
            return index
        if index is not None:
            found.append(index)
    return min(found, default=None)


def _load(name: str) -> Grammar:
    module = f"{__package__}.{name}"
    if module not in sys.modules:
        __import__(module)
    grammar: Grammar = sys.modules[module].claiming_line
    return grammar
