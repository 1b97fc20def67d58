"""The byte order mark and line ends of a merge, given those of its sides."""

from soulkeep.text.codec import MIXED, Form, byte_order_mark, decode_exactly, line_end_of
from soulkeep.workspace.merging.model import pick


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
