"""Time the search for secrets in a commit of a 50 MB transcript, and in an append to it.

    python benchmarks/scan_speed.py [SHAPE...]

Each figure is the processor time of a whole `git commit` through the hooks, and the memory of its
largest process. Growth is the cost of 50 MB over that of a quarter of it, less start-up: 4 is
linear. The last step adds a token at the end, and the benchmark fails unless that is refused.
"""

import gzip
import json
import random
import sqlite3
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from timing import SOULKEEP, Run, git, seal, timed

SIZE = 50_000_000
WORDS = (
    "the a of and to in is it for kiln glaze order supplier invoice wheel class customer shelf "
    "batch price parcel key token passed https://example.com/orders café 窑 🙂 sam@example.com"
).split()


def turns(size: int) -> Iterator[str]:
    """Yield about `size` bytes of a chat's JSON records, with ids, usage counts and wide text."""
    rng = random.Random(1)
    while size > 0:
        record = {
            "id": f"msg_{rng.getrandbits(128):032x}",
            "role": rng.choice(("user", "assistant", "tool")),
            "text": " ".join(rng.choices(WORDS, k=rng.randrange(20, 300))),
            "usage": {"input_tokens": rng.randrange(9999), "output_tokens": rng.randrange(999)},
        }
        line = json.dumps(record, ensure_ascii=False)
        size -= len(line.encode()) + 1
        yield line


def text(end: str, encoding: str = "utf-8") -> Callable[[Path, Iterator[str]], None]:
    def append(path: Path, lines: Iterator[str]) -> None:
        with path.open("a", encoding=encoding) as file:
            file.writelines(line + end for line in lines)

    return append


def compressed(path: Path, lines: Iterator[str]) -> None:
    with gzip.open(path, "at", compresslevel=1, encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)


def database(path: Path, lines: Iterator[str]) -> None:
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE IF NOT EXISTS turns (record)")
        connection.executemany("INSERT INTO turns VALUES (?)", ([line] for line in lines))


SHAPES = {
    "lines": text("\n"),
    "one-line": text(","),
    "utf-16": text("\n", "utf-16"),
    "gzip": compressed,
    "sqlite": database,
}


def commit(folder: Path, status: int = 0) -> Run:
    git(folder, "add", "-A")
    return timed(["git", "commit", "-q", "--allow-empty", "-m", "Add"], folder, fine=(status,))


def main(shapes: list[str]) -> None:
    if unknown := set(shapes).difference(SHAPES):
        raise SystemExit(f"No shape {min(unknown)}. There are: {', '.join(SHAPES)}.")
    token = "gh" + "p_" + random.Random(0).randbytes(18).hex()
    for shape in shapes:
        with tempfile.TemporaryDirectory() as scratch:
            seal(Path(scratch))
            (folder := Path(scratch, "workspace")).mkdir()
            timed([*SOULKEEP, "init"], folder)
            start_up = commit(folder).processor
            append, size = SHAPES[shape], SIZE // 2 if shape == "utf-16" else SIZE
            append(folder / "quarter", turns(size // 4))
            quarter = commit(folder)
            append(folder / "talk", turns(size))
            whole = commit(folder)
            append(folder / "talk", turns(10_000))
            appended = commit(folder)
            append(folder / "talk", iter([f"use {token} now"]))
            refused = commit(folder, status=1)
        growth = (whole.processor - start_up) / (quarter.processor - start_up)
        memory = max(run.memory for run in (whole, appended, refused))
        print(
            f"{shape:9} new {whole.processor:5.2f} s, growth {growth:3.1f}, "
            f"append {appended.processor:5.2f} s, refusal {refused.processor:5.2f} s, "
            f"peak {memory:3.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:] or list(SHAPES))
