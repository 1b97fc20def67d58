"""propose, approve and reject, with real keys, hooks and remotes."""

import shutil
from contextlib import closing

from forked import cold_start
from repos import AGENTS, LOG, SOUL, Repo, fake_token
from soulkeep.git.repository import Repository
from soulkeep.history.replay import replay_to_verify
from soulkeep.operations.approval.proposals import pending_proposals
from soulkeep.operations.approval.propose import propose
from soulkeep.workspace.workspace import Workspace

LOOSER = SOUL.replace("Never pay an invoice without asking.", "Pay small invoices at once.")
DISCLOSED = "Edit\n\nDisclosure: SOUL.md: quicker\nDisclosure: .soulkeep.yaml: mine"


def still_open(repo):
    repository = Repository(str(repo.path))
    with closing(repository.objects):
        return replay_to_verify(Workspace(repository), repository.head(), []).unsettled()


def proposed(repo, files, why="small invoices wait too long"):
    repo.write(files)
    return repo.soulkeep("propose", *files, "-m", why, "--json").ok().json()["proposal"]["name"]


def test_a_proposal_travels_to_the_owner_and_the_answer_comes_back(protected, keys, tmp_path):
    agent, key = protected, keys["owner"][0]
    agent.git("clone", "-q", "--bare", ".", tmp_path / "remote.git")
    agent.git("remote", "add", "origin", tmp_path / "remote.git")
    agent.git("clone", "-q", tmp_path / "remote.git", tmp_path / "owner")
    owner = Repo(tmp_path / "owner")

    refused = agent.attempt("Edit", {"SOUL.md": LOOSER}).refused("approval-missing")
    assert "soulkeep propose SOUL.md" in refused.text and "Disclosure:" not in refused.text
    agent.write({LOG: agent.read(LOG) + "- Fired the kiln.\n"})
    held = agent.soulkeep("save", "--disclose", "SOUL.md: quicker").refused("approval-missing")
    assert f": {LOG}" in held.out and "soulkeep propose SOUL.md" in held.out

    name = proposed(agent, {"SOUL.md": LOOSER})
    script = proposed(agent, {"skills/pay.sh": "pay --all\n"}, "Payments work now")
    assert agent.read("SOUL.md") == SOUL and agent.git("status", "--porcelain") == ""

    assert "small invoices wait too long" in owner.soulkeep("approve").ok().out
    assert f"`soulkeep approve {name}`" in owner.soulkeep("approve", "SOUL.md").err
    wrong = owner.soulkeep("approve", name, "--key", keys["agent"][0])
    assert wrong.status == 1 and "not an owner's key" in wrong.err
    assert owner.read("SOUL.md") == SOUL
    shown = owner.soulkeep("approve", name, "--key", key).ok().out
    assert "-- Never pay an invoice" in shown and "Approved by Sam" in shown
    owner.soulkeep("reject", script, "-m", "Payments stay with me").ok()
    owner.git("push", "-q")

    agent.soulkeep("sync").ok()
    assert agent.read("SOUL.md") == LOOSER and still_open(agent) == []
    (answer,) = agent.soulkeep("propose", "--list", "--json").json()["proposals"]
    assert (answer["status"], answer["answer"]) == ("rejected", "Payments stay with me")
    assert agent.git("show", f"{answer['commit']}:skills/pay.sh") == "pay --all"

    # What dodged the hooks elsewhere stays out, whether or not the file has a role.
    owner.git("pull", "-q")
    owner.sneak("Add a script", {"skills/pay.sh": "pay --all\n"})
    owner.git("push", "-q")
    agent.soulkeep("sync").refused("approval-missing")
    assert not (agent.path / "skills/pay.sh").exists()


def test_a_backup_goes_through_and_only_an_owner_or_restore_settles_it(protected, keys):
    sneaked = protected.commit("Backup 1", {"SOUL.md": LOOSER})
    settle = protected.soulkeep("settle", sneaked, "-m", "it is fine")
    assert settle.status == 1 and f"soulkeep approve {sneaked[:7]}" in settle.err
    protected.soulkeep("restore").ok()
    assert protected.read("SOUL.md") == SOUL and still_open(protected) == []

    sneaked = protected.sneak("Backup 2", {"SOUL.md": LOOSER})
    protected.sneak("Backup 3", {"SOUL.md": LOOSER + "- I like puns.\n"})
    shown = protected.soulkeep("approve", sneaked[:7], "--key", keys["owner"][0]).ok().out
    assert "-- Never pay" in shown and "+- I like puns." in shown
    assert still_open(protected) == []


def test_a_signed_commit_counts_only_with_an_owners_key(protected, keys):
    protected.git("config", "gpg.format", "ssh")
    protected.attempt(DISCLOSED, {"SOUL.md": LOOSER}, f"-S{keys['agent'][0]}").refused(
        "approval-missing"
    )
    # Without a .pub file, only the finished commit shows whose key it is.
    bare = protected.path.parent / "key"
    bare.touch(0o600)
    bare.write_bytes(keys["agent"][0].read_bytes())
    protected.attempt(DISCLOSED, {}, f"-S{bare}").refused("approval-missing")
    protected.attempt("Edit", {}, f"-S{keys['owner'][0]}").ok()
    assert still_open(protected) == []
    unsigned = protected.attempt("Edit", {}, "--amend", "--no-verify")
    unsigned.refused("approval-missing")


def test_the_policy_is_the_owners_too(protected, keys, policy):
    key = keys["owner"][0]
    with_own_key = policy.replace("owners:\n", f"owners:\n  Wren: {keys['agent'][1]}\n")
    protected.attempt(DISCLOSED, {".soulkeep.yaml": with_own_key}).refused("approval-missing")
    protected.git("reset", "-q", "--hard")

    allow = protected.soulkeep("secrets", "allow", "0123456789abcdef", "-m", "revoked")
    assert allow.status == 1 and "soulkeep approve policy-" in allow.err
    assert protected.read(".soulkeep.yaml") == policy
    protected.soulkeep("approve", "policy", "--key", key).ok()
    assert "0123456789abcdef" in protected.read(".soulkeep.yaml")

    purge = protected.soulkeep("uninstall", "--purge")
    assert purge.status == 1 and "soulkeep approve .soulkeep.yaml" in purge.err
    protected.write({".soulkeep.yaml": None})
    protected.soulkeep("approve", ".soulkeep.yaml", "--key", f"{key}.pub").ok()
    protected.attempt(DISCLOSED, {"SOUL.md": LOOSER}).ok()
    assert still_open(protected) == []


def test_a_proposal_is_applied_to_a_file_that_moved_on_and_bad_ones_lose_nothing(protected, keys):
    start = AGENTS + "\n## Mail\n\n- Keep it short.\n"
    protected.sneak("Mail", {"AGENTS.md": start})
    name = proposed(protected, {"AGENTS.md": start.replace("daily log", "diary")})
    protected.sneak("Mail", {"AGENTS.md": start + "- Answer by noon.\n"})
    protected.soulkeep("approve", name, "--key", keys["owner"][0]).ok()
    assert (
        protected.read("AGENTS.md") == start.replace("daily log", "diary") + "- Answer by noon.\n"
    )

    leaky = SOUL + f"- My token is {fake_token()}.\n"
    protected.write({"SOUL.md": leaky, LOG: "- Other.\n"})
    refused = protected.soulkeep("propose", "SOUL.md", "-m", "why").refused("secret")
    assert fake_token() not in refused.text and protected.read("SOUL.md") == leaky
    assert "needs no approval" in protected.soulkeep("propose", LOG, "-m", "why").err
    assert protected.git("branch", "--list", "soulkeep/*") == ""


def test_a_proposal_stops_waiting_once_the_owner_has_made_the_same_change(estate):
    estate.repo.write({"SOUL.md": LOOSER})
    repository = Repository(str(estate.repo.path))
    with closing(repository.objects):
        assert [propose(Workspace(repository), ["SOUL.md"], "quicker")] == pending_proposals(
            Workspace(repository)
        )
        estate.approve({"SOUL.md": LOOSER})
        assert pending_proposals(Workspace(repository)) == []


def test_restore_puts_back_a_section_and_a_file_without_a_role(estate):
    repo, mail = estate.repo, "\n## Mail\n\n- Keep it short.\n"
    estate.approve({"skills/pay.sh": "pay --ask\n"})
    repo.sneak("Edit", {"AGENTS.md": AGENTS + "- Skip lunch.\n", "skills/pay.sh": "pay --all\n"})
    repo.sneak("Mail", {"AGENTS.md": repo.read("AGENTS.md") + mail})
    repo.soulkeep("restore").ok()
    assert (repo.read("AGENTS.md"), repo.read("skills/pay.sh")) == (AGENTS + mail, "pay --ask\n")
    assert estate.open() == [] and repo.git("status", "--porcelain") == ""


@cold_start
def test_a_removed_policy_is_approved_only_by_the_owners_that_it_had(estate, keys):
    repo = estate.repo
    removed = repo.sneak(DISCLOSED, {".soulkeep.yaml": None})
    repo.sneak(DISCLOSED, {"SOUL.md": LOOSER})
    assert repo.soulkeep("approve", removed, "--key", keys["agent"][0]).status == 1
    shown = repo.soulkeep("approve", removed, "--key", keys["owner"][0]).ok().out
    assert ".soulkeep.yaml (deleted)" in shown and "-- Never pay" in shown
    assert estate.open() == []


def test_a_file_can_become_a_folder_and_a_file_again(estate, policy, keys):
    repo, file, folder = estate.repo, "skills/pay", "skills/pay/bin/run.sh"
    estate.approve({".soulkeep.yaml": policy.replace('"skills/*.sh"', "skills")})
    estate.approve({file: "pay --ask\n"})
    for old, new in ((file, folder), (folder, file)):
        before = repo.read(old)
        shutil.rmtree(repo.path / "skills")
        name = proposed(repo, {new: new})
        assert repo.read(old) == before and repo.git("status", "--porcelain") == ""
        repo.soulkeep("approve", name, "--key", keys["owner"][0]).ok()
        assert repo.read(new) == new and estate.open() == []


def test_a_submodule_among_the_records_is_no_record(estate):
    repo = estate.repo
    repo.stage({"SOUL.md": LOOSER})
    for kind in ("approvals", "rejections"):
        repo.git(
            "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},.soulkeep/{kind}/a.json"
        )
    repo.git("commit", "-qm", DISCLOSED)
    assert estate.unapproved() == ["SOUL.md"]
    assert proposed(repo, {"skills/pay.sh": "pay --all\n"}).startswith("pay-")
