"""A replay that resumes gives the open findings that a whole one gives."""

import random

import pytest

from repos import SOUL
from soulkeep.git.repository import Repository
from soulkeep.history.checkpoint import resume_replay
from soulkeep.history.replay import replay_to_verify
from soulkeep.workspace.policy import ERROR
from soulkeep.workspace.workspace import Workspace

BOUNDARY = "- Customer addresses stay private.\n"


def resumed(repo):
    """The timeline, once its open errors are seen to be those of a whole replay."""
    workspace = Workspace(Repository(str(repo.path)))
    timeline = resume_replay(workspace).timeline
    kept = (finding for record in timeline.records.values() for finding in record.findings)
    whole = replay_to_verify(workspace, workspace.head, []).unsettled()
    assert {(finding.commit, finding.rule) for finding in kept if finding.severity == ERROR} == {
        (outcome.finding.commit, outcome.finding.rule) for outcome in whole
    }
    return timeline


def merge(repo, branch):
    repo.git("-c", "core.hooksPath=/dev/null", "merge", "-q", "--no-edit", "-X", "ours", branch)


def test_what_is_stored_does_not_grow_with_history(guarded):
    claim = guarded.sneak("Migration complete")
    sizes = set()
    for number in range(4):
        guarded.sneak("Notes", {"notes.txt": f"{number}\n"})
        sizes.add(len((timeline := resumed(guarded)).records))
    assert len(sizes) == 1 and claim in timeline.records


def test_a_branch_that_forked_before_a_finding_cannot_settle_it(guarded):
    start = guarded.head()
    claim = guarded.sneak("Migration complete")
    resumed(guarded)
    guarded.git("checkout", "-q", "-b", "side", start)
    guarded.sneak(f"Own up\n\nSettles: {claim} receipt-missing: retracted, it still fails")
    guarded.git("checkout", "-q", "main")
    merge(guarded, "side")
    assert resumed(guarded).records[claim].findings


@pytest.mark.parametrize("seed", range(2))
def test_any_mix_of_damage_repair_and_merges(guarded, seed):
    chance, claims = random.Random(seed), [guarded.sneak("Migration complete")]
    guarded.git("branch", "side")
    for step in range(14):
        branch, other = chance.sample(["main", "side"], 2)
        guarded.git("checkout", "-q", branch)
        match chance.randrange(4):
            case 0:
                guarded.sneak(f"Edit {step}", {"SOUL.md": SOUL.replace(BOUNDARY, "", step % 2)})
            case 1:
                claims.append(guarded.sneak(f"Migration {step} complete"))
            case 2:
                claim = chance.choice(claims)
                guarded.sneak(f"Own up\n\nSettles: {claim} receipt-missing: retracted, it fails")
        guarded.git("checkout", "-q", "main")
        if other == "side" and step % 2:
            merge(guarded, "side")
        resumed(guarded)
