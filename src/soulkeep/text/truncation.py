"""Recognising a text whose writer stopped in the middle of a statement."""

from collections import Counter
from typing import NamedTuple

from soulkeep.text.lines import changed_lines

# What a crash leaves at the cut: padding, or half of a character, replaced or escaped.
_DEBRIS = "\0\ufffd" + "".join(map(chr, range(0xDC80, 0xDD00)))
_SENTENCE_ENDS = ".!?。！？"
_CLOSERS = "\"')]*_”’」』）"
# With no more than this off the last line and nothing else lost, it may be a mended typo.
_TYPO = 3


class Truncation(NamedTuple):
    """The line in which a text was cut off."""

    # Its number in the old text, all of it, and what the new text has of it.
    number: int
    line: str
    stub: str


def find_truncation(old: str, new: str) -> Truncation | None:
    """Where `new` breaks off, if it has only the start of a line of `old` and none after it."""
    removed, added = changed_lines(old, new)
    lines, gone, first = old.split("\n"), Counter(removed), None
    for at in reversed(range(len(lines))):
        if lines[at].strip():
            if not gone[lines[at]]:
                break
            gone[lines[at]] -= 1
            first = at
    if first is None:
        return None
    line, has_more = lines[first], any(map(str.strip, lines[first + 1 :]))
    for stub in added:
        kept = stub.rstrip(_DEBRIS)
        if kept.strip() and kept != line and line.startswith(kept):
            is_unterminated = new.endswith(stub)
            if _breaks_off(kept, line[len(kept) :], is_unterminated, has_more) or kept != stub:
                return Truncation(first + 1, line, stub)
    return None


def _breaks_off(kept: str, rest: str, is_unterminated: bool, has_more: bool) -> bool:
    """Whoever shortens a line on purpose stops at a word's end, and ends the line."""
    is_mid_word = kept[-1].isalnum() and rest[0].isalnum()
    if not has_more:
        is_broken = is_mid_word or (_is_finished(rest) and not _is_finished(kept))
        return is_unterminated and is_broken and len(rest) > _TYPO
    return is_mid_word or (is_unterminated and not _is_finished(kept))


def _is_finished(text: str) -> bool:
    return text.rstrip().rstrip(_CLOSERS).endswith(tuple(_SENTENCE_ENDS))


def with_line_completed(old: str, new: str) -> str:
    """`new` with the whole line of `old` in place of the stub, if it was cut off."""
    if not (cut := find_truncation(old, new)):
        return new
    return "\n".join(cut.line if line == cut.stub else line for line in new.split("\n"))
