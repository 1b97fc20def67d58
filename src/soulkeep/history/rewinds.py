"""Resets and rebases, less those already found to have lost nothing."""

from collections.abc import Sequence

from soulkeep.git.reflog import Rewind, move_key, rewinds
from soulkeep.git.repository import Repository
from soulkeep.workspace.store import CacheFile


def suspect_rewinds(repository: Repository) -> list[Rewind]:
    """Return the rewinds that led to this checkout and may have lost something, oldest first."""
    return rewinds(repository, _harmless(repository).read())


def mark_harmless(repository: Repository, found: Sequence[Rewind]) -> None:
    """Have `suspect_rewinds` pass over these."""
    if found:
        cache = _harmless(repository)
        cache.write(cache.read() | dict.fromkeys(map(move_key, found)))


def _harmless(repository: Repository) -> CacheFile:
    return CacheFile(repository, "harmless-rewinds", shared=True)
