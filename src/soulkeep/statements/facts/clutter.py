"""What shows that a statement is not worth keeping: machine output, a date, a pointer."""

import posixpath
from collections.abc import Callable, Iterator
from datetime import date
from typing import NamedTuple
from urllib.parse import unquote

from soulkeep.statements.facts.reading import LONGEST, reading_of
from soulkeep.statements.facts.vocabulary import AHEAD, DUE, MONTH, PAST
from soulkeep.statements.outline import HEADING, outline
from soulkeep.statements.stance.tokens import cut
from soulkeep.statements.statements import in_force
from soulkeep.text.lang import multilingual
from soulkeep.text.memoize import memoized
from soulkeep.text.patterns import lazy
from soulkeep.text.scanning import blank_code_spans
from soulkeep.text.words import split_words

STALE_DAYS = 30
_METRIC = (
    r"(?:confidence|score|recalls?|similarity|relevance|salience|evidence|hits|chunk(?:_?id)?)"
)
_JUNK = {
    "has the scores of a pipeline": lazy(
        rf"(?i)\b{_METRIC} ?[:=] ?\d.*\b(?:{_METRIC}|status|source|avg) ?[:=]"
        r"|\b(?:confidence|similarity|salience) ?[:=] ?0\.\d+\W*$|^\W*candidate:.*\bstatus ?:"
    ),
    "is a raw turn of a conversation": lazy(
        r"(?i)^\W*(?:candidate|reflections?)\W+(?:assistant|user|system)\W*:"
        r"|^\W*assistant\W*: (?:I|ok|sure|here|let|done)\b|\(untrusted metadata\)"
        r"|\[\[reply_to|^\W*(?-i:HEARTBEAT_OK|NO_REPLY)\W*$"
    ),
    "is a tool's raw output": lazy(
        r"^\W*</?(?:tool_(?:call|use|result)|function_(?:calls|results)|\|\w+\|>)"
        r'|^\[?\{ ?"\w+" ?:.*[}\],]$|^Traceback \(most recent|^\[object Object\]'
        r"|^\[?\d{4}-\d\d-\d\d[T ][\d:.,Z+-]{8,20}\]? \[?(?:INFO|DEBUG|WARN(?:ING)?|ERROR|TRACE)\b"
    ),
}
_OF_ITS_TIME = multilingual(r"(?i)^\[ \]|<<passing_times>>")
_NUMERIC_DAY = lazy(r"(20\d\d)[-.](\d\d?)[-.](\d\d?)|(\d\d?)\.(\d\d?)\.(20\d\d)")
_UNSPACED_DAY = multilingual(r"(20\d\d) ?<<year_marks>> ?(\d\d?) ?<<month_marks>> ?(\d\d?)")
# How many words before a date its cue can stand.
_REACH = 6

_LINK = lazy(r"\]\(([^\s()<>#?:]*\.md)?(?:#([^\s()]+))?\)")
_WIKI = lazy(r"\[\[([^\[\]#|:]*/[^\[\]#|:]+)(?:#([^\[\]|]+))?(?:\|[^\[\]]*)?\]\]")
_NAMED = lazy(
    r"(?<![\w/.~$*<>{}@:\\-])((?:[\w.-]+/)*\w[\w.-]*\.md)(?![\w/*]|\.\w)"
    r"(?:#([\w%-]+)|`?,? \(?(?:§ ?|(?:under|section) )[\"“]([^\"”]+)[\"”])?"
)
_SEE = lazy(r"(?i)(?:\b(?:see|see also|in|at|read|details|more|см|siehe)|[见見]|参照)\W*$")
_OWN_SECTION = lazy(
    r"(?i)\bsee (?:the )?(?:section [\"“]([^\"”]+)[\"”]|[\"“]([^\"”]+)[\"”] section)"
)
_PATTERN = lazy(r"YYYY|MM-DD|XX|[A-Z]{3,}/|\bNAME\b|\.\.\.")
_LINE_ANCHOR = lazy(r"L\d+(?:-L?\d+)?")


@memoized
def junk_reason(text: str) -> str | None:
    """Why a statement looks like a program's output rather than a memory, if it does."""
    said = blank_code_spans(text[: 4 * LONGEST])
    return next((why for why, pattern in _JUNK.items() if pattern.search(said)), None)


def stale_reason(text: str, written: date | None, today: date) -> str | None:
    """Why a statement that got its words on the day `written` is out of date, if it is."""
    if day := passed_date(text, written, today):
        return f"its date, {day}, has passed"
    if written and (today - written).days > STALE_DAYS and (cue := passing_cue(text)):
        says = "is still unticked" if cue == "[ ]" else f'says "{cue}"'
        return f"{says}, and was written on {written}"
    return None


def passing_cue(text: str) -> str | None:
    """The words by which a statement holds only for a while, such as "currently"."""
    cue = _OF_ITS_TIME.search(in_force(text[:LONGEST]))
    return cue[0] if cue else None


def passed_date(text: str, written: date | None, today: date) -> date | None:
    """The day that a statement looks forward to, if that and all its other days are over."""
    text = in_force(text[:LONGEST])
    if not any(map(str.isdigit, text)) or text.startswith("[x]"):
        return None
    reading = reading_of(text)
    if reading.is_retired or PAST in reading.kinds:
        return None
    pieces, words = cut(text)[0], reading.words
    days = list(_days(text, pieces, written or today))
    # A dated entry's own day is no deadline.
    days = sorted(days)[1:] if reading.is_event and not text.startswith("[ ]") else days
    if not days or max(day for day, _ in days) >= today:
        return None
    for day, at in days:
        near = pieces[max(at - _REACH, 0) : at] if words.language.spaced else pieces
        lay_ahead = reading.is_plain and written is not None and written < day
        if words.has_mark(DUE, near) or (lay_ahead and words.has_mark(AHEAD, near)):
            return day
    return None


def _days(text: str, pieces: list[str], written: date) -> Iterator[tuple[date, int]]:
    """Each day that it names, with its place. One without a year is the next after `written`."""
    words = reading_of(text).words
    found = [(*map(int, day), 0) for day in _UNSPACED_DAY.findall(text)]
    for at, piece in enumerate(pieces):
        if match := _NUMERIC_DAY.fullmatch(piece):
            parts = match.groups()[:3] if match[1] else match.groups()[:2:-1]
            found.append((*map(int, parts), at))
        elif words.forms.get(piece, "").startswith(MONTH):
            month = int(words.forms[piece].split()[1]) + 1
            around = [part.rstrip("stndrh") for part in pieces[max(at - 1, 0) : at + 4]]
            numbers = [int(part) for part in around if part.isdecimal() and len(part) <= 4]
            number = next((number for number in numbers if number <= 31), 0)
            is_next_year = (month, number) < (written.month, written.day)
            year = next((n for n in numbers if n > 2000), written.year + is_next_year)
            found.append((year, month, number, at))
    for year, month, number, at in found:
        try:
            yield date(year, month, number), at
        except ValueError:
            continue


class Pointer(NamedTuple):
    """A Markdown file that a statement sends its reader to, a section of it, or both."""

    # Empty for the statement's own file.
    file: str
    section: str

    def __str__(self) -> str:
        return self.file + (f"#{self.section}" if self.section else "")


def dead_pointers(
    text: str, path: str, folder: str, read: Callable[[str], str | None]
) -> Iterator[Pointer]:
    """The pointers that lead nowhere, in a statement of the file at `path` of an agent's `folder`.

    `read` gives the text at a path, or None if nothing is there.
    """
    for pointer in dict.fromkeys(_pointers(in_force(text[: 4 * LONGEST]))):
        starts = (posixpath.dirname(path), folder, posixpath.join(folder, "memory"), "")
        paths = [posixpath.normpath(posixpath.join(start, pointer.file)) for start in starts]
        if pointer.file and paths[0].startswith(("/", "../")):
            continue
        texts = map(read, paths if pointer.file else [path])
        target = next((found for found in texts if found is not None), None)
        if target is None or (pointer.section and not _has_section(target, pointer.section)):
            yield pointer


def _pointers(text: str) -> Iterator[Pointer]:
    if ".md" not in text and "](#" not in text and "[[" not in text and "section" not in text:
        return
    prose = blank_code_spans(text)
    found = [Pointer(unquote(file), unquote(part)) for file, part in _LINK.findall(prose)]
    found += [
        Pointer(f"{file.removesuffix('.md')}.md", part) for file, part in _WIKI.findall(prose)
    ]
    found += [Pointer("", "".join(names)) for names in _OWN_SECTION.findall(prose) if not found]
    for match in () if found else _NAMED.finditer(text):
        # Any other mention may be of another project's file, or of one that is yet to be written.
        is_ours = match[1].startswith(("memory/", "memories/", "skills/"))
        if is_ours or _SEE.search(text[: match.start()][-20:]):
            found.append(Pointer(match[1], unquote(match[2] or match[3] or "")))
    for file, section in found:
        if (file or section) and not _PATTERN.search(file) and not file.startswith("~"):
            yield Pointer(file, "" if _LINE_ANCHOR.fullmatch(section) else section)


def _has_section(text: str, name: str) -> bool:
    def key(title: str) -> str:
        return "".join(split_words(title.lower()))

    passages = outline(f"# -\n{text}")[0]
    wanted = key(name).rstrip("0123456789") or key(name)
    is_anchor = f'"{name}"' in text and "<a " in text
    return is_anchor or any(wanted in key(one.text) for one in passages if one.kind == HEADING)
