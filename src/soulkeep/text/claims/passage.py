"""A commit message as its grammars read it: the author's own lines, in passages and clauses."""

import re
from collections.abc import Iterator

from soulkeep.text.lang import language, words
from soulkeep.text.patterns import lazy

BULLETS = "-*+•· \t"

# Git's own subjects repeat a branch name or another commit's words.
_GENERATED = (
    *("Merge branch ", "Merge branches ", "Merge remote-tracking ", "Merge pull request "),
    *("Merge tag ", "Merge commit ", 'Revert "', 'Reapply "', "This reverts commit "),
    *("fixup! ", "squash! ", "amend! ", "WIP on ", "index on ", "(cherry picked from "),
)
SCISSORS = "# ------------------------ >8"
FENCES = ("```", "~~~")
_TRAILERS = frozenset("author committer cc change-id branch refs ref see-also link".split())
_SHORTEST_WRAPPED_LINE = 35

QUOTED = "_"
ARROWS = frozenset({"->", "=>", "→", "⇒", ">", "="})

_TYPOGRAPHIC_MARKS = frozenset("“„«「『‘")
# Each body excludes its own opening mark, so unclosed quotes cannot make the scan quadratic.
_QUOTATION = lazy(r"""`[^`]*`|"[^"]*"|(?<!\w)'[^'\n]*'(?!\w)""")
_TYPOGRAPHIC_QUOTATION = lazy("“[^“”]*”|„[^„“]*“|«[^«»]*»|「[^「」]*」|『[^『』]*』|‘[^‘’]*’")
# Paths, flags, calls and compounds stay whole, so that `done.md` is not the word "done".
_TOKEN = lazy(r"(?:--|[/.#@$])?\w+(?:[-./':=@]\w+)*(?:[%/]|\(\)|(?<=\d)\+)?|[-=]>|\S")
_SENTENCE_BREAKS = frozenset(".;!?-—–|。；！？")


def wrapped_lines(message: str) -> Iterator[list[str]]:
    """Yield the stripped prose lines, grouping those that one hard-wrapped sentence spans."""
    group: list[str] = []
    previous = 0
    for number, line in _own_lines(message):
        # The subject stands alone even when no blank line follows it.
        if group and not (number == previous + 1 > 1 and _continues(group[-1], line)):
            yield group
            group = []
        group.append(line)
        previous = number
    if group:
        yield group


def _continues(previous: str, line: str) -> bool:
    if line[0] in BULLETS:
        return False
    if line[0].islower() and len(previous) >= _SHORTEST_WRAPPED_LINE:
        return True
    return previous.rpartition(" ")[2] in language("english").claim_classes["dangling"].split()


def _own_lines(message: str) -> Iterator[tuple[int, str]]:
    in_code = in_unreported_list = False
    for number, raw in enumerate(message.lstrip("\ufeff \t\r\n").splitlines()):
        line = raw.strip()
        text = line.lstrip(BULLETS)
        if not text:
            in_unreported_list = False
        elif is_fence(line):
            in_code = not in_code
        elif line.startswith(SCISSORS):
            return
        elif in_code or (in_unreported_list and _is_list_item(raw)):
            continue
        else:
            in_unreported_list = _is_unreported_heading(text)
            if not (in_unreported_list or is_borrowed(text)):
                yield number, line


def is_fence(line: str) -> bool:
    """Whether the line opens or closes a block of code."""
    return line.startswith(FENCES) and line.count(line[:3]) == 1


def _is_list_item(raw: str) -> bool:
    return raw[0] in BULLETS or raw[0].isdigit()


def _is_unreported_heading(text: str) -> bool:
    is_heading = text[-1] in ":：*" or text[0] == "#"
    return is_heading and text.strip("#*:： ").lower() in words("unreported_headings")


def is_borrowed(text: str) -> bool:
    """Whether the line is git's text, a comment, a quotation, a command or a trailer."""
    if text.startswith(_GENERATED) or text.startswith((">", "$ ", "# ", "#\t", "[ ]")):
        return True
    key, colon, _ = text.partition(": ")
    if not colon or " " in key:
        return False
    key = key.lower()
    return key.endswith("-by") or key in _TRAILERS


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
        """The position among `lines` of the line that has this word of the clause."""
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
