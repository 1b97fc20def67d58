"""Putting the lost entries of an overwritten daily log back beside the new ones."""

import shlex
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
from soulkeep.text.codec import is_valid, mixes_encodings
from soulkeep.workspace.roles import DAILY


def repair_logs(repository: Repository, paths: Sequence[str]) -> tuple[list[str], list[str]]:
    """Returns those of `paths` that it rewrote, and why it had to leave others.

    It commits nothing; the caller holds the lock.
    """
    change = unstaged_change(Reader(repository), paths)
    repaired, left = [], []
    for finding in judge(change, [CONTENT_LOST]).findings:
        edit = change.edit_at[finding.path or ""]
        if edit.role != DAILY:
            continue
        with suppress(ObstacleError):
            new = on_disk(repository, edit.path)
            old = checked_out(repository, edit.path, edit.old.entry)
            if new is None or old is None:
                continue
            both = data_of(side_by_side(repository, text_of(old), text_of(new)), new, old)
            if mixes_encodings(both, new, old):
                left.append(_two_encodings(repository, edit.path, is_valid(old)))
            elif replace_file(repository, edit.path, both, new):
                repaired.append(edit.path)
    return repaired, left


def _two_encodings(repository: Repository, path: str, is_old_valid: bool) -> str:
    file, convert = shlex.quote(path), "iconv -f ENCODING -t UTF-8"
    if is_old_valid:
        cure = f"{convert} {file} > {file}.utf8 && mv {file}.utf8 {file}"
    else:
        cure = f"git show {(repository.head() or '')[:12]}:{file} | {convert} >> {file}"
    which = "new" if is_old_valid else "lost"
    return (
        f"{path} was not repaired: its {which} text is not UTF-8, so two encodings would mix. "
        f"Convert that from its ENCODING (such as GBK or CP1252), and save again: {cure}"
    )
