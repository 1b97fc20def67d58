"""Records of what two machines disagreed on. They are tracked, so that each machine sees them."""

import glob
import hashlib
import json
import os
from contextlib import suppress
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.files import is_in_work_tree, read_limited
from soulkeep.git.repository import Repository
from soulkeep.limits import WORKSPACE_FILE_BYTES
from soulkeep.statements.merge.model import Conflict
from soulkeep.text.secrets import mask

CONFLICTS_FOLDER = ".soulkeep/conflicts"
_VERSION = 1
# A record must stay small enough to be read back. Longer texts are whole in the two commits.
_LONGEST_TEXT = WORKSPACE_FILE_BYTES // 32


class ConflictRecord(NamedTuple):
    """One disagreement, with what was kept and where to find what was not."""

    path: str
    # The section or key; empty where the whole file could not be merged.
    where: str
    kept: str
    other: str
    # False where the other text is parked here, and is not in the file.
    both_kept: bool
    # The commit whose version of the file has the other text.
    other_commit: str

    @classmethod
    def of(cls, path: str, conflict: Conflict, other_commit: str) -> "ConflictRecord":
        """The record of a conflict, with its secrets masked."""
        texts = conflict.where, conflict.kept, conflict.other
        where, kept, other = (mask(text)[:_LONGEST_TEXT] for text in texts)
        return cls(path, where, kept, other, conflict.both_kept, other_commit)

    def serialise(self) -> tuple[str, bytes]:
        """The path and content of the record's file."""
        text = json.dumps({"version": _VERSION, **self._asdict()}, indent=2, ensure_ascii=False)
        data = text.encode("utf-8", "backslashreplace") + b"\n"
        return f"{CONFLICTS_FOLDER}/{hashlib.sha256(data).hexdigest()[:12]}.json", data


def open_conflicts(repository: Repository) -> dict[str, ConflictRecord]:
    """Read the records, by their paths. Deleting one marks its conflict as dealt with."""
    top = repository.work_tree
    records: dict[str, ConflictRecord] = {}
    if not is_in_work_tree(os.path.join(top, CONFLICTS_FOLDER), top):
        return records
    for path in sorted(glob.glob(f"{CONFLICTS_FOLDER}/*.json", root_dir=top)):
        location = os.path.join(top, path)
        with suppress(SoulkeepError, OSError, ValueError, TypeError, KeyError, RecursionError):
            if is_in_work_tree(location, top):
                fields = json.loads(read_limited(location, WORKSPACE_FILE_BYTES))
                values = [fields[name] for name in ConflictRecord._fields]
                records[path] = ConflictRecord._make(
                    value if isinstance(value, bool) else str(value) for value in values
                )
    return records
