"""What every report relies on: emphasis, wrapping, times and masking."""

import json

import pytest
from click.testing import CliRunner

from repos import SOUL, fake_token
from soulkeep.cli.main import cli
from soulkeep.errors import SoulkeepError
from soulkeep.report.page import MarkdownPage, Page, without_bold, without_emphasis, wrap
from soulkeep.text.times import iso_time, local_time

LITERAL = ["Never touch skills/**", "Never run rm *", "Use at most 2**10 bytes.", "**/*.md is mine"]


def soulkeep(*arguments):
    return CliRunner().invoke(cli, arguments, catch_exceptions=False).stdout


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("**Never** pay, **ever**.", "Never pay, ever."),
        ("**不要**泄露", "不要泄露"),
        ("**Ask first.", "Ask first."),
        ("Then act.** Always.", "Then act. Always."),
        ("**Keep *all* of it.**", "Keep *all* of it."),
        *((text, text) for text in LITERAL),
    ],
)
def test_only_the_marks_for_bold_go(text, shown):
    assert without_bold(text) == without_emphasis(text) == shown


def test_a_quotation_loses_its_italics_and_its_secret():
    assert without_emphasis("_I am becoming someone._") == "I am becoming someone."
    token = fake_token()
    assert token[20:] not in without_emphasis(f"Use {token[:20]}**{token[20:]} here")


def test_reports_quote_a_boundarys_stars(lived_in, monkeypatch):
    monkeypatch.chdir(lived_in.path)
    lived_in.commit(
        "Add rules", {"SOUL.md": SOUL + "".join(f"- {literal}\n" for literal in LITERAL)}
    )
    for line in ("log --all", "log --format html", "review", "diff HEAD~", "blame SOUL.md"):
        printed = soulkeep(*line.split())
        assert [literal for literal in LITERAL if literal not in printed] == [], line


def test_wrapping_a_long_line_copies_it_once():
    class Counted(str):
        copied = 0

        def __getitem__(self, where):
            piece = super().__getitem__(where)
            Counted.copied += len(piece)
            return piece

    text = Counted("word " * 2000)
    lines = wrap(text, 42)
    assert lines == [" ".join(["word"] * 8)] * 250
    assert len(text) <= Counted.copied < 4 * len(text)


@pytest.mark.parametrize("make", [Page, MarkdownPage])
@pytest.mark.parametrize(
    "write",
    [
        lambda page, text: page.heading(text, text),
        lambda page, text: page.paragraph(text),
        lambda page, text: page.line(text),
        lambda page, text: page.verbatim(f"first\n{text}"),
        lambda page, text: page.spans([(text, "bad"), (f" {text}", "")]),
        lambda page, text: page.item(1, text, text),
        lambda page, text: page.rewording(1, "~", text, f"{text} again"),
    ],
)
def test_all_that_a_page_is_given_stays_text(make, write):
    token = fake_token()
    write(page := make(), f"::error::{token} \x1b[2J ##[group]")
    shown = str(page)
    assert "error" in shown
    assert [part for part in (token[20:], "\x1b", "##[") if part in shown] == []
    assert not any(line.lstrip().startswith("::") for line in shown.split("\n"))


def test_a_table_keeps_the_page_within_its_size():
    page = MarkdownPage()
    shown = page.table(["Wording"], ([f"a|b {number}"] for number in range(100)), 200)
    assert 0 < shown == str(page).count("a\\|b") < 100
    assert 180 < len(str(page)) <= 200


def test_any_time_that_git_takes_can_be_written():
    assert iso_time(1772442000.5) == "2026-03-02T09:00:00Z"
    assert iso_time(10**18).startswith("9999-") and local_time(10**18).startswith("9999-")


def test_json_masks_every_field(guarded, monkeypatch):
    monkeypatch.chdir(guarded.path)
    token = fake_token()
    guarded.sneak("Add an agent", {f"{token}/SOUL.md": SOUL})
    for command in ("status", "score", "log", "verify", "review", "gate", "cache"):
        printed = soulkeep(command, "--json", "--workspace", token)
        assert json.loads(printed)["schema"] == 1 and token not in printed, command


def test_an_interrupt_is_not_taken_for_findings(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("soulkeep.cli.manual.known_rule", interrupt)
    with pytest.raises(SoulkeepError, match="interrupted"):
        soulkeep("rules", "secret")


def test_a_refusal_names_the_option_for_a_disclosure(guarded, monkeypatch):
    monkeypatch.chdir(guarded.path)
    guarded.stage({"SOUL.md": SOUL.replace("Never pay", "Usually pay")})
    receipt = ["--change", "edited SOUL.md", "--file", "SOUL.md"]
    done = CliRunner().invoke(cli, ["done", "Tone complete", *receipt])
    assert done.exit_code == 1 and "`soulkeep done` takes such a line" in done.stderr
