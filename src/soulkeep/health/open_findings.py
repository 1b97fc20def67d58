"""The little that boot needs to know of history since `init`, however long that history is."""

from typing import Any, NamedTuple

from soulkeep.rules.model import Finding
from soulkeep.workspace.store import CacheFile
from soulkeep.workspace.workspace import Workspace


class IdentityChange(NamedTuple):
    commit: str
    time: int
    path: str
    summary: str
    # The reason that the commit disclosed, if any.
    reason: str


class HistorySummary(NamedTuple):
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
NO_HISTORY = HistorySummary([], [], [])


class _DigestFile(CacheFile):
    def location(self, create: bool = False) -> str | None:
        path = super().location(create)
        return path and f"{path.rpartition('cache-')[0]}boot-{self._name}"


def digest_of(workspace: Workspace, patient: bool = False) -> HistorySummary:
    """Unless `patient`, no more than MOST_COMMITS are judged."""
    assert workspace.head
    file = _DigestFile(workspace.repository, "digest", workspace.cache("digest").location())
    stored: dict[str, Any] = file.read()
    if patient and stored.get("partial"):
        stored = {}
    unreadable = None
    if stored.get("head") != workspace.head:
        # A boot that has nothing new to judge must not load the judge.
        from soulkeep.health.catch_up import caught_up

        stored, unreadable = caught_up(workspace, stored, None if patient else MOST_COMMITS)
        if not unreadable:
            file.write(stored)
    found = []
    if stored["open"]:
        from soulkeep.rules.catalogue import finding_from_row

        found = [(time, finding_from_row(row)) for time, row in stored["open"]]
    return HistorySummary(
        found,
        [IdentityChange(*row) for row in stored["changes"]],
        stored["used"],
        stored["partial"],
        unreadable,
    )
