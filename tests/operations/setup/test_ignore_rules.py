import re
import shlex

import pytest

AGENT = {"SOUL.md": "# Soul\n\nI am Pike.\n", "MEMORY.md": "# Memory\n\n- Pads are blue.\n"}
# For each runtime: its usual folder, what stays out of git, and what must go in.
HOMES = {
    "openclaw": (
        ".openclaw",
        "openclaw.json openclaw.json.bak.1 credentials/whatsapp/a/creds.json identity/device.json "
        "agents/main/sessions/a.jsonl agents/main/agent/openclaw-agent.sqlite-wal "
        "browser/openclaw/user-data/Default/Cookies state/openclaw.sqlite",
        "workspace/sessions/monday.md workspace/memory/2026-03-02.md cron/jobs.json "
        "agents/main/MEMORY.md sessions/monday.md",
    ),
    "hermes": (
        ".hermes",
        "config.yaml auth.json chrome-debug/Default/Cookies pastes/1.txt profiles/a/honcho.json",
        "SOUL.md memories/MEMORY.md skills/firing/SKILL.md",
    ),
    "letta": (
        ".letta",
        "settings.json transcripts/a/b.jsonl lc-local-backend/providers/auth.json",
        "agents/a/memory/persona.md lc-local-backend/memfs/a/memory/human.md",
    ),
    "nanobot": (
        ".nanobot",
        "config.json history/cli_history sessions/a/b.sqlite3 workspace/sessions/cli.jsonl",
        "workspace/memory/MEMORY.md workspace/memory/history.jsonl workspace/sessions/monday.md",
    ),
    "claude": (
        ".claude",
        ".credentials.json history.jsonl projects/-a/1.jsonl projects/-a/1/subagents/b.jsonl",
        "CLAUDE.md settings.json projects/-a/memory/MEMORY.md",
    ),
    "codex": (
        ".codex",
        "auth.json history.jsonl sessions/2026/03/02/rollout-1.jsonl state_5.sqlite",
        "AGENTS.md config.toml memories/notes.md",
    ),
    "gemini": (
        ".gemini",
        "oauth_creds.json tmp/a/chats/session-1.json tmp/a/logs.json cli-browser-profile/Cookies",
        "GEMINI.md settings.json tmp/a/memory/MEMORY.md",
    ),
}


def files(names, prefix=""):
    return {prefix + name: "{}\n" for name in names.split()}


def visible(repo):
    return set(repo.git("ls-files", "--cached", "--others", "--exclude-standard").split("\n"))


@pytest.mark.parametrize("runtime", HOMES)
@pytest.mark.parametrize("is_top", [True, False])
def test_a_home_keeps_its_private_files_out_and_its_memory_in(repo, runtime, is_top):
    name, private, kept = HOMES[runtime]
    prefix = "" if is_top else f"{name}/"
    repo.write(files(f"{private} {kept}", prefix) | AGENT)
    repo.soulkeep("init").ok()
    assert visible(repo).isdisjoint(files(private, prefix))
    assert visible(repo).issuperset(files(kept, prefix))


def test_an_ordinary_workspace_gets_no_runtime_rules(repo):
    own = "sessions/monday.jsonl config.json projects/a/b.jsonl .claude/settings.json logs/a.log"
    repo.write(files(own) | AGENT)
    repo.soulkeep("init").ok()
    assert visible(repo).issuperset(files(own))
    assert repo.read(".gitignore").count("# soulkeep") == 1


def test_init_again_adds_only_the_missing_rules(repo):
    repo.write(files("config.yaml memories/MEMORY.md") | AGENT)
    repo.soulkeep("init").ok()
    earlier = re.sub(r".*chrome-debug/\n", "", repo.read(".gitignore"))
    earlier = earlier.replace("\n/logs/", "\n# /logs/")
    repo.commit("Keep logs", {".gitignore": earlier})
    for _ in range(2):
        repo.soulkeep("init").ok()
        added = repo.read(".gitignore").removeprefix(earlier).split("\n")[2:]
        assert added == ["/chrome-debug/", "/profiles/*/chrome-debug/", ""]
    assert not repo.git("status", "--porcelain", ".gitignore")


def test_the_printed_line_untracks_the_private_files_and_no_others(repo):
    _, private, kept = HOMES["openclaw"]
    private += " agents/main/sessions/b.jsonl credentials/a.json .env"
    repo.commit("Back up", files(f"{private} {kept}", "my [old] home/") | AGENT)
    said = repo.soulkeep("init").ok().out
    (line,) = re.findall(r"`git (rm --cached [^`\n]+)`", said)
    repo.git(*shlex.split(line))
    repo.git("commit", "-m", "Stop tracking private files")
    tracked = {path for path in visible(repo) if path.startswith("my ")}
    assert tracked == set(files(kept, "my [old] home/"))
    assert (repo.path / "my [old] home/.env").exists()
    assert "git tracks" not in repo.soulkeep("init").ok().out


def test_saving_everything_leaves_out_a_home_that_came_after_init(guarded):
    chat, login = ".codex/sessions/2026/rollout.jsonl", ".codex/auth.json"
    guarded.write({chat: "{}\n", login: "{}\n", ".codex/AGENTS.md": "- Be brief.\n"})
    assert f"Left out {login}, {chat}" in guarded.soulkeep("save", "--all").ok().out
    assert guarded.git("ls-files", ".codex") == ".codex/AGENTS.md"
    rules = guarded.read(".git/info/exclude").replace("/.codex/sessions/", "# /.codex/sessions/")
    guarded.write({".git/info/exclude": rules})
    assert "Left out" not in guarded.soulkeep("save", "--all").ok().out
    assert guarded.git("ls-files", chat, login) == chat
