"""Which lines differ between two versions of a text, in linear time."""

from collections import Counter
from collections.abc import Iterable


def common_prefix(old: str, new: str) -> int:
    """Length of the shared start. Halving keeps the comparisons in C."""
    low, high = 0, min(len(old), len(new))
    if new.startswith(old):
        return high
    while low < high:
        middle = (low + high + 1) // 2
        if new.startswith(old[low:middle], low):
            low = middle
        else:
            high = middle - 1
    return low


def common_suffix(old: str, new: str, prefix: int) -> int:
    """Length of the shared end that does not reach into the first `prefix` characters."""
    low, high = 0, min(len(old), len(new)) - prefix
    while low < high:
        middle = (low + high + 1) // 2
        if new.endswith(old[len(old) - middle : len(old) - low], 0, len(new) - low):
            low = middle
        else:
            high = middle - 1
    return low


def changed_lines(old: str, new: str) -> tuple[list[str], list[str]]:
    """The lines that only `old` has and those that only `new` has, each in order."""
    start = old.rfind("\n", 0, common_prefix(old, new)) + 1
    if start == len(old):
        return [], new[start:].split("\n")
    tail = len(old) - line_end(old, len(old) - common_suffix(old, new, start))
    before = old[start : len(old) - tail].split("\n")
    after = new[start : len(new) - tail].split("\n")
    in_old, in_new = Counter(before), Counter(after)
    # Sifting these out first keeps the lines that stayed, often nearly all, out of Python's loop.
    is_changed = {line for line, _ in in_old.items() ^ in_new.items()}.__contains__
    return _surplus(filter(is_changed, before), in_new), _surplus(filter(is_changed, after), in_old)


def _surplus(lines: Iterable[str], spare: dict[str, int]) -> list[str]:
    """The lines that `spare` does not account for, which it uses up."""
    surplus = []
    for line in lines:
        if spare.get(line):
            spare[line] -= 1
        else:
            surplus.append(line)
    return surplus


def line_end(text: str, offset: int) -> int:
    """Where the line that holds `offset` ends."""
    end = text.find("\n", offset)
    return len(text) if end < 0 else end


def line_number(text: str, offset: int) -> int:
    """The number, from 1, of the line that holds `offset`."""
    return text.count("\n", 0, offset) + 1


def shortened(text: str, length: int = 200) -> str:
    """The text on one line, cut to `length` characters."""
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"
