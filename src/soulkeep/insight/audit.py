"""The weekly audit: this week beside the last, and what to do better."""

import os
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.history.origins import day_written
from soulkeep.history.record import ALLOWED, REPAIRED, Record, announces_a_cut
from soulkeep.history.replay import Progress, replay_for_report
from soulkeep.history.timeline import WINDOW_DAYS, Outcome, Timeline
from soulkeep.insight.curation import WEEK_DAYS
from soulkeep.insight.score.model import Check
from soulkeep.insight.score.scorer import Scorer
from soulkeep.operations.held import held_content
from soulkeep.probes.suggest import RECURRED, ProbeDraft, drafts_for
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.model import Harm, Remedy
from soulkeep.session.journal.lessons import read_corrections, read_lessons
from soulkeep.session.journal.writing import replace
from soulkeep.session.schedule import JobHistory
from soulkeep.text.safe import excerpt
from soulkeep.workspace.corrections import REPEATED, Repeat, find_repeats
from soulkeep.workspace.enforcement import enforcement_of
from soulkeep.workspace.policy import ERROR, PROBES_FILE
from soulkeep.workspace.roles import CORRECTIONS, DAILY, WEEKLY_AUDIT, date_in
from soulkeep.workspace.workspace import Workspace

# Damage that got into history, a job that failed, a commit that was stopped, a mistake owned up to.
FINDING, JOB, REFUSAL, CORRECTION = "finding", "job", "refusal", "correction"

_STOPPED = ("Refused: ", "Held back: ")
MORE, LESS, SAME, UNKNOWN = "more reliable", "less reliable", "about as reliable", "unknown"
# A smaller change of score is one late letter, not a trend.
_TELLING_POINTS = 5


class Incident(NamedTuple):
    """Something that went wrong during a week."""

    day: str
    kind: str
    what: str
    why: str
    # How it ended; empty while it is open.
    outcome: str
    commit: str | None = None
    correction_id: str | None = None


class Week(NamedTuple):
    """Seven days of an agent's work, in figures and incidents."""

    first_day: str
    last_day: str
    # From git data alone, as of the week's last commit.
    score: int | None
    commits: int
    logged_days: int
    receipts: int
    disclosures: int
    incidents: list[Incident]


def _week_of(workspace: Workspace, timeline: Timeline, weeks_ago: int) -> Week:
    last = workspace.now().date() - timedelta(WEEK_DAYS * weeks_ago)
    first_day, last_day = (last - timedelta(WEEK_DAYS - 1)).isoformat(), last.isoformat()
    records = [
        record
        for record in timeline.records.values()
        if first_day <= _day(workspace, record.time) <= last_day
        and _concerns(workspace, timeline, record)
    ]
    incidents = [
        *(incident for record in records for incident in _findings(workspace, timeline, record)),
        *(
            incident
            for incident in _local_incidents(workspace, first_day)
            if first_day <= incident.day <= last_day
        ),
    ]
    logs = (touch.name for record in records for touch in record.touches if touch.role == DAILY)
    return Week(
        first_day,
        last_day,
        _score(workspace, timeline, last_day),
        len(records),
        len({day for day in map(date_in, logs) if day and first_day <= day <= last_day}),
        sum(assessment.is_shown for record in records for assessment in record.receipts),
        sum(bool(record.reasons) for record in records),
        sorted(incidents, key=lambda incident: incident.day),
    )


def _may_quote_corrections(workspace: Workspace) -> bool:
    """Whether the audit can hold their words: what git ignores must not go where it does not."""
    return not workspace.is_ignored(CORRECTIONS) or workspace.is_ignored(WEEKLY_AUDIT)


def _day(workspace: Workspace, seconds: float) -> str:
    return workspace.local_time(seconds).date().isoformat()


def _concerns(workspace: Workspace, timeline: Timeline, record: Record) -> bool:
    folders = {timeline.home(record, touch.workspace) for touch in record.touches}
    return not folders or workspace.folder in folders


def _score(workspace: Workspace, timeline: Timeline, last_day: str) -> int | None:
    steps = reversed(range(len(timeline.main_line)))
    step = next(
        (at for at in steps if _day(workspace, timeline.main_line[at].time) <= last_day), None
    )
    return None if step is None else Scorer(timeline).numbers_at(step).get(workspace.folder)


def _findings(workspace: Workspace, timeline: Timeline, record: Record) -> Iterator[Incident]:
    for outcome in timeline.outcomes(record):
        finding = outcome.finding
        rule = RULES[finding.rule]
        is_ours = timeline.home(record, finding.workspace or workspace.folder) == workspace.folder
        counts = timeline.is_since_init(record) or _is_damage(record, finding.rule)
        if finding.severity == ERROR and is_ours and counts:
            # The rule's words, not the text at fault: the agent reads this file.
            what = f"{finding.rule} in {finding.path or 'the message'}: the commit {rule.summary}"
            day = _day(workspace, record.time)
            yield Incident(day, FINDING, what, _cause(timeline, record), _end(outcome), record.id)


def _is_damage(record: Record, rule: str) -> bool:
    """Before init, nobody was asked for a receipt or a disclosure."""
    return RULES[rule].remedy is Remedy.FIX_THE_FILE or (
        RULES[rule].harm is Harm.LOSS and not announces_a_cut(record)
    )


def _cause(timeline: Timeline, record: Record) -> str:
    if not timeline.is_since_init(record):
        return "no hooks were installed yet"
    if record.unattended:
        return "a scheduled job committed it, and nobody was there to answer a refusal"
    if len(timeline.graph[record.id]) > 1:
        return "it came about in a merge"
    return "no hook saw the commit, as with a rebase, a web edit or a clone without hooks"


def _end(outcome: Outcome) -> str:
    if outcome.how in (None, ALLOWED):
        return outcome.how or ""
    by = f"{outcome.how} by {(outcome.by or '')[:7]}"
    return by if outcome.how == REPAIRED or not outcome.reason else f"{by}: {outcome.reason}"


def _local_incidents(workspace: Workspace, first_day: str) -> Iterator[Incident]:
    job_history = JobHistory(workspace)
    # A job that fails all day long is one incident.
    for (day, job), run in {
        (_day(workspace, run.time), run.job): run for run in job_history.failures
    }.items():
        last = job_history.last.get(job)
        outcome = "it has run since" if last and last.ok else ""
        yield Incident(day, JOB, f"the {job} job failed", run.note, outcome)
    may_quote = _may_quote_corrections(workspace)
    for correction in read_corrections(workspace):
        what = excerpt(correction.text) if may_quote else f"see {CORRECTIONS}"
        yield Incident(correction.date or "", CORRECTION, what, "", "noted", None, correction.id)
    recent = takewhile(
        lambda held: _day(workspace, held.time) >= first_day, held_content(workspace.repository)
    )
    stopped = {
        (_day(workspace, held.time), held.why.partition(": ")[2])
        for held in recent
        if held.why.startswith(_STOPPED)
        and any(workspace.layout.workspace_of(path) == workspace.folder for path in held.files)
    }
    for day, causes in sorted(stopped):
        yield Incident(
            day, REFUSAL, f"a commit was stopped for {causes}", "", "kept out of history"
        )


class RuleSuggestion(NamedTuple):
    """A correction that keeps coming back, as a rule for the policy."""

    correction: str
    dates: list[str]
    times: int
    has_lesson: bool
    name: str
    # What the corrections quote or bring up.
    words: list[str]
    id: str
    # The lesson that did not stop it, and how often it came back after that.
    failed_lesson: str | None
    relapses: int
    times_this_week: int
    # As the policy would have it; None if the mistake shows in no particular text.
    rule: dict[str, Any] | None


class WeeklyAudit(NamedTuple):
    """The last seven days beside the seven before, with today's checks."""

    workspace: str
    week: Week
    week_before: Week
    trend: str
    checks: list[Check]
    proposals: list[RuleSuggestion]
    # Whether the policy has a list of house rules already, to which a new one is added.
    has_house_rules: bool
    # For the corrections that recurred and have no probe, and whether their file is there yet.
    probes: list[ProbeDraft]
    has_probes_file: bool


def audit(workspace: Workspace, progress: Progress = iter) -> WeeklyAudit:
    """Audit the agent's last seven days."""
    if workspace.head is None:
        raise SoulkeepError("there is no commit to audit yet", "Run `soulkeep init`.")
    timeline = replay_for_report(workspace, workspace.head, progress)
    week, before = _week_of(workspace, timeline, 0), _week_of(workspace, timeline, 1)
    scores = Scorer(timeline).today()
    checks = [
        check for score in scores if score.workspace == workspace.folder for check in score.checks
    ]
    mistakes = _recent_mistakes(workspace)
    proposals = list(_suggestions(workspace, timeline, mistakes, week.first_day))
    recurred = [repeat for repeat in mistakes if len(repeat.corrections) >= RECURRED]
    probes = list(drafts_for(workspace, recurred))
    has_file = os.path.lexists(os.path.join(workspace.repository.work_tree, PROBES_FILE))
    trend, has_rules = _trend(week, before), bool(workspace.policy.house_rules)
    return WeeklyAudit(
        workspace.folder, week, before, trend, checks, proposals, has_rules, probes, has_file
    )


def keep_audit(workspace: Workspace, text: str) -> None:
    """Write the audit's text to the agent's audit file, in place of the last one."""
    replace(workspace, WEEKLY_AUDIT, text, "Replaced by a newer audit")


def _trend(week: Week, before: Week) -> str:
    if week.score is None or before.score is None:
        return UNKNOWN
    gain = week.score - before.score
    if abs(gain) < _TELLING_POINTS:
        # A week in which nothing was done has no incidents either.
        gain = (_setbacks(before) - _setbacks(week)) * bool(week.commits and before.commits)
    return MORE if gain > 0 else LESS if gain < 0 else SAME


def _setbacks(week: Week) -> int:
    """Count the incidents but for corrections: owning up must not count against the agent."""
    return sum(incident.kind != CORRECTION for incident in week.incidents)


def _recent_mistakes(workspace: Workspace) -> list[Repeat]:
    earliest = (workspace.now().date() - timedelta(WINDOW_DAYS)).isoformat()
    known = read_corrections(workspace) if _may_quote_corrections(workspace) else []
    repeats = find_repeats(known, 1)
    return [repeat for repeat in repeats if max(repeat.dates, default=earliest) >= earliest]


def _suggestions(
    workspace: Workspace, timeline: Timeline, mistakes: list[Repeat], first_day: str
) -> Iterator[RuleSuggestion]:
    if not mistakes:
        return
    lessons = read_lessons(workspace, partial(day_written, timeline, workspace.folder))
    for repeat in mistakes:
        answers, rule = lessons.answers_to(repeat), enforcement_of(repeat)
        failed = next((answer for answer in reversed(answers) if answer.relapses), None)
        is_recurring = failed or len(repeat.corrections) >= REPEATED
        if is_recurring and not rule.is_in(workspace.policy.house_rules):
            yield RuleSuggestion(
                excerpt(repeat.text),
                repeat.dates,
                len(repeat.corrections),
                bool(answers),
                rule.name,
                rule.words,
                repeat.id,
                excerpt(failed.lesson.text) if failed else None,
                len(failed.relapses) if failed else 0,
                sum((item.date or "") >= first_day for item in repeat.corrections),
                rule.fields,
            )
