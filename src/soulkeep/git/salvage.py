"""Finding the objects that a repository has lost, and the least that brings them back."""

import os
import tempfile
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from soulkeep.git.moves import moves_of
from soulkeep.git.process import GitError, decode_path, run_git
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import working_blob_ids
from soulkeep.text.patterns import lazy

# The subject of the commit with which the owner goes on without lost files.
DROP_SUBJECT = "Drop the files that git has lost"

_COMPLAINT = lazy(r"missing|corrupt|is empty|unable to|cannot unpack|mismatch|invalid sha1 pointer")
# An id, alone or as the path of its file. A pack's name is none.
_ID = lazy(r"(?<![\w-])([0-9a-f]{2})/?([0-9a-f]{62}|[0-9a-f]{38})\b")


class Salvage(NamedTuple):
    """The damage, and the least that undoes it."""

    objects: Sequence[str]
    # Corrupt files. git takes one for the object, and would not write that again.
    files: Sequence[str]
    is_in_pack: bool
    # Working files that are the lost blobs, and whether the index gives lost trees.
    rebuilt_files: Sequence[str] = ()
    rebuilds_trees: bool = False
    # For the rest: a remote that has them, or else the newest commit that does without.
    remote: str | None = None
    back_to: str | None = None
    is_lost: bool = False
    # Files of the last commit that are gone from the folder too. Dropping them keeps all history.
    gone_files: Sequence[str] = ()


def plan_salvage(repository: Repository, ref: str) -> Salvage | None:
    """Plan the repair, or return None if `git fsck` finds no damage. HEAD names `ref`."""
    arguments = ["fsck", "--no-dangling", "--no-reflogs", "--no-progress"]
    result = run_git(arguments, repository.folder, repository.reading_environment)
    lines = decode_path(result.stderr + result.stdout).split("\n")
    complaints = [line for line in lines if _COMPLAINT.search(line)]
    found = {"".join(parts) for line in complaints for parts in _ID.findall(line)}
    if not (broken := sorted(name for name in found if name.strip("0"))):
        return None
    places = (os.path.join(repository.common_dir, "objects", id[:2], id[2:]) for id in broken)
    is_in_pack = any(".pack" in line for line in complaints)
    salvage = Salvage(broken, list(filter(os.path.lexists, places)), is_in_pack)
    blobs = {} if is_in_pack else _working_blobs(repository, broken)
    trees = set() if is_in_pack else _index_trees(repository).intersection(broken)
    salvage = salvage._replace(rebuilt_files=sorted(blobs.values()), rebuilds_trees=bool(trees))
    rest = set(broken) - blobs.keys() - trees
    if not rest or _is_whole(repository, "--all", rest):
        return salvage
    for remote in repository.remotes():
        if not _is_whole(repository, f"--remotes={remote}", rest):
            return salvage._replace(remote=remote)
    gone = _gone_files(repository, rest)
    # Once there is a guard, it refuses to drop an agent's file that it cannot read.
    if gone and not repository.ask("ls-tree", "--full-tree", "HEAD", ".soulkeep.yaml"):
        return salvage._replace(gone_files=gone)
    if _is_whole(repository, "HEAD", rest) or not (tip := _newest_whole(repository, ref, broken)):
        return salvage._replace(is_lost=True, gone_files=gone)
    # Going back would throw away the history that the owner chose to keep, and all saves since.
    has_gone_on = repository.ask("rev-list", "-F", f"--grep={DROP_SUBJECT}", f"{tip}..HEAD", "--")
    if has_gone_on and _is_whole(repository, "HEAD^{tree}", rest):
        return salvage._replace(is_lost=True)
    return Salvage(broken, salvage.files, is_in_pack, back_to=tip, gone_files=gone)


def _gone_files(repository: Repository, lost: set[str]) -> list[str]:
    """The last commit's files whose blobs are lost, if the folder has none of them either."""
    if not repository.top or repository.ask("rev-list", "--count", "HEAD", "--") is None:
        return []
    listed = repository.ask("ls-tree", "-r", "-z", "--full-tree", "HEAD") or ""
    rows = (row.split("\t", 1) for row in listed.split("\0") if row)
    paths = [path for entry, path in rows if entry.split()[2] in lost]
    is_any_there = any(os.path.lexists(os.path.join(repository.work_tree, at)) for at in paths)
    return [] if is_any_there else paths


def _working_blobs(repository: Repository, wanted: Sequence[str]) -> dict[str, str]:
    """A working file for each blob that one is equal to."""
    with suppress(GitError):
        if repository.top:
            ids = working_blob_ids(repository, repository.tracked())
            return {blob: path for path, blob in ids.items() if blob and blob in wanted}
    return {}


def _index_trees(repository: Repository) -> set[str]:
    """The trees that the index describes, found by writing them elsewhere."""
    with tempfile.TemporaryDirectory() as scratch, suppress(GitError):
        apart = {"GIT_OBJECT_DIRECTORY": scratch, "GIT_INDEX_FILE": os.path.join(scratch, "index")}
        rows = repository.read("ls-files", "-s", "-z")
        repository.read("update-index", "-z", "--index-info", stdin=rows, environment=apart)
        repository.read("write-tree", "--missing-ok", environment=apart)
        return {folder[-2:] + name for folder, _, names in os.walk(scratch) for name in names}
    return set()


def _is_whole(repository: Repository, revision: str, broken: set[str]) -> bool:
    """Whether the history behind `revision` does without the `broken` objects."""
    options = ("--objects", "--no-object-names", "--missing=print")
    listed = repository.ask("rev-list", *options, revision, "--")
    return listed is not None and broken.isdisjoint(listed.replace("?", "").split())


def _newest_whole(repository: Repository, ref: str, broken: Sequence[str]) -> str | None:
    logged = [move.new for move in reversed(moves_of(repository, ref)) if move.new]
    for start in dict.fromkeys(["HEAD", *logged]):
        if line := (repository.ask("rev-list", "--first-parent", start, "--") or "").split():
            at = bisect_left(line, True, key=lambda tip: _is_whole(repository, tip, set(broken)))
            return line[at] if at < len(line) else None
    return None
