"""Finding the facts that repeat or contradict each other, without comparing each with each."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from soulkeep.statements.facts.model import Fact
from soulkeep.statements.facts.reading import ParsedFact, reading_of
from soulkeep.statements.facts.relation import (
    CERTAIN,
    OTHER_VALUE,
    POSSIBLE,
    SAME,
    UNRELATED,
    Relation,
    are_copies,
    relate,
)
from soulkeep.statements.facts.shapes import amount_of, habit_of, switch_of
from soulkeep.statements.facts.vocabulary import LINK, SINGLE, VALUES
from soulkeep.statements.pairing import WordIndex
from soulkeep.text.memoize import memoized

# How many of the facts that share a key are compared with the next one, at each end.
_NEIGHBOURS = 2
# One wording with more values than this is a list of things, not a fact that changed.
_MOST_VALUES = 3
_MOST_SLOTS = 4
_FEW = 40

# A kind of key and its value. Any but a wording is shared only within one scope.
_Key = tuple[str, Hashable]
_Positions = tuple[int, int]


class Pair(NamedTuple):
    """Two related facts. `a` is the earlier in the index."""

    a: Fact
    b: Fact
    relation: Relation


class FactIndex:
    """Many facts, searched by keys that related ones share, and by their rarer words."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self.facts = [fact for fact in facts if fact.is_live]
        self._holders: dict[_Key, list[int]] = defaultdict(list)
        self._scopes: dict[_Key, dict[frozenset[str], list[int]]] = {}
        for at, fact in enumerate(self.facts):
            for key in _keys(fact.text):
                self._holders[key].append(at)

    def _by_scope(self, key: _Key) -> dict[frozenset[str], list[int]]:
        """A key's holders in each scope. Most keys have one holder, whose scope is never needed."""
        if key not in self._scopes:
            self._scopes[key] = defaultdict(list)
            for at in self._holders[key]:
                self._scopes[key][self.facts[at].scope].append(at)
        return self._scopes[key]

    @cached_property
    def _words(self) -> WordIndex:
        return WordIndex([fact.reading.topics for fact in self.facts])

    def related(self, new: Fact | str) -> list[tuple[Fact, Relation]]:
        """The facts that a new one repeats or may contradict, the surest first."""
        fact = Fact(new) if isinstance(new, str) else new
        found = [(other, self._relate(other, fact)) for other in self._near(fact)]
        related = (pair for pair in found if pair[1].kind != UNRELATED)
        return sorted(related, key=lambda pair: (pair[1].kind != SAME, -pair[1].rank))

    def has_copy_of(self, fact: Fact) -> bool:
        """Whether `related` would give one that is the same or alike."""
        # A copy has the same wording or subject, and to rule a few out is quicker than to search.
        keys = (key for key in _keys(fact.text) if key[0] in ("wording", "subject"))
        likely = [at for key in keys for at in self._holders.get(key, ())]
        if len(likely) <= _FEW and not any(are_copies(self.facts[at], fact) for at in likely):
            return False
        return any(are_copies(other, fact) for other in self._near(fact))

    def _near(self, fact: Fact) -> list[Fact]:
        near = set(self._words.candidates(fact.reading.topics))
        for key in filter(self._holders.__contains__, _keys(fact.text)):
            if key[0] == "wording":
                near.update(self._holders[key])
            else:
                near.update(self._by_scope(key).get(fact.scope, [])[-2 * _NEIGHBOURS :])
        return [self.facts[at] for at in sorted(near)]

    def pairs(self, *, proven_only: bool = False) -> list[Pair]:
        """All related pairs, the surest first. Of many copies, each is paired with only a few."""
        if not proven_only:
            everything = range(len(self.facts))
            return self._related({*self._by_keys(self._holders), *self._by_words(everything)})
        pairs = self._related({*self._by_keys(key for key in self._holders if key[0] != "subject")})
        return [pair for pair in pairs if pair.relation.kind in (SAME, CERTAIN)]

    def pairs_between(self, some: Container[Fact], others: Container[Fact]) -> list[Pair]:
        """Those of `pairs` that join one of `some` to one of `others`, for far less work."""
        left, right = (
            {at for at, fact in enumerate(self.facts) if fact in side} for side in (some, others)
        )
        keys = {key for at in left for key in _keys(self.facts[at].text)}
        near = set(self._by_keys(key for key in keys if not right.isdisjoint(self._holders[key])))
        for side, rest in (left, right), (right, left):
            words = frozenset().union(*(self._words.topics[at] for at in rest))
            near.update(self._by_words(side.intersection(self._words.sharing(words))))
        return self._related(
            (a, b) for a, b in near if (a in left and b in right) or (b in left and a in right)
        )

    def _by_keys(self, keys: Iterable[_Key]) -> Iterator[_Positions]:
        for key in keys:
            if len(holders := self._holders[key]) < 2:
                continue
            for group in [holders] if key[0] == "wording" else self._by_scope(key).values():
                for place, at in enumerate(group[1:], 1):
                    first = group[: min(place, _NEIGHBOURS)]
                    last = group[max(place - _NEIGHBOURS, 0) : place]
                    yield from ((other, at) for other in (*first, *last))

    def _by_words(self, positions: Iterable[int]) -> Iterator[_Positions]:
        for at in positions:
            for other in self._words.candidates(self._words.topics[at]):
                if other != at:
                    yield (at, other) if at < other else (other, at)

    def _related(self, near: Iterable[_Positions]) -> list[Pair]:
        found = []
        for first_at, second_at in sorted(near):
            a, b = self.facts[first_at], self.facts[second_at]
            if (relation := self._relate(a, b)).kind != UNRELATED:
                found.append(Pair(a, b, relation))
        return sorted(found, key=lambda pair: -pair.relation.rank)

    def _relate(self, a: Fact, b: Fact) -> Relation:
        relation = relate(a, b)
        if relation.kind == POSSIBLE and a in self._listed and b in self._listed:
            return Relation(UNRELATED)
        if relation.why == OTHER_VALUE and self.are_listed_together(a, b):
            return Relation(UNRELATED)
        return relation

    def are_listed_together(self, a: Fact, b: Fact) -> bool:
        """Whether they are two of many that differ only in one value."""
        return not self._listed.get(a, set()).isdisjoint(self._listed.get(b, ()))

    @cached_property
    def _listed(self) -> dict[Fact, set[int]]:
        """The facts that fill one template with many values, each with its templates' numbers."""
        listed = defaultdict(set)
        groups = (
            group
            for key, holders in self._holders.items()
            if len(holders) > _MOST_VALUES and key[0] == "slot"
            for group in self._by_scope(key).values()
        )
        for number, group in enumerate(groups):
            if len({self.facts[at].digest for at in group}) > _MOST_VALUES:
                for at in group:
                    listed[self.facts[at]].add(number)
        return dict(listed)


# Most facts of a file are the same in its next version.
@memoized
def _keys(text: str) -> list[_Key]:
    """What a fact shares with its copies, its denial, and itself with another value."""
    reading = reading_of(text)
    wording = tuple(sorted(reading.frame))
    return [("wording", wording), ("placed", wording), *_shapes(reading)]


def _shapes(reading: ParsedFact) -> Iterator[_Key]:
    if reading.values or SINGLE in reading.kinds:
        yield from _slots(reading)
    for shape in (habit_of, switch_of):
        if (found := shape(reading)) is not None:
            yield "shape", found
    yield "subject", reading.subject


def _slots(reading: ParsedFact) -> Iterator[_Key]:
    terms = [LINK if kind == LINK else text for text, kind in reading.terms]
    slots = [at for at, kind in enumerate(reading.kinds) if kind in VALUES]
    if SINGLE in reading.kinds:
        slots.append(len(terms) - 1)
    # A date is several values in a row.
    spans = {
        (at, end + 1)
        for at in slots[:_MOST_SLOTS]
        for end in slots
        if 0 <= end - at <= 1 or (end - at == 2 and len(terms[at + 1]) == 1)
    }
    for start, end in sorted(spans):
        yield "slot", (tuple(terms[:start]), tuple(terms[end:]))
    if (amount := amount_of(reading)) is not None:
        yield "slot", amount
