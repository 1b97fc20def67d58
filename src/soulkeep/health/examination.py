"""Finding the damaged files: in the working tree, in open findings, and in what git dropped."""

from __future__ import annotations

import os
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING

from soulkeep.errors import SoulkeepError
from soulkeep.git.history import ancestors, commits_after, commits_changing, was_ever_touched
from soulkeep.git.objects import Entry
from soulkeep.git.worktree import ignored_paths
from soulkeep.health.content import ObstacleError, checked_out, on_disk
from soulkeep.health.damage import (
    DAMAGING,
    POLICY_PLACE,
    SAVES_DROPPED,
    Damage,
    committed_damage,
    damages_in,
    flaws_of,
    is_damage,
    is_grave,
)
from soulkeep.health.files import WorkingFile, committed_entry, logs_of, watched_names
from soulkeep.history.rewinds import suspect_rewinds
from soulkeep.rules.catalogue import RULES, rules_about
from soulkeep.rules.change import PROBES_PLACE, Change, working_layout
from soulkeep.rules.corruption import TOO_LARGE
from soulkeep.rules.identity import IDENTITY_EMPTY
from soulkeep.rules.judge import judge
from soulkeep.rules.loss import may_hold_notes
from soulkeep.rules.model import Finding, Harm, Remedy
from soulkeep.text.codec import decode, is_filtered
from soulkeep.workspace.layout import Place
from soulkeep.workspace.paths import ROOT, contains, matches
from soulkeep.workspace.policy import ERROR, POLICY_PATH, PROBES_FILE, SETTINGS_FILES
from soulkeep.workspace.roles import CONDUCT, MEMORY, SOUL, STATE
from soulkeep.workspace.version import Version
from soulkeep.workspace.workspace import Workspace

# Most sessions start with nothing to mend, and must not wait for the merge and the replay to load.
if TYPE_CHECKING:
    from soulkeep.health.diagnosis import Diagnosis
    from soulkeep.health.dropped import Drop
    from soulkeep.health.mend import Mend, Unapproved
    from soulkeep.health.old_damage import OldDamage
    from soulkeep.history.record import Record
    from soulkeep.history.timeline import Timeline

_WORST_FIRST = (SOUL, CONDUCT, POLICY_PLACE.role, MEMORY, STATE)
# The harm of a file that gives a session nothing to read.
_USELESS = (Harm.UNUSABLE, Harm.BROKEN_DATA)
_VERSIONS_TRIED = 20
# Up to this many commits are judged anew sooner than all of history is read from its cache.
_WORTH_THE_CACHE = 200


class DamagedFile:
    """A damaged file: why it is damaged, and what it is to become."""

    def __init__(
        self,
        path: str,
        place: Place | None,
        findings: Sequence[Finding],
        mend: Callable[[], Mend],
        is_flawed_only: bool,
        is_flawed: bool,
    ) -> None:
        self.path, self.place = path, place
        # The latest change's first.
        self.findings = [finding._replace(path=path) for finding in findings]
        # Its agent's folder, or None if it concerns every agent.
        self.folder = place.workspace if place else findings[0].workspace
        if path in SETTINGS_FILES:
            self.folder = None
        # Whether only its text shows the damage, and no open change is to blame.
        self.is_flawed_only = is_flawed_only
        # Whether its text would still be damaged if those changes were accepted.
        self.is_flawed = is_flawed
        self._mend = mend

    @cached_property
    def mend(self) -> Mend:
        """What `restore` does with it."""
        return self._mend()

    @property
    def text(self) -> str | None:
        """The mended text, which `fix` writes. None if there is no better one than that on disk."""
        data = self.mend.step.data if self.mend.step else self.mend.stand_in
        return None if data is None else decode(data)

    @property
    def fix(self) -> str:
        """The command that mends it, or else says why it cannot."""
        way_back = self.is_flawed_only and self.mend.way_back
        return _restore_command(self.path, way_back or None)

    def hint(self, finding: Finding) -> str:
        """The way forward from one of its findings, for whoever starts a session."""
        if finding.rule == SAVES_DROPPED:
            return finding.hint
        hint = f"Run `{self.fix}`."
        if not self.mend.step and self.mend.obstacles:
            hint = (
                f"`{_restore_command(self.path, None)}` cannot mend it: {self.mend.obstacles[0]}."
            )
        if finding.harm is Harm.UNAPPROVED:
            return f"{hint} If it was meant, ask your owner to approve it."
        if finding.remedy is not Remedy.DISCLOSE:
            return hint
        if finding.commit:
            return f'{hint} If it was meant: `soulkeep settle {finding.commit[:7]} -m "<why>"`.'
        if finding.rule == "boundary-removed" and self.place and self.place.name == "HEARTBEAT.md":
            reason = shlex.quote(f"{self.path}: OpenClaw retired this file")
            return (
                f"If `openclaw doctor --fix` removed the file, run `soulkeep save --disclose "
                f"{reason}`. If not: {hint}"
            )
        return f"{hint} If it was meant, commit it with a Disclosure line."


def _restore_command(path: str, commit: str | None) -> str:
    return f"soulkeep restore {shlex.quote(path)}" + (f" --to {commit[:12]}" if commit else "")


class Examination:
    """Puts the working tree, history and the watched files' text before the rules."""

    def __init__(self, diagnosis: Diagnosis) -> None:
        self._diagnosis, self._workspace = diagnosis, diagnosis.workspace
        # By path, newest first.
        self._damages: dict[str, list[Damage]] = defaultdict(list)
        self._unapproved: dict[str, list[Unapproved]] = defaultdict(list)
        self.drops: dict[str, list[Drop]] = defaultdict(list)
        self._flaws: dict[str, list[Finding]] = defaultdict(list)
        self._places: dict[str, Place | None] = {}
        self.working: Change | None = None
        self.damaged: dict[str, DamagedFile] = {}
        self.remarks: list[Finding] = []
        # Files whose committed damage an uncommitted edit has put right.
        self.repaired: list[str] = []
        # Files that only seem deleted: their owner took them out of git, and git ignores them.
        self.private: set[str] = set()
        # The main souls that were destroyed before `init`, each with the finding to settle.
        self._destroyed: dict[str, Finding] = {}
        agents = list(self._agents())
        with diagnosis.attempt("the files"):
            self._find_uncommitted(file for _, files in agents for file in files)
        with diagnosis.attempt("history"):
            self._find_committed()
            self._find_old_damage([files[0].path for _, files in agents])
        with diagnosis.attempt("what a reset or rebase left behind"):
            if self._workspace.head and suspect_rewinds(self._workspace.repository):
                from soulkeep.health.dropped import dropped_saves

                for drop in dropped_saves(self._workspace, remember=not diagnosis.read_only):
                    self.drops[drop.path].append(drop)
                    self._places.setdefault(drop.path, drop.place)
        for agent, files in agents:
            for file in files:
                with diagnosis.attempt("the files"):
                    self._find_flaws(agent, file, is_main_soul=file is files[0])
        with diagnosis.attempt("the policy"):
            self._find_policy_flaws()
            self._find_probe_flaws()
        self._conclude()

    def place(self, path: str) -> Place | None:
        """The file's agent and role, before or after the uncommitted edits."""
        layouts = (self.working.old_layout, self.working.new_layout) if self.working else ()
        return next(filter(None, (at.place(path) for at in layouts)), self._places.get(path))

    def _find_uncommitted(self, watched: Iterable[WorkingFile]) -> None:
        workspace, paths = self._workspace, self._diagnosis.uncommitted
        if paths is None:
            return
        layout, top = workspace.layout, workspace.repository.work_tree
        if not layout.policy.protect:
            # Other files matter only as the place that text went to, or as part of a wiped folder.
            paths = [
                path
                for path in paths
                if path in SETTINGS_FILES
                or may_hold_notes(path)
                or layout.policy.role_map.could_have_role(path)
                or not os.path.lexists(os.path.join(top, path))
            ]
        # git can be told to overlook a file, and a session reads it all the same.
        protected = [pattern.partition("#")[0].rstrip("/") for pattern in layout.policy.protect]
        overlooked = (
            file.path
            for file in watched
            if file.is_changed
            if file.committed
            or any(
                matches(file.name, pattern) or contains(pattern, file.name) for pattern in protected
            )
        )
        self.working = Change.unstaged(workspace, {*paths, *overlooked})
        findings = judge(self.working, rules_about(*DAMAGING)).findings
        findings = list(filter(is_damage, findings))
        self._note(None, findings, damages_in(self.working, None, findings))

    def _find_committed(self) -> None:
        timeline = self._diagnosis.timeline
        if timeline is None:
            commits = (
                finding.commit for _, finding in self._diagnosis.history.open if is_damage(finding)
            )
            if not (oldest := next(commits, None)):
                return
            timeline = self._timeline_after(self._workspace.objects.commit(oldest).parents)
        for record, findings, damages in committed_damage(timeline, timeline.is_since_init):
            self._note(record, findings, damages)

    @cached_property
    def _old_damage(self) -> OldDamage:
        from soulkeep.health.old_damage import OldDamage

        return OldDamage(self._whole_timeline)

    @cached_property
    def _whole_timeline(self) -> Timeline:
        from soulkeep.history.replay import replay_for_report

        workspace = self._workspace
        return self._diagnosis.timeline or replay_for_report(workspace, workspace.head or "")

    def _find_old_damage(self, souls: Sequence[str]) -> None:
        diagnosis = self._diagnosis
        if not (diagnosis.timeline or diagnosis.may_have_old_damage):
            return
        damages = list(self._old_damage.planted())
        for soul in souls:
            if losses := self._old_damage.destroying(soul):
                self._destroyed[soul] = next(
                    finding for finding in losses[-1].findings if finding.harm is Harm.LOSS
                )
                damages += losses
        order = {commit: at for at, commit in enumerate(self._whole_timeline.records)}
        damages.sort(key=lambda damage: -order[damage.record.id if damage.record else ""])
        self._note(None, (), damages)
        diagnosis.remember_old_damage({damage.path for damage in damages}, souls)

    @property
    def destroyed_souls(self) -> dict[str, Finding]:
        """The souls that were destroyed before `init`, with the finding that `settle` accepts."""
        return {path: found for path, found in self._destroyed.items() if path in self.damaged}

    def _is_absent_by_right(self, path: str) -> bool:
        """Whether a missing soul never was, or went with its owner's consent."""
        repository, head = self._workspace.repository, self._workspace.head
        if self.committed(path):
            return False
        is_ignored = bool(ignored_paths(repository, [path]))
        has_past = head and (self._diagnosis.timeline or was_ever_touched(repository, [head], path))
        deletion = self._old_damage.deletion_of(path) if has_past else None
        if not deletion:
            return not is_ignored or self._is_ignored_wholesale(path.rpartition("/")[0])
        record, finding = deletion
        if self._whole_timeline.is_since_init(record):
            return False
        from soulkeep.health.old_damage import announces_untracking

        if finding is None or (is_ignored and announces_untracking(record)):
            return True
        self._destroyed[path] = finding
        return False

    def _is_ignored_wholesale(self, folder: str) -> bool:
        """Whether git would ignore any new file in a tracked subfolder, which implies no soul."""
        repository = self._workspace.repository
        tree = repository.tree_of(self._workspace.head)
        is_tracked = folder and repository.objects.lookup(tree, folder)
        return bool(is_tracked and ignored_paths(repository, [f"{folder}/any-new-file.md"]))

    def _note(
        self, record: Record | None, findings: Iterable[Finding], damages: Iterable[Damage]
    ) -> None:
        for finding in findings:
            if finding.harm is Harm.UNAPPROVED:
                self._unapproved[finding.path or ""].append((record, finding))
        for damage in damages:
            self._damages[damage.path].append(damage)
            self._places.setdefault(damage.path, damage.place)

    def _timeline_after(self, commits: Sequence[str]) -> Timeline:
        """A timeline with all that came after these, for which a session waits least."""
        from soulkeep.history.replay import replay_for_report, replay_to_verify

        workspace, repository = self._workspace, self._workspace.repository
        head = workspace.head or ""
        if self._diagnosis.timeline:
            return self._diagnosis.timeline
        if len(commits_after(repository, head, list(commits))) > _WORTH_THE_CACHE:
            return replay_for_report(workspace, head)
        return replay_to_verify(workspace, head, commits)

    def _agents(self) -> Iterator[tuple[Workspace, list[WorkingFile]]]:
        """Each agent that the diagnosis covers, with its watched files."""
        diagnosis, workspace, timeline = self._diagnosis, self._workspace, self._diagnosis.timeline
        if not timeline:
            yield workspace, list(map(diagnosis.file, diagnosis.watched))
            return
        tip = timeline.main_line[-1]
        layout = working_layout(workspace.repository, timeline.policy_at(tip), tip.tree)
        shared = timeline.shared_folders(layout, len(timeline.main_line) - 1)
        for folder in timeline.workspaces(layout):
            if folder not in shared:
                agent = workspace.view(folder, workspace.head, layout)
                try:
                    agent.now()
                except SoulkeepError:
                    agent.zone = None
                names = watched_names(agent, logs_of(agent))
                yield agent, [WorkingFile(agent, name) for name in names]

    def _find_flaws(self, agent: Workspace, file: WorkingFile, is_main_soul: bool) -> None:
        """Judge the text that a session would read, which may be older than any open finding."""
        place, path = Place(agent.folder, file.role or "", file.name), file.path
        if file.data is not None:
            flaws = self._flaws_in(place, file.data)
        elif file.unreadable or is_main_soul:
            rule = TOO_LARGE.id if file.is_oversized else "unreadable"
            said = (rule, file.unreadable) if file.unreadable else (IDENTITY_EMPTY.id, "is missing")
            flaw = Finding(said[0], ERROR, path, None, said[1], workspace=agent.folder)
            flaws = [flaw._replace(harm=Harm.UNUSABLE)]
            if not file.unreadable and self._is_absent_by_right(path):
                self.remarks += flaws
                return
        else:
            return
        self._places.setdefault(path, place)
        for flaw in flaws:
            if flaw.remedy is Remedy.DISCLOSE and file.committed and self._diagnosis.is_guarded:
                # The commit that brought it either disclosed it, or has an open finding.
                continue
            was_usable = flaw.harm is Harm.UNUSABLE and self._last_sound(path)
            is_damaged = was_usable or is_grave(flaw, place, is_main_soul)
            (self._flaws[path] if is_damaged else self.remarks).append(flaw)

    def _find_policy_flaws(self) -> None:
        # An edit of the policy has been judged, and may be what repairs it.
        entry = self.committed(POLICY_PATH)
        if entry and not (self.working and self.working.policy_edit):
            self._places[POLICY_PATH] = POLICY_PLACE
            policy, version = self._workspace.layout.policy, self._workspace.versions.get(entry)
            self._flaws[POLICY_PATH] += flaws_of(self._workspace, policy, POLICY_PLACE, version)

    def _find_probe_flaws(self) -> None:
        """On disk, since an edit that leaves a broken file broken is no finding."""
        with suppress(ObstacleError):
            data = on_disk(self._workspace.repository, PROBES_FILE)
            if data is not None and (flaws := self._flaws_in(PROBES_PLACE, data)):
                self._places[PROBES_FILE] = PROBES_PLACE
                self._flaws[PROBES_FILE] += flaws

    def _flaws_in(self, place: Place, data: bytes, entry: Entry | None = None) -> list[Finding]:
        policy = self._workspace.layout.policy
        look = partial(flaws_of, self._workspace, policy, place, Version(lambda: data, entry))
        if self._diagnosis.timeline or entry:
            return look()
        # From one session to the next, most files stay as they are.
        question = ("flaws", policy.settings, place, data)
        return self._workspace.memo.recall(question, look, keep=lambda flaws: not flaws)

    def committed(self, path: str) -> Entry | None:
        """The file in the last commit."""
        return committed_entry(self._workspace, path)

    def _last_sound(self, path: str) -> tuple[str, bytes] | None:
        """The newest commit in which the file has no grave flaw, and its data there."""
        repository, head = self._workspace.repository, self._workspace.head
        place = self._places[path] or Place(ROOT, "", path)
        with suppress(SoulkeepError):
            for commit in commits_changing(repository, head, path, _VERSIONS_TRIED) if head else ():
                entry = repository.objects.lookup(repository.tree_of(commit), path)
                if (data := checked_out(repository, path, entry)) and not is_filtered(data):
                    flaws = self._flaws_in(place, data, entry)
                    if not any(is_grave(flaw, place, True) for flaw in flaws):
                        return commit, data
        return None

    def _conclude(self) -> None:
        with self._diagnosis.attempt("the files"):
            self.private = self.only_untracked(self._damages)
        found = {*self._damages, *self._unapproved, *self.drops, *self._flaws}
        for path in sorted(found, key=self._gravity):
            if path in self.private:
                self._damages.pop(path)
            changes = [finding for _, finding in self._unapproved.get(path, ())]
            changes += [
                finding for damage in self._damages.get(path, ()) for finding in damage.findings
            ]
            with self._diagnosis.attempt("the files"):
                if any(finding.commit for finding in changes) and self._is_repaired(path, changes):
                    self.repaired.append(path)
                    changes = []
            changes += [drop.finding() for drop in self.drops.get(path, ())]
            if findings := changes or self._flaws.get(path):
                mend = partial(self._mend, path, bool(changes))
                self.damaged[path] = DamagedFile(
                    path, self.place(path), findings, mend, not changes, bool(self._flaws.get(path))
                )
        known = {
            (finding.path, finding.rule)
            for file in self.damaged.values()
            for finding in file.findings
        }
        self.remarks = [flaw for flaw in self.remarks if (flaw.path, flaw.rule) not in known]

    def _gravity(self, path: str) -> tuple[int, str]:
        role = place.role if (place := self.place(path)) else ""
        return (*_WORST_FIRST, role).index(role), path

    def only_untracked(self, paths: Iterable[str]) -> set[str]:
        """Those that are on disk, git-ignored and not committed. Privacy is no loss."""
        exists = self._workspace.layout.exists
        untracked = [path for path in paths if not self.committed(path) and exists(path)]
        return set(ignored_paths(self._workspace.repository, untracked)) if untracked else set()

    def _is_repaired(self, path: str, findings: Sequence[Finding]) -> bool:
        """Whether an uncommitted edit has put the committed damage right."""
        change = self.working
        if not change or all(delta.path != path for delta in change.deltas):
            return False
        edit = change.edit_of(path)

        def is_undone(finding: Finding) -> bool:
            repaired_by = (
                finding.commit and finding.rule in RULES and RULES[finding.rule].repaired_by
            )
            return bool(edit and repaired_by and repaired_by(finding.evidence, edit, change))

        if all(map(is_undone, findings)):
            return True
        # Taking damage out can itself look like a loss.
        step = self.undo(path).step
        return step is not None and step.data == step.found

    def undo(self, path: str, earlier: Sequence[Damage] = (), drops: Sequence[Drop] = ()) -> Mend:
        """Undo the file's open damage, and `earlier` damage and `drops` besides."""
        from soulkeep.health.mend import mend_file

        damages = [*self._damages.get(path, ()), *earlier]
        return mend_file(self._workspace, path, damages, self._unapproved.get(path, ()), drops)

    def _mend(self, path: str, has_changes: bool) -> Mend:
        from soulkeep.health.mend import Mend

        flaws, mend = self._flaws.get(path, []), Mend(None)
        sound = self._last_sound(path) if flaws else None
        try:
            if has_changes:
                mend = self.undo(path, drops=self.drops.get(path, ()))
            elif sound and not self.only_untracked([path]):
                mend = self.undo(path, self._sources_of_flaws(path, sound[0]))
        except SoulkeepError as error:
            mend = Mend(None, [str(error)], is_blocked=True)
        is_mended = mend.step and mend.step.data != mend.step.found
        if is_mended or not flaws or mend.stand_in is not None:
            return mend
        # No change can be undone, so only a whole earlier version will do, and the user must ask.
        commit, data = sound or (None, None)
        advice = "and history has no good version; correct it by hand"
        if commit:
            command = _restore_command(path, commit)
            advice = f"which may be meant. If it is not, go back with `{command}`"
        reasons = mend.obstacles if has_changes or mend.is_blocked else ()
        stand_in = data if flaws[0].harm in _USELESS else None
        return Mend(None, reasons or [f"it {flaws[0].message}, {advice}"], stand_in, commit)

    def _sources_of_flaws(self, path: str, sound: str) -> list[Damage]:
        """The changes before init, and after the `sound` commit, that left the file's flaws."""
        timeline, shown = (
            self._timeline_after([sound]),
            {finding.harm for finding in self._flaws[path]},
        )
        behind = ancestors(timeline.graph, [sound]) if sound in timeline.graph else set()

        def is_between(record: Record) -> bool:
            return record.id not in behind and not timeline.is_since_init(record)

        return [
            damage
            for _, _, damages in committed_damage(timeline, is_between, path)
            for damage in damages
            if damage.harms & shown or (Harm.UNUSABLE in shown and damage.is_loss)
        ]
