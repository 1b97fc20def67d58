"""Cron health: whether what should happen by itself still does."""

from collections.abc import Iterator
from datetime import date
from itertools import islice, pairwise

from soulkeep.history.score.activity import ANY, JOBS
from soulkeep.history.score.model import Reading, less
from soulkeep.history.score.standing import Standing, summarise
from soulkeep.session.boot.times import DAY, time_of
from soulkeep.text.safe import count, listing
from soulkeep.workspace.roles import HEARTBEAT_STATE, WEEKLY_AUDIT, date_in
from soulkeep.workspace.state import load_state

_SAVE = "Run `soulkeep save`, which commits what it can and says what is in the way."
_AUDIT_DAYS = 8
_GRACE_DAYS = 2
_RUNS_READ = 200
_DAYS_FOR_A_RHYTHM = 4
_MISSED_RUNS = 3


def scheduled_jobs(standing: Standing) -> Reading:
    jobs = [*_backups(standing), *_heartbeat(standing), *_weekly_audit(standing), *_runs(standing)]
    if not jobs:
        return Reading(None, "no scheduled job has left a trace")
    if late := [evidence for on_time, evidence in jobs if not on_time]:
        fix = "Check the scheduler; `soulkeep schedule list` shows soulkeep's own jobs."
        return Reading(less(100 * len(late) / len(jobs)), summarise(late), fix)
    return Reading(100, "; ".join(evidence for _, evidence in jobs))


def _runs(standing: Standing) -> Iterator[tuple[bool, str]]:
    if not standing.present:
        return
    from soulkeep.session.jobs.runs import job_health

    if jobs := list(job_health(standing.session_home)):
        ailing = [job for job in jobs if not job[0]]
        yield from ailing or [(True, f"{count(len(jobs), 'job')} of the schedule ran on time")]


def _backups(standing: Standing) -> Iterator[tuple[bool, str]]:
    runs = list(islice(standing.commits(JOBS, shared=True), _RUNS_READ))
    has_rhythm = len(runs) == _RUNS_READ or len({run.day for run in runs}) >= _DAYS_FOR_A_RHYTHM
    if has_rhythm and runs[0].day > standing.first_day:
        from statistics import median

        rhythm = median(newer.time - older.time for newer, older in pairwise(runs))
        # A job that commits only what changed is silent while nothing happens.
        busy = standing.present and standing.present.uncommitted
        silence = (standing.time if busy else standing.record.time) - runs[0].time
        on_time = silence <= max(_MISSED_RUNS * rhythm, _GRACE_DAYS * DAY)
        yield on_time, f"the last scheduled commit was on {runs[0].day}"


def _heartbeat(standing: Standing) -> Iterator[tuple[bool, str]]:
    # The times inside have no fixed form or zone; when the file changed is the same everywhere.
    beat = standing.last(HEARTBEAT_STATE)
    if not standing.has(HEARTBEAT_STATE):
        return
    if standing.present and (latest := _latest_check(standing.file(HEARTBEAT_STATE).text)):
        days = max(0, int(standing.time - latest) // DAY)
        yield days < _GRACE_DAYS, f"the last heartbeat check was {count(days, 'day')} ago"
    elif beat:
        on_time = standing.active_days_since(beat) <= _GRACE_DAYS
        yield on_time, f"{HEARTBEAT_STATE} last changed on {beat.day}"


def _latest_check(text: str) -> float | None:
    state = load_state(text)
    checks = state.get("lastChecks") if isinstance(state, dict) else None
    times = map(time_of, checks.values() if isinstance(checks, dict) else ())
    return max(filter(None, times), default=None)


def _weekly_audit(standing: Standing) -> Iterator[tuple[bool, str]]:
    written = standing.last(WEEKLY_AUDIT)
    if standing.is_uncommitted(WEEKLY_AUDIT):
        yield True, "the weekly audit is new"
    elif written:
        on_time = standing.time - written.time <= _AUDIT_DAYS * DAY
        yield on_time, f"the last weekly audit was on {written.day}"


def work_saved(standing: Standing) -> Reading:
    if not standing.present:
        return Reading(None, "history cannot show what was never committed")
    places = ((path, standing.layout.place(path)) for path in standing.present.uncommitted)
    waiting = [path for path, place in places if place and place.workspace == standing.workspace]
    if refusals := standing.present.refusals:
        return Reading(less(15 * refusals[0]), refusals[1], _SAVE)
    if not waiting:
        return Reading(100, "every workspace file is committed")
    last = next(standing.commits(ANY, shared=True))
    new_logs = [path for path in waiting if not standing.was_committed(path)]
    oldest = min([last.day, *filter(None, map(date_in, new_logs))])
    try:
        days = (date.fromisoformat(standing.day) - date.fromisoformat(oldest)).days
    except ValueError:
        days = 0
    if days < _GRACE_DAYS:
        return Reading(100, f"{count(len(waiting), 'file')} changed since the last commit")
    evidence = f"{listing(waiting)} not committed, for up to {days} days"
    return Reading(less(20 * days), evidence, _SAVE)
