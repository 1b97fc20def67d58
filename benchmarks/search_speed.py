"""Time a whole `soulkeep search` on five years of daily logs, against a bare `python -c pass`.

    python benchmarks/search_speed.py [ROUNDS] [--cpu]

Every search includes the check of each file against the index. The rounds are interleaved, and the
medians compared. --cpu counts processor time, which is steadier on a busy machine.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
from datetime import date, timedelta
from itertools import accumulate
from pathlib import Path

from timing import SOULKEEP, git, seal, timed

DAYS, LINES_A_DAY, WORDS_A_LINE = 5 * 365 + 1, 30, 14
FIRST_DAY = date(2021, 1, 1)
TARGET = 10
# Word frequencies follow Zipf's law, so "sam" is in about a tenth of the lines.
COMMONEST = (
    "the to and a of in for is on with sam order kiln glaze clay invoice class wheel".split()
)
QUERIES = {
    "a rare word": "celadon",
    "a question": "when did Sam order clay for the celadon glaze?",
    "a date": "kiln on 3 March 2023",
}


def workspace(folder: Path) -> Path:
    chance = random.Random(0)
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
    words = COMMONEST + ["".join(chance.choices(syllables, k=3)) for _ in range(20_000)]
    words.insert(2000, "celadon")
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    (folder / "memory").mkdir(parents=True)
    (folder / "SOUL.md").write_text("# Soul\n\n## Boundaries\n\n- Never pay without asking.\n")
    for day in (FIRST_DAY + timedelta(number) for number in range(DAYS)):
        lines = (
            f"- {' '.join(chance.choices(words, cum_weights=weights, k=WORDS_A_LINE))}.\n"
            for _ in range(LINES_A_DAY)
        )
        (folder / f"memory/{day}.md").write_text(f"# {day}\n\n{''.join(lines)}")
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Begin")
    timed([*SOULKEEP, "init"], folder)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rounds", nargs="?", type=int, default=21)
    parser.add_argument("--cpu", action="store_true")
    options = parser.parse_args()

    def seconds(command: list[str]) -> float:
        run = timed(command, folder)
        return run.processor if options.cpu else run.seconds

    def add_note() -> None:
        with open(folder / f"memory/{FIRST_DAY + timedelta(DAYS - 1)}.md", "a") as log:
            log.write("- Fired the kiln.\n")

    with tempfile.TemporaryDirectory() as scratch:
        seal(Path(scratch))
        folder = workspace(Path(scratch) / "agent")
        first = seconds([*SOULKEEP, "search", "celadon"])
        size = sum(map(os.path.getsize, folder.glob(".git/soulkeep/cache-*/search-*")))
        text = sum(map(os.path.getsize, folder.glob("memory/*")))
        print(f"{DAYS:,} logs, {DAYS * LINES_A_DAY:,} lines, {text / 1e6:.1f} MB")
        print(f"the first search builds an index of {size / 1e6:.1f} MB in {first:.1f} s")
        bare = [sys.executable, "-c", "pass"]
        commands = {name: [*SOULKEEP, "search", query] for name, query in QUERIES.items()}
        commands["a question, --json"] = [*commands["a question"], "--json"]
        times: dict[str, list[float]] = {}
        for _ in range(options.rounds):
            for name, command in {"python -c pass": bare, **commands}.items():
                times.setdefault(name, []).append(seconds(command))
        # Apart from the others, since a log that was just written is read again for a while.
        bare_between = []
        for _ in range(options.rounds):
            add_note()
            times.setdefault("a question after a note", []).append(seconds(commands["a question"]))
            bare_between.append(seconds(bare))
    for name, runs in times.items():
        floor = bare_between if name.endswith("note") else times["python -c pass"]
        ratio = statistics.median(runs) / statistics.median(floor)
        verdict = f"over the target of {TARGET}" if ratio > TARGET else ""
        print(f"{name:24} {statistics.median(runs) * 1000:6.0f} ms {ratio:5.1f}x {verdict}")


if __name__ == "__main__":
    main()
