"""Bytes to text and back without loss, so that an edit leaves a file's form as it was."""

from typing import NamedTuple

from soulkeep.text.decode import exact_codec

MIXED = "mixed"


class Form(NamedTuple):
    mark: bytes
    line_end: str

    def encode(self, text: str) -> bytes:
        data = text.replace("\n", self.line_end).encode(*_codec(self.mark))
        return data and self.mark + data


def decode_with_form(data: bytes) -> tuple[str, Form]:
    """Text with LF line ends, unless they are mixed, and how to write it back as it was."""
    text = decode_exactly(data)
    end = line_end_of(text) or "\n"
    form = Form(byte_order_mark(data), "\n" if end == MIXED else end)
    return text.replace(form.line_end, "\n"), form


def decode_exactly(data: bytes) -> str:
    """Without the byte order mark, and with line ends and invalid UTF-8 as they are."""
    mark = byte_order_mark(data)
    return data[len(mark) :].decode(*_codec(mark))


def byte_order_mark(data: bytes) -> bytes:
    mark = "\ufeff".encode(exact_codec(data)[0])
    return mark if data.startswith(mark) else b""


def _codec(mark: bytes) -> tuple[str, str]:
    encoding, errors = exact_codec(mark)
    return encoding, errors if encoding == "utf-8" else "strict"


def line_end_of(text: str) -> str | None:
    feeds = text.count("\n")
    if not feeds:
        return "\r" if "\r" in text else None
    pairs = text.count("\r\n")
    return "\n" if not pairs else "\r\n" if pairs == feeds else MIXED
