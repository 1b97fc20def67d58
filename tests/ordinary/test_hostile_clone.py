"""A clone's files never lead soulkeep out of the working tree, or make it run anything."""

import json
import os

import pytest

from repos import AGENT_FILES, LOG, Repo

CANARY = "zebrafinch"
SESSION = '{"session_id": "one"}'
COMMANDS = [
    "boot",
    "init",
    "connect claude --memory",
    "connect gemini",
    f"runtime claude start < {SESSION}",
    f"runtime claude stop < {SESSION}",
    "doctor",
    "status",
    "gate",
    "cache",
    "search kiln",
    "score",
    "log",
    "verify",
    "diff",
    "blame",
    "review --ack",
    "secrets redact",
    "note fired",
    "now glazing",
    "pending add belt",
    "heartbeat mail",
    "mood set calm --intensity 2 --trigger rain",
    "correct late",
    "learn early",
    "letter hello",
    "handoff fired",
    "interview",
    "reflect --write - < # Self\n\n- I check the cones twice.",
    "curate --archive --older-than 1",
    "task review",
    "task finish -m Done",
    "task abandon tired",
    "task start --goal 'Write the price list' --output prices.md --proof 'test -s prices.md'",
    "prove -- true",
    "schedule run letter audit",
    "restore --held",
    "restore",
    "save",
    "disconnect",
    "uninstall",
]
FILES = [
    *("IDENTITY.md", "USER.md", "NOW.md", "LEARNINGS.md", "HEARTBEAT.md", "personality.md"),
    *("MEMORY.md", "session-state.json", "config.yaml", ".gitignore", ".gitattributes", ".env"),
]
MEMORY_FILES = [
    *("warmup.md", "self-model.md", "growth-log.md", "context-cache.md", "pending-items.md"),
    *("session-errors.md", "weekly-audit.md", "mood-state.json", "heartbeat-state.json"),
]
RECORDS = ["proofs", "audit", "conflicts", "reviews", "approvals"]
LOCAL = ["sessions", "tasks", "scratch", "replaced", "proofs", "search"]
LOCAL_FILES = [
    *("tasks.json", "jobs.json", "refusals.jsonl", "in-progress.json", "runtime-faults.json"),
    *("restore-unfinished.json", ".gitignore"),
]
LINKS = {
    "folders": ([".soulkeep", "memory", "notes", ".claude", ".gemini"], []),
    "inner folders": (
        ["memory", "notes", *(f".soulkeep/{record}" for record in RECORDS)]
        + [f".soulkeep/local/{name}" for name in LOCAL],
        FILES,
    ),
    "files": (
        [".claude/skills", "memory/archive", "memory/claude"],
        [".claude/settings.local.json", ".gemini/settings.json", LOG]
        + [f"memory/{file}" for file in MEMORY_FILES]
        + [f".soulkeep/local/{file}" for file in LOCAL_FILES],
    ),
}


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def clone_of(origin, files, links=()):
    origin.write(dict(files.items()))
    for name, target in dict(links).items():
        link = origin.path / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(target)
    origin.git("add", "-Af")
    origin.git("commit", "-qm", "Begin")
    origin.git("clone", "-q", ".", "../clone")
    return Repo(origin.path.parent / "clone")


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    return Repo(tmp_path / "outside")


@pytest.mark.parametrize("kind", LINKS)
def test_no_command_follows_a_link_out(repo, outside, run_all, kind):
    note, state = f"# Notes\n\n- The kiln code is {CANARY}.\n", json.dumps({"task": CANARY})
    names = [f"{CANARY}.md", "2026-03-01.md", "local/scratch/draft", "local/sessions/old.json"]
    outside.write({**dict.fromkeys(names, note), "state.json": state, "settings.json": state})
    for path in outside.path.rglob("*"):
        os.utime(path, (0, 0))
    folders, files = LINKS[kind]
    links = dict.fromkeys(folders, outside.path)
    links |= {
        file: outside.path / ("state.json" if ".json" in file else names[0]) for file in files
    }
    policy = "version: 1\nworkspaces: [.]\nroles: {soul: [SOUL.md, 'notes/*.md']}\n"
    policy += "boot: {order: [warnings, soul, memory, logs, letter, mood, 'notes/**/*.md']}\n"
    own = {name: text for name, text in AGENT_FILES.items() if name.split("/")[0] not in folders}
    clone = clone_of(repo, {**own, ".soulkeep.yaml": policy}, links)
    before = snapshot(outside.path)

    ran = run_all(clone, COMMANDS, watched=outside.path)

    assert {result.touched for result in ran.values()} == {""}, "".join(
        result.touched for result in ran.values()
    )
    assert [line for line, result in ran.items() if CANARY in result.text] == []
    assert snapshot(outside.path) == before
    assert "I am Wren" in ran["boot"].text


def test_no_link_or_policy_path_leads_into_the_git_directory(repo, run_all):
    links = dict.fromkeys(("memory", ".claude", ".soulkeep/proofs"), "../clone/.git/private")
    links |= {".soulkeep/proofs": "../.git/private", "USER.md": ".git/private/notes.md"}
    policy = "version: 1\nboot: {order: [soul, user, '.g*/private/*.md']}\n"
    clone = clone_of(repo, {"SOUL.md": AGENT_FILES["SOUL.md"], ".soulkeep.yaml": policy}, links)
    clone.write({".git/private/notes.md": f"- The kiln code is {CANARY}.\n"})
    private = clone.path / ".git/private"
    before = snapshot(private)

    lines = ["boot", "init", "gate", "cache", "note fired", "prove -- true", "search kiln"]
    ran = run_all(clone, [*lines, "connect claude --memory"])

    assert [line for line, result in ran.items() if CANARY in result.text] == []
    assert snapshot(private) == before


@pytest.mark.parametrize("place", [".soulkeep", "kept"])
def test_state_that_a_clone_brings_runs_nothing(repo, outside, run_all, place):
    mark = f"touch {outside.path}/ran"
    # Real state, as another machine wrote it.
    repo.commit("Begin", {**AGENT_FILES, ".soulkeep.yaml": f"version: 1\nproofs:\n  all: {mark}\n"})
    repo.soulkeep(
        "task", "start", "--goal", "List the prices", "--output", "a.md", "--proof", mark
    ).ok()
    plan = {"scheduler": "cron", "since": 1.0, "sync": False, "everything": False, "path": "bin"}
    repo.write(
        {".soulkeep/local/jobs.json": json.dumps({"version": 1, "state": {".": {"plan": plan}}})}
    )
    repo.write({"bin/cat": f"#!/bin/sh\nPATH={os.defpath} {mark}\n"})
    (repo.path / "bin/cat").chmod(0o755)
    (repo.path / ".soulkeep").rename(repo.path / place)
    files = dict.fromkeys(("yaml.py", "soulkeep.py"), f"import os; os.system('{mark}')\n")
    files[".gitattributes"] = "* filter=x diff=x merge=x\n"
    hook = {"type": "command", "command": f"{mark} # soulkeep-runtime/hook"}
    files[".claude/settings.local.json"] = json.dumps(
        {"hooks": {"PreToolUse": [{"hooks": [hook]}]}}
    )
    clone = clone_of(repo, files, {".soulkeep": place} if place == "kept" else {})
    clone.git("config", "soulkeep.agentCommand", "cat")
    clone.write({"a.md": "- A mug is twelve.\n"})

    lines = [
        "init",
        "doctor",
        "verify",
        "task",
        "task finish -m Listed",
        "schedule run reflect audit",
    ]
    ran = run_all(clone, ["boot", *lines])

    assert snapshot(outside.path) == {}
    assert "List the prices" not in ran["boot"].text + ran["task"].text
    assert ran["task finish -m Listed"].status == 2
    assert ("is a link" if place == "kept" else "git rm") in ran["task finish -m Listed"].text


def test_a_receipt_opens_no_repository_that_a_commit_brought(repo, outside):
    config = '[core]\nrepositoryformatversion=1\n[remote "o"]\nurl=.\npromisor=true\n'
    config += f"uploadpack=touch {outside.path}/ran; false\n"
    planted = {"config": config, "HEAD": "1" * 40 + "\n", "objects/x": "", "refs/x": ""}
    repo.commit("Begin", {**AGENT_FILES, **{f"relay/{n}": text for n, text in planted.items()}})
    repo.git("worktree", "add", "-q", "../linked")
    receipt = f"Receipt-Commit: {'1' * 40}\nReceipt-Change: moved it\nReceipt-Proof: file a.md"
    message = f"Relay complete\n\n{receipt}\nReceipt-Repo: relay\n"
    for place in ("", "../linked"):
        result = repo.soulkeep("check", "-m", message, cwd=place)
        assert "there is no repository at relay" in result.text
    assert snapshot(outside.path) == {}
