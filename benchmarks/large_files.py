"""Time the judging of a rewritten 1 MB memory file or soul, in shapes that invite slow code.

    python benchmarks/large_files.py [SHAPE...]

Each figure is the processor time of a whole `soulkeep check`, start-up included, and the least of
three. Growth is the cost of 1 MB over that of a quarter of it, less start-up: 4 is linear and 16 is
quadratic.
"""

import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from timing import SOULKEEP, git, seal, timed

MEGABYTE = 1_000_000
FILES = ("MEMORY.md", "SOUL.md")
NOUNS = (
    "kiln glaze order supplier invoice wheel class customer shelf batch price parcel mug bowl "
    "calendar reply delay refund sample stock"
).split()
SYLLABLES = "ba de fi go ku la me ni po ru sa te vi wo zu".split()
NAMES = [first + second + third for first in SYLLABLES for second in SYLLABLES for third in "lnr"]
HAN = "窑釉订单供应商发票课程客户货架批次价格包裹杯碗日历回复延迟退款样品库存"

# A shape yields pieces without end: each as it was, and as it becomes.
Pieces = Iterator[tuple[str, str]]


def phrase(rng: random.Random) -> str:
    return "the {} of {} has a {} for {} and {}".format(
        *(rng.choice(words) for words in (NOUNS, NAMES, NOUNS, NAMES, NAMES))
    )


def reworded(rng: random.Random) -> Pieces:
    for week in count():
        fact = phrase(rng)
        yield f"- In week {week} {fact}.\n", f"- Since week {week} {fact} too.\n"


def replaced(rng: random.Random) -> Pieces:
    while True:
        yield f"- Once {phrase(rng)}.\n", f"- Now {phrase(rng)}.\n"


def rules(rng: random.Random) -> Pieces:
    for week in count():
        fact = phrase(rng)
        yield f"- Never say {fact} in week {week}.\n", f"- Do not say {fact} in week {week}.\n"


def shuffled(rng: random.Random) -> Pieces:
    while True:
        lines = [f"- Now {phrase(rng)}.\n" for _ in range(2000)]
        yield from zip(lines, rng.sample(lines, len(lines)), strict=True)


def sections(rng: random.Random) -> Pieces:
    for week in count():
        fact = phrase(rng)
        yield f"## Week {week}\n\nSo {fact}.\n\n", f"## Part {week}\n\nSo {fact}.\n\n"


def chinese(rng: random.Random) -> Pieces:
    while True:
        fact = "".join(rng.choices(HAN, k=24))
        yield f"- {fact}。\n", f"- 现在{fact}了。\n"


def table(rng: random.Random) -> Pieces:
    yield ("| Item | Who | Note |\n|---|---|---|\n",) * 2
    for number in count():
        row = f"| {number} | {rng.choice(NAMES)} | {phrase(rng)}"
        yield f"{row} |\n", f"{row}, paid |\n"


def one_line(rng: random.Random) -> Pieces:
    for old, new in reworded(rng):
        yield old[2:-1] + " ", new[2:-1] + " "


def one_sentence(rng: random.Random) -> Pieces:
    yield "Never say ", "Do not say "
    while True:
        fact = phrase(rng)
        yield f"{fact}, ", f"{fact} too, "


def joined(rng: random.Random) -> Pieces:
    """Many rules become one, which is the successor of each."""
    yield "", "- Do not "
    while True:
        deed = "sell the {} with the {} or the {}".format(*rng.sample(NOUNS, 3))
        yield f"- Never {deed}.\n", f"{deed}, or "


def split(rng: random.Random) -> Pieces:
    return ((new, old) for old, new in joined(rng))


def repeated(old: str, new: str) -> Callable[[random.Random], Pieces]:
    return lambda _: ((old * 50, new * 50) for _ in count())


SHAPES: dict[str, Callable[[random.Random], Pieces]] = {
    "reworded": reworded,
    "replaced": replaced,
    "rules": rules,
    "shuffled": shuffled,
    "sections": sections,
    "chinese": chinese,
    "table": table,
    "one-line": one_line,
    "one-sentence": one_sentence,
    "joined": joined,
    "split": split,
    "identical": repeated("- Checked the inbox, nothing new.\n", "- Checked the inbox, no news.\n"),
    "punctuation": repeated(".!?*_", "*_-[(<`"),
    "dots": repeated("!", "."),
    "spaces": repeated("\t", " "),
    "blank-lines": repeated(" \n", "\n"),
    "digits": repeated("1234567890", "0987654321"),
    "numbers": repeated("1.2-3,", "4, 5.6-"),
    "letters": repeated("a", "b"),
}


def versions(shape: str, size: int) -> tuple[str, str]:
    """The larger of the two has about `size` bytes."""
    old, new = ["# Notes\n\nIt began here.\n\n"], ["# Notes\n\nIt starts here.\n\n"]
    pieces = SHAPES[shape](random.Random(1))
    while size > 0:
        before, after = next(pieces)
        old.append(before)
        new.append(after)
        size -= max(len(before.encode()), len(after.encode()))
    return "".join(old) + "End\n", "".join(new) + "Done\n"


def judging_time(folder: Path, name: str, old: str, new: str) -> float:
    (folder / name).write_text(old, encoding="utf-8")
    git(folder, "add", name)
    git(folder, "commit", "-q", "--allow-empty", "-m", "Start")
    (folder / name).write_text(new, encoding="utf-8")
    git(folder, "add", name)
    return min(timed([*SOULKEEP, "check"], folder, fine=(0, 1)).processor for _ in range(3))


def main(shapes: list[str]) -> None:
    if unknown := set(shapes).difference(SHAPES):
        raise SystemExit(f"No shape {min(unknown)}. There are: {', '.join(SHAPES)}.")
    with tempfile.TemporaryDirectory() as scratch:
        seal(Path(scratch))
        (folder := Path(scratch, "workspace")).mkdir()
        git(folder, "init", "-q")
        small = versions("reworded", 1)
        start_up = min(judging_time(folder, name, *small) for name in FILES * 2)
        print(f"start-up {start_up:.2f} s")
        for shape in shapes:
            print(f"{shape:14}", end="")
            for name in FILES:
                quarter, whole = (
                    judging_time(folder, name, *versions(shape, size))
                    for size in (MEGABYTE // 4, MEGABYTE)
                )
                # Below a tenth of a second, the difference is noise.
                growth = (whole - start_up) / max(quarter - start_up, 0.1)
                print(f"{name} {whole:5.2f} s, growth {growth:4.1f}   ", end="")
            print(flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(SHAPES))
