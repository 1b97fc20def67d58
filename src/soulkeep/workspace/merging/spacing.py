"""The blank lines and spaces between the statements of a merge."""

from collections.abc import Sequence
from itertools import pairwise

from soulkeep.workspace.blocks import ITEM, ROW, SENTENCE, TABLE_HEAD
from soulkeep.workspace.merging.model import pick
from soulkeep.workspace.merging.pieces import ENTRY_MARK, Page, Piece, can_share_a_line
from soulkeep.workspace.merging.tree import Node
from soulkeep.workspace.outline import HEADING


class _Spacing:
    def __init__(self, page: Page) -> None:
        self.between = {(a.id, b.id): b.lead for a, b in pairwise(page.pieces)}
        self.after = {a.id: b for a, b in pairwise(page.pieces)}
        self.entries = {b.id for a, b in pairwise(page.pieces) if a.key == ENTRY_MARK}


def join(
    nodes: Sequence[Node], base: Page, ours: Page, theirs: Page, has_entries: bool
) -> tuple[str, dict[Node, int]]:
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


def _without_empty_entries(nodes: Sequence[Node]) -> list[Node]:
    kept: list[Node] = []
    for node in nodes:
        if node.piece.key != ENTRY_MARK or (kept and kept[-1].piece.key != ENTRY_MARK):
            kept.append(node)
    return kept[:-1] if kept and kept[-1].piece.key == ENTRY_MARK else kept


def _new_lead(above: Node, node: Node, follower: Piece | None, line_end: str) -> str:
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
