"""A command imports what it uses, and not what its siblings or its other options do."""

import re
import sys
from importlib.util import find_spec

import pytest

from harness import MEMORY

HEAVY = {"jinja2", "pygit2", "multiprocessing", "importlib.metadata", "asyncio", "numpy", "mcp"}
SHARED = {"entry", "main", "common", "places", "free_text", "refusals", "rules", "progress"}
# Modules of ours that each command must do without.
SPARED = {
    "status": "keep.syncing.sync keep.saving.save history.growth history.pull_request",
    "save": "keep.syncing.sync keep.proofs keep.settle history.replay report.hook_text",
    "init": "keep.server.install keep.setup.uninstall keep.setup.workflow",
    "verify": "keep.proofs.rerun report.sarif report.rule_text history.growth",
    "check": "history.replay report.verification report.rule_text",
    "note fired": "history.replay session.journal.focus session.journal.mood workspace.merging",
    "log": "keep.saving.save report.html",
    "score": "keep.saving.save history.growth",
    "task": "tasks.finish tasks.abandon history.replay",
}


@pytest.mark.parametrize("line", SPARED)
def test_what_a_command_imports(guarded, line):
    guarded.write({"MEMORY.md": MEMORY + "- The key is blue.\n"})
    result = guarded.run(sys.executable, "-X", "importtime", "-m", "soulkeep", *line.split()).ok()
    imported = set(re.findall(r"^import time:.*\| +(\S+)$", result.err, re.MULTILINE))
    ours = {name.removeprefix("soulkeep.") for name in imported if name.startswith("soulkeep.")}

    assert "git.repository" in ours
    assert all(find_spec(f"soulkeep.{name}") for name in SPARED[line].split())
    assert imported & HEAVY == set()
    assert ours & set(SPARED[line].split()) == set()
    # Python does not list the command's own module, which importlib loads.
    assert {name[4:] for name in ours if name.startswith("cli.")} <= SHARED
