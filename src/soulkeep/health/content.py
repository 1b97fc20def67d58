"""Files as bytes in the working tree, and as text that turns back into the same bytes."""

import os

from soulkeep.errors import SoulkeepError
from soulkeep.files import read_limited
from soulkeep.git.objects import GITLINK_MODE, SYMLINK_MODE, TREE_MODE, Entry
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import read_filtered
from soulkeep.limits import HELD_FILE_BYTES, TooLargeError
from soulkeep.text.codec import decode_with_form


class ObstacleError(SoulkeepError):
    """One file cannot be restored. The others still can."""


def is_file(entry: Entry | None) -> bool:
    return entry is not None and entry.mode not in (SYMLINK_MODE, GITLINK_MODE, TREE_MODE)


def checked_out(repository: Repository, path: str, entry: Entry | None) -> bytes | None:
    """What a checkout would write at `path`, through its filters. Unlike one, it writes nothing."""
    if entry is None or not is_file(entry):
        return None
    return read_filtered(repository, path, entry.id)


def on_disk(repository: Repository, path: str) -> bytes | None:
    """None where there is no plain file. It refuses a place that is unsafe to write to."""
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


def text_of(data: bytes | None) -> str:
    """With LF line ends. It never fails, and bytes that are not UTF-8 survive the way back."""
    return decode_with_form(data or b"", "replace")[0]


def data_of(text: str, *models: bytes | None) -> bytes:
    """The model that has this very text, or else `text` saved the way the first model was."""
    known = [model for model in models if model]
    for model in known:
        if text_of(model) == text:
            return model
    try:
        return decode_with_form(known[0] if known else b"", "replace")[1].encode(text)
    except UnicodeError as error:
        raise ObstacleError("its versions are in two encodings; convert it to UTF-8") from error
