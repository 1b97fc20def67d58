"""The git-ignored folder for this machine's own state, and crash-safe writes that go through it."""

import os
import stat
from contextlib import ExitStack, suppress
from functools import lru_cache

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
        f"{path}/".lower().startswith(f"{one}/".lower()) for one in tracked_locally(repository)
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
        one
        for one in paths
        if f"{one}/".lower().startswith(f"{LOCAL_FOLDER}/") or one.lower() == ".soulkeep"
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
