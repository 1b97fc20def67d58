import shlex
from pathlib import Path
from typing import NamedTuple

import pytest

MEMORY_CAP = 600 * 1024 * 1024


class Ran(NamedTuple):
    status: int
    text: str
    touched: str


@pytest.fixture
def run_all(tmp_path):
    script, record = Path(__file__).with_name("watched.py"), tmp_path / "touched"

    def run(repo, lines, watched=""):
        """By command line, each under the memory cap. What follows ` < ` is standard input."""
        results = {}
        for line in lines:
            words, _, stdin = line.partition(" < ")
            record.write_text("")
            done = repo.python(
                script, MEMORY_CAP, watched, record, *shlex.split(words), stdin=stdin
            )
            assert done.status in (0, 1, 2), (line, done.text)
            for sign in ("Traceback", "internal error", "Usage:", "MemoryError"):
                assert sign not in done.text, (line, done.text)
            results[line] = Ran(done.status, " ".join(done.text.split()), record.read_text())
        return results

    return run
