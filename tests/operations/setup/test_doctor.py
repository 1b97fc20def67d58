"""`doctor` sees each way in which the guard breaks, and its advice mends it."""

from soulkeep.operations.setup.hooks import HOOKS


def broken(repo):
    result = repo.soulkeep("doctor", "--json")
    found = {
        check["subject"]: check for check in result.json()["checks"] if check["status"] == "broken"
    }
    assert result.status == bool(found) and all(check["fix"] for check in found.values())
    return found


def test_a_healthy_guard_is_left_as_it_was(guarded):
    before = guarded.git("reflog"), guarded.git("status", "--porcelain")
    assert "The guard works" in guarded.soulkeep("doctor").ok().out
    assert (guarded.git("reflog"), guarded.git("status", "--porcelain")) == before


def test_before_init_and_without_commits(repo):
    assert set(broken(repo)) == {*HOOKS, "policy"}


def test_each_hook_broken_in_its_own_way(guarded):
    gone, idle, crlf, cut, *others = (guarded.path / ".git/hooks" / name for name in HOOKS)
    gone.unlink()
    idle.chmod(0o644)
    crlf.write_bytes(crlf.read_bytes().replace(b"\n", b"\r\n"))
    cut.write_text(cut.read_text().replace("here=", "exit 0\nhere="))
    for other in others:
        other.write_text("#!/bin/sh\n")
    assert set(broken(guarded)) == set(HOOKS)
    guarded.soulkeep("init").ok()
    assert broken(guarded) == {}


def test_the_shared_script_is_stale_garbled_or_gone(guarded):
    shared = guarded.path / ".git/hooks/soulkeep.sh"
    for text in (shared.read_text().replace("python=", "python=/gone", 1), "python='", None):
        guarded.write({".git/hooks/soulkeep.sh": text})
        assert set(broken(guarded)) == set(HOOKS)


def test_a_renamed_hook_that_nothing_calls(guarded):
    hook = guarded.path / ".git/hooks/pre-commit"
    hook.rename(hook.with_suffix(".legacy"))
    hook.write_text("#!/bin/sh\n")
    assert set(broken(guarded)) == {"pre-commit"}


def test_a_setting_that_init_cannot_outrank(guarded):
    guarded.git("config", "extensions.worktreeConfig", "true")
    guarded.git("config", "--worktree", "core.hooksPath", "/dev/null")
    assert "not live" in guarded.soulkeep("init").refused().out
    assert "core.hooksPath" in broken(guarded)["pre-commit"]["fix"]


def test_a_broken_policy(guarded):
    guarded.write({".soulkeep.yaml": "version: 1\nmdoe: warn\n"})
    assert ".soulkeep.yaml:2" in broken(guarded)["policy"]["detail"]
