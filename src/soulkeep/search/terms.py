"""Text as FTS5 should see it, and a query as expressions that FTS5 always accepts."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from soulkeep.text import lang
from soulkeep.text.patterns import lazy

STOP_WORDS = frozenset(lang.words("stop_words"))

FORMS = {word: forms for forms in map(str.split, lang.words("irregular_forms")) for word in forms}


# A pasted page is a query too, but each term costs a look-up.
MOST_TERMS = 64
_SHORTEST_PREFIX, _LONGEST_ENDING = 5, 4

# Scripts without spaces between words: Thai, Lao, Khmer, kana, Han; and Hangul, for its particles.
_UNSPACED = lazy(
    "[\u0e01-\u0eff\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3"
    "\U00020000-\U0003134f]+"
)
_FIRST_UNSPACED = "\u0e01"
_WORD = re.compile(r"[^\W_]+")
_NOT_ASCII = lazy(r"[^\x00-\x7f]")
_COLOUR_CODE = lazy(r"\x1b\[[\d;]*+m")
_QUOTED = lazy(r'["“]([^"“”]+)["”]')


class Term(NamedTuple):
    """One word of a query as expressions: in all its forms, and words that start as it does."""

    exact: str
    similar: str | None


class Terms(NamedTuple):
    """A query as FTS5 expressions."""

    words: list[Term]
    # Words that stand together in the query.
    phrases: list[str]
    # Those in quotation marks, which a hit must have.
    required: list[str]


def index_form(text: str) -> str:
    """Prepare text for the index. An unspaced run becomes its pairs, then its characters."""
    text = _plain(text)
    if _is_spaced(text):
        return text
    return _UNSPACED.sub(lambda run: f" {' '.join([*_pairs(run[0]), *run[0]])} ", text)


def terms_of(query: str, dated: bool = False) -> Terms:
    """Parse a query. Stop words count only where it has nothing else, not even a date."""
    tokens = words_of(query)
    telling = [token for token in tokens if token not in STOP_WORDS]
    chosen = list(dict.fromkeys(telling if telling or dated else tokens))[:MOST_TERMS]
    pairs = (pair for pair in pairwise(tokens) if all(token in chosen for token in pair))
    phrases = list(dict.fromkeys(map(phrase, pairs)))[:MOST_TERMS]
    quotations = _QUOTED.findall(query) if '"' in query or "“" in query else []
    required = [phrase(part) for text in quotations[:MOST_TERMS] for part in _unbroken(text)]
    return Terms([_term(word) for word in chosen], phrases, required[:MOST_TERMS])


def words_of(text: str) -> list[str]:
    """Split text into words as the index does."""
    return [word for part in _unbroken(text) for word in part]


def phrase(words: Sequence[str]) -> str:
    """The expression for these words in this order."""
    return f'"{" ".join(words)}"'


def _unbroken(text: str) -> list[list[str]]:
    """The words of `text`, in groups that also follow one another in the index."""
    text = _plain(text)
    if _is_spaced(text):
        groups = [_WORD.findall(text)]
    else:
        spaced = map(_WORD.findall, _UNSPACED.split(text))
        groups = [next(spaced)]
        for run, after in zip(_UNSPACED.findall(text), spaced, strict=True):
            groups += [_pairs(run) or [run], after]
    return [group for group in groups if group]


def _term(word: str) -> Term:
    exact = " OR ".join(f'"{form}"' for form in FORMS.get(word, [word]))
    if len(word) < _SHORTEST_PREFIX or word.isdigit():
        return Term(exact, None)
    # A hash or an id has no ending to drop.
    kept = max(_SHORTEST_PREFIX, len(word) - _LONGEST_ENDING) if word.isalpha() else len(word)
    return Term(exact, f'"{word[:kept]}"*')


def _plain(text: str) -> str:
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)
    if text.isascii():
        return text.lower()
    return _NOT_ASCII.sub(_plain_character, unicodedata.normalize("NFKC", text).casefold())


def _plain_character(match: re.Match[str]) -> str:
    """SQLite and Python disagree on whether marks and symbols are part of a word."""
    character = match[0]
    if character.isalnum():
        return character
    category = unicodedata.category(character)
    if category == "So" and character != "\ufffd":
        return f" emoji{ord(character)}x "
    return "" if category in ("Mn", "Mc", "Me", "Cf") else " "


def _is_spaced(text: str) -> bool:
    """Spares most searches the compiling of a large pattern."""
    return text.isascii() or max(text) < _FIRST_UNSPACED


def _pairs(run: str) -> list[str]:
    return [first + second for first, second in pairwise(run)]
