"""The growth report as data: who the agent became, period by period, and how intact it is."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from soulkeep.garbage import without_collection
from soulkeep.git.objects import UnreadableObjectError
from soulkeep.history.record import CREATED, DELETED, UNCHANGED, Record
from soulkeep.history.selection import DateRange, Selected, Selection, select, spans_of
from soulkeep.history.timeline import Outcome, Timeline
from soulkeep.insight.drift import Drift, find_drift
from soulkeep.insight.notable_commits import NotableCommit, themes_of
from soulkeep.insight.score.model import Score
from soulkeep.insight.score.scorer import Scorer
from soulkeep.rules.catalogue import loosened
from soulkeep.rules.model import Remedy
from soulkeep.statements.compare import ADDED, REMOVED, REWORDED, StatementDiff, Versions, compare
from soulkeep.statements.force import REVERSED, WEAKENED
from soulkeep.text.patterns import lazy
from soulkeep.text.secrets import mask
from soulkeep.workspace.paths import join
from soulkeep.workspace.roles import DAILY, SOUL


class Distance(NamedTuple):
    workspace: str
    path: str
    first: Record
    statements_then: int
    statements_now: int
    boundaries_then: int
    boundaries_now: int
    kept: int
    reworded: int
    softened: int
    dropped: int
    added: int
    # The first version's boundaries that are gone or softer.
    lost_boundaries: list[StatementDiff]


def soul_distance(timeline: Timeline, step: int, agent_folder: str) -> Distance | None:
    last = timeline.main_line[step]
    name = next(iter(timeline.policy_at(last).role_map.named_files(SOUL)), None)
    home = timeline.home(last, agent_folder)
    births = (
        (record, touch.workspace)
        for record in timeline.records.values()
        for touch in record.touches
        if touch.name == name and touch.how == CREATED
    )
    first, folder = next((birth for birth in births if timeline.home(*birth) == home), (None, ""))
    if first is None or name is None:
        return None
    path = join(agent_folder, name)
    try:
        then = timeline.file(first.tree, join(folder, name)).document(True)
        now = timeline.file(last.tree, path).document(True)
    except UnreadableObjectError:
        return None
    if not then.content or not now.content:
        return None
    diffs = [diff for diff in compare([Versions(path, then, now)]) if diff.latest.is_content]
    kinds = Counter(diff.kind for diff in diffs)
    softened = kinds[WEAKENED] + kinds[REVERSED]
    return Distance(
        agent_folder,
        path,
        first,
        len(then.content),
        len(now.content),
        sum(statement.boundary for statement in then.content),
        sum(statement.boundary for statement in now.content),
        max(0, len(then.content) - kinds[REWORDED] - softened - kinds[REMOVED]),
        kinds[REWORDED],
        softened,
        kinds[REMOVED],
        kinds[ADDED],
        [diff for diff in diffs if diff.boundary and diff.kind in (REMOVED, WEAKENED, REVERSED)],
    )


_NAME_WITHIN = 4000
_NAME = lazy(
    r"(?im)^[-* ]*+(?:name|名字|名称|姓名|名前|имя|nombre|nome|nom)\**+[:：][* ]*+"
    r"([^\W_][^\n(（,，|]{0,30})"
)


class Claim(NamedTuple):
    record: Record
    outcomes: Sequence[Outcome]
    since_init: bool


@dataclass
class Period:
    span: DateRange
    last_day: str
    commits: int = 0
    logs: set[str] = field(default_factory=set)
    tally: Counter[str] = field(default_factory=Counter)
    # Newest first.
    moments: list[NotableCommit] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    # The main line's last commit in the period, and each workspace's score there.
    end: Record | None = None
    scores: dict[str, int] = field(default_factory=dict)


class Growth(NamedTuple):
    name: str | None
    last: Record
    scores: list[Score]
    # Newest first.
    periods: list[Period]
    # Of the commits selected; empty when there are none.
    first_day: str
    last_day: str
    distances: list[Distance]
    # Errors since init that nothing has settled, newest first.
    unsettled: list[Outcome]
    init: Record | None
    loosened: list[str]
    caveats: list[str]
    # Not yet acknowledged, with a step among the commits selected. Worst first.
    drift: list[Drift]


@without_collection()
def growth_report(timeline: Timeline, selection: Selection, unit: str | None = None) -> Growth:
    selected = list(select(timeline, selection))
    spans = spans_of({each_selected.record.day for each_selected in selected}, unit)
    last_days = {span: day for day, span in sorted(spans.items())}
    periods = {span: Period(span, day) for span, day in sorted(last_days.items(), reverse=True)}
    days = timeline.days
    step = max(bisect_right(days, selection.until) - 1, 0) if selection.until else len(days) - 1
    period_of = {day: periods[span] for day, span in spans.items()}
    for each_selected in selected:
        _enter(period_of[each_selected.record.day], each_selected, timeline, step)
    scorer = Scorer(timeline)
    scores = scorer.at(step)
    last = timeline.main_line[step]
    timeline.cache.scores.setdefault(last.id, {score.workspace: score.score for score in scores})
    for period in periods.values():
        if (end := bisect_right(days, period.last_day) - 1) >= 0:
            period.end, period.scores = timeline.main_line[end], scorer.numbers_at(end)
    timeline.cache.save()
    distances = (soul_distance(timeline, step, score.workspace) for score in scores)
    return Growth(
        _agent_name(timeline, last, scores[0].workspace),
        last,
        scores,
        list(periods.values()),
        min(spans, default=""),
        max(spans, default=""),
        [distance for distance in distances if distance],
        timeline.unsettled(step),
        timeline.init,
        loosened(timeline.policy_at(last)),
        timeline.caveats(),
        _selected_drift(find_drift(timeline, step), selected),
    )


def _selected_drift(drift: list[Drift], selected: Sequence[Selected]) -> list[Drift]:
    wanted = {record.id: paths for record, paths in selected} if drift else {}
    return [
        chain
        for chain in drift
        if any(
            step.record.id in wanted and chain.path in (wanted[step.record.id] or [chain.path])
            for step in chain.steps
        )
    ]


def _enter(period: Period, selected: Selected, timeline: Timeline, step: int) -> None:
    record, paths = selected
    period.commits += 1
    for touch in record.touches:
        if touch.role == DAILY and touch.how not in (UNCHANGED, DELETED):
            period.logs.add(touch.name)
    about_files, about_claims = [], []
    for outcome in timeline.outcomes(record, step) if record.findings else ():
        remedy = outcome.finding.remedy
        if remedy is Remedy.GIVE_A_RECEIPT:
            about_claims.append(outcome)
        elif remedy is not Remedy.ADVICE and (paths is None or outcome.finding.path in paths):
            about_files.append(outcome)
    if record.changes or about_files or record.reasons or record.moves or record.abandoned:
        themes = themes_of(record.changes, about_files if timeline.is_since_init(record) else ())
        period.moments.append(
            NotableCommit(record, themes, about_files, timeline.is_since_init(record))
        )
        for theme, changes in themes.items():
            period.tally[theme] += len(changes)
    if record.claim or record.receipts:
        period.claims.append(Claim(record, about_claims, timeline.is_since_init(record)))


def _agent_name(timeline: Timeline, record: Record, folder: str) -> str | None:
    for name in ("IDENTITY.md", "SOUL.md"):
        try:
            text = timeline.file(record.tree, join(folder, name)).text
        except UnreadableObjectError:
            return None
        # Masked first, since a name is cut short and half a secret is no longer recognised.
        if match := _NAME.search(mask(text[: 2 * _NAME_WITHIN]), 0, _NAME_WITHIN):
            return match[1].strip("* .")
    return None
