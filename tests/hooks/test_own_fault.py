"""A fault of soulkeep's own in commit-msg, when pre-commit has left its work to that hook."""

import re
import shlex

import pytest

from repos import fake_token
from soulkeep.hooks import entry

FAULTY_ENTRY = f"""\
import runpy, sys
from pathlib import Path

sys.path.append(str(Path({entry.__file__!r}).parents[2]))
from soulkeep.rules.message import Message

Message.claim = property(lambda message: 1 / 0 if message.text else None)
runpy.run_path({entry.__file__!r}, run_name="__main__")
"""


@pytest.fixture
def faulty(guarded, tmp_path):
    """Looking for a claim in any message raises."""
    script = tmp_path / "entry.py"
    script.write_text(FAULTY_ENTRY, encoding="utf-8")
    shim = ".git/hooks/soulkeep.sh"
    line = f"entry={shlex.quote(str(script))}"
    guarded.write({shim: re.sub(r"(?m)^entry=.*", lambda _: line, guarded.read(shim))})
    return guarded


def test_a_secret_is_still_refused(faulty):
    faulty.attempt("Add a note", {"notes.txt": f"{fake_token()}\n"}).refused("secret")


def test_a_sound_commit_still_goes_through(faulty):
    done = faulty.attempt("Add a note", {"notes.txt": "Wedge the clay.\n"})
    assert done.status == 0 and "internal error" in done.text
