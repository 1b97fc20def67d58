"""What git ignores reaches no commit, report or shared session, by a link or by a quotation."""

from datetime import date

import pytest

PRIVATE = "Sam sees the cardiologist on Friday"


def link(repo, name, target, text):
    repo.write({".gitignore": repo.read(".gitignore") + "/private/\n", target: text})
    (repo.path / name).unlink(missing_ok=True)
    (repo.path / name).symlink_to("../" * name.count("/") + target)
    repo.sneak("Link")


@pytest.mark.parametrize("name", ["personality.md", "IDENTITY.md"])
@pytest.mark.parametrize("target", ["private/diary.md", "USER.md"])
def test_a_shared_boot_follows_no_link_to_private_text(guarded, name, target):
    link(guarded, name, target, f"- {PRIVATE}.\n")
    assert PRIVATE not in guarded.soulkeep("boot", "--shared").text
    assert PRIVATE in guarded.soulkeep("boot").out
    assert PRIVATE not in guarded.soulkeep("boot", "--shared").text


def test_a_voice_that_is_kept_out_of_git_is_still_shared(guarded):
    link(guarded, "personality.md", "private/personality.md", "- I hum while I count.\n")
    assert "I hum while I count" in guarded.soulkeep("boot", "--shared").out


def test_ignored_settings_are_neither_read_nor_written_as_a_letter(guarded):
    link(guarded, "memory/warmup.md", ".env", f"REMINDER={PRIVATE}\n")
    for command in (["boot"], ["letter"], ["search", "Friday"]):
        assert PRIVATE not in guarded.soulkeep(*command).text
    assert "is a link" in guarded.soulkeep("letter", "We had a calm day.").err
    assert guarded.read(".env") == f"REMINDER={PRIVATE}\n"


@pytest.mark.parametrize("linked", [False, True])
def test_no_commit_or_report_quotes_ignored_corrections(guarded, tmp_path, linked):
    text = f"- {date.today()}: I forgot that {PRIVATE}.\n" * 3
    if linked:
        link(guarded, "memory/session-errors.md", "private/diary.md", text)
    else:
        ignored = guarded.read(".gitignore") + "session-errors.md\n"
        guarded.sneak("Ignore", {".gitignore": ignored, "memory/session-errors.md": text})

    assert "I was corrected" in guarded.soulkeep("audit").ok().out
    guarded.soulkeep("save").ok()
    assert "weekly-audit" in guarded.git("ls-files")
    assert "cardiologist" not in guarded.git("log", "--all", "-p")
    guarded.soulkeep("log", "-o", tmp_path / "report.html").ok()
    assert "cardiologist" not in (tmp_path / "report.html").read_text(encoding="utf-8")
