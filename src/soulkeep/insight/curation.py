"""What long-term memory needs this week."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.worktree import visible_paths
from soulkeep.history.record import UNCHANGED, Record
from soulkeep.history.replay import Progress, replay_for_report
from soulkeep.history.timeline import Timeline
from soulkeep.statements.blocks import ROW
from soulkeep.statements.compare import MOVED
from soulkeep.statements.document import Document
from soulkeep.statements.outline import CODE
from soulkeep.statements.pairing import TopicIndex, likeness, topic_words
from soulkeep.statements.statements import Statement
from soulkeep.text.fold import statement_key
from soulkeep.text.lang import multilingual
from soulkeep.text.patterns import lazy
from soulkeep.workspace.roles import (
    CORRECTIONS,
    DAILY,
    DEFAULT_PATTERNS,
    GROWTH_LOG,
    HERMES_USER,
    LASTING_ROLES,
    LEARNINGS,
    MEMORY,
    SOUL,
    date_in,
)
from soulkeep.workspace.store import changing, read_state
from soulkeep.workspace.workspace import Workspace

STALE_DAYS = 30
_FEWEST_WORDS, _SAME = 4, 0.85
_FEWEST_TASKS = 3
_READ = 600
# Their entries are dated events, which are meant to repeat and to age.
_CHRONICLES = (CORRECTIONS, GROWTH_LOG, LEARNINGS)
_OF_ITS_TIME = multilingual(r"(?i)^\[ \]|<<passing_times>>")
_DEADLINE = lazy(r"(?i)\b(?:due|deadline|until|by|expires?)\b\W{1,4}(?:on |is )?(20\d\d-\d\d-\d\d)")
_TASK = multilingual(r"(?i)^\[[ x]\]|<<task_phrases>>")
_TASK_HEADING = multilingual(r"(?i)^\W*<<task_headings>>\W*$")
LESSON, DECISION = "lesson", "decision"
WEEK_DAYS = 7
_COVERED, _SAME_LESSON = 0.6, 0.8
_FEWEST_LESSON_WORDS = 3
# A longer heading is the title of something, such as a paper on learning.
_LABEL_LENGTH = 40
# A form's field that was left empty.
_NOTHING = multilingual(r"(?i)[:：]\W*+<<empty_answers>>\W*+$")
_IN_HEADING = {
    LESSON: multilingual("(?i)<<lesson_headings>>"),
    DECISION: multilingual("(?i)<<decision_headings>>"),
}
_IN_TEXT = {
    LESSON: multilingual("(?i)<<lesson_phrases>>"),
    DECISION: multilingual("(?i)<<decision_phrases>>"),
}
# Days after which a file that nobody changed is worth reading again.
REVISIT_DAYS = {"SOUL.md": 90, "USER.md": 30, "TOOLS.md": 30}
# The same files, as Hermes and Letta name them.
_OTHER_NAMES = {
    "persona.md": 90,
    "system/persona.md": 90,
    HERMES_USER: 30,
    "human.md": 30,
    "system/human.md": 30,
}
_REVISITS = "revisits.json"


class _Located(NamedTuple):
    name: str
    statement: Statement


class DatedFiles:
    """An agent's files and statements, with the day on which history last saw each change."""

    def __init__(self, workspace: Workspace, timeline: Timeline | None) -> None:
        self.workspace = workspace
        self.today = workspace.now().date()
        self._timeline = timeline
        self._statements: dict[str, list[_Located]] = {}

    @cached_property
    def _roles(self) -> dict[str, str]:
        workspace = self.workspace
        named = map(workspace.path, workspace.policy.role_map.named_files(*DEFAULT_PATTERNS))
        # Some owners keep memory out of git, and it needs the same care.
        unseen = map(workspace.path, workspace.matching("memory/**/*.md"))
        paths = {*visible_paths(workspace.repository), *named, *unseen}
        places = filter(None, map(workspace.layout.place, sorted(paths)))
        return {place.name: place.role for place in places if place.workspace == workspace.folder}

    def names(self, *roles: str) -> list[str]:
        return [name for name, role in self._roles.items() if role in roles]

    def statements(self, name: str) -> list[_Located]:
        if name not in self._statements:
            content = Document(self.workspace.text(name)).content
            self._statements[name] = [_Located(name, statement) for statement in content]
        return self._statements[name]

    @cached_property
    def _days(self) -> tuple[dict[str, str], dict[str, str]]:
        files, statements = {}, {}
        for record in self._timeline.records.values() if self._timeline else ():
            for touch in record.touches:
                if self._is_ours(record, touch.workspace) and touch.how != UNCHANGED:
                    files[touch.name] = record.day
            for change in record.changes:
                is_written = change.after and change.kind != MOVED
                if is_written and self._is_ours(record, change.workspace):
                    statements[statement_key(change.after or "")] = record.day
        return files, statements

    def _is_ours(self, record: Record, folder: str) -> bool:
        assert self._timeline
        return self._timeline.home(record, folder) == self.workspace.folder

    def file_changed(self, name: str) -> date | None:
        """Return the day of the file's last change, or None if history does not know the file."""
        return _date(self._days[0].get(name))

    def written(self, statement: Statement) -> date | None:
        return _date(self._days[1].get(statement.key))


def _date(day: str | None) -> date | None:
    return date.fromisoformat(day) if day else None


def _duplicates(files: DatedFiles) -> Iterator[tuple[_Located, _Located]]:
    """Yield each later copy with the statement that it repeats."""
    statements = [
        found
        for found in _long_term(files)
        if found.statement.form not in (CODE, ROW) and "/" not in found.name
    ]
    index = TopicIndex([found.statement for found in statements])
    first: dict[str, int] = {}
    for at, (found, words) in enumerate(zip(statements, index.topics, strict=True)):
        if len(words) < _FEWEST_WORDS:
            continue
        alike = (
            other
            for other in sorted(index.candidates(words))
            if other < at and _says_the_same(words, index.topics[other])
        )
        original = first.setdefault(found.statement.key, next(alike, at))
        if original != at:
            yield found, statements[original]


def _says_the_same(words: frozenset[str], others: frozenset[str]) -> bool:
    """Two statements that differ in a figure are two facts."""
    differs_in_a_figure = any(map(str.isdigit, "".join(words ^ others)))
    return not differs_in_a_figure and len(words & others) >= _SAME * len(words | others)


def _stale(files: DatedFiles) -> Iterator[tuple[_Located, str]]:
    """Yield each entry of long-term memory that is out of date, with the reason."""
    for found in _long_term(files):
        if found.statement.form == CODE or "/" in found.name:
            continue
        text = found.statement.text[:_READ]
        deadline = _DEADLINE.search(text)
        day = deadline and date_in(deadline[1])
        written = files.written(found.statement)
        if day and written and written.isoformat() <= day < files.today.isoformat():
            yield found, f"its date, {day}, has passed"
        elif _is_old(files, written) and (cue := _OF_ITS_TIME.search(text)):
            says = "is still unticked" if cue[0] == "[ ]" else f'says "{cue[0]}"'
            yield found, f"{says}, and was written on {written}"


def _is_old(files: DatedFiles, written: date | None) -> bool:
    return written is not None and (files.today - written).days > STALE_DAYS


def _long_term(files: DatedFiles) -> Iterator[_Located]:
    for name in files.names(MEMORY):
        if name not in _CHRONICLES:
            yield from files.statements(name)


def _tasks_in_the_soul(files: DatedFiles) -> list[_Located]:
    """Return the soul's to-do items, if there are enough to make a habit."""
    tasks = [
        found
        for name in files.names(SOUL)
        for found in files.statements(name)
        if _TASK.search(found.statement.text[:_READ])
        or any(_TASK_HEADING.search(heading[:_READ]) for heading in found.statement.section)
    ]
    return tasks if len(tasks) >= _FEWEST_TASKS else []


def _unfiled_lessons(files: DatedFiles) -> Iterator[tuple[str, _Located]]:
    """Yield the week's lessons and decisions that long-term memory lacks, oldest first."""
    kept = [
        found.statement for name in files.names(*LASTING_ROLES) for found in files.statements(name)
    ]
    index = TopicIndex(kept)
    keys = {statement.key for statement in kept}
    listed: dict[str, list[frozenset[str]]] = {}
    for found in _of_the_week(files):
        kind = _kind(found.statement)
        if not kind or found.statement.key in keys:
            continue
        keys.add(found.statement.key)
        words = frozenset(word for word in topic_words(found.statement.text) if not word.isdigit())
        if len(words) < _FEWEST_LESSON_WORDS:
            continue
        shares = (len(words & index.topics[at]) / len(words) for at in index.candidates(words))
        earlier = listed.setdefault(max(sorted(words), key=len), [])
        is_repeat = any(likeness(words, other) >= _SAME_LESSON for other in earlier[-20:])
        if not is_repeat and max(shares, default=0) < _COVERED:
            earlier.append(words)
            yield kind, found


def _of_the_week(files: DatedFiles) -> Iterator[_Located]:
    first = (files.today - timedelta(WEEK_DAYS)).isoformat()
    for day, name in sorted((date_in(name) or "", name) for name in files.names(DAILY)):
        if day >= first:
            yield from files.statements(name)


def _kind(statement: Statement) -> str | None:
    if statement.form == CODE or statement.text.endswith(("?", "？", ":", "：")):
        return None
    if _NOTHING.search(statement.text[-20:]):
        return None
    heading = statement.section[-1] if statement.section else ""
    for kind in (LESSON, DECISION):
        if _IN_TEXT[kind].search(statement.text[:_READ]):
            return kind
    if len(heading) > _LABEL_LENGTH:
        return None
    return next((kind for kind, cue in _IN_HEADING.items() if cue.search(heading)), None)


class CurationItem(NamedTuple):
    """A statement, or a whole file, that needs curating."""

    kind: str
    path: str
    line: int | None
    text: str
    note: str = ""


class Curation(NamedTuple):
    """What long-term memory lacks, and what it should drop."""

    to_keep: list[CurationItem]
    duplicates: list[CurationItem]
    stale: list[CurationItem]
    revisit: list[CurationItem]
    soul_tasks: list[CurationItem]


def curation(workspace: Workspace, progress: Progress = iter) -> Curation:
    """List what the agent's long-term memory needs. Nothing is changed."""
    head = workspace.head
    timeline = replay_for_report(workspace, head, progress) if head else None
    files = DatedFiles(workspace, timeline)

    def item(kind: str, found: _Located, note: str = "") -> CurationItem:
        name, statement = found
        return CurationItem(kind, workspace.path(name), statement.line, statement.text, note)

    def same_as(first: _Located) -> str:
        return f"says much the same as {workspace.path(first.name)}#L{first.statement.line}"

    return Curation(
        [item(kind, found) for kind, found in _unfiled_lessons(files)],
        [item("duplicate", copy, same_as(first)) for copy, first in _duplicates(files)],
        [item("stale", found, why) for found, why in _stale(files)],
        list(_overdue(files)),
        [item("task", found) for found in _tasks_in_the_soul(files)],
    )


def _revisit_days(workspace: Workspace) -> dict[str, int]:
    named = workspace.policy.role_map.named_files(*LASTING_ROLES)
    return REVISIT_DAYS | {name: days for name, days in _OTHER_NAMES.items() if name in named}


def _overdue(files: DatedFiles) -> Iterator[CurationItem]:
    workspace = files.workspace
    revisits = read_state(workspace.repository, _REVISITS)
    for name, limit in _revisit_days(workspace).items():
        changed = files.file_changed(name)
        if changed and workspace.data(name) is not None:
            read = date_in(str(revisits.get(workspace.path(name))))
            last = date.fromisoformat(read) if read else changed
            if (days := (files.today - max(last, changed)).days) > limit:
                note = f"not revisited for {days} days"
                yield CurationItem("revisit", workspace.path(name), None, "", note)


def mark_revisited(workspace: Workspace, names: Sequence[str]) -> None:
    """Record that these files were read again and needed no change."""
    known = _revisit_days(workspace)
    if unknown := [name for name in names if name not in known]:
        raise SoulkeepError(f"{unknown[0]} is never overdue", f"Name {', '.join(known)}.")
    with changing(workspace.repository, _REVISITS) as revisits:
        revisits.update(
            {workspace.path(name): workspace.now().date().isoformat() for name in names}
        )
