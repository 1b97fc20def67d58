"""Listing held content, and bringing it back to the working tree."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.objects import Entry
from soulkeep.git.repository import Repository
from soulkeep.keep.local import is_own, local_path
from soulkeep.keep.lock import exclusive
from soulkeep.keep.restore.content import ObstacleError, checked_out, on_disk
from soulkeep.keep.restore.model import Obstacle, Restoration, Step, reaches
from soulkeep.keep.restore.past import last_moment
from soulkeep.keep.restore.replacing import REPLACED_FOLDER, keep_replaced, write_files
from soulkeep.keep.saving.held import held_content

_SWAPPED_OUT = "Replaced by held content"
_SEE_THE_LIST = "`soulkeep restore --held` lists what is held."


class HeldFile(NamedTuple):
    path: str
    commit: str
    time: int
    why: str
    entry: Entry


def held_files(repository: Repository) -> list[HeldFile]:
    """Newest first, and each content of a path once."""
    files: dict[tuple[str, str], HeldFile] = {}
    for one in _every_held_file(repository):
        files.setdefault((one.path, one.entry.id), one)
    return list(files.values())


def _every_held_file(repository: Repository) -> list[HeldFile]:
    return [
        HeldFile(path, held.commit, held.time, held.why, entry)
        for held in held_content(repository)
        for path, entry in held.files.items()
    ]


def kept_outside_git(repository: Repository) -> list[str]:
    if not is_own(repository, REPLACED_FOLDER):
        return []
    return sorted(
        os.path.relpath(os.path.join(folder, name), repository.work_tree)
        for folder, _, names in os.walk(local_path(repository, REPLACED_FOLDER))
        for name in names
    )


def recover_held(
    repository: Repository, paths: Sequence[str], to: str | None, dry_run: bool
) -> Restoration:
    chosen = _chosen(repository, paths, to)
    result = Restoration()
    with nullcontext() if dry_run else exclusive(repository):
        for path, commit, _, _, entry in chosen:
            try:
                found, data = on_disk(repository, path), checked_out(repository, path, entry)
                if data is None:
                    raise ObstacleError("what is held is a link, not a file")
                if data != found:
                    result.steps.append(Step(path, found, data, None, commit, mode=entry.mode))
            except ObstacleError as error:
                result.obstacles.append(Obstacle(path, str(error)))
        if not dry_run:
            result.kept = keep_replaced(repository, result.steps, _SWAPPED_OUT)
            write_files(repository, result)
    return result


def _chosen(repository: Repository, paths: Sequence[str], to: str | None) -> list[HeldFile]:
    files = _every_held_file(repository)
    if to is None:
        # Otherwise running the command twice would swap the two versions back.
        files.sort(key=lambda one: one.why == _SWAPPED_OUT)
    elif commit := repository.resolve(to):
        files = [one for one in files if one.commit == commit]
    else:
        moment = last_moment(to)
        files = [one for one in files if one.time <= moment]
    chosen: dict[str, HeldFile] = {}
    for typed in paths:
        if not (matching := [one for one in files if reaches(typed, one.path)]):
            raise SoulkeepError(
                f"nothing is held for {typed}{f' at {to}' if to else ''}", _SEE_THE_LIST
            )
        for one in matching:
            chosen.setdefault(one.path, one)
    return sorted(chosen.values())
