"""Notes of work in progress, so that the next command can finish what a crash cut short."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from soulkeep.errors import SoulkeepError
from soulkeep.files import write_atomically
from soulkeep.git.repository import Repository
from soulkeep.git.write import unstage
from soulkeep.git.writers import wait_for_index
from soulkeep.keep.local import SCRATCH, local_path, make_local, read_local
from soulkeep.keep.lock import PATIENCE_SECONDS

_NOTE = "in-progress.json"
_NOTE_VERSION = 1


@contextmanager
def committing(repository: Repository, paths: Sequence[str]) -> Iterator[None]:
    """git moves the branch before it writes the index. Left so, the next commit would undo it."""
    _note(repository, {"paths": list(paths), "from": repository.head()})
    try:
        yield
    except SoulkeepError:
        finish_interrupted_work(repository)
        raise
    os.unlink(local_path(repository, _NOTE))


@contextmanager
def advancing(repository: Repository, old: str, new: str) -> Iterator[None]:
    """The note outlives a failure too, since the files are then partly the new commit's."""
    _note(repository, {"from": old, "to": new})
    yield
    os.unlink(local_path(repository, _NOTE))


def _note(repository: Repository, fields: dict[str, Any]) -> None:
    text = json.dumps({"version": _NOTE_VERSION, **fields})
    write_atomically(make_local(repository, _NOTE), text.encode())


def finish_interrupted_work(repository: Repository) -> None:
    if not os.path.islink(scratch := local_path(repository, SCRATCH)):
        shutil.rmtree(scratch, ignore_errors=True)
    path = local_path(repository, _NOTE)
    if (data := read_local(repository, _NOTE)) is None:
        return
    try:
        note = dict(json.loads(data))
    except (ValueError, TypeError):
        note = {}
    head = repository.head()
    if "paths" in note and head != note.get("from"):
        wait_for_index(repository, PATIENCE_SECONDS)
        unstage(repository, note["paths"])
    elif "to" in note and head and head == note.get("from") and repository.resolve(note["to"]):
        from soulkeep.keep.syncing.advance import advance

        advance(repository, head, note["to"], resuming=True)
        return
    os.unlink(path)
