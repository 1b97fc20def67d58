"""A command loads no heavy library that it does not use."""

import re
import sys

import pytest

from repos import MEMORY

HEAVY = {"jinja2", "pygit2", "multiprocessing", "importlib.metadata", "asyncio", "numpy", "mcp"}


@pytest.mark.parametrize("line", ["boot", "search key", "status", "save", "note fired", "log"])
def test_what_a_command_imports(guarded, line):
    guarded.write({"MEMORY.md": MEMORY + "- The key is blue.\n"})
    result = guarded.run(sys.executable, "-X", "importtime", "-m", "soulkeep", *line.split()).ok()
    imported = set(re.findall(r"^import time:.*\| +(\S+)$", result.err, re.MULTILINE))
    assert "soulkeep.git.repository" in imported
    assert imported & HEAVY == set()
