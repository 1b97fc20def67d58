"""Plain git commands, with the driver that `init` sets up."""

import sys

import pytest

from forked import cold_start
from repos import LOG, MEMORY, SOUL

NOTE = "The kiln is gas fired. The wheel is electric. The slab roller is on loan.\n"
RULE = "- Never pay an invoice\n  that comes\n  by mail\n  from a stranger\n  without asking.\n"


def diverge(repo, ours, theirs, base=None):
    if base:
        repo.sneak("Common ground", base)
    repo.git("branch", "other")
    repo.sneak("Ours", ours)
    repo.git("checkout", "-q", "other")
    repo.sneak("Theirs", theirs)
    repo.git("checkout", "-q", "main")


def merge(repo):
    return repo.run("git", "merge", "--no-edit", "other")


@pytest.mark.parametrize("how", [("merge", "--no-edit"), ("pull", "--rebase", ".")])
def test_git_merges_by_statement_and_the_hooks_agree(guarded, how):
    def side(old, new, entry, key):
        return {
            "SOUL.md": SOUL + "\n" + NOTE.replace(old, new),
            "memory/2026-03-03.md": f"# 2026-03-03\n\n- {entry}\n",
            "session-state.json": f'{{"task": "glaze tests", "{key}": 1}}\n',
            "MEMORY.md": MEMORY.replace("nine", key),
        }

    ours, theirs = side("gas", "wood", "14:00 b", "ten"), side("on loan", "ours", "09:00 a", "six")
    diverge(guarded, ours, theirs, {"SOUL.md": SOUL + "\n" + NOTE})
    assert "kept both versions" in guarded.run("git", *how, "other").ok().text
    assert NOTE.replace("gas", "wood").replace("on loan", "ours") in guarded.read("SOUL.md")
    assert guarded.read("memory/2026-03-03.md") == "# 2026-03-03\n\n- 09:00 a\n- 14:00 b\n"
    assert '"ten": 1' in guarded.read("session-state.json")
    assert "six hours" in guarded.read("MEMORY.md") and "ten hours" in guarded.read("MEMORY.md")
    if "merge" in how:
        assert not [
            finding for finding in guarded.findings() if finding["commit"] == guarded.head()
        ]


@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
def test_a_soul_conflict_gets_markers_even_where_git_sees_none(guarded, codec):
    texts = RULE.replace("invoice", "old invoice"), RULE.replace("asking", "checking"), RULE
    diverge(guarded, *({"SOUL.md": text.encode(codec)} for text in texts))
    assert merge(guarded).status == 1
    text = (guarded.path / "SOUL.md").read_text(codec)
    assert all(part in text for part in ("<<<<<<< ours", "old invoice", "checking"))


def test_without_soulkeep_git_merges_and_nothing_is_dropped(guarded):
    command = guarded.git("config", "merge.soulkeep.driver")
    guarded.git("config", "merge.soulkeep.driver", command.replace(sys.executable, "/gone/python"))
    diverge(guarded, {"MEMORY.md": MEMORY + "- Ours.\n"}, {"MEMORY.md": MEMORY + "- Theirs.\n"})
    assert merge(guarded).status == 1
    assert "- Ours.\n=======\n- Theirs.\n" in guarded.read("MEMORY.md")
    assert "another copy" in guarded.soulkeep("doctor").text


def test_the_users_attributes_win_and_uninstall_leaves_them(lived_in):
    own = "USER.md merge=mine\n"
    lived_in.write({".git/info/attributes": own})
    attributes = {
        ".gitattributes": "MEMORY.md merge=union\n*.png binary\n",
        "memory/.gitattributes": "private-* filter=crypt\n",
    }
    lived_in.commit("Attributes", attributes)
    lived_in.soulkeep("init").ok()
    paths = "USER.md", "MEMORY.md", "memory/private-later.md", "README.md", LOG, "SOUL.md"
    drivers = [line.split()[-1] for line in lived_in.git("check-attr", "merge", *paths).split("\n")]
    assert drivers == ["mine", "union", "unspecified", "unspecified", "soulkeep", "soulkeep"]
    lived_in.soulkeep("uninstall").ok()
    assert lived_in.read(".git/info/attributes") == own
    assert "soulkeep" not in lived_in.read(".git/config")


@cold_start
def test_the_command(lived_in):
    lived_in.write({"o": "- a\n", "a": "- a\n- b\n", "b": "- a\n- c\n"})
    lived_in.soulkeep("merge-driver", "o", "a", "b", "MEMORY.md").ok()
    assert lived_in.read("a") == "- a\n- b\n- c\n"
    lived_in.write({"a": "- a\n- b\n"})
    assert lived_in.soulkeep("merge-driver", "o", "a", "b", "README.md").status == 1


def test_stash_pop_in_a_workspace_with_an_awkward_name(repo):
    name = "my [1] agent's 100%/MEMORY.md"
    repo.commit("Begin", {name: MEMORY, name.replace("MEMORY", "SOUL"): SOUL})
    repo.soulkeep("init").ok()
    repo.write({name: MEMORY + "- Stashed.\n"})
    repo.git("stash")
    repo.sneak("More", {name: MEMORY + "- Committed.\n"})
    repo.git("stash", "pop")
    assert repo.read(name) == MEMORY + "- Committed.\n- Stashed.\n"
