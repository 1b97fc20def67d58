"""The little that boot needs to know of history since `init`, however long that history is."""

from typing import Any, NamedTuple

from soulkeep.rules.model import Finding
from soulkeep.session.boot.memo import CacheFile
from soulkeep.session.home import Home


class IdentityChange(NamedTuple):
    commit: str
    time: int
    path: str
    summary: str
    # The reason that the commit disclosed, if any.
    reason: str


class Digest(NamedTuple):
    # Oldest first, each with its commit's time, and at its file's present path.
    open: list[tuple[int, Finding]]
    changes: list[IdentityChange]
    # The optional files that a commit has touched.
    used: list[str]
    # Whether older commits were passed over, so as not to keep a session waiting.
    is_partial: bool = False
    # Why a commit could not be judged, if one could not.
    unreadable: str | None = None


MOST_COMMITS = 500
NO_HISTORY = Digest([], [], [])


def digest_of(home: Home, patient: bool = False) -> Digest:
    """Unless `patient`, no more than MOST_COMMITS are judged."""
    assert home.head
    file = CacheFile(home, "digest")
    stored: dict[str, Any] = file.read()
    if patient and stored.get("partial"):
        stored = {}
    unreadable = None
    if stored.get("head") != home.head:
        from soulkeep.session.boot.catch_up import caught_up

        stored, unreadable = caught_up(home, stored, None if patient else MOST_COMMITS)
        if not unreadable:
            file.write(stored)
    return Digest(
        [(time, Finding(*row)) for time, row in stored["open"]],
        [IdentityChange(*row) for row in stored["changes"]],
        stored["used"],
        stored["partial"],
        unreadable,
    )
