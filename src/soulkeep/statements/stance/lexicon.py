"""Turn a language's word lists into look-up tables."""

from functools import cache, cached_property
from importlib import import_module

from soulkeep.statements.stance import languages
from soulkeep.statements.stance.languages import Language, Role, entries
from soulkeep.text.memoize import memoized

# A word, sign or known phrase.
Token = tuple[str, Role]

_SHORTEST_STEM = 3


class Lexicon:
    """A language laid over English, since workspaces mix English into everything."""

    def __init__(self, language: Language, english: Language) -> None:
        self.language = language
        self._layers = (english,) if language is english else (english, language)
        self.roles: dict[str, Role] = {",": "comma"}
        for layer in self._layers:
            for role, listing in layer.phrases.items():
                phrases = entries(listing)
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
        return not word.endswith("ed") and self.stem(word) in self._action_stems

    def is_conduct_verb(self, word: str) -> bool:
        return self.stem(word) in self._conduct_stems

    def is_inflected(self, word: str) -> bool:
        """Whether a verb has an ending that an order cannot have: worked, works, working."""
        if not word.endswith(self._descriptive_endings) or len(word) <= _SHORTEST_STEM + 1:
            return False
        return not word.endswith(self._false_inflections)

    def stem(self, word: str) -> str:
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
def load_lexicon(name: str) -> Lexicon:
    language, english = (
        import_module(f"{languages.__name__}.{module}").LANGUAGE for module in (name, "english")
    )
    return Lexicon(language, english)
