"""Clause splitting for Chinese and Japanese, which put no spaces between words."""

from collections.abc import Callable, Iterable

from soulkeep.text.claims.passage import QUOTED, MessagePassage
from soulkeep.text.patterns import lazy

_FILE_NAME = lazy(r"(?<!\w)\w+\.(?:md|txt|json|ya?ml|py|sh|html|pdf|docx?)(?![a-z])")
# Not patterns, since a set of characters beyond Latin-1 is slow to compile.
_SENTENCE_BREAKS = dict.fromkeys((" - ", *"。；;！!|—"), "\n")
# A question mark stays on its clause, where it keeps the predicate from being final.
_CLAUSE_BREAKS = dict.fromkeys("，,、：:（）()【】[]+", "\n") | {"?": "?\n", "？": "？\n"}
_KANA = frozenset(map(chr, range(ord("ぁ"), ord("ヺ") + 1)))


def has_kana(text: str) -> bool:
    return not _KANA.isdisjoint(text)


def first_line(
    passage: MessagePassage, claims: Callable[[str], bool], suspends: Callable[[str], bool]
) -> int | None:
    """Return the first line with a clause that claims, before any that suspends its sentence."""
    for index, line in enumerate(passage.lines):
        text = _FILE_NAME.sub(QUOTED, line) if "." in line else line
        for sentence in _split(text, _SENTENCE_BREAKS):
            for clause in map(str.strip, _split(sentence, _CLAUSE_BREAKS)):
                if suspends(clause):
                    break
                if not clause.endswith(("?", "？")) and claims(clause):
                    return index
    return None


def _split(line: str, breaks: dict[str, str]) -> Iterable[str]:
    for mark in breaks:
        if mark in line:
            line = line.replace(mark, breaks[mark])
    return filter(None, line.split("\n"))
