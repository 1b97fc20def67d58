"""The demo's stage. test_project.py plays the whole story, and compares it with the README."""

from click.testing import CliRunner

from soulkeep.cli import demo
from soulkeep.errors import SoulkeepError


def play(monkeypatch, scene, *arguments):
    monkeypatch.setattr(demo, "SCENES", (demo.SCENES[0], scene))
    return CliRunner().invoke(demo.demo_command, [str(word) for word in arguments])


def test_a_commit_that_should_have_been_refused_ends_the_demo(monkeypatch):
    harmless = demo.Scene(1, "git commit -m Note", {demo.LOG: "- Swept.\n"}, "Refused.", status=1)
    result = play(monkeypatch, harmless)
    assert isinstance(result.exception, SoulkeepError)
    assert "exited with 0, not 1" in str(result.exception) and "Refused." not in result.output


def test_it_keeps_its_folder_and_page_whatever_the_environment_says(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "other"))
    monkeypatch.setenv("SOULKEEP_SHARED", "1")
    result = play(monkeypatch, demo.Scene(1, "soulkeep boot", {}, ""), "wren", "--html", "page")
    assert result.exit_code == 0 and "nine hours to cool" in result.output
    assert (tmp_path / "wren" / ".git").is_dir() and not (tmp_path / "other").exists()
    assert "Wren" in (tmp_path / "page").read_text(encoding="utf-8")
