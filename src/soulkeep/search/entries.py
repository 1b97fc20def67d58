"""A Markdown file cut into what a hit shows: a list item, a row, a heading or a few lines."""

from collections.abc import Iterator
from typing import NamedTuple

from soulkeep.statements.blocks import Block, parse
from soulkeep.statements.outline import CODE, HEADING
from soulkeep.text.secrets import mask

LONGEST = 1000
# A shorter line was ended by its writer, not by the margin.
_WRAPPED_FROM = 60

_LINE_ENDS = (".", "!", "?", ":", "|", "。", "！", "？", "：")
_ONLY_RULES = "-=*_|:`~>#§ \t"


class IndexEntry(NamedTuple):
    """What one hit shows. `section` has the headings above it, outermost first."""

    line: int
    end_line: int
    text: str
    section: tuple[str, ...]
    is_heading: bool = False


def entries_of(text: str) -> Iterator[IndexEntry]:
    """Cut a file into entries, masked as a whole first, since a secret can span lines."""
    # PowerShell's >> leaves NULs, which would split each word into letters.
    for entry in _entries(mask(text).replace("\0", "")):
        if len(entry.text) <= LONGEST:
            yield entry
        else:
            yield from (entry._replace(text=piece) for piece in _pieces(entry.text))


def _entries(text: str) -> Iterator[IndexEntry]:
    sections: dict[Block | None, tuple[str, ...]] = {None: ()}
    for block in parse(text):
        sections[block] = section = sections[block.parent]
        lines = text[block.start - len(block.prefix) : block.end].split("\n")
        if block.kind != HEADING:
            yield from _lines(block, lines, section)
        elif block.title.strip(_ONLY_RULES):
            sections[block] = (*section, block.title[: LONGEST // 5])
            yield IndexEntry(block.line, block.line, lines[0].strip(), section, is_heading=True)


def _lines(block: Block, lines: list[str], section: tuple[str, ...]) -> Iterator[IndexEntry]:
    """A hit shows one line of a block, with those that it wraps onto."""
    growing: IndexEntry | None = None
    above = ""
    for number, raw in enumerate(lines, block.line):
        line = raw.strip()
        is_fence = block.kind == CODE and number == block.line
        is_blank = not line.strip(_ONLY_RULES) or (is_fence and " " not in line)
        if growing and not is_blank and block.kind != CODE and _continues(growing, above, raw):
            growing = growing._replace(end_line=number, text=f"{growing.text} {line}")
        else:
            if growing:
                yield growing
            growing = None if is_blank else IndexEntry(number, number, line, section)
        above = line
    if growing:
        yield growing


def _continues(entry: IndexEntry, above: str, raw: str) -> bool:
    if len(entry.text) + len(raw) >= LONGEST:
        return False
    return raw[0] in " \t" or (len(above) >= _WRAPPED_FROM and not above.endswith(_LINE_ENDS))


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > LONGEST:
        cuts = (text.rfind(cut, start + LONGEST // 2, start + LONGEST) for cut in (". ", "。", " "))
        end = next((cut + 1 for cut in cuts if cut >= 0), start + LONGEST)
        yield text[start:end].strip()
        start = end
    yield text[start:].strip()
