"""`--help` shows the everyday commands, and `help` all of them."""

import re

from click.testing import CliRunner

from soulkeep.cli.main import _MODULES, cli


def listed(line):
    return re.findall(r"(?m)^  ([a-z]+)  +[A-Z]", CliRunner().invoke(cli, line).output)


def test_the_short_list_and_the_whole_one():
    assert "status" in listed("--help") and len(listed("--help")) <= 20
    assert sorted(listed("help")) == sorted(_MODULES.keys() - {"hook", "merge-driver"})
