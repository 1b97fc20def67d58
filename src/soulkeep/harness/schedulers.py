"""Putting a workspace's jobs into the system's scheduler, and taking them out."""

import hashlib
import os
import plistlib
import shlex
import shutil
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.files import write_atomically
from soulkeep.session.schedule import TICK_MINUTES, InstalledSchedule, JobHistory
from soulkeep.text.safe import excerpt
from soulkeep.workspace.workspace import Workspace


class SchedulerEntry(NamedTuple):
    """What a scheduler runs for one workspace, and the PATH to run it with."""

    name: str
    command: list[str]
    path: str


def entry_for(workspace: Workspace) -> SchedulerEntry:
    """Return the entry that runs this workspace's due jobs."""
    folder = os.path.normpath(workspace.location("."))
    # -P: the scheduler's own folder must not come first among Python's imports.
    command = [sys.executable, "-P", "-m", "soulkeep", "-C", folder]
    command += ["--workspace", "."] if workspace.named_folder else []
    git_folder = os.path.dirname(shutil.which("git") or "")
    path = os.pathsep.join(dict.fromkeys([git_folder, *os.defpath.split(os.pathsep)]))
    if not all(word.isprintable() for word in (*command, path)):
        raise SoulkeepError(
            "a scheduler cannot run in a folder with a control character in its name"
        )
    digest = hashlib.sha256(os.fsencode(folder)).hexdigest()
    return SchedulerEntry(f"soulkeep-{digest[:10]}", [*command, "schedule", "run", "--quiet"], path)


class Scheduler(ABC):
    """A system scheduler, with the entry to put into it."""

    name: str
    program: str
    # What its user should know once the entry is in.
    advice = ""

    def __init__(self, entry: SchedulerEntry) -> None:
        self.entry = entry

    @abstractmethod
    def preview(self) -> str: ...

    @abstractmethod
    def is_installed(self) -> bool: ...

    @abstractmethod
    def install(self) -> None: ...

    @abstractmethod
    def remove(self) -> None: ...

    def _call(
        self, *arguments: str, stdin: bytes = b"", check: bool = True
    ) -> "subprocess.CompletedProcess[bytes]":
        command, environment = [self.program, *arguments], {**os.environ, "LC_ALL": "C"}
        try:
            done = subprocess.run(command, input=stdin, capture_output=True, env=environment)
        except OSError as error:
            hint = "Choose another with --with, or see the entry with --print."
            raise SoulkeepError(f"cannot run {self.program}: {error.strerror}", hint) from error
        if check and done.returncode:
            raise self._failure(done)
        return done

    def _failure(self, done: "subprocess.CompletedProcess[bytes]") -> SoulkeepError:
        reason = excerpt(done.stderr.decode("utf-8", "replace")) or f"status {done.returncode}"
        return SoulkeepError(f"`{' '.join(done.args)}` failed: {reason}")


class Cron(Scheduler):
    """A line in the user's crontab."""

    name, program = "cron", "crontab"

    def preview(self) -> str:
        words = " ".join(map(_cron_quoted, ["env", f"PATH={self.entry.path}", *self.entry.command]))
        return f"*/{TICK_MINUTES} * * * * {words} # {self.entry.name}\n"

    def is_installed(self) -> bool:
        return any(map(self._is_ours, self._lines()))

    def install(self) -> None:
        others = b"".join(line for line in self._lines() if not self._is_ours(line))
        separator = b"" if others.endswith(b"\n") or not others else b"\n"
        self._call("-", stdin=others + separator + os.fsencode(self.preview()))

    def remove(self) -> None:
        self._call("-", stdin=b"".join(line for line in self._lines() if not self._is_ours(line)))

    def _is_ours(self, line: bytes) -> bool:
        is_live = not line.lstrip().startswith(b"#")
        return is_live and line.rstrip().endswith(f" # {self.entry.name}".encode())

    def _lines(self) -> list[bytes]:
        done = self._call("-l", check=False)
        # Taking any other failure for an empty table would wipe the owner's jobs.
        is_empty = b"no crontab for" in done.stderr or (
            b"can't open" in done.stderr and b"No such file" in done.stderr
        )
        if done.returncode and not is_empty:
            raise self._failure(done)
        return done.stdout.splitlines(keepends=True)


def _cron_quoted(word: str) -> str:
    """cron ends the command at a bare %. Outside quotes, the shell drops the backslash too."""
    return "\\%".join(shlex.quote(part) for part in word.split("%"))


class Launchd(Scheduler):
    """A launch agent on macOS."""

    name, program = "launchd", "launchctl"

    @property
    def _file(self) -> str:
        return os.path.expanduser(f"~/Library/LaunchAgents/{self.entry.name}.plist")

    def preview(self) -> str:
        agent = {
            "Label": self.entry.name,
            "ProgramArguments": self.entry.command,
            "EnvironmentVariables": {"PATH": self.entry.path},
            "StartCalendarInterval": [{"Minute": at} for at in range(0, 60, TICK_MINUTES)],
        }
        return plistlib.dumps(agent).decode()

    def is_installed(self) -> bool:
        return os.path.exists(self._file)

    def install(self) -> None:
        self.remove()
        # launchd refuses a file that others can write.
        write_atomically(self._file, self.preview().encode(), 0o644)
        try:
            self._call("load", "-w", self._file)
        except SoulkeepError:
            os.unlink(self._file)
            raise

    def remove(self) -> None:
        self._call("remove", self.entry.name, check=False)
        with suppress(FileNotFoundError):
            os.unlink(self._file)


class Systemd(Scheduler):
    """A systemd user timer."""

    name, program = "systemd", "systemctl"
    advice = "User timers stop when you log out, unless you run `loginctl enable-linger`."

    def preview(self) -> str:
        return "\n".join(f"# {path}\n{text}" for path, text in self._units().items())

    def is_installed(self) -> bool:
        return any(map(os.path.exists, self._units()))

    def install(self) -> None:
        # Fails early where there is no user manager, as in most containers.
        self._call("--user", "daemon-reload")
        for path, text in self._units().items():
            write_atomically(path, os.fsencode(text))
        try:
            self._call("--user", "daemon-reload")
            self._call("--user", "enable", "--now", f"{self.entry.name}.timer")
        except SoulkeepError:
            self.remove()
            raise

    def remove(self) -> None:
        self._call("--user", "disable", "--now", f"{self.entry.name}.timer", check=False)
        for path in self._units():
            with suppress(FileNotFoundError):
                os.unlink(path)
        self._call("--user", "daemon-reload", check=False)

    def _units(self) -> dict[str, str]:
        config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        stem = os.path.join(config, "systemd", "user", self.entry.name)
        program, *arguments = self.entry.command
        # Only arguments have their variables expanded.
        command = [_quoted(program), *(_quoted(word).replace("$", "$$") for word in arguments)]
        unit = "[Unit]\nDescription=soulkeep's scheduled jobs\n\n"
        return {
            f"{stem}.service": f"{unit}[Service]\nType=oneshot\n"
            f"Environment={_quoted(f'PATH={self.entry.path}')}\nExecStart={' '.join(command)}\n",
            f"{stem}.timer": f"{unit}[Timer]\nOnCalendar=*:0/{TICK_MINUTES}\nPersistent=true\n\n"
            "[Install]\nWantedBy=timers.target\n",
        }


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


SCHEDULERS: dict[str, type[Scheduler]] = {kind.name: kind for kind in (Cron, Systemd, Launchd)}


def choose(workspace: Workspace, name: str | None) -> Scheduler:
    """Return the named scheduler, else the one in use, else the first that this system has."""
    plan = JobHistory(workspace).plan
    name = name or (plan.scheduler if plan and plan.scheduler in SCHEDULERS else None)
    usual = [Launchd] if sys.platform == "darwin" else [Cron, Systemd]
    found = next((kind for kind in usual if shutil.which(kind.program)), usual[0])
    return (SCHEDULERS[name] if name else found)(entry_for(workspace))


def installed(workspace: Workspace) -> list[Scheduler]:
    """List the schedulers that have an entry, by asking them: the local record can be deleted."""
    entry, plan = entry_for(workspace), JobHistory(workspace).plan
    found = []
    for kind in SCHEDULERS.values():
        try:
            if shutil.which(kind.program) and (scheduler := kind(entry)).is_installed():
                found.append(scheduler)
        except SoulkeepError:
            # Being barred from cron is no reason not to use a timer.
            if plan and plan.scheduler == kind.name:
                raise
    return found


def install(workspace: Workspace, scheduler: Scheduler, sync: bool, everything: bool) -> None:
    """Put the jobs into `scheduler`, take them out of any other, and record the plan."""
    others = [other for other in installed(workspace) if other.name != scheduler.name]
    scheduler.install()
    for other in others:
        other.remove()
    job_history = JobHistory(workspace)
    since = job_history.plan.since if job_history.plan else time.time()
    job_history.set_plan(
        InstalledSchedule(scheduler.name, since, sync, everything, os.environ.get("PATH", ""))
    )


def remove(workspace: Workspace) -> list[str]:
    """Take the jobs out of every scheduler, and return the names of those that had them."""
    found = installed(workspace)
    for scheduler in found:
        scheduler.remove()
    if (job_history := JobHistory(workspace)).plan or job_history.last:
        job_history.set_plan(None)
    return [scheduler.name for scheduler in found]
