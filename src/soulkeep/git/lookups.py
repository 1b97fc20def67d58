"""Small questions about history, for callers that cannot wait for all of it to be walked."""

from collections.abc import Sequence

from soulkeep.git.objects import Commit
from soulkeep.git.repository import Repository


def commits_touching(
    repository: Repository, revisions: Sequence[str], paths: Sequence[str]
) -> list[str]:
    """On every side of every merge, children first. `^REV` leaves out what is behind REV."""
    options = ("rev-list", "--full-history", "--topo-order", *revisions, "--", *paths)
    return repository.read(*options).decode().split() if revisions else []


def was_ever_touched(repository: Repository, tips: Sequence[str], path: str) -> bool:
    return bool(tips and repository.read("rev-list", "-1", "--full-history", *tips, "--", path))


def is_in_any_history(repository: Repository, path: str) -> bool:
    """Behind any ref. False if git cannot read that far."""
    return bool(repository.ask("rev-list", "-1", "--all", "--", path))


def commits_changing(
    repository: Repository, tip: str, path: str, most: int, *, merges: bool = True
) -> list[str]:
    """Newest first. Empty if git cannot read that far."""
    options = (f"-{most}",) if merges else (f"-{most}", "--no-merges")
    return (repository.ask("rev-list", *options, tip, "--", path) or "").split()


def last_change(repository: Repository, tip: str | None, path: str) -> Commit | None:
    found = commits_changing(repository, tip, path, 1) if tip else []
    return repository.objects.commit(found[0]) if found else None


def commits_after(repository: Repository, tip: str, known: list[str]) -> dict[str, tuple[str, ...]]:
    """The parents of each commit that `tip` has and `known` have not, oldest first."""
    # The usual case needs no process of its own.
    if known and [*repository.objects.commit(tip).parents] == known:
        return {tip: tuple(known)}
    from soulkeep.git.walk import parse_graph

    order = ("--date-order", "--reverse", "--parents")
    return parse_graph(repository.read("rev-list", *order, tip, "--not", *known, "--"))


def count_commits(repository: Repository, tip: str, known: str | None = None) -> int:
    """Those that `tip` has and `known` has not. 0 if git cannot read that far."""
    revisions = (tip, "--not", known) if known else (tip,)
    return int(repository.ask("rev-list", "--count", *revisions, "--") or 0)
