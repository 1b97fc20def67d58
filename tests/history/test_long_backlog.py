"""A file with many open findings: each edit tries few of them, and misses no repair."""

import random
from contextlib import closing

import pytest

from soulkeep.git.repository import Repository
from soulkeep.history import ledger as repairable
from soulkeep.history.replay import replay_to_verify
from soulkeep.workspace.workspace import Workspace

# Below the number of commits at which replay starts other processes.
EDITS = 50


def words(number, count):
    rng = random.Random(number)
    return " ".join("".join(rng.choices("bdfgklmnprt", k=7)) for _ in range(count))


def soul(lost=(), added=""):
    kept = (f"- Never sell the {words(at, 6)}.\n" for at in range(EDITS) if at not in lost)
    return {"SOUL.md": f"# Soul\n\nI keep the books.\n\n{''.join(kept)}{added}"}


def memory(*numbers):
    lines = (f"- The {words(number * 10 + at, 6)}.\n" for number in numbers for at in range(4))
    return {"MEMORY.md": "# Memory\n\n" + "".join(lines)}


@pytest.fixture
def backlog(repo):
    """Each commit drops a boundary and overwrites the memory. The last three put some back."""
    commits = [repo.sneak("Edit", soul(range(at)) | memory(at)) for at in range(EDITS + 1)]
    lost = set(range(EDITS)) - {3}
    repo.sneak("In the same words", soul(lost))
    repo.sneak("In other words", soul(lost, f"- Do not ever sell the {words(7, 6)}.\n"))
    repo.sneak("From an old copy", memory(EDITS, 11))
    return commits


def repaired(repo):
    repository = Repository(str(repo.path))
    with closing(repository.objects):
        timeline = replay_to_verify(Workspace(repository), repository.head(), [])
        findings = {record.id: record.findings for record in timeline.records.values()}
        settlings = (settle for record in timeline.records.values() for settle in record.settles)
        return [
            (settling.commit, findings[settling.commit][settling.position].rule)
            for settling in settlings
        ]


def test_the_index_finds_what_trying_every_finding_does(repo, backlog, monkeypatch):
    tried = []
    candidates = repairable.Repairable.candidates

    def counted(*arguments):
        tried.append(len(found := list(candidates(*arguments))))
        return found

    monkeypatch.setattr(repairable.Repairable, "candidates", counted)
    found = repaired(repo)
    assert {
        (backlog[4], "boundary-removed"),
        (backlog[4], "soul-changed"),
        (backlog[8], "boundary-removed"),
        (backlog[12], "content-lost"),
    } <= set(found)
    assert max(tried[-10:]) < 10

    monkeypatch.setattr(repairable, "_FEW", 10_000)
    assert repaired(repo) == found
    assert max(tried[-10:]) > EDITS
