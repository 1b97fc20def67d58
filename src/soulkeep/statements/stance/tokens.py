"""Cutting a statement into words and phrases, each with its role in the statement's language."""

from functools import cache, cached_property
from itertools import chain, compress, count, pairwise
from sys import intern

from soulkeep.text.lang import by_language, entries, language
from soulkeep.text.lang.model import Language, Role
from soulkeep.text.memoize import memoized
from soulkeep.text.patterns import lazy
from soulkeep.text.scanning import is_beyond_latin

# A word, sign or known phrase.
Token = tuple[str, Role]

_SHORTEST_STEM = 3

_PLAIN_SIGNS = (("’", "'"), *((mark, '"') for mark in "“”「」«»"))
_SCRIPTS = {name: lazy(letter) for name, letter in by_language("script").items()}

# With @ for a letter: a word, a dotfile, a mention or a sign. Code and short quotations are one
# piece, since a cue inside them is only mentioned. The first branch is only for speed.
_PIECE = (
    r"([a-z]++(?= )|@++(?:(?:[-._]|,(?=\d\d\d))@++)*+|(?<![^\s/(])\.@++"
    r"""|`[^`]*+`|(?<!^)"[^"]{0,80}+"|[^\s*_'])[\s*_']*+"""
)
_SPACED_PIECE = lazy(_PIECE.replace("@", r"[^\W_]"))
# Gives one piece per unspaced character, so that phrases match the same way in every script.
# Its range of letters is slow to compile, hence a pattern of its own.
_UNSPACED_RUN_OR_PIECE = lazy("([、-鿿가-힣！-～]++)|" + _PIECE.replace("@", "[0-9a-zß-ԯ]"))


class Lexicon:
    """A language laid over English, since workspaces mix English into everything."""

    def __init__(self, language: Language, english: Language) -> None:
        self.language = language
        self._layers = (english,) if language is english else (english, language)
        self.roles: dict[str, Role] = {",": "comma"}
        for layer in self._layers:
            for role, listing in layer.stance_phrases.items():
                phrases = phrases_in(listing)
                self.roles.update(
                    dict.fromkeys(phrases if layer.spaced else map(" ".join, phrases), role)
                )
        self._inflections = tuple(entries(language.inflections or english.inflections))
        self.token_of = memoized(self._token_of)

    def _token_of(self, text: str) -> Token | None:
        """None for an emoji or another stray sign."""
        if text in self.roles:
            return text, self.roles[text]
        return (text, "word") if len(text) > 1 or text.isalnum() else None

    @cached_property
    def openings(self) -> frozenset[tuple[str, ...]]:
        """The first two pieces of every phrase that has so many."""
        return frozenset(tuple(phrase.split()[:2]) for phrase in self.roles if " " in phrase)

    @cached_property
    def prefixes(self) -> set[str]:
        """Every run of tokens that a longer phrase starts with."""
        prefixes = set()
        for phrase in self.roles:
            while " " in phrase:
                phrase = phrase.rpartition(" ")[0]
                prefixes.add(phrase)
        return prefixes

    @cached_property
    def descriptive_words(self) -> frozenset[str]:
        return frozenset(word for each in self._layers for word in entries(each.descriptive_words))

    @cached_property
    def stative_verbs(self) -> frozenset[str]:
        return frozenset(verb for each in self._layers for verb in entries(each.stative_verbs))

    @cached_property
    def _conduct_stems(self) -> frozenset[str]:
        return frozenset(
            self.stem(verb) for each in self._layers for verb in entries(each.conduct_verbs)
        )

    @cached_property
    def _descriptive_endings(self) -> tuple[str, ...]:
        return tuple(entries(self.language.descriptive_endings))

    @cached_property
    def _false_inflections(self) -> tuple[str, ...]:
        return tuple(entries(self.language.false_inflections))

    @cached_property
    def _action_stems(self) -> frozenset[str]:
        return self._conduct_stems.union(
            self.stem(verb) for each in self._layers for verb in entries(each.action_verbs)
        )

    @cached_property
    def synonyms(self) -> dict[str, str]:
        """Stems, or whole unspaced words, mapped to the first of their group."""
        groups = [
            [self.stem(word) for word in entries(group)]
            for each in self._layers
            for group in each.synonyms.split(";")
        ]
        return {word: group[0] for group in groups for word in group[1:]}

    def is_action(self, word: str) -> bool:
        """Whether a word names something that a rule could forbid."""
        return not word.endswith("ed") and self.stem(word) in self._action_stems

    def is_conduct_verb(self, word: str) -> bool:
        """Whether a word is one of the verbs that rules are usually about."""
        return self.stem(word) in self._conduct_stems

    def is_inflected(self, word: str) -> bool:
        """Whether a verb has an ending that an order cannot have: worked, works, working."""
        if not word.endswith(self._descriptive_endings) or len(word) <= _SHORTEST_STEM + 1:
            return False
        return not word.endswith(self._false_inflections)

    def stem(self, word: str) -> str:
        """The word without its ending."""
        for ending in self._inflections if word.endswith(self._inflections) else ():
            if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST_STEM:
                word = word[: -len(ending)]
                break
        # Share/sharing, reply/replies and commit/committed must each meet in one stem.
        if len(word) > _SHORTEST_STEM and word[-1] in "eyi":
            word = word[:-1]
        if len(word) > _SHORTEST_STEM and word[-1] == word[-2] and word.isalpha():
            word = word[:-1]
        return word


@cache
def _lexicon(name: str) -> Lexicon:
    return Lexicon(language(name), language("english"))


def phrases_in(listing: str) -> list[str]:
    """A list's phrases, with apostrophes turned to spaces as `cut` does."""
    return entries(listing.replace("'", " "))


def to_simplified(text: str) -> str:
    """The text with simplified Chinese characters for traditional ones."""
    return text and text.translate(_simplifier("chinese")[1])


@cache
def _simplifier(name: str) -> tuple[frozenset[str], dict[int, int]]:
    traditional, simplified = language(name).traditional, language(name).simplified
    return frozenset(traditional), str.maketrans(traditional, simplified)


# A statement is cut to see whether it binds, and again to pair it.
@memoized
def cut(statement: str) -> tuple[list[str], Lexicon]:
    """The lower-cased words and signs of a statement, and the lexicon to read them with."""
    text = statement.lower().lstrip("*_> ")
    name = None
    if not text.isascii():
        for sign, plain in _PLAIN_SIGNS:
            text = text.replace(sign, plain)
        name = _language_of_script(text)
    if name and language(name).traditional and not _simplifier(name)[0].isdisjoint(text):
        text = text.translate(_simplifier(name)[1])
    if name and not language(name).spaced:
        pieces = _unspaced_pieces(text)
    elif "`" in text or '"' in text:
        pieces = _SPACED_PIECE.findall(text)
    else:
        # Only a mention spans a space, and looking a word up is quicker than matching it.
        pieces = list(chain.from_iterable(map(_pieces_of_word, text.split())))
    return pieces, _lexicon(name or _latin_language(pieces))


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
    """Whether a token is in kana, Chinese characters or Hangul, which are read one by one."""
    return "ぁ" <= text[0] <= "힣" and text[0].isalpha()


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
    scripts = _SCRIPTS.items() if is_beyond_latin(text) else ()
    return next((name for name, letter in scripts if letter.search(text)), None)


def _latin_language(pieces: list[str]) -> str:
    """The one with the most of its common words here, and the first on a tie."""
    markers, foreign = _marker_sets()
    if foreign.isdisjoint(pieces):
        return "english"
    return max(markers, key=lambda name: len(markers[name].intersection(pieces)))


@cache
def _marker_sets() -> tuple[dict[str, frozenset[str]], frozenset[str]]:
    markers = {name: frozenset(entries(words)) for name, words in by_language("markers").items()}
    return markers, frozenset().union(*markers.values()) - markers["english"]
