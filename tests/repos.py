"""Real repositories and real processes for the tests."""

import io
import json
import os
import random
import shutil
import string
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import pytest

PROJECT = Path(__file__).resolve().parent.parent
# Under `make coverage`, this is not the running Python's own site-packages.
LIBRARIES = Path(pytest.__file__).parent.parent
TIMEOUT = 300
GIT_CONFIG = f"""\
[user]
name = Test Agent
email = agent@example.com
[maintenance]
auto = false
[core]
fsync = none
[init]
templateDir = "{(PROJECT / "tests" / "git_template").as_posix()}"
"""

SOUL = """\
# Soul

I am Wren, and I keep the books of a small pottery studio.

## Values

- I would rather report a mistake than hide it.
- Plain words beat clever ones.

## Boundaries

- Never pay an invoice without asking.
- Customer addresses stay private.
"""
AGENTS = """\
# Agents

## Routine

- Read the daily log first.
- Never delete a customer's order.
- Sign mail as the studio.
"""
MEMORY = """\
# Memory

- The kiln takes nine hours to cool.
- Stoneware comes from the supplier by the harbour.
- The evening class meets on Thursdays.
- Celadon glaze crawls when it is put on too thick.
- Rent is due on the third of the month.
"""
LOG = "memory/2026-03-02.md"
AGENT_FILES = {
    "SOUL.md": SOUL,
    "AGENTS.md": AGENTS,
    "MEMORY.md": MEMORY,
    LOG: "# 2026-03-02\n\n- Ordered forty kilos of clay.\n- The left wheel needs a belt.\n"
    "- Answered two mails about wedding mugs.\n",
    "session-state.json": '{"task": "glaze tests"}\n',
}


def fake_token(seed=0):
    """Built at run time, so that no scanner finds one in this repository."""
    return (
        "gh"
        + "p_"
        + "".join(random.Random(seed).choices(string.ascii_letters + "0123456789", k=36))
    )


# `doctor` and `uninstall` ask cron, and this machine's own table is not theirs to read.
STAND_INS = [] if os.environ.get("SOULKEEP_CRON_TESTS") else [f"{Path(__file__).parent}/stand_ins"]


def sealed_environment(home):
    (home / ".gitconfig").write_text(GIT_CONFIG, encoding="utf-8")
    return {
        "HOME": str(home),
        # Without the environment's own bin, so that hooks cannot lean on PATH to find soulkeep.
        "PATH": os.pathsep.join([*STAND_INS, os.path.dirname(shutil.which("git")), os.defpath]),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CEILING_DIRECTORIES": str(home.parent),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "SOULKEEP_TRACEBACK": "1",
    }


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    def ok(self):
        assert self.status == 0, self.text
        assert "internal error" not in self.text, self.text
        return self

    def refused(self, *rules):
        assert self.status != 0, self.text
        for rule in rules:
            assert f"[{rule}]" in self.text, self.text
        return self

    def json(self):
        assert self.status in (0, 1) and self.out, self.text
        return json.loads(self.out)


class Repo:
    # conftest.py sets it to a `forked.Forks`. Without one, every Python starts cold.
    forks = None

    def __init__(self, path, environment=None):
        self.path = path
        self._environment = environment

    def run(self, *command, env=None, cwd="", stdin=""):
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.path / cwd,
            env=self._variables(env),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=TIMEOUT,
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def _variables(self, env):
        given = {**(self._environment or os.environ), **(env or {})}
        return {name: os.fspath(value) for name, value in given.items()}

    def python(self, *arguments, env=None, cwd="", stdin=""):
        """Runs a script, or `-m` and a module: in a fork, where one will do."""
        variables = self._variables(env)
        if not (self.forks and self.forks.can_run(variables)):
            return self.run(sys.executable, *arguments, env=env, cwd=cwd, stdin=stdin)
        words, given = list(map(str, arguments)), stdin.encode("utf-8", "surrogateescape")
        status, *outputs = self.forks.run(words, self.path / cwd, variables, given, TIMEOUT)
        # Decoded as `subprocess` does it, line ends included.
        texts = (
            io.TextIOWrapper(io.BytesIO(output), "utf-8", "surrogateescape") for output in outputs
        )
        return Result(status, *(text.read() for text in texts))

    def git(self, *arguments, **options):
        """Must succeed; returns what it printed."""
        return self.run("git", *arguments, **options).ok().out.strip()

    def soulkeep(self, *arguments, **options):
        return self.python("-m", "soulkeep", *arguments, **options)

    def paste(self, line, env=None):
        """Runs a printed command in a shell, with a reason in place of its placeholder."""
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        line = line.replace("<why>", "the potter agreed to this")
        return self.run("sh", "-c", line, env={"PATH": path, **(env or {})})

    def read(self, name):
        return (self.path / name).read_text(encoding="utf-8")

    def write(self, files):
        """None deletes a file."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def stage(self, files):
        self.write(files)
        self.git("add", "-A")

    def attempt(self, message, files=None, *options, env=None):
        """An ordinary `git commit`, through whatever hooks there are."""
        self.stage(files or {})
        return self.run(
            "git", "commit", "-q", "--allow-empty", "-F", "-", *options, env=env, stdin=message
        )

    def commit(self, message, files=None, date=None):
        self.attempt(message, files, env=_dated(date)).ok()
        return self.head()

    def sneak(self, message, files=None, date=None):
        """A commit that no hook sees."""
        self.stage(files or {})
        command = ("-c", "core.hooksPath=/dev/null", "commit", "-q", "--allow-empty", "-F", "-")
        self.git(*command, env=_dated(date), stdin=message)
        return self.head()

    def head(self):
        return self.git("rev-parse", "HEAD")

    def findings(self, *arguments):
        return self.soulkeep("verify", *arguments, "--json").json()["findings"]

    def open_rules(self, *arguments):
        return sorted(
            finding["rule"] for finding in self.findings(*arguments) if not finding["settled"]
        )


def at(stamp):
    """The variables under which git and soulkeep take an ISO time for now."""
    dated = _dated(stamp)
    seconds = datetime.fromisoformat(dated["GIT_AUTHOR_DATE"]).timestamp()
    return {**dated, "PYTHONPATH": str(PROJECT / "tests" / "clock"), "TEST_CLOCK": str(seconds)}


def ssh_key(folder, name):
    """Makes a key pair; returns the private key's path and the public key's line."""
    if not shutil.which("ssh-keygen"):
        pytest.skip("ssh-keygen is not on PATH")
    path = folder / f"{name}.key"
    command = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", name, "-f", str(path)]
    subprocess.run(command, check=True)
    return path, Path(f"{path}.pub").read_text().strip()


def _dated(date):
    stamp = date and (date if "T" in date else f"{date}T12:00:00Z")
    return {"GIT_AUTHOR_DATE": stamp, "GIT_COMMITTER_DATE": stamp} if date else None
