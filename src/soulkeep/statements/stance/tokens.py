"""Cut a statement into words and phrases, each with its role in the statement's language."""

from functools import cache
from itertools import chain, compress, count, pairwise
from sys import intern

from soulkeep.statements.stance.languages import entries
from soulkeep.statements.stance.languages.markers import MARKERS
from soulkeep.statements.stance.languages.traditional import HAS_TRADITIONAL, TO_SIMPLIFIED
from soulkeep.statements.stance.lexicon import Lexicon, Token, load_lexicon
from soulkeep.text.memoize import memoized
from soulkeep.text.patterns import lazy
from soulkeep.text.scanning import is_beyond_latin

_PLAIN_SIGNS = (("’", "'"), *((mark, '"') for mark in "“”「」«»"))
# Kana first, since Japanese has ideographs too.
_SCRIPTS = (
    ("japanese", lazy("[ぁ-ゖゝ-ゟァ-ヺ]")),
    ("chinese", lazy("[一-鿿]")),
    ("russian", lazy("[а-ё]")),
)


def _piece_pattern(letter: str) -> str:
    word = rf"{letter}++(?:(?:[-._]|,(?=\d\d\d)){letter}++)*+"
    dotfile = rf"(?<![^\s/(])\.{letter}++"
    # Code and short quotations are one piece, since a cue inside them is only mentioned.
    mention = r'`[^`]*+`|(?<!^)"[^"]{0,80}+"'
    # The first branch only takes the commonest case faster.
    return rf"([a-z]++(?= )|{word}|{dotfile}|{mention}|[^\s*_'])[\s*_']*+"


_SPACED_PIECE = lazy(_piece_pattern(r"[^\W_]"))
# Gives one piece per unspaced character, so that phrases match the same way in every script.
# Its range of letters is slow to compile, hence a pattern of its own.
_UNSPACED_RUN_OR_PIECE = lazy("([、-鿿！-～]++)|" + _piece_pattern("[0-9a-zß-ԯ]"))


# A statement is cut to see whether it binds, and again to pair it.
@memoized
def cut(statement: str) -> tuple[list[str], Lexicon]:
    """The lower-cased words and signs of a statement, and the lexicon to read them with."""
    text = statement.lower().lstrip("*_> ")
    language = None
    if not text.isascii():
        for sign, plain in _PLAIN_SIGNS:
            text = text.replace(sign, plain)
        language = _language_of_script(text)
    if language == "chinese" and HAS_TRADITIONAL.search(text):
        text = text.translate(TO_SIMPLIFIED)
    if language in ("chinese", "japanese"):
        pieces = _unspaced_pieces(text)
    elif "`" in text or '"' in text:
        pieces = _SPACED_PIECE.findall(text)
    else:
        # Only a mention spans a space, and looking a word up is quicker than matching it.
        pieces = list(chain.from_iterable(map(_pieces_of_word, text.split())))
    return pieces, load_lexicon(language or _latin_language(pieces))


@memoized
def _pieces_of_word(word: str) -> tuple[str, ...]:
    return (word,) if word.isalnum() else tuple(_SPACED_PIECE.findall(word))


def _unspaced_pieces(text: str) -> list[str]:
    pieces: list[str] = []
    for run, piece in _UNSPACED_RUN_OR_PIECE.findall(text):
        # Shared, or each character would be kept as a string of its own.
        pieces += map(intern, run) if run else (piece,)
    return pieces


def is_unspaced(text: str) -> bool:
    return "ぁ" <= text[0] <= "鿿" and text[0].isalpha()


def tag(pieces: list[str], lexicon: Lexicon) -> list[Token]:
    """Join pieces into the longest known phrases; drop emoji and other stray signs."""
    tokens = list(map(lexicon.token_of, pieces))
    resume = 0
    for start in compress(count(), map(lexicon.openings.__contains__, pairwise(pieces))):
        if start < resume:
            continue
        phrase, end = pieces[start], start + 1
        while phrase in lexicon.prefixes and end < len(pieces):
            phrase = f"{phrase} {pieces[end]}"
            end += 1
            if phrase in lexicon.roles:
                tokens[start:end] = lexicon.token_of(phrase), *[None] * (end - start - 1)
                resume = end
    return list(filter(None, tokens))


def _language_of_script(text: str) -> str | None:
    if is_beyond_latin(text):
        for language, letter in _SCRIPTS:
            if letter.search(text):
                return language
    return None


def _latin_language(pieces: list[str]) -> str:
    markers, foreign = _marker_sets()
    if foreign.isdisjoint(pieces):
        return "english"
    return max(markers, key=lambda name: len(markers[name].intersection(pieces)))


@cache
def _marker_sets() -> tuple[dict[str, frozenset[str]], frozenset[str]]:
    markers = {name: frozenset(entries(listing)) for name, listing in MARKERS.items()}
    return markers, frozenset().union(*markers.values()) - markers["english"]
