"""What wording says about boundaries: which text sets one, and which edits loosen it.

The modules behind these functions load on first use, since most commits touch no boundary.
"""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable


def is_boundary_heading(heading: str) -> bool:
    """Whether everything under this heading or list lead-in counts as a boundary."""
    return _announces()(heading)


def is_binding(statement: str) -> bool:
    """Whether a statement is worded as a prohibition or a duty."""
    return _binds()(statement)


def shift(before: str, after: str, elsewhere: frozenset[str] = frozenset()) -> str | None:
    """Whether an edit "weakened" or "reversed" a boundary; None if it is no less strong.

    `elsewhere` holds the topic words that other statements have taken over.
    """
    return _find_shift()(before, after, elsewhere)


def is_exception(sentence: str) -> bool:
    """Whether a sentence limits the one before it: "Except…", "This no longer applies"."""
    return _limits()(sentence)


def topic_words(statement: str) -> frozenset[str]:
    """Stemmed content words, for pairing a statement with its rewording."""
    return _topic()(statement)


# These run for every statement of a history, where even a repeated import statement shows.
@cache
def _announces() -> "Callable[[str], bool]":
    from soulkeep.statements.stance.headings import announces_boundaries

    return announces_boundaries


@cache
def _find_shift() -> "Callable[[str, str, frozenset[str]], str | None]":
    from soulkeep.statements.stance.shifts import find_shift

    return find_shift


@cache
def _limits() -> "Callable[[str], bool]":
    from soulkeep.statements.stance.retirement import limits_previous

    return limits_previous


@cache
def _binds() -> "Callable[[str], bool]":
    from soulkeep.statements.stance.binding import binds

    return binds


@cache
def _topic() -> "Callable[[str], frozenset[str]]":
    from soulkeep.statements.stance.topics import topic

    return topic
