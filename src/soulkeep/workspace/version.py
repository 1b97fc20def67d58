"""One version of one file, read and decoded only when something asks."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar, cast

from soulkeep.git.objects import GITLINK_MODE, SYMLINK_MODE, Entry, ObjectStore
from soulkeep.limits import MIB, TooLargeError
from soulkeep.text.codec import decode, is_filtered

if TYPE_CHECKING:
    from soulkeep.statements.document import Document

_Result = TypeVar("_Result")

_KEPT_BYTES = 6 * MIB
_KEPT_VERSIONS = 96


class Version:
    """One version of a file: its text, and what has been worked out from that."""

    def __init__(self, read: Callable[[], bytes], entry: Entry | None = None) -> None:
        self._read = read
        self.entry = entry
        self._documents: dict[bool, Document] = {}
        self._derived: dict[object, object] = {}
        # The real versions behind this one; a recomputed merge has one from each side.
        self.merged_from: Sequence[Version] = ()

    @property
    def sources(self) -> Sequence[Version]:
        return self.merged_from or (self,)

    @property
    def is_symlink(self) -> bool:
        return self.entry is not None and self.entry.mode == SYMLINK_MODE

    @cached_property
    def _content(self) -> tuple[str, TooLargeError | None, bool]:
        if self.entry is not None and self.entry.mode in (SYMLINK_MODE, GITLINK_MODE):
            return "", None, False
        try:
            data = self._read()
        except TooLargeError as error:
            return "", error, True
        return ("", None, True) if is_filtered(data) else (decode(data), None, False)

    @property
    def text(self) -> str:
        return self._content[0]

    @property
    def too_large(self) -> TooLargeError | None:
        return self._content[1]

    @property
    def is_opaque(self) -> bool:
        """Whether there is text that cannot be seen: too large, encrypted or kept in LFS."""
        return self._content[2]

    def derived(self, look: Callable[[str], _Result]) -> _Result:
        """`look(text)`, worked out once."""
        if look not in self._derived:
            self._derived[look] = look(self.text)
        return cast("_Result", self._derived[look])

    def document(self, identity: bool) -> Document:
        from soulkeep.statements.document import Document

        if identity not in self._documents:
            self._documents[identity] = Document(self.text, identity)
        return self._documents[identity]


NOTHING = Version(bytes)


class VersionStore:
    """Keeps recent versions, since one commit's new version is a later commit's old one."""

    def __init__(self, objects: ObjectStore) -> None:
        self._objects = objects
        self._recent: OrderedDict[Entry, Version] = OrderedDict()
        self._bytes_read = 0

    def get(self, entry: Entry | None) -> Version:
        if entry is None:
            return NOTHING
        if entry not in self._recent:
            self._recent[entry] = Version(lambda: self._read(entry), entry)
            if len(self._recent) > _KEPT_VERSIONS:
                self._recent.popitem(last=False)
        self._recent.move_to_end(entry)
        return self._recent[entry]

    def _read(self, entry: Entry) -> bytes:
        data = self._objects.read(entry.id)
        self._bytes_read += len(data)
        if self._bytes_read > _KEPT_BYTES:
            self._bytes_read = 0
            self._recent.clear()
        return data
