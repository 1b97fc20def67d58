"""What replay keeps of one commit. It depends on the commit alone, so it can be cached."""

import json
import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from soulkeep.git.objects import Commit
from soulkeep.receipts.receipt import Assessment
from soulkeep.rules.change import Change
from soulkeep.rules.judge import UNATTENDED_SAVE, Verdict, disclosed_reason
from soulkeep.rules.model import Finding
from soulkeep.tasks.abandonment import Abandonment, abandonments_in
from soulkeep.text.safe import excerpt
from soulkeep.workspace.backups import backup_pattern
from soulkeep.workspace.compare import Shift
from soulkeep.workspace.roles import LASTING_ROLES, SOUL

CREATED, EDITED, DELETED, UNCHANGED = "created", "edited", "deleted", "unchanged"
# How a finding stopped being open.
REPAIRED, EXPLAINED, ALLOWED = "repaired", "explained", "allowed"


class Touch(NamedTuple):
    workspace: str
    role: str
    name: str
    # UNCHANGED where it was only moved or reformatted.
    how: str


class StatementChange(NamedTuple):
    workspace: str
    role: str
    path: str
    line: int
    section: str
    kind: str
    boundary: bool
    before: str | None
    after: str | None
    old_path: str
    form: str


class Settling(NamedTuple):
    commit: str
    # The finding's position among those of its commit.
    position: int
    how: str
    reason: str


class Record(NamedTuple):
    id: str
    tree: str
    time: int
    # The date where the author was.
    day: str
    subject: str
    # The pattern of the scheduled job that seems to have made it.
    job: str | None = None
    unattended: bool = False
    # The mode and blob id of the policy in this commit's tree.
    policy: Sequence[str] = ()
    claim: str | None = None
    touches: Sequence[Touch] = ()
    changes: Sequence[StatementChange] = ()
    findings: Sequence[Finding] = ()
    receipts: Sequence[Assessment] = ()
    settles: Sequence[Settling] = ()
    # Pairs: a path and the reason disclosed for it; old and new path; old and new workspace.
    reasons: Sequence[Sequence[str]] = ()
    renames: Sequence[Sequence[str]] = ()
    moves: Sequence[Sequence[str]] = ()
    abandoned: Sequence[Abandonment] = ()
    # Pairs: a path that was not searched in full for secrets, and why.
    unsearched: Sequence[Sequence[str]] = ()


_FIELDS, _FIRST_LIST = len(Record._fields), Record._fields.index("touches")
_NESTED: Sequence[tuple[int, Any]] = [
    # `_make` without its length check, which costs more than the rest of loading a record.
    (Record._fields.index(field), partial(tuple.__new__, kind))
    for field, kind in (
        ("touches", Touch),
        ("changes", StatementChange),
        ("findings", Finding),
        ("receipts", Assessment),
        ("settles", Settling),
        ("abandoned", Abandonment),
    )
]


# ASCII, because one wide character would widen and slow all the text that it is joined with.
_ENCODER = json.JSONEncoder(check_circular=False, separators=(",", ":"))


def record_text(record: Record) -> str:
    """Without the empty lists at its end, which most records have many of."""
    length = len(record)
    while length > _FIRST_LIST and not record[length - 1]:
        length -= 1
    return _ENCODER.encode(record[:length])


def record_from_text(text: str) -> Record:
    return record_from_row(json.loads(text))


def record_from_row(row: list[Any]) -> Record:
    if len(row) < _FIRST_LIST:
        raise ValueError("not a record")
    row += [()] * (_FIELDS - len(row))
    for position, make in _NESTED:
        if row[position]:
            row[position] = list(map(make, row[position]))
    return Record._make(row)


def day_of(seconds: int, utc_offset: int) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(max(seconds + utc_offset, 0)))


def bare_record(commit: Commit) -> Record:
    subject = excerpt(commit.message.lstrip().partition("\n")[0][:2000], 160)
    day = day_of(commit.authored, commit.utc_offset)
    job = backup_pattern(subject)
    return Record(commit.id, commit.tree, commit.authored, day, subject, job)


def full_record(bare: Record, change: Change, verdict: Verdict) -> Record:
    edits = change.edits
    claim, subject = change.claim, change.message.subject
    paths = [edit.path for edit in (*edits, change.policy_edit) if edit]
    reasons = ((path, _reason(change, path)) for path in paths)
    return bare._replace(
        unattended=change.policy.is_unattended(subject) or subject.startswith(UNATTENDED_SAVE),
        claim=claim and excerpt(claim, 160),
        touches=list(_touches(change)),
        changes=[statement_change(change, shift) for shift in change.shifts],
        findings=verdict.findings,
        receipts=change.receipts,
        abandoned=abandonments_in(change.message.text),
        reasons=[(path, excerpt(reason, 300)) for path, reason in reasons if reason],
        renames=[(edit.old_path, edit.path) for edit in edits if edit.path != edit.old_path],
        moves=workspace_moves(change),
        unsearched=list(change.unsearched.items()),
    )


def workspace_moves(change: Change) -> list[tuple[str, str]]:
    """The old and the new folder of each workspace that moved."""
    # Where a workspace's files go different ways, the workspace goes with its soul.
    moved = [edit for edit in change.edits if edit.path != edit.old_path]
    moved.sort(key=lambda edit: (edit.role == SOUL, edit.name == "SOUL.md"))
    moves = {edit.old_workspace: edit.workspace for edit in moved}
    return [
        (old, new)
        for old, new in sorted(moves.items())
        if old != new and not change.new_layout.is_inhabited(old)
    ]


def _reason(change: Change, path: str) -> str | None:
    approved = change.approval and change.approval.reason_for(path, "soul-changed")
    return disclosed_reason(change, path) or approved or None


def _touches(change: Change) -> Iterator[Touch]:
    shifted = {path for shift in change.shifts for path in (shift.path, shift.old_path)}
    for edit in change.edits:
        if edit.created or edit.deleted:
            how = CREATED if edit.created else DELETED
        elif edit.role in LASTING_ROLES:
            how = EDITED if edit.path in shifted else UNCHANGED
        else:
            how = EDITED if _differs_in_words(edit.removed_text, edit.added_text) else UNCHANGED
        yield Touch(edit.workspace, edit.role, edit.name, how)


def _differs_in_words(old: str, new: str) -> bool:
    return old.split(maxsplit=8)[:8] != new.split(maxsplit=8)[:8] or old.split() != new.split()


def statement_change(change: Change, shift: Shift) -> StatementChange:
    edit = change.edit_at[shift.path]
    return StatementChange(
        edit.workspace,
        edit.role,
        shift.path,
        shift.latest.line,
        shift.latest.section_name,
        shift.kind,
        shift.boundary,
        shift.before.text if shift.before else None,
        shift.after.text if shift.after else None,
        shift.old_path,
        shift.latest.form,
    )
