"""The secrets that stand in the files now."""

import multiprocessing
import os
import shutil
import sys

import pytest

from repos import AGENT_FILES, fake_token
from soulkeep import workers
from soulkeep.git.repository import Repository
from soulkeep.history.leaks import LeakSearch
from soulkeep.history.replay import replay_for_report
from soulkeep.operations.secrets import standing as search
from soulkeep.operations.secrets.standing import NOT_REVOKED, TreeSecrets, standing_secrets
from soulkeep.text.secrets import fingerprint
from soulkeep.workspace.workspace import Workspace


def standing(repo):
    workspace = Workspace(Repository(str(repo.path)))
    return standing_secrets(workspace, replay_for_report(workspace, workspace.head))


def adopted(repo):
    files = {"tools/notes.txt": f"use {fake_token(1)}\n", "tools/b.txt": f"or {fake_token(2)}\n"}
    repo.commit("Start", AGENT_FILES | files, "2025-01-05")
    repo.soulkeep("init").ok()


def test_every_file_counts_and_is_searched_once(repo, monkeypatch):
    adopted(repo)
    repo.soulkeep("secrets", "allow", fingerprint(fake_token(2)), "-m", "a made-up sample").ok()
    repo.write({"draft.txt": f"new {fake_token(3)}\n", ".env": f"KEY={fake_token(4)}\n"})
    first = standing(repo)
    assert [(secret.path, secret.is_committed) for secret in first.found] == [
        ("draft.txt", False),
        ("tools/notes.txt", True),
    ]
    caches = list((repo.path / ".git/soulkeep").rglob("secret*"))
    assert caches and not any(fake_token(1) in path.read_text() for path in caches)
    monkeypatch.delattr(LeakSearch, "in_file")
    assert standing(repo) == first


def test_what_cannot_be_searched_is_named(repo):
    adopted(repo)
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.head()},nested")
    repo.git("commit", "-qm", "Add a submodule")
    assert [file.path for file in standing(repo).unsearched] == ["nested"]


def test_a_file_that_can_never_be_read_in_full_is_searched_once(repo, monkeypatch):
    repo.commit("Start", AGENT_FILES | {"price list.pdf": "%PDF-1.7\n"})
    first = standing(repo)
    assert [file.path for file in first.unsearched] == ["price list.pdf"]
    monkeypatch.delattr(LeakSearch, "in_file")
    assert standing(repo) == first


@pytest.mark.skipif(sys.platform != "linux", reason="patches reach workers by fork")
@pytest.mark.parametrize("dies", [False, True])
def test_workers_find_what_one_process_does(repo, monkeypatch, dies):
    files = {f"tools/{n:02}.txt": f"use {fake_token(n // 2)}\n" for n in range(80)}
    repo.commit("Start", AGENT_FILES | files | {"z.pdf": "%PDF-1.7\n"})
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0})
    alone, in_file, here, parent = standing(repo), LeakSearch.in_file, [], os.getpid()
    assert len(alone.found) == 80

    def watched(self, path, source):
        here.append(source)
        if dies and os.getpid() != parent and len(here) > 5:
            os._exit(1)
        return in_file(self, path, source)

    monkeypatch.setattr(LeakSearch, "in_file", watched)
    monkeypatch.setattr(search, "_PATIENCE", -1)
    monkeypatch.setattr(search, "_WORTH_WORKERS", -1)
    monkeypatch.setattr(workers, "is_one_command", lambda: True)
    monkeypatch.setattr(multiprocessing, "get_start_method", lambda *_, **__: "fork")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    shutil.rmtree(repo.path / ".git/soulkeep")
    assert standing(repo) == alone and (len(here) > 40 if dies else len(here) <= 1)

    shutil.rmtree(repo.path / ".git/soulkeep")
    workspace = Workspace(Repository(str(repo.path)))
    secrets = TreeSecrets(workspace).in_tree(workspace.objects.tree_of(workspace.head), bool)
    assert next(secrets) == alone.found[0]
    secrets.close()
    assert not multiprocessing.active_children()


def test_a_redacted_secret_waits_to_be_revoked(repo):
    adopted(repo)
    repo.soulkeep("secrets", "redact").ok()
    repo.commit("Move the keys out")
    after = standing(repo)
    assert not after.found
    assert [concern.kind for concern in after.concerns()] == [NOT_REVOKED]


@pytest.mark.parametrize("later", [{"b.txt": "Other.\n"}, {"notes.txt": None}])
def test_status_names_the_way_out_for_a_secret_that_was_never_pushed(guarded, later):
    guarded.sneak("Note the key", {"notes.txt": f"use {fake_token()}\n"})
    guarded.sneak("Go on", later)
    assert "`soulkeep secrets redact`" in " ".join(guarded.soulkeep("status").out.split())
    lines = guarded.soulkeep("secrets", "redact").ok().out.splitlines()
    guarded.paste(next(line for line in lines if "git update-ref" in line).strip()).ok()
    assert not standing(guarded).concerns()
