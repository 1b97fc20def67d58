"""Users' text made safe to show: secrets masked, and nothing that a terminal would act on."""

from soulkeep.text.hidden import find_hidden
from soulkeep.text.lines import shortened
from soulkeep.text.patterns import lazy
from soulkeep.text.secrets import mask

_UNPRINTABLE = lazy(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff"
    "\U000e0000-\U000e007f]"
)


def printable(text: str) -> str:
    """One line, with secrets masked and control characters spelled out."""
    text = mask(text).replace("\t", " ")
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def excerpt(text: str, length: int = 200) -> str:
    """A short quotation. Masking comes first, since half a secret is no longer recognised."""
    return shortened(mask(text), length)


def count(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun: "1 file", "2 files"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: list[str], most: int = 3) -> str:
    """The first few items between commas, and how many more there are."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


_INVISIBLE = lazy(
    "[\u034f\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\u3164\ufe00-\ufe0f\ufeff"
    "\uffa0\U000e0000-\U000e01ef]"
)
_CONTROLS = lazy("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def harmless(text: str) -> str:
    """Hidden characters dropped, secrets masked, and control characters spelled out.

    Joined emoji and the marks that a script needs are not hidden text, and stay.
    """
    if hits := find_hidden(text):
        parts, position = [], 0
        for start, end, _ in hits:
            parts += [text[position:start], _INVISIBLE.sub("", text[start:end])]
            position = end
        text = "".join(parts) + text[position:]
        if find_hidden(text):
            text = _INVISIBLE.sub("", text)
    text = mask(text)
    # Most text spares a boot the compiling of the pattern.
    if text.replace("\n", "").isprintable():
        return text
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)
