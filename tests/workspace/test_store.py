"""Local state, caches and locks."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import soulkeep
from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.harness.runtime.locator import WorkspaceLocator
from soulkeep.workspace import store
from soulkeep.workspace.store import CacheFile, Lock, changing, read_state, write_state


@pytest.fixture
def repository(guarded):
    return Repository(str(guarded.path))


def test_state_of_an_unknown_version_is_neither_misread_nor_overwritten(guarded, repository):
    newer = json.dumps({"version": 2, "state": {"tasks": []}})
    guarded.write({".soulkeep/local/a.json": newer})
    with pytest.raises(SoulkeepError, match=r"local/a\.json is in a format"):
        changing(repository, "a.json").__enter__()
    assert (guarded.path / ".soulkeep/local/a.json").read_text() == newer
    assert read_state(repository, "a.json", disposable=True) == {}
    with Lock(repository, "a.json", wait=False) as is_taken:
        assert is_taken


def test_boot_gives_an_identity_and_names_state_that_it_cannot_read(guarded):
    names = ("tasks.json", "debts.json")
    guarded.write({f".soulkeep/local/{name}": '{"version": 2}' for name in names})
    text = guarded.soulkeep("boot").ok().out
    assert "=== SOUL.md" in text and all(f"{name} is in a format" in text for name in names)


def test_a_change_that_fails_stores_nothing(repository):
    with changing(repository, "a.json") as state:
        state["kept"] = 1
    with pytest.raises(KeyError), changing(repository, "a.json") as state:
        state["kept"] = state["missing"] + 1
    assert read_state(repository, "a.json") == {"kept": 1}


def test_a_lock_has_one_holder(repository):
    with Lock(repository, "job"), Lock(repository, "job", wait=False) as is_taken:
        assert not is_taken


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_state_is_never_reached_through_a_link(guarded, repository, tmp_path):
    write_state(repository, "real/a.json", {"command": "mine"})
    (guarded.path / ".soulkeep/local/linked").symlink_to("real")
    for opened in (repository, WorkspaceLocator(str(guarded.path), ".")):
        assert read_state(opened, "linked/a.json") == {}
        with pytest.raises(SoulkeepError, match="is a link"):
            write_state(opened, "linked/a.json", {})
        store.remove_local(opened, "linked/a.json")
        assert read_state(opened, "real/a.json") == {"command": "mine"}


def test_a_damaged_cache_is_empty(repository):
    cache = CacheFile(repository, "answers")
    cache.write({"verdict": "damaged"})
    assert cache.read() == cache.read_latest() == {"verdict": "damaged"}
    file = Path(cache.location())
    for damaged in (file.read_bytes().replace(b"damaged", b"damages"), b"", b"\xff{"):
        file.write_bytes(damaged)
        assert cache.read() == {}


def test_other_code_reads_no_cache_and_removes_the_old(guarded, repository, monkeypatch):
    CacheFile(repository, "answers").write({"old": True})
    earlier = ["boot-memo-1", "history-1-2.jsonl", "search/index-1.sqlite", "policy-1.json"]
    guarded.write({f".git/soulkeep/{name}": "x" for name in [*earlier, "judged", "bytecode/a"]})
    monkeypatch.setattr(store, "_stamp", "other")
    assert CacheFile(repository, "answers").read() == {}
    CacheFile(repository, "more").write({"new": True})
    left = set(os.listdir(guarded.path / ".git/soulkeep"))
    assert left == {"cache-other", "judged", "bytecode"}


def test_boot_and_log_follow_an_edit_of_any_installed_file(guarded, tmp_path):
    package = tmp_path / "site" / "soulkeep"
    shutil.copytree(Path(soulkeep.__file__).parent, package)
    (package / "rules" / "wording.py").write_text("WORD = 'a'\n")
    guarded.sneak("Migration complete")

    def caches_after(command):
        environment = {**os.environ, "PYTHONPATH": str(package.parent)}
        line = [sys.executable, "-m", "soulkeep", command]
        subprocess.run(line, cwd=guarded.path, env=environment, capture_output=True, check=True)
        (folder,) = guarded.path.glob(".git/soulkeep/cache-*")
        return folder

    first = caches_after("boot")
    assert caches_after("log") == first
    (package / "rules" / "wording.py").write_text("WORD = 'ab'\n")
    assert caches_after("boot") != first
