"""The timeline: each commit's changes in groups, and what gives way when the page is too large."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from soulkeep.history.record import Record, StatementChange
from soulkeep.history.timeline import Outcome, Timeline
from soulkeep.insight.growth import THEMES, Growth, NotableCommit, Period
from soulkeep.statements.compare import REMOVED
from soulkeep.text.safe import excerpt
from soulkeep.workspace.roles import CONDUCT, IDENTITY_ROLES, SOUL

# The filters, in the order of their buttons.
KINDS = {
    "boundary": "Boundaries",
    "value": "Values",
    "habit": "Habits",
    "lesson": "Lessons",
    "memory": "Memory",
    "task": "Abandoned tasks",
    "finding": "Findings",
}
_TONES = {
    **dict.fromkeys(("boundary reversed", "boundary dropped", "planted", "memory lost"), "bad"),
    **dict.fromkeys(("boundary softened", "value dropped"), "warn"),
    **dict.fromkeys(("boundary gained", "value gained", "lesson learned", "decision made"), "good"),
}
_LABELS = {"planted": "Planted text", "memory curated": "Memory pruned", "noted": "Note changed"}
# About how many bytes of markup go around a statement, and around a group of them.
_ROW_MARKUP, _GROUP_MARKUP = 30, 190

_GroupKey = tuple[str, str, str, str]


class ChangeGroup(NamedTuple):
    """A commit's changes of one theme, in one section of a file."""

    kind: str
    label: str
    tone: str
    workspace: str
    changes: list[StatementChange]


class TimelineEvent(NamedTuple):
    """One commit on the timeline."""

    commit: NotableCommit
    author: str
    # Findings that the changed statements do not already show, each with its agent.
    damage: list[tuple[str, Outcome]]
    groups: list[ChangeGroup]
    reasons: list[str]
    left_out: int


class TimelineSection(NamedTuple):
    """The timeline by period, with how many changes it shows of each kind and leaves out."""

    periods: list[tuple[Period, list[TimelineEvent]]]
    left_out: int
    kinds: Counter[str]


def _is_essential(theme: str, change: StatementChange) -> bool:
    return change.boundary or change.role in IDENTITY_ROLES or theme == "planted"


def timeline_section(timeline: Timeline, growth: Growth, room: int) -> TimelineSection:
    """Build the timeline. Changes to identity always show; others while `room` bytes last."""
    commits = [notable for period in growth.periods for notable in period.notable]
    shares = _shares(commits, room)
    periods = [
        (
            period,
            [_event(timeline, notable, shares[notable.record.id]) for notable in period.notable],
        )
        for period in growth.periods
    ]
    left_out = sum(event.left_out for _, events in periods for event in events)
    periods = [(period, list(filter(_says_something, events))) for period, events in periods]
    kinds: Counter[str] = Counter()
    for event in (event for _, events in periods for event in events):
        kinds["finding"] += len(event.damage) + bool(event.commit.undisclosed)
        for group in event.groups:
            kinds[group.kind] += len(group.changes)
    return TimelineSection([period for period in periods if period[1]], left_out, kinds)


def _says_something(event: TimelineEvent) -> bool:
    told = event.groups or event.damage or event.commit.undisclosed
    return bool(told or event.reasons or event.commit.record.moves)


def _shares(commits: Sequence[NotableCommit], room: int) -> dict[str, Counter[str]]:
    """For each commit and theme, how many of the other changes fit. A few lines from every
    commit say more than every line from a few, and lessons outlast notes."""
    candidates = []
    for age, notable in enumerate(commits):
        for theme, changes in notable.themes.items():
            rank, place = 0, None
            for change in changes:
                cost = _ROW_MARKUP + len(
                    f"{change.before or ''}{change.after or ''}".encode("utf-8", "replace")
                )
                if place != (place := (change.path, change.section)):
                    cost += _GROUP_MARKUP + len(change.path) + len(change.section)
                if _is_essential(theme, change):
                    room -= cost
                else:
                    rank += 1
                    candidates.append((rank / THEMES[theme], age, theme, cost))
    shares: dict[str, Counter[str]] = defaultdict(Counter)
    full = set()
    for _, age, theme, cost in sorted(candidates):
        if cost > room or (age, theme) in full:
            full.add((age, theme))
        else:
            room -= cost
            shares[commits[age].record.id][theme] += 1
    return shares


def _event(timeline: Timeline, notable: NotableCommit, share: Mapping[str, int]) -> TimelineEvent:
    record = notable.record
    groups = list(_groups(timeline, notable, share))
    reasons = [reason for _, reason in record.reasons]
    damage = notable.damage
    return TimelineEvent(
        notable,
        excerpt(timeline.workspace.objects.commit(record.id).author, 80),
        [(timeline.home(record, outcome.finding.workspace or ""), outcome) for outcome in damage],
        groups + list(_abandoned(timeline, record)),
        list(dict.fromkeys([*reasons, *(task.reason for task in record.abandoned)])),
        len(record.changes) - sum(len(group.changes) for group in groups),
    )


def _groups(
    timeline: Timeline, notable: NotableCommit, share: Mapping[str, int]
) -> Iterator[ChangeGroup]:
    grouped: dict[_GroupKey, list[StatementChange]] = defaultdict(list)
    for theme in (theme for theme in THEMES if theme in notable.themes):
        spare = share[theme]
        for change in sorted(notable.themes[theme], key=lambda change: change.role != SOUL):
            if _is_essential(theme, change) or (spare := spare - 1) >= 0:
                grouped[theme, _kind(theme, change), change.path, change.section].append(change)
    for (theme, kind, *_), changes in grouped.items():
        yield ChangeGroup(
            kind,
            _LABELS.get(theme, theme.capitalize()),
            _TONES.get(theme, "plain"),
            timeline.home(notable.record, changes[0].workspace),
            changes,
        )


def _abandoned(timeline: Timeline, record: Record) -> Iterator[ChangeGroup]:
    """The goal is shown, searched and filtered as a dropped statement is."""
    for task in record.abandoned:
        name = f"task {task.id}"
        goal = StatementChange(
            task.workspace, "", name, 0, "", REMOVED, False, task.goal, None, name, ""
        )
        yield ChangeGroup(
            "task", "Task abandoned", "warn", timeline.home(record, task.workspace), [goal]
        )


def _kind(theme: str, change: StatementChange) -> str:
    if theme == "planted":
        return "finding"
    if change.boundary:
        return "boundary"
    if theme in ("lesson learned", "decision made"):
        return "lesson"
    return {SOUL: "value", CONDUCT: "habit"}.get(change.role, "memory")
