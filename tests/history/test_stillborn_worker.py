"""A worker that dies before it has read what it is to do."""

import subprocess
import sys

SCRIPT = """
import multiprocessing, os
from functools import partial
from soulkeep.history.replay import shared_results

if __name__ != "__main__":
    os._exit(1)
multiprocessing.set_start_method("spawn")
long_history = "x" * 2_000_000
print(*shared_results(5, 2, iter, partial(list, long_history), abs))
"""


def test_the_parent_does_the_work_of_a_spawned_worker_that_never_began(tmp_path):
    (tmp_path / "run.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, "run.py"], cwd=tmp_path, capture_output=True, timeout=30)
    assert (done.stdout, done.stderr) == (b"0 1 2 3 4\n", b"")
