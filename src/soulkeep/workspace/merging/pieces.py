"""Markdown cut into statements that join up again to exactly the same text.

workspace/statements.py cannot serve here: it masks secrets and drops markers and spacing.
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass

from soulkeep.text.patterns import lazy
from soulkeep.workspace.merging.times import Time, any_time, leading_time
from soulkeep.workspace.outline import CODE, COMMENT, HEADING
from soulkeep.workspace.statements import ITEM, NARROWEST_WRAP, ROW, SENTENCE, sentences

RULE, TABLE_RULE, FRONT_MATTER = "rule", "table rule", "front matter"

# Depths: a heading's is its level, and an item's grows with its indent.
BLOCK, LISTED, CONTINUING = 10, 11, 10_000

_START = lazy(
    r"(?P<heading> {0,3}#{1,6}(?:\s|$))"
    r"|(?P<rule>\s*+(?:(?:[-*_=] *+){3,}+|§)\s*+$)"
    r"|(?P<item>[\s>]*+(?:[-*+•]\s|\d{1,3}(?:[.)]\s|[、．）])))"
    r"|(?P<row>\s*+\|)"
    r"|\s*+(?P<code>`{3,}+(?!.*`)|~{3,}+)"
    r"|(?P<comment> {0,3}<!--)"
)
_FRONT_MATTER = lazy(r"---\s*?\n[\w-]++:.*+\n(?:(?:[\w-]++:|[ \t#]|- ).*+\n)*+---[ \t\r]*+(?:\n|$)")
_LABEL = lazy(r"[-*+>\s]*+(\*\*[^*\n]{1,60}(?:[:：]\*\*|\*\* ?[:：])|\w[\w /-]{0,24}(?:: |：))")
_NUMBER = lazy(r"^(?:\d{1,3}[.)]|[*+•])(?= )")


@dataclass(slots=True, eq=False)
class Piece:
    kind: str
    # The spacing between the piece before and this one.
    lead: str
    text: str
    # The same however it is wrapped or numbered.
    key: str
    line: int
    depth: int
    time: Time | None = None
    # The time that it, or the log entry that it is part of, starts with.
    entry: Time | None = None
    # The heading, list item or table head that it hangs from.
    parent: "Piece | None" = None
    heading: "Piece | None" = None
    # Shared by the versions of one statement in base, ours and theirs.
    id: int = -1
    is_title: bool = False

    @property
    def label(self) -> str | None:
        """As in "- Status: ok"."""
        match = _LABEL.match(self.text)
        return match[1] if match else None


class Page:
    def __init__(self, text: str, earlier: "Page | None" = None) -> None:
        """A line that ended a statement in the `earlier` version does so in this one too."""
        self.text = text
        self.pieces: list[Piece] = []
        self._last_lines: set[str] = set()
        # One string for each key in all versions, so that comparing two long ones costs nothing.
        self._keys: dict[str, str] = earlier._keys if earlier else {}
        lines = text.split("\n")
        starts = [0]
        for line in lines:
            starts.append(starts[-1] + len(line) + 1)
        front = _FRONT_MATTER.match(text)
        front_lines = front[0].rstrip().count("\n") + 1 if front else 0
        done = 0
        closed = earlier._last_lines if earlier else ()
        wrapped: set[str] = set()
        for kind, first, last in _blocks(lines, front_lines, closed):
            self._last_lines.add(lines[last])
            wrapped.update(lines[first:last])
            start = starts[first]
            block = text[start : starts[last + 1] - 1].rstrip()
            for offset, part in _sentences(block) if kind == SENTENCE else [(0, block)]:
                lead = text[done : start + offset]
                self._add(kind, lead, part, continues=offset > 0)
                done = start + offset + len(part)
        self._last_lines -= wrapped
        self.tail = text[done:]

    def _add(self, kind: str, lead: str, text: str, continues: bool) -> None:
        above = self.pieces[-1] if self.pieces else None
        line = (above.line + above.text.count("\n") if above else 1) + lead.count("\n")
        key = text.replace("\r", "") if kind == CODE else " ".join(text.split())
        depth = CONTINUING if continues else BLOCK
        if kind == HEADING:
            depth = len(key) - len(key.lstrip("#"))
        elif kind == ITEM:
            depth = LISTED + len(text) - len(text.lstrip())
            key = key if key[0] == "-" else _NUMBER.sub("-", key)
        elif kind == ROW and above and above.kind in (ROW, TABLE_RULE) and lead.count("\n") == 1:
            depth = CONTINUING
            if not key.strip("|-: ") and "-" in key:
                kind, key, depth = TABLE_RULE, "|-" * key.count("|"), CONTINUING - 1
        elif kind == FRONT_MATTER:
            depth = CONTINUING
        piece = Piece(kind, lead, text, self._keys.setdefault(key, key), line, depth)
        if depth == 1 and (not above or above.kind == FRONT_MATTER):
            time = any_time(key)
            piece.is_title = not (time and time.clock)
        while above and (above.depth >= depth or above.kind not in _PARENTS[kind]):
            above = above.parent
        if above:
            piece.parent, piece.entry = above, above.entry
            piece.heading = above if above.kind == HEADING else above.heading
        # A date in the title is the file's, not an entry's.
        if not (continues or kind == CODE or piece.is_title):
            piece.time = leading_time(key)
            piece.entry = piece.time or piece.entry
            if kind == HEADING:
                piece.time = piece.time or any_time(key)
        self.pieces.append(piece)


_PARENTS = {
    **dict.fromkeys((HEADING, SENTENCE, CODE, COMMENT, RULE, FRONT_MATTER), (HEADING,)),
    ITEM: (HEADING, ITEM),
    TABLE_RULE: (HEADING, ROW),
    ROW: (HEADING, TABLE_RULE),
}


def _blocks(
    lines: list[str], front_lines: int, closed: Container[str]
) -> Iterator[tuple[str, int, int]]:
    """Each block's kind, first line and last line."""
    yield from ((FRONT_MATTER, at, at) for at in range(front_lines) if lines[at].strip())
    unclosed: set[str] = set()
    at = front_lines
    while at < len(lines):
        first = at
        if lines[at].strip():
            start = _START.match(lines[at])
            kind = (start and start.lastgroup) or SENTENCE
            if start and kind in (CODE, COMMENT):
                opener = start[kind].strip()
                end = None if opener[0] in unclosed else _closing(lines, at, opener)
                if end is None:
                    # Plain text, or it would swallow the rest of the file.
                    unclosed.add(opener[0])
                    kind = SENTENCE
                at = end or at
            elif kind in (ITEM, SENTENCE):
                while at + 1 < len(lines) and _continues(kind, lines[at], lines[at + 1], closed):
                    at += 1
            yield kind, first, at
        at += 1


def _closing(lines: list[str], first: int, opener: str) -> int | None:
    if opener == "<!--":
        return next((at for at in range(first, len(lines)) if "-->" in lines[at]), None)
    for at in range(first + 1, len(lines)):
        if opener in lines[at] and not lines[at].strip().strip(opener[0]):
            return at
    return None


def _continues(kind: str, above: str, line: str, closed: Container[str]) -> bool:
    words = line.split(None, 1)
    if not words or _START.match(line):
        return False
    if kind == ITEM and line[0] in " \t":
        return True
    if above in closed or len(above) + len(words[0]) < NARROWEST_WRAP:
        return False
    is_symbol = "\u2190" <= line[0] <= "\u2bff" or line[0] >= "\U0001f000"
    return not (is_symbol or (not line[0].islower() and _LABEL.match(line)) or leading_time(line))


def can_share_a_line(above: Piece, lead: str, piece: Piece) -> bool:
    """Whether they would still be two statements with only `lead` between them."""
    if not above.kind == piece.kind == SENTENCE:
        return False
    before = above.text + lead
    return any(start == len(before) for start, _ in _sentences(before + piece.text))


def _sentences(block: str) -> list[tuple[int, str]]:
    flat = block.replace("\n", " ").replace("\r", " ")
    # A line end of two characters must not make a lower-case word start a sentence.
    starts = [0]
    for start, sentence in sentences(flat):
        if start and sentence and not ("a" <= sentence[0] <= "z" and flat[start - 1] == " "):
            starts.append(flat.index(sentence[0], start))
    ends = [*starts[1:], len(block)]
    return [(start, block[start:end].rstrip()) for start, end in zip(starts, ends, strict=True)]
