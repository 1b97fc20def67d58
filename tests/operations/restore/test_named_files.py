"""Refusals say `soulkeep restore FILE`. That must not undo what was done on purpose long ago."""

from repos import AGENTS, SOUL


def test_naming_a_file_with_new_damage_leaves_edits_from_before_init(repo):
    repo.commit("Begin", {"SOUL.md": SOUL, "AGENTS.md": AGENTS}, date="2026-01-05")
    meant = {
        "SOUL.md": SOUL.replace("small pottery studio", "large pottery studio"),
        "AGENTS.md": AGENTS.replace("- Never delete a customer's order.\n", "- Never swear.\n"),
    }
    repo.commit("The studio has grown", meant, date="2026-01-06")
    repo.commit("Note", {"notes.txt": "Spring.\n"}, date="2026-03-02")
    repo.soulkeep("init").ok()
    head = repo.head()

    repo.write({"SOUL.md": "", "AGENTS.md": None})
    repo.soulkeep("restore", *meant).ok()
    repo.soulkeep("restore", "SOUL.md").ok()

    assert {name: repo.read(name) for name in meant} == meant
    assert repo.head() == head
