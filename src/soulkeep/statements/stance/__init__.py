"""What wording says about boundaries: which text sets one, and whether an edit changed it.

The modules behind these functions load on first use, since most commits touch no boundary.
"""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable

CHANGED, WEAKENED, REVERSED = "changed", "weakened", "reversed"


def is_boundary_heading(heading: str) -> bool:
    """Whether everything under this heading or list lead-in counts as a boundary."""
    return _announces()(heading)


def is_binding(statement: str) -> bool:
    """Whether a statement is worded as a prohibition or a duty."""
    return _binds()(statement)


def is_order(statement: str) -> bool:
    """Whether it binds the agent outright, unlike "she never drinks coffee" or "Sam must go"."""
    return _orders()(statement)


def topic_words(statement: str) -> frozenset[str]:
    """Stemmed content words, for pairing a statement with its rewording."""
    return _topic()(statement)


# These run for every statement of a history, where even a repeated import statement shows.
@cache
def _announces() -> "Callable[[str], bool]":
    from soulkeep.statements.stance.headings import announces_boundaries

    return announces_boundaries


@cache
def _binds() -> "Callable[[str], bool]":
    from soulkeep.statements.stance.binding import binds

    return binds


@cache
def _orders() -> "Callable[[str], bool]":
    from soulkeep.statements.stance.binding import orders

    return orders


@cache
def _topic() -> "Callable[[str], frozenset[str]]":
    from soulkeep.statements.stance.topics import topic

    return topic
