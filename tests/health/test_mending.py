"""Quick cases of damage and its mending. Each fails on a mutant of `make mutation`."""

from repos import AGENTS, MEMORY, SOUL
from soulkeep.git.repository import Repository
from soulkeep.health.diagnosis import diagnose
from soulkeep.workspace.workspace import find_workspace

STATE = "session-state.json"


def mended(repo):
    workspace = find_workspace(Repository(str(repo.path)), start=str(repo.path))
    return {path: file.text for path, file in diagnose(workspace).damaged.items()}


def test_a_deletion_that_git_is_told_to_overlook_is_damage(guarded):
    guarded.git("update-index", "--assume-unchanged", "MEMORY.md")
    guarded.write({"MEMORY.md": None})
    assert mended(guarded) == {"MEMORY.md": MEMORY}


def test_conduct_keeps_what_was_added_beside_a_removed_rule(guarded):
    addition = "- Sweep up at six.\n"
    damaged = AGENTS.replace("- Never delete a customer's order.\n", "") + addition
    guarded.sneak("Backup", {"AGENTS.md": damaged})
    assert mended(guarded) == {"AGENTS.md": AGENTS + addition}


def test_conduct_keeps_a_new_code_block_whole(guarded):
    addition = "\n```\nfire --slow\n```\n"
    guarded.sneak("Backup", {"AGENTS.md": AGENTS.replace("Never", "Sometimes") + addition})
    assert mended(guarded) == {"AGENTS.md": AGENTS + addition}


def test_state_that_was_never_valid_is_damage(repo):
    repo.commit("Begin", {"SOUL.md": SOUL, STATE: '{"task": '}, date="2020-01-01")
    repo.commit("Learn", {"MEMORY.md": MEMORY})
    assert list(mended(repo)) == [STATE]
