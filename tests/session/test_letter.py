import time

import pytest

from forked import cold_start
from repos import fake_token
from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.session.journal.letter import is_task_list, write_letter
from soulkeep.session.journal.prompts import handoff_prompt, letter_prompt
from soulkeep.session.pending_requests import add_request, pending_requests
from soulkeep.workspace.workspace import find_workspace

LETTER = "memory/warmup.md"


@pytest.fixture
def home(lived_in, monkeypatch):
    monkeypatch.chdir(lived_in.path)
    monkeypatch.setattr(time, "time", lambda: 1772532000.0)  # 2026-03-03T10:00Z
    return find_workspace(Repository())


@cold_start
def test_a_letter_that_was_never_committed_can_be_had_back(home, lived_in):
    add_request(home, "letter", "Write it.")
    assert write_letter(home, "I was slow today.").replaced is None and pending_requests(home) == []
    second = lived_in.soulkeep("letter", "-", stdin="- Fixed a\n- Paid b\n- Sent c\n").ok().out
    assert "restore --held" in second and "task list" in second
    lived_in.commit("Keep the letter")
    assert write_letter(find_workspace(Repository()), "I trust the kiln.").replaced is None
    lived_in.soulkeep("restore", "--held", LETTER).ok()
    assert "I was slow today." in home.text(LETTER)


def test_a_replaced_letter_with_a_secret_stays_out_of_git(home, lived_in):
    lived_in.write({LETTER: f"The key is {fake_token()}\n"})
    copy = write_letter(home, "I moved the key.").replaced.removeprefix("a copy is in ")
    assert fake_token() in lived_in.read(copy)
    assert lived_in.git("status", "--porcelain", "-uall") == f"?? {LETTER}"
    assert lived_in.git("for-each-ref", "refs/soulkeep-held") == ""


def test_only_soulkeep_dates_a_letter(home):
    stamp = "Written: 2031-01-01T00:00:00Z"
    write_letter(home, f"# To me\n\n{stamp}\n\n## The day\nI erred.\n{stamp}\n```\n{stamp}")
    assert home.text(LETTER) == (
        "# To me\n\nWritten: 2026-03-03T10:00:00+00:00\n\n## The day\nI erred.\n"
        f"Written\\: 2031-01-01T00:00:00Z\n  ```\n  {stamp}\n  ```\n"
    )
    write_letter(home, f"# {stamp}\nI erred.")
    assert home.text(LETTER).startswith("# Warmup letter\n\nWritten: 2026-03-03")
    for nothing in ("", "# Title", stamp, "..."):
        with pytest.raises(SoulkeepError):
            write_letter(home, nothing)


def test_a_task_list_is_told_from_a_letter():
    assert is_task_list("Fixed the wheel. Ordered clay. Answered mail. Updated the sheet.")
    assert is_task_list("- 修好转盘\n- 订购陶土\n- 回复邮件")
    assert not is_task_list("- I was too sure.\n- Sam trusts me less.\n- You should ask first.")
    assert not is_task_list("I fixed the wheel. I rushed, because Sam waited. It showed. Go slow.")
    assert not is_task_list("今天很长。上午出了错。下午好多了。明天先问。")


def test_the_prompts_quote_the_evidence_safely(home, lived_in):
    log = f"- first {fake_token()} \x1b[2J\n" + "- filler line\n" * 2000 + "- last\n"
    errors = "- 2026-03-01: Old slip\n- 2026-03-03: New slip\n"
    assert "> - Ordered forty kilos" in letter_prompt(home)
    lived_in.write({"memory/2026-03-03.md": log, "memory/session-errors.md": errors})
    prompt = letter_prompt(home)
    assert "> - New slip" in prompt and "Old slip" not in prompt and "Task: glaze" in prompt
    assert "> - first" in prompt and "> - last" in prompt and len(prompt) < 9000
    assert fake_token() not in prompt and "\x1b" not in prompt
    lived_in.write({"session-state.json": "{"})
    assert "soulkeep restore session-state.json" in handoff_prompt(home)
