"""A file's bytes, in the working tree and as a checkout would write them."""

import os

from soulkeep.errors import SoulkeepError
from soulkeep.files import read_limited
from soulkeep.git.objects import GITLINK_MODE, SYMLINK_MODE, TREE_MODE, Entry
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import read_filtered
from soulkeep.limits import HELD_FILE_BYTES, TooLargeError


class ObstacleError(SoulkeepError):
    """One file cannot be restored. The others still can."""


def is_file(entry: Entry | None) -> bool:
    """Whether the entry is a plain file."""
    return entry is not None and entry.mode not in (SYMLINK_MODE, GITLINK_MODE, TREE_MODE)


def checked_out(repository: Repository, path: str, entry: Entry | None) -> bytes | None:
    """What a checkout would write at `path`, through its filters. Unlike one, it writes nothing."""
    if entry is None or not is_file(entry):
        return None
    return read_filtered(repository, path, entry.id)


def on_disk(repository: Repository, path: str) -> bytes | None:
    """Read a working file, if it is a plain one. Raises for a place that is unsafe to write to."""
    *folders, name = path.split("/")
    if any(part.lower() in ("", ".", "..", ".git") for part in (*folders, name)):
        raise ObstacleError("it is not a path that git would check out")
    location = repository.work_tree
    for depth, folder in enumerate(folders, 1):
        location = os.path.join(location, folder)
        if os.path.islink(location) or os.path.isfile(location):
            kind = "link" if os.path.islink(location) else "file"
            raise ObstacleError(f"{'/'.join(folders[:depth])} is a {kind}; move it out of the way")
    location = os.path.join(location, name)
    if os.path.islink(location) or not os.path.exists(location):
        return None
    if not os.path.isfile(location):
        raise ObstacleError("something that is not a file has its name; move it out of the way")
    try:
        return read_limited(location, HELD_FILE_BYTES)
    except TooLargeError as error:
        raise ObstacleError(f"{error}; move it out of the way") from error
    except OSError as error:
        raise ObstacleError(f"it cannot be read: {error.strerror}") from error
