"""How the time of a merge grows with four times the text. Linear is 4, and quadratic 16.

python benchmarks/merge_growth.py
"""

import time

from soulkeep.garbage import one_command
from soulkeep.workspace.merge import merge_file

_SIZES, _RUNS = (1500, 6000), 3


def _repeated(form, size):
    return "".join(form.format(number) for number in range(size))


def _conflicting(base):
    return base, base.replace("old", "old ours"), base.replace("old", "old theirs")


def _shapes(size):
    words = "word " * 10 * size
    items, rules = _repeated("- Never sell old {}\n", size), _repeated("Never sell {}. ", size)
    nested = f"- {words}\n" + _repeated("  - item {}\n", size)
    return {
        "every rule conflicts": _conflicting(items),
        "a long sentence on a line of rules": _conflicting(f"An old {words}ends. {rules}"),
        "conflicts under a long heading": _conflicting(f"Intro\n\n## {words}\n{items}"),
        "items under a long item": (nested, nested + "- ours\n", nested + "- theirs\n"),
        "records in a flat list": _conflicting(_repeated("- Name: {0}\n- Age: old {0}\n", size)),
        "one long entry against many of its name": (
            "Intro\n",
            "## 10:00 Kiln\n" + items,
            _repeated("## 10:00 Kiln\n- theirs {}\n", size),
        ),
    }


def _seconds(texts):
    sides = [text.encode() for text in texts]
    began = time.process_time()
    merge_file("conduct", *sides)
    return time.process_time() - began


def main():
    small, large = map(_shapes, _SIZES)
    for name in small:
        first, second = (
            min(_seconds(timings[name]) for _ in range(_RUNS)) for timings in (small, large)
        )
        print(f"{name}: {first:.2f} s, {second:.2f} s, {second / first:.1f} times", flush=True)


if __name__ == "__main__":
    # The collector is set as it is for `sync`.
    with one_command():
        main()
