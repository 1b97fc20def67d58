"""Markdown cut into passages at headings, code fences and comments.

This is the first step of the parser in blocks.py. One regular expression finds the cuts, so a
version costs little until a passage is looked into. Signatures depend on where the cuts are: see
canonical.py.
"""

from collections.abc import Iterator
from typing import NamedTuple

from soulkeep.statements.stance import is_boundary_heading
from soulkeep.text.patterns import lazy

PROSE, HEADING, CODE, COMMENT = "prose", "heading", "code", "comment"

# Anchored on the line break, which the engine can scan for quickly. The lookahead only spares it
# trying each branch on a list item.
_CUT = lazy(
    r"\n(?=[ \t]*+(?:[#=`~<]|--|[-*+\d][\d.)]*+[ \t]++[`~]))(?:"
    r" {0,3}(?P<hashes>#{1,6})(?:[^\S\n](?P<title>[^\n]*))?(?=\n)"
    # A fence can open on a list marker's line. Missed, its end would open the next one.
    r"|[ \t]*+(?:(?:[-*+]|\d{1,3}[.)])[ \t]++(?=[`~]{3}\S*+[ \t]*+\n[ \t]))?"
    r"(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)[^\n]*"
    r"| {0,3}(?P<underline>=++|-{2,}+)[^\S\n]*+(?=\n)"
    r"| {0,3}(?P<comment><!--))"
)
_FENCE_LINE = lazy(r"\n[ \t]*+(`{3,}+|~{3,}+)[^\S\n]*+(?=\n)")
_FRONT_MATTER = lazy(
    r"\n---[ \t]*+\n[\w-]++:[^\n]*+\n(?:(?:[\w-]++:|[ \t#]|- )[^\n]*+\n|\n)*?"
    r"(?:---|\.\.\.)[ \t]*+(?=\n)"
)
_NOT_A_TITLE = lazy(r"\s{4}|\s*+(?:[>|]|(?:[-*+•]|#{1,6}|\d+[.)])\s|[-*_\s]*+$)")


class Passage(NamedTuple):
    """A heading, a fenced block, a comment, or the prose between those."""

    kind: str
    # The headings above it, outermost first, without the file's own title.
    section: tuple[str, ...]
    text: str
    # Of a heading, from 1 to 6.
    level: int = 0


def outline(text: str) -> tuple[list[Passage], list[int]]:
    """The passages of `text`, and the offset at which each starts."""
    padded = f"\n{text}\n"
    front_matter = text[: front_matter_end(text)]
    done = len(front_matter) + 1 if front_matter else 0
    passages: list[Passage] = []
    offsets: list[int] = []
    levels: list[int] = []
    section: tuple[str, ...] = ()
    titled = False
    for kind, start, end, level, content in cuts(padded, done):
        if start > done + 1:
            passages.append(Passage(PROSE, section, padded[done + 1 : start]))
            offsets.append(done)
        done = end
        if kind == HEADING:
            is_title = not titled and level == 1 and _can_be_title(content)
            titled = True
            if is_title:
                continue
            while levels and levels[-1] >= level:
                levels.pop()
            section = section[: len(levels)]
        passages.append(Passage(kind, section, content, level))
        offsets.append(start)
        if kind == HEADING:
            levels.append(level)
            section = (*section, content)
    if len(padded) > done + 2:
        passages.append(Passage(PROSE, section, padded[done + 1 : -1]))
        offsets.append(done)
    if "\nname:" in front_matter and not any(
        passage.kind != HEADING and passage.text.strip() for passage in passages
    ):
        # Some identities are nothing but front matter.
        return [Passage(CODE, (), front_matter), *passages], [0, *offsets]
    return passages, offsets


def front_matter_end(text: str) -> int:
    """Where the closing line of the front matter ends, or 0 if there is none."""
    match = _FRONT_MATTER.match(f"\n{text}\n") if text.startswith("---") else None
    return match.end() - 1 if match else 0


def _can_be_title(heading: str) -> bool:
    return ".md" in heading or not is_boundary_heading(heading)


def cuts(padded: str, position: int) -> Iterator[tuple[str, int, int, int, str]]:
    """Each heading, fence and comment: its kind, span, heading level and content.

    `padded` has a line end before and after the text, and a span runs from line end to line end.
    """
    unclosed: dict[str, int] = {}
    floor = position
    while match := _CUT.search(padded, position):
        start, position = match.span()
        if match["hashes"]:
            title = (match["title"] or "").strip()
            bare = title.rstrip("#")
            title = bare.rstrip() if bare.endswith(" ") else title
            yield HEADING, start, position, len(match["hashes"]), title
        elif match["underline"]:
            start = _underlined_title(padded, start, floor)
            if start < 0:
                continue
            level = 1 if match["underline"][0] == "=" else 2
            yield HEADING, start, position, level, padded[start : match.start()].strip()
        else:
            opener = match["fence"] or "<"
            # An opener that nothing closes is plain text, or it would hide the rest of the file.
            if len(opener) >= unclosed.get(opener[0], len(padded)):
                continue
            end = _closing(padded, position, opener)
            if end < 0:
                unclosed[opener[0]] = len(opener)
                continue
            position = end
            if match["comment"] and padded[end] != "\n":
                continue
            yield CODE if match["fence"] else COMMENT, start, end, 0, padded[start + 1 : end]
        floor = position


def _underlined_title(padded: str, underline: int, floor: int) -> int:
    """Where the lone line above an underline starts. After a longer paragraph it is a rule."""
    start = padded.rfind("\n", floor, underline)
    if start < 0 or _NOT_A_TITLE.match(padded[start + 1 : underline]):
        return -1
    above = padded[padded.rfind("\n", floor, start) + 1 : start] if start > floor else ""
    return -1 if above.strip() else start


def _closing(padded: str, position: int, opener: str) -> int:
    if opener == "<":
        end = padded.find("-->", position)
        if end < 0:
            return -1
        line_end = padded.index("\n", end)
        return end + 3 if padded[end + 3 : line_end].strip() else line_end
    fences = _FENCE_LINE.finditer(padded, position)
    return next((fence.end() for fence in fences if fence[1].startswith(opener)), -1)
