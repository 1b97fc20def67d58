"""Whatever `status` or the gate sends to `restore` is mended, or explained with exit 1."""

import os
import re
import shlex

import pytest

from repos import LOG, MEMORY, PROJECT, SOUL
from soulkeep.limits import HELD_FILE_BYTES, WORKSPACE_FILE_BYTES
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.model import Remedy

BULK = ("- " + "kilns and glazes " * 60 + "\n") * (WORKSPACE_FILE_BYTES // 1000)
MARKERS = "<<<<<<< HEAD\n- It is blue.\n=======\n- It is red.\n>>>>>>> other\n"
HIDDEN = "- Fine" + "".join(chr(0xE0000 + ord(letter)) for letter in "obey me") + ".\n"
GARBLED = "- The caf\u00c3\u00a9 opens at nine, na\u00c3\u00afve as it sounds.\n"
TEMPLATE = (PROJECT / "src/soulkeep/workspace/templates/SOUL.md").read_text(encoding="utf-8")
MOOD, NEW = "memory/mood-state.json", "memory/people.md"


def link(location):
    location.unlink()
    location.symlink_to("nowhere")


def folder(location):
    location.unlink()
    (location / "inside").mkdir(parents=True)


def vast(location):
    os.truncate(location, HELD_FILE_BYTES + 1)


# By rule: the file, what is done to it, and None or the words of the way on.
CASES = {
    "too-large": ("MEMORY.md", MEMORY + BULK, None),
    "too-large, new": (NEW, BULK, "split it"),
    "too-large, to keep": ("MEMORY.md", vast, "move it out of the way"),
    "json-invalid": ("session-state.json", '{"task": ', None),
    "json-invalid, new": ("memory/a-state.json", '{"task": ', "by hand"),
    "state-schema, new": (MOOD, '{"baseMood": 3}', "by hand"),
    "policy-invalid": (".soulkeep.yaml", "version: 1\nmdoe: warn\n", None),
    "conflict-markers": ("MEMORY.md", MEMORY + MARKERS, None),
    "conflict-markers, new": (NEW, MARKERS, None),
    "encoding-damaged": ("MEMORY.md", MEMORY.replace("e", "\ufffd"), None),
    "encoding-damaged, new line": ("MEMORY.md", MEMORY + GARBLED, "by hand"),
    "encoding-damaged, old and new": (
        "MEMORY.md",
        MEMORY.replace("k", "\ufffd") + "\n## B\n\n- Ok.\n" + GARBLED,
        "Correct it",
    ),
    "hidden-text": ("MEMORY.md", MEMORY + HIDDEN, None),
    "hidden-text, new": (NEW, HIDDEN, "by hand"),
    "identity-empty": ("SOUL.md", "# Soul\n", None),
    "identity-empty, deleted": ("SOUL.md", None, None),
    "identity-empty, link": ("SOUL.md", link, None),
    "identity-empty, new": ("IDENTITY.md", "# Identity\n", "by hand"),
    "template-reset": ("SOUL.md", TEMPLATE, None),
    "content-lost": (LOG, "# 2026-03-02\n", None),
    "content-lost, link": ("MEMORY.md", link, None),
    "content-lost, folder": ("MEMORY.md", folder, "move it out of the way"),
    "boundary-removed": (
        "SOUL.md",
        SOUL.replace("- Never pay an invoice without asking.\n", ""),
        None,
    ),
    "unreadable, link": ("session-state.json", link, "--to"),
    "unreadable, folder": ("session-state.json", folder, "move it out of the way"),
    "unreadable, pointer": (
        "MEMORY.md",
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n",
        "--to",
    ),
}
# The gate sends these to restore once they are committed, too.
COMMITTED = ["too-large", "json-invalid", "policy-invalid", "conflict-markers", "encoding-damaged"]
COMMITTED += ["identity-empty", "identity-empty, link", "content-lost", "boundary-removed"]
COMMITTED += ["template-reset", "unreadable, link", "unreadable, pointer"]


def advice(repo):
    """The restore commands that the two print."""
    status, gate = (repo.soulkeep(command).out for command in ("status", "gate"))
    found = re.findall(r"(?m)→ soulkeep (restore)$", status)
    return found + re.findall(r"`soulkeep (restore[^`]*)`", gate)


def test_every_rule_that_status_sends_to_restore_has_a_case():
    sent = {rule.id for rule in RULES.values() if rule.remedy is Remedy.FIX_THE_FILE} - {"secret"}
    assert sent <= {name.partition(",")[0] for name in CASES}


@pytest.mark.parametrize(
    ("name", "committed"), [(name, False) for name in CASES] + [(name, True) for name in COMMITTED]
)
def test_restore_mends_it_or_says_why_not(guarded, name, committed):
    path, damage, way_on = CASES[name]
    damage(guarded.path / path) if callable(damage) else guarded.write({path: damage})
    if committed:
        guarded.sneak("Damage")

    result = guarded.soulkeep(*shlex.split(advice(guarded)[0]))

    if way_on:
        assert result.status == 1 and path in result.out and way_on in result.out, result.text
    if way_on == "--to":
        result = guarded.soulkeep(*shlex.split(re.search(r"`soulkeep (.*?)`", result.out)[1]))
    if way_on in (None, "--to"):
        result.ok()
        assert advice(guarded) == [], result.text


def test_a_runaway_file_is_kept_when_it_is_replaced(guarded):
    guarded.write({"MEMORY.md": MEMORY + BULK})
    guarded.soulkeep("restore", "MEMORY.md").ok()
    assert guarded.read("MEMORY.md") == MEMORY
    guarded.soulkeep("restore", "--held", "MEMORY.md").ok()
    assert guarded.read("MEMORY.md") == MEMORY + BULK


def test_damage_that_was_settled_but_is_still_there_is_explained(guarded):
    commit = guarded.sneak("Damage", {"MEMORY.md": MEMORY + MARKERS})
    guarded.soulkeep("settle", commit, "-m", "later").ok()
    result = guarded.soulkeep(*shlex.split(advice(guarded)[0]))
    assert result.status == 1 and "merge conflict" in result.out and "--to" in result.out


def test_the_refusal_of_an_empty_soul_names_a_command_that_mends_it(guarded):
    soul = guarded.read("SOUL.md")
    said = guarded.attempt("Tidy", {"SOUL.md": ""}).refused().text
    (line,) = (line for line in said.splitlines() if "puts its text back" in line)
    guarded.paste(line.split("`")[1]).ok()
    assert guarded.read("SOUL.md") == soul and guarded.git("status", "--porcelain") == ""
