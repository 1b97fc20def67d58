"""Corrections, which of them repeat, and whether a lesson answers them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from soulkeep.statements.document import Document
from soulkeep.statements.pairing import TopicIndex, likeness, topic_words
from soulkeep.statements.statements import Statement
from soulkeep.text.patterns import lazy
from soulkeep.workspace.roles import date_in

# From this many, a correction without a lesson counts against the score.
REPEATED = 3

_SAME_CORRECTION, _DISTILLED = 0.6, 0.5
# Comparing with every earlier group that shares a word would be quadratic.
_LATEST_GROUPS = 24
_STAMP = lazy(r"[\[(*]{0,3}\d{4}[-/]\d\d[-/]\d\d(?:[ T]\d\d:\d\d)?[\])*:：|\s—–]*+(?:- )?")


class Correction(NamedTuple):
    """One entry in the list of things that the owner had to correct."""

    # Without its date, and with secrets masked.
    text: str
    # From the start of the entry, else from the heading above it.
    date: str | None
    line: int

    @property
    def topic(self) -> frozenset[str]:
        return frozenset(word for word in topic_words(self.text) if not word.isdigit())


class Repeat(NamedTuple):
    """Corrections that say the same, in the file's order."""

    corrections: list[Correction]

    @property
    def text(self) -> str:
        return self.corrections[0].text

    @property
    def dates(self) -> list[str]:
        return sorted({correction.date for correction in self.corrections if correction.date})


def parse_corrections(document: Document) -> list[Correction]:
    """List the entries of the corrections file."""
    found = []
    for statement in document.content:
        stamp = _STAMP.match(statement.text)
        places = [stamp[0]] if stamp else reversed(statement.section)
        date = next(filter(None, map(date_in, places)), None)
        found.append(
            Correction(statement.text[stamp.end() if stamp else 0 :], date, statement.line)
        )
    return found


def find_repeats(corrections: Iterable[Correction], least: int = REPEATED) -> list[Repeat]:
    """Group alike corrections, each by its likeness to a group's first, so none can drift."""
    groups: list[tuple[frozenset[str], Repeat]] = []
    by_topic: dict[frozenset[str], int] = {}
    by_word: dict[str, list[int]] = {}
    for correction in corrections:
        words = correction.topic
        if len(words) < 2:
            continue
        if words not in by_topic:
            near = {at for word in words for at in by_word.get(word, [])[-_LATEST_GROUPS:]}
            alike, best = max(((likeness(words, groups[at][0]), at) for at in near), default=(0, 0))
            if alike < _SAME_CORRECTION:
                best = len(groups)
                groups.append((words, Repeat([])))
                for word in words:
                    by_word.setdefault(word, []).append(best)
            by_topic[words] = best
        groups[by_topic[words]][1].corrections.append(correction)
    return [group for _, group in groups if len(group.corrections) >= least]


class Lessons:
    """The statements that could answer a correction."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self._statements = statements
        self._index = TopicIndex(statements)

    def covering(self, repeat: Repeat) -> Statement | None:
        """One that has at least half the topic words of any of the corrections."""
        for words in dict.fromkeys(correction.topic for correction in repeat.corrections):
            for at in sorted(self._index.candidates(words)):
                if len(words & self._index.topics[at]) >= _DISTILLED * len(words):
                    return self._statements[at]
        return None
