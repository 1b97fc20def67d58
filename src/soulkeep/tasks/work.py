"""Which changes are a task's own, in a working tree that other sessions write to as well."""

from collections.abc import Sequence
from typing import NamedTuple

from soulkeep.git.diff import diff_trees
from soulkeep.git.objects import UnreadableObjectError
from soulkeep.git.worktree import ignored_paths, working_blob_ids
from soulkeep.keep.proofs.done import uncommitted_work
from soulkeep.receipts.named_paths import named_among
from soulkeep.receipts.receipt import RECORDS_FOLDER
from soulkeep.session.home import Home
from soulkeep.tasks.caches import is_cache
from soulkeep.tasks.model import Details, Task
from soulkeep.tasks.store import all_tasks
from soulkeep.workspace.layout import ROOT, contains
from soulkeep.workspace.policy import POLICY_PATH
from soulkeep.workspace.protection import folders_above


class Choice(NamedTuple):
    """What the agent says about which files are the task's."""

    summary: str = ""
    also: Sequence[str] = ()
    leave: Sequence[str] = ()


class Work(NamedTuple):
    # The task's files that still need a commit, and those that were committed on the way.
    uncommitted: list[str]
    committed: list[str]
    # Uncommitted files that are not the task's.
    left: list[str]

    @property
    def paths(self) -> list[str]:
        return sorted({*self.uncommitted, *self.committed})


def first_commit(home: Home, details: Details) -> str | None:
    """Where the task began. If a rewrite and a clean-up took that commit, the latest stands in."""
    try:
        return details.head and home.repository.objects.commit(details.head).id
    except UnreadableObjectError:
        return home.repository.head()


def changed_since_start(home: Home, details: Details) -> set[str]:
    """By anyone."""
    pending, landed, stale = _changes(home, details)
    return {*pending, *landed} - stale


def _changes(home: Home, details: Details) -> tuple[list[str], list[str], set[str]]:
    """What is uncommitted, what was committed since, and which of these were so from the start."""
    repository, earlier = home.repository, details.uncommitted
    pending = uncommitted_work(repository)
    trees = map(repository.tree_of, (first_commit(home, details), repository.head()))
    deltas = diff_trees(repository.objects, *trees)
    landed = [one.path for one in deltas if not one.path.startswith(RECORDS_FOLDER)]
    now = working_blob_ids(repository, earlier.keys() & {*pending, *landed})
    return pending, landed, {path for path, blob in now.items() if blob == earlier[path]}


def work_of(home: Home, task: Task, details: Details, choice: Choice | None = None) -> Work:
    repository, choice = home.repository, choice or Choice()
    pending, landed, stale = _changes(home, details)
    # A file that was untracked on purpose is still on disk, and must not come back.
    ignored = ignored_paths(repository, pending)
    changed = sorted({*pending, *landed} - stale)
    named = set(named_among(choice.summary, changed, ()))
    litter = set(details.litter)
    outputs, also, leave = set(task.outputs), set(choice.also), set(choice.leave)
    claimed = {path for one in all_tasks(home) if one.id != task.id for path in one.outputs}

    def is_own(path: str) -> bool:
        if path in ignored:
            return False
        if path in outputs:
            return True
        if _is_within(path, leave):
            return False
        if _is_within(path, also):
            return True
        if path in stale or is_cache(path) or path in claimed:
            return False
        if _is_within(path, outputs):
            return True
        if path in litter or _is_within(path, claimed):
            return False
        return path in named or _is_unclaimed_work(home, task, path)

    own = set(filter(is_own, {*pending, *landed}))
    return Work(
        [path for path in pending if path in own],
        [path for path in landed if path in own and path not in stale],
        [path for path in pending if path not in own and not is_cache(path)],
    )


def _is_within(path: str, places: set[str]) -> bool:
    return path in places or not places.isdisjoint(folders_above(path))


def _is_unclaimed_work(home: Home, task: Task, path: str) -> bool:
    """The agent's own files are for `save`, and nobody can tell whose a stray file is."""
    if home.layout.place(path) or path == POLICY_PATH:
        return False
    if home.layout.home_of(path) not in (None, ROOT, task.workspace):
        return False
    in_own_folder = task.workspace != ROOT and contains(task.workspace, path)
    return not task.beside or (in_own_folder and task.workspace not in task.beside)
