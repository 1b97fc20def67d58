"""A rule is one file and one line, and no other package lists rules."""

import shutil
import sys
from pathlib import Path

import soulkeep
from repos import PROJECT

RULE = """\
from soulkeep.rules.model import Example, Harm, Problem, Remedy, Rule


def check(change):
    for edit in change.edits:
        if "!!!" in edit.added_text:
            yield Problem(edit.path, None, "shouts")


SHOUTING = Rule(
    "shouting", Remedy.DISCLOSE, Harm.CLUTTER, "shouts in a file", "It is tiring.", check,
    {}, Example({"MEMORY.md": "Now!!!"}), Example({"MEMORY.md": "Now."}),
)
"""
LINE = "from soulkeep.rules.shouting import SHOUTING"
LOUD = {"memory/kiln.md": "- Mind the kiln!!!\n"}


def test_a_new_rule_is_one_file_and_one_line(guarded, tmp_path):
    package = tmp_path / "installed/soulkeep"
    shutil.copytree(Path(soulkeep.__file__).parent, package)
    shutil.copytree(PROJECT / "githooks", package / "githooks")
    (package / "rules/shouting.py").write_text(RULE)
    catalogue = package / "rules/catalogue.py"
    catalogue.write_text(catalogue.read_text().replace("\nRULES |=", f"{LINE}\n\nRULES |="))

    def command(*words):
        variables = {"PYTHONPATH": str(package.parent)}
        return guarded.run(sys.executable, "-m", "soulkeep", *words, env=variables).ok()

    def set_to_warn(rule):
        policy = {".soulkeep.yaml": f"version: 1\nrules:\n  {rule}: warning\n"}
        return guarded.attempt("Relax\n\nDisclosure: .soulkeep.yaml: as Sam asked", policy)

    assert "shouts in a file" in command("rules").out
    command("init")
    refusal = guarded.attempt("Note the kiln", LOUD).refused("shouting").text
    assert "Disclosure: memory/kiln.md" in refusal
    guarded.git("reset", "-q", "--hard")
    assert "Did you mean `shouting`?" in set_to_warn("shoutng").refused("policy-invalid").text
    set_to_warn("shouting").ok()
    assert "warning [shouting]" in guarded.attempt("Note the kiln", LOUD).ok().text
