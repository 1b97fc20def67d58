"""What `log` prints by default: the verdict and the growth story, in at most 70 lines."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from soulkeep.history.proving import PROVEN, RETRACTED, STATED
from soulkeep.history.record import REPAIRED, Record
from soulkeep.history.selection import spoken
from soulkeep.insight.growth import Growth, SoulDistance
from soulkeep.insight.story import FAILED, HELD, UNTESTED, Chapter, Story, ToldLesson, TurningPoint
from soulkeep.insight.verdict import ADVICE, Verdict
from soulkeep.report.log import (
    drift_commits,
    drift_summary,
    from_difference,
    look_of,
    soul_summary,
    write_models,
    write_title,
)
from soulkeep.report.page import MarkdownPage, Page, without_emphasis
from soulkeep.report.score import tone_of
from soulkeep.report.verdict import write_verdict
from soulkeep.text.fold import statement_key
from soulkeep.text.lines import shortened
from soulkeep.text.safe import count
from soulkeep.workspace.paths import ROOT

MOST_LINES = 70
_LABEL_WIDTH = 10
_CLAIM_LOOK = {
    PROVEN: ("proven", "✓", "good"),
    STATED: ("not proven", "?", "warn"),
    RETRACTED: ("retracted", "-", "dim"),
}


class _Room(NamedTuple):
    """How many entries each part may have, and how many lines a quotation."""

    attention: int
    turns: int
    lessons: int
    quote_lines: int
    own_lines: int
    chapters: int = 14


# From the most generous to the least. The first that fits is used.
_ROOMS = (
    _Room(5, 5, 6, 2, 4),
    _Room(4, 4, 5, 2, 3),
    _Room(3, 3, 4, 2, 3),
    _Room(3, 4, 4, 1, 3),
    _Room(3, 3, 3, 1, 2),
    _Room(2, 2, 2, 1, 2),
    _Room(1, 1, 2, 1, 1),
    _Room(1, 1, 1, 1, 1, 8),
    _Room(1, 1, 1, 1, 1, 3),
)
_FATES = {FAILED: ("✗", "bad"), HELD: ("✓", "good"), UNTESTED: ("·", "dim")}
_LESSON_TITLES = {
    FAILED: ("Lessons that did not hold", ""),
    HELD: ("Lessons that held", "no repeat is among its recorded corrections"),
    UNTESTED: ("Lessons it keeps", "no record shows yet whether they held"),
}


def story_text(
    new_page: Callable[[], Page], story: Story, growth: Growth, verdict: Verdict, name: str
) -> str:
    """Return the story with as much as fits in MOST_LINES lines."""
    ending = new_page()
    ending.item(1, "…", "Add `--all` for every change, or `--by week` for a timeline.", "dim")
    last_lines = ["", *str(ending).split("\n")]
    for room in _ROOMS:
        page = new_page()
        _Writer(page, growth, room).write(story, verdict, name)
        lines = str(page).split("\n")
        if len(lines) + len(last_lines) <= MOST_LINES:
            break
    return "\n".join(lines[: MOST_LINES - len(last_lines)] + last_lines)


class _Writer:
    def __init__(self, page: Page, growth: Growth, room: _Room) -> None:
        self._page, self._growth, self._room = page, growth, room

    def write(self, story: Story, verdict: Verdict, name: str) -> None:
        page, growth = self._page, self._growth
        write_title(page, growth, name)
        # More than one note would only push the story down.
        urgent = sum(entry.level != ADVICE for entry in verdict.attention)
        most = min(self._room.attention, urgent + 1)
        write_verdict(page, verdict, most, brief=True, compared=verdict.differs_in_grade)
        # These stand high, so that they are never what is cut.
        for caveat in growth.caveats[: self._room.attention]:
            page.item(1, "! Not seen:", caveat, "warn", 2)
        if rest := len(growth.caveats[self._room.attention :]):
            page.more(f"and {rest:,} more not seen")
        if not growth.periods:
            page.gap()
            page.paragraph("No commit matches.")
            return
        self._souls(story.souls)
        self._turning_points(story.turning_points)
        write_models(page, growth, min(self._room.turns, 3))
        self._lessons(story.lessons)
        self._work()
        self._own_words(story)
        self._chapters(story.chapters)

    def _heading(self, title: str, aside: str = "") -> None:
        # In Markdown, an aside would cost two more lines.
        if aside and isinstance(self._page, MarkdownPage):
            title, aside = f"{title} · {aside}", ""
        self._page.heading(title, aside)

    def _quote(self, depth: int, label: str, text: str, tone: str = "dim") -> None:
        self._page.item(depth, label, without_emphasis(text), tone, self._room.quote_lines)

    def _day(self, day: str) -> str:
        return spoken(day, year=day[:4] != self._growth.last.day[:4])

    def _stamp(self, record: Record) -> str:
        return f"{self._day(record.day):>6} {record.id[:7]}"

    def _whose(self, workspace: str) -> str:
        is_one_of_many = len(self._growth.scores) > 1 and workspace != ROOT
        return f"[{workspace}] " * is_one_of_many

    def _souls(self, souls: Sequence[SoulDistance]) -> None:
        page = self._page
        if souls:
            soul = souls[0]
            first = f"{soul.path} since {self._day(soul.first.day)}, {soul.first.id[:7]}"
            self._heading("The soul, then and now", first)
            if soul.opening_then == soul.opening_now:
                self._quote(1, "still", soul.opening_now)
            else:
                self._quote(1, "then ", soul.opening_then)
                self._quote(1, "now  ", soul.opening_now)
            for label, text, opening, tone in (
                ("gone ", soul.most_missed, soul.opening_then, "warn"),
                ("new  ", soul.most_telling, soul.opening_now, "good"),
            ):
                if text and statement_key(text) not in statement_key(opening):
                    self._quote(1, label, text, tone)
            page.item(1, "     ", soul_summary(soul), most_lines=2)
        if others := souls[1:]:
            shares = (f"{soul.path} {soul.kept / soul.statements_then:.0%}" for soul in others)
            self._quote(1, "also ", f"unchanged in the other souls: {', '.join(shares)}")
        if drift := self._growth.drift:
            if not souls:
                self._heading("Slow drift")
            more = f", and {count(len(drift) - 1, 'other')} too" * (len(drift) > 1)
            worst = drift[0]
            self._quote(1, "drift", f"{worst.path}: {without_emphasis(worst.before)}", "bad")
            self._quote(1, "     ", f"{drift_summary(worst)} ({drift_commits(worst)}){more}")

    def _turning_points(self, points: Sequence[TurningPoint]) -> None:
        if points:
            self._heading("Turning points")
        for point in sorted(
            points[: self._room.turns], key=lambda at: (at.record.day, at.record.time)
        ):
            record, change = point.record, point.change
            label, tone = look_of(point.theme)
            title = f"{shortened(record.subject, 60)}  ({point.path})"
            self._page.item(1, self._stamp(record), title, "strong", 1)
            if not change:
                mended = point.loss and point.loss.how == REPAIRED and point.loss.by
                end = f"; repaired in {mended[:7]}" if mended else ""
                rows = [(label, f"{point.path} {point.effect}{end}", tone)]
            elif change.before and change.after:
                before, after = from_difference(change.before, change.after, 50)
                rows = [(label, before, tone), ("  now", after, "dim")]
            else:
                rows = [(label, change.after or change.before or "", tone)]
            for label, text, tone in [*rows, ("  why", point.reason.text, "dim")]:
                self._quote(2, label.ljust(_LABEL_WIDTH), text, tone)

    def _lessons(self, lessons: Sequence[ToldLesson]) -> None:
        by_fate = {fate: [told for told in lessons if told.fate == fate] for fate in _FATES}
        left = self._room.lessons
        if not lessons:
            self._heading("Lessons", "none found that it wrote in this time and still keeps")
        for fate, told in by_fate.items():
            # Those that failed leave a place for one that held.
            most = left - (fate == FAILED and bool(by_fate[HELD]))
            shown = told[: max(most, fate != UNTESTED)]
            if shown:
                self._heading(*_LESSON_TITLES[fate])
            for lesson in shown:
                self._lesson(lesson)
            if fate != UNTESTED and (rest := len(told) - len(shown)):
                self._page.more(f"and {rest:,} more (`--json` has them)")
            left -= len(shown)

    def _lesson(self, lesson: ToldLesson) -> None:
        mark, tone = _FATES[lesson.fate]
        day = f" {self._day(lesson.day):>6}" if lesson.day else ""
        self._quote(
            1, mark + day, self._whose(lesson.workspace) + without_emphasis(lesson.text), tone
        )
        if lesson.mistake and lesson.fate == HELD:
            times = count(len(lesson.mistake.corrections), "time")
            since = count(lesson.days_worked, "working day")
            self._quote(2, " ", f"corrected {times} before, and not in {since} since")
        elif lesson.mistake and lesson.enforcement:
            last = f", last on {self._day(day)}" if (day := max(lesson.relapses)) else ""
            again = f"recurred {count(len(lesson.relapses), 'time')} after this lesson{last}"
            self._quote(2, " ", f"{again}: {lesson.mistake.corrections[-1].text}")
            self._quote(2, "→", remedy_for(lesson))

    def _work(self) -> None:
        periods = self._growth.periods
        # Before init, nobody was asked for a receipt.
        claims = [
            claim
            for period in periods
            for claim in period.claims
            if claim.since_init or claim.receipts
        ]
        tasks = [
            task
            for period in periods
            for commit in period.notable
            for task in commit.record.abandoned
        ]
        if claims or tasks:
            self._heading("Work")
        for status, (name, mark, tone) in _CLAIM_LOOK.items():
            if some := [claim for claim in claims if claim.status == status]:
                how_many = f"{count(len(some), 'claim')} {name}"
                latest = f"{some[0].text} ({some[0].id})"
                self._page.item(
                    1, mark, f"{how_many}{', last' * (len(some) > 1)}: {latest}", tone, 1
                )
        if left := [(claim, finding) for claim in claims for finding in claim.left_open]:
            claim, finding = left[0]
            lead = "review findings left open, last" if left[1:] else "review finding left open"
            self._page.item(1, "!", f"{lead} ({claim.id}): {finding}", "warn", 1)
        if tasks:
            more = f" (and {len(tasks) - 1:,} earlier)" * (len(tasks) > 1)
            self._quote(1, "- abandoned", tasks[0].goal + more, "warn")
            self._quote(1, "  why      ", tasks[0].reason)

    def _own_words(self, story: Story) -> None:
        for title, words in (
            ("Its latest letter", story.letter),
            ("Its self-model", story.self_model),
        ):
            if words:
                self._heading(title, f"{words.path}, {self._day(words.record.day)}")
                text = f"“{without_emphasis(words.text)}”"
                self._page.item(1, "", text, most_lines=self._room.own_lines)

    def _chapters(self, chapters: Sequence[Chapter]) -> None:
        shown = chapters[: self._room.chapters]
        self._heading("Period by period", "newest first, each with its score")
        titles = [_short(chapter.period.span.title, self._growth.last.day[:4]) for chapter in shown]
        for title, chapter in zip(titles, shown, strict=True):
            label, score = title.ljust(max(map(len, titles))), chapter.score
            label += f" {'' if score is None else score:>3} "
            kind = f"{look_of(chapter.theme)[0]}: " if chapter.theme else "· commit: "
            tone = "" if score is None else tone_of(score)
            self._page.item(1, label, kind + without_emphasis(chapter.text), tone, 1)
        if rest := len(chapters) - len(shown):
            self._page.more(f"and {count(rest, 'earlier period')}")


def _short(title: str, this_year: str) -> str:
    """A period's title with days and months in three letters, and without this year."""
    words = title.removesuffix(f" {this_year}").split()
    return " ".join(word[:3] if word.istitle() and word != "Week" else word for word in words)


def remedy_for(lesson: ToldLesson) -> str:
    """Return what was done, or can be done, about a lesson that did not hold."""
    rule = lesson.enforcement
    assert rule and lesson.mistake
    if lesson.is_enforced:
        return "a house rule now enforces it"
    if lesson.successor:
        return f"it has written a new one since: {without_emphasis(lesson.successor)}"
    if rule.fields:
        banned = ", ".join(f'"{word}"' for word in rule.words or [rule.forbid])
        return f"`soulkeep audit` has the house rule that would enforce it, by banning {banned}"
    return "no house rule follows from its words; `soulkeep audit` says what can be done"
