"""Measuring how much of a file's text a change leaves nowhere."""

import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from soulkeep.git.diff import Delta
from soulkeep.git.objects import SYMLINK_MODE, ObjectStore
from soulkeep.limits import MIB, SMALL_FILE_BYTES, TooLargeError
from soulkeep.rules.change import Change
from soulkeep.rules.edit import Edit
from soulkeep.text.codec import decode, holds_text
from soulkeep.text.fold import fold
from soulkeep.text.haystack import Haystack
from soulkeep.workspace.compare import MOVED
from soulkeep.workspace.document import differing_statements
from soulkeep.workspace.pairing import pair_rewordings
from soulkeep.workspace.roles import LASTING_ROLES
from soulkeep.workspace.statements import Statement
from soulkeep.workspace.stock import is_stock

# Each search reads all the text that the commit adds, so a long file is judged by a sample.
_SEARCHED_STATEMENTS = 60
_SEARCHED_CHARACTERS = 4 * MIB
_SEARCHED_FILES = 400

# A statement, and how many characters of it are gone.
_Cut = tuple[Statement, int]


class Loss(NamedTuple):
    statements: list[Statement]
    # Of the text that the agent wrote itself; a template's text is nobody's memory.
    share: float
    characters: int


class Survival:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._arrived: dict[bytes, bool] = {}

    def loss_in(self, edit: Edit, least_share: float) -> Loss | None:
        """None as soon as it is clear that less than `least_share` is lost."""
        own = edit.versions.old.content
        if edit.templated:
            own = [one for one in own if not is_stock(one)]
        whole = sum(len(one.key) for one in own)
        cuts = list(self._cuts(edit, {one.key for one in own}))
        if not cuts or _total(cuts) < least_share * whole:
            return None
        searched = cuts[:: -(-len(cuts) // _SEARCHED_STATEMENTS)]
        missing = self._nowhere(searched, edit)
        characters = _total(cuts) * _total(missing) // _total(searched)
        if found := set(searched).difference(missing):
            cuts = [cut for cut in cuts if cut not in found]
        return Loss([statement for statement, _ in cuts], characters / whole, characters)

    def _cuts(self, edit: Edit, own_keys: set[str]) -> Iterator[_Cut]:
        """Statements that were removed or cut to a stub."""
        for before, after in self._fates(edit):
            left = len(after.key) if after and after.is_content else 0
            if before.key in own_keys and left < len(before.key) / 2:
                yield before, len(before.key) - left

    def _fates(self, edit: Edit) -> Iterator[tuple[Statement, Statement | None]]:
        if edit.role in LASTING_ROLES:
            for kind, _, before, _, after in self._change.shifts_from(edit.path):
                if before and kind != MOVED:
                    yield before, after
            return
        if edit.deleted:
            yield from ((one, None) for one in edit.versions.old.content)
            return
        old, new = differing_statements(*edit.versions[1:])
        old_keys, new_keys = {one.key for one in old}, {one.key for one in new}
        gone = [one for one in old if one.key not in new_keys]
        came = [one for one in new if one.key not in old_keys]
        pairs = pair_rewordings(gone, came)
        yield from ((one, came[pairs[at]] if at in pairs else None) for at, one in enumerate(gone))

    def _nowhere(self, cuts: Sequence[_Cut], edit: Edit) -> list[_Cut]:
        here = Haystack(edit.versions.new.folded.encode())
        probes = ((cut, _probe(cut[0])) for cut in cuts)
        return [cut for cut, probe in probes if probe not in here and not self._has_arrived(probe)]

    def _has_arrived(self, probe: bytes) -> bool:
        # Logs that are deleted together repeat each other.
        if probe not in self._arrived:
            self._arrived[probe] = probe in self._arrivals
        return self._arrived[probe]

    @cached_property
    def _arrivals(self) -> Haystack:
        """The text that the commit adds anywhere, folded."""
        change = self._change
        texts = [edit.added_text for edit in change.edits if not edit.deleted]
        room = _SEARCHED_CHARACTERS - sum(map(len, texts))
        names = {edit.path.rpartition("/")[2] for edit in change.edits}
        others = [one for one in change.other_deltas if one.new and may_hold_notes(one.path)]
        others.sort(key=lambda one: (one.path.rpartition("/")[2] not in names, one.path.count("/")))
        for delta in others[:_SEARCHED_FILES]:
            if room > 0:
                texts.append(text_of(change.reader.objects, delta))
                room -= len(texts[-1])
        return Haystack(b"".join(fold(text).encode() for text in texts))


def text_of(objects: ObjectStore, delta: Delta) -> str:
    """Return the new text of a file that has no role, or "" if it is binary or large."""
    if not delta.new or delta.new.mode == SYMLINK_MODE:
        return ""
    try:
        data = objects.content(delta.new, SMALL_FILE_BYTES)
        if delta.path.endswith(".gz"):
            # Old logs are often compressed where they lie.
            data = zlib.decompressobj(wbits=31).decompress(data, SMALL_FILE_BYTES)
    except (TooLargeError, zlib.error):
        return ""
    return decode(data) if holds_text(data) else ""


def _probe(statement: Statement) -> bytes:
    """Bytes are the quickest to search. A masked secret would not be found in the raw text."""
    return max(statement.key.split("[masked]"), key=len).encode()


def _total(cuts: Sequence[_Cut]) -> int:
    return sum(size for _, size in cuts)


def may_hold_notes(path: str) -> bool:
    is_vendored = "node_modules/" in path or "site-packages/" in path
    return not is_vendored and (".md" in path or path.endswith((".txt", ".markdown")))
