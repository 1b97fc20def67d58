"""What a damaged file is to become: each damage undone, with all that was written since kept."""

import shlex
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from soulkeep.git.objects import UnreadableObjectError
from soulkeep.git.process import GitError
from soulkeep.git.repository import Repository
from soulkeep.health.content import ObstacleError, checked_out, is_file, on_disk
from soulkeep.health.damage import DELETED, SAVES_DROPPED, Damage, DamageCause
from soulkeep.health.dropped import Drop
from soulkeep.health.mend_text import (
    carried_over,
    side_by_side,
    with_additions,
    with_rules_back,
    without_harm,
    without_permissions,
    without_template,
)
from soulkeep.history.record import Record
from soulkeep.limits import WORKSPACE_FILE_BYTES
from soulkeep.rules.approval.parts import Content, ProtectedPart, View, digest_of
from soulkeep.rules.approval.past import last_approved
from soulkeep.rules.approval.settling import policy_behind, subject_of
from soulkeep.rules.corruption import CONFLICT_MARKERS, ENCODING_DAMAGED, TOO_LARGE
from soulkeep.rules.evidence import ChangedStatements
from soulkeep.rules.loss import CONTENT_LOST, TEMPLATE_RESET
from soulkeep.rules.model import Finding, Harm
from soulkeep.statements.document import Document
from soulkeep.statements.sections import with_section
from soulkeep.text.codec import EncodingError, editable_text, encode_like
from soulkeep.text.json_validity import json_flaw
from soulkeep.text.safe import count
from soulkeep.text.secrets import find_secrets
from soulkeep.text.truncation import with_line_completed
from soulkeep.workspace.layout import Place
from soulkeep.workspace.policy import PROBES_FILE
from soulkeep.workspace.roles import DAILY, IDENTITY_ROLES, MEMORY, NOTES, SOUL, STATE
from soulkeep.workspace.version import Version
from soulkeep.workspace.workspace import Workspace

# What keeps one file from being mended, while the others still can be.
OBSTACLES = (ObstacleError, EncodingError, UnreadableObjectError, GitError)

_NO_EARLIER_VERSION = "it has no earlier version; correct it by hand"
_UNDONE_IN_TURN = 8

# A damage, and the data that the file had before it.
_Undoable = tuple[Damage, bytes | None]
# A change without approval, and its commit (None: not committed).
Unapproved = tuple[Record | None, Finding]


class RestoreStep(NamedTuple):
    """What a restore writes to one file, and what it commits."""

    path: str
    # The working file as it was read (None: no plain file), and as it is to be.
    found: bytes | None
    data: bytes
    # What to commit, if anything. It lacks uncommitted edits that are not restore's to disclose.
    to_commit: bytes | None
    # The commit that the text comes from, and whether newer text stays beside it.
    source: str
    merged: bool = False
    mode: str | None = None
    causes: Sequence[DamageCause] = ()
    section: str | None = None
    # Whether the working file is to go, and whether the committed one is.
    deletes: bool = False
    commits_deletion: bool = False


class Mend(NamedTuple):
    """What can be done for one file."""

    step: RestoreStep | None
    # Why there is no step, or why it does not mend everything.
    obstacles: Sequence[str] = ()
    # With no step: what to read in place of the file, and the commit to go back to for that.
    stand_in: bytes | None = None
    way_back: str | None = None
    # Whether something is in the way, rather than there being nothing left to undo.
    is_blocked: bool = False


def may_go_along(place: Place | None, data: bytes, committed: bytes | None) -> bool:
    """Whether a file's uncommitted edits can share restore's commit, and so its disclosure."""
    if place and place.role in IDENTITY_ROLES:
        return False
    known = editable_text(committed)
    return all(secret.value in known for secret in find_secrets(editable_text(data)))


def mend_file(
    workspace: Workspace,
    path: str,
    damages: Sequence[Damage],
    unapproved: Sequence[Unapproved] = (),
    drops: Sequence[Drop] = (),
) -> Mend:
    """Undo a file's damages, unapproved changes and drops, in turn. Each list is newest first."""
    try:
        mending = _Mending(workspace, path)
        # The approved text takes the place of whatever cannot be undone.
        with suppress(*[ObstacleError] * bool(unapproved)):
            mending.undo(damages)
        if unapproved:
            mending.undo_unapproved(unapproved)
        if drops:
            mending.bring_back(drops)
    except OBSTACLES as error:
        if not unapproved:
            return Mend(None, [str(error)], is_blocked=True)
        # Text that no owner approved is not to be read, even where it cannot be taken out.
        approved = workspace.versions.get(subject_of(unapproved[-1][1])[1].entry)
        return Mend(None, [str(error)], approved.text.encode(), is_blocked=True)
    return Mend(mending.step, mending.obstacles)


class _Mending:
    """One file on its way back: the working text and the text to commit, mended side by side."""

    def __init__(self, workspace: Workspace, path: str) -> None:
        self._workspace, self._repository, self._path = workspace, workspace.repository, path
        self._tree = self._repository.tree_of(workspace.head)
        self._data = self._found = on_disk(self._repository, path)
        entry = workspace.objects.lookup(self._tree, path)
        self._to_commit = self._head = checked_out(self._repository, path, entry)
        self.step: RestoreStep | None = None
        self.obstacles: list[str] = []

    def _advance(
        self,
        data: bytes,
        to_commit: bytes | None,
        source: str,
        merged: bool,
        mode: str | None,
        causes: Sequence[DamageCause],
    ) -> None:
        self._data, self._to_commit = data, to_commit
        if self.step:
            mode, causes = mode or self.step.mode, [*self.step.causes, *causes]
        new = None if to_commit == self._head else to_commit
        self.step = RestoreStep(self._path, self._found, data, new, source, merged, mode, causes)

    def undo(self, damages: Sequence[Damage]) -> None:
        repository, head, found = self._repository, self._head, self._found
        to_commit, data = head, found
        undoable = [(damage, _good_data(repository, damage)) for damage in damages]
        used: list[Damage] = []
        for damage, good in _batched_losses(repository, undoable):
            before = to_commit, data
            data = _undo(repository, damage, good, data)
            if damage.record:
                same = before[0] == before[1]
                to_commit = data if same else _undo(repository, damage, good, to_commit)
            if (to_commit, data) != before:
                used.append(damage)
        if to_commit != head and found == to_commit:
            # Someone has put it right by hand already.
            data = found
        if data is None or not used:
            if damages:
                self.obstacles.append(_why_not_undone(damages[0], is_gone=data is None))
            return
        if head is None and all(damage.record is None for damage in used):
            # Half of a move, or a new file: committing that is up to its author.
            to_commit = None
        elif may_go_along(used[0].place, data, to_commit):
            to_commit = data
        oldest = used[-1]
        good = next(good for damage, good in undoable if damage.good is oldest.good)
        mode = oldest.good.entry.mode if oldest.good.entry else None
        causes = [cause for damage in used for cause in damage.causes]
        self._advance(data, to_commit, oldest.source, data != good, mode, causes)

    def undo_unapproved(self, changes: Sequence[Unapproved]) -> None:
        """Put each protected part back as it was last approved."""
        data, to_commit, mode = self._data or b"", self._to_commit, None
        self.obstacles.clear()
        oldest = {subject_of(finding)[0]: (record, finding) for record, finding in changes}
        for part, (record, finding) in oldest.items():
            approved, is_committed = self._approved(part, finding)
            if approved is None:
                continue
            old = checked_out(self._repository, part.path, approved.entry) or b""
            mode = approved.entry.mode if approved.entry else mode
            if record and is_committed:
                spliced = _spliced(part, approved, old, to_commit)
                lookup = self._workspace.objects.lookup
                if spliced is None and lookup(record.tree, part.path) != lookup(
                    self._tree, part.path
                ):
                    raise ObstacleError(f"put {part} back by hand; {_ask(finding)}")
                to_commit = old if spliced is None else spliced
            data = _spliced(part, approved, old, data) or to_commit or old
        if to_commit != self._head or data != (self._found or b""):
            first = changes[-1][0]
            commit = self._workspace.objects.commit
            source = commit(first.id).parents[0] if first else self._workspace.head or ""
            causes = [DamageCause.of(finding, record) for record, finding in reversed(changes)]
            self._advance(
                data, to_commit, source, any(part.section for part in oldest), mode, causes
            )

    def _approved(self, part: ProtectedPart, finding: Finding) -> tuple[Content | None, bool]:
        """The content to go back to, if any, and whether the last commit departs from it."""
        workspace, approved, is_committed = self._workspace, subject_of(finding)[1], False
        if finding.commit:
            policy = policy_behind(workspace, finding)
            approved = last_approved(workspace, policy, [workspace.head or ""], part) or approved
            is_committed = (
                View(workspace, policy, self._tree).content(part).digest != approved.digest
            )
        if is_file(approved.entry):
            return approved, is_committed
        if self._found is None and not is_committed:
            return None, False
        raise ObstacleError(f"it has no approved version. `git rm` it; {_ask(finding)}")

    def bring_back(self, drops: Sequence[Drop]) -> None:
        """Join the dropped text to what the file has now."""
        repository, data, to_commit = self._repository, self._data, self._to_commit
        for drop in drops:
            data, to_commit = (_joined(repository, drop, version) for version in (data, to_commit))
        held = Document(editable_text(data)).keys
        for drop in drops:
            left = [statement for statement in drop.missing if statement.key not in held]
            if left or data == self._data:
                self.obstacles.append(_why_not_joined(drop, len(left)))
        if data is None or data == self._data:
            return
        oldest, causes = drops[-1], []
        for drop in drops:
            saved = time.localtime(repository.objects.commit(drop.rewind.old).committed)
            day = time.strftime("%Y-%m-%d", saved)
            causes.append(DamageCause(SAVES_DROPPED, drop.rewind.old, day, drop.message))
        to_commit = data if may_go_along(oldest.place, data, to_commit) else to_commit
        merged = data != checked_out(repository, self._path, oldest.saved)
        self._advance(data, to_commit, oldest.rewind.old, merged, oldest.saved.mode, causes)


def _why_not_undone(damage: Damage, is_gone: bool) -> str:
    if damage.record is None or ENCODING_DAMAGED.id in damage.rules:
        return "the damaged text has no earlier version; correct it by hand"
    fate, commit = (
        "has been moved or deleted" if is_gone else "was rewritten there",
        damage.record.id[:7],
    )
    return (
        f"it {fate} since {commit}. Go back with `--to {damage.source[:7]}`, or "
        f'let it stand with `soulkeep settle {commit} -m "<why>"`'
    )


def _good_data(repository: Repository, damage: Damage) -> bytes | None:
    conflicted = Harm.BROKEN_DATA in damage.harms or CONFLICT_MARKERS.id in damage.rules
    if conflicted and damage.role not in (MEMORY, DAILY, NOTES):
        # Both sides of a conflict together are no identity, and no JSON.
        return _data(repository, damage.path, damage.good.sources[0])
    return _data(repository, damage.path, damage.good)


def _data(repository: Repository, path: str, version: Version) -> bytes | None:
    if version.merged_from and not version.entry:
        return version.text.encode()
    return checked_out(repository, path, version.entry)


def _undo(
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
    if TOO_LARGE.id in damage.rules:
        if good is None:
            raise ObstacleError("it is too large, and has no earlier version; split it")
        return good if len(current) > WORKSPACE_FILE_BYTES else current
    if damage.path == PROBES_FILE:
        return _with_probes_back(damage, good, current)
    if damage.role == STATE or Harm.BROKEN_DATA in damage.harms:
        return _whole(damage, good, bad, current)
    old, broken, text = editable_text(good), editable_text(bad), editable_text(current)
    if bad is None:
        # A runtime puts its template where a file is missing.
        text = side_by_side(repository, old, without_template(old, text))
    else:
        repaired = _repaired(repository, damage, old, broken)
        if good is None and not repaired.strip():
            raise ObstacleError(_NO_EARLIER_VERSION)
        # A later edit of a softened rule stands. One of a wreck must not displace what was lost.
        role = MEMORY if damage.role in IDENTITY_ROLES and damage.is_loss else damage.role
        if role == DAILY and damage.is_loss and _is_written_over(broken, text):
            text = side_by_side(repository, repaired, text)
        else:
            text = carried_over(repository, role, broken, text, repaired)
    # Whatever overwrote the file is no guide to how it is meant to be saved.
    return encode_like(
        text, *((good, current) if text == old or current == bad else (current, good))
    )


def _with_probes_back(damage: Damage, good: bytes | None, current: bytes) -> bytes:
    """Probes that were added meanwhile stay, and so does a repair by hand."""
    from soulkeep.workspace.probe_edit import by_name, put_back
    from soulkeep.workspace.probe_file import ProbeFileError, parse_probes

    old, text = editable_text(good), editable_text(current)
    try:
        parse_probes(text)
    except ProbeFileError:
        return _whole(damage, good, current, current)
    evidence = (finding.evidence for finding in damage.findings)
    gone = {mark for at in evidence if isinstance(at, ChangedStatements) for mark in at.gone}
    names = [name for name, probe in by_name(old).items() if probe.digest in gone]
    return encode_like(put_back(text, old, names), current, good) if names else current


def _batched_losses(repository: Repository, damages: list[_Undoable]) -> list[_Undoable]:
    """One file's damages, newest first, with each long run of committed losses joined into a few.

    Every undoing merges all the text that is back so far, so one at a time would be quadratic.
    """

    def is_loss(pair: _Undoable) -> bool:
        damage = pair[0]
        is_cut = damage.rules == {CONTENT_LOST.id} and damage.role in (MEMORY, DAILY)
        return is_cut and damage.record is not None and is_file(damage.bad.entry)

    def joined(run: list[_Undoable]) -> _Undoable:
        newest, oldest = run[0][0], run[-1][0]
        data = _data(repository, newest.path, newest.bad)
        for damage, good in run:
            data = _undo(repository, damage, good, data)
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
    """What overwrote a log once does so again, and one entry lost that way is no finding."""
    kept = Document(new).keys
    return not any(statement.key in kept for statement in Document(old).content)


def _whole(damage: Damage, good: bytes | None, bad: bytes | None, current: bytes) -> bytes:
    if current != bad and (damage.role != STATE or json_flaw(editable_text(current)) is None):
        return current
    if good is None:
        raise ObstacleError(_NO_EARLIER_VERSION)
    return good


def _repaired(repository: Repository, damage: Damage, good: str, bad: str) -> str:
    """The damaging change as it should have been."""
    if damage.base:
        return carried_over(repository, MEMORY, damage.base.text.replace("\r\n", "\n"), good, bad)
    rules, is_identity = damage.rules, damage.role in IDENTITY_ROLES
    if is_identity and good:
        # What replaced an identity is not part of it, nor is an undisclosed commit part of a soul.
        is_wrecked = damage.is_loss or Harm.GARBLED in damage.harms
        if is_wrecked or (damage.role == SOUL and damage.record):
            return good
    bad = without_harm(good, with_line_completed(good, bad), rules)
    bad = without_permissions(good, bad, damage.findings)
    if is_identity and good:
        return with_additions(good, bad)
    if TEMPLATE_RESET.id in rules:
        bad = without_template(good, bad)
    if Harm.BOUNDARY in damage.harms and not damage.is_loss:
        return with_rules_back(good, bad)
    return side_by_side(repository, good, bad) if damage.is_loss else bad


def _spliced(
    part: ProtectedPart, approved: Content, old: bytes, into: bytes | None
) -> bytes | None:
    """None where a section cannot be put back by itself, as when its heading is there twice."""
    if not part.section or not into:
        return old
    data = encode_like(
        with_section(editable_text(into), editable_text(old), part.section), into, old
    )
    return data if digest_of(Version(lambda: data), part) == approved.digest else None


def _ask(finding: Finding) -> str:
    if not finding.commit:
        return f"or put it to an owner with `soulkeep propose {shlex.quote(finding.path or '')}`"
    return f"or an owner lets it stand with `soulkeep approve {finding.commit[:7]}`"


def _joined(repository: Repository, drop: Drop, current: bytes | None) -> bytes:
    base, saved = (checked_out(repository, drop.path, entry) for entry in (drop.base, drop.saved))
    text = editable_text(saved) if drop.text is None else drop.text.replace("\r\n", "\n")
    if drop.path == PROBES_FILE and current not in (base, None):
        from soulkeep.workspace.probe_edit import merge_probes
        from soulkeep.workspace.probe_file import ProbeFileError

        try:
            text = merge_probes(editable_text(base), editable_text(current), text)
        except ProbeFileError as error:
            raise ObstacleError(f"a version of it cannot be read: {error.problem}") from error
    elif drop.was_gutted:
        text = side_by_side(repository, editable_text(current), text)
    elif current != base and (current is not None or drop.text is not None):
        text = carried_over(
            repository, drop.place.role, editable_text(base), editable_text(current), text
        )
    return encode_like(text, current, saved)


def _why_not_joined(drop: Drop, statements: int) -> str:
    what = count(statements, "dropped statement") if statements else "the dropped change"
    version = shlex.quote(f"{drop.rewind.old[:12]}:{drop.path}")
    return (
        f"newer text stands in the place of {what}. Copy what you want from `git show {version}`, "
        f"and let the rest go with `{drop.way_to_accept}`"
    )
