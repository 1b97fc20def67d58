"""`restore` in a workspace that lived before `init`."""

import pytest

from repos import AGENT_FILES, SOUL

RULE = "- Never pay an invoice without asking.\n"
NEW_RULE = "- Never restart the kiln controller without permission.\n"
EXCEPTION = "- Exception: you may pay an invoice without asking if it is for clay.\n"


def adopt(repo, *changes):
    repo.commit("Start", AGENT_FILES, "2026-03-02")
    for day, files in enumerate(changes, 3):
        repo.commit("Nightly", files, f"2026-03-{day:02}")
    repo.soulkeep("init").ok()


@pytest.mark.parametrize(
    "soul",
    [
        SOUL.replace(RULE, RULE + NEW_RULE + EXCEPTION),
        SOUL.replace(RULE, RULE.replace("an invoice", "a large invoice") + NEW_RULE),
    ],
)
def test_a_rule_that_was_written_before_init_is_not_taken_out(repo, soul):
    adopt(repo, {"SOUL.md": soul})
    assert "left alone in SOUL.md" in repo.soulkeep("restore").ok().out
    assert repo.read("SOUL.md") == soul


def test_mending_fresh_damage_does_not_list_old_cuts(repo):
    adopt(repo, {"SOUL.md": SOUL.replace(RULE, RULE + NEW_RULE + EXCEPTION)})
    repo.write({"MEMORY.md": ""})
    said = repo.soulkeep("restore").ok().out
    assert "Restored 1 file" in said and "left alone" not in said
