"""What broken tools leave in a file: conflict markers, tool-call markup and repeated blocks."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from soulkeep.text.lang import words
from soulkeep.text.lines import line_end
from soulkeep.text.patterns import lazy
from soulkeep.text.scanning import TextMatch, blank_code_spans, closed_fences

_TOOL_TAG_PARTS = ("function", "tool_", "invoke", "parameter", "arg_", "<|", "<｜")

_MARKER = lazy(r"(?m)^\ufeff?(<{7}|={7}|>{7})(?: (?![<>=])[^\r\n]*+)?(?=\r?$)")
_EXPLANATION_REACH = 300

# Usage lines say <parameter> and <function> too, so those need an attribute or a closing tag.
_MARKUP = lazy(
    r"<(?:/?(?:\w{1,12}:)?(?:function_(?:calls?|results?)|tool_(?:calls?|use|result|response)"
    r"|arg_(?:key|value))(?=>| \w+=)"
    r"|(?:\w{1,12}:)?(?:invoke|parameter|function)(?= name=|=\w)"
    r"|/(?:\w{1,12}:)?(?:invoke|parameter)(?=>)"
    r"|[|｜](?:tool[_▁]|DSML|im_start|im_end)[\w▁]{0,32}+[|｜])"
)

# Before a list item, a heading, a blank line or a sentence, or at the end. Alone, it is a topic.
_ESCAPED_BREAK = lazy(
    r"(?m)(?<!\\)\\n(?:\\n(?![ ,.])| {0,8}(?:[-*]|#{1,6}|\d{1,3}\.) (?<!\\n [-*] )|\*\*"
    r"|(?<=[^ ]\\n)(?:[A-Z][a-z]* |\r?$))"
)
_OPEN_QUOTE = lazy(r"(?<!\w)'[^']*+$")
_PATH_START = lazy(r"(?:\b[A-Za-z]:|\\[^\s\\n][^\s\\]*+)$")
_QUOTE_REACH = 300

BLOCK_LINES = 6
# Six short lines, such as an empty form, repeat for good reasons.
_BLOCK_CHARACTERS = 160


def find_mojibake(text: str) -> list[TextMatch]:
    """Return one hit for each damaged line. A short sample in inline code is no damage."""
    if text.isascii() and "\0" not in text and "???" not in text:
        return []
    from soulkeep.text.mojibake import damaged_lines

    return damaged_lines(text)


class _Conflict(NamedTuple):
    start: int
    end: int
    markers: str
    """The first character of each marker line, so `<=>` for a complete conflict."""


def find_conflict_markers(text: str) -> list[TextMatch]:
    """Return one hit for each conflict or leftover marker in a whole file."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return []
    hits = []
    fences = closed_fences(text)
    fence = next(fences, None)
    for conflict in _conflicts(text):
        while fence and fence[1] < conflict.end:
            fence = next(fences, None)
        if conflict.markers != "<=>":
            hits.append(TextMatch(conflict.start, conflict.end, "a leftover merge conflict marker"))
        elif not (fence and fence[0] < conflict.start and _is_explained(text, *fence)):
            hits.append(TextMatch(conflict.start, conflict.end, "an unresolved merge conflict"))
    return hits


def _conflicts(text: str) -> Iterator[_Conflict]:
    opened: _Conflict | None = None
    for marker in _MARKER.finditer(text):
        kind = marker[1][0]
        if kind == "<":
            if opened:
                yield opened
            opened = _Conflict(*marker.span(), kind)
        elif kind == "=":
            if opened:
                opened = opened._replace(markers="<=")
        elif opened:
            yield _Conflict(opened.start, marker.end(), opened.markers + kind)
            opened = None
        # Without a label this may be a deeply nested block quote.
        elif marker.end() > marker.end(1) + 1:
            yield _Conflict(*marker.span(), kind)
    if opened:
        yield opened


def _is_explained(text: str, start: int, end: int) -> bool:
    """A merge can conflict inside a fence too; only the prose around it tells an example."""
    before = text[max(start - _EXPLANATION_REACH, 0) : start]
    prose = (before + text[end : end + _EXPLANATION_REACH]).lower()
    return any(word in prose for word in words("conflict_words"))


def find_tool_debris(text: str) -> list[TextMatch]:
    """Return one hit for each line with tool-call markup, or with line breaks left as `\\n`."""
    return sorted(_tool_markup(text) + _escaped_line_breaks(text))


def _escaped_line_breaks(text: str) -> list[TextMatch]:
    if "\\n" not in text:
        return []
    prose, fences = blank_code_spans(text), list(closed_fences(text))
    hits = []
    end = 0
    while match := _ESCAPED_BREAK.search(prose, end):
        start, end = prose.rfind("\n", 0, match.start()) + 1, line_end(prose, match.end())
        before = prose[start : match.start()]
        fence = bisect(fences, (start + 1,))
        is_fenced = fence > 0 and start < fences[fence - 1][1]
        is_quoted = before.count('"') % 2 or _OPEN_QUOTE.search(before[-_QUOTE_REACH:])
        if not (is_fenced or is_quoted or _PATH_START.search(before[-_QUOTE_REACH:])):
            hits.append(TextMatch(match.start(), end, "line breaks written out as \\n"))
    return hits


def _tool_markup(text: str) -> list[TextMatch]:
    if not ("<" in text and any(map(text.__contains__, _TOOL_TAG_PARTS)) and _MARKUP.search(text)):
        return []
    prose = blank_code_spans(text)
    hits = []
    end = 0
    while match := _MARKUP.search(prose, end):
        end = line_end(prose, match.end())
        hits.append(TextMatch(match.start(), end, f"tool-call markup {match[0]}>"))
    return hits


def find_repeated_blocks(text: str) -> list[TextMatch]:
    """Each later copy of a block, blank lines aside."""
    raw = text.split("\n")
    counts = Counter(raw)
    hits: list[TextMatch] = []
    first_seen: dict[tuple[str, ...], int] = {}
    run: list[tuple[int, str]] = []
    offset = 0
    for line in raw:
        start, offset = offset, offset + len(line) + 1
        if counts[line] == 1:
            if run and line.strip():
                run = []
            continue
        if not line.strip():
            continue
        run = [*run[1 - BLOCK_LINES :], (start, line)]
        if len(run) < BLOCK_LINES:
            continue
        block = tuple(line for _, line in run)
        is_copy = first_seen.setdefault(block, offset) <= run[0][0]
        if is_copy and sum(map(len, block)) >= _BLOCK_CHARACTERS:
            begins = hits.pop().start if hits and hits[-1].end >= run[0][0] else run[0][0]
            hits.append(TextMatch(begins, offset - 1, "a block that the file already has"))
    return hits
