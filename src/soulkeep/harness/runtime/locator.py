"""The workspace that a hook serves, found without starting git.

The file names and small helpers here have twins in `files`, `workspace.policy` and `tasks.state`,
whose imports a hook cannot afford.
"""

import os
import sys

from soulkeep.errors import SoulkeepError
from soulkeep.workspace.store import GitFolders

TYPE_CHECKING = False
if TYPE_CHECKING:
    from soulkeep.workspace.workspace import Workspace

# In the git directory, where neither a pull nor a sandboxed agent can write.
RUNTIME_FOLDER = "soulkeep-runtime"
POLICY, TASKS = ".soulkeep.yaml", "tasks.json"


class WorkspaceLocator(GitFolders):
    """The paths of a workspace and its repository. It opens the `Workspace` only if asked."""

    def __init__(self, start: str, folder: str) -> None:
        top = top_of(start)
        if top is None:
            raise SoulkeepError(f"{start} is not in a git repository")
        self.top, self.workspace = top, folder
        self.folder = os.path.normpath(os.path.join(top, folder))
        self.git_dir = os.path.join(top, ".git")
        if os.path.isfile(self.git_dir):
            pointer = first_line(self.git_dir).removeprefix("gitdir: ")
            self.git_dir = os.path.join(top, pointer)
        self.git_dir = os.path.realpath(self.git_dir)
        shared = first_line(os.path.join(self.git_dir, "commondir"))
        self.common_dir = os.path.normpath(os.path.join(self.git_dir, shared))
        self._workspace: Workspace | None = None

    def open_workspace(self) -> "Workspace":
        """The workspace as the rest of soulkeep knows it. This is the slow way."""
        if self._workspace is None:
            if sys.flags.no_site:
                # Hooks start without the usual import path, on which pygit2 and tzdata are.
                import site

                site.main()
            from soulkeep.git.repository import Repository
            from soulkeep.workspace.workspace import find_workspace

            repository = Repository(self.top, foreign=True)
            try:
                self._workspace = find_workspace(repository, start=self.folder)
            except SoulkeepError:
                self._workspace = None
            if self._workspace is None or self._workspace.folder != self.workspace:
                self._workspace = find_workspace(repository, self.workspace)
        return self._workspace

    def close_workspace(self) -> None:
        """After a commit, and at the end."""
        if self._workspace:
            self._workspace.repository.objects.close()
        self._workspace = None

    def path_of(self, location: str) -> str | None:
        """From the repository's top, or None outside it."""
        if not is_within(location, self.top):
            return None
        return location[len(self.top) :].lstrip(os.sep).replace(os.sep, "/") or "."


def top_of(start: str) -> str | None:
    """Return the top of the working tree around `start`."""
    folder = os.path.realpath(start)
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return folder


def is_within(location: str, folder: str) -> bool:
    """Return whether `location` is the folder or lies below it, by their text alone."""
    return (location + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def comparable(path: str) -> str:
    """`spelling.composed`, which only a path that is not ASCII pays to import."""
    if path.isascii():
        return path
    from soulkeep.text.spelling import composed

    return composed(path)


def first_line(location: str) -> str:
    """Return a file's first line, or "" if it cannot be read."""
    try:
        with open(location, "rb") as file:
            return os.fsdecode(file.readline().strip())
    except OSError:
        return ""


def signature(location: str) -> str:
    """Changes when the file does."""
    try:
        status = os.lstat(location)
    except OSError:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def slug(name: str) -> str:
    """Any text as a part of a file's name."""
    letters = (
        character if character.isascii() and character.isalnum() else f"-{ord(character):x}"
        for character in name[-100:]
    )
    return "".join(letters)[-150:]


def text_on_disk(location: str) -> str:
    """Return a file's text, or "" if there is no such file."""
    if not os.path.isfile(location):
        return ""
    from soulkeep.files import read_if_present
    from soulkeep.text.codec import decode

    return decode(read_if_present(location) or b"")
