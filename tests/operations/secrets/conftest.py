import pytest

from repos import Repo


@pytest.fixture
def remote(tmp_path):
    """An empty bare repository."""
    (tmp_path / "remote.git").mkdir()
    bare = Repo(tmp_path / "remote.git")
    bare.git("init", "-q", "--bare", "-b", "main")
    return bare


@pytest.fixture
def linked(guarded, remote):
    """`guarded`, pushed to `remote` as origin."""
    guarded.git("remote", "add", "origin", remote.path)
    guarded.git("push", "-q", "--no-verify", "-u", "origin", "main")
    return guarded
