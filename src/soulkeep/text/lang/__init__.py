"""The words of each language, and the one way in which detectors read them.

To add a language, write its module, name it in `LANGUAGES`, and run `make languages`.
"""

import re
from functools import cache
from typing import TYPE_CHECKING

from soulkeep.text.lang.index import INDEX
from soulkeep.text.patterns import lazy

if TYPE_CHECKING:
    from soulkeep.text.lang.model import Language

# Where a text could be in two, the first wins: Japanese has Chinese characters too.
LANGUAGES = (
    "english",
    "spanish",
    "portuguese",
    "german",
    "french",
    "italian",
    "japanese",
    "chinese",
    "russian",
    "korean",
)


@cache
def language(name: str) -> "Language":
    """Load one language."""
    module = __import__(f"{__name__}.{name}", fromlist=[name.title()])
    loaded: Language = getattr(module, name.title())()
    return loaded


def by_language(field: str) -> dict[str, str]:
    """A field's value in each language that has one. An indexed field loads no language."""
    if field in INDEX:
        return INDEX[field]
    return {name: value for name in LANGUAGES if (value := getattr(language(name), field))}


def entries(listing: str) -> list[str]:
    """The phrases between the commas of a list."""
    return " ".join(listing.split()).split(", ") if listing else []


@cache
def words(field: str) -> tuple[str, ...]:
    """The phrases of a list, in all languages together."""
    return tuple(dict.fromkeys(entries(", ".join(by_language(field).values()))))


def ascii_and_foreign(field: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The phrases of a list that are ASCII, and the others, which only some texts can hold."""
    plain = tuple(filter(str.isascii, words(field)))
    return plain, tuple([word for word in words(field) if word not in plain])


def multilingual(source: str, flags: int = 0) -> re.Pattern[str]:
    """A lazy pattern in which each `<<field>>` matches that field's pattern in any language."""

    def filled() -> str:
        head, *slots = source.split("<<")
        for field, _, rest in (slot.partition(">>") for slot in slots):
            head += f"(?:{'|'.join(by_language(field).values())}){rest}"
        return head

    return lazy(filled, flags)
