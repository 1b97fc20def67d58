"""The merged statements as a tree, laid out so that each is read under the parent that it has."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from soulkeep.workspace.blocks import CALLOUT, ITEM, RULE, SENTENCE, TABLE_HEAD, TOPIC, holds
from soulkeep.workspace.merging.pieces import CONTINUING, Piece
from soulkeep.workspace.outline import HEADING

_LABEL_LEVELS = (7, 8)


@dataclass(slots=True, eq=False)
class Node:
    """A statement of the result."""

    # The version whose words it has, and the one whose parent and indent it has.
    piece: Piece
    place: Piece
    lead: str
    # Its versions on the two sides, if it stands for them.
    ours: Piece | None
    theirs: Piece | None
    parent: "Node | None" = None
    children: "list[Node]" = field(default_factory=list)
    prefix: str = ""

    @property
    def text(self) -> str:
        """Its words, with every line after the first at its new indent."""
        if self.prefix == self.piece.prefix:
            return self.piece.text
        return self.piece.text.replace(f"\n{self.piece.prefix}", f"\n{self.prefix}")


def lay_out(nodes: Sequence[Node]) -> list[Node]:
    """Each node after its parent, with its indent set. Siblings keep their order if they can."""
    roots: list[Node] = []
    for node in nodes:
        (node.parent.children if node.parent else roots).append(node)
    ordered = []
    pending = _arranged(roots, None)[::-1]
    while pending:
        ordered.append(node := pending.pop())
        if node.children:
            pending += reversed(_arranged(node.children, node))
    return ordered


def break_cycles(nodes: Sequence[Node]) -> list[Node]:
    """Where each side moved one statement under the other, frees one. Returns those it freed."""
    freed = []
    visits: dict[Node, Node] = {}
    for start in nodes:
        node: Node | None = start
        while node and node not in visits:
            visits[node] = start
            node = node.parent
        if node and visits[node] is start:
            node.parent = None
            freed.append(node)
    return freed


def _arranged(siblings: list[Node], parent: Node | None) -> list[Node]:
    if any(node.piece.kind == HEADING or node.piece.block.role for node in siblings):
        siblings = _sections_last(siblings)
        for level in (*_LABEL_LEVELS, 0):
            siblings = list(_out_of_reach(siblings, _opens_at(level)))
    _indent(siblings, parent)
    return siblings


def _sections_last(siblings: list[Node]) -> list[Node]:
    """What follows a heading belongs to it, and so does a heading of a lower rank."""
    ranks: dict[Node, int] = {}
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


def _out_of_reach(siblings: list[Node], opens: Callable[[Piece], bool]) -> Iterator[Node]:
    """Moves what a label or lead-in would take over to before it."""
    waiting: list[Node] = []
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


def _would_take(holder: Node, node: Node) -> bool:
    top, block = holder.piece.block, node.piece.block
    if node.place.depth == CONTINUING and block.kind == SENTENCE:
        return holder.place.depth == CONTINUING and not block.role
    if top.role == TOPIC and block.kind == SENTENCE and block.quotes == top.quotes:
        # A blank line is enough to part them.
        return False
    follows_text = not holder.children or holder.children[-1].piece.kind == SENTENCE
    return holds(top, block, follows_text)


def _indent(siblings: list[Node], parent: Node | None) -> None:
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


def _own_prefix(node: Node, parent: Node | None) -> str:
    prefix, was_under = node.place.prefix, node.place.parent
    if node.piece.block.quotes != node.place.block.quotes:
        return node.piece.prefix
    follows = parent and parent.piece.kind in (ITEM, TABLE_HEAD)
    if parent and follows and was_under and prefix.startswith(was_under.prefix):
        return parent.prefix + prefix[len(was_under.prefix) :]
    return prefix


def _is_indented_under(node: Node, above: Node) -> bool:
    is_deeper = len(node.prefix.expandtabs(4)) > len(above.prefix.expandtabs(4))
    return is_deeper and node.prefix.count(">") == above.prefix.count(">")
