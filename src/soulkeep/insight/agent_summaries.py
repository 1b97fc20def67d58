"""Each agent's daily scores, file growth and past souls, for the HTML report."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from soulkeep.git.objects import UnreadableObjectError
from soulkeep.history.record import Record, StatementChange
from soulkeep.history.selection import Selection, select
from soulkeep.history.timeline import Timeline
from soulkeep.insight.growth import Growth
from soulkeep.insight.score.model import Score
from soulkeep.insight.score.scorer import Scorer
from soulkeep.statements.compare import ADDED, MOVED, REMOVED, StatementDiff, Versions, compare
from soulkeep.statements.outline import COMMENT, HEADING
from soulkeep.statements.statements import Statement
from soulkeep.workspace.paths import join
from soulkeep.workspace.roles import CONDUCT, IDENTITY_ROLES, SOUL
from soulkeep.workspace.version import NOTHING, Version

SAME, FILE, SECTION = "same", "file", "section"
_MOST_SCORED_DAYS, _MOST_MEASURED_DAYS, _MOST_FILES = 90, 30, 30


class _DayEnd(NamedTuple):
    day: str
    # A position on the main line.
    step: int


class _Days:
    """The days that a report covers, and the files as they were on each."""

    def __init__(self, timeline: Timeline, growth: Growth) -> None:
        self.timeline = timeline
        self._days = timeline.days
        self.last = self.stop(timeline.landed[growth.last.id])
        # A repository can be much older than the agent that lives in it.
        born = next((step for step, record in enumerate(timeline.main_line) if record.touches), 0)
        self._first_day = max(growth.first_day or self.last.day, self._days[born])
        self._folders = sorted(
            {touch.workspace for record in timeline.records.values() for touch in record.touches}
        )
        # Whether a file was missing from the object store, too large or encrypted.
        self.unseen = False

    def stop(self, step: int) -> _DayEnd:
        return _DayEnd(self._days[step], step)

    def ends(self) -> list[_DayEnd]:
        """The last commit of each day, from the report's first day on."""
        steps = {day: step for step, day in enumerate(self._days[: self.last.step + 1])}
        stops = [_DayEnd(day, step) for day, step in steps.items() if day >= self._first_day]
        return stops or [self.last]

    def file(self, step: int, workspace: str, name: str) -> Version:
        """Return a file as it was then. `workspace` is today's folder; it may have moved."""
        timeline, record = self.timeline, self.timeline.main_line[step]
        try:
            for folder in self._folders:
                if timeline.home(record, folder) == workspace and (
                    entry := timeline.workspace.objects.lookup(record.tree, join(folder, name))
                ):
                    version = timeline.workspace.versions.get(entry)
                    self.unseen |= version.is_opaque
                    return version
        except UnreadableObjectError:
            self.unseen = True
        return NOTHING


def _thinned(items: Sequence[_DayEnd], most: int) -> list[_DayEnd]:
    """Evenly spaced, with the first and the last."""
    if len(items) <= most:
        return list(items)
    return [items[at * (len(items) - 1) // (most - 1)] for at in range(most)]


class Turnover(NamedTuple):
    """How many statements there are now, and how many changed during the report."""

    now: int
    added: int
    changed: int
    removed: int

    @property
    def activity(self) -> int:
        return self.added + self.changed + self.removed


class FileGrowth(NamedTuple):
    """How one file changed during the report."""

    name: str
    role: str
    # Its length in characters on some days, oldest first.
    sizes: list[tuple[str, int]]
    turnover: Turnover
    # By outermost heading; "" is what stands above the first.
    sections: dict[str, Turnover]


def _changes_by_file(changes: Iterable[StatementChange]) -> dict[str, list[StatementChange]]:
    """The soul first, then conduct, then memory; within each, the busiest first."""
    files = defaultdict(list)
    for change in changes:
        files[change.path.removeprefix(join(change.workspace, ""))].append(change)

    def rank(name: str) -> tuple[bool, bool, bool, int]:
        role = files[name][0].role
        return role != SOUL, role != CONDUCT, "/" in name, -len(files[name])

    return {name: files[name] for name in sorted(files, key=rank)}


def _file_growth(
    days: _Days,
    stops: Sequence[_DayEnd],
    folder: str,
    name: str,
    changes: Sequence[StatementChange],
) -> FileGrowth:
    role = changes[0].role
    sizes = [(stop.day, len(days.file(stop.step, folder, name).text)) for stop in stops]
    latest = days.file(days.last.step, folder, name).document(role in IDENTITY_ROLES)
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for statement in latest.content:
        tallies[_outermost(statement.section_name)]["now"] += 1
    for change in changes:
        if change.kind != MOVED and change.form not in (HEADING, COMMENT):
            kind = change.kind if change.kind in (ADDED, REMOVED) else "changed"
            tallies[_outermost(change.section)][kind] += 1
    total = sum(tallies.values(), Counter[str]())
    sections = {section: _turnover(tally) for section, tally in tallies.items()}
    return FileGrowth(name, role, sizes, _turnover(total), sections)


def _outermost(section: str) -> str:
    return section.partition(" > ")[0]


def _turnover(tally: Counter[str]) -> Turnover:
    return Turnover(tally["now"], tally[ADDED], tally["changed"], tally[REMOVED])


class ComparisonRow(NamedTuple):
    """A statement then and now. `kind` is a diff's kind, SAME, or FILE or SECTION for a title."""

    kind: str
    then: str | None
    now: str | None
    boundary: bool = False


class PastSoul(NamedTuple):
    """The soul files at the end of a day, lined up with their latest version."""

    day: str
    record: Record
    pairs: list[ComparisonRow]


def _past_souls(days: _Days, folder: str, names: Sequence[str], start: int) -> list[PastSoul]:
    """The version at step `start`, then the one that each later day ended on. Oldest first."""
    timeline = days.timeline
    latest = {name: days.file(days.last.step, folder, name).document(True) for name in names}
    souls = []
    shown: list[str] = [""] * len(names)
    for stop in _stops(days, folder, names, start):
        then = {name: days.file(stop.step, folder, name).document(True) for name in names}
        if (texts := [document.text for document in then.values()]) != shown:
            shown = texts
            files = [Versions(name, then[name], latest[name]) for name in names]
            souls.append(PastSoul(stop.day, timeline.main_line[stop.step], list(_lined_up(files))))
    return souls


def _stops(days: _Days, folder: str, names: Sequence[str], start: int) -> list[_DayEnd]:
    timeline = days.timeline
    steps = sorted(
        timeline.landed[record.id]
        for record in timeline.records.values()
        for touch in record.touches
        if touch.name in names and timeline.home(record, touch.workspace) == folder
    )
    steps = [step for step in steps if step <= days.last.step]
    first = max((step for step in steps if step <= start), default=steps[0] if steps else start)
    by_day = {days.stop(step).day: days.stop(step) for step in steps if step > first}
    return [days.stop(first), *by_day.values()]


def _lined_up(files: Sequence[Versions]) -> Iterator[ComparisonRow]:
    diffs = compare(files)
    for file in files:
        if not file.old.text and not file.new.text:
            continue
        yield ComparisonRow(FILE, None, file.path)
        section = ""
        for statement, pair in _rows(file, diffs):
            if statement.section_name != section:
                section = statement.section_name
                yield ComparisonRow(SECTION, None, section or "No section")
            # The title above its section already shows a heading, unless it is a rule in itself.
            if statement.form != HEADING or (statement.boundary and pair.kind != SAME):
                yield pair


def _rows(
    file: Versions, diffs: Sequence[StatementDiff]
) -> Iterator[tuple[Statement, ComparisonRow]]:
    """In the latest version's order. What is gone follows the statement that stood above it."""
    # A statement that limits a boundary is reported with that boundary's text in front.
    became = {_place(diff.after): diff for diff in diffs if diff.after and diff.path == file.path}
    left = {diff.before: diff for diff in diffs if diff.before and diff.old_path == file.path}
    unchanged: dict[str, deque[Statement]] = defaultdict(deque)
    for statement in file.new.statements:
        if _place(statement) not in became:
            unchanged[statement.key].append(statement)
    gone: dict[tuple[int, str] | None, list[Statement]] = defaultdict(list)
    above = None
    for statement in file.old.statements:
        diff = left.get(statement)
        if diff and diff.kind == REMOVED:
            gone[above].append(statement)
        elif diff and diff.after and diff.kind != MOVED and diff.path == file.path:
            above = _place(diff.after)
        elif not diff and unchanged[statement.key]:
            above = _place(unchanged[statement.key].popleft())

    def removed_below(place: tuple[int, str] | None) -> Iterator[tuple[Statement, ComparisonRow]]:
        return (
            (statement, ComparisonRow(REMOVED, statement.text, None, statement.boundary))
            for statement in gone.pop(place, ())
        )

    yield from removed_below(None)
    for statement in file.new.statements:
        if diff := became.get(_place(statement)):
            then = diff.before.text if diff.before else None
            yield statement, ComparisonRow(diff.kind, then, diff.latest.text, diff.boundary)
        else:
            yield statement, ComparisonRow(SAME, statement.text, statement.text, statement.boundary)
        yield from removed_below(_place(statement))


def _place(statement: Statement) -> tuple[int, str]:
    return statement.line, statement.key


class AgentSummary(NamedTuple):
    """One agent's scores, files and past souls."""

    # Where its workspace is at the tip.
    workspace: str
    score: Score
    # A score for each day, oldest first.
    curve: list[tuple[str, int]]
    # How many statements changed, by theme; and by day and theme.
    tally: Counter[str]
    daily_tally: dict[str, Counter[str]]
    files: list[FileGrowth]
    more_files: int
    souls: list[PastSoul]


class AgentSummaries(NamedTuple):
    """The summary of every agent in a report, and what could not be read."""

    agents: list[AgentSummary]
    # How many active days have a score, and how many there are.
    scored_days: tuple[int, int]
    caveats: list[str]


def summarise_agents(timeline: Timeline, growth: Growth, selection: Selection) -> AgentSummaries:
    """Summarise each agent that `growth` has a score for."""
    days = _Days(timeline, growth)
    ends = days.ends()
    curves = _curves(days)
    changes: dict[str, list[StatementChange]] = defaultdict(list)
    tallies: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for notable in (notable for period in growth.periods for notable in period.notable):
        for theme, themed in notable.themes.items():
            for change in themed:
                workspace = timeline.home(notable.record, change.workspace)
                changes[workspace].append(change)
                tallies[workspace][notable.record.day][theme] += 1
    selected = [record for record, _ in select(timeline, selection)]
    # Files are measured from what they were just before the first commit of the report.
    start = min((timeline.landed[record.id] for record in selected), default=days.last.step + 1)
    start = min(max(start - 1, 0), days.last.step)
    stops = _thinned([days.stop(start), *ends], _MOST_MEASURED_DAYS)
    named = timeline.policy_at(growth.last).role_map.named_files(SOUL)
    agents = []
    for score in growth.scores:
        workspace = timeline.home(growth.last, score.workspace)
        files = list(_changes_by_file(changes[workspace]).items())
        touched = {
            touch.name
            for record in (selected if selection.paths else timeline.records.values())
            for touch in record.touches
            if touch.role == SOUL and timeline.home(record, touch.workspace) == workspace
        }
        names = [name for name in named if name in touched] + sorted(touched.difference(named))
        agents.append(
            AgentSummary(
                workspace,
                score,
                curves[workspace],
                sum(tallies[workspace].values(), Counter()),
                tallies[workspace],
                [_file_growth(days, stops, workspace, *file) for file in files[:_MOST_FILES]],
                len(files[_MOST_FILES:]),
                _past_souls(days, workspace, names, start),
            )
        )
    unseen = "Some versions of files are missing, too large or encrypted, and are drawn as empty."
    scored_days = min(len(ends), _MOST_SCORED_DAYS), len(ends)
    return AgentSummaries(agents, scored_days, [unseen] * days.unseen)


def _curves(days: _Days) -> dict[str, list[tuple[str, int]]]:
    timeline, scorer = days.timeline, Scorer(days.timeline)
    curves = defaultdict(list)
    for day, step in _thinned(days.ends(), _MOST_SCORED_DAYS):
        for workspace, score in scorer.numbers_at(step).items():
            curves[timeline.home(timeline.main_line[step], workspace)].append((day, score))
    return curves
