"""Small questions about history, for callers that cannot wait for all of it to be walked."""

import os
from collections.abc import Sequence

from soulkeep.git.objects import Commit
from soulkeep.git.repository import Repository
from soulkeep.text.spelling import names_on_disk, respelled, spellings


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


def stored_path(repository: Repository, path: str) -> str:
    """A path from the top, in the Unicode form that it has on disk, at HEAD or else in history."""
    if len(spellings(path)) == 1:
        return path
    top, objects, tree = repository.top, repository.objects, repository.tree_of(repository.head())
    past: dict[str, set[str]] = {}

    def exists(name: str) -> bool:
        folder, slash, last = name.rpartition("/")
        on_disk = top is not None and os.path.lexists(os.path.join(top, name))
        return on_disk or last in past.get(folder + slash, ()) or bool(objects.lookup(tree, name))

    def names_in(folder: str) -> list[str]:
        on_disk = names_on_disk(os.path.join(top, folder)) if top else []
        return [*on_disk, *objects.names_in(tree, folder), *past.get(folder, ())]

    if exists(found := respelled(path, exists, names_in)) or tree is None:
        return found
    options = ("--all", "--format=", "--name-only", "-z", "--no-renames", "--diff-filter=A")
    for added in repository.paths("log", "--root", "--no-show-signature", *options):
        folder = ""
        for step in added.split("/"):
            past.setdefault(folder, set()).add(step)
            folder += f"{step}/"
    return respelled(path, exists, names_in)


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
