"""Searching the files of a repository for credentials, wherever git keeps their content."""

import io
import os
from collections.abc import Callable, Collection, Iterable
from functools import cached_property, partial
from typing import IO

from soulkeep.git.objects import GITLINK_MODE, Entry
from soulkeep.git.repository import Repository
from soulkeep.limits import MIB, SEARCHED_FILE_BYTES, SMALL_FILE_BYTES, TooLargeError
from soulkeep.text.patterns import lazy
from soulkeep.text.secrets import fingerprint
from soulkeep.text.secrets.scanner import (
    Gap,
    Scan,
    SecretHit,
    Window,
    scan,
    search_window,
    values_in_window,
)

# The blob that a path has, the location of a file on disk, or the content itself.
Source = Entry | str | bytes
_Search = Callable[[Window], list[SecretHit]]

LEFT_TO_SECRETS = "is large or kept in LFS, so only `verify` and `secrets` search it"
_LFS_POINTER = lazy(
    rb"version https://git-lfs\.github\.com/spec/v1\s+oid sha256:([0-9a-f]{64})\s+size \d+\s*"
)
_LFS_POINTER_BYTES = 1024
_REMEMBERED = 4096


def unsearched_mark(path: str) -> str:
    """Return the fingerprint by which a policy lets the file at `path` through unsearched."""
    return fingerprint(f"unsearched\0{path}")


class BlobSearch:
    """Runs the scanner on blobs and working files, and remembers what it need not search twice."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._scans: dict[tuple[Source, bool], Scan] = {}
        self._hits: dict[bytes, list[SecretHit]] = {}
        self._digests: dict[Entry, set[bytes]] = {}
        self._bytes_read = 0

    @property
    def has_read_much(self) -> bool:
        """Whether doing the same again would take noticeable time."""
        return self._bytes_read > SMALL_FILE_BYTES

    def whole(self, source: Source, small_only: bool = False) -> Scan:
        """Search one file. `small_only` names a large one as left out, and reads none of it."""
        if (source, small_only) not in self._scans:
            if len(self._scans) >= _REMEMBERED:
                self._scans.clear()
            self._scans[source, small_only] = self._scan(source, self._search, small_only)
        return self._scans[source, small_only]

    def added(
        self,
        new: Entry,
        earlier: Iterable[Entry | None],
        allowed: Collection[str] = (),
        small_only: bool = False,
    ) -> Scan:
        """Search for what `new` has and no `earlier` version does, save `allowed` fingerprints."""
        olds = [entry for entry in earlier if entry]

        def unallowed(hits: list[SecretHit]) -> list[SecretHit]:
            return [hit for hit in hits if fingerprint(hit.value) not in allowed]

        found = self._scans.get((new, small_only))
        if found is None and olds and not small_only:
            found = self._changed_windows(new, olds[0])
            if not unallowed(found.hits):
                return Scan([], found.gaps)
        found = self.whole(new, small_only)
        hits = unallowed(found.hits)
        for old in olds:
            if hits:
                known = {hit.value for hit in self.whole(old).hits}
                hits = [hit for hit in hits if hit.value not in known]
        return Scan(hits, found.gaps)

    def holding(self, source: Source, values: Collection[str]) -> set[str]:
        """Return those of `values` that the file holds."""
        return {hit.value for hit in self._scan(source, partial(values_in_window, values)).hits}

    def _changed_windows(self, new: Entry, old: Entry) -> Scan:
        """Search only what an append, or a change in place, has touched."""
        digests: set[bytes] = set()

        def search(window: Window) -> list[SecretHit]:
            if window.is_whole:
                return search_window(window)
            digests.add(digest := window.digest())
            return [] if digest in self._digests_of(old) else self._search(window)

        found = self._scan(new, search)
        # In a walk through history, this version is the next one's old version.
        self._digests.pop(old, None)
        if digests:
            self._digests[new] = digests
        return found

    def _digests_of(self, entry: Entry) -> set[bytes]:
        if entry not in self._digests:
            digests: set[bytes] = set()

            def note(window: Window) -> list[SecretHit]:
                digests.add(window.digest())
                return []

            self._scan(entry, note)
            self._digests[entry] = digests
        return self._digests[entry]

    def _search(self, window: Window) -> list[SecretHit]:
        self._bytes_read += len(window.data)
        if window.is_whole:
            return search_window(window)
        if (digest := window.digest()) not in self._hits:
            if len(self._hits) >= _REMEMBERED:
                self._hits.clear()
            self._hits[digest] = search_window(window)
        return self._hits[digest]

    def _scan(self, source: Source, search: _Search, small_only: bool = False) -> Scan:
        limit = SMALL_FILE_BYTES if small_only else SEARCHED_FILE_BYTES
        try:
            found = self._open_and_scan(source, search, limit)
        except TooLargeError as error:
            if error.size > SEARCHED_FILE_BYTES:
                return Scan([], [Gap(f"is larger than {SEARCHED_FILE_BYTES // MIB} MiB", True)])
            return Scan([], [Gap(LEFT_TO_SECRETS)])
        if small_only and any(gap.over_limit for gap in found.gaps):
            return Scan(found.hits, [Gap(LEFT_TO_SECRETS)])
        return found

    def _open_and_scan(self, source: Source, search: _Search, limit: int) -> Scan:
        # What is packed twice, as in a .tar.gz, is counted twice.
        room = 2 * limit
        if isinstance(source, str) and os.path.islink(source):
            source = os.fsencode(os.readlink(source))
        if isinstance(source, bytes):
            return scan(io.BytesIO(source), room, search)
        if isinstance(source, str):
            if (size := os.path.getsize(source)) > limit:
                raise TooLargeError(size, limit)
            with open(source, "rb") as file:
                return scan(file, room, search)
        if source.mode == GITLINK_MODE:
            return Scan([], [Gap("is a submodule, whose files are in another repository")])
        with self._repository.objects.stream(source.id, limit) as stream:
            if not (lfs_id := _lfs_id(stream)):
                return scan(stream, room, search)
        if limit < SEARCHED_FILE_BYTES:
            # What a report caches must depend on the commit alone.
            return Scan([], [Gap(LEFT_TO_SECRETS)])
        location = os.path.join(self._lfs_folder, "objects", lfs_id[:2], lfs_id[2:4], lfs_id)
        if not os.path.isfile(location):
            return Scan([], [Gap("is kept in LFS, and its content is not on this machine")])
        return self._open_and_scan(location, search, limit)

    @cached_property
    def _lfs_folder(self) -> str:
        repository = self._repository
        return os.path.join(repository.common_dir, repository.config("lfs.storage") or "lfs")


def _lfs_id(stream: IO[bytes]) -> str | None:
    """Return the id that an LFS pointer gives. A pointer is small, so it is in memory."""
    if isinstance(stream, io.BytesIO) and len(data := stream.getvalue()) < _LFS_POINTER_BYTES:
        pointer = data.startswith(b"version ") and _LFS_POINTER.fullmatch(data)
        return pointer[1].decode() if pointer else None
    return None
