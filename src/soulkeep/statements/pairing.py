"""Finding which new statement is the rewording of which old one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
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


@memoized
def topic_words(text: str) -> frozenset[str]:
    return stance.topic_words(text[:_READ])


def likeness(old: frozenset[str], new: frozenset[str]) -> float:
    """From 0 to 1. One statement growing out of the other counts as alike."""
    shared = len(old & new)
    if not shared:
        return 0.0
    overlap = 2 * shared / (len(old) + len(new))
    if shared == 1:
        return overlap
    return max(overlap, 0.65 * shared / min(len(old), len(new)))


class TopicIndex:
    def __init__(self, statements: Sequence[Statement]) -> None:
        self.topics = [topic_words(statement.text) for statement in statements]

    @cached_property
    def _holders(self) -> dict[str, list[int]]:
        holders = defaultdict(list)
        for position, words in enumerate(self.topics):
            for word in words:
                holders[word].append(position)
        return {word: found for word, found in holders.items() if len(found) <= _COMMON}

    def candidates(self, words: frozenset[str]) -> list[int]:
        """The few statements that share the most of `words`."""
        if len(self.topics) <= _CANDIDATES:
            return [at for at, topic in enumerate(self.topics) if not topic.isdisjoint(words)]
        positions = list(chain.from_iterable(filter(None, map(self._holders.get, words))))
        if len(distinct := set(positions)) <= _CANDIDATES:
            return list(distinct)
        # Ties go by position: the order of a set differs from run to run.
        shared = Counter(positions)
        return sorted(sorted(distinct), key=shared.__getitem__, reverse=True)[:_CANDIDATES]


def pair_rewordings(gone: Sequence[Statement], came: Sequence[Statement]) -> dict[int, int]:
    """Positions in `gone` mapped to positions in `came`, best matches first."""
    if not gone or not came:
        return {}
    index = TopicIndex(came)
    scored = []
    for old_at, old in enumerate(gone):
        words = topic_words(old.text)
        # A list edited line by line shares all its words, so position has to suggest the pair.
        for new_at in {*index.candidates(words), min(old_at, len(came) - 1)}:
            score = likeness(words, index.topics[new_at])
            if score >= _ALIKE:
                elsewhere = old.section != came[new_at].section
                scored.append((-score, elsewhere, abs(old_at - new_at), old_at, new_at))
    pairs: dict[int, int] = {}
    taken = set()
    for *_, old_at, new_at in sorted(scored):
        if old_at not in pairs and new_at not in taken:
            pairs[old_at] = new_at
            taken.add(new_at)
    return pairs
