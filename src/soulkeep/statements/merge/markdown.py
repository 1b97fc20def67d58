"""The merge of Markdown: what becomes of each statement, and under which parent."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import chain, islice
from typing import Literal, NamedTuple

from soulkeep.statements.blocks import ROW, RULE, SENTENCE, TABLE_HEAD
from soulkeep.statements.document import Document
from soulkeep.statements.merge.front_matter import merge_front_matter, split
from soulkeep.statements.merge.layout import ResultNode, break_cycles, join, lay_out
from soulkeep.statements.merge.lineage import number_additions, trace
from soulkeep.statements.merge.model import Conflict, pick
from soulkeep.statements.merge.order import arrange
from soulkeep.statements.merge.pieces import ENTRY_MARK, MergeSide, Piece, any_time
from soulkeep.statements.statements import sentences
from soulkeep.text.fold import fold, statement_key, unquoted
from soulkeep.text.secrets import mask

_MOST_SEARCHED = 50
# A conflict names so many parents, each by so many characters.
_MOST_PARENTS, _LONGEST_NAME = 8, 200


class MergeMode(NamedTuple):
    """What differs between the merges of different kinds of Markdown file."""

    # The statements of which a conflict keeps only our version. Of the others it keeps both.
    guards: Literal["all", "boundaries"] | None = None
    # The file's subject is its day, whatever the title says.
    is_daily: bool = False
    # Both versions of a statement are kept without a report.
    is_quiet: bool = False
    # Entries are parted by `§`, even where no side has two yet.
    has_entries: bool = False


def merge_markdown(
    mode: MergeMode, base: str, ours: str, theirs: str
) -> tuple[str, list[Conflict]]:
    """The merged text and its conflicts."""
    if base in (ours, theirs) or ours == theirs:
        return pick(base, ours, theirs), []
    fronts, bodies = zip(*map(split, (base, ours, theirs)), strict=True)
    front, conflicts = merge_front_matter(fronts[0], fronts[1], fronts[2], mode.guards != "all")
    body = pick(*bodies)
    misplaced: list[Conflict] = []
    if len(set(bodies)) == len(bodies):
        merge = _Merge(mode, *bodies)
        body, misplaced = merge.result()
        conflicts += merge.conflicts
    if front and body and not front.endswith("\n"):
        front += "\n"
    # Even in a quiet merge, no fact changes its subject unsaid.
    return front + body, misplaced if mode.is_quiet else conflicts + misplaced


class _Merge:
    def __init__(self, mode: MergeMode, base: str, ours: str, theirs: str) -> None:
        self.conflicts: list[Conflict] = []
        self._mode = mode
        is_entry = mode.has_entries or ENTRY_MARK in f"{ours}\n{theirs}".splitlines()
        page = partial(MergeSide, is_entry=is_entry)
        old = page(base, title_counts=not mode.is_daily)
        self._pages = old, page(ours, old), page(theirs, old)
        self._boundaries = cache(_boundaries)
        self._name = cache(_name)
        _identify(mode, *(page.pieces for page in self._pages))
        self._index()
        if mode.guards:
            self._part_renamed_parents()
        self._nodes: dict[int, list[ResultNode]] = {}
        # What stays although one side deleted it, since the other changed it.
        self._contested: set[int] = set()

    def _index(self) -> None:
        self._old, self._ours, self._theirs = (
            {piece.id: piece for piece in page.pieces} for page in self._pages
        )

    def result(self) -> tuple[str, list[Conflict]]:
        """The text, and the statements in it whose parents are those of neither side."""
        base, ours, theirs = self._pages
        for each in self._ours | self._theirs:
            self._nodes[each] = self._resolve(each)
        self._keep_openings(ours)
        self._keep_openings(theirs)
        self._link()
        staying = ([p for p in page.pieces if self._nodes[p.id]] for page in (ours, theirs))
        order = arrange(base.pieces, *staying)
        nodes = [node for each in order for node in self._nodes[each]]
        for node in break_cycles(nodes):
            texts = (self._quoted(p, True) if p else "" for p in (node.ours, node.theirs))
            self.conflicts.append(Conflict(self._path(node.place), next(texts), next(texts), True))
        text, starts = join(lay_out(nodes), *self._pages, self._mode.has_entries)
        return text, self._misplaced(text, starts)

    def _part_renamed_parents(self) -> None:
        """A new rule does not follow a rename: "Never:" may have become "Always:"."""
        fresh = max(chain(self._old, self._ours, self._theirs), default=0) + 1
        for writer, renamer in ((self._ours, self._theirs), (self._theirs, self._ours)):
            for piece in writer.values():
                parent = piece.parent
                if piece.id in self._old or piece.id in renamer or not parent or parent.is_title:
                    continue
                old, renamed = self._old.get(parent.id), renamer.get(parent.id)
                if not (old and renamed) or renamed.id != old.id or parent.key != old.key:
                    continue
                is_new_name = self._name(renamed).casefold() != self._name(old).casefold()
                if is_new_name and piece.block is not parent.block and self._is_guarded(piece):
                    renamed.id, fresh = fresh, fresh + 1
        self._index()

    def _resolve(self, each: int) -> list[ResultNode]:
        old, ours, theirs = self._old.get(each), self._ours.get(each), self._theirs.get(each)
        present = [piece for piece in (ours, theirs) if piece]
        first = present[0]
        if not old:
            return [ResultNode(first, first, first.lead, ours, theirs)]
        if ours and theirs:
            if node := _combined(old, ours, theirs):
                return [node]
        elif old.kind == RULE:
            return []
        elif first.key == old.key and not (
            _has_new_subject(old, first) or self._has_new_columns(old, first)
        ):
            is_kept_whole = first.parent and first.parent.id in self._contested
            if not is_kept_whole:
                return []
            self._contested.add(each)
            return [self._alone(first)]
        both_kept = not self._is_guarded(old, ours, theirs)
        is_move = all(piece.key == first.key for piece in (old, *present))
        texts = (self._quoted(piece, is_move) if piece else "" for piece in (ours, theirs))
        self.conflicts.append(Conflict(self._path(first), next(texts), next(texts), both_kept))
        nodes = [self._alone(piece) for piece in present if both_kept or piece is ours]
        if nodes and len(present) == 1:
            self._contested.add(each)
        return nodes

    def _has_new_columns(self, old: Piece, row: Piece) -> bool:
        """Whether one side changed the head of a table that the other deleted."""
        if row.kind != ROW or not (old.parent and row.parent) or row.parent.kind != TABLE_HEAD:
            return False
        is_gone = old.parent.id not in self._ours and old.parent.id not in self._theirs
        return is_gone and row.parent.id not in self._old and not self._is_shared(row.parent.id)

    def _alone(self, piece: Piece) -> ResultNode:
        is_ours = self._ours.get(piece.id) is piece
        return ResultNode(piece, piece, piece.lead, *((piece, None) if is_ours else (None, piece)))

    def _is_guarded(self, *versions: Piece | None) -> bool:
        if self._mode.guards != "boundaries":
            return self._mode.guards == "all"
        return any(
            _holds_any(piece, self._boundaries(page.text))
            for page, side in zip(self._pages, (self._old, self._ours, self._theirs), strict=True)
            for piece in versions
            if piece and side.get(piece.id) is piece
        )

    def _keep_openings(self, page: MergeSide) -> None:
        """What is added to a deleted paragraph, quote or record needs the start of it."""
        alive = {p.opening for p in page.pieces if p.id in self._old and self._nodes[p.id]}
        for piece in page.pieces:
            opening = piece.opening
            if opening and opening not in alive and self._nodes[piece.id]:
                alive.add(opening)
                if not self._nodes[opening.id]:
                    self._bring_back(opening, piece)

    def _bring_back(self, parent: Piece, child: Piece) -> ResultNode:
        node = self._alone(parent)
        self._nodes[parent.id] = [node]
        is_addition = child.id not in self._old or child.key != self._old[child.id].key
        if child.id not in self._contested and (is_addition or self._is_shared(child.id)):
            text = self._quoted(child, True)
            texts = (text, "") if node.ours else ("", text)
            self.conflicts.append(Conflict(self._path(child), *texts, True))
        return node

    def _is_shared(self, each: int) -> bool:
        return each in self._ours and each in self._theirs

    def _link(self) -> None:
        """Gives each node its parent, which comes back if the other side deleted it."""
        pending = [node for nodes in self._nodes.values() for node in nodes]
        titles = [node for node in pending if node.piece.is_title]
        for node in pending:
            parent = node.place.parent
            while node.piece.kind == RULE and parent and not self._nodes[parent.id]:
                parent = parent.parent
            if not parent:
                node.parent = self._new_title_of(node, titles)
                continue
            if not self._nodes[parent.id]:
                pending.append(self._bring_back(parent, node.place))
            versions = self._nodes[parent.id]
            is_theirs = not node.ours and versions[-1].theirs is parent
            node.parent = versions[-1] if is_theirs else versions[0]

    def _new_title_of(self, node: ResultNode, titles: Sequence[ResultNode]) -> ResultNode | None:
        """A title that only one side gave the file stays at the top."""
        if len(titles) != 1 or node.piece.depth == 1 or (node.ours and node.theirs):
            return None
        own_side = self._ours if node.ours else self._theirs
        return None if titles[0].piece.id in own_side else titles[0]

    def _misplaced(self, text: str, starts: dict[ResultNode, int]) -> list[Conflict]:
        """Reads the result afresh, so that nothing rests on the layout having worked."""
        pieces = MergeSide(text, *self._pages).pieces
        offsets = [piece.start for piece in pieces]
        conflicts = []
        reported: set[ResultNode | None] = set()
        strays: set[ResultNode] = set()
        for node, start in starts.items():
            found = pieces[max(bisect_right(offsets, start) - 1, 0)]
            if node.piece.kind == RULE or _is_as_written(node, found):
                continue
            strays.add(node)
            # One report for each parent is enough.
            if node.parent not in reported and node.parent not in strays:
                reported.add(node.parent)
                texts = [self._quoted(node.piece, True), self._quoted(found, True)]
                if node.piece is not node.ours:
                    texts.reverse()
                conflicts.append(Conflict(self._path(found), texts[0], texts[1], True))
        return conflicts

    def _quoted(self, piece: Piece, with_parents: bool) -> str:
        if not with_parents:
            return piece.text
        first = piece.opening
        opening = (
            self._name(first)[:_LONGEST_NAME] if first and first.parent is piece.parent else ""
        )
        place = " > ".join(filter(None, (self._path(piece, True), opening)))
        return f"{piece.text} (under {place or 'no heading'})"

    def _path(self, piece: Piece, with_title: bool = False) -> str:
        parents = list(islice(_parents(piece), _MOST_PARENTS))
        if parents and parents[-1].is_title and not (with_title and len(parents) == 1):
            parents.pop()
        return " > ".join(self._name(parent)[:_LONGEST_NAME] for parent in reversed(parents))


def _combined(old: Piece, ours: Piece, theirs: Piece) -> ResultNode | None:
    """One side's words in one side's place. None if both changed the same, differently."""
    if ours.key == theirs.key:
        piece = theirs if (ours.kind, ours.text) == (old.kind, old.text) else ours
    elif old.key in (ours.key, theirs.key):
        piece = theirs if ours.key == old.key else ours
    else:
        return None
    was, mine, other = map(_parent_id, (old, ours, theirs))
    if mine == other:
        place = theirs if ours.prefix == old.prefix else ours
    elif was in (mine, other) or old.kind == RULE:
        place = theirs if mine == was else ours
    else:
        return None
    if piece.kind == ROW and ours.key != theirs.key:
        # Its cells are in the columns of the side that wrote them.
        place = piece
    return ResultNode(piece, place, pick(old.lead, ours.lead, theirs.lead), ours, theirs)


def _has_new_subject(old: Piece, new: Piece) -> bool:
    """The same words under another parent are another fact, which the other side never deleted."""
    if not new.parent or old.kind == ROW or old.context == new.context:
        return False
    former = islice(_parents(old), _MOST_PARENTS)
    return not new.parent.is_title and all(parent.id != new.parent.id for parent in former)


def _is_as_written(node: ResultNode, found: Piece) -> bool:
    """Whether a side has these words under these parents."""
    piece = node.piece
    runs_on = piece.kind == SENTENCE and piece.block.is_attached
    if (found.kind != piece.kind and not runs_on) or found.block.quotes != piece.block.quotes:
        return False
    return any(
        version.context == found.context
        and (version.record == found.record or not (version.record and found.record))
        for version in (node.ours, node.theirs)
        if version and version.key == piece.key
    )


def _parents(piece: Piece) -> Iterable[Piece]:
    while piece.parent:
        yield (piece := piece.parent)


def _parent_id(piece: Piece) -> int | None:
    return piece.parent.id if piece.parent else None


def _name(piece: Piece) -> str:
    return piece.name


def _identify(mode: MergeMode, base: list[Piece], ours: list[Piece], theirs: list[Piece]) -> None:
    for at, piece in enumerate(base):
        piece.id = at
    our_swaps, their_swaps = (trace(base, side, bool(mode.guards)) for side in (ours, theirs))
    our_ids, their_ids = (
        {statement.id: statement for statement in side} for side in (ours, theirs)
    )
    # Unlike text in the same place is a rewrite only if the other side rewrote that too.
    for swaps, their, other in (
        (our_swaps, their_swaps, their_ids),
        (their_swaps, our_swaps, our_ids),
    ):
        for each, piece in swaps.items():
            if each in their or (each in other and other[each].key != base[each].key):
                piece.id = each
    number_additions(base, ours, theirs)
    titles = [
        next((statement for statement in side if statement.is_title), None)
        for side in (ours, theirs)
    ]
    if mode.is_daily and titles[0] and titles[1] and _same_day(titles[0], titles[1]):
        both_new = min(titles[0].id, titles[1].id) >= len(base)
        shared = {piece.id for piece in ours} & {piece.id for piece in theirs}
        if both_new and not shared & {titles[0].id, titles[1].id}:
            titles[1].id = titles[0].id


def _same_day(ours: Piece, theirs: Piece) -> bool:
    days = any_time(ours.key), any_time(theirs.key)
    return days[0] == days[1] or not all(days)


def _holds_any(piece: Piece, boundaries: dict[int, dict[str, None]]) -> bool:
    lines = range(piece.line, piece.line + piece.text.count("\n") + 1)
    nearby = [boundaries[line] for line in lines if line in boundaries]
    if not nearby:
        return False
    text = unquoted(mask(piece.text))
    own = {statement_key(sentence) for _, sentence in sentences(" ".join(text.split()))}
    own.add(statement_key(text))
    if any(not keys.keys().isdisjoint(own) for keys in nearby):
        return True
    # The judge can cut the text elsewhere. To search for every boundary would be quadratic.
    folded = fold(text)
    return any(key in folded for key in islice(chain(*nearby), _MOST_SEARCHED))


def _boundaries(text: str) -> dict[int, dict[str, None]]:
    """The keys of the boundaries that start on each line, in order."""
    found: dict[int, dict[str, None]] = {}
    for statement in Document(text, identity=True).statements:
        if statement.boundary:
            found.setdefault(statement.line, {})[statement.key] = None
    return found
