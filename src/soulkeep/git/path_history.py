"""The commits that touch given paths, on every side of every merge."""

from collections.abc import Sequence

from soulkeep.git.repository import Repository


def commits_touching(
    repository: Repository, revisions: Sequence[str], paths: Sequence[str]
) -> list[str]:
    """Children before their parents. `^REV` leaves out what is behind REV."""
    options = ("rev-list", "--full-history", "--topo-order", *revisions, "--", *paths)
    return repository.read(*options).decode().split() if revisions else []


def was_ever_touched(repository: Repository, tips: Sequence[str], path: str) -> bool:
    return bool(tips and repository.read("rev-list", "-1", "--full-history", *tips, "--", path))


def is_in_any_history(repository: Repository, path: str) -> bool:
    """Behind any ref. False if git cannot read that far."""
    return bool(repository.ask("rev-list", "-1", "--all", "--", path))
