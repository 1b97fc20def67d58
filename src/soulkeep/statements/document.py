"""One version of a Markdown file, split into statements only as far as a caller needs."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from soulkeep.statements.outline import COMMENT, HEADING, PROSE, Passage, outline
from soulkeep.statements.statements import Statement, masked_passage, split_passage
from soulkeep.text.fold import fold, unquoted, with_plain_spaces
from soulkeep.text.lines import common_prefix, common_suffix
from soulkeep.text.memoize import memoized
from soulkeep.text.patterns import lazy

# A statement never continues past these, so a passage can be cut there.
_SAFE_CUTS = ("\n\n", "\n- ", "\n* ", "\n| ")
_BLOCK_START = lazy(r"\n(?=\n|[-*|] )")
_WORTH_SIEVING = 400
# Searching the text is cheaper than splitting it if it is this short, or only a few times.
_QUICK_TO_SEARCH, _FEW_SEARCHES = 60_000, 50
# A shorter passage of an identity file is split whole.
_WORTH_TRIMMING = 8000
_MAY_LEAD_IN = lazy(r"(?m)[:：*_](?:[^\S\n]|\|)*+$")

_Located = tuple[Passage, int]


class Document:
    """A version of a Markdown file. Only an `identity` file has boundaries."""

    def __init__(self, text: str, identity: bool = False) -> None:
        self.text = text
        self.identity = identity
        self._characters_split = self._searches = 0

    @cached_property
    def outline(self) -> tuple[list[Passage], list[int]]:
        return outline(with_plain_spaces(self.text))

    @cached_property
    def statements(self) -> list[Statement]:
        return list(self.each_statement())

    @cached_property
    def content(self) -> list[Statement]:
        return [statement for statement in self.statements if statement.is_content]

    @cached_property
    def statement_above(self) -> dict[Statement, Statement]:
        return {below: above for above, below in pairwise(self.statements)}

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(statement.key for statement in self.statements)

    @cached_property
    def folded(self) -> str:
        """The whole text, comments aside, as one key: a statement can be searched for in it."""
        return "".join(
            _folded(unquoted(text) if kind == PROSE else text)
            for kind, _, text, _ in self.outline[0]
            if kind != COMMENT
        )

    def says_something(self) -> bool:
        return any(statement.is_content for statement in self.each_statement())

    def each_statement(self) -> Iterator[Statement]:
        """For a caller that may stop early."""
        return self.split(zip(*self.outline, strict=True))

    def holds(self, statement: Statement) -> bool:
        """Whether the statement is in here, with no less force."""
        if statement.form != COMMENT and self._should_search() and statement.key not in self.folded:
            return False
        return statement.key in (self.boundary_keys if statement.boundary else self.keys)

    def _should_search(self) -> bool:
        self._searches += 1
        is_mostly_unsplit = self._characters_split < len(self.text) / 4
        return len(self.text) < _QUICK_TO_SEARCH or (
            is_mostly_unsplit and self._searches <= _FEW_SEARCHES
        )

    @cached_property
    def boundary_keys(self) -> frozenset[str]:
        return frozenset(statement.key for statement in self.statements if statement.boundary)

    def split(self, located: Iterable[_Located]) -> Iterator[Statement]:
        line, counted = 1, 0
        for passage, offset in located:
            if passage.kind == HEADING and not self.identity:
                continue
            line += self.text.count("\n", counted, offset)
            counted = offset
            self._characters_split += len(passage.text)
            yield from split_passage(passage, line, self.identity)


@memoized
def _folded(text: str) -> str:
    return fold(masked_passage(text))


def differing_statements(old: Document, new: Document) -> tuple[list[Statement], list[Statement]]:
    """The statements of the parts in which two versions differ. Most of each is never split."""
    if not old.text or not new.text:
        return old.statements, new.statements
    before, after = _unshared(old, new), _unshared(new, old)
    _trim_shared_ends(before, after, old.identity)
    return list(old.split(before)), list(new.split(after))


def _unshared(document: Document, other: Document) -> list[_Located]:
    passages, offsets = document.outline
    return [(passages[at], offsets[at]) for at in surplus_positions(passages, other.outline[0])]


def surplus_positions(items: Sequence[Hashable], others: Iterable[Hashable]) -> list[int]:
    """Where the items are that remain once each of `others` has cancelled its first equal."""
    spare = Counter(others)
    positions = []
    for at, item in enumerate(items):
        if spare.get(item):
            spare[item] -= 1
        else:
            positions.append(at)
    return positions


def _trim_shared_ends(before: list[_Located], after: list[_Located], identity: bool) -> None:
    unpaired = {
        passage.section: at for at, (passage, _) in enumerate(after) if passage.kind == PROSE
    }
    for at, (old, old_offset) in enumerate(before):
        if old.kind != PROSE or (partner := unpaired.pop(old.section, None)) is None:
            continue
        new, new_offset = after[partner]
        if _must_stay_whole(old.text, identity) or _must_stay_whole(new.text, identity):
            continue
        shared = common_prefix(old.text, new.text)
        start = max(old.text.rfind(cut, 0, shared) for cut in _SAFE_CUTS) + 1
        tail_start = len(old.text) - common_suffix(old.text, new.text, start)
        ends = [end for cut in _SAFE_CUTS if (end := old.text.find(cut, tail_start)) >= 0]
        tail = len(old.text) - min(ends, default=len(old.text))
        texts = old.text[start : len(old.text) - tail], new.text[start : len(new.text) - tail]
        if min(map(len, texts)) > _WORTH_SIEVING:
            texts = _without_shared_blocks(*texts)
        before[at] = old._replace(text=texts[0]), old_offset + start
        after[partner] = new._replace(text=texts[1]), new_offset + start


def _must_stay_whole(text: str, identity: bool) -> bool:
    """An item is a boundary by its list's lead-in, and a cell is a secret by its column's name."""
    if identity and (len(text) < _WORTH_TRIMMING or _MAY_LEAD_IN.search(text)):
        return True
    return masked_passage(text) != text


def _without_shared_blocks(old: str, new: str) -> tuple[str, str]:
    """For edits at both ends of a long list. Blank lines stand in, to keep the line numbers."""

    def sieve(blocks: list[str], others: list[str]) -> str:
        spare = Counter(others)
        for at, block in enumerate(blocks):
            if spare.get(block):
                spare[block] -= 1
                blocks[at] = "\n" * block.count("\n")
        return "\n".join(blocks)

    old_blocks, new_blocks = _BLOCK_START.split(old), _BLOCK_START.split(new)
    return sieve(old_blocks.copy(), new_blocks), sieve(new_blocks, old_blocks)
