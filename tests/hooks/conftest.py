import re
import shlex

import pytest


@pytest.fixture
def editor(tmp_path):
    """The environment for an editor that types a message above what git offers."""

    def typing(message):
        (tmp_path / "typed").write_text(message + "\n")
        typed = shlex.quote(str(tmp_path / "typed"))
        return {"GIT_EDITOR": f'f() {{ cat {typed} "$1" >"$1.new" && mv "$1.new" "$1"; }}; f'}

    return typing


@pytest.fixture
def python_starts(guarded, tmp_path):
    """Returns the import log of each Python that the hooks started since it was last called."""
    shared = guarded.path / ".git/hooks/soulkeep.sh"
    python = re.search("(?m)^python=(.*)", shared.read_text())[1]
    spy = tmp_path / "spy"
    spy.write_text(f'#!/bin/sh\nexec {python} -X importtime "$@" 2>"{tmp_path}/started.$$"\n')
    spy.chmod(0o755)
    shared.write_text(shared.read_text().replace(f"python={python}", f"python='{spy}'"))

    def collect():
        logs = {path: path.read_text() for path in tmp_path.glob("started.*")}
        for path in logs:
            path.unlink()
        return list(logs.values())

    return collect
