"""A disclosure says something, and reports show what really changed beside it."""

import pytest

from repos import LOG
from soulkeep.rules.message import Message

NO_REASONS = [
    *("x", "xxx", "...", "ok", "n/a", "TBD", "todo", "asdf", "foo bar", "test", "123", "Updated."),
    *("<what changed and why>", "what changed and why", "[reason]", "{why}", "see above"),
    *(
        "SOUL.md",
        "changed SOUL.md",
        "minor changes",
        "this is a test",
        "a b c",
        "更新",
        "修改",
        "обновление",
        "수정",
    ),
]
REASONS = [
    "typo",
    "as it was",
    "Mara asked for it",
    "no longer true",
    "v2 of the tone",
    "整理记忆",
    "по просьбе",
]


@pytest.mark.parametrize("reason", NO_REASONS + REASONS)
def test_only_a_reason_that_says_something_counts(reason):
    message = Message(f"Edit\n\nDisclosure: SOUL.md: {reason}")
    assert message.disclosure_of("SOUL.md") == (reason if reason in REASONS else None)


def test_the_hook_refuses_an_empty_reason_and_says_so(guarded):
    result = guarded.attempt(f"Tidy\n\nDisclosure: {LOG}: x", {LOG: None})
    assert "is no reason" in result.refused("content-lost").err


def test_reports_show_the_change_that_a_folders_reason_covers(guarded, tmp_path):
    base = guarded.head()
    guarded.commit("Tidy\n\nDisclosure: memory: fixed a typo", {LOG: None})
    guarded.soulkeep("log", "--format", "html", "--output", str(tmp_path / "page.html")).ok()
    texts = [
        guarded.soulkeep("review").out,
        guarded.soulkeep("review", f"{base}..HEAD").out,
        guarded.soulkeep("log").out,
        (tmp_path / "page.html").read_text(encoding="utf-8"),
    ]
    for text in texts:
        assert "fixed a typo" in text and "is deleted" in " ".join(text.split())
    (disclosure,) = guarded.soulkeep("review", "--json").json()["disclosures"]
    assert disclosure["change"].startswith("is deleted")
