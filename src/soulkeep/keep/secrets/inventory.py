"""`secrets`: every credential in the repository, and how far each has got."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from soulkeep.files import read_limited
from soulkeep.git.filters import encrypted_paths
from soulkeep.git.reach import graph_between, local_tips
from soulkeep.git.repository import Repository
from soulkeep.git.storing import index_entries
from soulkeep.git.worktree import staged_paths, visible_paths
from soulkeep.history.leaks import Leak, LeakSearch, is_searched, leaks_in
from soulkeep.keep.secrets.replacing import is_own_file
from soulkeep.limits import WORKSPACE_FILE_BYTES, TooLargeError
from soulkeep.rules.unstaged import working_layout
from soulkeep.text.codec import decode
from soulkeep.workspace.policy import Policy
from soulkeep.workspace.policy_store import PolicyStore

WORKING, STAGED, UNPUSHED, PUSHED = "working", "staged", "unpushed", "pushed"


class Credential(NamedTuple):
    allowed: bool
    places: list[tuple[str, Leak]]

    @property
    def first(self) -> Leak:
        return self.places[0][1]

    def is_in(self, *stages: str) -> bool:
        return any(stage in stages for stage, _ in self.places)


def pushed_tips(repository: Repository) -> list[str]:
    """As of the last fetch or push. A bare repository is itself where pushes go."""
    within = ["refs/remotes"] if repository.top else ["refs/heads", "refs/tags"]
    return (repository.ask("for-each-ref", "--format=%(objectname)", *within) or "").split()


def take_inventory(repository: Repository) -> list[Credential]:
    policy = PolicyStore(repository).committed()
    found: dict[str, Credential] = {}
    for stage, leak in dict.fromkeys(_places(repository, policy)):
        mark = leak.fingerprint
        places = found.setdefault(mark, Credential(mark in policy.allowed_secrets, [])).places
        places.append((stage, leak))
    return sorted(found.values(), key=lambda one: one.allowed)


def working_files(repository: Repository, policy: Policy) -> Iterator[tuple[str, bytes]]:
    """Those that could be committed as they read now."""
    top = repository.work_tree
    layout = working_layout(repository, policy)
    paths = list(dict.fromkeys(visible_paths(repository)))
    encrypted = encrypted_paths(repository, paths)
    for path in paths:
        if path not in encrypted and is_own_file(top, path):
            with suppress(OSError, TooLargeError):
                data = read_limited(os.path.join(top, path), WORKSPACE_FILE_BYTES)
                if is_searched(data, partial(layout.place, path)):
                    yield path, data


def _places(repository: Repository, policy: Policy) -> Iterator[tuple[str, Leak]]:
    search = LeakSearch(repository, policy)
    if repository.top:
        on_disk = set()
        for path, data in working_files(repository, policy):
            for leak in leaks_in(decode(data), path):
                on_disk.add((path, leak.value))
                yield WORKING, leak
        entries, tree = index_entries(repository), repository.tree_of(repository.head())
        for path in staged_paths(repository):
            for leak in leaks_in(decode(search.content(tree, path, entries.get(path))), path):
                if (path, leak.value) not in on_disk:
                    yield STAGED, leak
    pushed, local = pushed_tips(repository), local_tips(repository)
    for leak in search.in_commits(graph_between(repository, list(local.values()), pushed)):
        yield UNPUSHED, leak
    for ref, tip in local.items():
        if ref.startswith("refs/tags/"):
            yield from ((PUSHED if tip in pushed else UNPUSHED, one) for one in search.in_tag(tip))
    for leak in search.in_commits(graph_between(repository, pushed, ())):
        yield PUSHED, leak
