"""A file that git has lost, and that is gone from the folder too."""

import re

import pytest

from repos import AGENT_FILES


def lose(repo, path):
    blob = repo.git("rev-parse", f"HEAD:{path}").strip()
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    (repo.path / path).unlink()


def paste_cure(repo, command, cure=0):
    refusal = repo.soulkeep(command)
    assert refusal.status == 2
    repo.run("sh", "-c", re.findall("`(cd .*?)`", refusal.err)[cure]).ok()


@pytest.mark.parametrize("path", ["data/prices.json", "data/it's BAD für.json"])
def test_init_goes_on_without_it_and_keeps_history(repo, path):
    repo.commit("Begin", AGENT_FILES)
    repo.commit("Fetch prices", {path: "[1, 2]\n", "BAD": "Kept.\n"})
    repo.commit("Note", {"memory/2026-03-02.md": "- Swept the floor.\n"})
    last = repo.git("rev-parse", "HEAD").strip()
    lose(repo, path)
    paste_cure(repo, "init")
    repo.soulkeep("init").ok()
    repo.git("merge-base", "--is-ancestor", last, "HEAD")
    repo.git("cat-file", "-e", "HEAD:BAD")
    advice = repo.soulkeep("doctor").out
    assert "COPY is a backup" in advice and "history goes back" not in advice


@pytest.mark.parametrize(("path", "cure"), [("prices.json", 1), ("prices.json", 0), ("SOUL.md", 0)])
def test_a_guarded_workspace_saves_again(guarded, path, cure):
    guarded.sneak("Add a line", {path: f"{AGENT_FILES.get(path, '')}- The kiln is new.\n"})
    last = guarded.head()
    lose(guarded, path)
    guarded.write({"memory/2026-03-09.md": "- Swept the floor.\n"})
    paste_cure(guarded, "save", cure)
    assert (last in guarded.git("rev-list", "HEAD")) == bool(cure)
    guarded.soulkeep("save")
    guarded.git("cat-file", "-e", "HEAD:memory/2026-03-09.md")
