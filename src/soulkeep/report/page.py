"""A report's parts laid out for a terminal or as Markdown. All text given here stays text."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import groupby

from soulkeep.report.findings import Paint, inert, unpainted
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import printable
from soulkeep.text.secrets import mask
from soulkeep.text.word_diff import ADDED, REMOVED, SAME, Piece, word_diff

_MARKDOWN_SPECIAL = lazy(r"[\\`*_\[\]|~#!$]")
# Entities also keep a forge from making links and mentions.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "&#64;&#8203;"})
# A forge finds `#12` and `GH-12` in the rendered text, so only a character between them helps.
_REFERENCE = lazy(r"(?i)(\\#|\bgh-)(?=\d)")
_COMMAND = "`git "
_WWW = lazy(r"(?i)(?<=www)\.")


class Page(ABC):
    def __init__(self) -> None:
        self._lines: list[str] = []

    def __str__(self) -> str:
        return "\n".join(self._lines).strip("\n")

    def _gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append("")

    @abstractmethod
    def heading(self, text: str, aside: str = "", top: bool = False) -> None: ...

    @abstractmethod
    def paragraph(self, text: str, tone: str = "", indent: int = 0) -> None: ...

    @abstractmethod
    def item(self, depth: int, label: str, text: str, tone: str = "", most_lines: int = 0) -> None:
        """A labelled entry; `most_lines` shortens a long one."""

    def command(self, depth: int, label: str, text: str) -> None:
        """An entry that stays on one line, so that it can be pasted."""
        self.item(depth, label, text)

    def breathe(self) -> None:  # noqa: B027 - only a terminal needs it
        """Space between groups of items."""


class TextPage(Page):
    def __init__(self, width: int, paint: Paint = unpainted) -> None:
        super().__init__()
        self._width = width
        self._paint = paint

    def __str__(self) -> str:
        return inert(super().__str__())

    def heading(self, text: str, aside: str = "", top: bool = False) -> None:
        self._gap()
        aside = self._paint(f" · {printable(aside)}", "dim") if aside else ""
        self._lines.append(self._paint(printable(text), "strong") + aside)

    def paragraph(self, text: str, tone: str = "", indent: int = 0) -> None:
        margin = "  " * indent
        for line in wrap(printable(text), self._width - len(margin)):
            self._lines.append(margin + self._paint(line, tone))

    def item(self, depth: int, label: str, text: str, tone: str = "", most_lines: int = 0) -> None:
        label = printable(label)
        margin = "  " * depth + " " * (len(label) + 1)
        first, *rest = wrap(printable(text), max(self._width - len(margin), 24), most_lines)
        self._lines.append(f"{'  ' * depth}{self._paint(label, tone)} {first}".rstrip())
        self._lines += [margin + line for line in rest]

    def command(self, depth: int, label: str, text: str) -> None:
        self._lines.append(printable(f"{'  ' * depth}{label} {text}"))

    def breathe(self) -> None:
        self._gap()


class MarkdownPage(Page):
    def heading(self, text: str, aside: str = "", top: bool = False) -> None:
        self._gap()
        self._lines += [f"{'#' if top else '##'} {escape_markdown(text)}", ""]
        if aside:
            self.paragraph(aside)

    def paragraph(self, text: str, tone: str = "", indent: int = 0) -> None:
        self._gap()
        text = escape_markdown(text)
        self._lines += [f"**{text}**" if tone in ("strong", "good", "warn", "bad") else text, ""]

    def item(self, depth: int, label: str, text: str, tone: str = "", most_lines: int = 0) -> None:
        if most_lines:
            text = " ".join(wrap(printable(text), 120, most_lines))
        label = f"**{escape_markdown(label.strip())}** " if label.strip() else ""
        self._lines.append(f"{'  ' * (depth - 1)}- {label}{escape_markdown(text)}")


def escape_markdown(text: str) -> str:
    escaped = _MARKDOWN_SPECIAL.sub(r"\\\g<0>", printable(text)).translate(_ENTITIES)
    escaped = _REFERENCE.sub(r"\1&#8203;", _WWW.sub("&#46;", escaped))
    escaped = escaped.replace("://", ":&#47;/").replace("::", ":&#58;")
    escaped = re.sub(r"^( *\d*)([-+=.)])(?=[-= ]|$)", r"\1\\\2", escaped)
    # Four spaces would start a code block.
    return f"&#32;{escaped[1:]}" if escaped.startswith("    ") else escaped


def wrap(text: str, width: int, most_lines: int = 0) -> list[str]:
    """Lines of `width` terminal cells. Past `most_lines`, the last ends in an ellipsis."""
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


_BOLD = lazy(r"\*\*(?=[^\s/])([^*]++)(?<=[^\s/])\*\*")
# Emphasis that spans two sentences leaves half of its marks in each.
_HALF_BOLD = lazy(r"(?<!\S)\*\*(?=[^\s/])|(?<=[^\s/])\*\*(?![\w/])")
_OUTER_ITALICS = lazy(r"\A[_*](?=[^\s_*./])|(?<=[^\s_*/])[_*]\Z")


def without_bold(text: str) -> str:
    if "**" not in text:
        return text
    # The marks can have stood inside a secret.
    bare = text.replace("**", "")
    if (masked := mask(bare)) != bare:
        return masked
    return _HALF_BOLD.sub("", _BOLD.sub(r"\1", text))


def without_emphasis(text: str) -> str:
    """Italics around the whole go too. For a quotation, and not where wordings are compared."""
    return _OUTER_ITALICS.sub("", without_bold(text).strip())


_MARKERS = {SAME: "{}", REMOVED: "[-{}-]", ADDED: "{{+{}+}}"}
_TAGS = {SAME: "{}", REMOVED: "<del>{}</del>", ADDED: "<ins>{}</ins>"}
_TONES = {SAME: "", REMOVED: "bad", ADDED: "good"}
# Unchanged text that is kept on each side of a change.
_CONTEXT = 70
# With more, the old and the new wording are easier to read apart.
_MOST_MARKS_IN_ONE = 6


class MarkedPage(Page):
    def rewording(
        self, depth: int, label: str, before: str, after: str, tone: str = "", full: bool = True
    ) -> None:
        """Unless `full`, long unchanged stretches are shortened."""
        pieces = word_diff(*(printable(without_bold(text)) for text in (before, after)))
        if not full:
            pieces = [(kind, _shortened(text) if kind == SAME else text) for kind, text in pieces]
        if sum(kind != SAME for kind, _ in pieces) <= _MOST_MARKS_IN_ONE:
            self._marked(depth, label, pieces, tone)
            return
        self._marked(depth, label, [piece for piece in pieces if piece[0] != ADDED], tone)
        self._marked(
            depth, "→".rjust(len(label)), [piece for piece in pieces if piece[0] != REMOVED], tone
        )

    @abstractmethod
    def _marked(self, depth: int, label: str, pieces: list[Piece], tone: str) -> None: ...


def _shortened(text: str) -> str:
    if len(text) < 3 * _CONTEXT:
        return text
    head, tail = text[:_CONTEXT], text[-_CONTEXT:]
    return f"{head.rpartition(' ')[0] or head} … {tail.partition(' ')[2] or tail}"


class MarkedTextPage(MarkedPage, TextPage):
    def _marked(self, depth: int, label: str, pieces: list[Piece], tone: str) -> None:
        margin = "  " * depth + " " * (len(label) + 1)
        room = max(self._width - len(margin), 24)
        if self._paint(" ", "bad") == " ":
            lines = wrap("".join(_MARKERS[kind].format(text) for kind, text in pieces), room)
        else:
            lines = self._coloured(pieces, room)
        self._lines.append(f"{'  ' * depth}{self._paint(label, tone)} {lines[0]}")
        self._lines += [margin + line for line in lines[1:]]

    def _coloured(self, pieces: list[Piece], room: int) -> list[str]:
        following = [kind for kind, _ in pieces[1:]] + [SAME]
        spaced = (
            text + " " * ((kind, then) == (REMOVED, ADDED))
            for (kind, text), then in zip(pieces, following, strict=True)
        )
        # Wrapping only drops white space, so the other characters keep their order.
        kinds = (kind for kind, text in pieces for character in text if not character.isspace())
        kind = SAME

        def kind_of(character: str) -> str:
            nonlocal kind
            kind = kind if character.isspace() else next(kinds)
            return kind

        return [
            "".join(self._paint("".join(run), _TONES[kind]) for kind, run in groupby(line, kind_of))
            for line in wrap("".join(spaced), room)
        ]


class MarkedMarkdownPage(MarkedPage, MarkdownPage):
    def _marked(self, depth: int, label: str, pieces: list[Piece], tone: str) -> None:
        self.item(depth, label, "")
        self._lines[-1] += "".join(
            _TAGS[kind].format(escape_markdown(piece)) for kind, piece in pieces
        )
