"""The commit that a killed restore still owes.

Once a file is mended it no longer looks damaged, so a second run could not work that out again.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from soulkeep.errors import SoulkeepError
from soulkeep.files import write_atomically
from soulkeep.git.objects import Entry
from soulkeep.git.repository import Repository
from soulkeep.keep.local import local_path, make_local, read_local
from soulkeep.keep.restore.content import checked_out, on_disk
from soulkeep.keep.restore.model import Cause, Step

_NOTE = "restore-unfinished.json"
_VERSION = 1


def remember(repository: Repository, steps: Sequence[Step], entries: Mapping[str, Entry]) -> None:
    rows = [
        {
            "path": step.path,
            "state": _state(repository, step.path, step.data),
            "entry": entries[step.path],
            "source": step.source,
            "merged": step.merged,
            "causes": step.causes,
            "section": step.section,
        }
        for step in steps
        if step.path in entries
    ]
    text = json.dumps({"version": _VERSION, "steps": rows})
    write_atomically(make_local(repository, _NOTE), text.encode())


def forget(repository: Repository) -> None:
    with suppress(FileNotFoundError):
        os.unlink(local_path(repository, _NOTE))


def unfinished(repository: Repository) -> Iterator[Step]:
    """Steps whose file was written, and has been neither edited nor committed since."""
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        note = json.loads(read_local(repository, _NOTE) or "{}")
        for row in note["steps"] if note["version"] == _VERSION else ():
            with suppress(SoulkeepError):
                path, entry = row["path"], Entry(*row["entry"])
                data = on_disk(repository, path)
                if data is not None and row["state"] == _state(repository, path, data):
                    yield Step(
                        path,
                        data,
                        data,
                        checked_out(repository, path, entry),
                        row["source"],
                        row["merged"],
                        entry.mode,
                        [Cause(*cause) for cause in row["causes"]],
                        row["section"],
                    )


def _state(repository: Repository, path: str, data: bytes) -> str:
    committed = repository.objects.lookup(repository.tree_of("HEAD"), path)
    return f"{committed.id if committed else ''} {hashlib.sha256(data).hexdigest()}"
