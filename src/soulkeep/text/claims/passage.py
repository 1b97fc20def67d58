"""A run of wrapped lines with its quotations blanked, and the clauses that it divides into."""

import re

from soulkeep.text.claims.cues import word_set
from soulkeep.text.claims.prose import BULLETS
from soulkeep.text.patterns import lazy

QUOTED = "_"
ARROWS = word_set("-> => → ⇒ > =")

_TYPOGRAPHIC_MARKS = frozenset("“„«「『‘")
# Each body excludes its own opening mark, so unclosed quotes cannot make the scan quadratic.
_QUOTATION = lazy(r"""`[^`]*`|"[^"]*"|(?<!\w)'[^'\n]*'(?!\w)""")
_TYPOGRAPHIC_QUOTATION = lazy("“[^“”]*”|„[^„“]*“|«[^«»]*»|「[^「」]*」|『[^『』]*』|‘[^‘’]*’")
# Paths, flags, calls and compounds stay whole, so that `done.md` is not the word "done".
_TOKEN = lazy(r"(?:--|[/.#@$])?\w+(?:[-./':=@]\w+)*(?:[%/]|\(\)|(?<=\d)\+)?|[-=]>|\S")
_SENTENCE_BREAKS = word_set(". ; ! ? - — – | 。 ； ！ ？")


class MessageClause:
    """The words between two punctuation marks; `opener` and `closer` are "" at a passage's ends."""

    __slots__ = ("closer", "opener", "start", "starts_sentence", "words")

    def __init__(
        self, words: list[str], start: int, opener: str, closer: str, starts_sentence: bool
    ) -> None:
        self.words = words
        self.start = start
        self.opener = opener
        self.closer = closer
        self.starts_sentence = starts_sentence

    def word(self, index: int) -> str:
        """Return the word at the index, or "" beyond either end."""
        return self.words[index] if 0 <= index < len(self.words) else ""

    @property
    def is_question(self) -> bool:
        return self.closer in ("?", "？") or self.opener == "¿"


class MessagePassage:
    """Lower-cased text, divided into clauses only if a language with spaces asks for them."""

    __slots__ = ("_clauses", "_line_ends", "lines")

    def __init__(self, lowered: str) -> None:
        self.lines = _blank_quotations(lowered).lstrip(BULLETS).split("\n")
        self._line_ends: list[int] = []
        self._clauses: list[MessageClause] | None = None

    @property
    def clauses(self) -> list[MessageClause]:
        if self._clauses is None:
            tokens: list[str] = []
            for line in self.lines:
                tokens += _tokens(line.replace("**", "").replace("&", " and "))
                self._line_ends.append(len(tokens))
            self._clauses = _divide(tokens)
        return self._clauses

    def line_of(self, clause: MessageClause, index: int) -> int:
        return sum(end <= clause.start + index for end in self._line_ends)


def _tokens(line: str) -> list[str]:
    # A line of plain words spares a hook the compiling of the pattern.
    return line.split() if line.replace(" ", "").isalnum() else _TOKEN.findall(line)


def _blank_quotations(text: str) -> str:
    if not text.isascii() and not _TYPOGRAPHIC_MARKS.isdisjoint(text):
        text = _TYPOGRAPHIC_QUOTATION.sub(_blank, text)
    if "`" in text or '"' in text or "'" in text:
        text = _QUOTATION.sub(_blank, text)
    return text.replace("’", "'")


def _blank(quotation: re.Match[str]) -> str:
    return QUOTED + "\n" * quotation[0].count("\n")


def _divide(tokens: list[str]) -> list[MessageClause]:
    clauses = []
    start, opener, starts_sentence = 0, "", True
    tokens.append("")
    for index, token in enumerate(tokens):
        if token.isalnum() or (len(token) > 1 and token not in ARROWS) or token == QUOTED:
            continue
        if index > start:
            clauses.append(
                MessageClause(tokens[start:index], start, opener, token, starts_sentence)
            )
            starts_sentence = False
        starts_sentence = starts_sentence or token in _SENTENCE_BREAKS
        start, opener = index + 1, token
    return clauses
