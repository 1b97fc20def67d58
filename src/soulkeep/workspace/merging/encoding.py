"""Bytes to text and back without loss, so that a merge leaves the file's form as it was."""

from typing import NamedTuple

from soulkeep.text.decode import exact_codec
from soulkeep.workspace.merging.model import pick

_MIXED = "mixed"


class Form(NamedTuple):
    mark: bytes
    line_end: str

    def encode(self, text: str) -> bytes:
        data = text.replace("\n", self.line_end).encode(*_codec(self.mark))
        return data and self.mark + data


def decode_with_form(data: bytes) -> tuple[str, Form]:
    """Text with LF line ends, unless they are mixed, and how to write it back as it was."""
    texts, form = decode_sides(data, data, data)
    return texts[0], form


def decode_sides(base: bytes, ours: bytes, theirs: bytes) -> tuple[list[str], Form]:
    """The three texts, and the form that their merge is to be written in."""
    sides = base, ours, theirs
    marks = [byte_order_mark(data) for data in sides]
    texts = [
        data[len(mark) :].decode(*_codec(mark)) for data, mark in zip(sides, marks, strict=True)
    ]
    mark = marks[2] if not ours else pick(marks[0], *marks[1:]) if base and theirs else marks[1]
    ends = [_line_end(text) for text in texts]
    if _MIXED in ends:
        # Each line then keeps its own end, which merges like any other spacing.
        return texts, Form(mark, "\n")
    line_end = pick(ends[0], ends[1] or ends[0], ends[2] or ends[0]) or "\n"
    plain = [text.replace(end or "\n", "\n") for text, end in zip(texts, ends, strict=True)]
    return plain, Form(mark, line_end)


def byte_order_mark(data: bytes) -> bytes:
    mark = "\ufeff".encode(exact_codec(data)[0])
    return mark if data.startswith(mark) else b""


def _codec(mark: bytes) -> tuple[str, str]:
    encoding, errors = exact_codec(mark)
    return encoding, errors if encoding == "utf-8" else "strict"


def _line_end(text: str) -> str | None:
    feeds = text.count("\n")
    if not feeds:
        return "\r" if "\r" in text else None
    pairs = text.count("\r\n")
    return "\n" if not pairs else "\r\n" if pairs == feeds else _MIXED
