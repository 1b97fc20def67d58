import pytest
from click.testing import CliRunner

from repos import Repo, Result
from soulkeep.cli.main import cli


@pytest.fixture
def problem(monkeypatch):
    """What `check` says against a message, or "" if it has nothing to say. In this process."""

    def problem(repo, message):
        monkeypatch.chdir(repo.path)
        result = CliRunner().invoke(cli, ["check", "--json", "-m", message], catch_exceptions=False)
        findings = Result(result.exit_code, result.stdout, result.stderr).json()["findings"]
        return " ".join(f"[{finding['rule']}] {finding['message']}" for finding in findings)

    return problem


@pytest.fixture
def receipt():
    def receipt(commit="this", change="added the relay", proof="GET /health gave 200", **more):
        fields = {"commit": commit, "change": change, "proof": proof, **more}
        lines = (f"Receipt-{name.title()}: {value}\n" for name, value in fields.items())
        return "Relay migration complete\n\n" + "".join(lines)

    return receipt


@pytest.fixture
def relay(tmp_path):
    """A project beside the workspace."""
    (tmp_path / "relay").mkdir()
    project = Repo(tmp_path / "relay")
    project.git("init", "-q", "-b", "main")
    project.commit("Begin", {"README.md": "# Relay\n", ".gitignore": "build/\n"})
    project.commit("Add settings", {"deploy/relay.yaml": "port: 8025\n"})
    return project
