"""Private keys in armour, however their lines are quoted, numbered or escaped."""

from collections.abc import Iterator

from soulkeep.text.patterns import lazy
from soulkeep.text.scanning import Span
from soulkeep.text.secrets.randomness import is_mixed_case_noise, is_placeholder

_KIND = "private key"

# Between the lines of a key: real or escaped newlines, string quotes, and quote or diff marks.
# What this matches is what gets a fingerprint, so other forms belong in `_framed_body`.
_GAP = rb"""(?:\\{1,4}[nr]|[\s"'>,#*]|[+-](?![\w-])|(?<=\n)-(?!----[A-Z])){0,80}+"""
_BODY = (
    rb"(?:GAP[A-Za-z-]{4,12}: [^\n\\]{1,80}+){0,4}+GAP(LINE{32,}+(?:GAPLINE{32,}+)*+"
    rb"(?:(?:GAPLINE++){1,2}(?=GAP(?:-{3,5} ?END|Private-MAC)))?)".replace(b"GAP", _GAP).replace(
        b"LINE", rb"(?:[A-Za-z0-9+/=]|\\/)"
    )
)
_PLAIN_KEYS = (
    (b"PRIVATE KEY", lazy(rb"PRIVATE KEY(?: BLOCK)?[ -]----" + _BODY)),
    (b"Private-Lines:", lazy(rb"Private-Lines: \d{1,3}" + _BODY)),
)

_HEADER = lazy(rb"BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY|Private-Lines:")
_PIECE = lazy(
    rb"(?P<end>END [A-Z0-9 ]{0,24}PRIVATE KEY|Private-MAC)|(?P<header>BEGIN |Private-Lines)"
    rb"|(?P<break>\n|\\++n|<br ?/?>|&#10;|%0A)"
    rb"|(?P<base64>(?:[A-Za-z0-9+/=]++|\\[/+=]|\\u00(?:2[BbFf]|3[Dd]))++)"
    rb"|\\++(?:u[0-9a-fA-F]{4}|[rt])?"
)
# Armour wraps at 64 to 76 characters.
_FULL_LINE = 60
_LINE_CUT_SHORT = 24
# Room for encryption headers, each behind a path or a log's time stamp.
_LONGEST_FRAME = 400
# DER, OpenSSH and PuTTY.
_FIRST_LINES = (b"MI", b"MH", b"MC4", b"b3Bl", b"AAA")


def private_keys(narrow: bytes) -> Iterator[Span]:
    """Find the body of each private key. `narrow` is the text with one byte per character."""
    # Where plain lines follow a header, only what comes after them is left to read.
    read_to: dict[int, int] = {}
    for mark, pattern in _PLAIN_KEYS:
        for match in pattern.finditer(narrow) if mark in narrow else ():
            read_to[match.start() + len(mark)] = match.end()
            if not is_placeholder(match[1].decode()):
                yield _KIND, *match.span(1)
    for header in _HEADER.finditer(narrow):
        if body := _framed_body(narrow, read_to.get(header.end(), header.end())):
            yield _KIND, *body


def _framed_body(narrow: bytes, position: int) -> tuple[int, int] | None:
    """The lines of base64 after a header, whatever stands before and after each of them."""
    lines: list[tuple[int, int]] = []
    last_word = last_line_end = position
    is_closed = False
    for piece in _PIECE.finditer(narrow, position):
        if piece.start() - position > _LONGEST_FRAME or piece["header"]:
            break
        if piece["end"]:
            is_closed = True
            break
        if piece["break"]:
            last_line_end = last_word
        elif word := piece["base64"]:
            last_word = piece.end()
            if len(word) >= (_LINE_CUT_SHORT if lines else _FULL_LINE) and _is_key_line(word):
                lines.append(piece.span())
                position = piece.end()
    if not lines:
        return None
    start, end = lines[0][0], lines[-1][1]
    if is_closed:
        # The last line can be as short as a line number, so only its place tells it.
        return start, max(end, last_line_end)
    return (start, end) if len(lines) > 1 or narrow.startswith(_FIRST_LINES, start) else None


def _is_key_line(word: bytes) -> bool:
    # OpenSSH's first lines have rows of the letter A, which can read as a word.
    text = word.decode()
    return is_mixed_case_noise(text) or ("AAAA" in text and not is_placeholder(text))
