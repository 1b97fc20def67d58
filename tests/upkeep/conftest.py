import io
import sys
import time
from contextlib import redirect_stderr, redirect_stdout

import pytest

from harness import Repo, Result
from soulkeep.cli.main import main


class InProcess(Repo):
    """Runs commands here, as these stories need hundreds. git and its hooks are still processes."""

    def soulkeep(self, *arguments, env=None):
        out, err = io.TextIOWrapper(io.BytesIO()), io.TextIOWrapper(io.BytesIO())
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
            patch.chdir(self.path)
            patch.setattr(sys, "argv", ["soulkeep", *map(str, arguments)])
            for name, value in (env or {}).items():
                patch.setenv(name, value)
            if env and "TEST_CLOCK" in env:
                real, shift = time.time, float(env["TEST_CLOCK"]) - time.time()
                patch.setattr(time, "time", lambda: real() + shift)
            with pytest.raises(SystemExit) as ended:
                main()
        out.seek(0), err.seek(0)
        return Result(ended.value.code or 0, out.read(), err.read())

    def spawn(self, *arguments, **options):
        """The command as a process of its own."""
        return super().soulkeep(*arguments, **options)


@pytest.fixture
def folder(folder):
    return InProcess(folder.path)


@pytest.fixture
def guarded(guarded):
    return InProcess(guarded.path)
