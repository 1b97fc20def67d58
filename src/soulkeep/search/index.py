"""Bringing the index up to date with the working tree, which every search does first."""

import os
import time
import zlib

from soulkeep.errors import SoulkeepError
from soulkeep.search.model import Progress
from soulkeep.search.sources import Sources
from soulkeep.search.store import Database, transaction
from soulkeep.search.tables import add_file, drop_file
from soulkeep.session.home import Home
from soulkeep.text.codec import decode, holds_text
from soulkeep.workspace.roles import date_in

# File times are coarse, so a file this fresh could change again and keep its signature.
_SETTLING_SECONDS = 2


def refresh(database: Database, home: Home, progress: Progress) -> list[str]:
    """Returns what could not be read."""
    sources = Sources(home)
    on_disk = sources.candidates()
    caveats = [f"{folder} was not searched: permission denied" for folder in sources.unreadable]
    signatures = set(zip(map(os.fsencode, on_disk), map(_signature, on_disk.values()), strict=True))
    differing = signatures.symmetric_difference(
        database.execute("SELECT name, signature FROM files")
    )
    if not differing:
        return caveats
    with transaction(database, writing=True):
        for name in progress(sorted({os.fsdecode(name) for name, _ in differing}), "Indexing"):
            if problem := _refresh_file(database, home, sources, name, on_disk.get(name)):
                caveats.append(f"{home.path(name)} was not searched: {problem}")
    return caveats


def _signature(status: os.stat_result) -> int:
    """The change time gives away an edit that keeps the size and puts the mtime back."""
    # Unlike that of a string, the hash of numbers is the same in every process.
    return hash((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def _refresh_file(
    database: Database, home: Home, sources: Sources, name: str, status: os.stat_result | None
) -> str | None:
    """`status` is None for a file that is gone. Returns why the file cannot be searched."""
    query = "SELECT id, signature, digest FROM files WHERE name = ?"
    row = database.execute(query, (os.fsencode(name),)).fetchone()
    file_id, old_signature, old_digest = row or (None, None, None)
    if status is None:
        if file_id is not None:
            drop_file(database, file_id)
        return None
    if old_signature == _signature(status):
        # Another search has read it meanwhile.
        return None
    is_settled = abs(time.time() - max(status.st_mtime, status.st_ctime)) >= _SETTLING_SECONDS
    data, problem = _content(home, name) if sources.has_role(name) else (b"", None)
    # Enough to tell a file from its own last version, and hashlib is slow to import.
    digest = f"{len(data)} {zlib.crc32(data)} {zlib.adler32(data)}"
    if digest != old_digest:
        from soulkeep.search.entries import entries_of

        if file_id is not None:
            drop_file(database, file_id)
        entries = list(entries_of(decode(data)))
        if len(entries) > 1 and entries[0].text == f"# {date_in(name)}":
            del entries[0]
        file_id, _ = add_file(database, name, entries)
    # Without a signature it is read again by the next search.
    signature = _signature(status) if is_settled and not problem else None
    query = "UPDATE files SET signature = ?, digest = ? WHERE id = ?"
    database.execute(query, (signature, digest, file_id))
    return problem


def _content(home: Home, name: str) -> tuple[bytes, str | None]:
    """The file's bytes, or none and the reason."""
    try:
        data = home.data(name) or b""
    except (OSError, SoulkeepError) as error:
        return b"", str(getattr(error, "strerror", None) or error.__cause__ or error)
    return (data, None) if holds_text(data) else (b"", "it is not text")
