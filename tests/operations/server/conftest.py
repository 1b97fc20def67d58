import pytest

from repos import Repo
from soulkeep.operations.server.install import set_up_server


@pytest.fixture
def bare(tmp_path):
    """An empty bare repository whose HEAD names main."""
    Repo(tmp_path).git("init", "-q", "--bare", "-b", "main", "server.git")
    return Repo(tmp_path / "server.git")


@pytest.fixture
def agent(guarded, bare):
    """A guarded workspace whose origin is `bare`, which has its main and guards it."""
    guarded.git("remote", "add", "origin", bare.path)
    guarded.git("push", "-q", "--no-verify", "-u", "origin", "main")
    set_up_server(str(bare.path), [])
    return guarded
