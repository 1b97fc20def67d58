"""A task's work: its promised outputs, and which changes in a shared working tree are its own."""

import hashlib
import os
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.files import is_in_work_tree, read_limited
from soulkeep.git.diff import diff_trees
from soulkeep.git.objects import GITLINK_MODE, TREE_MODE, UnreadableObjectError
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import ignored_paths, visible_paths, working_blob_ids
from soulkeep.limits import SMALL_FILE_BYTES
from soulkeep.operations.done import uncommitted_work
from soulkeep.operations.proofs import relative_to
from soulkeep.rules.receipts.cited import named_among, open_repository
from soulkeep.rules.receipts.model import RECORDS_FOLDER
from soulkeep.session.open_tasks import CACHES, is_cache
from soulkeep.tasks.model import Details, Task, could_be_a_path, holder_of, location_of
from soulkeep.tasks.store import all_tasks
from soulkeep.text.codec import decode
from soulkeep.text.secrets import mask
from soulkeep.text.spelling import respelled_on_disk
from soulkeep.workspace.paths import ROOT, contains, folders_above
from soulkeep.workspace.policy import POLICY_PATH
from soulkeep.workspace.workspace import Workspace

MISSING, EMPTY, UNCHANGED, WRITTEN = "missing", "empty", "unchanged", "written"

_BLANK_BYTES = 4096
MOST_FILES = 200


class Choice(NamedTuple):
    """What the agent says about which files are the task's."""

    summary: str = ""
    also: Sequence[str] = ()
    leave: Sequence[str] = ()


class Work(NamedTuple):
    """The task's files, committed on the way or not yet, and the others that are `left`."""

    uncommitted: list[str]
    committed: list[str]
    left: list[str]

    @property
    def paths(self) -> list[str]:
        return sorted({*self.uncommitted, *self.committed})


def first_commit(workspace: Workspace, details: Details) -> str | None:
    """Where the task began. If a rewrite and a clean-up took that commit, the latest stands in."""
    try:
        return details.head and workspace.repository.objects.commit(details.head).id
    except UnreadableObjectError:
        return workspace.repository.head()


def changed_since_start(workspace: Workspace, details: Details) -> set[str]:
    """List the files that anyone has changed since the task began."""
    pending, landed, stale = _changes(workspace, details)
    return {*pending, *landed} - stale


def _changes(workspace: Workspace, details: Details) -> tuple[list[str], list[str], set[str]]:
    """What is uncommitted, what was committed since, and which of these were so from the start."""
    repository, earlier = workspace.repository, details.uncommitted
    pending = uncommitted_work(repository)
    trees = map(repository.tree_of, (first_commit(workspace, details), repository.head()))
    deltas = diff_trees(repository.objects, *trees)
    landed = [delta.path for delta in deltas if not delta.path.startswith(RECORDS_FOLDER)]
    now = working_blob_ids(repository, earlier.keys() & {*pending, *landed})
    return pending, landed, {path for path, blob in now.items() if blob == earlier[path]}


def work_of(
    workspace: Workspace, task: Task, details: Details, choice: Choice | None = None
) -> Work:
    """Sort the changes since the task began into its own and others'."""
    repository, choice = workspace.repository, choice or Choice()
    pending, landed, stale = _changes(workspace, details)
    # A file that was untracked on purpose is still on disk, and must not come back.
    ignored = ignored_paths(repository, pending)
    changed = sorted({*pending, *landed} - stale)
    named = set(named_among(choice.summary, changed, ()))
    litter = set(details.litter)
    outputs, also, leave = set(task.outputs), set(choice.also), set(choice.leave)
    others = (other for other in all_tasks(workspace) if other.id != task.id)
    claimed = {path for other in others for path in other.outputs}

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
        return path in named or _is_unclaimed_work(workspace, task, path)

    own = set(filter(is_own, {*pending, *landed}))
    return Work(
        [path for path in pending if path in own],
        [path for path in landed if path in own and path not in stale],
        [path for path in pending if path not in own and not is_cache(path)],
    )


def _is_within(path: str, places: set[str]) -> bool:
    return path in places or not places.isdisjoint(folders_above(path))


def _is_unclaimed_work(workspace: Workspace, task: Task, path: str) -> bool:
    """The agent's own files are for `save`, and nobody can tell whose a stray file is."""
    if workspace.layout.place(path) or path == POLICY_PATH:
        return False
    if workspace.layout.workspace_of(path) not in (None, ROOT, task.workspace):
        return False
    in_own_folder = task.workspace != ROOT and contains(task.workspace, path)
    return not task.beside or (in_own_folder and task.workspace not in task.beside)


class Output(NamedTuple):
    """A promised output, the digests of its `files`, and those `written`: changed and not blank."""

    path: str
    state: str
    files: dict[str, str]
    written: list[str]


def digests(repository: Repository, path: str) -> dict[str, str]:
    """Hash the file at `path`, or each file in that folder."""
    found = {file: _digest(location_of(repository, file)) for file in _files(repository, path)}
    return {name: digest for name, digest in found.items() if digest}


def read_outputs(workspace: Workspace, task: Task, details: Details) -> list[Output]:
    """Compare each promised output on disk with what it was when the task began."""
    repository = workspace.repository
    return [_read_back(repository, path, details.outputs.get(path, {})) for path in task.outputs]


def _read_back(repository: Repository, path: str, before: dict[str, str]) -> Output:
    files = digests(repository, path)
    if not os.path.exists(location_of(repository, path)):
        state = MISSING
    elif all(_is_blank(location_of(repository, file)) for file in files):
        state = EMPTY
    else:
        state = UNCHANGED if files == before else WRITTEN
    changed = (name for name, digest in files.items() if digest != before.get(name))
    written = [name for name in changed if not _is_blank(location_of(repository, name))]
    return Output(path, state, files, written)


def _files(repository: Repository, path: str) -> list[str]:
    location = location_of(repository, path)
    if not os.path.isdir(location):
        return [path]
    names: list[str] = []
    if holder := holder_of(repository, path):
        # Where git sees files in the folder, what it ignores there is not the work.
        names = visible_paths(holder, location)
    names = [name for name in names if not (is_cache(name) or f"/{name}".endswith("/.gitignore"))]
    if all(_is_blank(os.path.join(location, name)) for name in names):
        names = list(_walk(location))
    paths = (posixpath.normpath(f"{path}/{name}") for name in names)
    return [path for path in paths if not path.startswith(RECORDS_FOLDER)]


def _walk(location: str) -> Iterator[str]:
    for folder, folders, names in os.walk(location):
        folders[:] = [name for name in folders if name not in CACHES]
        for name in set(names) - CACHES:
            yield os.path.relpath(os.path.join(folder, name), location).replace(os.sep, "/")


def _digest(location: str) -> str | None:
    # Opening a pipe would wait for good.
    if os.path.isfile(location):
        with suppress(OSError), open(location, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _is_blank(location: str) -> bool:
    if not os.path.isfile(location) or not os.access(location, os.R_OK):
        return True
    with open(location, "rb") as file:
        start = file.read(_BLANK_BYTES + 1)
    return len(start) <= _BLANK_BYTES and not decode(start).strip()


class TaskFiles:
    """The `paths` that a task changed, and the masked text of files that a reviewer may read."""

    def __init__(
        self, workspace: Workspace, task: Task, details: Details, work: Work | None = None
    ) -> None:
        self._repository = repository = workspace.repository
        self._starts: list[tuple[str, Repository, str | None]] = []
        for folder, head in details.siblings.items():
            if sibling := open_repository(repository, folder):
                start = head and sibling.resolve(head)
                self._starts.append((folder, sibling, sibling.tree_of(start)))
        self._starts.append((".", repository, repository.tree_of(first_commit(workspace, details))))
        # Only the contract can bring in a file that git ignores, or one outside the repository.
        self._promised: set[str] = set()
        changed = set((work or work_of(workspace, task, details)).paths)
        for output in task.outputs:
            before, now = details.outputs.get(output, {}), digests(repository, output)
            self._promised.update(before, now)
            changed.update(path for path, _ in before.items() ^ now.items())
        self.paths = sorted(changed, key=lambda path: (path not in self._promised, path))
        self._texts: dict[str, str | None] = {}

    def path_from(self, cited: str, folder: str) -> str | None:
        """The file that a reviewer means, unless it is one that may not be read."""
        if not could_be_a_path(cited):
            return None
        cited = cited.replace("\\", "/")
        if os.path.isabs(cited):
            cited = relative_to(self._repository, cited)
        # The last is for the `a/` and `b/` of a diff.
        unprefixed = cited[2:] if cited.startswith(("a/", "b/")) else cited
        for spelled in (cited, f"{folder}/{cited}", unprefixed):
            path = respelled_on_disk(posixpath.normpath(spelled), self._repository.work_tree)
            if path in self.paths or self.now(path) is not None:
                return path
        return None

    def now(self, path: str) -> str | None:
        """Read a file on disk. None if it is gone, binary, very large or not to be read."""
        if path not in self._texts:
            self._texts[path] = None
            location = location_of(self._repository, path)
            if self._may_read(path, location) and os.path.isfile(location):
                with suppress(SoulkeepError, OSError):
                    self._texts[path] = _as_text(read_limited(location, SMALL_FILE_BYTES))
        return self._texts[path]

    def exists(self, path: str) -> bool:
        return os.path.lexists(location_of(self._repository, path))

    def before(self, path: str) -> str | None:
        """Read a file as the last commit before the task had it."""
        folder, repository, tree = next(start for start in self._starts if contains(start[0], path))
        entry = repository.objects.lookup(tree, path.removeprefix(f"{folder}/"))
        if entry and entry.mode not in (TREE_MODE, GITLINK_MODE) and not _is_for_secrets(path):
            with suppress(SoulkeepError):
                return _as_text(repository.objects.read(entry.id, SMALL_FILE_BYTES))
        return None

    def _may_read(self, path: str, location: str) -> bool:
        top = self._repository.work_tree
        if _is_for_secrets(path) or ".git" in path.lower().split("/"):
            return False
        if path.split("/")[0] == ".." and path not in self._promised:
            return False
        if os.path.realpath(location) != location:
            return False
        if path in self._promised or path in self.paths:
            return True
        return is_in_work_tree(location, top) and not ignored_paths(self._repository, [path])


def _is_for_secrets(path: str) -> bool:
    name = posixpath.basename(path)
    return name == ".env" or (name.startswith(".env.") and not name.endswith(".example"))


def _as_text(data: bytes) -> str | None:
    text = decode(data)
    return None if "\0" in text else mask(text).replace("\r\n", "\n")
