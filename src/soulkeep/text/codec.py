"""Bytes to text and back. A byte order mark names the encoding; without one it is UTF-8."""

import codecs
from collections import deque

from soulkeep.errors import SoulkeepError
from soulkeep.text.patterns import lazy

UNMARKED_UTF16 = "UTF-16 without a byte order mark"
MIXED = "mixed"

# UTF-32 first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROLS = bytes([*range(1, 8), *range(14, 27)])
_SPACED_BY_NULS = lazy("\0[\t-~]\0[\t-~]\0")
_NOT_ASCII = lazy(rb"[\x80-\xff]+")
_FILTERED = (b"\0GITCRYPT\0", b"version https://git-lfs.github.com/spec/")


class EncodingError(SoulkeepError):
    """A text cannot be saved in the encoding that its file has."""


def encoding_of(data: bytes) -> str:
    """The encoding that the byte order mark names, or else UTF-8."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    return "utf-8"


def exact_codec(data: bytes) -> tuple[str, str]:
    """A codec that keeps the byte order mark as a character, and gives invalid bytes back."""
    encoding = encoding_of(data)
    if encoding == "utf-8":
        return encoding, "surrogateescape"
    return f"{encoding}-{'le' if data.startswith(codecs.BOM_LE) else 'be'}", "surrogatepass"


def decode(data: bytes) -> str:
    """Text without a byte order mark and with LF line ends. Invalid bytes become U+FFFD."""
    text = data.decode(encoding_of(data), "replace").lstrip("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text


class Form:
    """How a file is saved, so that an edit can leave it so."""

    def __init__(self, mark: bytes, line_end: str, mixed_text: str = "") -> None:
        self.mark = mark
        self.line_end = line_end
        self._mixed_text = mixed_text

    def encode(self, text: str) -> bytes:
        """The bytes for `text`, which has LF line ends. UnicodeError if they would lose some."""
        if self._mixed_text:
            text = _with_ends_of(self._mixed_text, text, self.line_end)
        else:
            text = text.replace("\n", self.line_end)
        data = text.encode(*_codec(self.mark, "strict"))
        return data and self.mark + data


def decode_with_form(data: bytes, errors: str = "strict") -> tuple[str, Form]:
    """Text with LF line ends, and the form that turns it back into the same bytes."""
    text, mark = decode_exactly(data, errors), byte_order_mark(data)
    end = line_end_of(text) or "\n"
    if end != MIXED:
        return text.replace(end, "\n"), Form(mark, end)
    usual = "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"
    return text.replace("\r\n", "\n"), Form(mark, usual, text)


def editable_text(data: bytes | None) -> str:
    """The text of `decode_with_form`, for `encode_like` to turn back. It never fails."""
    return decode_with_form(data or b"", "replace")[0]


def encode_like(text: str, *models: bytes | None) -> bytes:
    """The model that has this very text, or else `text` saved the way the first model was."""
    known = [model for model in models if model]
    for model in known:
        if editable_text(model) == text:
            return model
    try:
        return decode_with_form(known[0] if known else b"", "replace")[1].encode(text)
    except UnicodeError as error:
        raise EncodingError("its versions are in two encodings; convert it to UTF-8") from error


def decode_exactly(data: bytes, errors: str = "strict") -> str:
    """Text with its line ends and invalid UTF-8 as they are. `errors` is for UTF-16 and UTF-32."""
    mark = byte_order_mark(data)
    return data[len(mark) :].decode(*_codec(mark, errors))


def byte_order_mark(data: bytes) -> bytes:
    """The mark that `data` starts with, or nothing."""
    mark = "\ufeff".encode(exact_codec(data)[0])
    return mark if data.startswith(mark) else b""


def line_end_of(text: str) -> str | None:
    """The text's one kind of line end, MIXED, or None where it has no line end."""
    feeds = text.count("\n")
    if not feeds:
        return "\r" if "\r" in text else None
    pairs = text.count("\r\n")
    return "\n" if not pairs else "\r\n" if pairs == feeds else MIXED


def _codec(mark: bytes, errors: str) -> tuple[str, str]:
    encoding, lossless = exact_codec(mark)
    return encoding, lossless if encoding == "utf-8" else errors


def _with_ends_of(model: str, text: str, usual: str) -> str:
    """`text`, where each line of `model` keeps its end and a new line gets the usual one."""
    ended = model.split("\n")[:-1]
    old = [(line[:-1], "\r\n") if line.endswith("\r") else (line, "\n") for line in ended]
    *lines, rest = text.split("\n")
    # Equal lines, such as blank ones, are paired from the top before an edit and from the
    # bottom after it.
    same = 0
    while same < min(len(old), len(lines)) and old[same][0] == lines[same]:
        same += 1
    tail = [rest]
    while same < min(len(old), len(lines)) and old[-1][0] == lines[-1]:
        tail.append(lines.pop() + old.pop()[1])
    ends: dict[str, deque[str]] = {}
    for line, end in old:
        ends.setdefault(line, deque()).append(end)
    # Where lines were only edited, each keeps the end of the one that it replaces.
    in_place = [end for _, end in old] if len(old) == len(lines) else [usual] * len(lines)
    head = [
        line + (ends[line].popleft() if ends.get(line) else end)
        for line, end in zip(lines, in_place, strict=True)
    ]
    return "".join([*head, *reversed(tail)])


def is_valid(data: bytes) -> bool:
    """Whether all of `data` is text in the encoding that `encoding_of` gives."""
    try:
        text = data.decode(encoding_of(data))
    except UnicodeError:
        return False
    return not is_unmarked_utf16(text)


def mixes_encodings(data: bytes, *sources: bytes) -> bool:
    """Whether `data`, made from `sources`, has text in an unknown encoding beside other text.

    ASCII reads the same in UTF-8 and in every legacy encoding, so it mixes only with UTF-16.
    """
    if data in sources or is_valid(data):
        return False
    foreign = {run for old in sources if not is_valid(old) for run in _NOT_ASCII.findall(old)}
    return b"\0" in data or not foreign.issuperset(_NOT_ASCII.findall(data))


def is_binary(data: bytes) -> bool:
    """Whether `data` has a NUL near its start that no byte order mark explains."""
    return data.find(b"\0", 0, 8000) >= 0 and encoding_of(data) == "utf-8"


def holds_text(data: bytes) -> bool:
    """Whether `data` is text, even where UTF-16 was appended to UTF-8 and left NULs."""
    start = data[:8000]
    return not is_binary(data) or len(start.translate(None, _CONTROLS)) == len(start)


def is_unmarked_utf16(text: str) -> bool:
    """Whether decoded text, or a part of it, was UTF-16 with no byte order mark to say so."""
    return "\0" in text and _SPACED_BY_NULS.search(text) is not None


def is_filtered(data: bytes) -> bool:
    """Whether git stores a stand-in (git-crypt, LFS) instead of the file's text."""
    return data.startswith(_FILTERED)
