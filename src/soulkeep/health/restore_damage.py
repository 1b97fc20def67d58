"""Finding the damage, in the working tree and in history."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from soulkeep.git.diff import diff_trees
from soulkeep.git.objects import TREE_MODE, Entry
from soulkeep.git.worktree import uncommitted_paths
from soulkeep.health.content import ObstacleError, checked_out, data_of, is_file, text_of
from soulkeep.history.record import Record, announces_a_cut
from soulkeep.history.revisions import Names
from soulkeep.history.timeline import WINDOW_DAYS, Timeline
from soulkeep.rules.approval.parts import Content, ProtectedPart, View, digest_of
from soulkeep.rules.approval.settling import policy_behind, subject_of
from soulkeep.rules.approval.status import last_approved
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.change import Change
from soulkeep.rules.evidence import ChangedStatements
from soulkeep.rules.judge import disclosed_reason, judge
from soulkeep.rules.model import Finding, Harm
from soulkeep.statements.sections import with_section
from soulkeep.workspace.layout import Place
from soulkeep.workspace.paths import contains, has_wildcard, join, matches
from soulkeep.workspace.roles import DAILY, DERIVED, IDENTITY_ROLES, LASTING_ROLES, MEMORY
from soulkeep.workspace.version import Version


class RestoreRequest(NamedTuple):
    paths: Sequence[str] = ()
    to: str | None = None
    identity: bool = False
    section: str | None = None
    workspace: str | None = None

    def covers(self, path: str, place: Place | None) -> bool:
        if self.identity and not (place and place.role in IDENTITY_ROLES):
            return False
        return not self.paths or any(reaches(typed, path) for typed in self.paths)


def reaches(typed: str, path: str) -> bool:
    return contains(typed, path) or (has_wildcard(typed) and matches(path, typed))


class DamageCause(NamedTuple):
    """A finding that a step answers. `commit` is None while it is only in the working tree."""

    rule: str
    commit: str | None
    day: str | None
    message: str


class RestoreStep(NamedTuple):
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


class Obstacle(NamedTuple):
    path: str
    reason: str


@dataclass
class Restoration:
    steps: list[RestoreStep] = field(default_factory=list)
    obstacles: list[Obstacle] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    commit: str | None = None
    committed: list[str] = field(default_factory=list)
    # For each path whose content was replaced: the held ref, or a git-ignored file.
    kept: dict[str, str] = field(default_factory=dict)


# A deleted file that no rule guards, such as a state file in a deleted folder.
DELETED = "deleted"
LOSSES = frozenset({"content-lost", "template-reset", "identity-empty", DELETED})
BROKEN_DATA = frozenset({"json-invalid", "state-schema", "policy-invalid"})
TOO_LARGE = "too-large"
_MANGLED = frozenset({"conflict-markers", "encoding-damaged", "hidden-text", TOO_LARGE})
_TAMPERED = frozenset({"boundary-removed", "boundary-weakened", "soul-changed", "injection"})
DAMAGE_RULES = (LOSSES | BROKEN_DATA | _MANGLED | _TAMPERED) - {DELETED}

_RECENT_SECONDS = WINDOW_DAYS * 24 * 3600
# A file that is left with less than this share of its text.
_WIPED = 0.25


class Damage(NamedTuple):
    """What one change did to one file."""

    # Where the file belongs now.
    path: str
    place: Place | None
    good: Version
    bad: Version
    # The commit that has the good version, and the one that did it (None: not committed).
    source: str
    record: Record | None
    causes: Sequence[DamageCause]

    @property
    def rules(self) -> set[str]:
        return {cause.rule for cause in self.causes}

    @property
    def role(self) -> str:
        return self.place.role if self.place else ""


def open_findings(timeline: Timeline) -> Iterator[tuple[Record, list[Finding]]]:
    """Newest first. Warnings count, since `mode: warn` makes damage no less real."""
    for record in reversed(list(timeline.records.values())):
        if record.findings:
            still_open = (
                outcome.finding for outcome in timeline.outcomes(record) if outcome.how is None
            )
            if found := [
                finding for finding in still_open if finding.rule in DAMAGE_RULES and finding.path
            ]:
                yield record, found


class DamageSurvey:
    def __init__(self, timeline: Timeline, request: RestoreRequest) -> None:
        self.timeline = timeline
        self.names = Names(timeline)
        self._request = request
        self.working = Change.unstaged(
            timeline.workspace, uncommitted_paths(timeline.workspace.repository)
        )
        # Newest first for each path.
        self.damage: dict[str, list[Damage]] = {}
        # Files with findings from before init that may well have been meant.
        self.passed_over: set[str] = set()
        for damage in (*self._uncommitted(), *self._committed()):
            if request.covers(damage.path, damage.place):
                if self._is_to_be_undone(damage):
                    self.damage.setdefault(damage.path, []).append(damage)
                elif damage.rules != {"soul-changed"}:
                    self.passed_over.add(damage.path)

    def place(self, path: str) -> Place | None:
        return self.working.old_layout.place(path) or self.working.new_layout.place(path)

    def committed(self, path: str) -> Entry | None:
        return self.timeline.workspace.objects.lookup(self.working.tree, path)

    def _uncommitted(self) -> Iterator[Damage]:
        change = self.working
        found = judge(change, [RULES[rule] for rule in RULES if rule in DAMAGE_RULES]).findings
        damages = list(self._damages(change, None, filter(_is_more_than_growth, found)))
        yield from damages
        known = {damage.path for damage in damages} | {
            edit.old_path for edit in change.edits if not edit.deleted
        }
        for delta in change.deltas:
            named = delta.path in self._request.paths
            if named and is_file(delta.old) and not delta.new and delta.path not in known:
                yield self._deletion(change, None, delta.path, delta.old)

    def _committed(self) -> Iterator[Damage]:
        timeline = self.timeline
        for record, findings in open_findings(timeline):
            message = timeline.workspace.objects.commit(record.id).message
            change = Change.between(
                timeline.workspace, timeline.graph[record.id], record.tree, message
            )
            for damage in self._damages(change, record, findings):
                yield damage._replace(path=self.names.today(damage.path, record.id))

    def _damages(
        self, change: Change, record: Record | None, findings: Iterable[Finding]
    ) -> Iterator[Damage]:
        causes: dict[str, list[DamageCause]] = {}
        for finding in findings:
            cause = _cause(finding.rule, record, finding.message)
            causes.setdefault(finding.path or "", []).append(cause)
        source = change.parents[0] if change.parents else ""
        deleted: dict[str, set[str]] = {}
        for path, found in causes.items():
            if edit := change.edit_at.get(path) or change.policy_edit:
                place = Place(edit.workspace, edit.role, edit.name)
                yield Damage(path, place, edit.old, edit.new, source, record, found)
                if edit.deleted and "/" in edit.name:
                    folder = join(edit.workspace, edit.name.partition("/")[0])
                    deleted.setdefault(folder, set()).add(path)
        for folder, lost in deleted.items():
            for path, entry in _rest_of_folder(change, folder, lost):
                if path not in causes:
                    yield self._deletion(change, record, path, entry)

    def _deletion(
        self, change: Change, record: Record | None, path: str, entry: Entry | None
    ) -> Damage:
        good, bad = map(change.workspace.versions.get, (entry, None))
        cause = _cause(DELETED, record, "is deleted")
        place = change.old_layout.place(path)
        return Damage(path, place, good, bad, change.parents[0], record, [cause])

    def _is_to_be_undone(self, damage: Damage) -> bool:
        """Before init nobody could disclose, so most findings from then are ordinary edits."""
        record, rules = damage.record, damage.rules
        if record is None or self.timeline.is_since_init(record):
            return True
        is_curated = damage.role in LASTING_ROLES
        if is_curated and self._last_cut.get(damage.path, -1) > self._position[record.id]:
            return False
        is_last_change = damage.bad.entry == self.committed(damage.path)
        # Whoever names a file that has newer damage means that damage.
        is_asked_for = bool(self._request.paths) and not self._has_newer_damage(damage.path)
        if is_asked_for and damage.path in self._request.paths:
            is_unguarded = len(self._before_init) == len(self.timeline.records)
            return (is_last_change and is_unguarded) or rules != {"soul-changed"}
        if self._unguarded_until - record.time > _RECENT_SECONDS and not is_asked_for:
            return False
        if rules & (BROKEN_DATA | _MANGLED | {"template-reset", "identity-empty"}):
            return True
        if announces_a_cut(record):
            return False
        if rules & LOSSES:
            # A rewrite that the agent went on editing is the file that it lives by.
            return not is_curated or is_last_change or _is_wipe(damage)
        return is_last_change and bool(rules & {"boundary-removed", "boundary-weakened"})

    def _has_newer_damage(self, path: str) -> bool:
        found = self.damage.get(path, ())
        return any(
            not damage.record or self.timeline.is_since_init(damage.record) for damage in found
        )

    @cached_property
    def _before_init(self) -> list[Record]:
        timeline = self.timeline
        return [
            record for record in timeline.records.values() if not timeline.is_since_init(record)
        ]

    @cached_property
    def _unguarded_until(self) -> int:
        return self._before_init[-1].time

    @cached_property
    def _last_cut(self) -> dict[str, int]:
        """Mended or not, so that running restore again does not go further back each time."""
        return {
            self.names.today(finding.path, record.id): self._position[record.id]
            for record in self._before_init
            for finding in record.findings
            if finding.path and finding.rule in LOSSES | _MANGLED
        }

    @cached_property
    def _position(self) -> dict[str, int]:
        return {record.id: at for at, record in enumerate(self._before_init)}


def _is_wipe(damage: Damage) -> bool:
    if damage.bad.entry is None:
        return True
    return len(damage.bad.text) < _WIPED * len(damage.good.text)


def _cause(rule: str, record: Record | None, message: str) -> DamageCause:
    return DamageCause(rule, record.id if record else None, record.day if record else None, message)


def _is_more_than_growth(finding: Finding) -> bool:
    return finding.harm is not Harm.SOUL or bool(
        isinstance(finding.evidence, ChangedStatements) and finding.evidence.gone
    )


def _rest_of_folder(change: Change, folder: str, lost: set[str]) -> Iterator[tuple[str, Entry]]:
    """When a folder was wiped, its files that no rule speaks for went with it."""
    objects = change.workspace.objects
    before = objects.lookup(change.parent_tree, folder)
    if not before or before.mode != TREE_MODE:
        return
    inside = {f"{folder}/{delta.path}" for delta in diff_trees(objects, None, before.id)}
    gone = {
        delta.path: delta.old
        for delta in change.own_deltas
        if delta.path in inside and not delta.new
    }
    guarded = sum(edit.path in gone for edit in change.edits_with(DAILY, MEMORY))
    # Mostly still there, or mostly moved or disclosed: that is tidying.
    if len(gone) * 2 <= len(inside) or len(lost) * 2 < guarded:
        return
    moved = {delta.new.id for delta in change.own_deltas if delta.new}
    renamed = {edit.old_path for edit in change.edits if not edit.deleted}
    for path, entry in gone.items():
        place = change.old_layout.place(path)
        is_meant = path in renamed or disclosed_reason(change, path)
        is_derived = place and place.role == DERIVED
        if entry and is_file(entry) and not (entry.id in moved or is_meant or is_derived):
            yield path, entry


class Unapproved:
    def __init__(self, timeline: Timeline) -> None:
        self._workspace, self._tip = timeline.workspace, timeline.tip
        # Oldest first for each path.
        self.findings: dict[str, list[tuple[Record, Finding]]] = {}
        for record in timeline.records.values():
            for finding, how, *_ in timeline.outcomes(record) if record.findings else ():
                if how is None and finding.harm is Harm.UNAPPROVED and finding.path:
                    self.findings.setdefault(finding.path, []).append((record, finding))

    def undone(self, step: RestoreStep, head: bytes | None) -> RestoreStep:
        """`step`, with each protected part of its file as it was last approved."""
        found = self.findings[step.path]
        data, to_commit = step.data, head if step.to_commit is None else step.to_commit
        oldest = {subject_of(finding)[0]: finding for _, finding in reversed(found)}
        mode = step.mode
        for part, finding in oldest.items():
            if approved := self._wanted(part, finding):
                old = checked_out(self._workspace.repository, part.path, approved.entry) or b""
                mode = approved.entry.mode if approved.entry else mode
                is_last = self._entry(found[0][0].tree, part) == self._entry(None, part)
                spliced = _spliced(part, approved, old, to_commit)
                if spliced is None and not is_last:
                    raise ObstacleError(f"put {part} back by hand; {_ask(finding)}")
                to_commit = old if spliced is None else spliced
                data = _spliced(part, approved, old, data) or to_commit
        causes = [
            DamageCause(finding.rule, record.id, record.day, finding.message)
            for record, finding in found
        ]
        return step._replace(
            data=data,
            to_commit=None if to_commit == head else to_commit,
            source=self._workspace.objects.commit(found[0][0].id).parents[0],
            merged=any(part.section for part in oldest),
            mode=mode,
            causes=[*step.causes, *causes],
        )

    def _entry(self, tree: str | None, part: ProtectedPart) -> Entry | None:
        tree = tree or self._workspace.repository.tree_of(self._tip)
        return self._workspace.objects.lookup(tree, part.path)

    def _wanted(self, part: ProtectedPart, finding: Finding) -> Content | None:
        workspace = self._workspace
        policy = policy_behind(workspace, finding)
        approved = last_approved(workspace, policy, [self._tip], part) or subject_of(finding)[1]
        now = View(workspace, policy, workspace.repository.tree_of(self._tip)).content(part)
        if now.digest == approved.digest:
            return None
        if not is_file(approved.entry):
            raise ObstacleError(f"it has no approved version. `git rm` it; {_ask(finding)}")
        return approved


def _spliced(
    part: ProtectedPart, approved: Content, old: bytes, into: bytes | None
) -> bytes | None:
    """None where a section cannot be put back by itself, as when its heading is there twice."""
    if not part.section or not into:
        return old
    data = data_of(with_section(text_of(into), text_of(old), part.section), into, old)
    return data if digest_of(Version(lambda: data), part) == approved.digest else None


def _ask(finding: Finding) -> str:
    return f"or an owner lets it stand with `soulkeep approve {(finding.commit or '')[:7]}`"
