"""The block tree: it is a tree, it loses nothing, and line ends do not change it."""

from soulkeep.search.entries import entries_of
from soulkeep.statements.blocks import parse
from soulkeep.statements.merge.pieces import MergeSide


def read(data):
    text = data.decode("utf-8", "surrogateescape")
    MergeSide(text)
    list(entries_of(text))


def check(data):
    text = data.decode("utf-8", "surrogateescape")
    blocks = parse(text)
    gaps, done, path = [], 0, []
    for block in blocks:
        assert done <= block.start < block.end <= len(text), "blocks overlap"
        assert block.line == text.count("\n", 0, block.start) + 1
        gaps.append(text[done : block.start])
        done = block.end
        # A parent is still open: its blocks follow it without a break.
        path = [*path[: path.index(block.parent) + 1], block] if block.parent else [block]
    assert not "".join((*gaps, text[done:])).replace(">", "").strip(), "text is in no block"
    assert MergeSide(text).written() == text
    if "\r" not in text:
        assert _shape(parse(text.replace("\n", "\r\n"))) == _shape(blocks), "line ends matter"
    assert all(1 <= entry.line <= text.count("\n") + 1 for entry in entries_of(text))


def _shape(blocks):
    return [(block.kind, block.line, block.parent and block.parent.line) for block in blocks]
