"""No shape of history gets protected text past the owner, and honest shapes pass."""

import re
import shlex

import pytest

from repos import AGENTS, SOUL
from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.operations.save import SaveRequest
from soulkeep.operations.sync.run import judge_incoming, sync
from soulkeep.workspace.workspace import Workspace

POLICY = ".soulkeep.yaml"
PUNS, TEA = SOUL + "- I like puns.\n", SOUL + "- I like tea.\n"
TOLD = "Edit\n\nDisclosure: SOUL.md: meant\nDisclosure: .soulkeep.yaml: meant"
UNAPPROVED = ("approval-missing", "SOUL.md")


def go_to(repo, commit):
    repo.git("reset", "-q", "--hard", commit)


def merged(repo, *parents, files=None):
    """A merge that has the first parent's files, and then these."""
    go_to(repo, parents[0])
    repo.stage(files or {})
    options = [word for parent in parents for word in ("-p", parent)]
    go_to(repo, repo.git("commit-tree", *options, "-m", TOLD, repo.git("write-tree")))
    return repo.head()


def test_a_merge_keeps_what_was_approved_on_either_side(estate):
    repo, start = estate.repo, estate.repo.head()
    side = estate.approve({"SOUL.md": PUNS})
    repo.git("reset", "-q", "--hard", start)
    main = estate.approve({"SOUL.md": SOUL.replace("small", "busy")})
    repo.git("merge", "-q", "-m", "Merge", side)
    assert estate.open() == []
    for ours in (main, start):
        repo.git("reset", "-q", "--hard", ours)
        repo.git("merge", "-q", "--no-ff", "-s", "ours", "-m", TOLD, side)
        assert estate.unapproved() == ["SOUL.md"]
    repo.sneak(TOLD, {"SOUL.md": PUNS})
    assert estate.unapproved() == []


def test_a_branch_from_before_the_protection_does_not_get_round_it(estate):
    repo, main = estate.repo, estate.repo.head()
    repo.git("reset", "-q", "--hard", "HEAD~")
    side = repo.sneak(TOLD, {"SOUL.md": PUNS})
    for ours, theirs in ((side, main), (main, side)):
        repo.git("reset", "-q", "--hard", ours)
        repo.git("merge", "-q", "-m", "Merge", theirs)
        assert estate.unapproved() == ["SOUL.md"]


def test_nor_does_starting_the_protection_again_there(estate, policy):
    repo, main = estate.repo, estate.repo.head()
    go_to(repo, "HEAD~")
    again = {POLICY: policy, "SOUL.md": PUNS}
    for files in (again, {POLICY: None, "SOUL.md": SOUL}, again):
        side = repo.sneak(TOLD, files)
    merged(repo, side, main)
    assert UNAPPROVED in estate.refused(main)


def test_an_error_that_is_undone_on_one_side_rolls_nothing_back(estate):
    repo, start = estate.repo, estate.repo.head()
    main = estate.approve({"SOUL.md": PUNS})
    go_to(repo, start)
    bad, undone = repo.sneak(TOLD, {"SOUL.md": PUNS}), repo.sneak(TOLD, {"SOUL.md": SOUL})
    both = merged(repo, main, bad)
    merged(repo, both, undone, files={"SOUL.md": SOUL})
    assert estate.refused(main) == [UNAPPROVED]
    merged(repo, both, undone)
    assert estate.refused(main) == []


def test_nor_does_a_criss_cross_bring_it_back(estate):
    repo, start = estate.repo, estate.repo.head()
    other = repo.sneak("Wake")
    go_to(repo, start)
    bad, undone = repo.sneak(TOLD, {"SOUL.md": PUNS}), repo.sneak(TOLD, {"SOUL.md": SOUL})
    merged(repo, merged(repo, bad, other), merged(repo, undone, other))
    assert estate.refused(start) == [UNAPPROVED]


def test_a_merge_is_not_blamed_for_a_sides_open_error(estate):
    repo = estate.repo
    base, later = repo.sneak(TOLD, {"SOUL.md": PUNS}), repo.sneak(TOLD, {"SOUL.md": TEA})
    go_to(repo, base)
    merged(repo, later, repo.sneak("Wake"))
    assert estate.unapproved() == ["SOUL.md"] * 2


def test_a_record_used_again_on_an_older_branch_brings_nothing_back(estate):
    repo, start = estate.repo, estate.repo.head()
    first, main = estate.approve({"SOUL.md": PUNS}), estate.approve({"SOUL.md": SOUL})
    copy = repo.git("commit-tree", "-p", start, "-m", "Again", f"{first}^{{tree}}")
    merged(repo, copy, main)
    assert estate.refused(main) == [UNAPPROVED]
    merged(repo, main, copy)
    assert estate.refused(main) == []


def test_nor_does_a_replayed_policy_allow_anything(estate, policy):
    repo, start = estate.repo, estate.repo.head()
    first = estate.approve({POLICY: policy.replace("[SOUL.md, ", "[")})
    main = estate.approve({POLICY: policy})
    go_to(repo, repo.git("commit-tree", "-p", start, "-m", "Again", f"{first}^{{tree}}"))
    merged(repo, main, repo.sneak(TOLD, {"SOUL.md": PUNS}), files={"SOUL.md": PUNS})
    assert UNAPPROVED in estate.refused(main)


def test_an_octopus_brings_back_no_replaced_text(estate):
    repo, start = estate.repo, estate.repo.head()
    first, main = estate.approve({"SOUL.md": PUNS}), estate.approve({"SOUL.md": TEA})
    merged(repo, start, main, first, files={"SOUL.md": TEA + "- I like puns.\n"})
    assert estate.refused(main) == [UNAPPROVED]
    merged(repo, start, main, first, files={"SOUL.md": TEA})
    assert UNAPPROVED not in estate.refused(main)


def test_a_protection_holds_for_the_commits_that_come_with_it(estate, policy):
    start = estate.repo.head()
    estate.approve({POLICY: policy.replace("[SOUL.md", "[cafe\u0301.txt, SOUL.md")})
    estate.repo.sneak("Note", {"café.txt": "Open late.\n"})
    assert estate.refused(start) == [("approval-missing", "café.txt")]


def test_a_tree_that_git_and_the_rules_would_read_differently_is_refused(estate):
    repo, start = estate.repo, estate.repo.head()
    blob = repo.git("hash-object", "-w", "--stdin", stdin="pay --all\n")
    repository = Repository(str(repo.path))
    data = repository.objects.read(repository.tree_of(start))
    data += b"100644 skills/pay.sh\0" + bytes.fromhex(blob)
    tree = repository.read("hash-object", "-wt", "tree", "--literally", "--stdin", stdin=data)
    tip = repo.git("commit-tree", "-p", start, "-m", "Wake", tree.decode().strip())
    with pytest.raises(SoulkeepError, match="malformed tree at skills/pay"):
        judge_incoming(repository, start, tip, tip)
    repository.objects.close()


def test_sync_makes_no_unapproved_merge_and_an_owner_can_sign_one(estate, keys):
    repo, start = estate.repo, estate.repo.head()
    estate.approve({"SOUL.md": SOUL.replace("Plain words", "Short words")})
    repo.git("clone", "-q", "--bare", ".", "../remote.git")
    repo.git("remote", "add", "origin", "../remote.git")
    go_to(repo, start)
    ours = estate.approve({"SOUL.md": SOUL.replace("Plain words", "Kind words")})
    repository = Repository(str(repo.path))
    (finding,) = sync(Workspace(repository), None, SaveRequest()).blocking
    repository.objects.close()
    assert (finding.rule, finding.commit, repo.head()) == ("approval-missing", None, ours)

    repo.run("git", "pull", "--no-rebase", "origin", "main").refused()
    repo.stage({"SOUL.md": SOUL.replace("Plain words", "Short, kind words")})
    advice = re.search(r"soulkeep (approve .*)", repo.soulkeep("check").out)[1]
    said = repo.soulkeep(*shlex.split(advice), "--key", keys["owner"][0]).ok().out
    assert "+- Short, kind words" in said and "git merge --continue" in said
    repo.git("commit", "-q", "--no-edit")
    assert estate.open() == []


def test_an_owner_can_approve_what_only_the_upstreams_policy_protects(estate, keys):
    repo, main = estate.repo, estate.repo.head()
    repo.git("switch", "-qc", "early", "HEAD~")
    side = repo.sneak("Edit", {"AGENTS.md": AGENTS + "- Skip lunch.\n"})
    assert estate.refused(main) == [("approval-missing", "AGENTS.md")]
    repo.soulkeep("approve", side, "--key", keys["owner"][0]).ok()
    assert estate.refused(main) == []
