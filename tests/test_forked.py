"""A fork answers as a new Python does."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import forked
from forked import cold_start
from repos import at

IS_FORKED = "import sys; print('soulkeep.cli.main' in sys.modules)"
PROGRAMS = [
    "import sys; print(sys.argv[1:], repr(sys.stdin.read()[-3:]), '\\r\\n'); sys.exit(3)",
    "import os, sys; print(os.getcwd(), sorted(os.environ.items()), file=sys.stderr)",
    "import time; print(time.strftime('%F %H %Z', time.localtime(time.time())))",
    "import sys; print([(one.encoding, one.errors, one.seekable(), one.line_buffering)"
    " for one in (sys.stdin, sys.stdout, sys.stderr)]); print('x' * 200_000)",
    "import atexit, threading; atexit.register(print, 2); threading.Timer(0.05, print).start()",
    "import os; os.kill(os.getpid(), 9)",
]

needs_forks = pytest.mark.skipif(not forked.ENABLED, reason="every start is cold")


@pytest.fixture
def script(tmp_path):
    def write(program):
        (tmp_path / "script.py").write_text(program)
        return tmp_path / "script.py"

    return write


@needs_forks
@pytest.mark.parametrize("program", PROGRAMS, ids=range(len(PROGRAMS)))
def test_a_fork_and_a_cold_start_agree(folder, script, request, program):
    path = script(program)
    given = {"env": at("2026-03-02T09:10:00Z") | {"TZ": "JST-9"}, "stdin": "é" * 100_000}
    in_a_fork = folder.python(path, "one", **given)
    request.getfixturevalue("started_cold")
    assert in_a_fork == folder.python(path, "one", **given)
    assert "Traceback" not in in_a_fork.err


@needs_forks
def test_nothing_of_the_test_or_of_an_earlier_command_reaches_a_fork(folder, script, monkeypatch):
    monkeypatch.setattr(time, "left_behind", True, raising=False)
    path = script("import time; print(hasattr(time, 'left_behind')); time.left_behind = True")
    assert {folder.python(path).ok().out for _ in range(3)} == {"False\n"}


@needs_forks
def test_what_a_fork_cannot_do_starts_cold(folder, script):
    path = script(IS_FORKED)
    assert folder.python(path).out == folder.python(path, env=at("2026-03-02")).out == "True\n"
    for variable in ({"PYTHONPATH": os.curdir}, {"LC_ALL": "C"}):
        assert folder.python(path, env=variable).out == "False\n"
    with ThreadPoolExecutor() as pool:
        assert pool.submit(folder.python, path).result().out == "False\n"


@cold_start
def test_a_marked_test_starts_cold(folder, script):
    assert folder.python(script(IS_FORKED)).out == "False\n"
