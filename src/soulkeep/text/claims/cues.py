"""The cheap test for the languages in which a text could make a claim.

Every commit runs this, so it compiles nothing. A word that a grammar can claim on must be
reachable from here, or that grammar never sees it.
"""

from soulkeep.text.lang import by_language, entries
from soulkeep.text.scanning import ascii_words, non_ascii

# Not a language: the check marks of any.
MARKS = "marks"
# Whole words, since as substrings they hide in "workspace", "password" and "definition".
WORDS = {name: entries(listing) for name, listing in by_language("claim_words").items()}
STEMS = {name: entries(listing) for name, listing in by_language("claim_stems").items()}
STEMS[MARKS] = list("✅✔✓☑")
_ALL = tuple({**WORDS, **STEMS})

_BY_WORD = {word.encode(): name for name, words in WORDS.items() for word in words}
_ASCII_STEMS = {stem: name for name, stems in STEMS.items() for stem in stems if stem.isascii()}
_ASCII_CUED = frozenset(_ASCII_STEMS.values())
# A language's other stems can only occur in a text that has one of these characters.
_CHARACTERS = {name: frozenset(non_ascii("".join(stems))) for name, stems in STEMS.items()}


def cued_languages(lowered: str, among: tuple[str, ...] = _ALL) -> tuple[str, ...]:
    """Return the names, out of `among`, of the languages whose words occur in the text."""
    found = set(map(_BY_WORD.get, ascii_words(lowered)))
    if not _ASCII_CUED.isdisjoint(among):
        found.update([name for stem, name in _ASCII_STEMS.items() if stem in lowered])
    if characters := set(non_ascii(lowered)):
        for name in among:
            is_possible = name in STEMS and not characters.isdisjoint(_CHARACTERS[name])
            if is_possible and any(map(lowered.__contains__, STEMS[name])):
                found.add(name)
    return tuple(filter(found.__contains__, among))
