"""The blocks of one version as the merge needs them: cut into sentences, with keys and parents."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from soulkeep.statements.blocks import (
    CALLOUT,
    ITEM,
    LABEL,
    ROW,
    RULE,
    SENTENCE,
    TABLE_HEAD,
    TOPIC,
    Block,
    is_name,
    parse,
    starts_in_bold,
    without_marker,
)
from soulkeep.statements.outline import CODE, HEADING
from soulkeep.statements.statements import sentences
from soulkeep.text.fold import unquoted
from soulkeep.text.patterns import lazy

# Depths: a heading's is its level, and an item's grows with its indent.
BLOCK, LISTED, QUOTED, CONTINUING = 10, 11, 1000, 10_000
# On a line of its own, it parts the entries of Hermes's memory.
ENTRY_MARK = "§"

_LABEL = lazy(
    r"(?:[-+>\s]|\*(?!\*))*+"
    r"(\*\*[^*\n]{1,60}(?:[:：]\*\*|\*\* ?[:：])|\w[\w /-]{0,24}(?:: |：))"
)
_TAG = lazy(r"<(/?)([A-Za-z][\w-]*+)[^<>\n]*+>")
_BOLD_ITEM = lazy(r"- (\*\*|__)[^*]{1,60}(?<![.!?])\1:?")
_NAME_FIELDS = frozenset({"name", "full name", "person", "contact", "customer", "who", "id"})
_NO_EMPHASIS = str.maketrans("", "", "*_")

_TIME = (
    r"(?=\d)(?<![\d:])(?:(\d{4}[-/]\d\d[-/]\d\d)[\sT,*\]_—–-]{0,5})?"
    r"(?:([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?(?!\d)(?: ?([AaPp])\.?[Mm]\b)?)?"
)
_LEADING = lazy(r"[\W_]{0,24}+(?:(?:\d{1,3}[.)]|[xX]\])\s[\W_]{0,8}+)?" + _TIME)
_ANYWHERE = lazy(_TIME)


class Time(NamedTuple):
    """When a log entry was written."""

    # Either can be empty.
    date: str
    clock: str

    def is_before(self, other: "Time") -> bool:
        if self.date and other.date:
            return self < other
        return bool(self.clock) and self.clock < other.clock


def leading_time(text: str) -> Time | None:
    """The time with which a text starts."""
    match = _LEADING.match(text)
    return _time(*match.groups("")) if match else None


def any_time(text: str) -> Time | None:
    """The first time anywhere in a text."""
    return next(filter(None, (_time(*found) for found in _ANYWHERE.findall(text))), None)


def newest_first(*logs: Iterable[Time]) -> bool:
    """Whether these logs mostly run backwards."""
    return sum(b.is_before(a) - a.is_before(b) for log in logs for a, b in pairwise(log)) > 0


def _time(date: str, hour: str, minute: str, second: str, half: str) -> Time | None:
    date = date.replace("/", "-")
    if not hour:
        return Time(date, "") if date else None
    hours = int(hour) % 12 + 12 * (half in "Pp") if half else int(hour)
    return Time(date, f"{hours:02}:{minute}:{second or '00'}")


@dataclass(slots=True, eq=False)
class Piece:
    """A block, or one sentence of a paragraph."""

    block: Block
    kind: str
    start: int
    # The spacing between the piece before and this one, less `prefix`.
    lead: str
    # The indent and quote marks that it needs at the start of a line.
    prefix: str
    text: str
    # The same however it is wrapped, indented or numbered.
    key: str
    line: int
    depth: int
    time: Time | None = None
    # The time that it, or the log entry that it is part of, starts with.
    entry: Time | None = None
    parent: "Piece | None" = None
    heading: "Piece | None" = None
    # The first piece of the paragraph, quote, record or Hermes entry that it goes on from.
    opening: "Piece | None" = None
    # The key of its opening, where that tells one record of a flat list from the others.
    record: str | None = None
    # Equal in all versions for pieces whose parents read the same, and for their children.
    context: int = 0
    inner_context: int | None = None
    # Shared by the versions of one statement in base, ours and theirs.
    id: int = -1
    is_title: bool = False
    # Whether what belongs to its block hangs from this piece.
    is_holder: bool = False
    # Of a rule above a heading.
    opens_section: bool = False

    @property
    def label(self) -> str | None:
        """As in "- Status: ok"."""
        match = _LABEL.match(self.text)
        return match[1] if match else None

    @property
    def name(self) -> str:
        """Its words, as the parent of other pieces."""
        words = self.key.lstrip("#> ").removeprefix("- ")
        return words.translate(_NO_EMPHASIS).rstrip(":： ")


class MergeSide:
    """One version of a file. `written` gives its text back exactly."""

    def __init__(
        self, text: str, *earlier: "MergeSide", title_counts: bool = True, is_entry: bool = False
    ) -> None:
        """A line that ended a statement in an `earlier` version does so in this one too.

        With `is_entry`, a text with no `§` is one entry of Hermes's.
        """
        self.text = text
        self.pieces: list[Piece] = []
        self._title_counts: bool = earlier[0]._title_counts if earlier else title_counts
        # One string for each key in all versions, so that comparing two long ones costs nothing.
        self._keys: dict[str, str] = earlier[0]._keys if earlier else {}
        self._contexts: dict[Hashable, int] = earlier[0]._contexts if earlier else {}
        self._last_lines: set[str] = set()
        self._done = 0
        holders: dict[Block | None, Piece] = {}
        wrapped: set[str] = set()
        for block in parse(text, set().union(*(page._last_lines for page in earlier))):
            *lines, last = (row.lstrip(" \t>").rstrip() for row in self._span(block).split("\n"))
            self._last_lines.add(last)
            wrapped.update(lines)
            holders[block] = self._add_block(block, holders.get(block.parent))
        self._last_lines -= wrapped
        self.tail = text[self._done :]
        self._group(is_entry)
        families: defaultdict[Piece | None, list[Piece]] = defaultdict(list)
        for piece in self.pieces:
            families[piece.parent].append(piece)
        for siblings in families.values():
            _group_records(siblings)
            _group_under_paragraphs(siblings)
        if "</" in text:
            self._add_elements()

    def written(self) -> str:
        """The text, put together from its pieces."""
        parts = (
            piece.lead + piece.prefix * ("\n" in piece.lead or not at) + piece.text
            for at, piece in enumerate(self.pieces)
        )
        return "".join(parts) + self.tail

    def _span(self, block: Block) -> str:
        return self.text[block.start : block.end]

    def _add_block(self, block: Block, parent: Piece | None) -> Piece:
        text = self._span(block)
        is_prose = block.kind == SENTENCE and block.role not in (LABEL, CALLOUT)
        parts = _sentences(text) if is_prose else [(0, text)]
        first = last = self._add(block, *parts[0], parent)
        if len(parts) > 1 and starts_in_bold(text):
            parent = first
        for offset, part in parts[1:]:
            last = self._add(block, offset, part, parent)
            last.opening = first
        holder = first if block.role == TOPIC else last
        holder.is_holder = True
        return holder

    def _add(self, block: Block, offset: int, text: str, parent: Piece | None) -> Piece:
        above = self.pieces[-1] if self.pieces else None
        start = block.start + offset
        lead = self.text[self._done : start]
        self._done = start + len(text)
        line = block.line
        if above and offset:
            line = above.line + above.text.count("\n") + lead.count("\n")
        if "\n" in lead or not above:
            cut = lead.rfind("\n") + 1
            lead, prefix = lead[:cut], lead[cut:]
        else:
            prefix = above.prefix
        key = _key(block, text)
        key = self._keys.setdefault(key, key)
        piece = Piece(
            block, block.kind, start, lead, prefix, text, key, line, _depth(block, offset)
        )
        if piece.depth == 1 and not above:
            time = any_time(key)
            piece.is_title = not (time and time.clock)
        if parent:
            piece.parent, piece.entry, piece.context = parent, parent.entry, self._under(parent)
            piece.heading = parent if parent.kind == HEADING else parent.heading
        # A date in the title is the file's, not an entry's.
        if not (offset or block.kind == CODE or piece.is_title):
            piece.time = leading_time(key)
            piece.entry = piece.time or piece.entry
            if block.kind == HEADING:
                piece.time = piece.time or any_time(key)
        if block.kind == HEADING and above and above.kind == RULE and above.key != ENTRY_MARK:
            # A rule parts this section from the last, and is no part of either.
            above.parent, above.heading, above.entry = piece.parent, piece.heading, None
            above.context, above.opens_section = piece.context, True
        self.pieces.append(piece)
        return piece

    def _under(self, parent: Piece) -> int:
        if parent.inner_context is None:
            is_ignored = parent.is_title and not self._title_counts
            name = parent.name.casefold()
            parent.inner_context = 0 if is_ignored else self._context(parent.context, name)
        return parent.inner_context

    def _context(self, outer: int, name: Hashable) -> int:
        return self._contexts.setdefault((outer, name), len(self._contexts) + 1)

    def _group(self, is_entry: bool) -> None:
        has_entries = is_entry or any(piece.key == ENTRY_MARK for piece in self.pieces)
        first = None
        for piece in self.pieces:
            block = piece.block
            if piece.key == ENTRY_MARK or not (has_entries or block.quotes):
                first = None
            elif first and (has_entries or piece.opening or not block.opens_quote):
                piece.opening = first
            else:
                first = piece

    def _add_elements(self) -> None:
        """HTML is not understood, but a statement that ends up in another element is noticed."""
        closed = {tag[2] for tag in _TAG.finditer(self.text) if tag[1]}
        elements: list[tuple[str, int]] = []
        for piece in self.pieces:
            if elements:
                piece.context = self._context(piece.context, elements[-1])
            for tag in _TAG.finditer(piece.text) if piece.kind == SENTENCE else ():
                outer = elements[-1][1] if elements else 0
                if tag[1] and elements and elements[-1][0] == tag[2]:
                    inner = elements.pop()[1]
                    if tag[2] == "summary" and elements:
                        elements[-1] = elements[-1][0], inner
                elif not tag[1] and tag[2] in closed:
                    elements.append((tag[2], self._context(outer, piece.key)))


def _group_records(siblings: Sequence[Piece]) -> None:
    """In a flat list, "- Phone: 222" goes on from the "- Name: Al" or "- **Al**" above it."""
    labels = [(piece.label or "").strip("*:： ").casefold() for piece in siblings]
    pairs = Counter(pair for pair in pairwise(labels) if all(pair) and pair[0] != pair[1])
    naming = next((label for label in labels if label), None)
    if naming not in _NAME_FIELDS and all(pairs[pair] < 2 for pair in pairs if pair[0] == naming):
        naming = next((label for label in labels if label in _NAME_FIELDS), None)
    firsts = {
        piece
        for piece, label in zip(siblings, labels, strict=True)
        if label == naming or _BOLD_ITEM.fullmatch(piece.key)
    }
    first = None
    for piece, label in zip(siblings, labels, strict=True):
        if piece in firsts:
            first = piece
        elif piece.time or piece.kind in (HEADING, RULE) or (_follows_a_gap(piece) and not label):
            first = None
        elif first and not piece.opening:
            piece.opening, piece.record = first, first.key if len(firsts) > 1 else None
    for piece in firsts:
        piece.record = piece.key if len(firsts) > 1 else None


def _group_under_paragraphs(siblings: Sequence[Piece]) -> None:
    """Lines directly below a paragraph go on from it, and so does a list below a bare name."""
    first = None
    for above, piece in zip((None, *siblings), siblings, strict=False):
        is_its_list = above and piece.kind != SENTENCE and _can_head_a_list(above, piece)
        stands_alone = piece.time or piece.record or piece.kind in (HEADING, RULE)
        if stands_alone or (_follows_a_gap(piece) and not is_its_list):
            first = None
        if first:
            piece.opening = piece.opening or first
        elif piece.kind == SENTENCE and not (piece.block.role or piece.prefix):
            first = piece.opening or piece


def _can_head_a_list(above: Piece, piece: Piece) -> bool:
    return above.kind == piece.kind == ITEM or is_name(above.kind, above.text)


def _follows_a_gap(piece: Piece) -> bool:
    return piece.lead.count("\n") > 1


def _key(block: Block, text: str) -> str:
    if block.kind == HEADING:
        return " ".join(("#" * block.level, *block.title.split()))
    if block.kind == CODE:
        return text.replace("\r", "").replace(f"\n{block.prefix}", "\n")
    if block.kind == TABLE_HEAD:
        text = " | ".join(text.partition("\n")[0].strip("| \r").split("|"))
    key = " ".join((unquoted(text) if block.quotes and "\n" in text else text).split())
    if block.kind == ITEM:
        key = f"- {without_marker(key)}"
    return "> " * block.quotes + key


def _depth(block: Block, offset: int) -> int:
    if block.kind == HEADING:
        return block.level
    if offset or (block.kind == ROW and block.is_attached):
        return CONTINUING
    margin = block.margin(block.quotes)
    depth = LISTED + margin if block.kind == ITEM or margin > bool(block.quotes) else BLOCK
    return depth + QUOTED if block.quotes and not block.opens_quote else depth


def can_share_a_line(above: Piece, lead: str, piece: Piece) -> bool:
    """Whether they would still be two statements with only `lead` between them."""
    if not above.kind == piece.kind == SENTENCE or above.block.quotes != piece.block.quotes:
        return False
    before = above.text + lead
    return any(start == len(before) for start, _ in _sentences(before + piece.text))


def _sentences(paragraph: str) -> list[tuple[int, str]]:
    flat = paragraph.replace("\r", " ")
    if "\n" in flat:
        first, *rows = flat.split("\n")
        flat = " ".join((first, *(row.lstrip(" \t>").rjust(len(row)) for row in rows)))
    # A line end of two characters must not make a lower-case word start a sentence.
    starts = [0]
    for start, sentence in sentences(flat):
        if start and sentence and not ("a" <= sentence[0] <= "z" and flat[start - 1] == " "):
            starts.append(flat.index(sentence[0], start))
    ends = [*starts[1:], len(flat)]
    return [
        (start, paragraph[start : start + len(flat[start:end].rstrip())])
        for start, end in zip(starts, ends, strict=True)
    ]
