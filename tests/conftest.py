import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

import forked
from repos import AGENT_FILES, Repo, sealed_environment


@pytest.fixture(scope="session", autouse=True)
def _forks(tmp_path_factory):
    with closing(forked.Forks(sealed_environment(tmp_path_factory.mktemp("home")))) as forks:
        Repo.forks = forks if forked.ENABLED else None
        yield


@pytest.fixture
def started_cold(monkeypatch):
    """What `forked.cold_start` asks for."""
    monkeypatch.setattr(Repo, "forks", None)


@pytest.fixture(autouse=True)
def sealed_home(tmp_path_factory, monkeypatch):
    """No test sees this machine's git config, or a hook's variables if it runs inside one."""
    # `mktemp` would list every earlier test's folder to find a free number.
    home = Path(tempfile.mkdtemp(prefix="home", dir=tmp_path_factory.getbasetemp()))
    environment = sealed_environment(home)
    for name in set(os.environ) - set(environment) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    return home


@pytest.fixture
def folder(tmp_path):
    """An empty folder that is no repository."""
    (tmp_path / "agent").mkdir()
    return Repo(tmp_path / "agent")


@pytest.fixture
def repo(folder):
    """A repository with no commits."""
    folder.git("init", "-q", "-b", "main")
    return folder


@pytest.fixture
def lived_in(repo):
    """An agent's committed workspace, without soulkeep."""
    repo.commit("Begin", AGENT_FILES)
    return repo


@pytest.fixture(scope="session")
def _guarded_original(tmp_path_factory):
    top = tmp_path_factory.mktemp("original")
    original = Repo(top, sealed_environment(tmp_path_factory.mktemp("home")))
    original.git("init", "-q", "-b", "main")
    original.commit("Begin", AGENT_FILES)
    original.soulkeep("init").ok()
    return top


@pytest.fixture
def guarded(_guarded_original, tmp_path):
    """`lived_in` after `soulkeep init`."""
    return Repo(Path(shutil.copytree(_guarded_original, tmp_path / "guarded", symlinks=True)))
