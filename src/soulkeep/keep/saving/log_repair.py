"""Putting the lost entries of an overwritten daily log back beside the new ones."""

from collections.abc import Sequence
from contextlib import suppress

from soulkeep.git.repository import Repository
from soulkeep.keep.local import replace_file
from soulkeep.keep.restore.combine import side_by_side
from soulkeep.keep.restore.content import ObstacleError, checked_out, data_of, on_disk, text_of
from soulkeep.rules.change import Reader
from soulkeep.rules.judge import judge
from soulkeep.rules.loss import CONTENT_LOST
from soulkeep.rules.unstaged import unstaged_change
from soulkeep.workspace.roles import DAILY


def repair_logs(repository: Repository, paths: Sequence[str]) -> list[str]:
    """Returns those of `paths` that it rewrote. It commits nothing; the caller holds the lock."""
    change = unstaged_change(Reader(repository), paths)
    repaired = []
    for finding in judge(change, [CONTENT_LOST]).findings:
        edit = change.edit_at[finding.path or ""]
        if edit.role != DAILY:
            continue
        with suppress(ObstacleError):
            new = on_disk(repository, edit.path)
            old = checked_out(repository, edit.path, edit.old.entry)
            if new is None or old is None:
                continue
            both = side_by_side(repository, text_of(old), text_of(new))
            if replace_file(repository, edit.path, data_of(both, new, old), new):
                repaired.append(edit.path)
    return repaired
