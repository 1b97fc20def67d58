"""Workspace text on its way into the page: masked, spelled out and escaped."""

from functools import lru_cache

from markupsafe import Markup, escape

from soulkeep.report.page import without_emphasis
from soulkeep.text.safe import printable
from soulkeep.text.word_diff import ADDED, REMOVED, SAME, word_diff

_TAGS = {SAME: Markup("{}"), REMOVED: Markup("<del>{}</del>"), ADDED: Markup("<ins>{}</ins>")}
# Below this share of common text, marks would only make both wordings harder to read.
_WORTH_MARKING = 0.3

shown = lru_cache(maxsize=8192)(printable)


def finalize(value: object) -> object:
    """Every value that a template prints passes here, before it is escaped."""
    return shown(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _plain(text: str) -> str:
    """Without Markdown's emphasis. Masked before and after: stars can mark a secret's label, or
    split its value."""
    text = shown(text)
    return shown(without_emphasis(text) or text)


def quoted(text: str) -> Markup:
    """A statement or a heading."""
    return prose(_plain(text))


def prose(text: str) -> Markup:
    """Code spans are the only Markdown that is rendered, so no text becomes a link or an image."""
    parts = shown(text).split("`")
    if len(parts) == 1 or len(parts) % 2 == 0 or "" in parts[1::2]:
        return escape("`".join(parts))
    return Markup().join(
        Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts)
    )


@lru_cache(maxsize=4096)
def marked(before: str, after: str) -> tuple[Markup, Markup]:
    """Both wordings, each with the words that the other lacks marked."""
    pieces = word_diff(_plain(before), _plain(after))
    shared = sum(len(text) for kind, text in pieces if kind == SAME)
    if shared < _WORTH_MARKING * min(len(before), len(after)):
        return quoted(before), quoted(after)
    then, now = (
        Markup().join(_TAGS[kind].format(text) for kind, text in pieces if kind != absent)
        for absent in (ADDED, REMOVED)
    )
    return then, now
