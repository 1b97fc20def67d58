"""What a merge returns, and the encoding that it keeps."""

from typing import NamedTuple, TypeVar

from soulkeep.text.codec import MIXED, Form, byte_order_mark, decode_exactly, line_end_of

_Value = TypeVar("_Value")


class Conflict(NamedTuple):
    """A place that the two sides changed in different ways."""

    # The section or JSON key.
    where: str
    # Our version and theirs; empty for a side that deleted it.
    kept: str
    other: str
    both_kept: bool


class Merged(NamedTuple):
    """The merged file, and the conflicts that were settled to make it."""

    data: bytes
    conflicts: list[Conflict]


def pick(base: object, ours: _Value, theirs: _Value) -> _Value:
    """Ours, unless only theirs changed."""
    return theirs if ours == base else ours


def decode_sides(base: bytes, ours: bytes, theirs: bytes) -> tuple[list[str], Form]:
    """The three texts, and the form that their merge is to be written in."""
    sides = base, ours, theirs
    marks = [byte_order_mark(data) for data in sides]
    texts = [decode_exactly(data) for data in sides]
    mark = marks[2] if not ours else pick(marks[0], *marks[1:]) if base and theirs else marks[1]
    ends = [line_end_of(text) for text in texts]
    if MIXED in ends:
        # Each line then keeps its own end, which merges like any other spacing.
        return texts, Form(mark, "\n")
    line_end = pick(ends[0], ends[1] or ends[0], ends[2] or ends[0]) or "\n"
    plain = [text.replace(end or "\n", "\n") for text, end in zip(texts, ends, strict=True)]
    return plain, Form(mark, line_end)
