"""This machine's own state, caches and locks, which git ignores."""

import json
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from typing import Any

from soulkeep.errors import SoulkeepError
from soulkeep.files import (
    file_signature,
    first_link,
    is_in_work_tree,
    read_if_present,
    write_atomically,
)
from soulkeep.git.repository import Repository
from soulkeep.git.writers import clear_abandoned_locks
from soulkeep.workspace.policy import LOCAL_FOLDER

SCRATCH = "scratch"


def local_path(repository: Repository, name: str) -> str:
    """Where `name` is kept. It only looks; `make_local` creates the folder."""
    return os.path.join(repository.work_tree, LOCAL_FOLDER, name)


def make_local(repository: Repository, name: str) -> str:
    if link := first_link(repository.work_tree, f"{LOCAL_FOLDER}/{name}"):
        raise SoulkeepError(f"{link} is a link", "Remove it.")
    path = inside_work_tree(repository, f"{LOCAL_FOLDER}/{name}")
    ignore = local_path(repository, ".gitignore")
    if not os.path.lexists(ignore):
        write_atomically(ignore, b"*\n")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    return path


def read_local(repository: Repository, name: str) -> bytes | None:
    """None unless this machine wrote it: a commit can bring files and links here too."""
    is_there = os.path.isfile(location := local_path(repository, name))
    return read_if_present(location) if is_there and is_own(repository, name) else None


def is_own(repository: Repository, name: str) -> bool:
    path = f"{LOCAL_FOLDER}/{name}"
    if first_link(repository.work_tree, path):
        return False
    # A submodule is tracked as its folder.
    return not any(
        f"{path}/".lower().startswith(f"{tracked}/".lower())
        for tracked in tracked_locally(repository)
    )


def tracked_locally(repository: Repository) -> list[str]:
    """What git tracks in the local folder, or in its place."""
    return _tracked(repository, file_signature(os.path.join(repository.git_dir, "index")))


@lru_cache(maxsize=1)
def _tracked(repository: Repository, index_signature: object) -> list[str]:
    """The signature is only there to renew the cache."""
    if not repository.git_dir:
        return []
    # In any case of letters, since many file systems ignore it.
    matching = {"GIT_LITERAL_PATHSPECS": "0", "GIT_ICASE_PATHSPECS": "1"}
    try:
        listed = repository.read("ls-files", "-z", "--", ".soulkeep", environment=matching)
    except SoulkeepError:
        return []
    paths = os.fsdecode(listed).split("\0")
    return [
        path
        for path in paths
        if f"{path}/".lower().startswith(f"{LOCAL_FOLDER}/") or path.lower() == ".soulkeep"
    ]


def refuse_tracked_link(repository: Repository, location: str) -> None:
    """For files that the owner may link to elsewhere. A tracked link may not be theirs."""
    top = repository.work_tree
    if is_in_work_tree(location, top):
        return
    link = first_link(top, os.path.relpath(location, top).replace(os.sep, "/"))
    if link and repository.ask("ls-files", "--", link):
        raise SoulkeepError(
            f"{link} is a link that git tracks, and it leads out of the repository",
            f"Remove it. If you made it, `git rm --cached {link}` keeps it on this machine alone.",
        )


def inside_work_tree(repository: Repository, path: str) -> str:
    location = os.path.join(repository.work_tree, path)
    if not is_in_work_tree(os.path.dirname(location), repository.work_tree):
        raise SoulkeepError(f"{path} leads out of the repository", "Remove the link in its way.")
    return location


def replace_file(repository: Repository, path: str, data: bytes, expected: bytes | None) -> bool:
    """Give a working file new content, all or nothing. Call it under the workspace lock.

    False, with nothing written, if the file no longer holds `expected` (None: no plain file).
    """
    draft = make_local(repository, f"{SCRATCH}/draft")
    try:
        with open(draft, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        return move_into_place(repository, draft, path, expected, keep_mode=True)
    except OSError as error:
        raise SoulkeepError(f"cannot write {path}: {error.strerror}", "It is as it was.") from error
    finally:
        with suppress(OSError):
            os.unlink(draft)


def move_into_place(
    repository: Repository, draft: str, path: str, expected: bytes | None, keep_mode: bool = False
) -> bool:
    location = inside_work_tree(repository, path)
    os.makedirs(os.path.dirname(location), exist_ok=True)
    with ExitStack() as stack:
        is_plain = os.path.isfile(location) and not os.path.islink(location)
        old = stack.enter_context(open(location, "rb")) if is_plain else None
        if (old and old.read()) != expected:
            return False
        if old and not os.path.islink(draft):
            mode = stat.S_IMODE(os.fstat(old.fileno()).st_mode)
            # git records only whether a file is executable; a private file stays private.
            executable = (mode & 0o444) >> 2 if os.access(draft, os.X_OK) else 0
            os.chmod(draft, mode if keep_mode else mode & ~0o111 | executable)
        if os.name == "nt":
            stack.close()
        os.replace(draft, location)
        # A session that takes no lock may have appended in the instant since the comparison.
        if old and not old.closed and not os.path.islink(location) and (late := old.read()):
            with open(location, "ab") as file:
                file.write(late)
    return True


_VERSION = 1


def read_state(repository: Repository, name: str) -> dict[str, Any]:
    """A file that is missing or damaged counts as empty."""
    try:
        stored = json.loads(read_local(repository, name) or b"{}")
    except (ValueError, RecursionError):
        return {}
    state = stored.get("state") if isinstance(stored, dict) else None
    return state if isinstance(state, dict) else {}


@contextmanager
def changing(repository: Repository, name: str) -> Iterator[dict[str, Any]]:
    """The file's state to change in place. It has its own lock, so a long save holds nothing up."""

    with locked(repository, name):
        state = read_state(repository, name)
        yield state
        text = json.dumps({"version": _VERSION, "state": state})
        write_atomically(make_local(repository, name), text.encode())


WORKSPACE = "workspace"
PATIENCE_SECONDS = 120

_POLL_SECONDS = 0.02
_LONGEST_QUEUE_SECONDS = 600
_held: set[str] = set()


@contextmanager
def exclusive(repository: Repository, name: str = WORKSPACE) -> Iterator[None]:
    """A lock for a writer that runs git. It can be taken again by its holder."""
    path = make_local(repository, f"{name}.lock")
    if path in _held:
        yield
        return
    with locked(repository, name), _tidying_up(repository, name):
        _held.add(path)
        try:
            if name == WORKSPACE:
                from soulkeep.operations.advance import finish_interrupted_work

                finish_interrupted_work(repository)
            yield
        finally:
            _held.discard(path)


@contextmanager
def _tidying_up(repository: Repository, name: str) -> Iterator[None]:
    """Removes the lock files that a killed git left under this lock."""
    # Still there means that the last holder never got to the end.
    busy = make_local(repository, f"{name}.busy")
    if os.path.exists(busy):
        clear_abandoned_locks(repository, os.path.getmtime(busy), PATIENCE_SECONDS)
    else:
        open(busy, "xb").close()
    try:
        yield
    except Exception:
        # Unless git itself was killed, it has cleaned up.
        clear_abandoned_locks(repository, os.path.getmtime(busy), seconds=0.1)
        os.unlink(busy)
        raise
    os.unlink(busy)


@contextmanager
def locked(repository: Repository, name: str) -> Iterator[None]:
    """A plain lock, for a writer that leaves nothing half done."""
    with _lock_file(repository, name) as descriptor:
        _acquire(descriptor)
        yield


@contextmanager
def if_free(repository: Repository, name: str) -> Iterator[bool]:
    """A plain lock that is not waited for. Yields whether it was taken."""
    with _lock_file(repository, name) as descriptor:
        yield _try_lock(descriptor)


@contextmanager
def _lock_file(repository: Repository, name: str) -> Iterator[int]:
    descriptor = os.open(make_local(repository, f"{name}.lock"), os.O_RDWR | os.O_CREAT, 0o666)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _acquire(descriptor: int) -> None:
    deadline = time.monotonic() + _LONGEST_QUEUE_SECONDS
    while not _try_lock(descriptor):
        if time.monotonic() > deadline:
            raise SoulkeepError("another soulkeep command has been writing here for ten minutes")
        time.sleep(_POLL_SECONDS)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
