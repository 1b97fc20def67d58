"""Reading, writing and locating files. The before-tool hook loads this, so it imports little."""

import os


class GitFolders:
    """A repository's folders. It stands in for `Repository` where git is too slow to start."""

    top: str
    git_dir: str
    common_dir: str


def write_atomically(path: str, data: bytes, mode: int = 0o666) -> None:
    """Write a file and its folders so that a crash cannot leave it half written."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    temporary = f"{path}.{os.getpid()}.tmp"
    try:
        # Made anew, so that a link with this name is never written through.
        remove(temporary)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with open(os.open(temporary, flags, mode), "wb") as file:
            file.write(data)
        os.replace(temporary, path)
    except BaseException:
        remove(temporary)
        raise


def remove(path: str) -> None:
    """Delete a file, a link or a whole folder, if it is there and can be deleted."""
    try:
        os.unlink(path)
    except OSError:
        if os.path.isdir(path):
            import shutil

            shutil.rmtree(path, ignore_errors=True)


def read_if_present(path: str) -> bytes | None:
    """Return a file's content, or None if it is no plain file or cannot be read."""
    # A pipe or a device would never end.
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return None


def read_limited(path: str, limit: int) -> bytes:
    """Return a file's content. Raises `TooLargeError` if it has more than `limit` bytes."""
    from soulkeep.limits import TooLargeError

    if (size := os.path.getsize(path)) > limit:
        raise TooLargeError(size, limit)
    with open(path, "rb") as file:
        # A pipe has no size. Asking for `limit` bytes outright would allocate them for any file.
        data = file.read(size + 1)
        if len(data) > size:
            data += file.read(limit - size)
    if len(data) > limit:
        raise TooLargeError(len(data), limit)
    return data


def file_signature(path: str) -> tuple[int, int, int] | None:
    """Return a value that changes when the file does, or None if there is no such file."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def is_inside(path: str, folder: str) -> bool:
    """Return whether `path` stays within `folder` once symlinks are followed."""
    folder = os.path.realpath(folder)
    return (os.path.realpath(path) + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def is_in_work_tree(path: str, top: str) -> bool:
    """Return whether `path` stays within `top` and outside `.git`, which holds credentials."""
    location, top = os.path.realpath(path) + os.sep, os.path.realpath(top).rstrip(os.sep) + os.sep
    return location.startswith(top) and ".git" not in location[len(top) :].lower().split(os.sep)


def first_link(top: str, path: str) -> str | None:
    """Return the first part of `path`, which is taken from `top`, that is a symlink."""
    steps = path.split("/")
    parts = ("/".join(steps[:depth]) for depth in range(1, len(steps) + 1))
    return next((part for part in parts if os.path.islink(os.path.join(top, part))), None)


def sync_folder(folder: str) -> None:
    """Make a new name last through a power cut, on systems that can open a folder."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        return
