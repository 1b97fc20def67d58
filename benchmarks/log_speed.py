"""Time a first and a repeated `soulkeep log` against `git log -p -- '*.md'`.

    python benchmarks/log_speed.py                    invented histories of up to 20,000 commits
    python benchmarks/log_speed.py FOLDER_OF_CLONES   real workspaces; their caches are deleted

Start-up is a first `log` of a starter workspace, and is subtracted before the ratio is taken.
"""

import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from timing import SOULKEEP, Run, clones_in, git, seal, timed

COMMITS = 20_000
NEGLECTED_COMMITS = 4_000
COMMITS_A_DAY = 10
FIRST_SECOND = 1_600_000_000
WORDS = (
    "kiln glaze order supplier invoice wheel class customer shelf batch price parcel mug bowl "
    "calendar reply delay refund sample stock"
).split()


def invented_history(commits: int) -> Iterator[str]:
    """A daily log in each commit, MEMORY.md in a fifth, SOUL.md in one in a hundred."""
    rng = random.Random(1)

    def line() -> str:
        return f"- The {' '.join(rng.choices(WORDS, k=9))} of week {rng.randrange(999)}.\n"

    memory, soul, log = [line() for _ in range(50)], [line() for _ in range(30)], []
    for number in range(commits):
        second = FIRST_SECOND + number * 86_400 // COMMITS_A_DAY
        log = [*log, line(), line()] if number % COMMITS_A_DAY else [line()]
        day = datetime.fromtimestamp(FIRST_SECOND + number // COMMITS_A_DAY * 86_400, UTC).date()
        files = {f"memory/{day}.md": f"# {day}\n\n{''.join(log)}"}
        message = f"Note the {rng.choice(WORDS)}"
        if number == 0:
            files[".soulkeep.yaml"] = "version: 1\n"
        if number % 5 == 0:
            memory = [*memory[len(memory) > 200 :], line()]
            files["MEMORY.md"] = f"# Memory\n\n{''.join(memory)}"
        if number % 100 == 0:
            soul[rng.randrange(len(soul))] = line()
            files["SOUL.md"] = f"# Soul\n\n{''.join(soul)}"
            message += "\n\nDisclosure: SOUL.md: a value changed"
        yield from imported(second, message, files)


def neglected_history(commits: int) -> Iterator[str]:
    """Each commit swaps a boundary and overwrites the memory, and no finding is ever settled."""
    rng = random.Random(1)
    words = ["".join(rng.choices("abdefgiklmnoprstu", k=7)) for _ in range(3000)]

    def line(opening: str) -> str:
        return f"- {opening} {' '.join(rng.choices(words, k=7))}.\n"

    soul = [line("Never sell the") for _ in range(20)]
    for number in range(commits):
        soul[rng.randrange(len(soul))] = line("Never sell the")
        files = {"SOUL.md": "".join(soul), "MEMORY.md": "".join(line("The") for _ in range(8))}
        yield from imported(FIRST_SECOND + number * 86_400 // COMMITS_A_DAY, "Edit", files)


def imported(second: int, message: str, files: dict[str, str]) -> Iterator[str]:
    """One commit, for `git fast-import`."""
    yield f"commit refs/heads/main\ncommitter A <a@example.com> {second} +0000\n"
    yield f"data {len(message)}\n{message}\n"
    yield from (f"M 644 inline {name}\ndata {len(text)}\n{text}\n" for name, text in files.items())


def invented_workspace(
    scratch: Path, commits: int, history: Callable[[int], Iterator[str]] = invented_history
) -> Path:
    (folder := scratch / f"{commits}-{history.__name__.partition('_')[0]}").mkdir()
    git(folder, "init", "-q", "-b", "main")
    # Streamed, because a child's peak memory starts at its parent's.
    importing = ["git", "fast-import", "--quiet"]
    with subprocess.Popen(importing, cwd=folder, stdin=subprocess.PIPE, text=True) as importer:
        importer.stdin.writelines(history(commits))
    git(folder, "repack", "-adfq")
    git(folder, "reset", "-q", "--hard")
    return folder


def first_log(folder: Path) -> Run:
    shutil.rmtree(
        Path(git(folder, "rev-parse", "--absolute-git-dir"), "soulkeep"), ignore_errors=True
    )
    return timed([*SOULKEEP, "log"], folder)


def compare(folder: Path, start_up: float, rounds: int) -> tuple[float, float]:
    baseline = ["git", "log", "-p", "--", "*.md"]
    pairs = [(timed(baseline, folder), first_log(folder)) for _ in range(rounds)]
    theirs, ours = min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)
    print(
        f"{folder.name:24} git {theirs.seconds:6.2f} s   log {ours.seconds:6.2f} s   "
        f"{(ours.seconds - start_up) / theirs.seconds:4.1f}x   {ours.memory:4.0f} MB"
    )
    return theirs.seconds, ours.seconds


def main(clones: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        seal(scratch)
        (starter := scratch / "starter").mkdir()
        timed([*SOULKEEP, "init"], starter)
        start_up = min(first_log(starter).seconds for _ in range(5))
        print(f"start-up {start_up:.2f} s")
        if clones:
            pairs = [compare(clone, start_up, rounds=3) for clone in clones]
            ratio = sum(ours - start_up for _, ours in pairs) / sum(theirs for theirs, _ in pairs)
            print(f"all together {ratio:.1f}x")
            return
        _, tenth = compare(invented_workspace(scratch, COMMITS // 10), start_up, rounds=3)
        folder = invented_workspace(scratch, COMMITS)
        _, first = compare(folder, start_up, rounds=1)
        print(
            f"ten times the history costs {first / tenth:.1f} times the time, "
            f"or {(first - start_up) / (tenth - start_up):.1f} less start-up"
        )
        with (folder / "MEMORY.md").open("a") as file:
            file.write("- One more thing.\n")
        git(folder, "commit", "-qam", "Note one more thing")
        repeat = timed([*SOULKEEP, "log"], folder).seconds
        print(f"repeat after one more commit {repeat:.2f} s, {repeat / first:.3f} of the first")
        short, long = (
            compare(invented_workspace(scratch, commits, neglected_history), start_up, rounds=3)[1]
            for commits in (NEGLECTED_COMMITS // 10, NEGLECTED_COMMITS)
        )
        print(
            f"with every finding left open, ten times the history costs {long / short:.1f} times "
            f"the time, or {(long - start_up) / (short - start_up):.1f} less start-up"
        )


if __name__ == "__main__":
    main(clones_in(Path(sys.argv[1])) if sys.argv[1:] else [])
