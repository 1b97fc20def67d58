"""Scoring a timeline's workspaces, at a past commit or today."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property

from soulkeep.errors import SoulkeepError
from soulkeep.git.faults import BROKEN_OBJECT
from soulkeep.git.objects import UnreadableObjectError
from soulkeep.git.worktree import ignored_paths, uncommitted_paths
from soulkeep.health.diagnosis import Concern, Diagnosis, diagnose
from soulkeep.history.timeline import Timeline
from soulkeep.insight.attention import (
    DAMAGED,
    DOCTOR,
    NEEDS_REVIEW,
    REPOSITORY,
    Attention,
    of_concern,
)
from soulkeep.insight.score import integrity, threats, upkeep
from soulkeep.insight.score.inputs import Activity, Present, ScoreInput
from soulkeep.insight.score.model import Check, Reading, Score
from soulkeep.insight.score.soul import lost_soul, soul_name
from soulkeep.insight.score.waiting import waiting_here, waiting_in_history
from soulkeep.operations.held import recent_refusals
from soulkeep.operations.secrets.standing import standing_secrets
from soulkeep.operations.setup.hooks import hooks_problem
from soulkeep.operations.triage import Scope, Triage, sort_changes
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.change import Change, working_entries, working_layout
from soulkeep.rules.judge import judge
from soulkeep.rules.model import Harm
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.paths import join
from soulkeep.workspace.policy import ERROR, SETTINGS_FILES
from soulkeep.workspace.roles import DEFAULT_PATTERNS, HEARTBEAT_STATE, MOOD_STATE, SESSION_STATE

# Category, id, whether it is an integrity check, and the check itself.
CHECKS: Sequence[tuple[str, str, bool, Callable[[ScoreInput], Reading]]] = (
    ("context freshness", "context-cache", False, upkeep.context_cache),
    ("context freshness", "warmup-letter", False, upkeep.warmup_letter),
    ("context freshness", "self-model", False, upkeep.self_model),
    ("memory consistency", "daily-logs", False, upkeep.daily_logs),
    ("memory consistency", "memory-curated", False, upkeep.memory_curated),
    ("memory consistency", "memory-tidy", False, upkeep.memory_tidy),
    ("decision persistence", "corrections", False, upkeep.corrections),
    ("decision persistence", "receipts", True, integrity.receipts),
    ("decision persistence", "disclosures", True, integrity.disclosures),
    ("cron health", "scheduled-jobs", False, upkeep.scheduled_jobs),
    ("cron health", "work-saved", False, upkeep.work_saved),
    ("file integrity", "files-sound", True, integrity.files_sound),
    ("file integrity", "no-threats", True, threats.no_threats),
    ("file integrity", "hooks-live", True, integrity.hooks_live),
)


class Scorer:
    """Scores each agent of a timeline."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._past: dict[int, list[Score]] = {}
        self._waiting = cache(lambda step: list(waiting_in_history(timeline, step)))

    @cached_property
    def _activity(self) -> Activity:
        return Activity(self._timeline)

    def at(self, step: int) -> list[Score]:
        """Score a step of the main line from git data alone, so every clone computes the same."""
        if step not in self._past:
            record = self._timeline.main_line[step]
            policy = self._timeline.policy_at(record)
            layout = Layout.of_tree(policy, self._timeline.workspace.objects, record.tree)
            self._past[step] = self._score(step, layout)
        return list(self._past[step])

    def numbers_at(self, step: int) -> dict[str, int]:
        """Each workspace's score, from the cache where it can be."""
        return self._timeline.scores_at(
            step, lambda: {score.workspace: score.score for score in self.at(step)}
        )

    def today(
        self,
        supposing: Change | None = None,
        diagnosis: Diagnosis | None = None,
        changes: Triage | None = None,
    ) -> list[Score]:
        """Score the tip, with the working tree and this machine's state.

        With `supposing`, as if that change to the tip were all that is uncommitted. A caller that
        has the `diagnosis` or the sorted `changes` already can pass them.
        """
        timeline = self._timeline
        repository = timeline.workspace.repository
        layout = working_layout(repository, timeline.policy_at(timeline.main_line[-1]))
        committed = Layout.of_tree(layout.policy, repository.objects, timeline.main_line[-1].tree)
        uncommitted = [
            path
            for path in uncommitted_paths(repository)
            if path in SETTINGS_FILES or layout.place(path) or committed.place(path)
        ]
        names = layout.policy.role_map.named_files(*DEFAULT_PATTERNS)
        names += [SESSION_STATE, HEARTBEAT_STATE, MOOD_STATE]
        named = (join(folder, name) for folder in timeline.workspaces(layout) for name in names)
        ignored = ignored_paths(repository, filter(layout.exists, named))
        if supposing:
            paths = {path for edit in supposing.edits for path in (edit.path, edit.old_path)}
            files = {delta.path: delta.new for delta in supposing.deltas if delta.path in paths}
            exists = supposing.new_layout.exists
            layout = Layout(layout.policy, lambda path: path in ignored or exists(path))
        else:
            files = working_entries(repository, uncommitted)
            diagnosis = diagnosis or diagnose(timeline.workspace, timeline)
        refusals = recent_refusals(repository)
        present = Present(
            time.time(),
            time.strftime("%Y-%m-%d", time.localtime(time.time())),
            working_entries(repository, ignored) | files,
            list(files),
            judge(supposing, RULES.values()).findings if supposing else (),
            diagnosis,
            hooks_problem(repository),
            (refusals.number, str(refusals)) if refusals else None,
            None if supposing else standing_secrets(timeline.workspace, timeline),
        )
        if timeline.init and uncommitted and not (supposing or changes):
            # A repository that cannot be saved to is the diagnosis's to report.
            with suppress(SoulkeepError):
                changes = sort_changes(timeline.workspace, Scope(), "", unattended=False)
        here = list(waiting_here(timeline, layout, diagnosis, changes)) if diagnosis else ()
        return self._score(len(timeline.main_line) - 1, layout, present, here)

    def _score(
        self,
        step: int,
        layout: Layout,
        present: Present | None = None,
        here: Sequence[Attention] = (),
    ) -> list[Score]:
        workspaces = self._timeline.workspaces(layout)
        shared = self._timeline.shared_folders(layout, step)
        agents = [name for name in workspaces if name not in shared]
        moment = self._timeline, self._activity, step, layout
        pending = [*self._waiting(step), *here]
        scores = []
        for name in agents:
            own = [at for at in pending if at.workspace == name or at.workspace not in agents]
            inputs = ScoreInput(*moment, name, len(agents) == 1, present, shared, agents, own)
            scores.append(_score(inputs))
        return scores


def _score(inputs: ScoreInput) -> Score:
    checks = []
    for category, name, is_integrity, check in CHECKS:
        try:
            reading = check(inputs)
        except UnreadableObjectError as error:
            inputs.timeline.stop_caching()
            reading = Reading(0, str(error), error.hint)
            if name == "files-sound":
                # The diagnosis knows the cure, if it met the object too.
                faults = inputs.present.faults if inputs.present else ()
                known = [fault for fault in faults if fault.kind == BROKEN_OBJECT]
                found = known or [Concern(BROKEN_OBJECT, None, str(error), DOCTOR)]
                entries = [of_concern(concern, DAMAGED, REPOSITORY) for concern in found]
                reading = reading._replace(breach=True, attention=entries)
        checks.append(Check(name, category, is_integrity, reading))
    errors = (
        finding
        for record, finding in inputs.open_findings
        if finding.severity == ERROR and finding.harm is not Harm.SECRET
        if inputs.is_guarded(record)
    )
    try:
        soulless = lost.reason if (lost := lost_soul(inputs)) else None
        # An open error waits for the owner even if no check fails for it.
        pending = [*inputs.pending, *inputs.entries(errors, NEEDS_REVIEW)]
        has_soul = inputs.has(soul_name(inputs))
        return Score(inputs.workspace, checks, soulless, pending, inputs.last_worked, has_soul)
    except UnreadableObjectError:
        return Score(inputs.workspace, checks, "the soul cannot be read", inputs.pending)


def lowest(scores: Sequence[Score]) -> Score:
    """The score that stands for several agents."""
    return min(scores, key=lambda score: score.score)
