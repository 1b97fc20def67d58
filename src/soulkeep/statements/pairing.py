"""Finding which new statement is the rewording of which old one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain

from soulkeep.statements import stance
from soulkeep.statements.statements import Statement
from soulkeep.text.memoize import memoized

_ALIKE = 0.5
# A word in more statements than this tells none apart, and would make the search quadratic.
_COMMON = 24
_CANDIDATES = 4
# The start of a statement says what it is about, and reading it all would cost without limit.
_READ = 1500


Words = frozenset[str]
# How good a pair is, the least being the best; None for no pair.
Rank = tuple[float, ...] | None


@memoized
def topic_words(text: str) -> Words:
    """The stemmed content words of a statement, without those that give it its force."""
    return stance.topic_words(text[:_READ])


def overlap(old: Words, new: Words) -> float:
    """The share of their words that both have, from 0 to 1."""
    return 2 * len(old & new) / (len(old) + len(new) or 1)


def likeness(old: Words, new: Words) -> float:
    """Their overlap, or more where one statement has grown out of the other."""
    shared = len(old & new)
    grown = 0.65 * shared / min(len(old), len(new)) if shared > 1 else 0
    return max(overlap(old, new), grown)


class WordIndex:
    """Finds the sets of words that resemble a given one, without comparing it with each."""

    def __init__(self, topics: Sequence[Words], common: int = _COMMON) -> None:
        self.topics, self._common = topics, common

    @cached_property
    def _holders(self) -> dict[str, list[int]]:
        holders = defaultdict(list)
        for position, words in enumerate(self.topics):
            for word in words:
                holders[word].append(position)
        return {word: found for word, found in holders.items() if len(found) <= self._common}

    def sharing(self, words: Words) -> list[int]:
        """The statements that have one of `words` that is rare. One may be given many times."""
        if len(self.topics) <= _CANDIDATES:
            return [at for at, topic in enumerate(self.topics) if not topic.isdisjoint(words)]
        return list(chain.from_iterable(filter(None, map(self._holders.get, words))))

    def candidates(self, words: Words) -> list[int]:
        """The few statements that share the most of `words`."""
        positions = self.sharing(words)
        if len(distinct := set(positions)) <= _CANDIDATES:
            return list(distinct)
        # Ties go by position: the order of a set differs from run to run.
        shared = Counter(positions)
        return sorted(sorted(distinct), key=shared.__getitem__, reverse=True)[:_CANDIDATES]

    def pair(self, old: Sequence[Words], rank: Callable[[int, int], Rank]) -> dict[int, int]:
        """Map positions in `old` to positions here: the best ranked first, then the nearest."""
        ranked = [
            (found, abs(old_at - new_at), old_at, new_at)
            for old_at, words in enumerate(old)
            # A list edited line by line shares all its words, so position has to suggest the pair.
            for new_at in {*self.candidates(words), min(old_at, len(self.topics) - 1)}
            if (found := rank(old_at, new_at))
        ]
        pairs: dict[int, int] = {}
        taken = set()
        for _, _, old_at, new_at in sorted(ranked):
            if old_at not in pairs and new_at not in taken:
                pairs[old_at] = new_at
                taken.add(new_at)
        return pairs


class TopicIndex(WordIndex):
    """An index of statements by their topic words."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        super().__init__([topic_words(statement.text) for statement in statements])


def pair_rewordings(gone: Sequence[Statement], came: Sequence[Statement]) -> dict[int, int]:
    """Map the position of each statement in `gone` to that of its rewording in `came`."""
    if not gone or not came:
        return {}
    old, index = [topic_words(statement.text) for statement in gone], TopicIndex(came)

    def rank(old_at: int, new_at: int) -> Rank:
        score = likeness(old[old_at], index.topics[new_at])
        return (-score, gone[old_at].section != came[new_at].section) if score >= _ALIKE else None

    return index.pair(old, rank)
