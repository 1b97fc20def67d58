"""The blank lines and spaces between the pieces of a merge."""

from collections.abc import Sequence
from itertools import pairwise

from soulkeep.workspace.merging.model import pick
from soulkeep.workspace.merging.pieces import (
    CONTINUING,
    FRONT_MATTER,
    TABLE_RULE,
    Page,
    Piece,
    can_share_a_line,
)
from soulkeep.workspace.outline import HEADING
from soulkeep.workspace.statements import ITEM, ROW, SENTENCE

# On a line of its own, it parts the entries of Hermes's memory.
_ENTRY_MARK = "§"


class _Spacing:
    def __init__(self, page: Page) -> None:
        self.between = {(a.id, b.id): b.lead for a, b in pairwise(page.pieces)}
        self.after = {a.id: b for a, b in pairwise(page.pieces)}
        self.entries = {b.id for a, b in pairwise(page.pieces) if a.key == _ENTRY_MARK}


def join(pieces: Sequence[Piece], base: Page, ours: Page, theirs: Page) -> str:
    pieces = _without_empty_entries(pieces)
    if not pieces:
        return ""
    old, mine, other = map(_Spacing, (base, ours, theirs))
    pages = base, ours if ours.pieces else theirs, theirs if theirs.pieces else ours
    line_end = "\r\n" if 2 * pages[1].text.count("\r\n") > pages[1].text.count("\n") else "\n"
    entries = old.entries | mine.entries | other.entries
    if entries:
        entries |= {page.pieces[0].id for page in pages if page.pieces}
    parts = [pick(*(page.pieces[0].lead if page.pieces else "" for page in pages)), pieces[0].text]
    for above, piece in pairwise(pieces):
        pair = above.id, piece.id
        lead = mine.between.get(pair, other.between.get(pair))
        if lead is not None:
            lead = pick(old.between.get(pair), lead, other.between.get(pair, lead))
        if lead is None or not ("\n" in lead or can_share_a_line(above, lead, piece)):
            follower = mine.after.get(above.id) or other.after.get(above.id)
            lead = _new_lead(above, piece, follower, line_end)
            if _ENTRY_MARK in (above.key, piece.key):
                lead = line_end
            elif piece.id in entries:
                lead = line_end + _ENTRY_MARK + line_end
        parts += lead, piece.text
    tails = [page.tail for page in pages]
    return "".join(parts) + (pick(*tails) if base.pieces else tails[1])


def _without_empty_entries(pieces: Sequence[Piece]) -> list[Piece]:
    kept: list[Piece] = []
    for piece in pieces:
        if piece.key != _ENTRY_MARK or (kept and kept[-1].key != _ENTRY_MARK):
            kept.append(piece)
    return kept[:-1] if kept and kept[-1].key == _ENTRY_MARK else kept


def _new_lead(above: Piece, piece: Piece, follower: Piece | None, line_end: str) -> str:
    """For two pieces that were neighbours on neither side."""
    own = piece.lead if "\n" in piece.lead else ""
    if above.kind == piece.kind == SENTENCE:
        if piece.depth == CONTINUING and can_share_a_line(above, piece.lead, piece):
            return piece.lead
        return own if own and piece.id != above.id else line_end
    if above.kind == piece.kind == ITEM:
        is_loose = follower and follower.kind == ITEM and follower.lead.count("\n") > 1
        return own if own and (is_loose or piece.id == above.id) else line_end
    in_table = above.kind in (ROW, TABLE_RULE) and piece.kind in (ROW, TABLE_RULE)
    if (in_table and piece.depth >= CONTINUING - 1) or above.kind == piece.kind == FRONT_MATTER:
        return line_end
    if above.kind == HEADING and piece.kind != HEADING and follower and follower.kind != HEADING:
        return follower.lead
    if own and piece.kind in (HEADING, ITEM):
        return own
    # Without a blank line, text would run on from the item or row above.
    return own if own.count("\n") > 1 else line_end * 2
