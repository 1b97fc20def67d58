"""The tables that ranking reads. An entry's id is its file's id, then its place in that file."""

import json
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from soulkeep import __version__
from soulkeep.search.store import Cache, Database
from soulkeep.search.terms import index_form
from soulkeep.session.home import Home
from soulkeep.text.patterns import lazy
from soulkeep.workspace.roles import date_in

if TYPE_CHECKING:
    from soulkeep.search.entries import Entry

_FORMAT = 3
# More than the largest file needs. With a power of two, all files' ids would share their low bits
# and collide in every set.
IDS_PER_FILE = 20_000_003
# Entries whose ids are further apart than this are not each other's context.
_REACH = 2

_SCHEMA = (
    "CREATE TABLE files(id INTEGER PRIMARY KEY, name, day, size, signature, digest)",
    "CREATE INDEX files_by_name ON files(name)",
    "CREATE TABLE entries(id INTEGER PRIMARY KEY, line, end_line, text, section)",
    "CREATE VIRTUAL TABLE words USING fts5(body, columnsize=0, "
    "tokenize='porter unicode61 remove_diacritics 2')",
    # What an entry stands under, and the label that it starts with.
    "CREATE VIRTUAL TABLE frames USING fts5(heading, label, columnsize=0, "
    "tokenize='porter unicode61 remove_diacritics 2')",
)
_LABEL = lazy(r"[\W\d]{0,24}+([^:：.,]{1,30}+)(?::[*_]*+\s|：)")
_NUMBERS = lazy(r"\d+")


def cache_of(home: Home, kind: str, *more_tables: str, stamp: str = "") -> Cache:
    """A new release may mask more, and a new policy may give other files a role."""
    roles = sorted((role, list(names)) for role, names in home.policy.role_map.patterns.items())
    stamp = f"{_FORMAT} {__version__} {roles} {stamp}"
    return Cache(kind, home.workspace, stamp, (*_SCHEMA, *more_tables))


def add_file(
    database: Database, name: str, entries: "Iterable[Entry]", related: bool = True
) -> tuple[int, list[int]]:
    """The ids of the file and its entries. Unless `related`, none is another's context."""
    from soulkeep.text.secrets import mask

    day = date_in(name)
    # Names are bytes, since a file's name need not be valid Unicode.
    row = database.execute("INSERT INTO files(name, day) VALUES (?, ?)", (os.fsencode(name), day))
    file_id = row.lastrowid or 0
    title = mask(os.path.splitext(name.removeprefix("memory/"))[0])
    title = _NUMBERS.sub(" ", title) if day else title
    rows, words, frames = [], [], []
    entry_id = file_id * IDS_PER_FILE
    for entry in entries:
        entry_id += 1 if related and not entry.is_heading else _REACH + 1
        # A log's own date says nothing that its name does not.
        section = " > ".join(heading for heading in entry.section if heading != day)
        label = None if entry.is_heading else _LABEL.match(entry.text)
        rows.append((entry_id, entry.line, entry.end_line, entry.text, section))
        words.append((entry_id, index_form(entry.text)))
        frames.append(
            (entry_id, index_form(f"{title} {section}"), index_form(label[1]) if label else "")
        )
    database.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", rows)
    database.executemany("INSERT INTO words(rowid, body) VALUES (?, ?)", words)
    database.executemany("INSERT INTO frames(rowid, heading, label) VALUES (?, ?, ?)", frames)
    database.execute("UPDATE files SET size = ? WHERE id = ?", (len(rows), file_id))
    return file_id, [row[0] for row in rows]


def drop_file(database: Database, file_id: int) -> None:
    for table in ("entries", "words", "frames"):
        database.execute(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", span_of(file_id))
    database.execute("DELETE FROM files WHERE id = ?", (file_id,))


def span_of(file_id: int) -> tuple[int, int]:
    return file_id * IDS_PER_FILE, (file_id + 1) * IDS_PER_FILE - 1


def matching(database: Database, expression: str, table: str = "words") -> set[int]:
    query = f"SELECT group_concat(rowid) FROM {table} WHERE {table} MATCH ?"
    # One string is much quicker to fetch than a row for each id.
    (ids,) = database.execute(query, (expression,)).fetchone()
    return set(json.loads(f"[{ids or ''}]"))


def file_name(database: Database, file_id: int) -> str:
    query = "SELECT name FROM files WHERE id = ?"
    return os.fsdecode(database.execute(query, (file_id,)).fetchone()[0])
