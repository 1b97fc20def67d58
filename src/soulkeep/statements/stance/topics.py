"""What a statement is about, with its force taken out."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain
from operator import add

from soulkeep.statements.stance.tokens import Lexicon, Token, cut, is_unspaced, tag
from soulkeep.text.lang import entries
from soulkeep.text.memoize import memoized
from soulkeep.text.patterns import lazy

_CONTENT_ROLES = frozenset({"word", "consent", "skip"})
_WORD = lazy(r"[^\W_]+")


def topic(statement: str) -> frozenset[str]:
    """The stemmed content words of a statement."""
    pieces, lexicon = cut(statement)
    if lexicon.language.spaced:
        return frozenset(chain.from_iterable(map(_stems_by_piece(lexicon), pieces)))
    return frozenset(stems(tag(pieces, lexicon), lexicon))


@cache
def _stems_by_piece(lexicon: Lexicon) -> Callable[[str], tuple[str, ...]]:
    """Spares the hot path phrase matching: a word of any cue phrase is dropped wherever it is."""
    cues = (phrase for phrase, role in lexicon.roles.items() if role not in _CONTENT_ROLES)
    dropped = set(" ".join(cues).split()).difference(entries(lexicon.language.topical_words))
    return memoized(lambda piece: () if piece in dropped else tuple(_inner_stems(piece, lexicon)))


def stems(tokens: Iterable[Token], lexicon: Lexicon) -> list[str]:
    """Content words in order; text without spaces gives overlapping pairs of characters."""
    found: list[str] = []
    run = ""
    known = _spaced_stems(lexicon)
    for text, role in tokens:
        spaced = known(text) if role in _CONTENT_ROLES else ()
        if spaced is None:
            run += text
            continue
        if run:
            found += _unspaced_stems(run.replace(" ", ""), lexicon)
            run = ""
        found += spaced
    if run:
        found += _unspaced_stems(run.replace(" ", ""), lexicon)
    return found


@cache
def _spaced_stems(lexicon: Lexicon) -> Callable[[str], tuple[str, ...] | None]:
    """The stems in a word, compound, quotation or code span; None for unspaced characters."""
    return memoized(lambda text: None if is_unspaced(text) else tuple(_inner_stems(text, lexicon)))


def _inner_stems(text: str, lexicon: Lexicon) -> Iterator[str]:
    for word in _WORD.findall(text):
        if is_unspaced(word):
            yield from _unspaced_stems(word, lexicon)
        elif lexicon.roles.get(word, "word") in _CONTENT_ROLES:
            stem = lexicon.stem(word)
            yield lexicon.synonyms.get(stem, stem)


def _unspaced_stems(text: str, lexicon: Lexicon) -> Iterable[str]:
    if text in lexicon.synonyms:
        text = lexicon.synonyms[text]
    elif not lexicon.language.spaced:
        text = _unspaced_synonyms(lexicon).sub(lambda word: lexicon.synonyms[word[0]], text)
    return _pairs(text)


@cache
def _unspaced_synonyms(lexicon: Lexicon) -> re.Pattern[str]:
    # A single character is mostly part of another word.
    return lazy("|".join(word for word in lexicon.synonyms if is_unspaced(word) and len(word) > 1))


def _pairs(run: str) -> Iterable[str]:
    return run if len(run) < 2 else map(add, run, run[1:])
