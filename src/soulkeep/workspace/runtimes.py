"""The layouts of Hermes and Letta: telling them by their files, and the settings that fit them."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from soulkeep.errors import SoulkeepError
from soulkeep.files import is_in_work_tree, read_limited
from soulkeep.git.objects import TREE_MODE
from soulkeep.git.repository import Repository
from soulkeep.limits import MESSAGE_BYTES, WORKSPACE_FILE_BYTES
from soulkeep.text.codec import decode
from soulkeep.workspace import roles
from soulkeep.workspace.paths import ROOT, join
from soulkeep.workspace.roles import RoleMap

Settings = dict[str, Any]

_HERMES_CONFIG = "config.yaml"
# Each file's key under `memory` in that configuration, and its default.
_HERMES_LIMITS = {
    roles.HERMES_MEMORY: ("memory_char_limit", 2200),
    roles.HERMES_USER: ("user_char_limit", 1375),
}
_LETTA_CONFIG = ".memfs.config.json"
_LETTA_LIMITS = {
    "file": ("maxFileCharacters", 20_000),
    "total": ("maxCoreMemoryCharacters", 65_536),
}
_LETTA_BOOT = ("warnings", "cache", "soul", "letter", "mood", "lessons", "user", "memory", "now")

# Letta refuses a file in a folder that has no index.
JOURNAL_INDEX = "memory/MEMORY.md"
JOURNAL_INDEX_TEXT = """\
# Journal

Daily logs, corrections and handoffs, written with soulkeep. `soulkeep search` finds things here.
"""
_DESCRIPTION = "description: Part of the journal that soulkeep keeps\n---\n\n"


class Files:
    """A repository's files, on disk or else in the last commit."""

    def __init__(self, repository: Repository, prefer_commit: bool = False) -> None:
        """With `prefer_commit`, the disk counts only while nothing is committed."""
        self._top, self._objects = repository.top, repository.objects
        self._tree = None
        with suppress(SoulkeepError):
            self._tree = repository.tree_of(repository.head())
        if prefer_commit and self._tree:
            self._top = None

    def has(self, folder: str, *names: str) -> bool:
        for path in (join(folder, name) for name in names):
            with suppress(SoulkeepError):
                on_disk = self._top and os.path.lexists(os.path.join(self._top, path))
                if on_disk or self._objects.lookup(self._tree, path):
                    return True
        return False

    def text(self, folder: str, name: str) -> str:
        path = join(folder, name)
        with suppress(SoulkeepError, OSError):
            location = os.path.join(self._top or "", path)
            if self._top and os.path.isfile(location) and is_in_work_tree(location, self._top):
                return decode(read_limited(location, MESSAGE_BYTES))
            if entry := self._objects.lookup(self._tree, path):
                return decode(self._objects.content(entry, MESSAGE_BYTES))
        return ""

    def likely_folders(self) -> list[str]:
        """The top, and if no soul is there, the committed folders right under it."""
        with suppress(SoulkeepError):
            if not self.has(ROOT, "SOUL.md"):
                entries = self._objects.differing_entries(self._tree, None)
                return [ROOT, *(name for name, entry in entries.items() if entry.mode == TREE_MODE)]
        return [ROOT]


def is_hermes_home(files: Files, folder: str) -> bool:
    """Return whether the folder is a Hermes agent's."""
    if files.has(folder, *_HERMES_LIMITS):
        return True
    # Before the agent has remembered anything.
    return files.has(folder, _HERMES_CONFIG) and (
        files.has(folder, "memories", "state.db")
        and files.has(folder, "SOUL.md", "sessions", "auth.json")
    )


def is_letta_memory(files: Files, folder: str) -> bool:
    """Return whether the folder is a Letta agent's memory."""
    if files.has(folder, "SOUL.md"):
        return False
    if files.has(folder, _LETTA_CONFIG, "system/persona.md"):
        return True
    if files.has(folder, "system/persona"):
        return files.has(folder, "system/human.md", "system/human")
    return files.has(folder, "MEMORY.md") and files.text(folder, "persona.md").startswith("---")


def settings_for(files: Files, folders: Sequence[str]) -> Settings:
    """What a policy must say for the agents in `folders`. Empty where the defaults fit."""
    # A Letta memory is a repository of its own, so only the outermost folder can be one.
    if folders and is_letta_memory(files, folders[0]):
        return _letta_settings(files, folders[0])
    homes = [folder for folder in folders if is_hermes_home(files, folder)]
    return _hermes_settings(files.text(homes[0], _HERMES_CONFIG)) if homes else {}


def _hermes_settings(config: str) -> Settings:
    # Not with a YAML parser: hooks come here when a repository has no policy yet.
    lines = (line.partition("#")[0].partition(":") for line in config.split("\n"))
    values = {key.strip(): value.strip() for key, _, value in lines}
    numbers = {
        key: int(number)
        for key, number in values.items()
        if number.isdecimal() and len(number) < 10
    }
    return {
        # The usual names stay, for the journal and for other agents in the same repository.
        "roles": {roles.MEMORY: [*_HERMES_LIMITS, *roles.DEFAULT_PATTERNS[roles.MEMORY]]},
        "budgets": _limits(_HERMES_LIMITS, numbers),
    }


def _letta_settings(files: Files, folder: str) -> Settings:
    is_indexed = files.has(folder, "persona.md") or not files.has(folder, "system")
    souls = ["persona.md"] if is_indexed else ["system/persona.md"]
    if not is_indexed and not files.has(folder, *souls):
        souls = []
    config: Any = None
    with suppress(ValueError, RecursionError):
        config = json.loads(files.text(folder, _LETTA_CONFIG))
    config = config if isinstance(config, dict) else {}
    return {
        "workspaces": [folder],
        "roles": {
            # The older places stay, so that history from before Letta moved the files reads well.
            roles.SOUL: [*souls, "system/persona*.md", roles.LETTA_PERSONA_PARTS],
            roles.DAILY: ["memory/**/{date}.md"],
            roles.NOTES: ["skills/**/*.md"],
            roles.MEMORY: [
                *(["MEMORY.md", "human.md"] if is_indexed else ["system/human.md"]),
                roles.LEARNINGS,
                "**/*.md",
            ],
        },
        "budgets": _own_limits(config.get("fileCharacterLimits")) | _limits(_LETTA_LIMITS, config),
        "boot": {"order": [*_LETTA_BOOT, "*.md" if is_indexed else "system/**/*.md", "logs"]},
    }


def _limits(keys: Mapping[str, tuple[str, int]], config: Mapping[str, Any]) -> dict[str, int]:
    return {name: _size(config.get(key)) or default for name, (key, default) in keys.items()}


def _own_limits(overrides: object) -> dict[str, int]:
    """Letta's limits by pattern, where the first match counts and null lifts the limit."""
    limits: dict[str, int] = {}
    for override in overrides if isinstance(overrides, list) else ():
        pattern = override.get("pattern") if isinstance(override, dict) else None
        if isinstance(pattern, str) and pattern.isprintable() and 0 < len(pattern.strip()) < 200:
            size = _size(override.get("maxCharacters")) or WORKSPACE_FILE_BYTES
            limits.setdefault(pattern.strip(), size)
    return limits


def _size(value: object) -> int | None:
    return min(value, WORKSPACE_FILE_BYTES) if type(value) is int and value > 0 else None


def with_front_matter(role_map: RoleMap, name: str, text: str) -> str:
    """`text` as the file `name` must hold it. Only Letta's newer layout changes it."""
    stem, _, suffix = name.rpartition("/")[2].rpartition(".")
    is_exempt = suffix != "md" or stem == "MEMORY" or not text or text.startswith("---\n")
    if is_exempt or not role_map.is_indexed_letta:
        return text
    return f"---\nname: {stem}\n{_DESCRIPTION}{text}"


def without_front_matter(text: str) -> str:
    """Remove the front matter that soulkeep added, which tells a reader nothing."""
    opening, found, rest = text.partition(_DESCRIPTION)
    return rest if found and opening.startswith("---\n") and opening.count("\n") == 2 else text
