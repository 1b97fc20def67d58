"""A restore that is killed is finished by the next one."""

import sys

import pytest

from repos import AGENT_FILES, LOG, SOUL

# Runs the real command, and kills it just after the named step.
KILLED_AFTER = """
import importlib, os, sys
from soulkeep.cli.entry import main

module, name = importlib.import_module("soulkeep.operations.restore." + sys.argv[1]), sys.argv[2]
step = getattr(module, name)
setattr(module, name, lambda *arguments: (step(*arguments), os.kill(os.getpid(), 9)))
sys.argv[1:] = ["restore"]
main()
"""


@pytest.mark.parametrize("step", ["run unstage", "replacing replace_file", "run commit"])
def test_the_next_run_finishes_the_job(guarded, step):
    addition = "\n## Tastes\n\nI enjoy a good pun.\n"
    cut = SOUL.replace("- Customer addresses stay private.\n", "")
    guarded.sneak("Tidy", {"SOUL.md": cut})
    guarded.stage({LOG: "# 2026-03-02\n\n- Swept the studio.\n"})
    guarded.write({"SOUL.md": cut + addition})
    assert guarded.run(sys.executable, "-c", KILLED_AFTER, *step.split()).status == -9
    guarded.soulkeep("restore").ok()
    assert guarded.read("SOUL.md") == SOUL + addition
    assert guarded.read(LOG) == AGENT_FILES[LOG] + "- Swept the studio.\n"
    assert guarded.run("git", "status", "--short").out == " M SOUL.md\n"
    assert guarded.open_rules() == []


def test_a_commit_that_another_hook_refuses_is_made_later(lived_in):
    lived_in.commit("Nightly", {"SOUL.md": None})
    hook = lived_in.path / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\necho not today; exit 1\n")
    hook.chmod(0o755)
    result = lived_in.soulkeep("restore")
    assert result.status == 1 and "not today" in result.out
    hook.unlink()
    lived_in.soulkeep("restore").ok()
    assert lived_in.git("show", "HEAD:SOUL.md") == SOUL.strip()
