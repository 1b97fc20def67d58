"""Searching content of any size or kind for credentials, in linear time and bounded memory.

Content is unpacked, then cut into overlapping windows at fixed offsets. So a file that grows at
its end, or changes in place, keeps most of its windows, and those need no second search.
"""

import codecs
import io
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import IO, NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.limits import MIB, SMALL_FILE_BYTES
from soulkeep.text.codec import decode, encoding_of, holds_text, is_unmarked_utf16
from soulkeep.text.lines import shortened
from soulkeep.text.patterns import lazy
from soulkeep.text.secrets import UNMISTAKABLE_LENGTH, find_secrets, mask
from soulkeep.text.secrets.archives import (
    Member,
    Unpacker,
    closed_format,
    database_rows,
    unpacker_for,
)

BLOCK_BYTES = 512 * 1024
# On each side of a block. It holds the longest private key, or the label before a value.
_MARGIN = 32 * 1024
_DEEPEST = 8
_MOST_HITS = 10_000
_MOST_GAPS = 5
# What opening a member counts for against the limit, so that empty ones are not free.
_MEMBER_COST = 1024
_CONTEXT, _QUOTED = 400, 100

_PRINTABLE = bytes([9, 10, 13, *range(32, 127)])
_SILHOUETTE = bytes(120 if byte in _PRINTABLE else 48 if byte == 0 else 32 for byte in range(256))
_CONTROLS_AS_BREAKS = bytes(10 if byte < 32 and byte != 9 else byte for byte in range(256))
_SHORTEST_STRING = 8
# Room before a string for a label that is not ASCII.
_LEAD = 48
_NARROW_RUN, _WIDE_RUN = lazy(rb"x++"), lazy(rb"(?:x0)++x?")
# In binary data a length byte or the previous field can touch a token, and hide its start.
_TOKEN_STARTS = (
    b"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- sk-ant- sk-proj- sk-or-v1- sk_live_ rk_live_ "
    b"xoxb- xoxp- xapp- AIzaSy GOCSPX- ya29. eyJhbGci"
).split()
_PARAGRAPH_END = lazy(r"</(?:w:p|a:p|si|text:p)>")
_XML_TAG = lazy(r"<[^<>]*+>")


class SecretHit(NamedTuple):
    """A credential, at the first place where the content has it."""

    kind: str
    value: str
    # None in binary data.
    line: int | None
    # Where it is in an archive or a database.
    member: str = ""
    before: str = ""
    after: str = ""

    @property
    def quote(self) -> str:
        """The masked value, with what is beside it on its line."""
        from soulkeep.text.secrets.shapes import public_prefix

        rest = mask(f"{public_prefix(self.kind, self.value)}[masked]{self.after}")
        return shortened(mask(mask(self.before)[-_QUOTED:] + rest[:_QUOTED]))


class Gap(NamedTuple):
    """Why some content was not searched."""

    reason: str
    # Content over a limit is refused. Content that nothing here could read is only named.
    over_limit: bool = False


class Scan(NamedTuple):
    """What a search found, and what it left out."""

    hits: list[SecretHit]
    gaps: list[Gap]


class Window(NamedTuple):
    """A block of content with its margins."""

    data: bytes
    # Where the block lies in `data`.
    data_span: tuple[int, int]
    # Empty for binary data.
    text: str
    text_span: tuple[int, int]
    # The number of the line that `text` starts in, where lines mean something.
    line: int | None
    member: str
    # Whether these are the stored bytes of something that was also unpacked.
    is_packed: bool

    @property
    def is_whole(self) -> bool:
        """Whether this is all of a small file."""
        return not (self.member or self.is_packed) and self.data_span == (0, len(self.data))

    def digest(self) -> bytes:
        """Identify the window by all that decides what a search of it finds."""
        import hashlib

        digest = hashlib.sha256(self.data)
        digest.update(repr((self.data_span, self.text_span, self.line, self.member)).encode())
        return digest.digest()


class _OverLimitError(Exception):
    """The message is the reason."""


def scan(stream: IO[bytes], limit: int, search: Callable[[Window], list[SecretHit]]) -> Scan:
    """Apply `search` to each window. `limit` bounds the bytes that are unpacked."""
    found: dict[str, SecretHit] = {}

    def visit(window: Window) -> None:
        hits = search(window)
        if hits and window.is_packed:
            # Stored bytes show a known value again, cut short or joined to the next field.
            known = tuple(found)
            hits = [
                hit
                for hit in hits
                if not hit.value.startswith(known)
                and not any(hit.value in value for value in known)
            ]
        for hit in hits:
            value = hit.value.replace("\0", "")
            if value not in found or (hit.line and not found[value].line):
                found[value] = hit
        if len(found) > _MOST_HITS:
            raise _OverLimitError(f"holds more than {_MOST_HITS:,} credentials")

    walk = _Walk(limit, visit)
    try:
        walk.read(iter(partial(stream.read, BLOCK_BYTES), b""), "", 0)
    except _OverLimitError as error:
        walk.gaps.insert(0, Gap(str(error), over_limit=True))
    return Scan(list(found.values()), walk.gaps)


class _Walk:
    """One pass through a file, and through whatever is packed in it."""

    def __init__(self, limit: int, visit: Callable[[Window], None]) -> None:
        self._limit = self._room = limit
        self._visit = visit
        self.gaps: list[Gap] = []

    def read(self, blocks: Iterator[bytes], member: str, depth: int, lines: bool = True) -> None:
        """Visit the windows of one file or member."""
        head = next(blocks, b"")
        blocks = chain([head], blocks)
        if not (unpack := unpacker_for(head)):
            if what := closed_format(head):
                self._leave_out(member, f"is {what}")
            for window in _windows(blocks, member, is_packed=False):
                self._visit(window if lines else window._replace(line=None))
            return
        if depth == _DEEPEST:
            raise _OverLimitError(f"has archives nested more than {_DEEPEST} deep")
        with _on_disk(blocks) as file:
            for name, pieces in self._members(unpack, file.name, member):
                inner = "/".join(filter(None, (member, name)))
                self.read(
                    self._blocks(pieces, inner), inner, depth + 1, unpack is not database_rows
                )
            # Names, comments, deleted rows, and whatever follows the end or the damage.
            file.seek(0)
            for window in _windows(iter(partial(file.read, BLOCK_BYTES), b""), member, True):
                self._visit(window)

    def _members(self, unpack: Unpacker, path: str, member: str) -> Iterator[Member]:
        try:
            yield from unpack(path)
        except Exception:
            # Each library has its own errors for damage. The search's errors do not pass here.
            self._leave_out(member, "is damaged, or packed in a way that cannot be read")

    def _blocks(self, pieces: Iterable[bytes], member: str) -> Iterator[bytes]:
        """Regroup a member's content into whole blocks, and count it against the limit."""
        self._room -= _MEMBER_COST
        pending = bytearray()
        try:
            for piece in pieces:
                self._room -= len(piece)
                if self._room < 0:
                    break
                pending += piece
                while len(pending) >= BLOCK_BYTES:
                    yield bytes(pending[:BLOCK_BYTES])
                    del pending[:BLOCK_BYTES]
        except Exception:
            self._leave_out(member, "is encrypted or damaged")
        if self._room < 0:
            raise _OverLimitError(f"unpacks to more than {self._limit // MIB} MiB")
        if pending:
            yield bytes(pending)

    def _leave_out(self, member: str, reason: str) -> None:
        if len(self.gaps) < _MOST_GAPS:
            name = shortened(mask(member))
            self.gaps.append(Gap(f"holds {name}, which {reason}" if member else reason))
        elif len(self.gaps) == _MOST_GAPS:
            self.gaps.append(Gap("holds more that cannot be read"))


@contextmanager
def _on_disk(blocks: Iterable[bytes]) -> Iterator[IO[bytes]]:
    """Make a private copy: zip and SQLite are not read from start to end."""
    import os

    from soulkeep.workers import scratch_folder

    try:
        # Not NamedTemporaryFile, which Windows lets nothing else open.
        with (
            scratch_folder() as folder,
            open(os.path.join(folder, "packed"), "w+b") as file,
        ):
            file.writelines(blocks)
            file.flush()
            yield file
    except OSError as error:
        raise SoulkeepError(
            f"cannot unpack a file to search it for secrets: {error.strerror}",
            "Make room in the temporary folder, or set TMPDIR to another.",
        ) from error


def _windows(blocks: Iterator[bytes], member: str, is_packed: bool) -> Iterator[Window]:
    first = list(islice(blocks, SMALL_FILE_BYTES // BLOCK_BYTES + 1))
    if sum(map(len, first)) <= SMALL_FILE_BYTES:
        # In one piece, so that a table's heading reaches every row.
        data = b"".join(first)
        text = decode(data) if not is_packed and holds_text(data) else ""
        yield Window(data, (0, len(data)), text, (0, len(text)), 1, member, is_packed)
        return
    decoder = None
    if not is_packed and holds_text(first[0]):
        characters = codecs.getincrementaldecoder(encoding_of(first[0]))("replace")
        decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    parts = (
        (block, decoder.decode(block, final=not block) if decoder else "")
        for block in chain(first, blocks, [b""])
    )
    data, text = next(parts)
    data_before, text_before, text, line = b"", "", text.lstrip("\ufeff"), 1
    for next_data, next_text in parts:
        yield Window(
            data_before + data + next_data[:_MARGIN],
            (len(data_before), len(data_before) + len(data)),
            text_before + text + next_text[:_MARGIN],
            (len(text_before), len(text_before) + len(text)),
            line - text_before.count("\n"),
            member,
            is_packed,
        )
        if next_data:
            line += text.count("\n")
        data_before, text_before = data[-_MARGIN:], text[-_MARGIN:]
        data, text = next_data, next_text


def search_window(window: Window) -> list[SecretHit]:
    """Return the credentials that start in the window's block."""
    hits = list(_text_hits(window)) if window.text else []
    if not window.text or b"\0" in window.data:
        hits += _extracted_hits(window, _strings)
    if window.member.endswith(".xml") and _PARAGRAPH_END.search(window.text):
        hits += _extracted_hits(window, _prose)
    return hits


def values_in_window(values: Collection[str], window: Window) -> list[SecretHit]:
    """Return those of `values` that the window holds, with or without their labels."""
    text = window.text or _strings(window.data)
    bare = (value for value in values if len(value) >= UNMISTAKABLE_LENGTH and value in text)
    # Markup can cut a token, so text that lacks a value as it stands may still hold it.
    found = [hit for hit in search_window(window) if hit.value in values]
    return found + [SecretHit("", value, None, window.member) for value in bare]


def _text_hits(window: Window) -> Iterator[SecretHit]:
    text, line, counted = window.text, window.line, 0
    if "\0" in text and not is_unmarked_utf16(text):
        text = text.replace("\0", " ")
    secrets = find_secrets(text)
    for at, (kind, start, end, value) in enumerate(secrets):
        if window.text_span[0] <= start < window.text_span[1]:
            if line is not None:
                line, counted = line + text.count("\n", counted, start), start
            left = max(secrets[at - 1].end if at else 0, start - _CONTEXT)
            right = min(
                secrets[at + 1].start if at + 1 < len(secrets) else len(text), end + _CONTEXT
            )
            before, after = text[left:start].rpartition("\n")[2], text[end:right].partition("\n")[0]
            yield SecretHit(kind, value, line, window.member, before, after)


def _extracted_hits(window: Window, extract: Callable[[bytes], str]) -> list[SecretHit]:
    """Search text that is drawn from the bytes, in which the block has no exact place."""
    (start, end), data = window.data_span, window.data
    secrets = find_secrets(extract(data))
    if secrets and (start or end < len(data)):
        # A value that an edge cuts short changes when the edge moves. The next window has it whole.
        stop = len(data) if len(data) - end < _MARGIN else end + _MARGIN // 2
        whole = {secret.value for secret in find_secrets(extract(data[start // 2 : stop]))}
        secrets = [secret for secret in secrets if secret.value in whole]
    return [SecretHit(kind, value, None, window.member) for kind, _, _, value in secrets]


def _strings(data: bytes) -> str:
    """Draw the readable stretches out of binary data, in UTF-8 and in UTF-16."""
    silhouette = data.translate(_SILHOUETTE)
    parts = []
    end = 0
    while (start := silhouette.find(b"x" * _SHORTEST_STRING, end)) >= 0:
        run = _NARROW_RUN.match(silhouette, start)
        assert run
        parts += [b"\n" * (start - _LEAD > end), data[max(start - _LEAD, end) : run.end()]]
        end = run.end()
    end = 0
    while (start := silhouette.find(b"x0" * _SHORTEST_STRING, end)) >= 0:
        run = _WIDE_RUN.match(silhouette, start)
        assert run
        end = run.end()
        # The last character may be that of a big-endian string, or the byte that follows one.
        is_little_endian = (end - start) % 2 and silhouette[start - 1 : start] != b"0"
        parts += [b"\n", data[start : end - is_little_endian : 2]]
    joined = b"".join(parts).replace(b"\r\n", b"\n").translate(_CONTROLS_AS_BREAKS)
    for prefix in _TOKEN_STARTS:
        joined = joined.replace(prefix, b"\n" + prefix)
    return joined.decode("utf-8", "replace").replace("\ufffd", "\n")


def _prose(data: bytes) -> str:
    """Draw the text out of an office document's XML, whose tags can fall inside a word."""
    from html import unescape

    return unescape(_XML_TAG.sub("", _PARAGRAPH_END.sub("\n", data.decode("utf-8", "replace"))))
