"""The store's SQLite back end. A damaged cache is rebuilt, and an unusable one is done without."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple, TypeVar

from soulkeep.errors import SoulkeepError
from soulkeep.files import remove
from soulkeep.git.repository import Repository
from soulkeep.workspace.store import CacheFile

Database = sqlite3.Connection
T = TypeVar("T")

_PATIENCE_SECONDS = 20
_UNAVAILABLE = tuple(
    f"SQLITE_{name}" for name in ("BUSY", "LOCKED", "READONLY", "CANTOPEN", "FULL", "IOERR", "PERM")
)
# Damage that SQLite does not notice gives rows of the wrong shape.
_SIGNS_OF_DAMAGE = (sqlite3.Error, LookupError, TypeError, ValueError, AttributeError)


class OutdatedError(sqlite3.DatabaseError):
    """The cache was built from something that no longer holds."""


class Cache(NamedTuple):
    """The description of one SQLite cache."""

    kind: str
    # Tells it from others of its kind.
    owner: str
    # What its content depends on, besides the code. When that changes, it is rebuilt.
    basis: str
    schema: tuple[str, ...]


def using(repository: Repository, cache: Cache, work: Callable[[Database], T]) -> T:
    """Run `work` on the cache. It is run again from the start if the cache fails it."""
    location = CacheFile(repository, f"search-{cache.kind}", cache.owner).location(create=True)
    for _ in range(2):
        try:
            if not location:
                break
            if not os.path.lexists(location):
                # It holds git-ignored memory too, so it is for this user alone.
                os.close(os.open(location, os.O_CREAT | os.O_WRONLY, 0o600))
        except OSError:
            break
        try:
            return _run(location, cache, work)
        except _SIGNS_OF_DAMAGE as error:
            if getattr(error, "sqlite_errorname", "").startswith(_UNAVAILABLE):
                break
            remove(f"{location}-journal")
            remove(location)
    return _run(":memory:", cache, work)


@contextmanager
def transaction(database: Database, writing: bool = False) -> Iterator[None]:
    """Run a block in one transaction. `writing` takes the write lock at its start."""
    database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
    with database:
        yield


def _run(location: str, cache: Cache, work: Callable[[Database], T]) -> T:
    with closing(
        sqlite3.connect(location, timeout=_PATIENCE_SECONDS, isolation_level=None)
    ) as database:
        basis = ascii((cache.owner, cache.basis))
        if _is_new(database):
            with transaction(database, writing=True):
                if _is_new(database):
                    _create(database, cache, basis)
        if database.execute("SELECT text FROM basis").fetchall() != [(basis,)]:
            raise OutdatedError
        return work(database)


def _is_new(database: Database) -> bool:
    return not database.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchall()


def _create(database: Database, cache: Cache, basis: str) -> None:
    try:
        for statement in ("CREATE TABLE basis(text)", *cache.schema):
            database.execute(statement)
    except sqlite3.OperationalError as error:
        if "no such module" not in str(error):
            raise
        raise SoulkeepError(
            "this Python's SQLite was built without FTS5, which search needs",
            "Install soulkeep under a Python from python.org, uv or your system's packages.",
        ) from error
    database.execute("INSERT INTO basis VALUES (?)", (basis,))
