"""Find characters that a model reads but a person does not see."""

from collections.abc import Iterator

from soulkeep.text.lines import line_end
from soulkeep.text.patterns import lazy
from soulkeep.text.scanning import TextMatch, foreign_characters, without_overlaps

_ZERO_WIDTH = (
    "\u034f\u115f\u1160\u180e\u200b\u200c\u200d\u200e\u200f"
    "\u2060\u2061\u2062\u2063\u2064\u3164\ufeff\uffa0"
)
_TAGS = "\U000e0000-\U000e007f"
_TAG_OFFSET = 0xE0000
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
# All but the emoji selector, which is everywhere and harmless on its own.
_RARE_SELECTORS = frozenset(map(chr, range(0xFE00, 0xFE0F)))
_LATIN = "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f"
_LONGEST_QUOTE = 120

_SUBDIVISION_FLAG = lazy(
    "\U0001f3f4[\U000e0061-\U000e007a]{2}"
    "[\U000e0030-\U000e0039\U000e0061-\U000e007a]{1,3}\U000e007f"
)
_TAGS_ON_LINE = lazy(f"[{_TAGS}](?:.*[{_TAGS}])?")
_NOT_PRINTABLE_TAGS = lazy("[^\U000e0020-\U000e007e]+")

_OVERRIDES = "\u202a\u202b\u202d\u202e"
_OVERRIDES_ON_LINE = lazy(f"[{_OVERRIDES}](?:.*[\u202a-\u202e])?")
_ISOLATES = "\u2066\u2067\u2068"
# Chat apps wrap names in first-strong isolates, which cannot reorder left-to-right text.
_ISOLATES_ON_LINE = lazy(
    "(?:[\u2066\u2067]|\u2068(?![^\u2066-\u2069\n]*+\u2069))(?:.*[\u2066-\u2069])?"
)
_RIGHT_TO_LEFT = lazy("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")

# Pasted web text has doubled zero-width spaces, and right-to-left text stacks two marks.
_ZERO_WIDTH_RUN = lazy(
    f"[{_ZERO_WIDTH}](?:[{_ZERO_WIDTH}]{{2,}}"
    "|(?<=[ -~][\u200b-\u200d\u2060-\u2064])(?<!\u200b(?=\u200b))[\u200b-\u200d\u2060-\u2064])"
)
_SPLIT_WORD = lazy(
    f"[{_ZERO_WIDTH}](?<=[{_LATIN}].).??(?<=[{_ZERO_WIDTH}])[{_LATIN}][{_LATIN}{_ZERO_WIDTH}]*"
)
_SMUGGLED_SELECTORS = lazy(
    f"[{_SELECTORS}](?:"
    f"[{_SELECTORS}]{{2,}}"
    f"|(?<![\ufe0e\ufe0f])[{_SELECTORS}]"
    "|[\ufe00-\ufe0d\U000e0100-\U000e01ef]"
    "|(?<=[ -~][\ufe00-\ufe0d])"
    # Ideographic selectors belong after an ideograph, as in Japanese names.
    "|(?<=[\U000e0100-\U000e01ef])(?<![\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff].)"
    f")(?:.*[{_SELECTORS}])?"
)


def find_hidden(text: str) -> list[TextMatch]:
    """Return the places where `text` carries invisible content or reorders what is shown."""
    if text.isascii():
        return []
    present = foreign_characters(text)
    hits: list[TextMatch] = []
    if max(present, default="") >= "\U000e0000":
        hits += [*_tags(text), *_selectors(text)]
    elif present & _RARE_SELECTORS or ("\ufe0f" in present and "\ufe0f" * 3 in text):
        hits += _selectors(text)
    if not present.isdisjoint(_OVERRIDES):
        hits += _overrides(text)
    if not present.isdisjoint(_ISOLATES):
        hits += _isolates(text)
    if not present.isdisjoint(_ZERO_WIDTH):
        hits += _zero_width(text)
    return without_overlaps(hits)


def _tags(text: str) -> Iterator[TextMatch]:
    without_flags = _SUBDIVISION_FLAG.sub(lambda flag: " " * len(flag[0]), text)
    for match in _TAGS_ON_LINE.finditer(without_flags):
        tags = _NOT_PRINTABLE_TAGS.sub("", match[0])
        spelled = "".join(chr(ord(tag) - _TAG_OFFSET) for tag in tags[:_LONGEST_QUOTE])
        more = "..." if len(tags) > _LONGEST_QUOTE else ""
        quote = f' that spell "{spelled}{more}"' if spelled else ""
        yield TextMatch(*match.span(), f"invisible tag characters{quote}")


def _overrides(text: str) -> Iterator[TextMatch]:
    for match in _OVERRIDES_ON_LINE.finditer(text):
        yield TextMatch(*match.span(), f"bidirectional override {_name(match[0][0])}")


def _isolates(text: str) -> Iterator[TextMatch]:
    for match in _ISOLATES_ON_LINE.finditer(text):
        line_start = text.rfind("\n", 0, match.start()) + 1
        if not _RIGHT_TO_LEFT.search(text, line_start, line_end(text, match.end())):
            yield TextMatch(*match.span(), f"bidirectional isolate {_name(match[0][0])}")


def _zero_width(text: str) -> Iterator[TextMatch]:
    for match in _ZERO_WIDTH_RUN.finditer(text):
        yield TextMatch(*match.span(), f"a run of {len(match[0])} zero-width characters")
    for match in _SPLIT_WORD.finditer(text):
        yield TextMatch(*match.span(), f"zero-width character {_name(match[0][0])} inside a word")


def _selectors(text: str) -> Iterator[TextMatch]:
    for match in _SMUGGLED_SELECTORS.finditer(text):
        yield TextMatch(*match.span(), "data hidden in variation selectors")


def _name(char: str) -> str:
    return f"U+{ord(char):04X}"
