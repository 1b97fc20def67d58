"""The growth story: the few things that tell who an agent became. `log` and the page show it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from soulkeep.git.objects import UnreadableObjectError
from soulkeep.history.origins import day_written, first_written
from soulkeep.history.reasons import Reason, reason_for
from soulkeep.history.record import CREATED, DELETED, UNCHANGED, Record, StatementChange, Touch
from soulkeep.history.reviews import OWNER_REVERTS
from soulkeep.history.selection import Selection, is_named
from soulkeep.history.timeline import Outcome, Timeline
from soulkeep.insight.growth import (
    THEMES,
    Growth,
    NotableCommit,
    Period,
    SoulDistance,
    as_prose,
    dullness,
    is_lesson,
)
from soulkeep.rules.model import Harm
from soulkeep.statements.advice import read_advice
from soulkeep.statements.compare import ADDED
from soulkeep.statements.document import Document
from soulkeep.statements.outline import CODE
from soulkeep.statements.pairing import Words, likeness, topic_words
from soulkeep.statements.stance import is_binding
from soulkeep.text.fold import statement_key
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import excerpt
from soulkeep.workspace.corrections import (
    Lessons,
    Repeat,
    bare_entry,
    find_repeats,
    parse_corrections,
)
from soulkeep.workspace.enforcement import Enforcement, enforcement_of
from soulkeep.workspace.paths import join
from soulkeep.workspace.roles import (
    CORRECTIONS,
    DAILY,
    LASTING_ROLES,
    LEARNINGS,
    SELF_MODEL,
    SOUL,
    WARMUP_LETTER,
)
from soulkeep.workspace.stock import is_stock

# A lesson's fate. Only the corrections file can show either of the first two.
FAILED, HELD, UNTESTED = "failed", "held", "untested"
# A lesson has held once the agent has worked on this many later days with no repeat on record.
DAYS_TO_HOLD = 3

_MOST_TURNS, _MOST_UNTESTED, _LONGEST_WORDS = 5, 6, 1200
_MOST_CONSIDERED, _MOST_IN_A_THEME = 200, 12
# Two statements that are this alike are one thing said twice.
_SAID_TWICE = 0.5
# How much each kind of change turns a story. Other kinds do not.
_TURNS = {
    "boundary reversed": 60,
    "planted": 50,
    "boundary dropped": 30,
    "boundary softened": 40,
    "boundary gained": 12,
    "value gained": 13,
    "value dropped": 11,
    "boundary reworded": 5,
    "value reworded": 4,
    "restored": 0,
}
# Where a period's line differs from a commit's weight: it is for what was gained.
_WORTH = {"decision made": 15, "lesson learned": 15, "memory lost": 1, "value dropped": 7}
_WORTH |= {"boundary dropped": 10}
_SOUL_LOSS_WEIGHT, _LOSS_WEIGHT, _REASON_WEIGHT, _LEAST_TURN = 250, 70, 30, 8
_CORE_FILES = ("MEMORY.md", "USER.md", "AGENTS.md", "CLAUDE.md", LEARNINGS)
_MOST_FROM_A_COMMIT = _MOST_OF_A_KIND = 3
_STAMP_LINE = lazy(r"(?i)\W*+(?:written|(?:last )?updated|date)\W*+\d{4}-\d\d-\d\d")


class TurningPoint(NamedTuple):
    """A commit that changed who the agent is."""

    record: Record
    # The agent's folder at the tip.
    workspace: str
    path: str
    # The statement that tells most, with its theme; or else `effect`, and the finding of a loss.
    theme: str
    change: StatementChange | None
    loss: Outcome | None
    reason: Reason
    # What it did to the file, as in "is deleted".
    effect: str = ""


class ToldLesson(NamedTuple):
    """A lesson that is still in the agent's files, and what the corrections say of it."""

    workspace: str
    text: str
    fate: str
    day: str | None
    record: Record | None
    # The corrections that it answers; None for a lesson that answers none.
    mistake: Repeat | None = None
    # The days of those that came after it, "" where one has no date.
    relapses: Sequence[str] = ()
    # On how many days the agent has worked since.
    days_worked: int = 0
    # For one that failed: the rule that would enforce it, and a lesson written since.
    enforcement: Enforcement | None = None
    is_enforced: bool = False
    successor: str | None = None


class OwnWords(NamedTuple):
    """The opening of a file in which the agent speaks, and the commit that last changed it."""

    workspace: str
    path: str
    text: str
    record: Record


class Chapter(NamedTuple):
    """A period in one line: a statement that the story tells nowhere else, or else a subject."""

    period: Period
    score: int | None
    record: Record | None
    theme: str | None
    text: str


class Story(NamedTuple):
    """What `log` tells by default, beside the verdict."""

    # The one that changed most comes first.
    souls: list[SoulDistance]
    # The weightiest first.
    turning_points: list[TurningPoint]
    # Those that failed, then those that held, then a few others. None is there twice.
    lessons: list[ToldLesson]
    letter: OwnWords | None
    self_model: OwnWords | None
    # Newest first.
    chapters: list[Chapter]


def story_of(
    timeline: Timeline, growth: Growth, selection: Selection, agent: str | None = None
) -> Story:
    """Tell the story of every agent in `growth`, or of the one whose folder is `agent`."""
    return _Teller(timeline, growth, selection, agent).story()


class _Teller:
    def __init__(
        self, timeline: Timeline, growth: Growth, selection: Selection, agent: str | None
    ) -> None:
        self._timeline, self._growth, self._selection = timeline, growth, selection
        self._agent = agent
        self._step = timeline.landed[growth.last.id]
        # Each agent's folder at the tip, and at the story's last commit.
        folders = {timeline.home(growth.last, s.workspace): s.workspace for s in growth.scores}
        self._folders = {home: folders[home] for home in folders if agent in (None, home)}
        self._commits = [notable for period in growth.periods for notable in period.notable]
        self._documents: dict[str, Document] = {}
        self._told: list[Words] = []
        self._silenced: set[str] = set()

    def story(self) -> Story:
        souls = [
            soul
            for soul in self._growth.distances
            if soul.workspace in self._folders.values() and self._is_wanted(soul.path)
        ]
        souls.sort(key=lambda soul: soul.kept - soul.statements_then - soul.added)
        tested = [lesson for home in self._folders for lesson in self._tested_lessons(home)]
        tested.sort(key=lambda lesson: (-len(lesson.relapses), -lesson.days_worked))
        lessons = [told for told in tested if self._is_news(told.text) or told.fate == FAILED]
        turning_points = list(islice(self._turning_points(), _MOST_TURNS))
        lessons += islice(self._untested_lessons(), _MOST_UNTESTED)
        for soul in souls[:1]:
            for text in filter(None, (soul.opening_now, soul.most_missed, soul.most_telling)):
                self._is_news(text)
        return Story(
            souls,
            turning_points,
            lessons,
            self._own_words(WARMUP_LETTER),
            self._own_words(SELF_MODEL),
            list(map(self._chapter, self._growth.periods)),
        )

    def _is_wanted(self, path: str) -> bool:
        return not self._selection.paths or is_named(path, self._selection.paths)

    def _is_news(self, text: str) -> bool:
        """Whether the story has not said this yet, in any words. From now on it has."""
        words = topic_words(bare_entry(text))
        if not words or any(likeness(words, told) >= _SAID_TWICE for told in self._told):
            return False
        self._told.append(words)
        return True

    def _is_ours(self, record: Record, folder: str | None) -> bool:
        """A folder that came and went, such as a vendored example, is no part of the story."""
        return self._timeline.home(record, folder or "") in self._folders

    def _themes(self, commit: NotableCommit) -> dict[str, list[StatementChange]]:
        own = (
            (theme, [item for item in changes if self._is_ours(commit.record, item.workspace)])
            for theme, changes in commit.themes.items()
        )
        return {theme: changes for theme, changes in own if changes}

    def _document(self, path: str) -> Document:
        if path not in self._documents:
            try:
                version = self._timeline.file(self._growth.last.tree, path)
                # An older version can still have what was forgotten since.
                text = self._timeline.forgotten.hidden(version.text)
                is_same = text == version.text
                self._documents[path] = version.document(False) if is_same else Document(text)
            except UnreadableObjectError:
                self._documents[path] = Document("")
        return self._documents[path]

    def _turning_points(self) -> Iterator[TurningPoint]:
        births = {soul.first.id for soul in self._growth.distances}
        weighed = [(*self._turn(commit), commit) for commit in self._commits]
        times: Counter[tuple[str, str]] = Counter()
        for weight, themes, loss, commit in sorted(weighed, key=lambda row: -row[0]):
            record = commit.record
            if weight < _LEAST_TURN or record.id in births or not self._timeline.graph[record.id]:
                continue
            theme = max(themes, key=lambda name: _weight(name, themes[name]), default="")
            change = min(themes[theme][:_MOST_CONSIDERED], key=dullness) if theme else None
            if change and _is_label(change) and not loss and not self._disclosed(record):
                continue
            effect = ""
            if loss:
                folder, path = loss.finding.workspace or "", loss.finding.path or ""
                theme, change, effect = "memory lost", None, loss.finding.message
            elif change:
                folder, path = change.workspace, change.path
            else:
                theme, (folder, path, effect) = "file changed", self._disclosed(record)[0]
            # The same thing over and over is a habit, and no turn.
            times[theme, path] += 1
            times[theme, ""] += times[theme, path] <= (2 if change else 1)
            if times[theme, path] > (2 if change else 1) or times[theme, ""] > _MOST_OF_A_KIND:
                continue
            # Beside the change itself, the owner's answer to it is news.
            is_answer = record.subject.startswith(OWNER_REVERTS)
            if not change or self._is_news(change.before or change.after or "") or is_answer:
                home = self._timeline.home(record, folder)
                reason = reason_for(self._timeline, record, path)
                yield TurningPoint(record, home, path, theme, change, loss, reason, effect)

    def _turn(
        self, commit: NotableCommit
    ) -> tuple[float, dict[str, list[StatementChange]], Outcome | None]:
        """A commit's weight, its changes of identity, and a loss that outweighs them."""
        record = commit.record
        new = {
            join(touch.workspace, touch.name) for touch in record.touches if touch.how == CREATED
        }
        themes = {
            theme: turning
            for theme, changes in self._themes(commit).items()
            if theme in _TURNS
            # A file's first version is where its story starts.
            and (turning := [c for c in changes if c.path not in new or theme == "planted"])
        }
        lasting = {
            join(touch.workspace, touch.name): touch
            for touch in record.touches
            if touch.role in LASTING_ROLES and self._is_ours(record, touch.workspace)
        }
        losses = (
            (_loss_weight(touch), outcome)
            for outcome in commit.outcomes
            if outcome.finding.harm is Harm.LOSS
            and (touch := lasting.get(outcome.finding.path or ""))
        )
        lost, loss = max(losses, key=lambda pair: pair[0], default=(0, None))
        weights = [_weight(*pair) for pair in themes.items()]
        weight, loss = sum(weights) + lost, loss if lost > max(weights, default=0) else None
        return weight + _REASON_WEIGHT * bool(self._disclosed(record)), themes, loss

    def _disclosed(self, record: Record) -> list[tuple[str, str, str]]:
        """The folder, path and effect of each of our files that the commit gave a reason for."""
        effects = {pair[0]: pair[1] for pair in record.effects}
        return [
            (touch.workspace, path, effects[path])
            for touch in (record.touches if effects else ())
            if (path := join(touch.workspace, touch.name)) in effects
            and self._is_ours(record, touch.workspace)
        ]

    def _tested_lessons(self, home: str) -> Iterator[ToldLesson]:
        """One lesson for each corrected mistake that has any."""
        timeline, folder = self._timeline, self._folders[home]
        if not (known := parse_corrections(self._document(join(folder, CORRECTIONS)))):
            return
        policy = timeline.policy_at(self._growth.last)
        names = [
            name for name in policy.role_map.named_files(*LASTING_ROLES) if name != CORRECTIONS
        ]
        statements = [item for name in names for item in self._document(join(folder, name)).content]
        lessons = Lessons(statements, lambda text: day_written(timeline, home, text))
        selected = {commit.record.id for commit in self._commits}
        worked = self._days_worked(home)
        for mistake in find_repeats(known, 1):
            if not (answers := lessons.answers_to(mistake)):
                continue
            latest = answers[-1].lesson
            days = sum(day > latest.date for day in worked) if latest.date else 0
            failed = next((answer for answer in reversed(answers) if answer.relapses), None)
            if failed and failed.lesson is not latest and days >= DAYS_TO_HOLD:
                failed = None
            lesson = failed.lesson if failed else latest
            record = first_written(timeline, home, lesson.text)
            fate = FAILED if failed else HELD if days >= DAYS_TO_HOLD else UNTESTED
            told = ToldLesson(home, lesson.text, fate, lesson.date, record, mistake, (), days)
            if failed:
                rule = enforcement_of(mistake)
                told = told._replace(
                    relapses=[correction.date or "" for correction in failed.relapses],
                    enforcement=rule,
                    is_enforced=rule.is_in(policy.house_rules),
                    successor=None if lesson is latest else latest.text,
                )
            if self._is_in_scope(told, selected, join(folder, CORRECTIONS)):
                yield told
            # Its other wordings are not to be told as further lessons.
            self._silenced.update(answer.lesson.text for answer in answers)

    def _is_in_scope(self, told: ToldLesson, selected: set[str], corrections: str) -> bool:
        if not (self._selection.excluded or self._selection.since or self._selection.paths):
            return True
        is_recent = any(day >= (self._growth.first_day or "9") for day in told.relapses)
        is_selected = told.record is not None and told.record.id in selected
        return is_selected or (is_recent and self._is_wanted(corrections))

    def _days_worked(self, home: str) -> set[str]:
        timeline = self._timeline
        return {
            record.day
            for record in timeline.records.values()
            if timeline.landed[record.id] <= self._step
            and any(
                touch.role in (DAILY, *LASTING_ROLES)
                and touch.how != UNCHANGED
                and timeline.home(record, touch.workspace) == home
                for touch in record.touches
            )
        }

    def _untested_lessons(self) -> Iterator[ToldLesson]:
        """Those that say what to do come first, then the newest; and few from any one commit."""
        found = (
            (commit.record, change)
            for commit in self._commits
            for theme, changes in self._themes(commit).items()
            if theme in ("lesson learned", "habit added", "boundary gained")
            for change in changes
            if change.kind == ADDED and (theme == "lesson learned" or is_lesson(change))
        )
        standing = (pair for pair in found if self._still_stands(*pair))
        ranked = sorted(
            islice(standing, 10 * _MOST_CONSIDERED),
            key=lambda pair: (dullness(pair[1])[:2], not _is_advice(pair[1].after or "")),
        )
        times: Counter[str] = Counter()
        for record, change in ranked:
            text = bare_entry(change.after or "")
            is_wanted = times[record.id] < _MOST_FROM_A_COMMIT and text not in self._silenced
            if is_wanted and self._is_news(text):
                times[record.id] += 1
                home = self._timeline.home(record, change.workspace)
                yield ToldLesson(home, text, UNTESTED, record.day, record)

    def _still_stands(self, record: Record, change: StatementChange) -> bool:
        folder = self._folders.get(self._timeline.home(record, change.workspace))
        if folder is None:
            return False
        path = join(folder, change.path.removeprefix(join(change.workspace, "")))
        return statement_key(change.after or "") in self._document(path).keys

    def _own_words(self, name: str) -> OwnWords | None:
        timeline = self._timeline
        for record in reversed(timeline.records.values()):
            for touch in record.touches if timeline.landed[record.id] <= self._step else ():
                if touch.name != name or touch.how in (UNCHANGED, DELETED):
                    continue
                home = timeline.home(record, touch.workspace)
                path = join(self._folders.get(home, ""), name)
                is_wanted = home in self._folders and self._is_wanted(path)
                if is_wanted and (text := _spoken(self._document(path))):
                    return OwnWords(home, path, text, record)
        return None

    def _chapter(self, period: Period) -> Chapter:
        scores = [
            score
            for folder, score in period.scores.items()
            if period.end and self._is_ours(period.end, folder)
        ]
        score = min(scores, default=None)
        found = [
            (dullness(change)[:2], -_WORTH.get(theme, THEMES[theme]), commit.record, theme, change)
            for commit in period.notable
            for theme, changes in self._themes(commit).items()
            if theme not in ("moved", "comment", "restored")
            for change in changes[:_MOST_IN_A_THEME]
        ]
        for *_, record, theme, change in sorted(found, key=lambda row: row[:2])[:_MOST_CONSIDERED]:
            text = bare_entry(change.after or change.before or "")
            # A template's words tell nothing about this agent, unless it gave them up.
            is_template = change.kind == ADDED and any(map(is_stock, Document(text).content))
            if not is_template and text not in self._silenced and self._is_news(text):
                return Chapter(period, score, record, theme, text)
        if self._agent is None and period.latest:
            return Chapter(period, score, period.latest, None, period.latest.subject)
        return Chapter(period, score, None, None, "")


def _weight(theme: str, changes: Sequence[StatementChange]) -> float:
    in_soul = any(change.role == SOUL for change in changes)
    return float(_TURNS[theme] * min(len(changes), 4) ** 0.5 * (2 if in_soul else 1))


def _loss_weight(touch: Touch) -> int:
    """A checklist or a note on one topic is rewritten in the course of work."""
    if touch.role == SOUL and touch.name.upper().endswith("SOUL.MD"):
        return _SOUL_LOSS_WEIGHT
    is_core = touch.role == SOUL or touch.name.rpartition("/")[2] in _CORE_FILES
    return _LOSS_WEIGHT if is_core else _LEAST_TURN


def _is_label(change: StatementChange) -> bool:
    return (change.after or change.before or "").rstrip("*").endswith((":", "："))


def _is_advice(text: str) -> bool:
    advice = read_advice(text)
    return is_binding(text) or bool(advice.unwanted or advice.guarded)


def _spoken(document: Document) -> str:
    """A file's first sentences as one text, without its headings, stamps and code."""
    said = (item for item in document.content if item.form != CODE)
    texts = (text for text in as_prose(said) if not _STAMP_LINE.match(text))
    return excerpt(" ".join(islice(texts, 40)), _LONGEST_WORDS)
