"""A report's parts laid out for a terminal or as Markdown. All text given here stays text."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator

from soulkeep.report.findings import Paint, unpainted
from soulkeep.report.job_log import inert
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import printable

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
