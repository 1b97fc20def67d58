"""One workspace at one moment: all that a check may look at."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from soulkeep.errors import with_full_stop
from soulkeep.git.objects import Entry
from soulkeep.health.damage import BROKEN, DAMAGING, POLICY_PLACE, flaws_of, is_damage, is_grave
from soulkeep.health.diagnosis import Concern, Diagnosis
from soulkeep.health.old_damage import OldDamage
from soulkeep.history.record import DELETED, RUNS_TO_BE_A_JOB, UNCHANGED, Record
from soulkeep.history.timeline import WINDOW_DAYS, Names, Timeline
from soulkeep.insight.adoption import is_the_owners_doing
from soulkeep.insight.attention import (
    DAMAGED,
    RESTORE,
    Attention,
    as_argument,
    of_damaged_file,
    of_finding,
)
from soulkeep.insight.claims import Claim, Claims
from soulkeep.operations.secrets.standing import StandingSecret, StandingSecrets, TreeSecrets
from soulkeep.rules.model import Finding, Harm
from soulkeep.workspace.layout import Layout, Place
from soulkeep.workspace.logs import says_more_than_a_title
from soulkeep.workspace.paths import ROOT, folders_above, join
from soulkeep.workspace.policy import ERROR, POLICY_PATH
from soulkeep.workspace.roles import DAILY, LASTING_ROLES, MEMORY, SOUL, STATE, date_in
from soulkeep.workspace.version import NOTHING, Version
from soulkeep.workspace.workspace import Workspace

# Streams of commits, besides one for each role and one for each file name.
ANY, WORK, JOBS, NOTABLE = "<any>", "<work>", "<jobs>", "<notable>"
# How long after `init` a workspace may stand unused.
_DAYS_TO_START = 7


def _lasts(finding: Finding, is_guarded: bool) -> bool:
    """Whether it counts for as long as it is open, and not just for the window."""
    if is_guarded:
        return finding.severity == ERROR or finding.harm is Harm.SECRET or is_damage(finding)
    return finding.severity == ERROR and finding.harm is Harm.PLANTED


def _ends_of_lasting(timeline: Timeline, record: Record) -> Iterator[float]:
    for finding, _, by, _ in timeline.outcomes(record):
        if _lasts(finding, timeline.is_since_init(record)):
            yield timeline.landed[by] if by else math.inf


class Activity:
    """A timeline's commits, sorted into streams that a check can read backwards."""

    def __init__(self, timeline: Timeline) -> None:
        self._landed = timeline.landed
        self.claims = Claims(timeline)
        # By workspace, as it is named at the tip; None holds what belongs to them all.
        self._streams: dict[tuple[str | None, str], list[Record]] = defaultdict(list)
        self.names: dict[str, dict[str, str]] = defaultdict(dict)
        # The grave flaws of each version of a file under each policy. Most outlast many scores.
        self.flaws: dict[object, list[Finding]] = {}
        self.wrecks: dict[object, Finding | None] = {}
        self.secrets, self.secrets_at_init = (TreeSecrets(timeline.workspace) for _ in range(2))
        # Commits with a finding that does not expire, and the step by which all are settled.
        self.lasting: list[tuple[Record, float]] = []
        streams = self._streams
        runs: Counter[str] = Counter()
        ordered = sorted(timeline.records.values(), key=lambda record: self._landed[record.id])
        streams[None, ANY] = ordered
        for record in ordered:
            if record.findings or record.claim or record.receipts or record.stated:
                streams[None, NOTABLE].append(record)
            if record.findings and (ends := list(_ends_of_lasting(timeline, record))):
                self.lasting.append((record, max(ends)))
            if record.job:
                runs[record.job] += 1
            is_job = record.unattended or (record.job and runs[record.job] >= RUNS_TO_BE_A_JOB)
            if is_job:
                streams[None, JOBS].append(record)
            # A backup is no sign of work, and neither is the commit that set soulkeep up.
            is_work = not (is_job or record is timeline.init or is_the_owners_doing(record))
            if is_work:
                streams[None, WORK].append(record)
            for workspace, role, name, how in record.touches:
                then = timeline.home(record, workspace)
                self.names[then][name] = role
                if how == DELETED and role == SOUL:
                    streams[then, DELETED + name].append(record)
                if how not in (UNCHANGED, DELETED):
                    for key in (role, name, WORK) if is_work else (role, name):
                        stream = streams[then, key]
                        if not stream or stream[-1] is not record:
                            stream.append(record)

    def backwards(self, folder: str | None, stream: str, step: int) -> Iterator[Record]:
        """A stream's commits up to a step of the main line, newest first."""
        records = self._streams.get((folder, stream), [])
        end = bisect_right(records, step, key=lambda record: self._landed[record.id])
        return (records[at] for at in range(end - 1, -1, -1))


_Result = TypeVar("_Result")


class Present(NamedTuple):
    """What only this machine knows today. A past score has none of it."""

    time: float
    day: str
    # The workspace files that differ from the last commit or that git ignores.
    files: Mapping[str, Entry | None]
    uncommitted: Sequence[str]
    # The findings of the uncommitted edits.
    findings: Sequence[Finding]
    # None where those edits are only supposed.
    diagnosis: Diagnosis | None
    hooks_problem: str | None
    # How many commits were refused since the last one, and a sentence on it.
    refusals: tuple[int, str] | None
    # None where the edits are only supposed.
    secrets: StandingSecrets | None

    @property
    def faults(self) -> list[Concern]:
        """What is wrong with the repository, or could not be checked."""
        concerns = self.diagnosis.concerns() if self.diagnosis else ()
        return [concern for concern in concerns if concern.path is None]


class ScoreInput:
    """One agent's files and history at one step of the main line."""

    def __init__(
        self,
        timeline: Timeline,
        activity: Activity,
        step: int,
        layout: Layout,
        folder: str,
        alone: bool,
        present: Present | None = None,
        shared: Collection[str] = (),
        agents: Collection[str] = (),
        pending: Sequence[Attention] = (),
    ) -> None:
        """What goes wrong in a `shared` folder counts against every agent."""
        self.timeline = timeline
        self.step = step
        self.record = timeline.main_line[step]
        self.layout = layout
        self.policy = layout.policy
        self.workspace = folder
        self.present = present
        self.time = present.time if present else self.record.time
        self.day = present.day if present else self.record.day
        self.first_day = (date.fromisoformat(self.day) - timedelta(WINDOW_DAYS)).isoformat()
        self._activity = activity
        self._workspace = timeline.home(self.record, folder)
        self.is_alone = alone
        self._shared = shared
        self._agents = agents
        self.pending = pending
        self._homes = {self._workspace, *(timeline.home(self.record, name) for name in shared)}

    @property
    def session_workspace(self) -> Workspace:
        """The workspace as the commands of a session see it."""
        return self.timeline.workspace.view(self.workspace, self.record.id, self.layout)

    def path(self, name: str) -> str:
        return join(self.workspace, name)

    def file(self, name: str) -> Version:
        """The file at this moment, which today is the one on disk."""
        path = self.path(name)
        if self.present and path in self.present.files:
            return self.timeline.workspace.versions.get(self.present.files[path])
        return self.timeline.file(self.record.tree, path)

    def has(self, name: str) -> bool:
        return self.file(name) is not NOTHING

    def examine(self, name: str, look: Callable[[str], _Result]) -> _Result:
        """`look` at a file's text, once for each version however many scores ask."""
        return self.file(name).derived(look)

    def names(self, *roles: str) -> list[str]:
        """Every name that files of these roles have had; some may not exist at this moment."""
        known = {
            name for name, role in self._activity.names[self._workspace].items() if role in roles
        }
        for path in self.present.files if self.present else ():
            place = self.layout.place(path)
            if place and place.workspace == self.workspace and place.role in roles:
                known.add(place.name)
        return sorted(known)

    @cached_property
    def core_files(self) -> list[str]:
        """The soul, conduct and memory files that are read at every start."""
        named = self.policy.role_map.named_files(*LASTING_ROLES)
        lowered = set(map(str.lower, named))
        recased = (name for name in self.names(*LASTING_ROLES) if name.lower() in lowered)
        return list(filter(self.has, dict.fromkeys((*named, *recased))))

    def is_uncommitted(self, name: str) -> bool:
        """Whether the file on disk has text that git lacks."""
        return self.present is not None and self.present.files.get(self.path(name)) is not None

    def was_committed(self, path: str) -> bool:
        return self.timeline.workspace.objects.lookup(self.record.tree, path) is not None

    def is_kept_out_of_git(self, name: str) -> bool:
        """Whether the owner ignores this file or folder by name, as many do for privacy."""
        for folder in {ROOT, self.workspace}:
            ignored = self.timeline.file(self.record.tree, join(folder, ".gitignore"))
            lines = {line.strip("/* ") for line in ignored.text.split("\n")}
            if not lines.isdisjoint((name, self.path(name), f"{name}/*.md")):
                return True
        return False

    def commits(self, stream: str, shared: bool = False) -> Iterator[Record]:
        """A stream's commits, newest first. A `shared` stream is the whole repository's."""
        return self._activity.backwards(None if shared else self._workspace, stream, self.step)

    def recent(self, stream: str, shared: bool = False) -> Iterator[Record]:
        """A stream's commits of the window, newest first."""
        for record in self.commits(stream, shared):
            if record.day > self.first_day:
                yield record
            elif self.timeline.main_line[self.timeline.landed[record.id]].day <= self.first_day:
                return

    def last(self, stream: str) -> Record | None:
        """A stream's newest commit."""
        return next(self.commits(stream), None)

    @cached_property
    def active_days(self) -> list[str]:
        """Finished days of the window on which work was committed."""
        return sorted(
            {record.day for record in self.recent(WORK, self.is_alone) if record.day < self.day}
        )

    @cached_property
    def last_worked(self) -> str | None:
        """The last day on which the agent wrote something. A backup counts if it brought notes."""
        if self.present and self.unsaved:
            return self.day
        streams = (self.commits(stream) for stream in (WORK, DAILY, MEMORY))
        init = self.timeline.init
        newest = (
            next((r for r in found if r is not init and not r.is_restore), None)
            for found in streams
        )
        days = [record.day for record in newest if record]
        return max([*days, *self._days_of_ignored_logs()], default=None)

    def _days_of_ignored_logs(self) -> Iterator[str]:
        if self.present and self.is_kept_out_of_git("memory"):
            folder = Path(self.timeline.workspace.repository.work_tree, self.path("memory"))
            days = (date_in(log.name) for log in folder.glob("*.md"))
            yield from (day for day in days if day and day <= self.day)

    @property
    def is_idle(self) -> bool:
        """Whether the agent has worked, but not within the window."""
        return (self.last_worked or self.day) <= self.first_day

    @property
    def is_dormant(self) -> bool:
        """Whether it is idle, or has never worked although it was set up over a week ago."""
        init = self.timeline.init if self.is_set_up else None
        week_ago = (date.fromisoformat(self.day) - timedelta(_DAYS_TO_START)).isoformat()
        if not self.present and self.is_kept_out_of_git("memory"):
            # History cannot show its work.
            return False
        return self.is_idle or bool(init and init.day < week_ago and not self.last_worked)

    @cached_property
    def unsaved(self) -> list[str]:
        """The agent's uncommitted paths, but for a new log that has only its title."""
        paths = []
        for path in self.present.uncommitted if self.present else ():
            if (place := self.layout.place(path)) and place.workspace == self.workspace:
                is_new_log = place.role == DAILY and not self.was_committed(path)
                if not is_new_log or says_more_than_a_title(self.file(place.name).text):
                    paths.append(path)
        return paths

    def active_days_since(self, record: Record | None) -> int:
        """How many of the active days came after this commit."""
        return sum(record is None or day > record.day for day in self.active_days)

    def concerns(self, record: Record, folder: str | None) -> bool:
        """Whether what this commit did in `folder` counts for this agent."""
        return folder is None or self.timeline.home(record, folder) in self._homes

    @cached_property
    def notable(self) -> list[Record]:
        return list(self.recent(NOTABLE, shared=True))

    @cached_property
    def claims(self) -> list[Claim]:
        """The agent's claims of the window that came after `init`, newest first."""
        found = []
        for record in filter(self.is_guarded, self.notable):
            for claim in self._activity.claims.of(record, self.step):
                is_older = claim.stated and record is self.timeline.init
                if not is_older and self.concerns(record, claim.workspace):
                    found.append(claim)
        return found

    def is_guarded(self, record: Record) -> bool:
        return self.timeline.is_since_init(record)

    @property
    def is_set_up(self) -> bool:
        """Whether `init` had been run by this moment."""
        init = self.timeline.init
        return init is not None and self.timeline.landed[init.id] <= self.step

    def is_own(self, path: str) -> bool:
        """Whether the path is in this agent's folder, and in no other's."""
        return self.layout.workspace_of(path) == self.workspace

    def answers_for(self, path: str) -> bool:
        """Whether a file counts for this agent, as all do that are in no other agent's folder."""
        if self.is_alone and not self.timeline.workspace.named_folder:
            return True
        if (folder := self.layout.workspace_of(path)) in self._agents:
            return folder == self.workspace
        # With --workspace, the layout knows nothing of the others.
        others = set(folders_above(path)) - {ROOT} if self.timeline.workspace.named_folder else ()
        souls = self.policy.role_map.named_files(SOUL)[:1]
        return not any(self.layout.exists(join(at, soul)) for at in others for soul in souls)

    def secrets_in(self, record: Record) -> Iterator[StandingSecret]:
        """The secrets in this agent's files of a commit, found as they are asked for."""
        activity = self._activity
        search = activity.secrets if record is self.record else activity.secrets_at_init
        return search.in_tree(record.tree, self.answers_for)

    @property
    def unsearched(self) -> list[str]:
        """The files of this commit that `secrets_in` could not search in full."""
        return self._activity.secrets.unsearched

    def destroyed_before_init(self, path: str) -> Finding | None:
        """The open finding of the commit that destroyed this soul before `init`, if one did."""
        if self.present and self.present.diagnosis:
            return self.present.diagnosis.destroyed_souls.get(path)
        timeline, name = self.timeline, path.removeprefix(self.path(""))
        losses = tuple(
            record.id
            for record in self.commits(name)
            if record.findings and not self.is_guarded(record)
            for finding, how, *_ in timeline.outcomes(record, self.step)
            if finding.harm is Harm.LOSS and not how and (finding.path or "").endswith(name)
        )
        known, key = self._activity.wrecks, (path, self.file(name).entry, losses)
        if losses and key not in known:
            graph = {
                at: up for at, up in timeline.graph.items() if timeline.landed[at] <= self.step
            }
            records = {commit: timeline.records[commit] for commit in graph}
            then = Timeline(self.session_workspace, self.record.id, graph, records)
            found = [at for loss in OldDamage(then).destroying(path)[-1:] for at in loss.findings]
            known[key] = next((finding for finding in found if finding.harm is Harm.LOSS), None)
        return known.get(key)

    @cached_property
    def open_findings(self) -> list[tuple[Record, Finding]]:
        """The open findings that count, newest first: the window's, and the lasting ones."""
        recent = {record.id for record in self.notable}
        older = [
            record
            for record, end in reversed(self._activity.lasting)
            if self.timeline.landed[record.id] <= self.step < end and record.id not in recent
        ]
        return [
            (record, finding)
            for record in (*self.notable, *older)
            for finding, how, *_ in self.timeline.outcomes(record, self.step)
            if how is None and self.concerns(record, finding.workspace)
            if record.id in recent or _lasts(finding, self.is_guarded(record))
            if self.is_guarded(record) or self._still_stands(finding)
        ]

    def _still_stands(self, finding: Finding) -> bool:
        """From before `init`, what the files themselves show is left to `damage` and the search."""
        if finding.harm is Harm.PLANTED:
            is_diagnosed = self.present and self.present.diagnosis
            return not is_diagnosed and self.was_committed(finding.path or "")
        return finding.harm not in (Harm.SECRET, *BROKEN)

    def open_about(self, *harms: Harm) -> list[tuple[Record, Finding]]:
        """The open findings that did these kinds of harm."""
        return [
            (record, finding) for record, finding in self.open_findings if finding.harm in harms
        ]

    @cached_property
    def _uncommitted(self) -> list[Finding]:
        findings = self.present.findings if self.present else ()
        return [
            finding for finding in findings if finding.workspace in (self.workspace, *self._shared)
        ]

    @property
    def uncommitted_secrets(self) -> list[Finding]:
        """The secrets that the uncommitted edits add."""
        return [finding for finding in self._uncommitted if finding.harm is Harm.SECRET]

    @cached_property
    def damage(self) -> list[Finding]:
        """The findings that make this agent's files damaged.

        Today they are the diagnosis. A past or supposed state has no working tree to diagnose, so
        there the same rules judge the files' text, beside the open findings.
        """
        if self.present and (diagnosis := self.present.diagnosis):
            folders = (None, self.workspace, *self._shared)
            files = (file for file in diagnosis.damaged.values() if file.folder in folders)
            return [finding for file in files for finding in file.findings]
        role_of = self.policy.role_map.role_of
        found = list(filter(is_damage, self._uncommitted))
        for name in (*self.core_files, *self.names(STATE)):
            found += self._flaws(Place(self.workspace, role_of(name) or "", name), self.file(name))
        entry = Entry(*self.record.policy) if self.record.policy else None
        entry = self.present.files.get(POLICY_PATH, entry) if self.present else entry
        return found + self._flaws(POLICY_PLACE, self.timeline.workspace.versions.get(entry))

    def _flaws(self, place: Place, version: Version) -> list[Finding]:
        known, key = self._activity.flaws, (place, version.entry, *self.record.policy)
        if version is not NOTHING and key not in known:
            flaws = flaws_of(self.timeline.workspace, self.policy, place, version)
            known[key] = [flaw for flaw in flaws if is_grave(flaw, place, False)]
        return known.get(key, [])

    def entries(self, findings: Iterable[Finding], level: str = DAMAGED) -> list[Attention]:
        """The attention that these findings need. Those of a damaged file share its entry."""
        diagnosis = self.present and self.present.diagnosis
        entries = []
        for finding in findings:
            path, entry = finding.path or "", of_finding(finding, level)
            if not finding.commit:
                entry = entry._replace(message=cite(finding), commit=None, options="")
                entry = entry.fixed_by(RESTORE, [as_argument(path)])
            if diagnosis and finding.harm in DAMAGING:
                if finding.commit and (finding.commit, path) not in self._damaged_by:
                    path = self._names.today(path, finding.commit)
                if path in diagnosis.examination.repaired:
                    message = (
                        f"{with_full_stop(entry.message)} That is put right on disk, but not saved"
                    )
                    entry = entry._replace(message=message).fixed_by(
                        "soulkeep save", [as_argument(path)]
                    )
                entry = self.file_entry(path) or entry
            entries.append(entry)
        return entries

    def advice(self, warnings: Sequence[Finding]) -> str:
        """What to do about findings that cost points, but that the policy lets through."""
        return f"Run `{self.entries(warnings[:1])[0].fix}`." if warnings else ""

    @cached_property
    def _damaged_by(self) -> set[tuple[str | None, str | None]]:
        """Each commit that did today's damage, with the path as it is today."""
        return {(finding.commit, finding.path) for finding in self.damage}

    @cached_property
    def _names(self) -> Names:
        return Names(self.timeline)

    def file_entry(self, path: str) -> Attention | None:
        """The entry for a file that is damaged today."""
        diagnosis = self.present and self.present.diagnosis
        if not diagnosis or path not in diagnosis.damaged:
            return None
        return of_damaged_file(diagnosis.damaged[path])

    def damage_about(self, *harms: Harm) -> list[Finding]:
        """The damage of these kinds."""
        return [finding for finding in self.damage if finding.harm in harms]


def cite(finding: Finding) -> str:
    """A finding in a few words, with its commit if it has one."""
    where = f"{finding.commit[:7]}: " if finding.commit else ""
    return f"{where}{finding.path or 'the message'} {finding.message}"


def summarise(items: Sequence[str]) -> str:
    """The first item, and how many more there are."""
    return items[0] + (f" (and {len(items) - 1:,} more)" if len(items) > 1 else "")
