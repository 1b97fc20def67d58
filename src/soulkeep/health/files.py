"""A workspace's files as they are on disk and in the last commit. No read here fails."""

import hashlib
import os
from functools import cached_property

from soulkeep.errors import SoulkeepError
from soulkeep.files import read_limited
from soulkeep.git.history import last_change
from soulkeep.git.objects import TREE_MODE, Entry
from soulkeep.limits import MESSAGE_BYTES, TooLargeError
from soulkeep.text.codec import decode, is_filtered
from soulkeep.workspace import roles
from soulkeep.workspace.logs import Logs
from soulkeep.workspace.paths import has_wildcard
from soulkeep.workspace.policy import POLICY_PATH
from soulkeep.workspace.workspace import Workspace


def is_blob(blob_id: str, data: bytes) -> bool:
    stored = b"blob %d\0" % len(data) + data
    name = "sha1" if len(blob_id) == 40 else "sha256"
    return hashlib.new(name, stored, usedforsecurity=False).hexdigest() == blob_id


_OPENING_BYTES = 20_000
_OWN_FILES = (
    roles.CORRECTIONS,
    roles.GROWTH_LOG,
    roles.HEARTBEAT_STATE,
    roles.MOOD_STATE,
    roles.SESSION_STATE,
)


class WorkspaceFiles:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.memo = workspace.memo
        # Why a file that is there cannot be read, by name, and which of them are only too large.
        self.unreadable: dict[str, str] = {}
        self.oversized: set[str] = set()
        self._data: dict[str, bytes | None] = {}
        self._committed: dict[str, Entry | None] = {}
        self.logs = Logs(workspace, self.text)

    def data(self, name: str) -> bytes | None:
        if name not in self._data:
            self._data[name] = self._read(name)
        return self._data[name]

    def _read(self, name: str) -> bytes | None:
        try:
            data = self.workspace.data(name)
        except OSError as error:
            self.unreadable[name] = f"cannot be read: {error.strerror}"
        except SoulkeepError as error:
            self.unreadable[name] = f"cannot be read: {error.__cause__ or error}"
            if isinstance(error.__cause__, TooLargeError):
                self.oversized.add(name)
        else:
            if data and is_filtered(data):
                self.unreadable[name] = "is still encrypted, or kept in LFS"
            elif data is None and os.path.lexists(self.workspace.location(name)):
                self.unreadable[name] = (
                    "is no file, or a link that leads out of the repository or to a private file"
                )
            else:
                return data
        return None

    def text(self, name: str) -> str:
        return decode(self.data(name) or b"")

    def opening(self, name: str) -> str:
        """The first lines of a file that is too large to read."""
        try:
            with open(self.workspace.location(name), "rb") as file:
                return decode(file.read(_OPENING_BYTES)).rpartition("\n")[0]
        except OSError:
            return ""

    def role(self, name: str) -> str | None:
        return self.workspace.policy.role_map.role_of(name)

    @cached_property
    def souls(self) -> list[str]:
        """The first is the one that every workspace needs."""
        patterns = self.workspace.policy.role_map.patterns[roles.SOUL]
        names = (name for pattern in patterns for name in self.matching(pattern))
        return list(dict.fromkeys(names)) or ["SOUL.md"]

    def matching(self, pattern: str) -> list[str]:
        return self.workspace.matching(pattern) if has_wildcard(pattern) else [pattern]

    @cached_property
    def watched(self) -> list[str]:
        """The files that the gate checks, whether or not they exist."""
        policy = self.workspace.policy
        named = policy.role_map.named_files(roles.CONDUCT, roles.MEMORY, roles.WORKING, roles.STATE)
        listed = (
            pattern for pattern in (*policy.boot_order, *policy.boot_shared) if "." in pattern
        )
        names = [*self.souls, *named, *_OWN_FILES, "personality.md", "HEARTBEAT.md"]
        names += ["USER.md", "MEMORY.md", roles.LEARNINGS, roles.NOW, roles.WARMUP_LETTER]
        names += [roles.DAILY_THREAD, roles.PENDING_ITEMS, *self.logs.current]
        names += [name for pattern in listed for name in self.matching(pattern)]
        names += [name for name in self.logs.json_files if self.role(name) == roles.STATE]
        names += [self.logs.handoff.log] if self.logs.handoff else []
        return list(dict.fromkeys(names))

    @cached_property
    def _tree(self) -> str | None:
        return self.workspace.repository.tree_of(self.workspace.head)

    def _entry(self, path: str) -> Entry | None:
        try:
            entry = (
                self.workspace.repository.objects.lookup(self._tree, path) if self._tree else None
            )
        except SoulkeepError:
            return None
        return entry if entry and entry.mode != TREE_MODE else None

    @cached_property
    def is_guarded(self) -> bool:
        return self._entry(POLICY_PATH) is not None

    @property
    def has_policy_edits(self) -> bool:
        location = os.path.join(self.workspace.repository.work_tree, POLICY_PATH)
        entry = self._entry(POLICY_PATH)
        if entry is None or os.path.islink(location):
            return False
        try:
            data = read_limited(location, MESSAGE_BYTES)
        except TooLargeError:
            return True
        except OSError:
            return False
        return not is_blob(entry.id, data) and self.blob_text(entry.id) != decode(data)

    def committed(self, name: str) -> Entry | None:
        if name not in self._committed:
            self._committed[name] = self._entry(self.workspace.path(name))
        return self._committed[name]

    def blob_text(self, blob: str) -> str | None:
        try:
            data = self.workspace.repository.objects.read(blob)
        except SoulkeepError:
            return None
        return None if is_filtered(data) else decode(data)

    def is_changed(self, name: str) -> bool:
        """Whether its text is not the committed one. Line ends and encoding do not count."""
        entry, data = self.committed(name), self.data(name)
        if entry is None or data is None:
            return entry is not None or data is not None
        return not is_blob(entry.id, data) and self.blob_text(entry.id) != self.text(name)

    def committed_at(self, name: str) -> float | None:
        """When its text was committed, or None if it has not been."""
        entry = self.committed(name)
        if entry is None or self.is_changed(name):
            return None

        def authored() -> int | None:
            commit = last_change(
                self.workspace.repository, self.workspace.head, self.workspace.path(name)
            )
            return commit.authored if commit else None

        return self.memo.recall(("authored", name, entry), authored)

    def safe(self, text: str) -> str:
        """Everything that a user wrote passes through here on its way out."""

        def changed() -> str | None:
            from soulkeep.text.safe import harmless

            return cleaned if (cleaned := harmless(text)) != text else None

        cleaned = self.memo.recall(("safe", text), changed) if text else None
        return text if cleaned is None else cleaned
