"""A merge conflict in one sentence, for `sync` and `status`."""

import shlex

from soulkeep.keep.syncing.conflicts import ConflictRecord
from soulkeep.text.safe import excerpt


def conflict_text(record: ConflictRecord) -> str:
    if not (record.where or record.kept or record.other):
        if record.both_kept:
            return f"{record.path} was edited on one side and deleted on the other; the edit stays"
        see = "git show " + shlex.quote(f"{record.other_commit[:7]}:{record.path}")
        return f"{record.path} could not be merged; `{see}` prints the other version"
    kept, other = (
        f'"{excerpt(text, 100)}"' if text else "its removal" for text in (record.kept, record.other)
    )
    if record.both_kept:
        return f"{record.path}: {kept} met {other}; no text was dropped"
    return f"{record.path}: kept {kept}, and parked {other}"
