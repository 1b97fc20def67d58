"""Whether a statement that a commit removed is in the workspace after all: restored, or moved."""

from soulkeep.errors import SoulkeepError
from soulkeep.search.model import Hit
from soulkeep.search.store import Database
from soulkeep.search.tables import IDS_PER_FILE, file_name, matching
from soulkeep.search.terms import words_of
from soulkeep.session.home import Home
from soulkeep.workspace.document import Document

_OPENING_WORDS = 4
_MOST_FILES = 20


class Presence:
    def __init__(self, index: Database, home: Home) -> None:
        self._index = index
        self._home = home
        self._documents: dict[str, Document] = {}

    def holds(self, hit: Hit, key: str) -> bool:
        """The index names the files worth reading."""
        words = words_of(hit.text)
        entries: set[int] = set()
        # A statement that was wrapped differently can be two entries.
        for some in (words[:30], words[:_OPENING_WORDS]):
            if some and not entries:
                entries = matching(self._index, " AND ".join(f'"{word}"' for word in some))
        files = sorted({entry // IDS_PER_FILE for entry in entries})[:_MOST_FILES]
        names = (file_name(self._index, file_id) for file_id in files)
        return any(key in self._document(name).keys for name in names)

    def _document(self, name: str) -> Document:
        if name not in self._documents:
            try:
                self._documents[name] = Document(self._home.text(name))
            except (OSError, SoulkeepError):
                self._documents[name] = Document("")
        return self._documents[name]
