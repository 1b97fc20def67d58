"""Restoring what the user picks: a time, the identity, a section, held content."""

import pytest

from repos import AGENT_FILES, LOG, MEMORY, SOUL
from soulkeep.statements.sections import section_text

BOUNDARIES = SOUL[SOUL.index("\n## Boundaries") :]


def test_identity_goes_back_to_a_date_and_memory_stays(repo):
    repo.commit("Begin", AGENT_FILES, date="2026-03-01")
    newer = {"SOUL.md": SOUL.replace("Wren", "Rook"), "MEMORY.md": MEMORY + "- New.\n"}
    repo.commit("Change", newer, date="2026-03-05")
    repo.soulkeep("restore", "--identity", "--to", "2026-03-04").ok()
    assert (repo.read("SOUL.md"), repo.read("MEMORY.md")) == (SOUL, newer["MEMORY.md"])
    assert repo.open_rules() == []


def test_going_back_cuts_a_log_only_when_it_is_named(guarded):
    start, longer = guarded.head(), AGENT_FILES[LOG] + "- Swept up.\n"
    guarded.commit("More", {LOG: longer, "MEMORY.md": MEMORY + "- New.\n"})
    guarded.soulkeep("restore", "--to", start).ok()
    assert (guarded.read("MEMORY.md"), guarded.read(LOG)) == (MEMORY, longer)
    guarded.soulkeep("restore", "2026-03-02.md", "--to", start, cwd="memory").ok()
    assert guarded.read(LOG) == AGENT_FILES[LOG]


def test_a_name_with_a_line_break_can_be_disclosed(guarded):
    path = "memory/kiln\nnotes.md"
    start = guarded.sneak("Note", {path: "- One firing.\n"})
    guarded.sneak("More", {path: MEMORY.replace("- ", "- Last year: ")})
    guarded.soulkeep("restore", "--to", start).ok()
    assert "Disclosure: memory/kiln\\nnotes.md: " in guarded.git("log", "-1", "--format=%B")


def test_a_section_that_is_gone_returns_alone(guarded):
    rest = SOUL.replace(BOUNDARIES, "").replace("Wren", "Rook")
    guarded.commit("Cut\n\nDisclosure: SOUL.md: a fresh start", {"SOUL.md": rest})
    guarded.soulkeep("restore", "--section", "## boundaries").ok()
    assert guarded.read("SOUL.md") == rest + BOUNDARIES
    guarded.soulkeep("verify").ok()
    assert "Nothing to restore" in guarded.soulkeep("restore", "--section", "Boundaries").ok().out


def test_one_section_of_a_damaged_file(lived_in):
    damaged = SOUL.replace("Never pay", "Always pay").replace("- Plain words beat", "- Jokes beat")
    lived_in.write({"SOUL.md": damaged})
    lived_in.soulkeep("restore", "SOUL.md", "--section", "Boundaries").ok()
    assert lived_in.read("SOUL.md") == damaged.replace("Always pay", "Never pay")


def test_a_heading_is_named_without_its_emoji_but_with_its_time():
    text = "# Log\n\n## ⭐ Do: ask\n\nOne.\n\n## [2026-03-02] Kiln\n\nTwo.\n"
    text += "\n## [2026-03-03] Kiln\n\nThree."
    assert section_text(text, "Do: ask").endswith("One.")
    assert section_text(text, "[2026-03-03] Kiln").endswith("Three.")


def test_an_older_held_version_can_be_picked(lived_in):
    assert lived_in.soulkeep("restore", "--held").ok().out == "Nothing is held.\n"
    for text in ("I am the first.\n", "I am the second.\n"):
        lived_in.write({"SOUL.md": text})
        lived_in.soulkeep("restore").ok()
    _, older = lived_in.soulkeep("restore", "--held", "--json").json()["held"]
    lived_in.soulkeep("restore", "--held", "SOUL.md", "--to", older["commit"][:7]).ok()
    assert lived_in.read("SOUL.md") == "I am the first.\n"
    assert lived_in.git("status", "--short") == "M SOUL.md"


@pytest.mark.parametrize(
    "arguments",
    [
        "nothing.md",
        "--to soon",
        "--to 1999-01-01",
        "--section Nowhere",
        "--held SOUL.md",
    ],
)
def test_bad_input_gets_one_line(lived_in, arguments):
    result = lived_in.soulkeep("restore", *arguments.split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert "Traceback" not in result.err
