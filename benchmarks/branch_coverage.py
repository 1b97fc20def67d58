"""Branch coverage of the tests, with the commands and hooks that they start.

    python benchmarks/branch_coverage.py [PYTEST ARGUMENTS]

Tests seal their environment and hooks start with `-I -S`, so coverage.py's own ways into a
subprocess reach neither. The tests run in a throwaway environment whose `python` traces itself.
The data is left in .coverage, for `coverage report -m` or `coverage html`.
"""

import marshal
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import coverage
import coverage.tracer

PROJECT = Path(__file__).resolve().parent.parent
# A start with `-X importtime` is there to count imports, so it is left as it is. sh adds PWD.
TRACING_PYTHON = """\
#!/bin/sh
unset PWD
[ "$1 $2" = "-I -S" ] && [ "$3" != -X ] && shift 2 && exec {python} -I -S -c {start} "$@"
exec {python} "$@"
"""


def new_environment(folder, project):
    """Make a Python with our libraries and the source of `project`. Returns it and its site."""
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    (site / "paths.pth").write_text(f"{project / 'src'}\n{sysconfig.get_path('purelib')}\n")
    python = folder / "bin" / "python"
    command = Path(sys.executable).with_name("soulkeep")
    copy = Path(shutil.copy(command, python.parent))
    copy.write_text(f"#!{python}\n" + command.read_text().partition("\n")[2])
    return python, site


def traced_tests(folder, project, arguments):
    """Run pytest, traced, in a new environment in `folder`. Returns its exit status."""
    python, site = new_environment(folder, project)
    shutil.copy(Path(__file__).with_name("coverage_tracer.py"), site)
    (folder / "records").mkdir()
    wrapper = python.with_name("python-traced")
    places = coverage.tracer.__file__, project / "src", folder / "records", wrapper
    start = f"import coverage_tracer as t; hasattr(t, 'save') or t.start{tuple(map(str, places))}"
    (site / "trace.pth").write_text(start + "\n")
    bare = f"import sys; sys.path.append({str(site)!r}); {start}; sys.path.pop(); t.run_script()"
    wrapper.write_text(
        TRACING_PYTHON.format(python=shlex.quote(str(python)), start=shlex.quote(bare))
    )
    wrapper.chmod(0o755)
    plugin = "-p", "coverage_tracer", "-W", "ignore::pytest.PytestAssertRewriteWarning"
    return subprocess.call([python, "-m", "pytest", "-q", *plugin, *arguments], cwd=project)


def records(folder):
    """What `traced_tests` left: for each process in turn, its end, its test, and its arcs."""
    for saved, path in sorted((path.stat().st_mtime, path) for path in folder.glob("records/*")):
        with suppress(EOFError):  # Cut short by a test that kills the process.
            yield saved, *marshal.loads(path.read_bytes())


def unpack(arc):
    """The two line numbers that the C tracer packs into one. Entries and exits are negative."""
    first, second = arc & 0xFFFFFFF, arc >> 28 & 0xFFFFFFF
    return -first if arc >> 56 & 1 else first, -second if arc >> 57 & 1 else second


def main():
    seen = defaultdict(set)
    with tempfile.TemporaryDirectory() as scratch:
        status = traced_tests(Path(scratch), PROJECT, sys.argv[1:])
        for *_, files in records(Path(scratch)):
            for name, arcs in files.items():
                seen[name] |= arcs
    measured = coverage.Coverage(PROJECT / ".coverage", config_file=PROJECT / "pyproject.toml")
    measured.erase()
    sources = map(str, PROJECT.glob("src/**/*.py"))
    measured.get_data().add_arcs({name: set(map(unpack, seen[name])) for name in sources})
    measured.get_data().touch_files(map(str, PROJECT.glob("src/**/*.py")))
    measured.report()
    return status


if __name__ == "__main__":
    sys.exit(main())
