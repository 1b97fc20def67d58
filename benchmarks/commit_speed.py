"""Time a whole three-file `git commit` under soulkeep, and under prek or pre-commit with gitlint.

    python benchmarks/commit_speed.py [ROUNDS]

prek, pre-commit, pre-commit-hooks and gitlint must be on PATH. The rounds are interleaved, and the
medians compared. The large repository has 40,000 more files and 20,000 more commits.
"""

import json
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from timing import SOULKEEP, git, seal, timed

RIVALS = ("prek", "pre-commit", "pre-commit-hooks", "gitlint")
PREK_CONFIG = """\
repos:
  - repo: builtin
    hooks:
      - id: check-json
      - id: check-merge-conflict
"""
SUBJECT, BODY = "Note the glaze order", "The supplier changed the price of celadon."
LARGE_FILES, LARGE_COMMITS = 40_000, 20_000
WARM_UP = 2

PLAIN, PREK, PRE_COMMIT, OURS = "no hooks", "prek + gitlint", "pre-commit + gitlint", "soulkeep"
PIPED = "soulkeep, message on stdin"
# Files are judged before the editor opens and the message after it, so Python starts twice.
EDITED = "soulkeep, with an editor"
LARGE_PLAIN, LARGE_OURS = "no hooks, large repository", "soulkeep, large repository"


def invented_repository() -> Iterator[str]:
    """For `git fast-import`: code in 400 folders, and commits that each edit one file of it."""
    for number in range(LARGE_COMMITS):
        second = 1_600_000_000 + number
        yield f"commit refs/heads/main\ncommitter A <a@example.com> {second} +0000\n"
        yield "data 5\nEdit\n"
        for file in [number * 7 % LARGE_FILES] if number else range(LARGE_FILES):
            path = f"code/{file // 2000}/{file // 100 % 20}/{file}.txt"
            text = f"File {file}, version {number}\n"
            yield f"M 644 inline {path}\ndata {len(text)}\n{text}\n"


def large_repository(folder: Path) -> Path:
    folder.mkdir()
    git(folder, "init", "-q", "-b", "main")
    importing = ["git", "fast-import", "--quiet"]
    subprocess.run(importing, cwd=folder, input="".join(invented_repository()).encode(), check=True)
    git(folder, "reset", "-q", "--hard")
    return folder


def workspace(folder: Path) -> Path:
    (folder / "memory").mkdir(parents=True)
    git(folder, "init", "-q")
    facts = "".join(f"- Customer {n} prefers glaze number {n * 7}.\n" for n in range(100))
    (folder / "SOUL.md").write_text("# Soul\n\n## Boundaries\n\n- Never pay without asking.\n")
    (folder / "MEMORY.md").write_text(f"# Memory\n\n## Facts\n\n{facts}")
    for day in range(1, 23):
        (folder / f"memory/2026-03-{day:02}.md").write_text(f"# Day {day}\n\n{facts[:3000]}\n")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Begin")
    return folder


def program(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise SystemExit(f"Put {name} on PATH first: pip install {' '.join(RIVALS)}")


def pre_commit_config() -> str:
    """The same two checks as prek's, already installed, so that pre-commit fetches nothing."""
    hooks = [
        {"id": "check-json", "types": ["json"]},
        {"id": "check-merge-conflict", "types": ["text"]},
    ]
    for hook in hooks:
        hook.update(name=hook["id"], entry=shlex.quote(program(hook["id"])), language="system")
    return json.dumps({"repos": [{"repo": "local", "hooks": hooks}]})


def with_gitlint_and(manager: str, config: str, folder: Path) -> Path:
    (folder / ".pre-commit-config.yaml").write_text(config)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", f"Configure {manager}")
    timed([program(manager), "install"], folder)
    hook = folder / ".git/hooks/commit-msg"
    hook.write_text(f'#!/bin/sh\nexec "{program("gitlint")}" --staged --msg-filename "$1"\n')
    hook.chmod(0o755)
    return folder


def with_soulkeep(folder: Path) -> Path:
    timed([*SOULKEEP, "init"], folder)
    return folder


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def one_commit(folder: Path, number: int, label: str) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    for name in ("MEMORY.md", "memory/2026-03-22.md"):
        with (folder / name).open("a") as file:
            file.write(f"- Order {number} went out with the new celadon, at a higher price.\n")
    (folder / "session-state.json").write_text(f'{{"order": {number}}}\n')
    git(folder, "add", "-A")
    given = ["-F", "-"] if label == PIPED else ["-m", SUBJECT, "-m", BODY]
    command = ["git", "-c", "core.editor=true", "commit", "-q", *given, *["-e"] * (label == EDITED)]
    message = f"{SUBJECT}\n\n{BODY}\n"
    start, cpu = time.perf_counter(), children_cpu()
    done = subprocess.run(command, cwd=folder, input=message, capture_output=True, text=True)
    spent = time.perf_counter() - start, children_cpu() - cpu
    # soulkeep lets a commit through when it fails itself, which would look fast.
    if done.returncode or "soulkeep:" in done.stderr:
        raise SystemExit(f"The commit in {folder.name} did not pass:\n{done.stdout}{done.stderr}")
    return spent


def set_up(scratch: Path) -> dict[str, Path]:
    return {
        PLAIN: workspace(scratch / "plain"),
        PREK: with_gitlint_and("prek", PREK_CONFIG, workspace(scratch / "prek")),
        PRE_COMMIT: with_gitlint_and("pre-commit", pre_commit_config(), workspace(scratch / "pc")),
        OURS: with_soulkeep(workspace(scratch / "ours")),
        PIPED: with_soulkeep(workspace(scratch / "piped")),
        EDITED: with_soulkeep(workspace(scratch / "edited")),
        LARGE_PLAIN: workspace(large_repository(scratch / "large-plain")),
        LARGE_OURS: with_soulkeep(workspace(large_repository(scratch / "large-ours"))),
    }


def report(title: str, medians: dict[str, float]) -> None:
    print(f"{title:32}{'ms':>6}{'of prek':>9}{'of pre-commit':>15}")
    for label, seconds in medians.items():
        ratios = f"{seconds / medians[PREK]:9.2f}{seconds / medians[PRE_COMMIT]:15.2f}"
        print(f"{label:32}{seconds * 1000:6.0f}{'' if 'large' in label else ratios}")
    plain, ours = medians[LARGE_PLAIN] - medians[PLAIN], medians[LARGE_OURS] - medians[OURS]
    print(
        f"The large repository adds {plain * 1000:.0f} ms to git, {ours * 1000:.0f} ms to ours.\n"
    )


def main(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        seal(Path(name))
        folders = set_up(Path(name))
        runs = {label: [] for label in folders}
        for number in range(WARM_UP + rounds):
            for label, folder in folders.items():
                runs[label].append(one_commit(folder, number, label))
        for column, title in enumerate(("Wall clock", "CPU")):
            kept = {label: [run[column] for run in own[WARM_UP:]] for label, own in runs.items()}
            report(title, {label: statistics.median(times) for label, times in kept.items()})


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
