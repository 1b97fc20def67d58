"""The log that an internal error leaves, whichever way soulkeep was started."""

import os
import platform
import shlex
import sys
import tempfile
import time
import traceback
import zlib
from collections.abc import Sequence
from contextlib import suppress

from soulkeep import __version__
from soulkeep.errors import SoulkeepError
from soulkeep.files import write_atomically
from soulkeep.git.process import git_version
from soulkeep.git.repository import Repository
from soulkeep.text.safe import excerpt, printable
from soulkeep.text.secrets import mask
from soulkeep.text.times import iso_time
from soulkeep.workspace.store import CACHES_FOLDER


def log_crash(error: Exception, command: Sequence[str], start: str = ".") -> str:
    """Write a masked log of `error`, and return one line that names the error and the log.

    It never raises. `start` is in the repository that keeps the log.
    """
    line = type(error).__name__
    # The masking can be what failed, and then nothing of the message is safe to show.
    with suppress(Exception):
        line = excerpt(f"{line}: {error}", 150)
        line += f" (log: {_write(_text(error, command), _name(error), start)})"
        return printable(line)
    return ascii(line)[1:-1]


def _text(error: Exception, command: Sequence[str]) -> str:
    git = "not found"
    with suppress(SoulkeepError):
        git = git_version()
    lines = [
        f"soulkeep {__version__}",
        f"Python {sys.version}",
        f"git {git}",
        f"platform {platform.platform()}",
        f"time {iso_time(time.time())}",
        # Before quoting, which can split a secret.
        f"command {shlex.join(map(mask, command))}",
        "",
        *traceback.format_exception(error),
    ]
    text = mask("".join(line if line.endswith("\n") else line + "\n" for line in lines))
    return "\n".join(map(printable, text.split("\n")))


def _name(error: Exception) -> str:
    """After where it was raised, so that a hook that fails on every call leaves one log."""
    place = "".join(traceback.format_tb(error.__traceback__))
    return f"crash-{zlib.crc32(ascii(place).encode()):08x}.log"


def _write(text: str, name: str, start: str) -> str:
    with suppress(Exception):
        path = os.path.join(Repository(start).common_dir, CACHES_FOLDER, name)
        write_atomically(path, text.encode(), 0o600)
        return path
    descriptor, path = tempfile.mkstemp(".log", "soulkeep-crash-")
    with open(descriptor, "wb") as file:
        file.write(text.encode())
    return path
