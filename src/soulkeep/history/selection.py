"""The part of a history that the user asked about."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.history import ancestors, commit_graph
from soulkeep.git.objects import UnreadableObjectError
from soulkeep.history.record import Record, StatementChange, statement_change
from soulkeep.history.timeline import Timeline
from soulkeep.rules.change import Change
from soulkeep.statements.compare import compare
from soulkeep.workspace.paths import contains, has_wildcard, join, matches
from soulkeep.workspace.roles import DAILY, NOTES, WORKING

# Their statements are compared only when a path asks for them.
_ON_REQUEST = (DAILY, NOTES, WORKING)
_MOST_PERIODS, _MOST_DAYS = 14, 10
_DAYS_IN = {"d": 1, "w": 7, "m": 30, "y": 365}
_AGO = re.compile(r"(\d{1,4})[ .]?(d|w|m|y)(?:ays?|eeks?|onths?|ears?)?(?:[ .]ago)?")


class Selection(NamedTuple):
    """The commits, days and paths that a report is limited to."""

    excluded: Sequence[str] = ()
    since: str | None = None
    until: str | None = None
    paths: Sequence[str] = ()


class Selected(NamedTuple):
    """A commit, cut down to the wanted paths. `paths` is None when all are wanted."""

    record: Record
    paths: frozenset[str] | None


def select(timeline: Timeline, selection: Selection) -> Iterator[Selected]:
    """Yield the selected commits, newest first, following renames."""
    behind: set[str] = set()
    if selection.excluded:
        graph = commit_graph(timeline.workspace.repository, selection.excluded)
        behind = ancestors(graph, selection.excluded)
    wanted = set(selection.paths)
    since, until = selection.since or "", selection.until or "9"
    for record in reversed(timeline.records.values()):
        if record.id not in behind and since <= record.day <= until:
            if not wanted:
                yield Selected(record, None)
            elif narrowed := _narrowed(timeline, record, wanted):
                yield narrowed
        if wanted:
            wanted.update([old for old, new in record.renames if is_named(new, wanted)])


def is_named(path: str, wanted: Iterable[str]) -> bool:
    """Return whether `path` is one of the wanted ones, inside one, or a match for one."""
    return any(
        contains(pattern, path) or (has_wildcard(pattern) and matches(path, pattern))
        for pattern in wanted
    )


def _narrowed(timeline: Timeline, record: Record, wanted: set[str]) -> Selected | None:
    touches = [
        touch for touch in record.touches if is_named(join(touch.workspace, touch.name), wanted)
    ]
    paths = {join(touch.workspace, touch.name) for touch in touches}
    paths.update(
        finding.path
        for finding in record.findings
        if finding.path and is_named(finding.path, wanted)
    )
    if not paths:
        return None
    changes = [
        change for change in record.changes if change.path in paths or change.old_path in paths
    ]
    if any(touch.role in _ON_REQUEST for touch in touches):
        changes += _journal_changes(timeline, record, paths)
    return Selected(record._replace(touches=touches, changes=changes), frozenset(paths))


def _journal_changes(timeline: Timeline, record: Record, paths: set[str]) -> list[StatementChange]:
    change = Change.between(timeline.workspace, timeline.graph[record.id], record.tree)
    try:
        edits = [edit for edit in change.edits_with(*_ON_REQUEST) if edit.path in paths]
        diffs = compare([edit.versions for edit in edits if edit.rewritten])
    except UnreadableObjectError:
        return []
    return [statement_change(change, diff) for diff in diffs]


def parse_day(text: str, end: bool = False) -> str:
    """Return a typed date as YYYY-MM-DD. A month is its first day, or with `end` its last."""
    words = text.strip().lower().replace("last ", "1 ")
    words = {"today": "0d", "now": "0d", "yesterday": "1d"}.get(words, words)
    try:
        if ago := _AGO.fullmatch(words):
            return (date.today() - timedelta(int(ago[1]) * _DAYS_IN[ago[2]])).isoformat()
        if re.fullmatch(r"\d{4}-\d\d", words):
            first = date.fromisoformat(words + "-01")
            return (_next_month(first) - timedelta(1) if end else first).isoformat()
        return date.fromisoformat(re.split("[t ]", words)[0]).isoformat()
    except (ValueError, OverflowError):
        hint = "Write it like 2026-03-02, 2026-03, yesterday or '3 weeks ago'."
        raise SoulkeepError(f"cannot read the date {text!r}", hint) from None


def _next_month(day: date) -> date:
    return (day.replace(day=28) + timedelta(4)).replace(day=1)


def spoken(day: str, year: bool = True) -> str:
    """Return a date as people write it, such as "2 Mar 2026"."""
    parsed = date.fromisoformat(day)
    return f"{parsed.day} {parsed:%b}" + f" {parsed.year}" * year


class DateRange(NamedTuple):
    """A day, week, month, quarter or year in a report."""

    first_day: str
    title: str


def _day(day: date) -> DateRange:
    return DateRange(day.isoformat(), f"{day:%A} {spoken(day.isoformat())}")


def _week(day: date) -> DateRange:
    monday = (day - timedelta(day.weekday())).isoformat()
    return DateRange(monday, f"Week of {spoken(monday)}")


def _month(day: date) -> DateRange:
    return DateRange(day.replace(day=1).isoformat(), f"{day:%B %Y}")


def _quarter(day: date) -> DateRange:
    first = date(day.year, (day.month - 1) // 3 * 3 + 1, 1)
    return DateRange(
        first.isoformat(), f"{first:%B} to {first.replace(month=first.month + 2):%B %Y}"
    )


def _year(day: date) -> DateRange:
    return DateRange(date(day.year, 1, 1).isoformat(), str(day.year))


UNITS: dict[str, Callable[[date], DateRange]] = {
    "day": _day,
    "week": _week,
    "month": _month,
    "quarter": _quarter,
    "year": _year,
}


def spans_of(days: Collection[str], unit: str | None = None) -> dict[str, DateRange]:
    """Return each day's range: by default, in the finest unit that keeps the report short."""
    dates = {day: date.fromisoformat(day) for day in days}
    fitting = (span_of for span_of in UNITS.values() if _is_short(span_of, dates.values()))
    span_of = UNITS[unit] if unit else next(fitting, _year)
    return {day: span_of(parsed) for day, parsed in dates.items()}


def _is_short(span_of: Callable[[date], DateRange], dates: Iterable[date]) -> bool:
    spans = set()
    for day in dates:
        spans.add(span_of(day))
        if len(spans) > (_MOST_DAYS if span_of is _day else _MOST_PERIODS):
            return False
    return True
