"""What counts as damage: in a change, and in a file's text as it stands."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from soulkeep.git.diff import diff_trees
from soulkeep.git.objects import TREE_MODE, Entry
from soulkeep.health.content import is_file
from soulkeep.rules.catalogue import POLICY_INVALID, rules_about
from soulkeep.rules.change import PROBES_PLACE, Change
from soulkeep.rules.edit import Edit
from soulkeep.rules.evidence import ChangedStatements
from soulkeep.rules.identity import IDENTITY_EMPTY
from soulkeep.rules.judge import disclosed_reason
from soulkeep.rules.light_tuple import LightTuple
from soulkeep.rules.model import Finding, Harm, Problem, Remedy
from soulkeep.workspace.layout import Place
from soulkeep.workspace.paths import ROOT, join
from soulkeep.workspace.policy import ERROR, OFF, POLICY_PATH, PROBES_FILE, SETTINGS_FILES, Policy
from soulkeep.workspace.roles import DAILY, DERIVED, LASTING_ROLES, MEMORY, STATE
from soulkeep.workspace.version import NOTHING, Version
from soulkeep.workspace.workspace import Workspace

# A session that starts after a note judges only that, and loads no history.
if TYPE_CHECKING:
    from soulkeep.history.record import Record
    from soulkeep.history.timeline import Timeline

# Harm that a text shows by itself, and harm that only shows beside the text before it.
BROKEN = (Harm.UNUSABLE, Harm.BROKEN_DATA, Harm.GARBLED)
ALTERED = (Harm.LOSS, Harm.BOUNDARY, Harm.SOUL, Harm.PROBE, Harm.UNAPPROVED)
DAMAGING = (*BROKEN, Harm.PLANTED, *ALTERED)
POLICY_PLACE = Place(ROOT, "policy", POLICY_PATH)
# The finding for a deleted file that no rule guards, such as a state file in a deleted folder.
DELETED = "deleted"
# The finding for saved text that a reset, an amend, a rebase or a checkout took off the branch.
SAVES_DROPPED = "saves-dropped"


def is_damage(finding: Finding) -> bool:
    """Whether a change's finding makes its file damaged. `mode: warn` makes damage no less real."""
    if finding.harm is Harm.SOUL:
        # An uncommitted addition may yet be disclosed, and an owner can stop asking for that.
        has_taken = isinstance(finding.evidence, ChangedStatements) and finding.evidence.gone
        return finding.severity == ERROR and bool(finding.commit or has_taken)
    return finding.harm in DAMAGING and finding.path is not None


def open_findings(timeline: Timeline) -> Iterator[tuple[Record, list[Finding]]]:
    """Each commit that has open findings about files, newest first, with those findings."""
    for record in reversed(timeline.records.values()):
        outcomes = timeline.outcomes(record) if record.findings else ()
        if found := [finding for finding, how, *_ in outcomes if how is None and finding.path]:
            yield record, found


def flaws_of(workspace: Workspace, policy: Policy, place: Place, version: Version) -> list[Finding]:
    """What the rules find in a file's text by itself, whenever that was written."""
    edit = Edit(join(place.workspace, place.name), place, NOTHING, version)
    rules = [POLICY_INVALID] if edit.path in SETTINGS_FILES else rules_about(*BROKEN, Harm.PLANTED)
    change = Change.of_edit(workspace, edit, policy)
    return [
        rule.finding(severity, problem, workspace=place.workspace)._replace(
            # The rules speak of a change, and here there is none.
            message=problem.message.replace("adds ", "holds ", 1)
        )
        for rule in rules
        if (severity := policy.rules.get(rule.id, ERROR)) != OFF
        for problem in rule.check(change)
        if isinstance(problem, Problem)
    ]


def is_grave(flaw: Finding, place: Place, is_main_soul: bool) -> bool:
    """Whether a flaw makes its file damaged, though no open change is to blame for it."""
    if flaw.harm is Harm.UNUSABLE:
        return is_main_soul and flaw.severity == ERROR
    is_relied_on = place.role in (*LASTING_ROLES, STATE, POLICY_PLACE.role, PROBES_PLACE.role)
    return is_relied_on and flaw.severity == ERROR and flaw.remedy is Remedy.FIX_THE_FILE


class DamageCause(LightTuple):
    """A finding that a restore answers. `commit` is None while it is only in the working tree."""

    rule: str
    commit: str | None
    day: str | None
    message: str

    @classmethod
    def of(cls, finding: Finding, record: Record | None) -> DamageCause:
        """The cause for a finding of this commit."""
        commit, day = (record.id, record.day) if record else (None, None)
        return cls(finding.rule, commit, day, finding.message)


class Damage(LightTuple):
    """What one change did to one file."""

    # Where the file belongs now.
    path: str
    place: Place | None
    good: Version
    bad: Version
    # The commit that has the good version, and the one that did it (None: not committed).
    source: str
    record: Record | None
    findings: Sequence[Finding]
    causes: Sequence[DamageCause]
    # For a stale write, the older version that it was made from.
    base: Version | None = None

    @property
    def rules(self) -> set[str]:
        """The ids of the rules that it broke."""
        return {finding.rule for finding in self.findings}

    @property
    def harms(self) -> set[Harm]:
        """The kinds of harm that it did."""
        return {finding.harm for finding in self.findings}

    @property
    def is_loss(self) -> bool:
        """Whether it deleted, emptied or gutted the file."""
        return Harm.LOSS in self.harms or IDENTITY_EMPTY.id in self.rules

    @property
    def role(self) -> str:
        """The file's role, or "" if it has none."""
        return self.place.role if self.place else ""


def damages_in(
    change: Change, record: Record | None, findings: Iterable[Finding]
) -> Iterator[Damage]:
    """What a change with these findings did to each file. `record` is None if it is uncommitted."""
    by_path: dict[str, list[Finding]] = {}
    for finding in findings:
        # These are undone by the approved text, not by the text before the change.
        if finding.harm is not Harm.UNAPPROVED:
            by_path.setdefault(finding.path or "", []).append(finding)
    source = change.parents[0] if change.parents else ""
    deleted: dict[str, set[str]] = {}
    for path, found in by_path.items():
        if edit := change.edit_of(path):
            place = Place(edit.workspace, edit.role, edit.name)
            causes = [DamageCause.of(finding, record) for finding in found]
            good = edit.old
            if path == PROBES_FILE and source:
                from soulkeep.rules.probes import error_in, last_readable

                if error_in(change.workspace, good):
                    good = last_readable(change.workspace, source)
            yield Damage(path, place, good, edit.new, source, record, found, causes)
            if edit.deleted and "/" in edit.name and path != PROBES_FILE:
                folder = join(edit.workspace, edit.name.partition("/")[0])
                deleted.setdefault(folder, set()).add(path)
    for folder, lost in deleted.items():
        for path, entry in _rest_of_folder(change, folder, lost):
            if path not in by_path:
                yield deletion(change, record, path, entry)


def committed_damage(
    timeline: Timeline,
    is_wanted: Callable[[Record], bool],
    only: str | None = None,
    harms: Sequence[Harm] = DAMAGING,
) -> Iterator[tuple[Record, list[Finding], list[Damage]]]:
    """Each wanted commit with open damage, newest first, with its findings and damages.

    A damage has the path that its file has now. With `only`, other paths are left out.
    """
    from soulkeep.history.timeline import Names

    workspace, today = timeline.workspace, Names(timeline).today
    for record, findings in open_findings(timeline):
        findings = list(filter(is_damage, findings)) if is_wanted(record) else []
        findings = [finding for finding in findings if finding.harm in harms]
        if only:
            findings = [
                finding for finding in findings if today(finding.path or "", record.id) == only
            ]
        if findings:
            message = workspace.objects.commit(record.id).message
            change = Change.between(workspace, timeline.graph[record.id], record.tree, message)
            done = damages_in(change, record, findings)
            moved = (damage._replace(path=today(damage.path, record.id)) for damage in done)
            yield record, findings, [damage for damage in moved if only in (None, damage.path)]


def deletion(change: Change, record: Record | None, path: str, entry: Entry | None) -> Damage:
    """The damage of deleting a file that no rule guards."""
    finding = Finding(DELETED, ERROR, path, None, "is deleted", harm=Harm.LOSS)
    finding = finding._replace(workspace=change.old_layout.workspace_of(path))
    finding = finding._replace(commit=record.id if record else None)
    good, place = change.workspace.versions.get(entry), change.old_layout.place(path)
    causes = [DamageCause.of(finding, record)]
    return Damage(path, place, good, NOTHING, change.parents[0], record, [finding], causes)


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
