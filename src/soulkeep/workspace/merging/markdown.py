"""The merge of Markdown: what becomes of each statement."""

from collections.abc import Sequence
from functools import cache
from itertools import chain, islice

from soulkeep.text.fold import fold, statement_key, unquoted
from soulkeep.text.secrets import mask
from soulkeep.workspace.document import Document
from soulkeep.workspace.merging.lineage import trace
from soulkeep.workspace.merging.model import Conflict, pick
from soulkeep.workspace.merging.order import arrange
from soulkeep.workspace.merging.pieces import RULE, TABLE_RULE, Page, Piece
from soulkeep.workspace.merging.spacing import join
from soulkeep.workspace.merging.times import any_time
from soulkeep.workspace.merging.twins import number_additions
from soulkeep.workspace.roles import CONDUCT, DAILY, DERIVED, IDENTITY_ROLES, SOUL, WORKING
from soulkeep.workspace.statements import ITEM, sentences

_MOST_SEARCHED = 50


def merge_markdown(role: str, base: str, ours: str, theirs: str) -> tuple[str, list[Conflict]]:
    if base in (ours, theirs) or ours == theirs:
        return pick(base, ours, theirs), []
    old = Page(base)
    merge = _Merge(role, old, Page(ours, old), Page(theirs, old))
    return merge.text(), [] if role in (WORKING, DERIVED) else merge.conflicts


class _Merge:
    def __init__(self, role: str, base: Page, ours: Page, theirs: Page) -> None:
        self.conflicts: list[Conflict] = []
        self._role = role
        self._pages = base, ours, theirs
        self._boundaries = cache(_boundaries)
        self._section_name = cache(_section_name)
        _identify(role, base.pieces, ours.pieces, theirs.pieces)
        self._old, self._ours, self._theirs = (
            {one.id: one for one in page.pieces} for page in self._pages
        )

    def text(self) -> str:
        base, ours, theirs = self._pages
        outcome = {each: self._resolve(each) for each in self._ours | self._theirs}
        self._keep_headings(ours.pieces, self._theirs, outcome)
        self._keep_headings(theirs.pieces, self._ours, outcome)
        staying = ([one for one in page.pieces if outcome[one.id]] for page in (ours, theirs))
        order = arrange(base.pieces, *staying)
        return join([one for each in order for one in outcome[each]], *self._pages)

    def _resolve(self, each: int) -> list[Piece]:
        old, ours, theirs = self._old.get(each), self._ours.get(each), self._theirs.get(each)
        present = [one for one in (ours, theirs) if one]
        if not old:
            return present[:1]
        if not (ours and theirs):
            if present[0].key == old.key or old.kind in (RULE, TABLE_RULE):
                return []
        elif ours.key == theirs.key:
            return [theirs if ours.text == old.text else ours]
        elif old.key in (ours.key, theirs.key):
            return [theirs if ours.key == old.key else ours]
        both_kept = not self._is_guarded(old, ours, theirs)
        texts = (one.text.strip() if one else "" for one in (ours, theirs))
        where = self._section_name(present[0].heading)
        self.conflicts.append(Conflict(where, next(texts), next(texts), both_kept))
        return present if both_kept else [ours] if ours else []

    def _is_guarded(self, *versions: Piece | None) -> bool:
        if self._role != CONDUCT:
            return self._role == SOUL
        pairs = zip(self._pages, versions, strict=True)
        return any(one and _holds_any(one, self._boundaries(page.text)) for page, one in pairs)

    def _keep_headings(
        self, side: Sequence[Piece], other: dict[int, Piece], outcome: dict[int, list[Piece]]
    ) -> None:
        """What is added to a section or table that the other side deleted needs its head."""
        # Where the old text stays in place without its heading, only the heading was deleted.
        dissolved = {
            one.parent.id
            for one in side
            if one.parent and one.id in other and one.id - 1 == one.parent.id < len(self._old)
            if not (now := other[one.id].heading) or now.id < one.parent.id
        }
        for piece in reversed(side):
            above = piece.parent
            if above and outcome[piece.id] and piece.id not in other:
                if above.kind == ITEM and not outcome[above.id]:
                    above = piece.heading
                if above and not outcome[above.id] and above.id not in dissolved:
                    outcome[above.id] = [above]


def _identify(role: str, base: list[Piece], ours: list[Piece], theirs: list[Piece]) -> None:
    for at, piece in enumerate(base):
        piece.id = at
    our_swaps, their_swaps = (trace(base, one, role in IDENTITY_ROLES) for one in (ours, theirs))
    our_ids, their_ids = ({one.id: one for one in side} for side in (ours, theirs))
    # Unlike text in the same place is a rewrite only if the other side rewrote that too.
    for swaps, their, other in (
        (our_swaps, their_swaps, their_ids),
        (their_swaps, our_swaps, our_ids),
    ):
        for each, piece in swaps.items():
            if each in their or (each in other and other[each].key != base[each].key):
                piece.id = each
    number_additions(base, ours, theirs)
    titles = [next((one for one in side if one.is_title), None) for side in (ours, theirs)]
    if role == DAILY and titles[0] and titles[1] and _same_day(titles[0], titles[1]):
        both_new = min(titles[0].id, titles[1].id) >= len(base)
        shared = {one.id for one in ours} & {one.id for one in theirs}
        if both_new and not shared & {titles[0].id, titles[1].id}:
            titles[1].id = titles[0].id


def _same_day(ours: Piece, theirs: Piece) -> bool:
    days = any_time(ours.key), any_time(theirs.key)
    return days[0] == days[1] or not all(days)


def _section_name(heading: Piece | None) -> str:
    """This heading and those above it, without the file's title."""
    names = []
    while heading and not heading.is_title:
        names.append(heading.key.strip("# "))
        heading = heading.heading
    return " > ".join(reversed(names))


def _holds_any(piece: Piece, boundaries: dict[int, dict[str, None]]) -> bool:
    lines = range(piece.line, piece.line + piece.text.count("\n") + 1)
    nearby = [boundaries[line] for line in lines if line in boundaries]
    if not nearby:
        return False
    text = unquoted(mask(piece.text))
    own = {statement_key(one) for _, one in sentences(" ".join(text.split()))}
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
