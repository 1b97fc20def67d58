"""`Repo.soulkeep` in a fork of the test process, which has made the command's imports already.

It is still a process of its own, with its own locks and exit status, at a fraction of the cost. A
folder opts in by importing `forked_commands` in its conftest.py. Tests marked `cold_start`, and
calls that set PYTHONPATH, start Python anew, so that each command's imports are tried too.
"""

import importlib
import os
import signal
import sys
import tempfile
import traceback
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

import soulkeep
from harness import Repo, Result
from soulkeep.cli.entry import main

cold_start = pytest.mark.usefixtures("started_cold")

_PRELOADED = ("cli", "history", "keep", "report", "rules", "workspace")
_cold = Repo.soulkeep


@pytest.fixture
def started_cold():
    """Only its name counts."""


@pytest.fixture(autouse=True)
def forked_commands(request, monkeypatch):
    if "started_cold" not in request.fixturenames:
        monkeypatch.setattr(Repo, "soulkeep", _forked)


@cache
def _preload():
    top = Path(soulkeep.__file__).parent
    for package in _PRELOADED:
        for path in (top / package).rglob("[!_]*.py"):
            importlib.import_module(".".join(path.relative_to(top.parent).with_suffix("").parts))


def _forked(repo, *arguments, env=None, cwd="", stdin=""):
    if "PYTHONPATH" in (env or ()):
        return _cold(repo, *arguments, env=env, cwd=cwd, stdin=stdin)
    _preload()
    environment = {**(repo._environment or os.environ), **(env or {})}
    with ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile(buffering=0)) for _ in range(3)]
        files[0].write(stdin.encode("utf-8", "surrogateescape"))
        files[0].seek(0)
        if not (child := os.fork()):
            _become_the_command(arguments, repo.path / cwd, environment, files)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        for file in files:
            file.seek(0)
        return Result(status, *(one.read().decode("utf-8", "surrogateescape") for one in files[1:]))


def _become_the_command(arguments, folder, environment, files):
    status = 70
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(300)
        for number, file in enumerate(files):
            os.dup2(file.fileno(), number)
        sys.stdin, sys.stdout, sys.stderr = (
            open(number, mode, encoding="utf-8", closefd=False)  # noqa: SIM115
            for number, mode in enumerate("rww")
        )
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        sys.argv = ["soulkeep", *map(str, arguments)]
        try:
            main()
        except SystemExit as end:
            status = end.code or 0
        except BaseException:
            traceback.print_exc()
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status if isinstance(status, int) else 70)
