"""The files that must stay out of git, and the rules that `init` adds to keep them out."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from soulkeep.text.codec import encoding_of
from soulkeep.workspace.paths import ROOT, folders_above, join, matches
from soulkeep.workspace.roles import CONTEXT_CACHE
from soulkeep.workspace.runtimes import Files, is_hermes_home
from soulkeep.workspace.store import LOCAL_FOLDER

_IGNORE_HEADING = "# soulkeep: credentials, and files that are rebuilt"
_CREDENTIAL_FILES = (
    ".env",
    ".env.*",
    "*.pem",
    "*.key",
    "*.p12",
    "id_rsa",
    "id_ecdsa",
    "id_ed25519",
    ".netrc",
    "credentials.json",
    "client_secret*.json",
    "auth-profiles.json",
)
_SAMPLE_FILES = (".env.example", ".env.sample", ".env.template")
# Deeper than this, only a workspace's parents and folders with a home's name are looked at.
_DEPTH = 2


class Runtime(NamedTuple):
    """How to tell an agent runtime's home, and what in it is not for git.

    Each field is a list of words. A home can be a workspace too, so a pattern for a folder with
    a common name, such as `sessions`, names only the runtime's own kinds of file.
    """

    name: str
    # What the home is usually called. A project has such a folder too, with settings to share,
    # so the name counts only with one of `contents`.
    folders: str
    contents: str
    # What tells the home under any name. A `+` joins files that must all be there.
    marks: str
    private: str
    rebuilt: str = ""


class RuntimeFolder(NamedTuple):
    """A runtime's home, as a folder of the repository."""

    runtime: Runtime
    folder: str


_HERMES = Runtime(
    "Hermes",
    ".hermes",
    "config.yaml auth.json state.db",
    "",
    # config.yaml can hold provider keys and the environment of MCP servers.
    "config.yaml* auth.json* auth/ .*oauth*.json *token*.json mcp-tokens/ pairing/ platforms/ "
    "whatsapp/ *.db *.db-* sessions/ logs/ .hermes_history cron/output/ checkpoints/ sandboxes/ "
    "backups/ state-snapshots/ home/ chrome-debug/ browser_screenshots/ browser_recordings/ "
    "webhook_subscriptions.json honcho.json mem0.json hindsight/ session-exports/ pastes/ "
    "hook_outputs/ moa-traces/ spawn-trees/ google_chat_user_* feishu_comment_pairing.json "
    "shell-hooks-allowlist.json channel_directory.json processes.json",
    "*.lock *.pid memories/*.lock gateway_state.json cache/ *_cache/ hermes-agent/ node/ bin/ "
    ".skills_prompt_snapshot.json .update_check *_cache.json",
)
_RUNTIMES = (
    _HERMES,
    Runtime(
        "OpenClaw",
        ".openclaw .openclaw-* .clawdbot .moltbot",
        "agents credentials",
        "openclaw.json clawdbot.json moltbot.json state/openclaw.sqlite",
        "openclaw.json* clawdbot.json* moltbot.json* credentials/ secrets.json secrets/ *.token "
        "gateway.password *service-account.json service-env/ exec-approvals.json "
        "identity/device*.json devices/*.json matrix/accounts/ matrix/crypto/ matrix/*.json "
        "state/*.sqlite* agents/*/agent/ agents/*/copilot/ agents/*/qmd/ agents/*/sessions/cold/ "
        "agents/*/sessions/**/*.json* sessions/*.jsonl* sessions/sessions.json* "
        "session-sqlite-migration-runs/ transcripts/*/ voice-calls/ cron/runs/ logs/*.log "
        "logs/*.jsonl media/inbound/ media/browser/ browser/*/user-data/",
    ),
    Runtime(
        "Letta",
        ".letta",
        "agents transcripts channels",
        "lc-local-backend",
        "settings.json* transcripts/ sessions.jsonl channels/*/accounts.json channels/*/auth/ "
        "channels/*/pairing.yaml logs/ lc-local-backend/providers/ lc-local-backend/conversations/",
    ),
    Runtime(
        "nanobot",
        ".nanobot",
        "config.json",
        "config.json+history/cli_history config.json+workspace/memory/.dream_cursor "
        "config.json+workspace/memory/history.jsonl config.json+whatsapp-auth",
        "config.json* auth/ pairing.json whatsapp-auth/ whatsapp-agent/ weixin/ mochat/ linear/ "
        "matrix-store/ sessions/ session-images/ history/cli_history webui/ media/ logs/ "
        "workspace/sessions/*.jsonl",
    ),
    Runtime("nanobot", "", "", "memory/.dream_cursor", "sessions/*.jsonl"),
    Runtime(
        "Claude Code",
        ".claude",
        ".credentials.json projects history.jsonl",
        "shell-snapshots projects+history.jsonl projects+.credentials.json projects+statsig",
        # Its memory is in projects/*/memory.
        ".credentials.json .claude.json* backups/ history.jsonl projects/*/*.jsonl "
        "projects/*/sessions-index.json projects/*/*/subagents/ projects/*/*/tool-results/ "
        "file-history/ paste-cache/ image-cache/ shell-snapshots/ session-env/ debug/ ide/",
    ),
    Runtime("Claude Code", "", "", ".claude.json", ".claude.json*"),
    Runtime(
        "Codex",
        ".codex",
        "auth.json sessions history.jsonl",
        "config.toml+auth.json config.toml+history.jsonl session_index.jsonl",
        "auth.json* .credentials.json config.toml.* history.jsonl session_index.jsonl "
        "sessions/**/*.jsonl* archived_sessions/ shell_snapshots/ log/*.log state*.sqlite* "
        "logs*.sqlite* sqlite/",
    ),
    Runtime(
        "Gemini CLI",
        ".gemini",
        "tmp installation_id",
        "oauth_creds.json google_accounts.json",
        "oauth_creds.json google_accounts.json *oauth-tokens*.json gemini-credentials.json "
        "settings.json.* tmp/*/chats/ tmp/*/checkpoints/ tmp/*/*.json tmp/*/shell_history "
        "tmp/*/tool-outputs/ history/*/ *browser-profile/",
    ),
)


def runtime_folders(
    files: Files, top: Path, workspaces: list[str], paths: list[str]
) -> list[RuntimeFolder]:
    """Find the runtimes' homes among the folders of `paths` and around `workspaces`."""
    folders = {ROOT, *workspaces}
    folders.update(parent for name in workspaces for parent in folders_above(name))
    # By a pattern too, since git may ignore all that is in one.
    folders.update(path.name for path in top.glob(".*/") if _is_named_as_home(path.name))
    for folder in {parent for path in paths for parent in folders_above(path)}:
        if folder.count("/") < _DEPTH or _is_named_as_home(folder.rpartition("/")[2]):
            folders.add(folder)
    homes = []
    for folder in sorted(folders):
        for runtime in _RUNTIMES:
            is_hermes = runtime is _HERMES and folder in workspaces
            is_hermes = is_hermes and is_hermes_home(files, folder)
            if is_hermes or _is_home(files, top, folder, runtime):
                homes.append(RuntimeFolder(runtime, folder))
    return homes


def _is_named_as_home(name: str, runtimes: Iterable[Runtime] = _RUNTIMES) -> bool:
    patterns = (pattern for runtime in runtimes for pattern in runtime.folders.split())
    return name.startswith(".") and any(fnmatchcase(name, pattern) for pattern in patterns)


def _is_home(files: Files, top: Path, folder: str, runtime: Runtime) -> bool:
    is_named = _is_named_as_home((top / folder).name, [runtime])
    if is_named and (folder == ROOT or files.has(folder, *runtime.contents.split())):
        return True
    marks = (mark.split("+") for mark in runtime.marks.split())
    return any(all(files.has(folder, name) for name in names) for names in marks)


def add_ignore_rules(
    location: Path, homes: Sequence[RuntimeFolder], elsewhere: bytes = b""
) -> bool:
    """Append the rules that the file and `elsewhere` lack, and return whether there were any."""
    existing = elsewhere and elsewhere + b"\n"
    existing += location.read_bytes() if location.exists() else b""
    if addition := with_ignore_rules(existing, homes)[len(existing) :]:
        location.parent.mkdir(exist_ok=True)
        with location.open("ab") as file:
            file.write(addition)
    return bool(addition)


def with_ignore_rules(existing: bytes, homes: Sequence[RuntimeFolder]) -> bytes:
    """Return an ignore file with the rules that it lacks at its end."""
    text = existing
    if _IGNORE_HEADING.encode() not in text:
        rules = [*_CREDENTIAL_FILES, *(f"!{name}" for name in _SAMPLE_FILES)]
        rules += [f"/{LOCAL_FOLDER}/", f"**/{CONTEXT_CACHE}"]
        text = with_block(text, _IGNORE_HEADING, rules)
    hermes_homes = [home.folder for home in homes if home.runtime is _HERMES]
    for runtime, folder in homes:
        names = [*runtime.private.split(), *runtime.rebuilt.split()]
        if runtime is _HERMES:
            if any(matches(folder, join(other, "profiles/*")) for other in hermes_homes):
                continue
            # For the profiles that it has or will have.
            names += [f"profiles/*/{name}" for name in names]
        # A rule that its owner has commented out or negated is not put back.
        known = {line.strip(b"#! \t") for line in text.splitlines()}
        rules = [f"/{join(_escaped(folder), name)}" for name in names]
        if missing := [rule for rule in rules if _encoded(rule) not in known]:
            heading = f"# soulkeep: {runtime.name}'s credentials, sessions and other private files"
            text = with_block(text, heading, missing)
    return text


def _escaped(folder: str) -> str:
    return "".join(f"\\{char}" if char in "*?[\\" else char for char in folder).replace("\n", "?")


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def with_block(existing: bytes, heading: str, rules: Sequence[str]) -> bytes:
    """Return an ignore file with these rules at its end, under a heading."""
    gap = [] if not existing else [""] if existing.endswith(b"\n") else ["", ""]
    line_end = "\r\n" if b"\r\n" in existing else "\n"
    return existing + _encoded(line_end.join([*gap, heading, *rules, ""]))


def git_reads(ignore_file: Path) -> bool:
    """Whether git can use this ignore file: it skips a link, and cannot read UTF-16."""
    if ignore_file.is_symlink():
        return False
    data = ignore_file.read_bytes() if ignore_file.exists() else b""
    return encoding_of(data) == "utf-8" and b"\0" not in data


def private_paths(paths: list[str], homes: Iterable[RuntimeFolder]) -> dict[str, str]:
    """Map those of `paths` that hold credentials or sessions to a pathspec that covers each.

    Files that one rule covers share a pathspec, which keeps a command line short.
    """
    found = {path: _literal(path) for path in paths if _holds_keys(path)}
    for runtime, folder in homes:
        prefix = "" if folder == ROOT else f"{folder}/"
        inside = [path for path in paths if path.startswith(prefix)]
        for name in runtime.private.split():
            pattern = name + "**" * name.endswith("/")
            start = prefix + pattern.partition("*")[0]
            covered = [
                path
                for path in inside
                if path.startswith(start) and _is_covered(path[len(prefix) :], name)
            ]
            shared = f":(glob){join(_escaped(folder), pattern)}"
            found |= {path: shared if len(covered) > 1 else _literal(path) for path in covered}
    return dict(sorted(found.items()))


def _is_covered(path: str, rule: str) -> bool:
    return matches(path, rule + "*/**" if rule.endswith("/") else rule)


def _literal(path: str) -> str:
    return path if _escaped(path) == path and not path.startswith(":") else f":(literal){path}"


def _holds_keys(path: str) -> bool:
    name = path.rpartition("/")[2]
    if name in _SAMPLE_FILES or "node_modules/" in path or "site-packages/" in path:
        return False
    return any(fnmatchcase(name, pattern) for pattern in _CREDENTIAL_FILES)
