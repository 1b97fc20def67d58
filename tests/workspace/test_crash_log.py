"""An internal error leaves a masked log, and its one line names it, on every way in."""

import platform
import re
import sys
from pathlib import Path

import pytest

import soulkeep
from repos import fake_token
from soulkeep.cli.entry import main
from soulkeep.harness import dispatch
from soulkeep.harness.mcp import worker
from soulkeep.harness.mcp.confinement import Grant
from soulkeep.harness.runtime.faults import recorded_faults
from soulkeep.harness.runtime.locator import WorkspaceLocator
from soulkeep.hooks import merge
from soulkeep.hooks.dispatch import run_hook
from soulkeep.workspace import crash_log


def explode(*_, **__):
    raise ZeroDivisionError(f"the token {fake_token()} broke \x1b[31mthis")


def check_log(message, command):
    (line,) = message.splitlines()
    assert "internal error" in line and "ZeroDivisionError" in line
    path = Path(re.search(r"\(log: (.*?\.log)\)", line)[1])
    log = path.read_text(encoding="utf-8")
    for part in (f"soulkeep {soulkeep.__version__}", platform.python_version(), "\ngit 2."):
        assert part in log
    assert platform.system() in log and f"command {command}" in log and "in explode" in log
    assert fake_token() not in line + log and "\x1b" not in line + log
    assert sys.platform == "win32" or path.stat().st_mode & 0o077 == 0
    return path


@pytest.fixture
def here(guarded, monkeypatch):
    monkeypatch.chdir(guarded.path)
    monkeypatch.delenv("SOULKEEP_TRACEBACK")
    return guarded


def test_a_command(here, monkeypatch, capsys):
    monkeypatch.setattr("soulkeep.cli.entry.one_command", explode)
    monkeypatch.setattr(sys, "argv", ["soulkeep", "note", fake_token()])
    with pytest.raises(SystemExit, match="2"):
        main()
    assert here.path / ".git" in check_log(capsys.readouterr().err, "soulkeep note").parents


def test_a_git_hook_that_fails_again_leaves_one_log(here, monkeypatch, capfd):
    monkeypatch.setattr("soulkeep.hooks.dispatch._run", explode)
    for _ in range(2):
        assert run_hook("pre-commit", []) == 0
        path = check_log(capfd.readouterr().err, "soulkeep hook pre-commit")
    assert list(path.parent.glob("crash-*")) == [path]


def test_the_merge_driver(here, monkeypatch):
    monkeypatch.setattr(merge, "run_driver", explode)
    with pytest.raises(SystemExit) as raised:
        merge.main()
    check_log(raised.value.code, "soulkeep merge-driver")


def test_an_mcp_tool(here, monkeypatch):
    monkeypatch.setattr(worker, "Confinement", explode)
    reply = worker.answer(Grant(str(here.path), ".", False, False, False), "score", {})
    check_log(reply["error"], "soulkeep mcp score")


def test_a_clients_hook_says_nothing_and_doctor_is_told(here, monkeypatch):
    monkeypatch.setattr(dispatch, "_handle", explode)
    assert dispatch.answer(["claude", "stop"], b"{}") == ""
    (failure,) = recorded_faults(WorkspaceLocator(".", "."))
    check_log(failure.problem, "hook claude stop")


def logged(start):
    try:
        explode()
    except ZeroDivisionError as error:
        return "internal error: " + crash_log.log_crash(error, ["soulkeep", "demo"], str(start))


def test_outside_a_repository_the_log_is_a_temporary_file(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert check_log(logged(folder.path), "soulkeep demo").parent == tmp_path


def test_where_masking_fails_only_the_kind_of_error_is_told(here, monkeypatch):
    monkeypatch.setattr("soulkeep.text.safe.mask", explode)
    assert logged(here.path) == "internal error: ZeroDivisionError"
