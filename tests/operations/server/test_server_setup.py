"""Installing, examining and removing the server's hook."""

import pytest

from repos import SOUL, Repo
from soulkeep.errors import SoulkeepError
from soulkeep.hooks import receive
from soulkeep.hooks.dispatch import run_hook
from soulkeep.operations.server.install import set_up_server


def push(repo, refspec="main"):
    return repo.run("git", "push", "--no-verify", "origin", refspec)


@pytest.mark.parametrize("folder_name", ["hooks", "shared-hooks"])
def test_an_earlier_hook_keeps_working_and_comes_back(guarded, bare, folder_name):
    if folder_name != "hooks":
        bare.git("config", "core.hooksPath", bare.path / folder_name)
    earlier = "#!/bin/sh\ntee -a seen | grep -qv frozen\n"
    bare.write({f"{folder_name}/pre-receive": earlier})
    (bare.path / folder_name / "pre-receive").chmod(0o755)
    config = bare.read("config")
    guarded.git("remote", "add", "origin", bare.path)

    set_up_server(str(bare.path), ["release/*"])
    said = bare.soulkeep("init", "--server", "--guard", "refs/heads/release/*").ok().out
    assert "main, release/*" in said and "yours still run (pre-receive)" in said
    assert bare.git("config", "--get-all", "soulkeep.guard") == "release/*"
    push(guarded).ok()
    assert bare.read("seen") == f"{'0' * 40} {guarded.head()} refs/heads/main\n"
    push(guarded, "main:frozen").refused()
    guarded.sneak("Tidy", {"SOUL.md": SOUL + "- I like jokes.\n"})
    push(guarded).refused("soul-changed")
    said = bare.soulkeep("doctor").ok().out
    assert "reached soulkeep" in said and "at the default severities" in said

    bare.soulkeep("uninstall").ok()
    assert bare.read(f"{folder_name}/pre-receive") == earlier and bare.read("config") == config
    if folder_name == "hooks":
        assert "soulkeep init --server" in bare.soulkeep("doctor").refused().out


def test_a_server_that_cannot_judge_refuses(agent, bare, monkeypatch, capfd):
    tip = agent.head()
    agent.sneak("Wake")
    bare.write({"hooks/soulkeep.sh": bare.read("hooks/soulkeep.sh") + "python=/gone/python\n"})
    assert "no longer has soulkeep" in push(agent).refused().err
    bare.write({"hooks/soulkeep.sh": None})
    push(agent).refused()
    assert bare.head() == tip

    monkeypatch.setattr(receive, "check_received", lambda: 1 // 0)
    assert run_hook("pre-receive", []) == 2
    assert "push refused: internal error" in capfd.readouterr().err


def test_the_branch_in_use_is_guarded_where_head_names_another(guarded, tmp_path):
    guarded.git("clone", "-q", "--bare", ".", "../old.git")
    server = Repo(tmp_path / "old.git")
    server.git("branch", "idea")
    server.git("symbolic-ref", "HEAD", "refs/heads/master")
    assert set_up_server(str(server.path), []).branches == "master, main"


def test_bad_requests_change_nothing(bare, repo, tmp_path):
    for place, guard, problem in [
        (repo.path, [], "not a bare repository"),
        (tmp_path, [], "no bare repository here"),
        (bare.path, ["fine", "two words"], "not the name of a branch"),
        (bare.path, [""], "not the name of a branch"),
        (bare.path, ["refs/tags/v1"], "not the name of a branch"),
    ]:
        with pytest.raises(SoulkeepError, match=problem):
            set_up_server(str(place), guard)
    assert "soulkeep" not in bare.read("config")
    assert not (bare.path / "hooks/pre-receive").exists()
    assert "init --server" in bare.soulkeep("init").refused().err


def test_a_server_with_a_hooks_path_still_judges_after_a_move(agent, bare, tmp_path):
    bare.git("config", "core.hooksPath", tmp_path / "shared-hooks")
    bare.soulkeep("init", "--server").ok()
    moved = bare.path.rename(tmp_path / "moved.git")
    agent.sneak("Tidy", {"SOUL.md": "# Soul\n"})
    agent.run("git", "push", moved, "main").refused("boundary-removed")
