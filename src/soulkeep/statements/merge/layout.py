"""Laying out merged statements: each under its parent, with the spacing that it had."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from soulkeep.statements.blocks import CALLOUT, ITEM, ROW, RULE, SENTENCE, TABLE_HEAD, TOPIC, holds
from soulkeep.statements.merge.model import pick
from soulkeep.statements.merge.pieces import (
    CONTINUING,
    ENTRY_MARK,
    MergeSide,
    Piece,
    can_share_a_line,
)
from soulkeep.statements.outline import HEADING

_LABEL_LEVELS = (7, 8)


@dataclass(slots=True, eq=False)
class ResultNode:
    """A statement of the result."""

    # The version whose words it has, and the one whose parent and indent it has.
    piece: Piece
    place: Piece
    lead: str
    # Its versions on the two sides, if it stands for them.
    ours: Piece | None
    theirs: Piece | None
    parent: "ResultNode | None" = None
    children: "list[ResultNode]" = field(default_factory=list)
    prefix: str = ""

    @property
    def text(self) -> str:
        """Its words, with every line after the first at its new indent."""
        if self.prefix == self.piece.prefix:
            return self.piece.text
        return self.piece.text.replace(f"\n{self.piece.prefix}", f"\n{self.prefix}")


def lay_out(nodes: Sequence[ResultNode]) -> list[ResultNode]:
    """Each node after its parent, with its indent set. Siblings keep their order if they can."""
    roots: list[ResultNode] = []
    for node in nodes:
        (node.parent.children if node.parent else roots).append(node)
    ordered = []
    pending = _arranged(roots, None)[::-1]
    while pending:
        ordered.append(node := pending.pop())
        if node.children:
            pending += reversed(_arranged(node.children, node))
    return ordered


def break_cycles(nodes: Sequence[ResultNode]) -> list[ResultNode]:
    """Where each side moved one statement under the other, frees one. Returns those it freed."""
    freed = []
    visits: dict[ResultNode, ResultNode] = {}
    for start in nodes:
        node: ResultNode | None = start
        while node and node not in visits:
            visits[node] = start
            node = node.parent
        if node and visits[node] is start:
            node.parent = None
            freed.append(node)
    return freed


def _arranged(siblings: list[ResultNode], parent: ResultNode | None) -> list[ResultNode]:
    if any(node.piece.kind == HEADING or node.piece.block.role for node in siblings):
        siblings = _sections_last(siblings)
        for level in (*_LABEL_LEVELS, 0):
            siblings = list(_out_of_reach(siblings, _opens_at(level)))
    _indent(siblings, parent)
    return siblings


def _sections_last(siblings: list[ResultNode]) -> list[ResultNode]:
    """What follows a heading belongs to it, and so does a heading of a lower rank."""
    ranks: dict[ResultNode, int] = {}
    rank = 0
    for node in siblings:
        if node.piece.kind == HEADING:
            rank = 7 - node.piece.block.level
        ranks[node] = rank if node.piece.kind in (HEADING, RULE) else 0
    for node, below in pairwise(siblings):
        if node.place.opens_section and below.piece.kind == HEADING:
            ranks[node] = ranks[below]
    return sorted(siblings, key=ranks.__getitem__)


def _opens_at(level: int) -> Callable[[Piece], bool]:
    def opens(piece: Piece) -> bool:
        block = piece.block
        return piece.is_holder and block.role not in ("", CALLOUT) and block.level == level

    return opens


def _out_of_reach(
    siblings: list[ResultNode], opens: Callable[[Piece], bool]
) -> Iterator[ResultNode]:
    """Moves what a label or lead-in would take over to before it."""
    waiting: list[ResultNode] = []
    is_moved = False
    for node in siblings:
        # A paragraph or quote moves as a whole.
        goes_on = is_moved and node.place.opening is not None
        if is_moved := goes_on or bool(waiting and _would_take(waiting[-1], node)):
            yield node
        elif opens(node.piece):
            waiting.append(node)
        else:
            yield from (*waiting, node)
            waiting = []
    yield from waiting


def _would_take(holder: ResultNode, node: ResultNode) -> bool:
    top, block = holder.piece.block, node.piece.block
    if node.place.depth == CONTINUING and block.kind == SENTENCE:
        return holder.place.depth == CONTINUING and not block.role
    if top.role == TOPIC and block.kind == SENTENCE and block.quotes == top.quotes:
        # A blank line is enough to part them.
        return False
    follows_text = all(
        last.piece.kind == SENTENCE and not last.children for last in holder.children[-1:]
    )
    return holds(top, block, follows_text)


def _indent(siblings: list[ResultNode], parent: ResultNode | None) -> None:
    # How the items that both sides have are indented, by how they were on each side.
    shifts: dict[tuple[bool, str], str] = {}
    for node in siblings:
        node.prefix = _own_prefix(node, parent)
        if node.ours and node.theirs and node.piece.kind == ITEM:
            shifts[True, node.ours.prefix] = shifts[False, node.theirs.prefix] = node.prefix
    above = None
    for node in siblings:
        if node.piece.kind == ITEM and not (node.ours and node.theirs):
            node.prefix = shifts.get((bool(node.ours), node.place.prefix), node.prefix)
        if above and above.piece.kind == ITEM and _is_indented_under(node, above):
            node.prefix = above.prefix
        above = node


def _own_prefix(node: ResultNode, parent: ResultNode | None) -> str:
    prefix, was_under = node.place.prefix, node.place.parent
    if node.piece.block.quotes != node.place.block.quotes:
        return node.piece.prefix
    follows = parent and parent.piece.kind in (ITEM, TABLE_HEAD)
    if parent and follows and was_under and prefix.startswith(was_under.prefix):
        return parent.prefix + prefix[len(was_under.prefix) :]
    return prefix


def _is_indented_under(node: ResultNode, above: ResultNode) -> bool:
    is_deeper = len(node.prefix.expandtabs(4)) > len(above.prefix.expandtabs(4))
    return is_deeper and node.prefix.count(">") == above.prefix.count(">")


class _Spacing:
    def __init__(self, page: MergeSide) -> None:
        self.between = {(a.id, b.id): b.lead for a, b in pairwise(page.pieces)}
        self.after = {a.id: b for a, b in pairwise(page.pieces)}
        self.entries = {b.id for a, b in pairwise(page.pieces) if a.key == ENTRY_MARK}


def join(
    nodes: Sequence[ResultNode],
    base: MergeSide,
    ours: MergeSide,
    theirs: MergeSide,
    has_entries: bool,
) -> tuple[str, dict[ResultNode, int]]:
    """The text, and where each node starts. With `has_entries`, the file is one of Hermes's."""
    nodes = _without_empty_entries(nodes)
    if not nodes:
        return "", {}
    old, mine, other = map(_Spacing, (base, ours, theirs))
    pages = base, ours if ours.pieces else theirs, theirs if theirs.pieces else ours
    line_end = "\r\n" if 2 * pages[1].text.count("\r\n") > pages[1].text.count("\n") else "\n"
    entries = old.entries | mine.entries | other.entries
    # A file with one entry has no mark. Hermes writes no last line end, and people do.
    if entries or (has_entries and not (ours.tail or theirs.tail)):
        entries |= {page.pieces[0].id for page in pages if page.pieces}
    leads = [pick(*(page.pieces[0].lead if page.pieces else "" for page in pages))]
    for above, node in pairwise(nodes):
        pair = above.piece.id, node.piece.id
        lead = mine.between.get(pair, other.between.get(pair))
        if lead is not None:
            lead = pick(old.between.get(pair), lead, other.between.get(pair, lead))
        if lead is None or not ("\n" in lead or can_share_a_line(above.piece, lead, node.piece)):
            follower = mine.after.get(pair[0]) or other.after.get(pair[0])
            lead = _new_lead(above, node, follower, line_end)
            if ENTRY_MARK in (above.piece.key, node.piece.key):
                lead = line_end
            elif node.piece.id in entries:
                lead = line_end + ENTRY_MARK + line_end
        leads.append(lead)
    parts: list[str] = []
    starts, length = {}, 0
    for node, lead in zip(nodes, leads, strict=True):
        before = lead + node.prefix if "\n" in lead or not parts else lead
        parts += before, node.text
        starts[node] = length + len(before)
        length = starts[node] + len(parts[-1])
    tails = [page.tail for page in pages]
    return "".join(parts) + (pick(*tails) if base.pieces else tails[1]), starts


def _without_empty_entries(nodes: Sequence[ResultNode]) -> list[ResultNode]:
    kept: list[ResultNode] = []
    for node in nodes:
        if node.piece.key != ENTRY_MARK or (kept and kept[-1].piece.key != ENTRY_MARK):
            kept.append(node)
    return kept[:-1] if kept and kept[-1].piece.key == ENTRY_MARK else kept


def _new_lead(above: ResultNode, node: ResultNode, follower: Piece | None, line_end: str) -> str:
    """For two statements that were neighbours on neither side."""
    upper, piece = above.piece, node.piece
    is_related = above is node.parent or above.parent is node.parent
    is_mid_line = "\n" not in node.lead and node.place.opening
    if is_related and is_mid_line and can_share_a_line(upper, node.lead, piece):
        return node.lead
    quotes = min(upper.block.quotes, piece.block.quotes)
    if node.place.block.opens_quote and node.place.start == node.place.block.start:
        quotes = 0
    marks = ">".join(node.prefix.split(">")[:quotes]) + ">" if quotes else ""
    blank = line_end + marks + line_end
    own = node.lead if "\n" in node.lead else ""
    if own.count("\n") > 1 and (quotes or ">" in own):
        own = blank
    if upper.block.quotes > quotes:
        return blank
    if upper.kind == piece.kind == SENTENCE:
        if not own and upper.block.role and follower and follower.lead.count("\n") > 1:
            # The start of its paragraph went, and the gap below the label stays.
            return blank
        if own.count("\n") < 2 and not piece.block.role:
            is_taken = above is not node.parent and upper.block.role
            return line_end if is_related and not is_taken else blank
        return own if own and piece.id != upper.id else line_end
    if upper.kind == piece.kind == ITEM:
        is_loose = follower and follower.kind == ITEM and follower.lead.count("\n") > 1
        return own if own and (is_loose or piece.id == upper.id) else line_end
    if piece.kind == ROW and upper.kind in (ROW, TABLE_HEAD):
        in_table = node.parent and node.parent.piece.kind == TABLE_HEAD
        goes_on = above.parent is node.parent and node.place.block.is_attached
        return line_end if in_table or goes_on else blank
    if upper.kind == HEADING and piece.kind != HEADING and follower and follower.kind != HEADING:
        return follower.lead
    if own and (piece.kind in (HEADING, ITEM) or above is node.parent):
        return own
    # Without a blank line, text would run on from the item or row above.
    return own if own.count("\n") > 1 else blank
