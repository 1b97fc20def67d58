"""Held content stays on this machine, under whichever ref it was stored."""

import pytest

from repos import SOUL, Repo

HELD, FIRST_PLACE = "refs/soulkeep-held", "refs/soulkeep/held"


def hold(repo, words):
    repo.write({"SOUL.md": f"{SOUL}- {words}\n"})
    repo.soulkeep("save").refused("soul-changed")
    repo.write({"SOUL.md": SOUL})
    return repo.git("rev-parse", HELD)


def move_to_first_place(repo):
    repo.git("update-ref", FIRST_PLACE, HELD)
    repo.git("update-ref", "-d", HELD)


@pytest.fixture
def mirror(guarded, tmp_path):
    guarded.git("init", "-q", "--bare", tmp_path / "mirror.git")
    return Repo(tmp_path / "mirror.git")


@pytest.mark.parametrize("how", [["--mirror"], ["--mirror", "--no-verify"], ["refs/*:refs/*"]])
def test_a_backup_of_every_ref_works_and_leaves_it_out(guarded, mirror, how):
    held = hold(guarded, "A refused draft.")
    guarded.git("push", "-q", mirror.path, *how)
    assert mirror.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    mirror.run("git", "cat-file", "-e", held).refused()
    guarded.git("gc", "-q", "--prune=now")
    assert "A refused draft." in guarded.git("show", f"{held}:SOUL.md")


def test_a_chain_in_its_first_place_is_read_and_the_next_save_moves_it(guarded):
    held = hold(guarded, "A refused draft.")
    move_to_first_place(guarded)
    guarded.soulkeep("restore", "--held", "SOUL.md")
    assert "A refused draft." in guarded.read("SOUL.md")
    guarded.write({"SOUL.md": SOUL})
    guarded.soulkeep("save").ok()
    assert guarded.git("rev-parse", HELD) == held
    assert guarded.git("for-each-ref", FIRST_PLACE) == ""


def test_two_chains_become_one(guarded):
    first = hold(guarded, "One draft.")
    guarded.git("update-ref", "-d", HELD)
    hold(guarded, "Another draft.")
    guarded.git("update-ref", FIRST_PLACE, first)
    guarded.soulkeep("save").ok()
    kept = guarded.git("log", "-p", HELD)
    assert "One draft." in kept and "Another draft." in kept
    assert guarded.git("for-each-ref", FIRST_PLACE) == ""


def test_a_mirror_push_moves_the_chain_and_then_passes(guarded, mirror):
    held = hold(guarded, "A refused draft.")
    move_to_first_place(guarded)
    assert "Push again" in guarded.run("git", "push", "--mirror", mirror.path).refused().err
    guarded.git("push", "-q", "--mirror", mirror.path)
    mirror.run("git", "cat-file", "-e", held).refused()
    assert guarded.git("rev-parse", HELD) == held


def test_it_is_not_pushed_under_another_name(guarded, mirror):
    hold(guarded, "One draft.")
    hold(guarded, "Another draft.")
    guarded.git("tag", "-am", "Drafts", "drafts", f"{HELD}~")
    above = guarded.git("commit-tree", "-p", HELD, "-m", "On top", "HEAD^{tree}")
    for refspec in (HELD, f"{HELD}:refs/heads/b", "drafts", f"{above}:refs/heads/b"):
        told = guarded.run("git", "push", mirror.path, "main", refspec).refused().err
        assert "would send held content" in told
    assert mirror.git("for-each-ref") == ""
