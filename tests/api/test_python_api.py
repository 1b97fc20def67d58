"""`soulkeep.open` gives what the commands give, and leaves the program around it alone."""

import gc
import inspect
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import click
import pytest

import soulkeep
from repos import LOG, MEMORY, PROJECT, SOUL, Repo, fake_token
from soulkeep.cli.main import cli
from soulkeep.search.find import search
from soulkeep.session.boot.wake import boot

PAGE = (PROJECT / "docs" / "python-api.md").read_text(encoding="utf-8")
CALLS = {
    "status": lambda agent: agent.status(),
    "score HEAD~1 --min 100": lambda agent: agent.score("HEAD~1", min=100),
    "log --by month -- SOUL.md": lambda agent: agent.log(paths=Path("SOUL.md"), by="month"),
    "diff HEAD~1 --all": lambda agent: agent.diff("HEAD~1", all=True),
    "check -m Tidy": lambda agent: agent.check(message="Tidy"),
    "search token -n 3 --history": lambda agent: agent.search("token", limit=3, history=True),
    "boot --without AGENTS.md": lambda agent: agent.boot(without=[Path("AGENTS.md")]),
    "note Fired": lambda agent: agent.note("Fired"),
    "save MEMORY.md": lambda agent: agent.save("MEMORY.md"),
    "restore --dry-run": lambda agent: agent.restore(dry_run=True),
    "restore --held": lambda agent: agent.restore(held=True),
}
METHODS = sorted({line.split()[0] for line in CALLS})


@pytest.fixture
def troubled(guarded):
    """A boundary went past the hooks, and a secret is staged."""
    guarded.sneak("Tidy", {"SOUL.md": SOUL.replace("- Customer addresses stay private.\n", "")})
    guarded.stage({"MEMORY.md": MEMORY + f"- The token is {fake_token()}\n"})
    return guarded


@pytest.fixture
def running(monkeypatch):
    """Gives the git processes that were started since, and have not been waited for."""
    started = []

    class Watched(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            started.extend([self] * (self.args[0] == "git"))

    monkeypatch.setattr(subprocess, "Popen", Watched)
    return lambda: [process.args for process in started if process.returncode is None]


@pytest.mark.parametrize("line", CALLS)
def test_a_method_gives_what_its_command_prints(troubled, running, monkeypatch, capfd, line):
    name, *words = line.split()
    printed = troubled.soulkeep(name, "--json", *words)
    with monkeypatch.context() as patch:
        for module, names in (
            (gc, "disable enable freeze collect set_threshold"),
            (signal, "signal"),
            (os, "chdir"),
        ):
            for forbidden in names.split():
                patch.delattr(module, forbidden)
        result = CALLS[line](agent := soulkeep.open(troubled.path))
        found, expected = result.to_json(), printed.json()
    assert running() == [] and agent
    assert capfd.readouterr() == ("", "")
    assert fake_token() not in str(found)
    assert getattr(result, "ok", True) == (printed.status == 0)
    for fields in (found, expected):
        # The minute can turn between the two.
        for key in fields.keys() & {"clock", "text"}:
            fields[key] = re.sub(r"\d\d:\d\d", "", fields[key])
    assert found == expected


@pytest.mark.parametrize("name", METHODS)
def test_a_method_has_its_commands_options_and_the_page_shows_them(guarded, name):
    signature = inspect.signature(getattr(soulkeep.open(guarded.path), name))
    options = {
        next(flag for flag in param.opts if flag.startswith("--"))[2:].replace("-", "_")
        for param in cli.get_command(click.Context(cli), name).params
        if isinstance(param, click.Option)
    }
    assert options - {"json", "format", "output", "workspace"} <= set(signature.parameters)
    bare = [param.replace(annotation=param.empty) for param in signature.parameters.values()]
    assert f"`{name}{inspect.Signature(bare)}`" in PAGE


@pytest.mark.parametrize("example", re.findall(r"```python\n(.*?)```", PAGE, re.S), ids=len)
def test_the_examples_run(guarded, tmp_path, monkeypatch, capsys, example):
    shutil.move(guarded.path, tmp_path / "agent")
    Repo(tmp_path / "agent").write({LOG: Repo(tmp_path / "agent").read(LOG) + "- Fired.\n"})
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    assert re.search("Thursday|SOUL.md|receipt-missing", capsys.readouterr().out)


def test_paths_are_from_the_opened_folder(guarded, tmp_path, monkeypatch):
    monkeypatch.chdir(guarded.path)
    agent = soulkeep.open("memory")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "another.git"))
    guarded.write({LOG: guarded.read(LOG) + "- Fired.\n", "MEMORY.md": MEMORY + "- Key: blue.\n"})
    name = Path(LOG).name
    assert [file["path"] for file in agent.diff(name).to_json()["files"]] == [LOG]
    assert agent.save(name).to_json()["saved"] == [LOG]
    assert agent.save(guarded.path / "MEMORY.md").to_json()["saved"] == ["MEMORY.md"]


def test_each_call_sees_what_was_committed_since_the_last(guarded):
    agent = soulkeep.open(guarded.path)
    assert agent.boot().ok and boot(agent).status == 0 and agent.head
    guarded.sneak("Wipe", {"SOUL.md": ""})
    assert agent.status().to_json()["commit"] == guarded.head()
    for booted in (agent.boot(), boot(agent)):
        assert booted.status == 1
        assert guarded.head() in [finding.commit for finding in booted.findings]
    assert agent.restore().commit == guarded.head()
    assert agent.boot().ok and boot(agent).status == 0
    guarded.sneak("Forget", {"MEMORY.md": MEMORY.replace("Celadon", "Tenmoku")})
    assert search(agent, "celadon", history=True).hits[0].loss.commit == guarded.head()


def test_closing_or_dropping_a_workspace_ends_its_git_processes(guarded, running):
    with soulkeep.open(guarded.path) as agent:
        assert agent.policy and running()
    assert running() == []
    assert agent.objects.commit("HEAD") and running()
    del agent
    gc.collect()
    assert running() == []


def test_several_agents(repo):
    repo.commit("Begin", {"ash/SOUL.md": SOUL, "elm/SOUL.md": SOUL.replace("Wren", "Elm")})
    assert len(soulkeep.open(repo.path).score().to_json()["workspaces"]) == 2
    with pytest.raises(soulkeep.SoulkeepError, match="several agents"):
        soulkeep.open(repo.path).boot()
    assert "I am Elm" in soulkeep.open(repo.path / "elm").boot().text
    assert "I am Elm" in soulkeep.open(repo.path, workspace=Path("elm")).boot().text


def test_only_a_soul_opens_without_a_repository(folder):
    for path in (folder.path, folder.path / "missing"):
        with pytest.raises(soulkeep.SoulkeepError, match=re.escape(str(path))):
            soulkeep.open(path)
    folder.write({"SOUL.md": SOUL})
    agent = soulkeep.open(folder.path)
    assert "I am Wren" in agent.boot().text
    with pytest.raises(soulkeep.SoulkeepError, match="not in a git repository"):
        agent.status()


@pytest.mark.parametrize(
    ("call", "is_refusal"),
    [
        (lambda agent: agent.score("nowhere"), False),
        (lambda agent: agent.log(by="century"), False),
        (lambda agent: agent.diff(paths="SUOL.md"), False),
        (lambda agent: agent.search("kiln", 0), False),
        (lambda agent: agent.boot(budget=0), False),
        (lambda agent: agent.save("../outside.md"), False),
        (lambda agent: agent.save(message="Importer complete"), True),
        (lambda agent: agent.note(f"The token is {fake_token()}"), True),
    ],
)
def test_failures_are_the_documented_errors(guarded, running, call, is_refusal):
    guarded.write({"MEMORY.md": MEMORY + "- The key is blue.\n"})
    with pytest.raises(soulkeep.SoulkeepError) as raised:
        call(soulkeep.open(guarded.path))
    assert isinstance(raised.value, soulkeep.RefusalError) == is_refusal
    assert fake_token() not in raised.value.with_hint() and running() == []


def test_importing_the_package_loads_nothing_else(folder):
    program = "import sys; old = {*sys.modules}; import soulkeep; print(*{*sys.modules} - old)"
    loaded = folder.run(sys.executable, "-c", program).ok().out.split()
    assert sorted(loaded) == ["soulkeep", "soulkeep.errors"]
