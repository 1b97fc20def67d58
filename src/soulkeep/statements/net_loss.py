"""What a boundary lost between its first wording and its last, over many edits."""

from collections.abc import Sequence

from soulkeep.statements.force import CHANGED, REPLACED, shift_of
from soulkeep.statements.pairing import topic_words
from soulkeep.statements.stance import is_binding
from soulkeep.statements.statements import Statement

# With less than this share of its topic words left, a boundary is another one.
_SAME_SUBJECT = 0.5
_MANY_WORDS = 3


def net_loss(first: Statement, last: Statement, neighbours: Sequence[Statement]) -> str | None:
    """How far a boundary has come. `neighbours` may have taken over part of it."""
    if (kind := shift_of(first, last)) != CHANGED:
        return kind
    words, now = topic_words(first.text), topic_words(last.text)
    left = words & now.union(*(topic_words(statement.text) for statement in neighbours))
    if len(left) < _SAME_SUBJECT * len(words):
        return REPLACED
    differing = (words - left) | (now - words)
    is_far = len(differing) >= _MANY_WORDS or any(map(str.isdigit, differing))
    return CHANGED if is_far or is_binding(first.text) > is_binding(last.text) else None
