"""This machine's own state, caches and locks, which git ignores."""

import json
import os
import stat
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from typing import Any, TypeVar, cast

import soulkeep
from soulkeep.errors import SoulkeepError
from soulkeep.files import (
    file_signature,
    first_link,
    is_in_work_tree,
    read_if_present,
    write_atomically,
)
from soulkeep.git.repository import Repository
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


PATIENCE_SECONDS = 120

_POLL_SECONDS = 0.02
_LONGEST_QUEUE_SECONDS = 600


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


_Answer = TypeVar("_Answer")

_CACHE_VERSION = 1
_KEPT_ANSWERS, _KEPT_BYTES = 300, 500_000


class CacheFile:
    """JSON behind a checksum: in the git directory, or in the local folder if that is read-only."""

    def __init__(self, repository: Repository, kind: str, variant: str) -> None:
        self._repository = repository
        self._name = f"boot-{kind}-{zlib.crc32(os.fsencode(variant)):08x}"
        self._is_local = not os.access(repository.common_dir, os.W_OK)
        self._path = os.path.join(repository.cache_dir, self._name)

    def read(self) -> dict[str, Any]:
        """Empty if it is missing, corrupt or another installation's."""
        local = read_local(self._repository, self._name) if self._is_local else None
        for data in (local, read_if_present(self._path)):
            stamp, _, body = (data or b"").partition(b"\n")
            if stamp == _stamp(body):
                return dict(json.loads(body))
        return {}

    def write(self, content: dict[str, Any]) -> None:
        if not self._repository.git_dir:
            return
        body = json.dumps(content).encode()
        with suppress(OSError, SoulkeepError):
            path = make_local(self._repository, self._name) if self._is_local else self._path
            # It can hold git-ignored memory, so it is for this user alone.
            write_atomically(path, _stamp(body) + b"\n" + body, 0o600)


def _stamp(body: bytes) -> bytes:
    installed = file_signature(soulkeep.__file__)
    return f"{_CACHE_VERSION} {soulkeep.__version__} {installed} {zlib.crc32(body):08x}".encode()


class Memo:
    def __init__(self, file: CacheFile) -> None:
        self._file = file
        self._answers = self._file.read()
        self._has_news = False

    def recall(
        self,
        question: tuple[object, ...],
        work: Callable[[], _Answer],
        keep: Callable[[_Answer], bool] = lambda answer: True,
    ) -> _Answer:
        """`question` holds all that the answer depends on. The answer must survive JSON."""
        from hashlib import blake2b

        asked = "\0".join(map(str, question)).encode("utf-8", "surrogatepass")
        key = blake2b(asked, digest_size=16).hexdigest()
        if key in self._answers:
            # The most recently used come last, and outlive the others.
            self._answers[key] = self._answers.pop(key)
            return cast("_Answer", self._answers[key])
        answer = work()
        if keep(answer):
            self._answers[key], self._has_news = answer, True
        return answer

    def save(self) -> None:
        if not self._has_news:
            return
        kept, room = [], _KEPT_BYTES
        for key, answer in list(self._answers.items())[: -_KEPT_ANSWERS - 1 : -1]:
            if (size := len(str(answer))) <= room:
                kept.append((key, answer))
                room -= size
        self._file.write(dict(kept[::-1]))
        self._has_news = False
