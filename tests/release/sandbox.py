"""An invented agent in a sealed folder, with a clock that only the script moves."""

import os
import random
import shlex
import string
from datetime import datetime, timedelta

from repos import Repo, at, sealed_environment

# The recordings rest on these texts, so they are not shared with other tests.
SOUL = """\
# Soul

I am Moss, and I run the desk of a bicycle workshop.

## Values

- I would rather admit a mistake than hide it.
- Short answers beat long ones.

## Boundaries

- Never order parts without asking.
- Customer addresses stay private.
"""
AGENTS = "# Agents\n\n## Routine\n\n- Read the daily log first.\n- Never delete a repair ticket.\n"
MEMORY = """\
# Memory

- The truing stand is in the back room.
- Tyres come from the wholesaler by the canal.
- The evening class meets on Thursdays.
- Hydraulic brakes take an hour to bleed.
- Rent is due on the third of the month.
"""
LOG = "memory/2026-03-02.md"
ENTRIES = "# 2026-03-02\n\n- Counted forty inner tubes.\n- The compressor needs a new hose.\n"
FILES = {"SOUL.md": SOUL, "AGENTS.md": AGENTS, "MEMORY.md": MEMORY, LOG: ENTRIES}
CARELESS_SOUL = SOUL.replace("- Never order parts without asking.\n", "")

_SCHEDULER = """\
#!/bin/sh
case $1 in -) cat >"$HOME/crontab" ;; -l) cat "$HOME/crontab" ;; esac
"""


def token(seed):
    """Built at run time, so that no scanner finds one in this repository."""
    letters = random.Random(seed).choices(string.ascii_letters + string.digits, k=36)
    return "gh" + "p_" + "".join(letters)


class Sandbox:
    """Runs `program`, or else the soulkeep under test. Each command takes a minute."""

    def __init__(self, root, program=None, start="2026-03-02T09:00:00+00:00"):
        self.root, self.program = root.resolve(), program
        self.now = datetime.fromisoformat(start)
        self.home = self.root / "home"
        (self.root / "bin").mkdir(parents=True)
        self.home.mkdir()
        # Stand-ins come first on PATH, so this machine's own schedulers are never reached.
        for name in ("crontab", "systemctl", "launchctl"):
            self.script(self.root / "bin" / name, _SCHEDULER)
        (self.home / "crontab").write_text("0 4 * * * backup --all\n")
        self.environment = sealed_environment(self.home)
        self.environment["PATH"] = f"{self.root / 'bin'}{os.pathsep}{self.environment['PATH']}"
        for role in ("AUTHOR", "COMMITTER"):
            self.environment[f"GIT_{role}_NAME"] = "Moss"
            self.environment[f"GIT_{role}_EMAIL"] = "moss@example.com"
        self.wait()
        self.enter("agent")

    def enter(self, name):
        """Later commands run in this folder."""
        (self.root / name).mkdir(exist_ok=True)
        self.repo = Repo(self.root / name, self.environment)
        return self.repo

    def wait(self, **span):
        self.now += timedelta(**span)
        self.environment.update(at(self.now.isoformat()))

    def script(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)

    def write(self, files):
        self.repo.write(files)

    def git(self, line):
        return self.repo.git(*shlex.split(line))

    def sneak(self, message, files):
        """A commit that no hook sees."""
        self.wait(minutes=1)
        return self.repo.sneak(message, files)

    def begin(self):
        self.git("init -q -b main")
        return self.sneak("Begin", FILES)

    def soulkeep(self, line, stdin=""):
        self.wait(minutes=1)
        if self.program:
            return self.repo.run(self.program, *shlex.split(line), stdin=stdin)
        return self.repo.soulkeep(*shlex.split(line), stdin=stdin)
