"""Changing working files, with what they held kept first."""

import hashlib
import os
from collections.abc import Mapping, Sequence

from soulkeep.errors import SoulkeepError
from soulkeep.files import write_atomically
from soulkeep.git.objects import FILE_MODE, Entry
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import ignored_paths, staged_paths
from soulkeep.keep.local import make_local, replace_file
from soulkeep.keep.restore.content import checked_out
from soulkeep.keep.restore.model import Obstacle, Restoration, Step
from soulkeep.keep.saving.held import HELD_REF, hold_data
from soulkeep.workspace.policy import LOCAL_FOLDER

REPLACED_FOLDER = "replaced"
_EXECUTABLE = "100755"


def keep_replaced(repository: Repository, steps: Sequence[Step], why: str) -> dict[str, str]:
    """Returns where each was kept. What the last commit has needs no keeping."""
    tree = repository.tree_of(repository.head())

    def committed(path: str) -> bytes | None:
        return checked_out(repository, path, repository.objects.lookup(tree, path))

    files = {}
    for path, found, data, *_ in steps:
        location = os.path.join(repository.work_tree, path)
        if os.path.islink(location):
            files[path] = os.fsencode(os.readlink(location))
        elif found and found != data and found != committed(path):
            files[path] = found
    return _keep(repository, files, why)


def keep_staged(repository: Repository, steps: Sequence[Step], why: str) -> dict[str, str]:
    """A version that only the index has would go when the path is reset."""
    found = {step.path: step.found for step in steps}
    files = {}
    for path in found.keys() & staged_paths(repository):
        blob = repository.ask("rev-parse", "-q", "--verify", f":0:{path}")
        data = checked_out(repository, path, Entry(FILE_MODE, blob)) if blob else None
        if data and data != found[path]:
            files[path] = data
    return _keep(repository, files, why)


def _keep(repository: Repository, files: Mapping[str, bytes], why: str) -> dict[str, str]:
    if not files:
        return {}
    private = ignored_paths(repository, files)
    private.update(
        hold_data(repository, {path: files[path] for path in files.keys() - private}, why)
    )
    kept = dict.fromkeys(files, HELD_REF)
    for path in private:
        # Named by content, so that a second run neither overwrites nor repeats it.
        name = f"{REPLACED_FOLDER}/{hashlib.sha256(files[path]).hexdigest()[:12]}/{path}"
        write_atomically(make_local(repository, name), files[path], 0o600)
        kept[path] = f"{LOCAL_FOLDER}/{name}"
    return kept


def write_files(repository: Repository, result: Restoration) -> None:
    """A step that fails becomes an obstacle."""
    written = []
    for step in result.steps:
        try:
            if step.data == step.found or _write(repository, step):
                written.append(step)
                continue
            reason = "it was written to just now; run restore again"
        except SoulkeepError as error:
            reason = str(error)
        result.obstacles.append(Obstacle(step.path, reason))
        result.kept.pop(step.path, None)
    result.steps = written


def _write(repository: Repository, step: Step) -> bool:
    if not replace_file(repository, step.path, step.data, step.found):
        return False
    if step.found is None and step.mode == _EXECUTABLE:
        location = os.path.join(repository.work_tree, step.path)
        mode = os.stat(location).st_mode
        os.chmod(location, mode | (mode & 0o444) >> 2)
    return True
