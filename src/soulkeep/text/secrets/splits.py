"""Secrets that Markdown or JSON has escaped or cut in two."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator

from soulkeep.text.lang import words
from soulkeep.text.patterns import lazy
from soulkeep.text.scanning import INVISIBLE, TOKEN_BYTES, Span
from soulkeep.text.secrets.labels import (
    FOREIGN_PASSWORD_CUES,
    FOREIGN_TOKEN_LABELS,
    CuedText,
    labelled_secrets,
)
from soulkeep.text.secrets.logins import FOREIGN_LOGIN_CUES, login_secrets
from soulkeep.text.secrets.randomness import is_mixed_case_noise
from soulkeep.text.secrets.shapes import has_vendor_prefix

_LATIN_LABELS = words("escaped_password_names")
_LABELS = (*FOREIGN_PASSWORD_CUES, *FOREIGN_TOKEN_LABELS, *FOREIGN_LOGIN_CUES, *_LATIN_LABELS)
_ESCAPED_LABELS = [ascii(label)[1:-1].replace("\\x", "\\u00") for label in _LABELS]
# To the end of the line inside the string, and over the quote that closes a key.
_REST = lazy(r'(?:[^"\\\n]++|\\[^n]|": ?")*+')
_JSON_ESCAPE = lazy(r"\\u([0-9a-fA-F]{4})")

# A kind, the start and end of the pieces, and the token that they make.
Joined = tuple[str, int, int, str]
# A start, an end, and the character that the text between them stands for, if any.
_Seam = tuple[int, int, str]

_TAG = r"/?(?:b|i|u|em|strong|code|span|mark|wbr)\b[^<>\n]{0,60}+>"
_MARKUP = rf"(?:[*`]|~~|<{_TAG}){{0,8}}+"
_GOES_ON = r"(?=[\w-]|\\++[_-])"
_ENCODED = {"&#95;": "_", "&#x5f;": "_", "&lowbar;": "_", "&#45;": "-", "%5f": "_", "%2d": "-"}
# Each opens with a literal, which is what makes a search fast.
_ESCAPE = lazy(r"\\(?<=[\w*`-]\\)\\{0,3}+[_.+=-]")
_ENCODINGS = (
    ("&", lazy(r"&(?<=[\w-]&)(?:#95|#x5f|lowbar|#45);")),
    ("%", lazy(r"%(?<=[\w-]%)(?:5f|2d)")),
)
_MARKS = (
    ("*", lazy(rf"\*(?<=[\w-]{{2}}\*){_MARKUP}{_GOES_ON}")),
    ("`", lazy(rf"`(?<=[\w-]{{2}}`){_MARKUP}{_GOES_ON}")),
    ("~", lazy(rf"~(?<=[\w-]{{2}}~)~{_MARKUP}{_GOES_ON}")),
    ("<", lazy(rf"<(?<=[\w-]{{2}}<){_TAG}{_MARKUP}{_GOES_ON}")),
)
_ADDED_STRING = lazy(r"""\+(?<=[\w-]["'] \+)\s{1,24}+["'](?=[\w-])""")
_REST_OF_WORD = lazy(r"\S{0,4000}+")
# Room for a label, or for the first piece of a long token.
_BEFORE = 200
_AFTER = 40

# A line break as text, Markdown or JSON writes it, or the space between two code spans.
_BREAK = rb"(?:`? {0,4}+(?:\\?\r?\n|\\n|<br ?/?>|<!-- ?-->)[ \t>]*+`?|` `)"
_WRAP = lazy(_BREAK + rb"([\w-]++)")
_BREAK_BEFORE = lazy(_BREAK + rb"\Z")
_LONGEST_BREAK = 28


def after_escaped_labels(text: str, lowered: str) -> Iterator[Span]:
    """Find values after such labels. `lowered` is `text` in lower case, with the same offsets."""
    # One pass spares a pass for each label.
    escapes = set(_JSON_ESCAPE.findall(lowered))
    for label in _ESCAPED_LABELS:
        if (last := label.rfind("\\u")) >= 0 and label[last + 2 : last + 6] not in escapes:
            continue
        end = 0
        while (start := lowered.find(label, end)) >= 0:
            rest = _REST.match(text, start)
            assert rest
            end = max(rest.end(), start + len(label))
            line = CuedText(_JSON_ESCAPE.sub(_character, rest[0]))
            spans = [*labelled_secrets(line), *login_secrets(line)]
            for kind, first, last in sorted(spans, key=lambda span: span[1]):
                if (at := text.find(line.text[first:last], start, end)) >= 0:
                    start = at + last - first
                    yield kind, at, start


def _character(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16))


def marked_up_tokens(passage: CuedText, search: Callable[[str], list[Span]]) -> Iterator[Joined]:
    """Yield the tokens that `search` finds once the markup inside words is taken out."""
    if not (seams := sorted(_seams(passage))):
        return
    text = passage.text
    pieces: list[str] = []
    # Where each piece starts in the plain text, and in `text`.
    plain_starts: list[int] = []
    starts: list[int] = []
    joins: list[int] = []
    length = 0

    def add(piece: str, start: int) -> None:
        nonlocal length
        pieces.append(piece)
        plain_starts.append(length)
        starts.append(start)
        length += len(piece)

    position = stop = 0
    for start, end, meaning in seams:
        if start < position:
            continue
        if start - _BEFORE > stop:
            add(text[position:stop] + "\n\n", position)
            position = start - _BEFORE
        add(text[position:start], position)
        joins.append(length)
        add(meaning, end - len(meaning))
        position = end
        if end + _AFTER > stop:
            rest = _REST_OF_WORD.match(text, end + _AFTER)
            stop = rest.end() if rest else len(text)
    add(text[position:stop], position)
    plain = "".join(pieces)

    def original(offset: int) -> int:
        at = bisect_right(plain_starts, offset) - 1
        return starts[at] + offset - plain_starts[at]

    for kind, start, end in search(plain):
        # The seam is in the token or in its label. A password may hold any mark as it is.
        is_cut = bisect_left(joins, start - _AFTER) < bisect_left(joins, end)
        if is_cut and not kind.startswith(("password", "private key")):
            yield kind, original(start), original(end - 1) + 1, plain[start:end]


def _seams(passage: CuedText) -> Iterator[_Seam]:
    text, lowered = passage.text, passage.lowered
    if "\\" in lowered:
        yield from ((*match.span(), match[0][-1]) for match in _ESCAPE.finditer(lowered))
    for mark, pattern in _ENCODINGS:
        if mark in lowered:
            yield from ((*match.span(), _ENCODED[match[0]]) for match in pattern.finditer(lowered))
    for mark, pattern in _MARKS:
        if mark in lowered:
            yield from ((*match.span(), "") for match in pattern.finditer(lowered))
    if "+" in lowered:
        # From the quote that closes the string before.
        yield from ((m.start() - 2, m.end(), "") for m in _ADDED_STRING.finditer(lowered))
    for mark in filter(passage.foreign.__contains__, INVISIBLE):
        inside_word = re.finditer(rf"{mark}(?<=[\w-]{{2}}{mark})(?=[\w-])", text, re.ASCII)
        yield from ((*match.span(), "") for match in inside_word)


def wrapped_tokens(
    narrow: bytes, runs: list[tuple[int, int]], search: Callable[[str], list[Span]]
) -> Iterator[Joined]:
    """Yield the vendor tokens that begin at the end of one line and end on the next."""
    # One of the two pieces is a long run, and no digest or slug.
    runs = [(start, end) for start, end in runs if not narrow[start:end].islower()]
    breaks = {end for _, end in runs if _WRAP.match(narrow, end)}
    for start in [start for start, _ in runs if narrow[start - 1] in b"\n \t>`\\"]:
        # The n of an escaped line break starts the run.
        stop = start + narrow.startswith(b"\\n", start - 1)
        if before := _BREAK_BEFORE.search(narrow, max(start - _LONGEST_BREAK, 0), stop):
            breaks.add(before.start())
    for end in sorted(breaks):
        first = max(end - _BEFORE, 0)
        line = narrow[first:end]
        start = len(line.rstrip(TOKEN_BYTES))
        if has_vendor_prefix(line[start:]) and (wrap := _WRAP.match(narrow, end)):
            token = (line[start:] + wrap[1]).decode()
            if is_mixed_case_noise(token) and not wrap[1].istitle():
                whole = (kind for kind, *span in search(token) if span == [0, len(token)])
                if kind := next(whole, None):
                    yield kind, first + start, wrap.end(), token
