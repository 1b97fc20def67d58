"""What a server takes and refuses."""

import re
import shlex

import pytest

from repos import AGENT_FILES, LOG, MEMORY, SOUL, Repo, fake_token
from soulkeep.git.repository import Repository
from soulkeep.operations.server.receiving import MOVED_MEANWHILE, Update, rule_on_push
from soulkeep.text.secrets import fingerprint
from soulkeep.workspace.workspace import Workspace

POLICY = ".soulkeep.yaml"
WHY = f"\n\nDisclosure: {POLICY}: as the owner asked"
NO_BOUNDARY = {"SOUL.md": SOUL.replace("- Never pay an invoice without asking.\n", "")}


def push(repo, *arguments):
    return repo.run("git", "push", "--no-verify", "origin", *(arguments or ["main"]))


def ruling_on(repo, old):
    """As if this repository's main stood at `old`, and were pushed what it has now."""
    new = repo.head()
    repo.git("-c", "core.hooksPath=/dev/null", "update-ref", "refs/heads/main", old)
    (ruling,) = rule_on_push(
        Workspace(Repository(str(repo.path))), [Update(old, new, "refs/heads/main")]
    )
    repo.git("-c", "core.hooksPath=/dev/null", "update-ref", "refs/heads/main", new)
    return ruling


def found(findings):
    return sorted((finding.rule, finding.path) for finding in findings)


def test_rewinds_and_deletion_are_refused_only_on_guarded_branches(agent, bare):
    tip = agent.head()
    bare.git("symbolic-ref", "refs/heads/latest", "refs/heads/main")
    push(agent, "main:side").ok()
    assert "would drop commits" in push(agent, "+main~:main").refused().err
    assert "main is guarded, and cannot be deleted" in push(agent, ":latest").refused().err
    push(agent, "+main~:side").ok()
    push(agent, ":side").ok()
    assert bare.head() == tip
    stale = Update(agent.git("rev-parse", "main~"), tip, "refs/heads/main")
    assert rule_on_push(Workspace(Repository(str(bare.path))), [stale])[0].fault == MOVED_MEANWHILE


def test_a_side_branch_gains_nothing_by_loosening_its_policy(agent, bare):
    policy = agent.read(POLICY)
    bare.git("config", "soulkeep.guard", "release/*")
    agent.git("switch", "-qc", "side")
    agent.sneak("Try warnings" + WHY, {POLICY: policy + "mode: warn\n"})
    agent.sneak("Tidy", NO_BOUNDARY)
    push(agent, "side").ok()
    push(agent, "side:release/1").refused("boundary-removed")
    agent.git("switch", "-q", "main")
    agent.git("merge", "-q", "--no-ff", "--no-verify", "--no-edit", "side")
    told = push(agent).refused("boundary-removed", "soul-changed").err

    # The command works as printed, although the clone's own policy sees no error.
    (advice,) = set(re.findall(r"soulkeep (settle .*)", told))
    agent.soulkeep(*shlex.split(advice.replace("<why>", "Sam agreed"))).ok()
    push(agent).ok()


def test_an_undisclosed_policy_cannot_go_ahead_in_a_push_of_its_own(guarded):
    old = guarded.head()
    guarded.sneak("Tidy", {POLICY: guarded.read(POLICY) + "mode: warn\n"})
    assert found(ruling_on(guarded, old).blocking) == [("policy-changed", POLICY)]


@pytest.mark.parametrize("main_is_first", [False, True])
def test_files_from_unrelated_history_do_not_slip_in_with_a_merge(lived_in, main_is_first):
    old = lived_in.commit("Set up", {POLICY: "version: 1\n"})
    grown = {POLICY: "version: 1\nmode: warn\n", "SOUL.md": SOUL + "- I may skip checks.\n"}
    lived_in.stage(grown)
    tree = lived_in.git("write-tree")
    other = lived_in.git("commit-tree", "-m", "Begin again", tree)
    first, second = (old, other) if main_is_first else (other, old)
    merge = lived_in.git("commit-tree", "-p", first, "-p", second, "-m", "Merge", tree)
    lived_in.git("reset", "-q", "--hard", merge)
    blocking = ruling_on(lived_in, old).blocking
    assert found(blocking) == [("policy-changed", POLICY), ("soul-changed", "SOUL.md")]
    assert sorted(finding.quotes for finding in blocking) == [
        ["+ I may skip checks."],
        ["+ mode: warn"],
    ]


def test_a_server_opens_no_other_repository(lived_in, bare):
    old = lived_in.head()
    receipt = f"Receipt-Commit: {old}\nReceipt-Change: wrote SOUL.md\nReceipt-Proof: file SOUL.md"
    new = lived_in.commit(f"Soul complete\n\n{receipt}\nReceipt-Repo: {lived_in.path}")
    lived_in.git("push", "-q", bare.path, f"{old}:refs/heads/main", "main:side")
    (ruling,) = rule_on_push(
        Workspace(Repository(str(bare.path))), [Update(old, new, "refs/heads/main")]
    )
    assert not ruling.refuses
    assert "in another repository" in ruling.timeline.records[new].receipts[0].problem


def test_a_backup_may_lose_memory_but_not_identity_and_the_floor_decides_on_secrets(guarded):
    policy = "version: 1\nunattended: ['Backup *']\n"
    old = guarded.sneak("Name the job" + WHY, {POLICY: policy})
    guarded.sneak("Backup 1", {"MEMORY.md": "# Memory\n", LOG: None})
    ruling = ruling_on(guarded, old)
    assert not ruling.refuses
    assert found(ruling.tolerated) == [("content-lost", "MEMORY.md"), ("content-lost", LOG)]

    guarded.sneak("Backup 2", {"notes.txt": fake_token()})
    guarded.sneak("Backup 3", {"notes.txt": None})
    assert found(ruling_on(guarded, old).blocking) == [("secret", "notes.txt")]
    allowed = f"secrets:\n  allow: ['{fingerprint(fake_token())}']\n"
    guarded.sneak("Allow it" + WHY, {POLICY: policy + allowed})
    assert ruling_on(guarded, old).below_floor

    old = guarded.sneak("Remember", {"MEMORY.md": MEMORY})
    guarded.sneak("Tidy", {"MEMORY.md": "# Memory\n"})
    guarded.sneak("Backup 4", {"AGENTS.md": None})
    blocking = found(ruling_on(guarded, old).blocking)
    assert {("content-lost", "MEMORY.md"), ("content-lost", "AGENTS.md")} <= set(blocking)


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_a_long_first_push_to_another_default_branch(folder, tmp_path, object_format):
    form = f"--object-format={object_format}"
    folder.git("init", "-q", form, "-b", "trunk")
    folder.git("init", "-q", form, "--bare", "-b", "master", "../server.git")
    folder.git("remote", "add", "origin", "../server.git")
    server = Repo(tmp_path / "server.git")
    assert "first push" in server.soulkeep("init", "--server").ok().out
    folder.commit("Begin", AGENT_FILES)
    folder.commit("Before there were rules", {"MEMORY.md": None})
    start = folder.commit("Set up", {POLICY: "version: 1\n"})
    # Enough for worker processes and for libgit2, which sees no quarantined object.
    commit = "commit refs/heads/trunk\ncommitter A <a@example.com> 1772442000 +0000\ndata 4\nWake\n"
    folder.git("fast-import", "--quiet", stdin=f"{commit}from {start}\n" + commit * 260)
    folder.commit("Tidy", NO_BOUNDARY)

    assert "content-lost" not in push(folder, "trunk").refused("boundary-removed").err
    assert server.git("for-each-ref") == ""
    push(folder, "trunk~:refs/heads/trunk").ok()
    assert server.git("config", "--get-all", "soulkeep.guard") == "trunk"
    # Creating the branch that HEAD names takes the guard off nothing.
    push(folder, "trunk~:refs/heads/master").ok()
    push(folder, "trunk", "trunk:side").refused("boundary-removed")
