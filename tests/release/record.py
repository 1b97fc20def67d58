"""Records what a release does: `python tests/release/record.py PATH/TO/soulkeep NAME...`.

A NAME is a story's, `options`, `mcp` or `stored`. See README.md before replacing a recording.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from release import golden, interface, stored_stories
from release.sandbox import Sandbox
from release.stories import STORIES


def record(program, name, root):
    if name in STORIES:
        transcript = golden.Transcript(root, program)
        STORIES[name](transcript)
        golden.store(name, transcript.recording())
        return
    sandbox = Sandbox(root, program)
    if name == "options":
        golden.store(name, interface.commands(sandbox))
    elif name == "mcp":
        sandbox.begin()
        golden.store(name, interface.mcp_tools(sandbox))
    else:
        stored_stories.record(sandbox)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("soulkeep", type=Path, help="the release's program, in its own venv")
    parser.add_argument("names", nargs="+", choices=[*STORIES, "options", "mcp", "stored"])
    arguments = parser.parse_args()
    for name in arguments.names:
        with tempfile.TemporaryDirectory() as folder:
            record(arguments.soulkeep.absolute(), name, Path(folder))
