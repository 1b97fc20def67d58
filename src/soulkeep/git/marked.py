"""git's own line merge, with its conflict markers."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from soulkeep.git.process import run_git
from soulkeep.git.repository import Repository

# Up to here, the exit status counts conflicts.
_MOST_CONFLICTS = 127

# The merge driver's exit status. Not 1, with which a Python that cannot find soulkeep exits too.
MARKERS_WRITTEN = 3


def merge_with_markers(
    repository: Repository, base: bytes, ours: bytes, theirs: bytes, *, options: Sequence[str] = ()
) -> tuple[bytes, bool] | None:
    """The result and whether it is clean, or None for binary files."""
    with tempfile.TemporaryDirectory() as scratch:
        arguments = ["merge-file", "-p", *options]
        for name, data in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(scratch, name).write_bytes(data)
            arguments += ["-L", name, str(Path(scratch, name))]
        result = run_git(arguments, repository.folder, repository.reading_environment)
    if not 0 <= result.returncode <= _MOST_CONFLICTS:
        return None
    return result.stdout, result.returncode == 0
