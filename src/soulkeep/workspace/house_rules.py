"""A rule that the owner wrote into the policy, and the text that breaks it."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from soulkeep.text.patterns import lazy
from soulkeep.text.quoting import blank_code_spans
from soulkeep.workspace.layout import covers

MESSAGES = "messages"
REQUIRE, WORDS = "require", "words"
_KINDS = (REQUIRE, "forbid", WORDS)

# The owner's pattern sees a long line in overlapping pieces, which bounds how long it can take.
_PIECE, _OVERLAP = 500, 100
_QUOTED = lazy(r"[\"“«「][^\"“”«»「」\n]{1,60}+[\"”»」]")
# Chinese and Japanese put no spaces between words.
_SPACED_LETTER = r"[^\W\u2e80-\ud7ff]"


class HouseRule:
    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.kind = next(kind for kind in _KINDS if kind in fields)
        self._value = fields[self.kind]
        self.name: str = fields["name"]
        self.why: str = fields.get("why", "")
        self._places: list[str] = fields["in"]
        self.covers_messages = MESSAGES in self._places

    @property
    def wanted(self) -> str:
        return str(self._value)

    def covers(self, name: str) -> bool:
        return any(covers(place, name) for place in self._places if place != MESSAGES)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        if self.kind != WORDS:
            return re.compile(self._value)
        return re.compile("|".join(map(_whole_word, self._value)), re.IGNORECASE)

    def matches_in(self, text: str) -> Iterator[tuple[int, str, str]]:
        """Each line with a match: its number, its text, and what matched."""
        for number, line in enumerate(text.split("\n"), 1):
            # To quote a banned word, as a correction does, is not to use it.
            searched = _QUOTED.sub(" ", blank_code_spans(line)) if self.kind == WORDS else line
            if found := self._search(searched):
                yield number, line, found[0]

    def _search(self, line: str) -> re.Match[str] | None:
        for start in range(0, max(len(line) - _OVERLAP, 1), _PIECE - _OVERLAP):
            end = start + _PIECE
            found = self._pattern.search(line, start, end)
            # At a piece's end, `$` and `\b` match where the line goes on.
            if found and (
                found.end() < end or self._pattern.match(line, found.start(), end + _PIECE)
            ):
                return found
        return None


def _whole_word(word: str) -> str:
    def edge(character: str, look: str) -> str:
        return f"(?{look}{_SPACED_LETTER})" if re.match(_SPACED_LETTER, character) else ""

    return edge(word[0], "<!") + r"\s+".join(map(re.escape, word.split())) + edge(word[-1], "!")
