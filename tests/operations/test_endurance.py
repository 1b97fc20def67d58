"""Many writers, crashes and random edits, with real processes.

The suite runs a small sample of each. `make endurance` runs them at full size.
"""

import compileall
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

import soulkeep
from repos import AGENT_FILES, LOG, MEMORY, SOUL, Repo

FULL = bool(os.environ.get("SOULKEEP_ENDURANCE"))
SOULKEEP = [sys.executable, "-m", "soulkeep"]
ENTRIES, KILLS, EDITS = (25, 201, 300) if FULL else (3, 12, 30)


def append(repo, name, line):
    with (repo.path / name).open("a", encoding="utf-8") as file:
        file.write(line)


def sound(repo):
    assert repo.run("git", "fsck", "--no-dangling", "--no-progress").ok().text == ""
    assert not list((repo.path / ".git").rglob("*.lock"))


def clone(origin, folder):
    origin.git("clone", "-q", ".", folder)
    return Repo(folder)


def test_eight_savers_beside_a_plain_commit_loop(guarded):
    saver = f'for n in $(seq {ENTRIES}); do echo "- Entry $0-$n." >> {LOG}; "$@" save || exit; done'
    loop = "n=0; until [ -e ../stop ]; do n=$((n+1)); echo $n > plain.txt; "
    loop += "git add plain.txt && git commit -qm Count; sleep 0.2; done"
    quiet = {"cwd": guarded.path, "stdout": subprocess.DEVNULL}
    plain = subprocess.Popen(["sh", "-c", loop], stderr=subprocess.DEVNULL, **quiet)
    savers = [subprocess.Popen(["sh", "-c", saver, f"w{n}", *SOULKEEP], **quiet) for n in range(8)]
    statuses = [saver.wait() for saver in savers]
    (guarded.path.parent / "stop").touch()
    plain.wait()

    assert statuses == [0] * 8
    entries = Counter(
        line for line in guarded.git("show", f"HEAD:{LOG}").split("\n") if "Entry" in line
    )
    assert (len(entries), set(entries.values())) == (8 * ENTRIES, {1})
    assert "Count" in guarded.git("log", "--format=%s"), "the plain loop got its turns"
    assert guarded.open_rules() == []
    sound(guarded)


def set_the_scene(command, repo):
    """Gives `command` work to do, and returns the lines that must outlive it."""
    append(repo, "MEMORY.md", "- Written here.\n")
    must_have = {"SOUL.md": SOUL, "MEMORY.md": MEMORY + "- Written here.\n", LOG: AGENT_FILES[LOG]}
    if command == "restore":
        repo.sneak("Note")
        repo.sneak("Job", {LOG: "- After the wipe.\n"})
        repo.write({"SOUL.md": "", "MEMORY.md": None})
        must_have[LOG] += "- After the wipe.\n"
    if command == "sync":
        repo.git("clone", "-q", "--bare", "--template=", ".", "../remote.git")
        repo.git("remote", "add", "origin", "../remote.git")
        there = clone(Repo(repo.path.parent / "remote.git"), repo.path.parent / "there")
        theirs = {f"memory/topic{n}.md": f"- Topic {n} from there.\n" for n in range(20)}
        there.commit("Notes", {**theirs, "MEMORY.md": MEMORY + "- Written there.\n"})
        there.git("push", "-q")
        shutil.rmtree(there.path)
        must_have |= theirs
        must_have["MEMORY.md"] += "- Written there.\n"
    return must_have


@pytest.fixture
def scene(guarded, tmp_path):
    """Makes a fresh copy of a command's scene, which is set only once."""
    originals = {}

    def copy(command, name="copy"):
        if command not in originals:
            repo = Repo(shutil.copytree(guarded.path, tmp_path / command / "agent", symlinks=True))
            originals[command] = set_the_scene(command, repo)
        folder = shutil.copytree(tmp_path / command, tmp_path / name, symlinks=True)
        return Repo(folder / "agent"), originals[command]

    return copy


def recovers(repo, command, must_have):
    repo.soulkeep(command).ok()
    for name, text in must_have.items():
        lines = repo.git("show", f"HEAD:{name}").split("\n")
        assert [lines.count(line) for line in text.split("\n") if line] == [1] * len(
            list(filter(None, text.split("\n")))
        ), name
    assert repo.git("status", "--short") == ""
    assert repo.open_rules() == []
    sound(repo)


def contents(repo):
    return {
        path: path.read_bytes() for path in repo.path.rglob("*.md") if ".soulkeep" not in path.parts
    }


@pytest.mark.parametrize("command", ["save", "restore", "sync"])
def test_kill_at_random_points(scene, tmp_path, command):
    rng = random.Random(command)

    def start(repo):
        process = subprocess.Popen(
            [*SOULKEEP, command],
            cwd=repo.path,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        # Nothing can go wrong before it takes the lock.
        while process.poll() is None and not list(repo.path.glob(".soulkeep/local/*.busy")):
            time.sleep(0.002)
        return process

    whole, _ = scene(command, "whole")
    process, began = start(whole), time.monotonic()
    assert process.wait() == 0
    length = time.monotonic() - began
    finished = {path.relative_to(whole.path): data for path, data in contents(whole).items()}

    for number in range(KILLS // 3):
        repo, must_have = scene(command, str(number))
        before = contents(repo)
        process = start(repo)
        time.sleep(rng.uniform(0, length))
        with suppress(ProcessLookupError):
            # Either soulkeep alone, which leaves git running, or git and its hooks too.
            rng.choice([os.kill, os.killpg, os.killpg])(process.pid, signal.SIGKILL)
        process.wait()
        for path, data in contents(repo).items():
            assert data in (before.get(path), finished[path.relative_to(repo.path)]), path
        recovers(repo, command, must_have)
        shutil.rmtree(tmp_path / str(number), ignore_errors=True)


@pytest.fixture(scope="module")
def compiled():
    """Python would store cut-off bytecode under a size limit, so it must have none to write."""
    compileall.compile_dir(Path(soulkeep.__file__).parent, quiet=2)


@pytest.mark.parametrize("command", ["save", "restore", "sync"])
@pytest.mark.parametrize("room", [0, 120, 400] if FULL else [120])
def test_writes_that_fail_as_on_a_full_disk(scene, compiled, command, room):
    repo, must_have = scene(command)
    before = contents(repo)

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    result = subprocess.run(
        [sys.executable, "-B", "-m", "soulkeep", command],
        cwd=repo.path,
        capture_output=True,
        text=True,
        preexec_fn=limit,
        restore_signals=False,
    )
    assert result.returncode in (1, 2) and "Traceback" not in result.stderr, result.stderr
    assert all(len(contents(repo)[path]) >= len(data) for path, data in before.items())
    recovers(repo, command, must_have)


@pytest.mark.parametrize(
    ("command", "folder"), [("save", ".git/objects"), ("restore", "memory"), ("sync", "memory")]
)
def test_a_read_only_folder(scene, command, folder):
    repo, must_have = scene(command)
    # Root ignores permissions unless it gives that power up.
    unprivileged = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] * (
        os.geteuid() == 0
    )
    if unprivileged and (not shutil.which("setpriv") or repo.run(*unprivileged, "true").status):
        pytest.skip("root cannot be made to respect permissions here")
    repo.run("chmod", "-R", "a-w", folder).ok()
    result = repo.run(*unprivileged, *SOULKEEP, command)
    assert result.status in (1, 2) and "Traceback" not in result.err, result.text
    repo.run("chmod", "-R", "u+w", folder).ok()
    recovers(repo, command, must_have)


def test_three_clones_converge(guarded, tmp_path):
    rng = random.Random(3)
    guarded.git("clone", "-q", "--bare", ".", tmp_path / "remote.git")
    clones = [clone(Repo(tmp_path / "remote.git"), tmp_path / name) for name in "abc"]
    for each_clone in clones:
        each_clone.soulkeep("init").ok()
    names = ["MEMORY.md", LOG, "memory/2026-03-03.md", "memory/glazes.md"]
    written, deleted = set(), set()
    for number in range(EDITS):
        repo, name, dice = rng.choice(clones), rng.choice(names), rng.random()
        path = repo.path / name
        lines = path.read_text().splitlines(keepends=True) if path.exists() else []
        entries = [line for line in lines if line in written]
        if dice < 0.2 and len(entries) > 3:
            deleted.add(victim := rng.choice(entries))
            lines.remove(victim)
        else:
            stamp = f"{rng.randrange(24):02}:{rng.randrange(60):02} " * ("2026" in name)
            written.add(entry := f"- {stamp}Entry {number} is about item{rng.randrange(10**6)}.\n")
            lines.insert(
                len(lines) if dice < 0.8 else rng.randint(min(2, len(lines)), len(lines)), entry
            )
        path.write_text("".join(lines))
        if rng.random() < 0.4:
            repo.soulkeep("sync", "--unattended").ok()
    for repo in clones + clones[:2]:
        repo.soulkeep("sync", "--unattended").ok()

    assert len({repo.head() for repo in clones}) == 1
    for repo in clones:
        assert repo.git("status", "--short") == ""
        present = Counter(
            line
            for name in names
            for line in repo.read(name).splitlines(keepends=True)
            if "Entry" in line
        )
        assert present == Counter(written - deleted)
        sound(repo)
