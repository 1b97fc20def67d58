"""Reviewers' findings: reading them, checking their quotations, and grouping them into issues."""

import hashlib
import json
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.limits import MESSAGE_BYTES
from soulkeep.rules.message import one_line
from soulkeep.statements.pairing import likeness, topic_words
from soulkeep.tasks import store
from soulkeep.tasks.model import Details, Remark, Task
from soulkeep.tasks.personas import Persona, known_personas
from soulkeep.tasks.work import MOST_FILES, TaskFiles
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import excerpt
from soulkeep.text.secrets import mask
from soulkeep.workspace.workspace import Workspace

_OPENING = lazy(r'\{\s*+"|\[\s*+\{')
_NOTHING_FOUND = lazy(r"(?m)^\s?\[\]\s?$")
# Each false start costs a pass over the text.
_MOST_FALSE_STARTS = 200
_FORM = 'Give {"reviewer": NAME, "findings": [{"path", "line", "quote", "issue"}]}.'
_SURROUNDINGS, _MOST_PLACES = 40, 1000
_MARGIN = lazy(r"(?:(\d++) )?(?:[+-] )?(?=\S)")
_MOST_REMARKS, _LONGEST_QUOTE, _LONGEST_ISSUE = 500, 2000, 600
ESCALATED, OPEN, ANSWERED, FIXED = STATES = ("escalated", "open", "answered", "fixed")

_NEARBY_LINES, _ALIKE, _RELATED = 3, 0.5, 0.2


class Reply(NamedTuple):
    """One reviewer's findings as given, so not yet known to be well formed."""

    reviewer: str | None
    findings: list[Any]


def read_replies(text: str) -> list[Reply]:
    """Find the JSON replies in a model's output, whatever text stands around them."""
    if len(text) > MESSAGE_BYTES:
        raise SoulkeepError("the findings are over the limit of 1 MiB")
    replies = [reply for value in _values(text) for reply in _replies(value)]
    if not replies and _NOTHING_FOUND.search(text):
        return [Reply(None, [])]
    if not replies:
        raise SoulkeepError("the reply holds no findings in JSON", _FORM)
    return replies


def _values(text: str) -> Iterator[Any]:
    decoder, position, false_starts = json.JSONDecoder(strict=False), 0, 0
    while false_starts < _MOST_FALSE_STARTS and (opening := _OPENING.search(text, position)):
        try:
            value, position = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError) as error:
            # Taking the pieces of a reply that was cut short would lose findings unseen.
            if text[opening.end() :][:40].lstrip('" \n').startswith(('reviewer"', 'findings"')):
                raise SoulkeepError(f"the findings are not valid JSON: {error}", _FORM) from error
            position, false_starts = opening.start() + 1, false_starts + 1
        else:
            yield value


def _replies(value: Any) -> Iterator[Reply]:
    if isinstance(value, dict) and isinstance(value.get("reviews"), list):
        value = value["reviews"]
    for item in value if isinstance(value, list) else [value]:
        if not isinstance(item, dict):
            continue
        reviewer = item.get("reviewer") if isinstance(item.get("reviewer"), str) else None
        if isinstance(item.get("findings"), list):
            yield Reply(reviewer, item["findings"])
        elif "quote" in item or "issue" in item:
            yield Reply(reviewer, [item])


class QuotedRange(NamedTuple):
    """Where a quotation is, by offset and by line."""

    start: int
    end: int
    first_line: int
    last_line: int


class QuotableText:
    """A text in which quotations are found, however their white space differs."""

    def __init__(self, text: str) -> None:
        pieces = [" ".join([*line.split(), ""]) for line in text.split("\n")]
        self._text = "".join(pieces)
        self._starts = [0, *accumulate(map(len, pieces))]

    def count(self, quote: str) -> int:
        return self._text.count(quote)

    def at(self, quote: str, line: int) -> QuotedRange | None:
        """Where the quotation runs over this line."""
        if not 0 < line < len(self._starts):
            return None
        earliest = max(self._starts[line - 1] - len(quote) + 1, 0)
        start = self._text.find(quote, earliest, self._starts[line] + len(quote) - 1)
        return self._place(start, quote) if start >= 0 else None

    def everywhere(self, quote: str) -> list[QuotedRange]:
        """Find each place of a quotation, up to a limit."""
        places: list[QuotedRange] = []
        start = self._text.find(quote)
        while start >= 0 and len(places) < _MOST_PLACES:
            places.append(self._place(start, quote))
            start = self._text.find(quote, start + len(quote))
        return places

    def surroundings(self, place: QuotedRange) -> str:
        """Tells this occurrence from the others after its line number has changed."""
        around = self._text[max(place.start - _SURROUNDINGS, 0) : place.end + _SURROUNDINGS]
        return hashlib.sha256(around.encode("utf-8", "replace")).hexdigest()[:12]

    def _place(self, start: int, quote: str) -> QuotedRange:
        end = start + len(quote)
        lines = (bisect_right(self._starts, offset) for offset in (start, end - 1))
        return QuotedRange(start, end, *lines)


class DiscardedFinding(NamedTuple):
    """A finding that was not recorded, and why."""

    reviewer: str
    place: str
    why: str


def record_replies(
    workspace: Workspace, task: Task, replies: list[Reply], speaker: str | None
) -> list[DiscardedFinding]:
    """Store each finding whose quotation is where it says. Returns the others."""
    known, thrown_out = known_personas(workspace), []
    with store.changing_details(workspace, task.id) as details:
        intake = _Intake(TaskFiles(workspace, task, details), task, details)
        for reply in replies:
            for found in reply.findings[:_MOST_REMARKS] or [None]:
                fields = found if isinstance(found, dict) else {}
                name = str(speaker or fields.get("reviewer") or reply.reviewer or "")
                if persona := _persona_named(known, name):
                    details.reviewers = list(dict.fromkeys([*details.reviewers, persona.name]))
                    why = intake.take(persona.name, fields) if reply.findings else None
                else:
                    why = f"`reviewer` must be one of {', '.join(known)}"
                if why:
                    place = ":".join(str(fields[key]) for key in ("path", "line") if key in fields)
                    thrown_out.append(DiscardedFinding(excerpt(name, 40), excerpt(place, 120), why))
    return thrown_out


def _persona_named(known: dict[str, Persona], name: str) -> Persona | None:
    """A model may well sign as "Rich Hickey" or "hickey (simplicity)"."""
    fitting = known.keys() & set(name.lower().replace("(", " ").split())
    return known.get(fitting.pop() if len(fitting) == 1 else name.strip().lower())


class _Intake:
    def __init__(self, material: TaskFiles, task: Task, details: Details) -> None:
        self._material = material
        self._task = task
        self._remarks = details.remarks
        self._texts: dict[tuple[str, bool], QuotableText] = {}

    def take(self, reviewer: str, fields: dict[str, Any]) -> str | None:
        """Why the finding is thrown out, if it is."""
        cited = fields.get("path", fields.get("file"))
        quote, issue = fields.get("quote"), fields.get("issue")
        number = str(fields.get("line")).partition("-")[0].strip().removesuffix(".0")
        if not (isinstance(cited, str) and isinstance(quote, str) and isinstance(issue, str)):
            return "it needs `path`, `line`, `quote` and `issue`"
        quote, issue = one_line(mask(quote)), excerpt(issue, _LONGEST_ISSUE)
        if not (number.isdecimal() and len(number) < 10 and quote and issue):
            return "it needs a line number, a quotation and an issue"
        if len(quote) > _LONGEST_QUOTE:
            return f"the quotation is over {_LONGEST_QUOTE:,} characters"
        if not (path := self._material.path_from(cited, self._task.workspace)):
            return "the path is not a text file of this repository or of the task"
        removed = fields.get("removed") is True and path in self._material.paths
        if (path, removed) not in self._texts:
            read = self._material.before if removed else self._material.now
            self._texts[path, removed] = QuotableText(read(path) or "")
        text = self._texts[path, removed]
        if not text.at(quote, int(number)):
            # It may be copied with the number and sign that the brief puts in front.
            margin = _MARGIN.match(quote)
            quote = quote[margin.end() :] if margin and margin[1] in (None, number) else quote
        if not (place := text.at(quote, int(number))):
            return f'"{excerpt(quote, 80)}" is not at that line'
        remark = Remark(
            f"F{len(self._remarks) + 1}",
            reviewer,
            path,
            place.first_line,
            quote,
            issue,
            removed,
            text.count(quote),
            text.surroundings(place),
        )
        if any(_gist(other) == _gist(remark) for other in self._remarks):
            return None
        if len(self._remarks) >= _MOST_REMARKS:
            return f"the task already has {_MOST_REMARKS} findings"
        self._remarks.append(remark)
        return None


def _gist(remark: Remark) -> tuple[str, ...]:
    return remark.reviewer, remark.path, remark.quote, remark.surroundings, remark.issue


class Issue(NamedTuple):
    """The remarks about one place, and whether that is open, escalated, answered or fixed."""

    state: str
    path: str
    line: int
    remarks: list[Remark]

    @property
    def id(self) -> str:
        return self.remarks[0].id

    @property
    def reviewers(self) -> list[str]:
        return list(dict.fromkeys(remark.reviewer for remark in self.remarks))

    @property
    def answer(self) -> str | None:
        return next((remark.answer for remark in reversed(self.remarks) if remark.answer), None)


class _Located(NamedTuple):
    remark: Remark
    path: str
    place: QuotedRange


def issues_of(material: TaskFiles, remarks: Sequence[Remark]) -> list[Issue]:
    """Group remarks into issues, worst first. Text that comes back reopens a fixed one."""

    @cache
    def text_of(path: str, old: bool = False) -> QuotableText:
        return QuotableText((material.before(path) if old else material.now(path)) or "")

    def locate(remark: Remark) -> _Located | None:
        paths = [remark.path]
        if remark.removed:
            is_back = text_of(remark.path).count(remark.quote) >= remark.occurrences
            place = None if is_back else _find(text_of(remark.path, True), remark)
            return place and _Located(remark, remark.path, place)
        if not material.exists(remark.path):
            # Renaming a file fixes nothing in it.
            paths = [path for path in material.paths[:MOST_FILES] if material.before(path) is None]
        places = ((path, _find(text_of(path), remark)) for path in paths)
        return next((_Located(remark, path, place) for path, place in places if place), None)

    groups: list[list[_Located]] = []
    fixed: dict[tuple[str, int], list[Remark]] = {}
    for remark in remarks:
        if (found := locate(remark)) is None:
            fixed.setdefault((remark.path, remark.line), []).append(remark)
        elif group := next((g for g in groups if any(_is_same(found, old) for old in g)), None):
            group.append(found)
        else:
            groups.append([found])
    issues = [*map(_issue, groups), *(Issue(FIXED, *at, gone) for at, gone in fixed.items())]
    return sorted(issues, key=lambda issue: STATES.index(issue.state))


def _find(text: QuotableText, remark: Remark) -> QuotedRange | None:
    places = text.everywhere(remark.quote)
    if exact := [place for place in places if text.surroundings(place) == remark.surroundings]:
        places = exact
    elif text.count(remark.quote) < remark.occurrences:
        return None
    return min(places, key=lambda place: abs(place.first_line - remark.line), default=None)


def _is_same(found: _Located, other: _Located) -> bool:
    """The same text quoted, or text close by with the fault put in much the same words."""
    if found.path != other.path or found.remark.removed != other.remark.removed:
        return False
    a, b = found.place, other.place
    lines = min(a.last_line, b.last_line) - max(a.first_line, b.first_line) + 1
    if lines <= -_NEARBY_LINES:
        return False
    longer = max(a.last_line - a.first_line, b.last_line - b.first_line) + 1
    if a.start < b.end and b.start < a.end and 2 * lines >= longer:
        return True
    alike = likeness(topic_words(found.remark.issue), topic_words(other.remark.issue))
    return alike >= (_RELATED if lines > 0 else _ALIKE)


def _issue(group: list[_Located]) -> Issue:
    remarks = [found.remark for found in group]
    answered = {remark.reviewer for remark in remarks if remark.answer}
    waiting = {remark.reviewer for remark in remarks} - answered
    state = ESCALATED if len(waiting) > 1 else ANSWERED if answered else OPEN
    return Issue(state, group[0].path, group[0].place.first_line, remarks)
