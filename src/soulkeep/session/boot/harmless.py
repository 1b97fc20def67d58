"""Whole files made safe to give to a model or a terminal."""

from soulkeep.text.hidden import find_hidden
from soulkeep.text.patterns import lazy
from soulkeep.text.secrets import mask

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
