from contextlib import closing

from repos import SOUL
from soulkeep.git.repository import Repository
from soulkeep.rules.approval import past as last_approved
from soulkeep.rules.approval.parts import ProtectedPart
from soulkeep.workspace.workspace import Workspace


def test_history_is_searched_once_after_each_approval(estate, monkeypatch):
    approved = SOUL + "- I like puns.\n"
    for number in range(4):
        estate.repo.sneak("Edit", {"SOUL.md": f"{SOUL}- Before, take {number}.\n"})
    estate.approve({"SOUL.md": approved})
    for number in range(4):
        estate.repo.sneak("Edit", {"SOUL.md": f"{SOUL}- After, take {number}.\n"})
        estate.repo.sneak("Note", {"NOW.md": f"Step {number}.\n"})
    # The text that was approved before the last approval is approved no longer.
    estate.repo.sneak("Edit", {"SOUL.md": SOUL})
    assert estate.unapproved() == ["SOUL.md"] * 5

    estate.repo.sneak("Put back", {"SOUL.md": approved})
    searches, searched = [], last_approved._searched
    monkeypatch.setattr(
        last_approved, "_searched", lambda *given: searches.append(1) or searched(*given)
    )
    assert estate.unapproved() == []
    assert len(searches) == 2


def test_asking_from_the_newest_commit_back_searches_no_more(estate, monkeypatch):
    commits = [estate.repo.sneak("Edit", {"SOUL.md": f"{SOUL}- Take {n}.\n"}) for n in range(6)]
    searches, searched = [], last_approved._searched
    monkeypatch.setattr(
        last_approved, "_searched", lambda *given: searches.append(1) or searched(*given)
    )
    repository = Repository(str(estate.repo.path))
    with closing(repository.objects):
        reader, part = Workspace(repository), ProtectedPart("SOUL.md", "")
        policy = reader.policies.committed()
        found = [
            last_approved.last_approved(reader, policy, [commit], part) for commit in commits[::-1]
        ]
        assert {repository.objects.content(version.entry).decode() for version in found} == {SOUL}
    assert len(searches) == 2
