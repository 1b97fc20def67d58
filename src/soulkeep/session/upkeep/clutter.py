"""What has no place in long-term memory or the soul any more: copies, old news and chores."""

from collections.abc import Iterator
from datetime import date

from soulkeep.session.upkeep.dated_files import DatedFiles, Spot
from soulkeep.text.patterns import lazy
from soulkeep.workspace.blocks import ROW
from soulkeep.workspace.outline import CODE
from soulkeep.workspace.pairing import TopicIndex
from soulkeep.workspace.roles import CORRECTIONS, GROWTH_LOG, LEARNINGS, MEMORY, SOUL, date_in

STALE_DAYS = 30

_FEWEST_WORDS, _SAME = 4, 0.85
_FEWEST_TASKS = 3
_READ = 600
# Their entries are dated events, which are meant to repeat and to age.
_CHRONICLES = (CORRECTIONS, GROWTH_LOG, LEARNINGS)
_OF_ITS_TIME = lazy(
    r"(?i)^\[ \]|\b(?:currently|right now|for now|at the moment|tomorrow|tonight|in progress"
    r"|(?:this|next) (?:week|month|sprint)|(?-i:TODO|WIP|TBD)|not yet|waiting (?:for|on)"
    r"|temporarily|завтра|сейчас|mañana|actualmente|amanhã|atualmente|derzeit|demain|actuellement)\b"
    r"|明天|本周|下周|目前|暂时|进行中|待办|明日|今週|来週|進行中"
)
_DEADLINE = lazy(r"(?i)\b(?:due|deadline|until|by|expires?)\b\W{1,4}(?:on |is )?(20\d\d-\d\d-\d\d)")
_TASK = lazy(
    r"(?i)^\[[ x]\]|\b(?-i:TODO|WIP)\b|\b(?:due|deadline|by) (?:20\d\d-|tomorrow|tonight"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day)|\b(?:tomorrow|tonight|next week) (?:at|i|we)\b"
    r"|待办|待辦|截止|締め?切"
)
_TASK_HEADING = lazy(
    r"(?i)^\W*(?:(?:current|active|open|pending|today's) (?:tasks?|work|projects?|sprint)|tasks"
    r"|to-? ?dos?(?: list)?|backlog|next steps|action items|待办\w{0,2}|当前任务|タスク"
    r"|задачи|tareas|tarefas|aufgaben|tâches)\W*$"
)


def duplicates(files: DatedFiles) -> Iterator[tuple[Spot, Spot]]:
    """Each later copy with the statement that it repeats."""
    spots = [
        spot
        for spot in _long_term(files)
        if spot.statement.form not in (CODE, ROW) and "/" not in spot.name
    ]
    index = TopicIndex([spot.statement for spot in spots])
    first: dict[str, int] = {}
    for at, (spot, words) in enumerate(zip(spots, index.topics, strict=True)):
        if len(words) < _FEWEST_WORDS:
            continue
        alike = (
            other
            for other in sorted(index.candidates(words))
            if other < at and _says_the_same(words, index.topics[other])
        )
        original = first.setdefault(spot.statement.key, next(alike, at))
        if original != at:
            yield spot, spots[original]


def _says_the_same(words: frozenset[str], others: frozenset[str]) -> bool:
    """Two statements that differ in a figure are two facts."""
    differs_in_a_figure = any(map(str.isdigit, "".join(words ^ others)))
    return not differs_in_a_figure and len(words & others) >= _SAME * len(words | others)


def stale(files: DatedFiles) -> Iterator[tuple[Spot, str]]:
    """Each with the reason."""
    for spot in _long_term(files):
        if spot.statement.form == CODE or "/" in spot.name:
            continue
        text = spot.statement.text[:_READ]
        deadline = _DEADLINE.search(text)
        day = deadline and date_in(deadline[1])
        written = files.written(spot.statement)
        if day and written and written.isoformat() <= day < files.today.isoformat():
            yield spot, f"its date, {day}, has passed"
        elif _is_old(files, written) and (cue := _OF_ITS_TIME.search(text)):
            says = "is still unticked" if cue[0] == "[ ]" else f'says "{cue[0]}"'
            yield spot, f"{says}, and was written on {written}"


def _is_old(files: DatedFiles, written: date | None) -> bool:
    return written is not None and (files.today - written).days > STALE_DAYS


def _long_term(files: DatedFiles) -> Iterator[Spot]:
    for name in files.names(MEMORY):
        if name not in _CHRONICLES:
            yield from files.spots(name)


def tasks_in_the_soul(files: DatedFiles) -> list[Spot]:
    """None, unless there are enough to make a habit."""
    tasks = [
        spot
        for name in files.names(SOUL)
        for spot in files.spots(name)
        if _TASK.search(spot.statement.text[:_READ])
        or any(_TASK_HEADING.search(heading[:_READ]) for heading in spot.statement.section)
    ]
    return tasks if len(tasks) >= _FEWEST_TASKS else []
