"""The page that every text and Markdown report is written to.

Only the page wraps and paints. It also keeps users' text as text: it masks secrets, spells out
control characters, and escapes what Markdown or a CI runner would act on.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from soulkeep.text.patterns import lazy
from soulkeep.text.safe import printable
from soulkeep.text.secrets import mask

# A piece of text and its tone: "bad", "warn", "good", "strong", "dim" or "".
Span = tuple[str, str]
Paint = Callable[[str, str], str]

# The tones of words that a rewording took out and put in, and their marks where there is no colour.
GONE, NEW = "bad", "good"
_MARKERS = {"": "{}", GONE: "[-{}-]", NEW: "{{+{}+}}"}
_TAGS = {"": "{}", GONE: "<del>{}</del>", NEW: "<ins>{}</ins>"}
# Unchanged text that is kept on each side of a change.
_CONTEXT = 70
# With more, the old and the new wording are easier to read apart.
_MOST_MARKS_IN_ONE = 6
_COMMAND = "`git "

_MARKDOWN_SPECIAL = lazy(r"[\\`*_\[\]|~#!$]")
# Entities also keep a forge from making links and mentions.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "&#64;&#8203;"})
# A forge finds `#12` and `GH-12` in the rendered text, so only a character between them helps.
_REFERENCE = lazy(r"(?i)(\\#|\bgh-)(?=\d)")
_WWW = lazy(r"(?i)(?<=www)\.")
_BOLD = lazy(r"\*\*(?=[^\s/])([^*]++)(?<=[^\s/])\*\*")
# Emphasis that spans two sentences leaves half of its marks in each.
_HALF_BOLD = lazy(r"(?<!\S)\*\*(?=[^\s/])|(?<=[^\s/])\*\*(?![\w/])")
_OUTER_ITALICS = lazy(r"\A[_*](?=[^\s_*./])|(?<=[^\s_*/])[_*]\Z")
# GitHub takes `::` at the start of a line, and the older `##[` anywhere; Azure takes `##vso[`.
_LEADING_COLONS = lazy(r"^([^\w!-~]*+):(?=[^\w!-~]*+:)")
_BRACKETED = lazy(r"(##(?:vso)?)\[")


class Page:
    """A report for a terminal, a hook or a model. `str(page)` is its text."""

    def __init__(self, width: int = 100, paint: Paint | None = None) -> None:
        self._width = width
        self._paint = paint or (lambda text, tone: text)
        self._lines: list[str] = []

    def __str__(self) -> str:
        return inert("\n".join(self._lines).strip("\n"))

    def gap(self) -> None:
        """Leave one blank line."""
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def heading(self, text: str, aside: str = "", top: bool = False) -> None:
        """Start a section, or with `top` the whole report."""
        self.gap()
        self.spans([(text, "strong"), (aside and f" · {aside}", "dim")])

    def paragraph(self, text: str, tone: str = "", indent: int = 0) -> None:
        """Add wrapped text."""
        margin = "  " * indent
        for line in wrap(printable(text), self._width - len(margin)):
            self._lines.append(margin + self._paint(line, tone))

    def line(self, text: str, tone: str = "", indent: int = 0) -> None:
        """Add a line that is never wrapped, so that it can be pasted or searched for."""
        self.spans([(text, tone)], indent)

    def spans(self, spans: Iterable[Span], indent: int = 0) -> None:
        """Add a line whose parts have different tones."""
        line = "".join(self._paint(printable(text), tone) for text, tone in spans if text)
        self._lines.append(line and "  " * indent + line)

    def verbatim(self, text: str, indent: int = 0) -> None:
        """Add text of several lines, each as it is."""
        for line in text.split("\n"):
            self.line(line, indent=indent)

    def item(self, depth: int, label: str, text: str, tone: str = "", most_lines: int = 0) -> None:
        """Add an entry that is wrapped beside its label, and cut short after `most_lines`."""
        label = printable(label)
        self._hang(depth, label, tone, wrap(printable(text), self._room(depth, label), most_lines))

    def more(self, text: str) -> None:
        """Say how much of a list was left out."""
        self.item(1, "…", text, "dim")

    def rewording(
        self, depth: int, label: str, before: str, after: str, tone: str = "", full: bool = True
    ) -> None:
        """Add an entry with the changed words marked. Unless `full`, what stayed is shortened."""
        spans = changed_words(*(printable(without_bold(text)) for text in (before, after)))
        if not full:
            spans = [(text if mark else _shortened(text), mark) for text, mark in spans]
        if sum(bool(mark) for _, mark in spans) <= _MOST_MARKS_IN_ONE:
            self._marked(depth, label, spans, tone)
            return
        for lead, absent in ((label, NEW), ("→".rjust(len(label)), GONE)):
            self._marked(depth, lead, [span for span in spans if span[1] != absent], tone)

    def _room(self, depth: int, label: str) -> int:
        return max(self._width - 2 * depth - len(label) - 1, 24)

    def _hang(self, depth: int, label: str, tone: str, lines: Sequence[str]) -> None:
        self._lines.append(f"{'  ' * depth}{self._paint(label, tone)} {lines[0]}".rstrip())
        self._lines += [" " * (2 * depth + len(label) + 1) + line for line in lines[1:]]

    def _marked(self, depth: int, label: str, spans: list[Span], tone: str) -> None:
        room = self._room(depth, label)
        if self._paint(" ", GONE) == " ":
            lines = wrap("".join(_MARKERS[mark].format(text) for text, mark in spans), room)
        else:
            lines = self._coloured(spans, room)
        self._hang(depth, label, tone, lines)

    def _coloured(self, spans: list[Span], room: int) -> list[str]:
        # Wrapping only drops white space, so the other characters keep their order.
        marks = (mark for text, mark in spans for character in text if not character.isspace())
        mark = ""

        def mark_of(character: str) -> str:
            nonlocal mark
            mark = mark if character.isspace() else next(marks)
            return mark

        return [
            "".join(self._paint("".join(run), tone) for tone, run in groupby(line, mark_of))
            for line in wrap("".join(text for text, _ in _spaced(spans)), room)
        ]


class MarkdownPage(Page):
    """A report as Markdown. `for_agent` escapes only tags, since an agent reads the source."""

    def __init__(self, for_agent: bool = False) -> None:
        super().__init__()
        self._escape = _escape_tags if for_agent else escape_markdown

    def __str__(self) -> str:
        return "\n".join(self._lines).strip("\n")

    @property
    def size(self) -> int:
        """Its length so far, in bytes."""
        return _bytes(self._lines)

    def gap(self) -> None:
        """Do nothing: blocks are set apart already, and a blank line would loosen a list."""

    def markup(self, markdown: str, *values: str) -> None:
        """Add a block of soulkeep's own Markdown, with each `{}` filled by an escaped value."""
        super().gap()
        self._lines += [markdown.format(*map(self._escape, values)) if values else markdown, ""]

    def heading(self, text: str, aside: str = "", top: bool = False) -> None:
        self.markup("# {}" if top else "## {}", text)
        if aside:
            self.paragraph(aside)

    def paragraph(self, text: str, tone: str = "", indent: int = 0) -> None:
        self.markup("{}" if tone in ("", "dim") else "**{}**", text)

    def spans(self, spans: Iterable[Span], indent: int = 0) -> None:
        self._lines.append(self._escape("".join(text for text, _ in spans)))

    def item(self, depth: int, label: str, text: str, tone: str = "", most_lines: int = 0) -> None:
        if most_lines:
            text = " ".join(wrap(printable(text), 120, most_lines))
        label = f"**{self._escape(label.strip())}** " if label.strip() else ""
        self._lines.append(f"{'  ' * (depth - 1)}- {label}{self._escape(text)}")

    def code(self, language: str, lines: Iterable[str]) -> None:
        """Add a fenced block. No line of it may start with a fence."""
        self.markup("\n".join([f"```{language}", *map(printable, lines), "```"]))

    def table(
        self, columns: Sequence[str], rows: Iterable[Sequence[str | list[Span]]], most_bytes: int
    ) -> int:
        """Add as many rows as keep the page within `most_bytes`, and return how many that is."""
        lines = [_row(columns), _row(["---"] * len(columns))]
        room = most_bytes - self.size - _bytes(lines)
        for row in rows:
            cells = ([(cell, "")] if isinstance(cell, str) else _spaced(cell) for cell in row)
            line = _row(map(self._tagged, cells))
            if (room := room - _bytes([line])) < 0:
                break
            lines.append(line)
        if lines[2:]:
            self.markup("\n".join(lines))
        return len(lines[2:])

    def _marked(self, depth: int, label: str, spans: list[Span], tone: str) -> None:
        self.item(depth, label, "")
        self._lines[-1] += self._tagged(spans)

    def _tagged(self, spans: Iterable[Span]) -> str:
        return "".join(_TAGS[mark].format(self._escape(text)) for text, mark in spans)


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _bytes(lines: Iterable[str]) -> int:
    return sum(len(line.encode("utf-8", "replace")) + 1 for line in lines)


def changed_words(before: str, after: str) -> list[Span]:
    """Return two wordings as one, with the words that differ in the tones GONE and NEW."""
    # Git hooks write to a page too, and never need difflib.
    from soulkeep.text.word_diff import ADDED, REMOVED, SAME, word_diff

    tones = {SAME: "", REMOVED: GONE, ADDED: NEW}
    return [(text, tones[kind]) for kind, text in word_diff(before, after)]


def _spaced(spans: Sequence[Span]) -> Iterator[Span]:
    """Yield the spans with a space between words that went and those that replace them."""
    for at, span in enumerate(spans):
        if at and (spans[at - 1][1], span[1]) == (GONE, NEW):
            yield " ", ""
        yield span


def _shortened(text: str) -> str:
    if len(text) < 3 * _CONTEXT:
        return text
    head, tail = text[:_CONTEXT], text[-_CONTEXT:]
    return f"{head.rpartition(' ')[0] or head} … {tail.partition(' ')[2] or tail}"


def escape_markdown(text: str) -> str:
    """Escape text so that a forge shows it as it is, with no link, mention or formatting."""
    escaped = _MARKDOWN_SPECIAL.sub(r"\\\g<0>", printable(text)).translate(_ENTITIES)
    escaped = _REFERENCE.sub(r"\1&#8203;", _WWW.sub("&#46;", escaped))
    escaped = escaped.replace("://", ":&#47;/").replace("::", ":&#58;")
    escaped = re.sub(r"^( *\d*)([-+=.)])(?=[-= ]|$)", r"\1\\\2", escaped)
    # Four spaces would start a code block.
    return f"&#32;{escaped[1:]}" if escaped.startswith("    ") else escaped


def _escape_tags(text: str) -> str:
    return printable(text).replace("<", "\\<").replace("\ufffd", "?")


def inert(text: str) -> str:
    """Put a backslash in whatever a CI runner would take for a command."""
    lines = _BRACKETED.sub(r"\1\\[", text).split("\n")
    return "\n".join(_LEADING_COLONS.sub(r"\1:\\", line) for line in lines)


def inert_json(text: str) -> str:
    """Escape what a CI runner would take for a command, leaving each JSON value as it is."""
    return _BRACKETED.sub(r"\1\\u005b", text)


def wrap(text: str, width: int, most_lines: int = 0) -> list[str]:
    """Break text into lines of `width` cells. Past `most_lines`, the last ends in an ellipsis."""
    lines: list[str] = []
    for line in _lines(text, width):
        if len(lines) == most_lines > 0:
            return [*lines[:-1], lines[-1][:-1].rstrip() + "…"]
        lines.append(line)
    return lines or [""]


def _lines(text: str, width: int) -> Iterator[str]:
    """Broken at spaces, or anywhere in Chinese and Japanese, whose characters are twice as wide."""
    start = 0
    while start < len(text):
        end = _fitting(text, start, width)
        if end < len(text) and text[end] != " " and _cells(text[end]) == 1:
            space = text.rfind(" ", start, end)
            end = space if space > start + (end - start) // 3 else end
        # A command is pasted, so it stays on one line however long it is.
        opening = text.rfind(_COMMAND, start, end + len(_COMMAND) - 1)
        if opening >= 0 and (closing := text.find("`", opening + 1)) >= end:
            end = opening if opening > start else closing + 1
        yield text[start:end].rstrip()
        start = end
        while start < len(text) and text[start].isspace():
            start += 1


def _fitting(text: str, start: int, width: int) -> int:
    """Where a line that begins at `start` has to end."""
    if text[start : start + width].isascii():
        return min(start + width, len(text))
    for position in range(start, len(text)):
        width -= _cells(text[position])
        if width < 0:
            return position
    return len(text)


def _cells(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def without_bold(text: str) -> str:
    """Return the text without Markdown's marks for bold."""
    if "**" not in text:
        return text
    # The marks can have stood inside a secret.
    bare = text.replace("**", "")
    if (masked := mask(bare)) != bare:
        return masked
    return _HALF_BOLD.sub("", _BOLD.sub(r"\1", text))


def without_emphasis(text: str) -> str:
    """Return a quotation without bold, and without italics around the whole."""
    return _OUTER_ITALICS.sub("", without_bold(text).strip())
