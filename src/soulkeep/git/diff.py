"""Which files differ between trees, and three-way merges of one file."""

from collections.abc import Sequence
from typing import NamedTuple

from soulkeep.git.objects import TREE_MODE, Entry, ObjectStore
from soulkeep.git.process import run_git
from soulkeep.git.repository import Repository

# Up to here, the exit status counts conflicts.
_MOST_CONFLICTS = 127
# The merge driver's exit status. Not 1, with which a Python that cannot find soulkeep exits too.
MARKERS_WRITTEN = 3


class Delta(NamedTuple):
    """One file that differs between two trees. It has no entry on a side that lacks it."""

    path: str
    old: Entry | None
    new: Entry | None


def diff_trees(objects: ObjectStore, old: str | None, new: str | None) -> list[Delta]:
    """List the files that differ. Done here, as starting git costs more than most commits do."""
    deltas = []
    folders = [("", old, new)]
    while folders:
        prefix, old, new = folders.pop()
        before, after = objects.differing_entries(old, new), objects.differing_entries(new, old)
        for name in before.keys() | after.keys():
            old_folder, old_file = _folder_or_file(before.get(name))
            new_folder, new_file = _folder_or_file(after.get(name))
            if old_folder or new_folder:
                folders.append((f"{prefix}{name}/", old_folder, new_folder))
            if old_file or new_file:
                deltas.append(Delta(prefix + name, old_file, new_file))
    return sorted(deltas, key=lambda delta: delta.path)


def _folder_or_file(entry: Entry | None) -> tuple[str | None, Entry | None]:
    return (entry.id, None) if entry and entry.mode == TREE_MODE else (None, entry)


def find_renames(repository: Repository, base: str, tip: str) -> dict[str, str]:
    """Map old paths to new ones, as git's own merge finds them."""
    options = ("-r", "-z", "--find-renames", "--diff-filter=R", "--name-status")
    # A partial clone may lack the blobs to compare.
    fields = (repository.ask("diff-tree", *options, base, tip) or "").split("\0")[:-1]
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def merge_texts(repository: Repository, base: str, ours: str, theirs: str) -> str:
    """Merge three texts by line. Where the sides conflict, both versions are kept."""
    texts = [text.encode("utf-8", "replace") for text in (base, ours, theirs)]
    merged = merge_with_markers(repository, *texts, options=["--union"])
    # git refuses text with a NUL in it.
    return merged[0].decode("utf-8", "replace") if merged else f"{ours}\n{theirs}"


def merge_cleanly(repository: Repository, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Merge by line, or return None if there is a conflict."""
    merged = merge_with_markers(repository, base, ours, theirs)
    return merged[0] if merged and merged[1] else None


def merge_with_markers(
    repository: Repository, base: bytes, ours: bytes, theirs: bytes, *, options: Sequence[str] = ()
) -> tuple[bytes, bool] | None:
    """Merge by line. Returns the result and whether it is clean, or None for binary files."""
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:
        arguments = ["merge-file", "-p", *options]
        for name, data in (("ours", ours), ("base", base), ("theirs", theirs)):
            with open(f"{scratch}/{name}", "wb") as file:
                file.write(data)
            arguments += ["-L", name, file.name]
        result = run_git(arguments, repository.folder, repository.reading_environment)
    if not 0 <= result.returncode <= _MOST_CONFLICTS:
        return None
    return result.stdout, result.returncode == 0
