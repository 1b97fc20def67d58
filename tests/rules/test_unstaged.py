"""The working tree as a change."""

from soulkeep.git import worktree
from soulkeep.git.repository import Repository
from soulkeep.limits import HELD_FILE_BYTES
from soulkeep.rules.change import Change
from soulkeep.rules.judge import judge
from soulkeep.workspace.workspace import Workspace


def test_a_vast_file_is_judged_without_being_hashed(lived_in, monkeypatch):
    for name in ("MEMORY.md", "video.mp4"):
        with open(lived_in.path / name, "ab") as file:
            file.truncate(HELD_FILE_BYTES + 1)
    lived_in.write({"note.txt": "Short.\n"})
    hashed = []

    def watched(repository, paths):
        hashed.extend(paths)
        return worktree.working_blob_ids(repository, paths)

    monkeypatch.setattr("soulkeep.rules.change.working_blob_ids", watched)
    repository = Repository(str(lived_in.path))
    change = Change.unstaged(Workspace(repository), ["MEMORY.md", "note.txt", "video.mp4"])
    assert [(finding.rule, finding.path) for finding in judge(change).findings] == [
        ("too-large", "MEMORY.md")
    ]
    repository.objects.close()
    assert hashed == ["note.txt"]
    assert len({delta.new.id for delta in change.deltas}) == 3
