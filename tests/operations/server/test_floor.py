"""No series of pushes takes a server below the policy that its owner left it with."""

import re

import pytest

from repos import MEMORY, SOUL, fake_token, ssh_key
from soulkeep.operations.server.install import set_up_server
from soulkeep.text.secrets import fingerprint

POLICY = ".soulkeep.yaml"
PLAIN = "version: 1\n"
WARN = PLAIN + "mode: warn\n"
NO_BOUNDARY = {"SOUL.md": SOUL.replace("- Never pay an invoice without asking.\n", "")}
ALLOWING = PLAIN + f"secrets: {{allow: ['{fingerprint(fake_token())}']}}\n"
HOUSE_RULE = PLAIN + "house_rules: [{name: calm, in: [MEMORY.md], words: [urgent]}]\n"
URGENT = {"MEMORY.md": MEMORY + "- The glaze order is urgent.\n"}


def push(repo, refspec="main"):
    return repo.run("git", "push", "--no-verify", "origin", refspec)


def change_policy(repo, text):
    return repo.sneak(f"Adjust\n\nDisclosure: {POLICY}: a trial", {POLICY: text})


def sign_policy(repo, text, key):
    repo.write({POLICY: text})
    repo.soulkeep("approve", POLICY, "--key", key, "-m", "agreed").ok()


def fix_floor(agent, bare, text):
    change_policy(agent, text)
    push(agent).ok()
    set_up_server(str(bare.path), [])


@pytest.mark.parametrize(
    ("floor", "looser", "harm", "rule"),
    [
        (PLAIN, WARN, NO_BOUNDARY, "boundary-removed"),
        (PLAIN, PLAIN + "rules: {secret: off}\n", {"a.txt": fake_token()}, "secret"),
        (PLAIN, ALLOWING, {"a.txt": fake_token()}, "secret"),
        (PLAIN, PLAIN + "roles: {soul: [other.md]}\n", NO_BOUNDARY, "boundary-removed"),
        (PLAIN, PLAIN + "workspaces: ['agents/*']\n", NO_BOUNDARY, "boundary-removed"),
        (PLAIN, PLAIN + "unattended: ['*']\n", {"MEMORY.md": "# Memory\n"}, "content-lost"),
        (HOUSE_RULE, PLAIN, URGENT, "house-rule"),
        (HOUSE_RULE, None, URGENT, "house-rule"),
    ],
)
def test_a_disclosure_lowers_nothing_until_init_runs_again(agent, bare, floor, looser, harm, rule):
    fix_floor(agent, bare, floor)
    change_policy(agent, looser)
    assert "the floor holds" in push(agent).ok().err
    agent.sneak("Tidy", harm)
    assert "soulkeep init --server" in push(agent).refused(rule).err
    bare.git("config", "soulkeep.guard", "release/*")
    push(agent, "main~:refs/heads/release/1").ok()
    push(agent, "main:release/1").refused(rule)
    set_up_server(str(bare.path), [])
    push(agent).ok()


def test_a_broken_policy_lowers_nothing(agent, bare):
    fix_floor(agent, bare, HOUSE_RULE)
    broken = change_policy(agent, "version: [")
    agent.sneak(f"Settle\n\nSettles: {broken[:12]} policy-invalid {POLICY}: as it is")
    push(agent)
    agent.sneak("Note", URGENT)
    push(agent).refused("house-rule")


def test_both_ways_forward_work_as_printed(agent, bare):
    change_policy(agent, WARN)
    push(agent).ok()
    agent.sneak("Tidy", NO_BOUNDARY)
    (advice,) = set(re.findall(r"soulkeep settle .*", push(agent).refused().err))
    agent.paste(advice).ok()
    push(agent).ok()
    assert "differs from the floor in" in bare.soulkeep("doctor").ok().out

    agent.sneak("Note", {"a.txt": fake_token()})
    change_policy(agent, ALLOWING)
    told = push(agent).refused("secret").err
    agent.git(*re.search(r"git (push .*)", told)[1].replace("REMOTE", "origin").split())
    bare.git(*re.search(r"git (fetch .*) && soulkeep init --server", told)[1].split())
    bare.soulkeep("init", "--server").ok()
    assert bare.head() == agent.head()
    assert "differs" not in bare.soulkeep("doctor").ok().out


def test_tightening_needs_nothing(agent):
    change_policy(agent, HOUSE_RULE)
    push(agent).ok()
    agent.sneak("Note", URGENT)
    assert "floor" not in push(agent).refused("house-rule").err


@pytest.mark.parametrize("pushes", [2, 3])
def test_an_owner_of_ones_own_making_lowers_nothing(agent, tmp_path, pushes):
    key, public = ssh_key(tmp_path, "agent")
    owned = agent.read(POLICY) + f"owners: {{Me: {public}}}\n"
    change_policy(agent, owned)
    push(agent).ok()
    sign_policy(agent, owned + "mode: warn\n", key)
    if pushes == 3:
        push(agent).ok()
    agent.sneak("Tidy", NO_BOUNDARY)
    push(agent).refused("boundary-removed")


def test_an_owners_signature_lowers_it_as_far_as_was_signed(agent, bare, tmp_path):
    key, public = ssh_key(tmp_path, "sam")
    owners = f"owners: {{Sam: {public}}}\n"
    fix_floor(agent, bare, PLAIN + owners)
    assert "an owner's signature" in " ".join(bare.soulkeep("doctor").ok().out.split())
    agent.sneak("Note", {"a.txt": fake_token()})
    sign_policy(agent, ALLOWING + owners, key)
    assert "floor" not in push(agent).ok().err
    agent.sneak("Again", {"b.txt": fake_token()})
    push(agent).ok()

    # The owner steps down, and the agent goes further in the same push.
    sign_policy(agent, PLAIN, key)
    change_policy(agent, WARN)
    push(agent).ok()
    agent.sneak("Tidy", NO_BOUNDARY)
    push(agent).refused("boundary-removed")


def test_a_signed_push_that_fails_later_moves_no_floor(agent, bare, tmp_path):
    key, public = ssh_key(tmp_path, "sam")
    fix_floor(agent, bare, PLAIN + f"owners: {{Sam: {public}}}\n")
    before = bare.soulkeep("doctor").out
    bare.write({"hooks/update": "#!/bin/sh\nexit 1\n"})
    (bare.path / "hooks/update").chmod(0o755)
    sign_policy(agent, WARN, key)
    push(agent).refused()
    assert bare.soulkeep("doctor").out == before


def test_a_server_without_a_stored_floor_fixes_one_at_its_next_push(agent, bare):
    bare.git("config", "--unset-all", "soulkeep.floor")
    assert "none is stored" in bare.soulkeep("doctor").ok().out
    change_policy(agent, WARN)
    push(agent).ok()
    agent.sneak("Tidy", NO_BOUNDARY)
    push(agent).refused("boundary-removed")
    bare.git("config", "--add", "soulkeep.floor", "2 from a later release")
    assert "cannot read soulkeep.floor" in push(agent).refused().err
    bare.soulkeep("doctor").refused()


def test_one_that_cannot_store_a_floor_takes_all_but_a_new_policy(agent, bare):
    bare.git("config", "--unset-all", "soulkeep.floor")
    bare.write({"config.lock": ""})
    agent.sneak("Wake")
    push(agent).ok()
    change_policy(agent, WARN)
    assert "cannot store its floor" in push(agent).refused().err


def test_a_floor_whose_commit_the_owner_purged_gives_way_to_the_tip(agent, bare):
    bare.git("config", "soulkeep.floor", f"1 found {'1' * 40} main")
    change_policy(agent, WARN)
    push(agent).ok()
    agent.sneak("Tidy", NO_BOUNDARY)
    push(agent).refused("boundary-removed")


@pytest.fixture
def first(guarded, bare):
    """A workspace whose origin is an empty server."""
    set_up_server(str(bare.path), [])
    guarded.git("remote", "add", "origin", bare.path)
    return guarded


@pytest.mark.parametrize("looser", [WARN, PLAIN + "workspaces: ['agents/*']\n"])
def test_a_first_push_brings_no_leniency(first, looser):
    change_policy(first, looser)
    first.sneak("Tidy", NO_BOUNDARY)
    if looser == WARN:
        push(first).refused("boundary-removed")
    push(first, "main~:refs/heads/main").ok()
    push(first).refused("boundary-removed")


def test_a_first_push_brings_its_backups_and_allowed_secrets(first):
    change_policy(first, ALLOWING + "unattended: ['Backup *']\n")
    assert "floor" not in push(first).ok().err
    first.sneak("Backup 1", {"MEMORY.md": "# Memory\n", "a.txt": fake_token()})
    push(first).ok()
