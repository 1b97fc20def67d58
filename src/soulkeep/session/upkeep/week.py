"""What history and this machine's records say of seven days."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import takewhile
from typing import NamedTuple

from soulkeep.history.record import ALLOWED, REPAIRED, Record
from soulkeep.history.score.decisions import LOSSES, announces_a_cut
from soulkeep.history.score.scorer import Scorer
from soulkeep.history.timeline import Outcome, Timeline
from soulkeep.keep.saving.held import held_content
from soulkeep.receipts.receipt import HOLDS
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.model import FIX_THE_FILE
from soulkeep.session.home import Home
from soulkeep.session.jobs.runs import Logbook
from soulkeep.session.journal.lessons import read_corrections
from soulkeep.session.upkeep.keepers import WEEK_DAYS
from soulkeep.text.safe import excerpt
from soulkeep.workspace.policy import ERROR
from soulkeep.workspace.roles import CORRECTIONS, DAILY, WEEKLY_AUDIT, date_in

# Damage that got into history, a job that failed, a commit that was stopped, a mistake owned up to.
FINDING, JOB, REFUSAL, CORRECTION = "finding", "job", "refusal", "correction"

_STOPPED = ("Refused: ", "Held back: ")


class Incident(NamedTuple):
    day: str
    kind: str
    what: str
    why: str
    # How it ended; empty while it is open.
    outcome: str
    commit: str | None = None


class Week(NamedTuple):
    first_day: str
    last_day: str
    # From git data alone, as of the week's last commit.
    score: int | None
    commits: int
    logged_days: int
    receipts: int
    disclosures: int
    incidents: list[Incident]


def week_of(home: Home, timeline: Timeline, weeks_ago: int) -> Week:
    last = home.now().date() - timedelta(WEEK_DAYS * weeks_ago)
    first_day, last_day = (last - timedelta(WEEK_DAYS - 1)).isoformat(), last.isoformat()
    records = [
        record
        for record in timeline.records.values()
        if first_day <= _day(home, record.time) <= last_day and _concerns(home, timeline, record)
    ]
    incidents = [
        *(one for record in records for one in _findings(home, timeline, record)),
        *(one for one in _local(home, first_day) if first_day <= one.day <= last_day),
    ]
    logs = (touch.name for record in records for touch in record.touches if touch.role == DAILY)
    return Week(
        first_day,
        last_day,
        _score(home, timeline, last_day),
        len(records),
        len({day for day in map(date_in, logs) if day and first_day <= day <= last_day}),
        sum(one.status == HOLDS for record in records for one in record.receipts),
        sum(bool(record.reasons) for record in records),
        sorted(incidents, key=lambda incident: incident.day),
    )


def may_quote_corrections(home: Home) -> bool:
    """Whether the audit can hold their words: what git ignores must not go where it does not."""
    return not home.is_ignored(CORRECTIONS) or home.is_ignored(WEEKLY_AUDIT)


def _day(home: Home, seconds: float) -> str:
    return home.moment(seconds).date().isoformat()


def _concerns(home: Home, timeline: Timeline, record: Record) -> bool:
    homes = {timeline.home(record, touch.workspace) for touch in record.touches}
    return not homes or home.workspace in homes


def _score(home: Home, timeline: Timeline, last_day: str) -> int | None:
    steps = reversed(range(len(timeline.main_line)))
    step = next((at for at in steps if _day(home, timeline.main_line[at].time) <= last_day), None)
    return None if step is None else Scorer(timeline).numbers_at(step).get(home.workspace)


def _findings(home: Home, timeline: Timeline, record: Record) -> Iterator[Incident]:
    for outcome in timeline.outcomes(record):
        finding = outcome.finding
        rule = RULES[finding.rule]
        is_ours = timeline.home(record, finding.workspace or home.workspace) == home.workspace
        counts = timeline.is_since_init(record) or _is_damage(record, finding.rule)
        if finding.severity == ERROR and is_ours and counts:
            # The rule's words, not the text at fault: the agent reads this file.
            what = f"{finding.rule} in {finding.path or 'the message'}: the commit {rule.summary}"
            day = _day(home, record.time)
            yield Incident(day, FINDING, what, _cause(timeline, record), _end(outcome), record.id)


def _is_damage(record: Record, rule: str) -> bool:
    """Before init, nobody was asked for a receipt or a disclosure."""
    return RULES[rule].remedy == FIX_THE_FILE or (rule in LOSSES and not announces_a_cut(record))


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


def _local(home: Home, first_day: str) -> Iterator[Incident]:
    logbook = Logbook(home)
    # A job that fails all day long is one incident.
    for (day, job), run in {
        (_day(home, one.time), one.job): one for one in logbook.failures
    }.items():
        last = logbook.last.get(job)
        outcome = "it has run since" if last and last.ok else ""
        yield Incident(day, JOB, f"the {job} job failed", run.note, outcome)
    may_quote = may_quote_corrections(home)
    for correction in read_corrections(home):
        what = excerpt(correction.text) if may_quote else f"see {CORRECTIONS}"
        yield Incident(correction.date or "", CORRECTION, what, "", "noted")
    recent = takewhile(lambda one: _day(home, one.time) >= first_day, held_content(home.repository))
    stopped = {
        (_day(home, held.time), held.why.partition(": ")[2])
        for held in recent
        if held.why.startswith(_STOPPED)
        and any(home.layout.home_of(path) == home.workspace for path in held.files)
    }
    for day, causes in sorted(stopped):
        yield Incident(
            day, REFUSAL, f"a commit was stopped for {causes}", "", "kept out of history"
        )
