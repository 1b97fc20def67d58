"""Records and past scores kept between runs. Deleting the file only costs time."""

import json
from collections.abc import Callable
from contextlib import suppress

from soulkeep.history.record import Record, record_from_row, record_text
from soulkeep.workspace.store import CacheFile


class HistoryCache:
    """The records and scores of commits. What a run learns is appended as one line."""

    def __init__(self, file: CacheFile | None = None) -> None:
        """With no `file`, nothing is read or kept."""
        self.records: dict[str, Record] = {}
        self._scores: dict[str, dict[str, int]] = {}
        self._file = file
        for batch in file.read_log() if file else ():
            with suppress(ValueError, TypeError, LookupError):
                self.records.update({row[0]: record_from_row(row) for row in batch["records"]})
                self._scores.update(batch["scores"])
        self._unsaved: list[str] = []

    def add(self, record: Record, text: str | None) -> None:
        """Take in a record. `text` is its `record_text`, where that is at hand."""
        self.records[record.id] = record
        if self._file:
            self._unsaved.append(text or record_text(record))

    def abandon(self) -> None:
        """Store nothing further: what is worked out around an unreadable object may be wrong."""
        self.save()
        self._file = None

    def save(self) -> None:
        """Store the new records."""
        records, self._unsaved = self._unsaved, []
        if self._file and records:
            self._file.append(f'{{"records":[{",".join(records)}],"scores":{{}}}}')

    def scores(self, commit: str, work: Callable[[], dict[str, int]]) -> dict[str, int]:
        """Return each agent's score at a commit. `work` is asked only the first time."""
        if commit not in self._scores:
            self._scores[commit] = scores = work()
            if self._file:
                self._file.append(json.dumps({"records": [], "scores": {commit: scores}}))
        return self._scores[commit]
