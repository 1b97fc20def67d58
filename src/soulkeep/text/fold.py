"""Comparison keys: text with everything removed that formatting alone can change."""

import unicodedata
import zlib

from soulkeep.text.patterns import lazy

_ASCII = bytes(range(128))
_MARKUP = b"*_`'\"\\"
_FORMATTING = _MARKUP + b" \t\n\r\f\v\x1c\x1d\x1e\x1f-"
_LOWER_CASE = bytes.maketrans(bytes(range(65, 91)), bytes(range(97, 123)))
# The dash in "3-5", "-5" or the table cell "|-5|" is part of the number.
_NUMBER_DASH = lazy(rb"-(?=\d)(?<![^\s\d|(]-)")

# Editors and chat apps type these in place of a space.
_SPACES = "\u00a0\u2002\u2003\u2007\u2009\u200a\u202f\u3000"
# The rest of what `str.strip` takes off a line.
_RARE_SPACES = "\x85\u1680\u2000\u2001\u2004\u2005\u2006\u2008\u2028\u2029\u205f"
_QUOTE_MARKS = lazy(r"(?m)^[ \t]*+>[ \t>]*+")

_PLAIN_FORMS = {
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-"),
    **dict.fromkeys("‘’‚“”„«»‹›「」『』\ufeff\ufe0f\u00ad", ""),
    **dict.fromkeys(_SPACES + _RARE_SPACES, " "),
    **dict(zip("。、，：；！？（）", ".,,:;!?()", strict=True)),
    "…": "...",
}


def with_plain_spaces(text: str) -> str:
    """The text with ordinary spaces for typographic ones. Offsets still hold."""
    if not text.isascii():
        for space in filter(text.__contains__, _SPACES):
            text = text.replace(space, " ")
    return text


def unquoted(text: str) -> str:
    """The text without the `>` of block quotes, which falls inside a statement that wraps."""
    return _QUOTE_MARKS.sub("", text) if ">" in text else text


def plain_letters(text: str) -> str:
    """The text in lower case and composed, with plain signs for typographic ones."""
    foreign = text.encode("utf-8", "replace").translate(None, _ASCII).decode()
    # Looking for each form pays only where there are more characters than forms.
    if len(foreign) < len(_PLAIN_FORMS):
        present = filter(_PLAIN_FORMS.__contains__, foreign)
    else:
        present = filter(foreign.__contains__, _PLAIN_FORMS)
    for fancy in present:
        text = text.replace(fancy, _PLAIN_FORMS[fancy])
    return unicodedata.normalize("NFC", text).lower()


def fold(text: str) -> str:
    """Drop case, spacing, emphasis, dashes and quotes."""
    if not text.isascii():
        text = plain_letters(text)
    data = text.encode("utf-8", "replace")
    if "-" in text:
        data = _NUMBER_DASH.sub(b"~", data.translate(None, _MARKUP))
    return data.translate(_LOWER_CASE, _FORMATTING).decode()


def statement_key(text: str) -> str:
    """What two statements share if they differ only in formatting."""
    return fold(text).rstrip(".,;:!")


def digest(text: str) -> str:
    """A short stand-in for text, for evidence that need not be read back."""
    return f"{zlib.crc32(text.encode('utf-8', 'replace')):08x}"
