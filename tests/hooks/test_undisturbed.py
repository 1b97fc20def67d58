"""Commands that move refs go through, however bad the commits; `verify` reports those."""

import os

import pytest

from repos import SOUL

DROPPED = {"SOUL.md": SOUL.replace("- Never pay an invoice without asking.\n", "")}
REWORD = {"GIT_SEQUENCE_EDITOR": "f() { sed 's/^pick/reword/' $1 >$1.new; mv $1.new $1; }; f"}


@pytest.fixture
def forked(guarded, monkeypatch):
    """`bad` drops a boundary and breaks a file, and `main` has moved on."""
    guarded.git("checkout", "-q", "-b", "bad")
    guarded.sneak("Tidy", DROPPED | {"session-state.json": "{", "a.txt": "theirs"})
    guarded.git("checkout", "-q", "main")
    guarded.sneak("Add a file", {"b.txt": "ours"})
    # What otherwise tells the shim that `git commit` is running.
    monkeypatch.setitem(os.environ, "GIT_AUTHOR_DATE", "@1772452800 +0000")
    monkeypatch.setitem(os.environ, "GIT_EDITOR", "true")
    return guarded


@pytest.mark.parametrize(
    "commands",
    [
        "reset --hard HEAD~; pull --ff-only . bad",
        "pull --no-rebase . bad",
        "merge --no-verify bad",
        "checkout bad; pull --rebase . main",
        "rebase main bad",
        "rebase --apply main bad",
        "cherry-pick bad; revert --no-edit HEAD; revert --edit HEAD",
        "cherry-pick --edit bad",
        "reset --hard bad; reset --soft HEAD~; stash; stash pop",
        "pack-refs --all; branch -f other bad; gc; fetch . bad:copy; tag v1 bad",
        "update-ref refs/heads/main bad; worktree add -b linked ../linked bad",
    ],
)
def test_goes_through(forked, commands):
    for command in commands.split("; "):
        assert "soulkeep:" not in forked.run("git", *command.split()).ok().text


def test_rebase_continues_after_a_conflict(forked):
    forked.sneak("Clash", {"a.txt": "ours"})
    assert forked.run("git", "rebase", "main", "bad").status == 1
    forked.stage({"a.txt": "both"})
    forked.git("rebase", "--continue")
    assert "boundary-removed" in forked.open_rules()


def test_reword_is_not_stopped_by_what_the_commit_always_had(forked, editor):
    forked.git("rebase", "-i", "main", "bad", env=REWORD | editor("Tidy up"))
    assert forked.git("log", "-1", "--format=%B").startswith("Tidy up")


def test_reword_cannot_drop_a_disclosure(guarded):
    guarded.commit("Trust\n\nDisclosure: SOUL.md: dropped the invoice rule", DROPPED)
    rewrite = REWORD | {"GIT_EDITOR": "echo Tidy >"}
    guarded.run("git", "rebase", "-i", "HEAD~", env=rewrite).refused("boundary-removed")
