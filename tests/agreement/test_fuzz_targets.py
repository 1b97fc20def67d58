"""The fuzzers run outside CI. Their targets are kept working by running each on its seeds."""

import sys

from repos import PROJECT


def test_every_target_passes_on_its_seeds(folder):
    result = folder.run(sys.executable, PROJECT / "benchmarks/fuzz/run.py", "--seeds-only").ok()
    targets = {path.stem for path in (PROJECT / "benchmarks/fuzz/targets").glob("*.py")}
    assert {line.partition(":")[0] for line in result.out.splitlines()} == targets
