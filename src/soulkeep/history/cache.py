"""Records and past scores kept between runs. Deleting the file only costs time."""

import glob
import json
import os
import zlib
from contextlib import suppress
from typing import Any

import soulkeep
from soulkeep.files import read_if_present
from soulkeep.history.record import Record, record_from_row, record_text


class HistoryCache:
    """One line of JSON for each run that learned something, so a repeat only appends."""

    def __init__(self, folder: str | None, variant: str = "") -> None:
        """With no `folder` nothing is read or kept. `variant` is whatever else shapes records."""
        self.records: dict[str, Record] = {}
        self.scores: dict[str, dict[str, int]] = {}
        self._path = None
        if folder is not None:
            self._edition = os.path.join(folder, f"history-{_code_digest()}")
            self._path = f"{self._edition}-{zlib.crc32(os.fsencode(variant)):08x}.jsonl"
            for line in (read_if_present(self._path) or b"").split(b"\n"):
                with suppress(ValueError, TypeError, KeyError, IndexError):
                    self._take(json.loads(line))
        self._unsaved: list[str] = []
        self._saved_scores = len(self.scores)

    def add(self, record: Record, text: str | None) -> None:
        self.records[record.id] = record
        if self._path:
            self._unsaved.append(text or record_text(record))

    def _take(self, batch: dict[str, Any]) -> None:
        self.records.update({row[0]: record_from_row(row) for row in batch["records"]})
        self.scores.update(batch["scores"])

    def abandon(self) -> None:
        """What was worked out around an unreadable object may be wrong once it is back."""
        self.save()
        self._path = None

    def save(self) -> None:
        records, self._unsaved = self._unsaved, []
        scores = dict(list(self.scores.items())[self._saved_scores :])
        if self._path is None or not (records or scores):
            return
        self._saved_scores = len(self.scores)
        line = f'{{"records":[{",".join(records)}],"scores":{json.dumps(scores)}}}'
        with suppress(OSError):
            folder = os.path.dirname(self._path)
            os.makedirs(folder, exist_ok=True)
            for other in glob.glob(os.path.join(glob.escape(folder), "history-*")):
                if not other.startswith(self._edition):
                    os.unlink(other)
            # The line break comes first, so a line that a crash cut short spoils no other.
            with open(self._path, "ab", buffering=0) as file:
                file.write(b"\n" + line.encode())


def _code_digest() -> str:
    """Any change to the installed code may change a verdict, whatever its version number says."""
    stamps = []
    for folder, folders, names in os.walk(os.path.dirname(soulkeep.__file__)):
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        stats = (os.stat(os.path.join(folder, name)) for name in sorted(names))
        stamps += [(stat.st_size, stat.st_mtime_ns) for stat in stats]
    return f"{zlib.crc32(repr(stamps).encode()):08x}"
