"""Each agent in full, for a report that has room: its scores, its files and its past souls."""

from collections import Counter, defaultdict
from typing import NamedTuple

from soulkeep.garbage import without_collection
from soulkeep.history.days import Days, thinned
from soulkeep.history.file_growth import FileGrowth, changes_by_file, file_growth
from soulkeep.history.growth import Growth
from soulkeep.history.past_souls import PastSoul, past_souls
from soulkeep.history.record import StatementChange
from soulkeep.history.score.model import Score
from soulkeep.history.score.scorer import Scorer
from soulkeep.history.selection import Selection, select
from soulkeep.history.timeline import Timeline
from soulkeep.workspace.roles import SOUL

_MOST_SCORED_DAYS, _MOST_MEASURED_DAYS, _MOST_FILES = 90, 30, 30


class Portrait(NamedTuple):
    # Where its workspace is at the tip.
    home: str
    score: Score
    # A score for each day, oldest first.
    curve: list[tuple[str, int]]
    # How many statements changed, by theme; and by day and theme.
    tally: Counter[str]
    daily_tally: dict[str, Counter[str]]
    files: list[FileGrowth]
    more_files: int
    souls: list[PastSoul]


class Gallery(NamedTuple):
    portraits: list[Portrait]
    # How many active days have a score, and how many there are.
    scored_days: tuple[int, int]
    caveats: list[str]


@without_collection()
def portray(timeline: Timeline, growth: Growth, selection: Selection) -> Gallery:
    days = Days(timeline, growth)
    ends = days.ends()
    curves = _curves(days)
    changes: dict[str, list[StatementChange]] = defaultdict(list)
    tallies: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for moment in (moment for period in growth.periods for moment in period.moments):
        for theme, themed in moment.themes.items():
            for change in themed:
                home = timeline.home(moment.record, change.workspace)
                changes[home].append(change)
                tallies[home][moment.record.day][theme] += 1
    selected = [one.record for one in select(timeline, selection)]
    # Files are measured from what they were just before the first commit of the report.
    start = min((timeline.landed[one.id] for one in selected), default=days.last.step + 1)
    start = min(max(start - 1, 0), days.last.step)
    stops = thinned([days.stop(start), *ends], _MOST_MEASURED_DAYS)
    named = timeline.policy_at(growth.last).role_map.named_files(SOUL)
    portraits = []
    for score in growth.scores:
        home = timeline.home(growth.last, score.workspace)
        files = list(changes_by_file(changes[home]).items())
        touched = {
            touch.name
            for record in (selected if selection.paths else timeline.records.values())
            for touch in record.touches
            if touch.role == SOUL and timeline.home(record, touch.workspace) == home
        }
        names = [name for name in named if name in touched] + sorted(touched.difference(named))
        portraits.append(
            Portrait(
                home,
                score,
                curves[home],
                sum(tallies[home].values(), Counter()),
                tallies[home],
                [file_growth(days, stops, home, *file) for file in files[:_MOST_FILES]],
                len(files[_MOST_FILES:]),
                past_souls(days, home, names, start),
            )
        )
    unseen = "Some versions of files are missing, too large or encrypted, and are drawn as empty."
    return Gallery(
        portraits, (min(len(ends), _MOST_SCORED_DAYS), len(ends)), [unseen] * days.unseen
    )


def _curves(days: Days) -> dict[str, list[tuple[str, int]]]:
    timeline, scorer = days.timeline, Scorer(days.timeline)
    curves = defaultdict(list)
    for day, step in thinned(days.ends(), _MOST_SCORED_DAYS):
        for workspace, score in scorer.numbers_at(step).items():
            curves[timeline.home(timeline.main_line[step], workspace)].append((day, score))
    timeline.cache.save()
    return curves
