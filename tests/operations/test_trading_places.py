import re

import pytest

from repos import Repo

FILE, INSIDE = "memory/kiln.md", "memory/kiln.md/notes.md"


def replace(repo, old, new):
    repo.write({old: None})
    if (repo.path / new).is_dir():
        (repo.path / new).rmdir()
    repo.write({new: "- Something else entirely.\n"})


@pytest.mark.parametrize(("old", "new"), [(FILE, INSIDE), (INSIDE, FILE)])
def test_save_holds_both_sides_of_a_swap_and_saves_the_rest(guarded, old, new):
    guarded.sneak("Add", {old: "- The kiln takes nine hours to cool.\n"})
    replace(guarded, old, new)
    guarded.write({"memory/2026-03-09.md": "- Mixed the blue glaze.\n"})
    said = guarded.soulkeep("save").refused().out
    assert f"{new} waits for {old}, since one takes the other's place" in said
    assert guarded.git("show", "--name-only", "--format=") == "memory/2026-03-09.md"
    assert guarded.git("diff", "--cached", "--name-only") == ""
    guarded.soulkeep("save", "--disclose", f"{old}: out of date").ok()
    assert guarded.git("status", "--short") == ""


@pytest.fixture
def machines(guarded, tmp_path):
    guarded.sneak("Add", {"tool/a": "one\n", "my script": "one\n"})
    guarded.git("clone", "-q", "--bare", ".", tmp_path / "remote.git")
    guarded.git("remote", "add", "origin", tmp_path / "remote.git")
    guarded.git("clone", "-q", tmp_path / "remote.git", tmp_path / "other")
    return guarded, Repo(tmp_path / "other")


def test_sync_names_the_file_here_that_is_in_the_way(machines):
    here, there = machines
    replace(there, "tool/a", "tool")
    there.commit("Make it one file")
    there.git("push", "-q")
    here.write({"tool/mine": "uncommitted\n"})
    said = here.soulkeep("sync").refused().err
    assert "changes to tool clash with uncommitted changes to tool/mine." in said


def test_sync_gives_only_commands_that_work(machines):
    here, there = machines
    there.commit("Change", {"tool/a": None, "my script": "theirs\n"})
    there.git("push", "-q")
    here.commit("Edit", {"tool/a": "one\ntwo\n", "my script": "ours\n"})
    said = here.soulkeep("sync").ok().out
    assert "tool/a was edited on one side and deleted on the other; the edit stays" in said
    assert here.read("tool/a") == "one\ntwo\n"
    (command,) = re.findall(r"`(git show .*?)`", said)
    assert here.run("sh", "-c", command).ok().out == "theirs\n"
