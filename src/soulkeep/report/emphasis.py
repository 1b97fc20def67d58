"""Statements without Markdown's emphasis. The stars in `skills/**`, `rm *` and `2**10` stay."""

from soulkeep.text.patterns import lazy
from soulkeep.text.secrets import mask

_BOLD = lazy(r"\*\*(?=[^\s/])([^*]++)(?<=[^\s/])\*\*")
# Emphasis that spans two sentences leaves half of its marks in each.
_HALF_BOLD = lazy(r"(?<!\S)\*\*(?=[^\s/])|(?<=[^\s/])\*\*(?![\w/])")
_OUTER_ITALICS = lazy(r"\A[_*](?=[^\s_*./])|(?<=[^\s_*/])[_*]\Z")


def without_bold(text: str) -> str:
    if "**" not in text:
        return text
    # The marks can have stood inside a secret.
    bare = text.replace("**", "")
    if (masked := mask(bare)) != bare:
        return masked
    return _HALF_BOLD.sub("", _BOLD.sub(r"\1", text))


def without_emphasis(text: str) -> str:
    """Italics around the whole go too. For a quotation, and not where wordings are compared."""
    return _OUTER_ITALICS.sub("", without_bold(text).strip())
