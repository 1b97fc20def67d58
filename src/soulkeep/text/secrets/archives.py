"""Unpacking archives and databases as streams, with the standard library alone."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

from soulkeep.limits import MIB
from soulkeep.text.patterns import lazy

# A member's name, which is empty for a lone compressed stream, and its content in pieces.
Member = tuple[str, Iterable[bytes]]
# Takes the path of a file. It and the content that it yields raise whatever the library does.
Unpacker = Callable[[str], Iterator[Member]]

_READ_BYTES = 64 * 1024
_ROW_BATCH_BYTES = 256 * 1024
_LARGEST_CELL = 32 * MIB
_LABEL_LENGTH = 40
_BZIP2 = lazy(rb"BZh[1-9]1AY&SY")
_CLOSED_FORMATS = {
    b"\0GITCRYPT\0": "encrypted with git-crypt",
    b"age-encryption.org/": "encrypted with age",
    b"Salted__": "encrypted with OpenSSL",
    b"%PDF-": "a PDF, whose compressed text cannot be read",
    b"PAR1\x15": "a Parquet file, whose compressed columns cannot be read",
    b"7z\xbc\xaf\x27\x1c": "a 7z archive, which cannot be unpacked",
    b"Rar!\x1a\x07": "a RAR archive, which cannot be unpacked",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard, which cannot be unpacked",
    b"\x04\x22\x4d\x18": "compressed with LZ4, which cannot be unpacked",
    b"PACK\0\0\0": "a git pack, which cannot be unpacked",
    b"# v2 git bundle\n": "a git bundle, which cannot be unpacked",
    b"# v3 git bundle\n": "a git bundle, which cannot be unpacked",
}


def unpacker_for(head: bytes) -> Unpacker | None:
    """Return what unpacks content that starts with `head`. File names are never consulted."""
    if head.startswith(b"\x1f\x8b\x08"):
        return partial(_compressed, "gzip")
    if head.startswith(b"\xfd7zXZ\0"):
        return partial(_compressed, "lzma")
    if head.startswith(b"BZh") and _BZIP2.match(head):
        return partial(_compressed, "bz2")
    if head.startswith(b"PK\x03\x04"):
        return _zip_members
    if head.startswith(b"SQLite format 3\0"):
        return database_rows
    return _tar_members if head.startswith((b"ustar\0", b"ustar  \0"), 257) else None


def closed_format(head: bytes) -> str | None:
    """Describe content that is known to hide its text, and that nothing here can open."""
    return next((what for mark, what in _CLOSED_FORMATS.items() if head.startswith(mark)), None)


def _content(open_stream: Callable[[], Any]) -> Iterator[bytes]:
    # `read` would drop what precedes the damage in a file that was cut short.
    with open_stream() as stream:
        yield from iter(partial(stream.read1, _READ_BYTES), b"")


def _compressed(module: str, path: str) -> Iterator[Member]:
    from importlib import import_module

    yield "", _content(partial(import_module(module).open, path))


def _zip_members(path: str) -> Iterator[Member]:
    import zipfile

    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            yield member.filename, _content(partial(archive.open, member))


def _tar_members(path: str) -> Iterator[Member]:
    import tarfile

    with tarfile.open(path, "r:", ignore_zeros=True) as archive:
        for member in archive:
            if member.isreg():
                yield member.name, _content(partial(archive.extractfile, member))


def database_rows(path: str) -> Iterator[Member]:
    """Yield a SQLite file's cells as `column: value` lines. On disk, neighbours run together."""
    import sqlite3
    from pathlib import Path

    with closing(sqlite3.connect(f"{Path(path).as_uri()}?immutable=1", uri=True)) as database:
        database.text_factory = bytes
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LARGEST_CELL)
        # Views, virtual tables and generated columns would run the file's own code.
        database.execute("PRAGMA trusted_schema = OFF")
        stored = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
        for (table,) in database.execute(stored).fetchall():
            described = database.execute(f"PRAGMA table_info({_quoted(table)})")
            columns = [row[1] for row in described]
            rows = database.execute(
                f"SELECT {', '.join(map(_quoted, columns))} FROM {_quoted(table)}"
            )
            yield from ((f"table {table.decode()}", [part]) for part in _cells(columns, rows))


def _quoted(name: bytes) -> str:
    return '"' + name.decode().replace('"', '""') + '"'


def _cells(columns: list[bytes], rows: Iterable[tuple[object, ...]]) -> Iterator[bytes]:
    batch = bytearray()
    for row in rows:
        previous = b""
        for column, cell in zip(columns, row, strict=True):
            if not isinstance(cell, bytes):
                continue
            if len(cell) > _ROW_BATCH_BYTES or unpacker_for(cell) or closed_format(cell):
                yield cell
                continue
            # In a table of settings, the cell before says what the value is.
            label = previous if column.lower() == b"value" else column
            batch += b"%s: %s\n" % (label[-_LABEL_LENGTH:], cell)
            previous = cell
        if len(batch) >= _ROW_BATCH_BYTES:
            yield bytes(batch)
            batch.clear()
    yield bytes(batch)
