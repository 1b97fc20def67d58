"""Every command does its work in a new Python, where no earlier import can hide a missing one."""

import json
import os
import re
import shlex

import click
import pytest

from forked import cold_start
from repos import LOG, MEMORY, SOUL, Repo, fake_token, ssh_key
from soulkeep.cli.main import _MODULES, cli

# Each command must exit 0. A dictionary writes files.
STORIES = {
    "setting up": [
        "init",
        "connect claude",
        "schedule install --with cron",
        "schedule list",
        "schedule run cache",
        "schedule remove",
        "mcp",
        "doctor",
        "disconnect",
        "uninstall",
    ],
    "keeping": [
        {"MEMORY.md": MEMORY + "- The key is blue.\n"},
        "check -m Remember",
        "hook pre-commit",
        "status",
        "diff",
        "save",
        "sync",
        "log",
        "blame SOUL.md",
        "review",
        "score",
        "verify",
        {"SOUL.md": ""},
        "restore",
        {"base": "a\n", "ours": "a\n", "theirs": "b\n"},
        "merge-driver base ours theirs MEMORY.md",
    ],
    "secrets": [
        {LOG: f"- The token is {fake_token()}\n"},
        "secrets redact",
        "secrets",
        "secrets allow 3f9a1c07d2b84e65 -m revoked",
    ],
    "approving": [
        {"SOUL.md": SOUL + "- Jokes are allowed.\n"},
        "propose SOUL.md -m jokes",
        "reject {proposal} -m no",
        {"SOUL.md": SOUL + "- Puns are allowed.\n"},
        "approve SOUL.md --key {key} -m puns",
    ],
    "delivering": [
        "settle {claim} -m unfinished --retract",
        "task start --goal Prices --output prices.md",
        "task status",
        "task abandon tired",
        "task start --goal Prices --output prices.md",
        {"prices.md": "A mug costs twelve.\n"},
        "task review --findings - --reviewer carmack < {reply}",
        "task answer F1 'Prices are in euros everywhere'",
        "task finish -m 'List the prices'",
        "prove -- true",
        {"hours.md": "Open at nine.\n"},
        "done 'Hours complete' --change 'added hours.md' --file hours.md",
    ],
    "the routine": [
        "boot",
        "gate",
        "cache",
        "search kiln",
        "note fired",
        "remember 'The key is blue'",
        "forget 'key is blue' -m 'the lock is gone' --everywhere",
        "now glazing",
        "pending add belt",
        "pending done belt",
        "pending",
        "heartbeat mail",
        "mood set calm --intensity 2 --trigger rain",
        "mood",
        "correct late",
        "learn early",
        "letter hello",
        "handoff fired",
        "interview",
        "reflect",
        "audit",
        "curate",
    ],
    "probing": [
        {".soulkeep/probes.yaml": "version: 1\nprobes:\n- {name: echo, ask: Hello, must: hello}\n"},
        "probe --runs 1",
    ],
    "learning": ["demo", "rules", "help restore", "completion fish"],
}
FINDING = {"path": "prices.md", "line": 1, "quote": "A mug costs twelve.", "issue": "No currency."}
SCHEDULER = """\
#!/bin/sh
case $1 in -) cat >"$HOME/table" ;; -l) cat "$HOME/table" ;; esac
"""


def command_names(group=cli, names=_MODULES):
    for name in names:
        command = group.get_command(click.Context(group), name)
        if isinstance(command, click.Group):
            yield from (
                f"{name} {command_name}"
                for command_name in command_names(command, command.commands)
            )
        else:
            yield name


def test_no_command_is_left_out():
    lines = [f"{line} " for story in STORIES.values() for line in story if isinstance(line, str)]
    names = list(command_names())
    assert {"init", "hook", "task start"} <= set(names)
    assert [name for name in names if not any(line.startswith(f"{name} ") for line in lines)] == []


@pytest.fixture(autouse=True)
def schedulers(sealed_home, monkeypatch):
    """Stand-ins come first on PATH, so this machine's own schedulers are never reached."""
    (folder := sealed_home / "bin").mkdir()
    (sealed_home / "table").touch()
    for name in ("crontab", "systemctl", "launchctl"):
        (folder / name).write_text(SCHEDULER)
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


@cold_start
@pytest.mark.parametrize("story", STORIES)
def test_each_command_starts_cold(guarded, tmp_path, story):
    known = {"reply": json.dumps({"findings": [FINDING]})}
    if story == "keeping":
        Repo(tmp_path).git("init", "-q", "--bare", "-b", "main", "remote.git")
        guarded.git("remote", "add", "origin", tmp_path / "remote.git")
    elif story == "approving":
        known["key"], public = ssh_key(tmp_path, "owner")
        policy = f"version: 1\nowners:\n  Sam: {public}\nprotect: [SOUL.md]\n"
        guarded.sneak("Protect\n\nDisclosure: .soulkeep.yaml: owners", {".soulkeep.yaml": policy})
    elif story == "probing":
        guarded.git("config", "soulkeep.probeCommand", "cat")
    elif story == "delivering":
        known["claim"] = guarded.sneak("Relay migration complete", {"relay.txt": "port 25\n"})

    for step in STORIES[story]:
        if isinstance(step, dict):
            guarded.write(step)
            continue
        words, _, stdin = step.format(**known).partition(" < ")
        result = guarded.soulkeep(*shlex.split(words), stdin=stdin).ok()
        assert "Traceback" not in result.text, step
        if proposal := re.search(r"\bsoul-[0-9a-f]{10}\b", result.out):
            known["proposal"] = proposal[0]
