"""What a task changed, as text with secrets masked: all that a review shows or is checked on."""

import os
import posixpath
from contextlib import suppress

from soulkeep.errors import SoulkeepError
from soulkeep.files import is_in_work_tree, read_limited
from soulkeep.git.objects import GITLINK_MODE, TREE_MODE
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import ignored_paths
from soulkeep.keep.proofs.prove import relative_to
from soulkeep.limits import SMALL_FILE_BYTES
from soulkeep.receipts.cited import open_repository
from soulkeep.session.home import Home
from soulkeep.tasks.model import Details, Task
from soulkeep.tasks.outputs import digests
from soulkeep.tasks.paths import could_be_a_path, location_of
from soulkeep.tasks.work import Work, first_commit, work_of
from soulkeep.text.codec import decode
from soulkeep.text.secrets import mask
from soulkeep.text.spelling import respelled_on_disk
from soulkeep.workspace.layout import contains

MOST_FILES = 200


class Material:
    def __init__(self, home: Home, task: Task, details: Details, work: Work | None = None) -> None:
        self._repository = repository = home.repository
        self._starts: list[tuple[str, Repository, str | None]] = []
        for folder, head in details.siblings.items():
            if sibling := open_repository(repository, folder):
                start = head and sibling.resolve(head)
                self._starts.append((folder, sibling, sibling.tree_of(start)))
        self._starts.append((".", repository, repository.tree_of(first_commit(home, details))))
        # Only the contract can bring in a file that git ignores, or one outside the repository.
        self._promised: set[str] = set()
        changed = set((work or work_of(home, task, details)).paths)
        for output in task.outputs:
            before, now = details.outputs.get(output, {}), digests(repository, output)
            self._promised.update(before, now)
            changed.update(path for path, _ in before.items() ^ now.items())
        self.paths = sorted(changed, key=lambda path: (path not in self._promised, path))
        self._texts: dict[str, str | None] = {}

    def path_from(self, cited: str, workspace: str) -> str | None:
        """The file that a reviewer means, unless it is one that may not be read."""
        if not could_be_a_path(cited):
            return None
        cited = cited.replace("\\", "/")
        if os.path.isabs(cited):
            cited = relative_to(self._repository, cited)
        # The last is for the `a/` and `b/` of a diff.
        unprefixed = cited[2:] if cited.startswith(("a/", "b/")) else cited
        for spelled in (cited, f"{workspace}/{cited}", unprefixed):
            path = respelled_on_disk(posixpath.normpath(spelled), self._repository.work_tree)
            if path in self.paths or self.now(path) is not None:
                return path
        return None

    def now(self, path: str) -> str | None:
        """None for a file that is gone, binary, very large or not to be read."""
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
        """As the last commit before the task had it."""
        folder, repository, tree = next(one for one in self._starts if contains(one[0], path))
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
