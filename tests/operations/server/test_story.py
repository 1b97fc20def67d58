"""An agent, its owner and a server between them, with real hooks and real SSH keys."""

import pytest

from forked import cold_start
from repos import AGENTS, SOUL, Repo, ssh_key

POLICY = ".soulkeep.yaml"


def push(repo, refspec="main"):
    return repo.run("git", "push", "--no-verify", "origin", refspec)


def pull(repo):
    repo.git("pull", "-q", "--ff-only")


@pytest.fixture
def key(agent, tmp_path):
    """The owner's, once the server's policy protects the soul."""
    private, public = ssh_key(tmp_path, "sam")
    policy = f"version: 1\nowners:\n  Sam: {public}\nprotect: [SOUL.md]\n"
    agent.sneak(f"Protect the soul\n\nDisclosure: {POLICY}: Sam owns it now", {POLICY: policy})
    push(agent).ok()
    return private


def test_only_what_was_disclosed_or_approved_reaches_the_server(agent, bare, key, tmp_path):
    agent.git("clone", "-q", bare.path, "../owner")
    owner = Repo(tmp_path / "owner")

    # A commit that dodged the hooks is refused, and accepted once settled.
    routine = AGENTS.replace("- Never delete a customer's order.\n", "")
    dodged = agent.sneak("Tidy (fetch first)", {"AGENTS.md": routine})[:7]
    told = agent.soulkeep("sync").refused("boundary-removed").out
    assert "Never delete a customer's order." in told
    assert f'soulkeep settle {dodged} -m "<why>"' in map(str.strip, told.splitlines())
    assert bare.head() == owner.head()
    agent.soulkeep("settle", dodged, "-m", "orders are archived now").ok()
    push(agent).ok()

    # Propose, approve, squash, push.
    lighter = SOUL.replace("Plain words beat clever ones.", "A joke is welcome now and then.")
    agent.write({"SOUL.md": lighter})
    proposed = agent.soulkeep("propose", "SOUL.md", "-m", "a lighter tone", "--json").ok().json()
    assert agent.read("SOUL.md") == SOUL
    pull(owner)
    owner.git("switch", "-qc", "review", "--track", "origin/main")
    owner.soulkeep("approve", proposed["proposal"]["name"], "--key", key).ok()
    owner.commit("Note the date", {"notes.txt": "Reviewed on Monday.\n"})
    owner.git("switch", "-q", "main")

    # An edit that rides along in the squash is not what was approved.
    owner.git("merge", "-q", "--squash", "review")
    edited = {"SOUL.md": lighter.replace("Never pay", "Usually pay")}
    owner.commit("Lighten the tone\n\nDisclosure: SOUL.md: Sam approved it", edited)
    push(owner).refused("approval-missing")
    owner.git("reset", "-q", "--hard", "origin/main")
    owner.git("merge", "-q", "--squash", "review")
    owner.commit("Lighten the tone")
    push(owner).ok()
    assert bare.git("show", "main:SOUL.md") == lighter.strip()

    # Nor is an edit after it, whatever the message says.
    pull(agent)
    later = agent.sneak("Be quicker\n\nDisclosure: SOUL.md: Sam approved it", edited)
    assert f"soulkeep approve {later[:7]}" in push(agent).refused("approval-missing").err
    agent.git("reset", "-q", "--hard", "origin/main")

    # A merge that quietly drops the other side's new boundary.
    owner.commit("Add a rule", {"AGENTS.md": routine + "- Never fire the kiln overnight.\n"})
    push(owner).ok()
    agent.sneak("Note the glaze", {"glaze.txt": "Celadon.\n"})
    agent.git("fetch", "-q")
    agent.git("merge", "-q", "--no-verify", "--no-edit", "-s", "ours", "origin/main")
    assert "Never fire the kiln overnight." in push(agent).refused("boundary-removed").err
    assert bare.head() == owner.head()


@cold_start
def test_commits_may_rely_on_a_policy_only_after_its_approval(agent, bare, key):
    bare.soulkeep("init", "--server").ok()
    start = agent.head()
    loose = {POLICY: agent.read(POLICY) + "rules:\n  receipt-missing: warning\n"}
    agent.sneak(f"Ease off\n\nDisclosure: {POLICY}: receipts are optional", loose)
    agent.sneak("Import complete", {"import.txt": "one\n"})
    push(agent).refused("approval-missing", "receipt-missing")

    agent.git("reset", "-q", "--hard", start)
    early = agent.sneak("Export complete", {"export.txt": "one\n"})
    agent.write(loose)
    agent.soulkeep("approve", POLICY, "--key", key, "-m", "receipts are optional").ok()
    late = agent.sneak("Import complete", {"import.txt": "one\n"})
    told = push(agent).refused("receipt-missing").err
    assert early[:7] in told and late[:7] not in told
    agent.soulkeep("settle", early, "-m", "it still fails", "--retract").ok()
    push(agent).ok()
