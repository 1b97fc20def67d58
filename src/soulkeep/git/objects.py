"""Reading blobs, trees and commits by id."""

import io
import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import filterfalse
from typing import IO, Any, NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.files import file_signature, read_limited
from soulkeep.git.process import decode_path, encode_path, run_git, start_git
from soulkeep.limits import MIB, SMALL_FILE_BYTES, WORKSPACE_FILE_BYTES, TooLargeError
from soulkeep.text.patterns import lazy
from soulkeep.text.spelling import respelled

TREE_MODE = "40000"
FILE_MODE = "100644"
SYMLINK_MODE = "120000"
GITLINK_MODE = "160000"

NO_LIMIT = 1 << 62
_CACHED_TREES = 64
# Up to this many lookups in one tree, searching it is quicker than indexing it.
_SEARCHES_BEFORE_INDEX = 6
# A tree's row is "MODE NAME", a NUL and a raw id. These are by the length of an id in hex.
_ROW = {size: lazy(rb"(?s)([^\0]++\0.{%d})|.+" % (size // 2)) for size in (40, 64)}
_ROWS_THEN_MODE = {size: lazy(rb"(?s)(?:[^\0]++\0.{%d})*(\d+)" % (size // 2)) for size in (40, 64)}


class UnreadableObjectError(SoulkeepError):
    """An object is missing or corrupt."""

    def __init__(self, object_id: str) -> None:
        super().__init__(
            f"git object {object_id[:12]} is missing or damaged",
            "Run `git fsck`, and fetch it again from a remote or a backup.",
        )
        self.object_id = object_id


class Entry(NamedTuple):
    """What a tree has under one name: a file mode and an object's id."""

    mode: str
    id: str


class Commit(NamedTuple):
    """A parsed commit. Times are Unix times."""

    id: str
    tree: str
    parents: tuple[str, ...]
    author: str
    authored: int
    # Seconds east of UTC where the author was, which decides what day it was for them.
    utc_offset: int
    committed: int
    message: str


class _Tree:
    """One folder, parsed only as far as is needed. Of a name listed twice, the last counts."""

    def __init__(self, data: bytes, id_length: int) -> None:
        self._data = data
        self._id_length = id_length
        self._found: dict[bytes, Entry | None] = {}
        self._searches = 0

    @cached_property
    def rows(self) -> list[bytes]:
        """Up to the first that is malformed."""
        return list(filter(None, _ROW[self._id_length].findall(self._data)))

    @cached_property
    def _index(self) -> dict[bytes, bytes]:
        end = -1 - self._id_length // 2
        return {row[:end].partition(b" ")[2]: row for row in self.rows}

    def find(self, name: bytes) -> Entry | None:
        if name not in self._found:
            self._found[name] = self._search(name)
        return self._found[name]

    def _search(self, name: bytes) -> Entry | None:
        if self._searches < _SEARCHES_BEFORE_INDEX:
            if (start := self._data.rfind(b" %s\0" % name)) < 0:
                return None
            self._searches += 1
            # The same bytes can end a longer name, or lie inside an id.
            if mode := _ROWS_THEN_MODE[self._id_length].fullmatch(self._data, 0, start):
                end = start + len(name) + 2 + self._id_length // 2
                return _parse_row(self._data[mode.start(1) : end])[1]
        row = self._index.get(name)
        return _parse_row(row)[1] if row else None


def _parse_row(row: bytes) -> tuple[bytes, Entry]:
    header, _, raw_id = row.partition(b"\0")
    mode, _, name = header.partition(b" ")
    return name, Entry(decode_path(mode.lstrip(b"0")), raw_id.hex())


class ObjectStore:
    """Reads objects through one `git cat-file`, which opens every kind of repository."""

    def __init__(self, folder: str, environment: Mapping[str, str]) -> None:
        self._folder = folder
        self._environment = environment
        self._reader: subprocess.Popen[bytes] | None = None
        self._trees: dict[str, _Tree] = {}
        self._tree_ids: dict[str, str] = {}
        self.libgit2: Libgit2 | None = None
        self._unwritten: dict[str, tuple[str, object]] = {}

    def read(self, object_id: str, limit: int = WORKSPACE_FILE_BYTES) -> bytes:
        """Return an object's bytes. Raises TooLargeError or UnreadableObjectError."""
        if object_id not in self._unwritten:
            return self._read_stored(object_id, limit)
        path, signature = self._unwritten[object_id]
        if file_signature(path) != signature:
            # The file has moved on. If what it held was committed meanwhile, git has it.
            with suppress(UnreadableObjectError):
                return self._read_stored(object_id, limit)
        return os.fsencode(os.readlink(path)) if os.path.islink(path) else read_limited(path, limit)

    @contextmanager
    def stream(self, object_id: str, limit: int) -> Iterator[IO[bytes]]:
        """Open a blob of at most `limit` bytes, without holding a large one in memory."""
        data = None
        try:
            data = self.read(object_id, min(limit, SMALL_FILE_BYTES))
        except TooLargeError as error:
            if error.size > limit:
                raise TooLargeError(error.size, limit) from None
        if data is not None:
            yield io.BytesIO(data)
        elif object_id in self._unwritten:
            with open(self._unwritten[object_id][0], "rb") as file:
                yield file
        else:
            command = ["cat-file", "blob", object_id]
            quiet = subprocess.DEVNULL
            with start_git(command, self._folder, self._environment, quiet, quiet) as process:
                assert process.stdout
                yield process.stdout
                # At the end of its output, only git's status tells whether that was all.
                if not process.stdout.read(1) and process.wait():
                    raise UnreadableObjectError(object_id)

    def content(self, entry: Entry | None, limit: int = WORKSPACE_FILE_BYTES) -> bytes:
        """What a path holds. A submodule's object is elsewhere, and must not seem to be damage."""
        if entry is None or entry.mode in (GITLINK_MODE, TREE_MODE):
            return b""
        return self.read(entry.id, limit)

    def read_from_file(self, object_id: str, path: str) -> None:
        """Let a working file stand for the blob that it would become, to judge it unstaged."""
        self._unwritten[object_id] = path, file_signature(path)

    def _read_stored(self, object_id: str, limit: int) -> bytes:
        data = self.libgit2.read(object_id, limit) if self.libgit2 else None
        return self._ask_git(object_id, limit)[1] if data is None else data

    def resolve(self, name: str) -> str | None:
        """Return the id of the commit that a ref names now, if it can be read."""
        with suppress(UnreadableObjectError):
            return self._ask_git(name + "^{commit}", NO_LIMIT)[0]
        return None

    def _ask_git(self, object_id: str, limit: int) -> tuple[str, bytes]:
        """The object's full id, and its bytes."""
        if self._reader is None:
            self._reader = start_git(
                ["cat-file", "--batch"], self._folder, self._environment, stderr=subprocess.DEVNULL
            )
        requests, replies = self._reader.stdin, self._reader.stdout
        assert requests and replies
        with suppress(BrokenPipeError):
            requests.write(object_id.encode() + b"\n")
            requests.flush()
        header = replies.readline().split()
        if len(header) == 3:
            size = int(header[2])
            if size > limit:
                self.close()  # Cheaper than draining it.
                raise TooLargeError(size, limit)
            data = replies.read(size)
            if replies.read(1):
                return header[0].decode(), data
        self.close()
        raise UnreadableObjectError(object_id)

    def close(self) -> None:
        if self._reader is not None:
            self._reader.kill()
            self._reader.communicate()
            self._reader = None

    def commit(self, commit_id: str) -> Commit:
        commit = parse_commit(commit_id, self.read(commit_id, NO_LIMIT))
        # A name such as HEAD can move.
        if len(commit_id) == len(commit.tree) and commit_id.isalnum():
            self._tree_ids[commit_id] = commit.tree
        return commit

    def tree_of(self, commit_id: str) -> str:
        return self._tree_ids.get(commit_id) or self.commit(commit_id).tree

    def merge_base(self, ours: str, theirs: str) -> str | None:
        if self.libgit2 and (base := self.libgit2.merge_base(ours, theirs)):
            return base
        result = run_git(["merge-base", ours, theirs], self._folder, self._environment)
        return result.stdout.decode().strip() or None

    def differing_entries(self, tree_id: str | None, other_id: str | None) -> dict[str, Entry]:
        """The entries of one folder that another version of it does not have."""
        others = set(self._tree(other_id).rows if other_id else ())
        rows = self._tree(tree_id).rows if tree_id else ()
        named = map(_parse_row, filterfalse(others.__contains__, rows))
        return {decode_path(name): entry for name, entry in named}

    def lookup(self, tree_id: str | None, path: str) -> Entry | None:
        """The entry at `path`, where "" is the tree itself."""
        entry = Entry(TREE_MODE, tree_id) if tree_id else None
        for name in filter(None, path.split("/")):
            if entry is None or entry.mode != TREE_MODE:
                return None
            entry = self._tree(entry.id).find(encode_path(name))
        return entry

    def entries_in(self, tree_id: str | None, folder: str) -> dict[str, Entry]:
        """What a folder of the tree holds, or nothing if there is no such folder."""
        entry = self.lookup(tree_id, folder)
        return self.differing_entries(entry.id, None) if entry and entry.mode == TREE_MODE else {}

    def names_in(self, tree_id: str | None, folder: str) -> list[str]:
        return list(self.entries_in(tree_id, folder))

    def respelled(self, tree_id: str | None, path: str) -> str:
        """`path`, in the Unicode form that it has in the tree."""
        return respelled(
            path,
            lambda name: self.lookup(tree_id, name) is not None,
            lambda folder: self.names_in(tree_id, folder),
        )

    def _tree(self, tree_id: str) -> _Tree:
        if tree_id not in self._trees:
            if len(self._trees) >= _CACHED_TREES:
                self._trees.clear()
            self._trees[tree_id] = _Tree(self.read(tree_id, NO_LIMIT), len(tree_id))
        return self._trees[tree_id]


def parse_commit(commit_id: str, data: bytes) -> Commit:
    """Parse a commit object, however odd its encoding and dates."""
    header, _, body = data.partition(b"\n\n")
    fields: dict[str, str] = {}
    parents = []
    for line in header.decode("utf-8", "replace").split("\n"):
        name, _, value = line.partition(" ")
        if name == "parent":
            parents.append(value)
        else:
            fields.setdefault(name, value)
    if "tree" not in fields:
        raise UnreadableObjectError(commit_id)
    message = _message(body, fields.get("encoding"))
    author = fields.get("author", "")
    authored, utc_offset = _signature_time(author)
    committed, _ = _signature_time(fields.get("committer", ""))
    name = author.partition(" <")[0]
    return Commit(
        commit_id, fields["tree"], tuple(parents), name, authored, utc_offset, committed, message
    )


def _message(body: bytes, encoding: str | None) -> str:
    if encoding:
        # The name can be anything, and some of Python's codecs fail or give half characters.
        with suppress(LookupError, ValueError):
            return body.decode(encoding, "replace").encode("utf-8", "replace").decode()
    return body.decode("utf-8", "replace")


def _signature_time(signature: str) -> tuple[int, int]:
    try:
        seconds, zone = signature.rpartition("> ")[2].split()
        hours, minutes = divmod(abs(int(zone)), 100)
        offset = (hours % 24 * 3600 + minutes % 60 * 60) * (-1 if zone[0] == "-" else 1)
        # Imported histories hold dates that no calendar function accepts.
        return min(max(int(seconds), 0), 1 << 35), offset
    except ValueError:
        return 0, 0


class Libgit2:
    """Reads in bulk through pygit2. A method returns None where git must be asked instead."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle
        self._database = handle.odb

    def read(self, object_id: str, limit: int) -> bytes | None:
        try:
            size = self._database.read_header(object_id)[1] if limit < NO_LIMIT else 0
            if size <= limit:
                return bytes(self._database.read(object_id)[1])
        except Exception:
            # git may still have it: a partial clone fetches on demand.
            return None
        raise TooLargeError(size, limit)

    def merge_base(self, ours: str, theirs: str) -> str | None:
        try:
            base = self._handle.merge_base(ours, theirs)
        except Exception:
            return None
        return str(base) if base else None


def open_libgit2(git_dir: str) -> Libgit2 | None:
    """Open a repository with pygit2, or return None if it cannot, as with reftable or sha256."""
    try:
        import pygit2

        # Its defaults keep hundreds of megabytes of packs mapped.
        pygit2.settings.mwindow_size = 8 * MIB
        pygit2.settings.mwindow_mapped_limit = 48 * MIB
        pygit2.settings.cache_max_size(16 * MIB)
        pygit2.option(pygit2.enums.Option.ENABLE_STRICT_HASH_VERIFICATION, False)
        return Libgit2(pygit2.Repository(git_dir))
    except Exception:
        # Even the import can fail, for one when no certificate store is found.
        return None
