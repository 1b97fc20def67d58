"""A workspace's files as they are on disk and in the last commit. No read here fails."""

import os
from functools import cached_property

from soulkeep.errors import SoulkeepError
from soulkeep.files import read_limited
from soulkeep.git.lookups import last_change
from soulkeep.git.objects import TREE_MODE, Entry
from soulkeep.limits import MESSAGE_BYTES, TooLargeError
from soulkeep.session.boot.hashes import is_blob
from soulkeep.session.boot.logs import Logs
from soulkeep.session.boot.memo import Memo
from soulkeep.session.home import Home
from soulkeep.text.codec import decode, is_filtered
from soulkeep.workspace import roles
from soulkeep.workspace.policy import POLICY_PATH

_OPENING_BYTES = 20_000
_OWN_FILES = (
    roles.CORRECTIONS,
    roles.GROWTH_LOG,
    roles.HEARTBEAT_STATE,
    roles.MOOD_STATE,
    roles.SESSION_STATE,
)


class Shelf:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.memo = Memo(home)
        # Why a file that is there cannot be read, by name, and which of them are only too large.
        self.unreadable: dict[str, str] = {}
        self.oversized: set[str] = set()
        self._data: dict[str, bytes | None] = {}
        self._committed: dict[str, Entry | None] = {}
        self.logs = Logs(home, self.text)

    def data(self, name: str) -> bytes | None:
        if name not in self._data:
            self._data[name] = self._read(name)
        return self._data[name]

    def _read(self, name: str) -> bytes | None:
        try:
            data = self.home.data(name)
        except OSError as error:
            self.unreadable[name] = f"cannot be read: {error.strerror}"
        except SoulkeepError as error:
            self.unreadable[name] = f"cannot be read: {error.__cause__ or error}"
            if isinstance(error.__cause__, TooLargeError):
                self.oversized.add(name)
        else:
            if data and is_filtered(data):
                self.unreadable[name] = "is still encrypted, or kept in LFS"
            elif data is None and os.path.lexists(self.home.location(name)):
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
            with open(self.home.location(name), "rb") as file:
                return decode(file.read(_OPENING_BYTES)).rpartition("\n")[0]
        except OSError:
            return ""

    def role(self, name: str) -> str | None:
        return self.home.policy.role_map.role_of(name)

    @cached_property
    def souls(self) -> list[str]:
        """The first is the one that every workspace needs."""
        patterns = self.home.policy.role_map.patterns[roles.SOUL]
        names = (name for one in patterns for name in self.matching(one))
        return list(dict.fromkeys(names)) or ["SOUL.md"]

    def matching(self, pattern: str) -> list[str]:
        return self.home.matching(pattern) if roles.has_wildcard(pattern) else [pattern]

    @cached_property
    def watched(self) -> list[str]:
        """The files that the gate checks, whether or not they exist."""
        policy = self.home.policy
        named = policy.role_map.named_files(roles.CONDUCT, roles.MEMORY, roles.WORKING, roles.STATE)
        listed = (one for one in (*policy.boot_order, *policy.boot_shared) if "." in one)
        names = [*self.souls, *named, *_OWN_FILES, "personality.md", "HEARTBEAT.md"]
        names += ["USER.md", "MEMORY.md", roles.LEARNINGS, roles.NOW, roles.WARMUP_LETTER]
        names += [roles.DAILY_THREAD, roles.PENDING_ITEMS, *self.logs.current]
        names += [name for one in listed for name in self.matching(one)]
        names += [name for name in self.logs.json_files if self.role(name) == roles.STATE]
        names += [self.logs.handoff.log] if self.logs.handoff else []
        return list(dict.fromkeys(names))

    @cached_property
    def _tree(self) -> str | None:
        return self.home.repository.tree_of(self.home.head)

    def _entry(self, path: str) -> Entry | None:
        try:
            entry = self.home.repository.objects.lookup(self._tree, path) if self._tree else None
        except SoulkeepError:
            return None
        return entry if entry and entry.mode != TREE_MODE else None

    @cached_property
    def is_guarded(self) -> bool:
        return self._entry(POLICY_PATH) is not None

    @property
    def has_policy_edits(self) -> bool:
        location = os.path.join(self.home.repository.work_tree, POLICY_PATH)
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
            self._committed[name] = self._entry(self.home.path(name))
        return self._committed[name]

    def blob_text(self, blob: str) -> str | None:
        try:
            data = self.home.repository.objects.read(blob)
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
            commit = last_change(self.home.repository, self.home.head, self.home.path(name))
            return commit.authored if commit else None

        return self.memo.recall(("authored", name, entry), authored)

    def safe(self, text: str) -> str:
        """Everything that a user wrote passes through here on its way out."""

        def changed() -> str | None:
            from soulkeep.session.boot.harmless import harmless

            return cleaned if (cleaned := harmless(text)) != text else None

        cleaned = self.memo.recall(("safe", text), changed) if text else None
        return text if cleaned is None else cleaned
