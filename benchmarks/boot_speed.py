"""Time `soulkeep boot` against a bare Python start, on five years of daily logs.

    python benchmarks/boot_speed.py [ROUNDS] [--cpu]

One workspace has a commit a day, the other ten. The rounds are interleaved, and the medians
compared. `--cpu` counts processor time, git's included, which a busy machine disturbs less.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from timing import SOULKEEP, git, seal, timed

DAYS = 5 * 365
BOOT = [*SOULKEEP, "boot"]
BARE = [sys.executable, "-c", "pass"]


def lines(pattern: str, number: int) -> str:
    return "".join(f"- {pattern.format(n)}\n" for n in range(number))


def workspace(folder: Path, commits_a_day: int) -> Path:
    """Files of the median sizes in public workspaces, guarded from the first day."""
    (folder / "memory").mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main")
    files = {
        "SOUL.md": "# Soul\n\n## Values\n\n"
        + lines("I care about the finish of pot number {}, and say so plainly.", 35)
        + "\n## Boundaries\n\n"
        + lines("Never pay supplier {} without asking the owner first.", 15),
        "USER.md": "# User\n\n" + lines("Sam teaches class {} in the evening.", 25),
        "MEMORY.md": "# Memory\n\n" + lines("Customer {} prefers a matte celadon glaze.", 110),
        "HEARTBEAT.md": "# Heartbeat\n\n" + lines("Look at the temperature of kiln {}.", 30),
        "memory/warmup.md": "# Letter\n\n" + lines("Firing {} went better than I feared.", 20),
        "session-state.json": '{"task": "glaze tests"}\n',
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    timed([*SOULKEEP, "init"], folder)
    stream: list[str] = []
    for back in range(DAYS, -1, -1):
        day = date.today() - timedelta(days=back)
        for step in range(1, commits_a_day + 1):
            entry = f"09:00 Packed order {back}-{{}} and wrote to its buyer."
            log = f"# {day}\n\n" + lines(entry, 70 * step // commits_a_day)
            stream.append(
                f"commit refs/heads/main\ncommitter Bench <bench@example.com> "
                f"{int(time.time()) - back * 86_400} +0000\ndata 5\nNotes\n"
                + "from refs/heads/main^0\n" * (not stream)
                + f"M 100644 inline memory/{day}.md\ndata {len(log)}\n{log}\n"
            )
    unhooked = ["git", "-c", "core.hooksPath=/dev/null"]
    imported = "".join(stream).encode()
    subprocess.run([*unhooked, "fast-import", "--quiet"], cwd=folder, input=imported, check=True)
    subprocess.run([*unhooked, "reset", "-q", "--hard"], cwd=folder, check=True)
    return folder


def seconds(command: list[str], folder: Path) -> float:
    run = timed(command, folder)
    return run.processor if "--cpu" in sys.argv else run.seconds


def one_round(folder: Path, number: int) -> dict[str, float]:
    def note(text: str) -> None:
        with (folder / f"memory/{date.today()}.md").open("a") as log:
            log.write(f"- 10:00 {text} {number}.\n")

    times = {"python -c pass": seconds(BARE, folder), "boot": seconds(BOOT, folder)}
    times["boot --budget 10000"] = seconds([*BOOT, "--budget", "10000"], folder)
    note("Trimmed bowl")
    times["boot after a new note"] = seconds(BOOT, folder)
    note("Glazed bowl")
    git(folder, "commit", "-qam", "Note the bowls")
    times["boot after a new commit"] = seconds(BOOT, folder)
    return times


def main(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        seal(scratch)
        folders = [workspace(scratch / str(commits), commits) for commits in (1, 10)]
        first = [seconds(BOOT, folder) for folder in folders]
        runs = [[one_round(folder, n) for folder in folders] for n in range(rounds + 1)][1:]
    bare = statistics.median(timings["python -c pass"] for run in runs for timings in run)
    print(f"{'':26}{'1 commit a day':>17}{'10 a day':>17}")
    for label in runs[0][0]:
        medians = [statistics.median(run[size][label] for run in runs) for size in (0, 1)]
        print(f"{label:26}" + "".join(f"{m * 1000:7.0f} ms {m / bare:5.1f}x" for m in medians))
    print(
        f"{'first boot, with no digest':26}"
        + "".join(f"{seconds:8.1f} s {'':6}" for seconds in first)
    )


if __name__ == "__main__":
    main(int(next((word for word in sys.argv[1:] if word.isdigit()), 15)))
