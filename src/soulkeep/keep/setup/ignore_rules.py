"""The files that must stay out of git, and the rules that `init` adds to keep them out."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from soulkeep.text.codec import encoding_of
from soulkeep.workspace.layout import ROOT, join
from soulkeep.workspace.policy import LOCAL_FOLDER
from soulkeep.workspace.roles import CONTEXT_CACHE, matches

IGNORE_FILE = ".gitignore"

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

_HERMES_HEADING = "# soulkeep: Hermes's credentials, databases, sessions and program files"
# config.yaml can hold provider keys and the environment of MCP servers.
_HERMES_PRIVATE = (
    "config.yaml* auth.json* auth/ .*oauth*.json *token*.json mcp-tokens/ pairing/ platforms/ "
    "whatsapp/ *.db *.db-* sessions/ logs/ .hermes_history cron/output/ checkpoints/ sandboxes/ "
    "backups/ state-snapshots/ home/"
).split()
_HERMES_REBUILT = (
    "*.lock *.pid memories/*.lock gateway_state.json cache/ *_cache/ hermes-agent/ node/ bin/"
).split()


def add_ignore_rules(location: Path, hermes_homes: Sequence[str]) -> bool:
    """Whether the rules had to be added."""
    existing = location.read_bytes() if location.exists() else b""
    if addition := with_ignore_rules(existing, hermes_homes)[len(existing) :]:
        location.parent.mkdir(exist_ok=True)
        with location.open("ab") as file:
            file.write(addition)
    return bool(addition)


def with_ignore_rules(existing: bytes, hermes_homes: Sequence[str]) -> bytes:
    rules = [*_CREDENTIAL_FILES, *(f"!{name}" for name in _SAMPLE_FILES)]
    rules += [f"/{LOCAL_FOLDER}/", f"**/{CONTEXT_CACHE}"]
    text = _with_block(existing, _IGNORE_HEADING, rules)
    return _with_block(text, _HERMES_HEADING, _hermes_ignore_rules(hermes_homes))


def _with_block(existing: bytes, heading: str, rules: Sequence[str]) -> bytes:
    if heading.encode() in existing or not rules:
        return existing
    gap = [] if not existing else [""] if existing.endswith(b"\n") else ["", ""]
    line_end = "\r\n" if b"\r\n" in existing else "\n"
    return existing + line_end.join([*gap, heading, *rules, ""]).encode()


def git_reads(ignore_file: Path) -> bool:
    """git skips a linked ignore file, and cannot read one in UTF-16."""
    if ignore_file.is_symlink():
        return False
    data = ignore_file.read_bytes() if ignore_file.exists() else b""
    return encoding_of(data) == "utf-8" and b"\0" not in data


def private_paths(paths: list[str], hermes_homes: Iterable[str]) -> list[str]:
    """Those of `paths` whose names say that they hold credentials or sessions."""
    of_hermes = set(_hermes_private_paths(hermes_homes, paths))
    return [path for path in paths if path in of_hermes or _holds_keys(path)]


def _holds_keys(path: str) -> bool:
    name = path.rpartition("/")[2]
    if name in _SAMPLE_FILES or "node_modules/" in path or "site-packages/" in path:
        return False
    return any(fnmatchcase(name, pattern) for pattern in _CREDENTIAL_FILES)


def _hermes_ignore_rules(homes: Sequence[str]) -> list[str]:
    """For each home, and for the profiles that it has or will have."""
    rules = []
    for home in homes:
        if not any(matches(home, join(other, "profiles/*")) for other in homes):
            escaped = "".join(f"\\{one}" if one in "*?[\\" else one for one in home)
            names = [*_HERMES_PRIVATE, *_HERMES_REBUILT]
            names += [f"profiles/*/{name}" for name in names]
            rules += [f"/{join(escaped, name)}" for name in names]
    return rules


def _hermes_private_paths(homes: Iterable[str], paths: list[str]) -> Iterator[str]:
    patterns = [name + "**" * name.endswith("/") for name in _HERMES_PRIVATE]
    for home in homes:
        prefix = "" if home == ROOT else f"{home}/"
        for path in paths:
            if path.startswith(prefix) and any(matches(path[len(prefix) :], p) for p in patterns):
                yield path
