"""How CPU time grows with ten times the files or losses. Linear is at most 10, and quadratic 100.

python benchmarks/mass_changes.py [--sizes 500 5000] [SHAPE ...]
"""

import argparse
import random
import shutil
import string
import tempfile
from pathlib import Path

from timing import SOULKEEP, git, seal, timed

_ANY_VERDICT = (0, 1, 2)


def _facts(chance, number):
    def word():
        return "".join(chance.choices(string.ascii_lowercase, k=7))

    return "".join(f"- {word()} {word()} ordered {word()} {word()}.\n" for _ in range(number))


def _start(folder, files):
    (folder / "memory").mkdir(parents=True)
    for name, text in {"SOUL.md": "# Soul\n\nI am Wren.\n", **files}.items():
        (folder / name).write_text(text)
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Start")
    timed([*SOULKEEP, "init"], folder)


def _topics(folder, size):
    chance = random.Random(size)
    _start(folder, {f"memory/t{number}.md": _facts(chance, 10) for number in range(size)})


def _unguarded(folder, *arguments):
    git(folder, "-c", "core.hooksPath=/dev/null", *arguments)


def _uncommitted():
    for command in ("status", "gate", "restore --dry-run", "save"):
        yield command, [*SOULKEEP, *command.split()]


def _committed(folder):
    git(folder, "add", "-A")
    yield "git commit", ["git", "commit", "-qm", "Tidy up"]
    _unguarded(folder, "commit", "--allow-empty", "-qm", "Tidy up")
    for command in ("log", "status", "gate", "restore"):
        yield f"{command}, once committed", [*SOULKEEP, command]


def delete(folder, size):
    _topics(folder, size)
    shutil.rmtree(folder / "memory")
    yield from _uncommitted()
    yield from _committed(folder)


def move(folder, size):
    """Every file is renamed, and every other one gains a line."""
    _topics(folder, size)
    for number in range(size):
        moved = (folder / f"memory/t{number}.md").rename(folder / f"memory/topic-{number}.md")
        moved.write_text(moved.read_text() + "- Seen again.\n" * (number % 2))
    yield from _uncommitted()
    yield from _committed(folder)


def losses(folder, size):
    """One file is overwritten again and again, a tenth as often as the others have files."""
    chance = random.Random(size)
    _start(folder, {"MEMORY.md": _facts(chance, 10)})
    for _ in range(size // 10):
        (folder / "MEMORY.md").write_text(_facts(chance, 10))
        _unguarded(folder, "commit", "-qam", "Update memory")
    for command in ("log", "restore"):
        yield command, [*SOULKEEP, command]


def _seconds(shape, folder, size):
    return {
        name: timed(command, folder, _ANY_VERDICT).processor
        for name, command in shape(folder, size)
    }


def main():
    shapes = {shape.__name__: shape for shape in (delete, move, losses)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs=2, type=int, default=[500, 5000])
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(shapes))
    options = parser.parse_args()
    for name in options.shapes or shapes:
        with tempfile.TemporaryDirectory() as scratch:
            seal(Path(scratch))
            small, large = (
                _seconds(shapes[name], Path(scratch, str(size)), size) for size in options.sizes
            )
        for step, first in small.items():
            second = large[step]
            figures = f"{first:.2f} s, {second:.2f} s, {second / first:.1f} times"
            print(f"{name}: {step}: {figures}", flush=True)


if __name__ == "__main__":
    main()
