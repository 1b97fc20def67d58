"""The entries that are of the dates in a query."""

from contextlib import suppress
from datetime import date
from typing import NamedTuple

from soulkeep.search.dates import DatedQuery
from soulkeep.search.store import Database
from soulkeep.search.tables import IDS_PER_FILE, matching, span_of
from soulkeep.search.terms import phrase, words_of


class DatedEntries(NamedTuple):
    # How near each log is to one of the dates, where it is near at all.
    logs: dict[int, float]
    # In any of those logs.
    near: set[int]
    # In a log of that very day or month.
    logged: set[int]
    # With the date in their text or a heading.
    spelled: set[int]

    def nearness(self, entry: int) -> float:
        return 1 if entry in self.spelled else self.logs.get(entry // IDS_PER_FILE, 0)


def dated_entries(database: Database, query: DatedQuery) -> DatedEntries:
    found = DatedEntries({}, set(), set(), set())
    if not query.periods:
        return found
    months = {f"{(one.month + step) % 12 + 1:02}" for one in query.periods for step in (-2, -1, 0)}
    for file_id, text in database.execute("SELECT id, day FROM files WHERE day").fetchall():
        # A log can be named for a day that no calendar has.
        with suppress(ValueError):
            if text[5:7] in months:
                _add_log(database, query, found, file_id, date.fromisoformat(text))
    for spelling in query.spellings:
        expression = phrase(words_of(spelling))
        found.spelled.update(matching(database, expression))
        found.spelled.update(matching(database, f"heading: {expression}", "frames"))
    return found


def _add_log(
    database: Database, query: DatedQuery, found: DatedEntries, log: int, day: date
) -> None:
    if nearness := max(period.nearness(day) for period in query.periods):
        found.logs[log] = nearness
        rows = database.execute("SELECT id FROM entries WHERE id BETWEEN ? AND ?", span_of(log))
        entries = [entry for (entry,) in rows]
        found.near.update(entries)
        if any(period.holds(day) for period in query.periods):
            found.logged.update(entries)
