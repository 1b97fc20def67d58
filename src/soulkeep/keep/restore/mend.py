"""Undoing one change's damage in a file that may have been edited since."""

from itertools import groupby

from soulkeep.git.repository import Repository
from soulkeep.keep.restore.additions import with_additions
from soulkeep.keep.restore.combine import carried_over, side_by_side
from soulkeep.keep.restore.content import ObstacleError, checked_out, data_of, is_file, text_of
from soulkeep.keep.restore.damage import BROKEN_DATA, DELETED, LOSSES, TOO_LARGE, Damage
from soulkeep.keep.restore.lines import without_harm, without_template
from soulkeep.limits import WORKSPACE_FILE_BYTES
from soulkeep.workspace.document import Document
from soulkeep.workspace.roles import DAILY, IDENTITY_ROLES, MEMORY, NOTES, SOUL, STATE
from soulkeep.workspace.state import json_flaw
from soulkeep.workspace.version import Version

# A damage, and the data that the file had before it.
_Undoable = tuple[Damage, bytes | None]
_UNDONE_IN_TURN = 8


def good_data(repository: Repository, damage: Damage) -> bytes | None:
    conflicted = damage.rules & (BROKEN_DATA | {"conflict-markers"})
    if conflicted and damage.role not in (MEMORY, DAILY, NOTES):
        # Both sides of a conflict together are no identity, and no JSON.
        return _data(repository, damage.path, damage.good.sources[0])
    return _data(repository, damage.path, damage.good)


def _data(repository: Repository, path: str, version: Version) -> bytes | None:
    if version.merged_from and not version.entry:
        return version.text.encode()
    return checked_out(repository, path, version.entry)


def undo(
    repository: Repository, damage: Damage, good: bytes | None, current: bytes | None
) -> bytes | None:
    """`current` without the damage."""
    bad = _data(repository, damage.path, damage.bad) if damage.record else current
    if current is None and bad is not None:
        return None
    if current is None or current == good:
        return good
    if damage.rules == {DELETED}:
        return current
    if TOO_LARGE in damage.rules:
        if good is None:
            raise ObstacleError("it is too large, and has no earlier version; split it")
        return good if len(current) > WORKSPACE_FILE_BYTES else current
    if damage.role == STATE or damage.rules & BROKEN_DATA:
        return _whole(damage, good, bad, current)
    old, broken, text = text_of(good), text_of(bad), text_of(current)
    if bad is None:
        # A runtime puts its template where a file is missing.
        text = side_by_side(repository, old, without_template(old, text))
    else:
        repaired = _repaired(repository, damage, old, broken)
        if good is None and not repaired.strip():
            raise ObstacleError("it has no earlier version; correct it by hand")
        # A later edit of a softened rule stands. One of a wreck must not displace what was lost.
        role = MEMORY if damage.role in IDENTITY_ROLES and damage.rules & LOSSES else damage.role
        if role == DAILY and damage.rules & LOSSES and _is_written_over(broken, text):
            text = side_by_side(repository, repaired, text)
        else:
            text = carried_over(repository, role, broken, text, repaired)
    # Whatever overwrote the file is no guide to how it is meant to be saved.
    return data_of(text, *((good, current) if text == old or current == bad else (current, good)))


def batched_losses(repository: Repository, damages: list[_Undoable]) -> list[_Undoable]:
    """One file's damages, newest first, with each long run of committed losses joined into a few.

    Every undoing merges all the text that is back so far, so one at a time would be quadratic.
    """

    def is_loss(pair: _Undoable) -> bool:
        damage = pair[0]
        is_cut = damage.rules == {"content-lost"} and damage.role in (MEMORY, DAILY)
        return is_cut and damage.record is not None and is_file(damage.bad.entry)

    def joined(run: list[_Undoable]) -> _Undoable:
        newest, oldest = run[0][0], run[-1][0]
        data = _data(repository, newest.path, newest.bad)
        for damage, good in run:
            data = undo(repository, damage, good, data)
        causes = [cause for damage, _ in run for cause in damage.causes]
        return newest._replace(good=oldest.good, source=oldest.source, causes=causes), data

    result = []
    for are_losses, group in groupby(damages, is_loss):
        run = list(group)
        while are_losses and len(run) > _UNDONE_IN_TURN:
            starts = range(0, len(run), _UNDONE_IN_TURN)
            run = [joined(run[start : start + _UNDONE_IN_TURN]) for start in starts]
        result += run
    return result


def _is_written_over(old: str, new: str) -> bool:
    """What overwrote a log once does so again, and a short log lost that way is no finding."""
    kept = Document(new).keys
    return not any(one.key in kept for one in Document(old).content)


def _whole(damage: Damage, good: bytes | None, bad: bytes | None, current: bytes) -> bytes:
    if current != bad and (damage.role != STATE or json_flaw(text_of(current)) is None):
        return current
    if good is None:
        raise ObstacleError("it has no earlier version; correct it by hand")
    return good


def _repaired(repository: Repository, damage: Damage, good: str, bad: str) -> str:
    """The damaging change as it should have been."""
    rules, is_identity = damage.rules, damage.role in IDENTITY_ROLES
    if is_identity and good:
        # What replaced an identity is not part of it, nor is an undisclosed commit part of a soul.
        is_wrecked = rules & (LOSSES | {"encoding-damaged", "conflict-markers"})
        if is_wrecked or (damage.role == SOUL and damage.record):
            return good
    bad = without_harm(good, bad, rules)
    if is_identity and good:
        return with_additions(good, bad)
    if "template-reset" in rules:
        bad = without_template(good, bad)
    return side_by_side(repository, good, bad) if rules & LOSSES else bad
