"""A SQLite cache that is never in the way: damaged, it is rebuilt; unwritable, it moves."""

import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple, TypeVar

from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.workspace.store import code_stamp

Database = sqlite3.Connection
T = TypeVar("T")

_PATIENCE_SECONDS = 20
_IN_USE = ("SQLITE_BUSY", "SQLITE_LOCKED")
_UNWRITABLE = ("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_PERM")
# Damage that SQLite does not notice gives rows of the wrong shape.
_SIGNS_OF_DAMAGE = (sqlite3.Error, LookupError, TypeError, ValueError, AttributeError)


class OutdatedError(sqlite3.DatabaseError):
    """The cache was built from something that no longer holds."""


class Cache(NamedTuple):
    kind: str
    # Tells it from others of its kind.
    owner: str
    # A cache with another stamp is rebuilt.
    stamp: str
    schema: tuple[str, ...]


def using(repository: Repository, cache: Cache, work: Callable[[Database], T]) -> T:
    """Run `work` on the cache. It is run again from the start if the cache fails it."""
    name = f"search/{cache.kind}-{zlib.crc32(ascii(cache.owner).encode()):08x}.sqlite"
    for location in _locations(repository, name):
        for _ in range(2):
            try:
                os.makedirs(os.path.dirname(location), exist_ok=True)
                if not os.path.lexists(location):
                    # It holds git-ignored memory too, so it is for this user alone.
                    os.close(os.open(location, os.O_CREAT | os.O_WRONLY, 0o600))
            except OSError:
                break
            try:
                return _run(location, cache, work)
            except _SIGNS_OF_DAMAGE as error:
                reason = getattr(error, "sqlite_errorname", "")
                if reason.startswith(_IN_USE):
                    return _run(":memory:", cache, work)
                if reason.startswith(_UNWRITABLE):
                    break
                for leftover in (f"{location}-journal", location):
                    with suppress(OSError):
                        os.unlink(leftover)
    return _run(":memory:", cache, work)


@contextmanager
def transaction(database: Database, writing: bool = False) -> Iterator[None]:
    database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
    with database:
        yield


def _locations(repository: Repository, name: str) -> Iterator[str]:
    # Not the common directory: each linked working tree has its own files.
    yield os.path.join(repository.git_dir, "soulkeep", name)
    from soulkeep.workspace.store import is_own, make_local

    with suppress(OSError, SoulkeepError):
        # SQLite would play back a journal that a commit brought.
        if is_own(repository, name) and is_own(repository, f"{name}-journal"):
            yield make_local(repository, name)


def _run(location: str, cache: Cache, work: Callable[[Database], T]) -> T:
    with closing(
        sqlite3.connect(location, timeout=_PATIENCE_SECONDS, isolation_level=None)
    ) as database:
        stamp = ascii((cache.owner, cache.stamp, code_stamp()))
        if _is_new(database):
            with transaction(database, writing=True):
                if _is_new(database):
                    _create(database, cache, stamp)
        if database.execute("SELECT text FROM stamp").fetchall() != [(stamp,)]:
            raise OutdatedError
        return work(database)


def _is_new(database: Database) -> bool:
    return not database.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchall()


def _create(database: Database, cache: Cache, stamp: str) -> None:
    try:
        for statement in ("CREATE TABLE stamp(text)", *cache.schema):
            database.execute(statement)
    except sqlite3.OperationalError as error:
        if "no such module" not in str(error):
            raise
        raise SoulkeepError(
            "this Python's SQLite was built without FTS5, which search needs",
            "Install soulkeep under a Python from python.org, uv or your system's packages.",
        ) from error
    database.execute("INSERT INTO stamp VALUES (?)", (stamp,))
