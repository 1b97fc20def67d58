"""A merge answers only for how it differs from the three-way result."""

import pytest

from repos import AGENT_FILES, MEMORY, SOUL
from soulkeep.git.repository import Repository
from soulkeep.rules.change import Change
from soulkeep.workspace.workspace import Workspace

GLAZE, KEYS = "- Never lend out the glaze recipes.\n", "- Never give the keys to a stranger.\n"
REVALUED = SOUL.replace("- I would rather report a mistake than hide it.", "- Patience first.")


def diverge(repo, ours, theirs):
    repo.git("checkout", "-q", "-b", "side")
    repo.sneak("Theirs", theirs)
    repo.git("checkout", "-q", "main")
    repo.sneak("Ours", ours)


def merge(repo, *arguments):
    return repo.run("git", "merge", "-q", "--no-edit", *arguments)


def assert_clean_merge(repo, *arguments):
    assert "soulkeep" not in merge(repo, *arguments).ok().text
    assert repo.git("rev-parse", "HEAD^2")
    assert [finding for finding in repo.findings() if finding["commit"] == repo.head()] == []


def test_a_clean_merge_needs_nothing(guarded):
    diverge(guarded, {"SOUL.md": SOUL + GLAZE}, {"SOUL.md": REVALUED, "session-state.json": "{"})
    assert_clean_merge(guarded, "side")
    guarded.git("commit", "--amend", "-m", "Merge the side")


@pytest.mark.parametrize(
    ("path", "ours", "theirs"),
    [
        ("memory/2026-03-09.md", "# 2026-03-09 Monday\n\n- Swept.\n", "# 2026-03-09\n\n- Ate.\n"),
        ("memory/memories/USER.md", "Sam pays on Fridays.", "Sam drinks green tea."),
    ],
)
def test_the_drivers_merge_of_a_file_that_both_sides_made_is_no_change(guarded, path, ours, theirs):
    diverge(guarded, {path: ours}, {path: theirs})
    assert_clean_merge(guarded, "side")
    workspace = Workspace(Repository(str(guarded.path)))
    change = Change.of_commit(workspace, workspace.objects.commit(guarded.head()))
    assert [edit.rewritten for edit in change.edits] == [False]


def test_an_annotated_tag(guarded):
    diverge(guarded, {"a.txt": "a"}, {"SOUL.md": REVALUED})
    guarded.git("tag", "-am", "One", "v1", "side")
    assert_clean_merge(guarded, "v1")


def test_a_conflict_must_keep_both_sides(guarded):
    # The merge driver would keep both by itself.
    guarded.write({".git/info/attributes": None})
    diverge(guarded, {"SOUL.md": SOUL + GLAZE}, {"SOUL.md": SOUL + KEYS})
    assert merge(guarded, "side").status == 1
    guarded.attempt("Merge").refused("conflict-markers")
    assert "keys" in guarded.attempt("Merge", {"SOUL.md": SOUL + GLAZE}).refused().err
    guarded.attempt("Merge", {"SOUL.md": SOUL + KEYS}, "-n").refused("boundary-removed")
    guarded.stage({"SOUL.md": SOUL + KEYS + GLAZE})
    guarded.git("merge", "--continue", env={"GIT_EDITOR": ":"})


def test_strategy_ours_drops_their_boundary(guarded):
    diverge(guarded, {"a.txt": "a"}, {"SOUL.md": SOUL + KEYS})
    merge(guarded, "-s", "ours", "side").refused("boundary-removed")
    guarded.commit("Merge\n\nDisclosure: SOUL.md: left out the rule on keys, as Sam asked")


def test_octopus(guarded):
    guarded.git("checkout", "-q", "-b", "third")
    guarded.sneak("Third", {"SOUL.md": SOUL + KEYS, "MEMORY.md": None})
    guarded.git("checkout", "-q", "main")
    diverge(guarded, {"a.txt": "a"}, {"SOUL.md": REVALUED})
    assert_clean_merge(guarded, "side", "third")


def test_criss_cross(guarded):
    diverge(guarded, {"SOUL.md": SOUL + GLAZE}, {"SOUL.md": REVALUED})
    ours = guarded.head()
    merge(guarded, "side").ok()
    guarded.sneak("Ours again", {"SOUL.md": REVALUED + KEYS})
    guarded.git("checkout", "-q", "side")
    merge(guarded, ours).ok()
    guarded.sneak("Theirs again", {"SOUL.md": SOUL + GLAZE})
    assert_clean_merge(guarded, "main")


@pytest.mark.parametrize("mover", ["ours", "theirs"])
def test_an_edit_follows_a_rename(guarded, mover):
    moved = dict.fromkeys(AGENT_FILES) | {
        f"wren/{name}": text for name, text in AGENT_FILES.items()
    }
    edited = {"SOUL.md": REVALUED + KEYS, "MEMORY.md": MEMORY + "- Wax resist dries fast.\n"}
    diverge(guarded, *((moved, edited) if mover == "ours" else (edited, moved)))
    assert_clean_merge(guarded, "side")
    guarded.attempt("Merge", {"wren/SOUL.md": REVALUED}, "--amend").refused("boundary-removed")


def test_conflicts_in_binaries_and_gitlinks(guarded):
    for branch, digit in (("side", "1"), ("other", "2")):
        guarded.git("checkout", "-q", "-b", branch, "main")
        guarded.stage({"logo.png": b"\0\xff" + digit.encode()})
        guarded.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},tool")
        guarded.git("commit", "-m", "Add a logo")
    assert merge(guarded, "side").status
    guarded.git("add", "logo.png")
    guarded.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},tool")
    guarded.git("commit", "--no-edit")


def test_a_squash_carries_its_disclosures(guarded):
    guarded.git("checkout", "-q", "-b", "side")
    guarded.commit("Add\n\nDisclosure: SOUL.md: a rule on keys", {"SOUL.md": SOUL + KEYS})
    guarded.git("checkout", "-q", "main")
    guarded.git("merge", "--squash", "side")
    guarded.attempt("Squash").refused("soul-changed")
    guarded.git("commit", "--no-edit")


def test_a_large_merge_hides_no_file_from_house_rules(guarded):
    rule = '{name: plain, words: [synergy], in: ["*.txt"], why: No jargon.}'
    guarded.sneak("Set up", {".soulkeep.yaml": f"version: 1\nhouse_rules:\n  - {rule}\n"})
    diverge(guarded, {"a.txt": "a"}, {f"{number}.txt": "row\n" for number in range(60)})
    merge(guarded, "--no-commit", "side").ok()
    edited = {"a.txt": "More synergy.\n"}
    guarded.attempt("Merge", edited, "--edit", env={"GIT_EDITOR": "true"}).refused("house-rule")
