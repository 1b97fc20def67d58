"""The merge of JSON, by key and by record, and of JSON Lines, by line.

Values are copied as they were written. What cannot be merged without a guess is a conflict.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from itertools import islice
from typing import Any

from soulkeep.statements.merge.model import Conflict
from soulkeep.statements.merge.order import align, equal_pairs
from soulkeep.text.json_editor import Node, indent_of, parse
from soulkeep.text.json_validity import json_flaw
from soulkeep.text.patterns import lazy

# Keys and list positions, from the top of the document.
_Path = tuple[str | int, ...]
# The members of an object or list, each under an identity that base, ours and theirs share.
_Members = dict[Hashable, Node]
_Keyed = Mapping[Any, object]

_IDS = ("id", "_id", "uuid", "ID", "Id")
_NAMES = ("name", "title")
# These tell the records of a list apart, but elsewhere are as likely to be settings.
_LIST_NAMES = ("key", "slug", "url", "path", "text", "label")
_QUALIFIED_ID = lazy(r"(?!last|next).+(?:[_-]id|[a-z]I[dD])")
_COMMANDS = frozenset({"args", "argv", "arguments", "cmd", "command", "entrypoint", "params"})
_OPTION = lazy(r"--?[A-Za-z]")
# With fewer values than this in common, a shifted list may be a pair or a triple that was set anew.
_WINDOW_OVERLAP = 3

# A longer key is data, and is not read for its meaning.
_LONGEST_KEY = 80
_WORD = lazy(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_UNIT = r"(?: (?:at|on|time|timestamp|ts|date|ms|iso|utc|epoch|unix))"
_LAST_SEEN = lazy(
    r"(?:\w+ )*last (?:\w+ )*(?:access|active|activity|alert|at|backup|check|consolidation|contact"
    r"|digest|dream|fetch|gc|heartbeat|login|patrol|ping|poll|read|replay|review|run|scan|seen|sent"
    rf"|sync|time|timestamp|ts|update|visit|\w\w+[^\We]ed|used)s?{_UNIT}*"
    rf"|(?:accessed|checked|generated|modified|refreshed|seen|synced|touched|updated){_UNIT}*"
)
_FIELD = lazy(_UNIT)
_NOT_LAST_SEEN = lazy(
    r"\b(?:id|due|deadline|expir\w+|until|valid|allowed|next|end|planned|scheduled)\b"
)
_ISO = lazy(r"\d{4}-\d\d-\d\d.{0,30}")
_ZONE = lazy(r" ?(?:Z|UTC)$")
# Seconds from 2001 to 2100: a number outside them is more likely a count.
_EPOCHS = 1e9, 4.1e9
_NEVER = 1
_TIME_OR_ID = lazy(r'\d\d:\d\d:\d\d|\b\d{10,13}\b|"(?:uu)?id"')
_INDENT = lazy(r"\n([ \t]+)")


def merge_json(base: str, ours: str, theirs: str) -> tuple[str, list[Conflict]] | None:
    """The merged text and its conflicts, or None if a side is not valid JSON. "" is no file."""
    # A broken base only means that nothing is known to have been deleted.
    old, mine, other = (None if json_flaw(text) else parse(text) for text in (base, ours, theirs))
    if (ours and not mine) or (theirs and not other):
        return None
    merge = _Merge(old, mine, other)
    text = merge.value((), old, mine, other)
    if merge.conflicts and not (mine and other):
        return ours or theirs, [Conflict("", "", "", both_kept=True)]
    model = mine or other
    if text is None or model is None:
        return "", merge.conflicts
    return model.source[: model.start] + text + model.source[model.end :], merge.conflicts


def merge_json_lines(base: str, ours: str, theirs: str) -> tuple[str, list[Conflict]] | None:
    """Every line that a side added, less those that a side removed. None if it is indented JSON."""
    written = [text.removesuffix("\n").split("\n") if text else [] for text in (base, ours, theirs)]
    old, *sides = lines = [[line.removesuffix("\r") for line in side] for side in written]
    if any(line in ("}", "]") for side in lines for line in side):
        return None
    our_ids, their_ids = (_traced(old, side) for side in sides)
    their_ids = _kept_apart(our_ids, their_ids)
    was = dict(enumerate(written[0]))
    mine = dict(zip(our_ids, written[1], strict=True))
    other = dict(zip(their_ids, written[2], strict=True))
    order = [
        key
        for key in _merged_order(was, mine, other)
        if key not in was or (key in mine and key in other)
    ]
    # Readers forgive a line that was cut off only at the end of the file.
    ends = (ours, our_ids), (theirs, their_ids)
    cut_off = [
        keys[-1] for text, keys in ends if (rest := text.rpartition("\n")[2]) and json_flaw(rest)
    ]
    order.sort(key=cut_off.__contains__)
    texts = other | mine
    # A side with none of the old lines was rotated, which rewrites none of them.
    rewrites = [
        _replacements(was, side, opposite) if len(was) == 1 or was.keys() & side else {}
        for side, opposite in ((mine, other), (other, mine))
    ]
    contested: dict[tuple[Hashable, ...], Conflict] = {}
    for at in sorted(was.keys() - mine.keys() - other.keys()):
        runs = [found.get(at, []) for found in rewrites]
        if any(runs) and (pair := tuple(run[0] if run else None for run in runs)) not in contested:
            kept, lost = (texts[key].strip() if key else "" for key in pair)
            contested[pair] = Conflict(f"line {at + 1}", kept, lost, both_kept=True)
    return "".join(texts[key] + "\n" for key in order), list(contested.values())


def _kept_apart(ours: Sequence[Hashable], theirs: list[Hashable]) -> list[Hashable]:
    """Their identities, where a line such as {"ok": true} stays with each side's own new lines.

    A new line on both sides is one event if it has a time or an id, if both sides begin with it,
    or if one side has all that the other added.
    """
    mine, other = ([key for key in side if isinstance(key, tuple)] for side in (ours, theirs))
    if not (set(mine) - set(other) and set(other) - set(mine)):
        return theirs
    start = next(at for at, key in enumerate(other) if key != mine[at])
    apart = {key for key in other[start:] if not _TIME_OR_ID.search(key[0])}
    return [(key, "theirs") if key in apart else key for key in theirs]


class _ClashError(Exception):
    """The two sides cannot be merged here; the nearest record is then reported whole."""


class _Merge:
    def __init__(self, old: Node | None, ours: Node | None, theirs: Node | None) -> None:
        self.conflicts: list[Conflict] = []
        # Equal for equal values, however they are spaced, escaped or ordered.
        self._numbers: dict[Node | None, int] = {None: -1}
        known: dict[Hashable, int] = {}
        for node in filter(None, (old, ours, theirs)):
            self._number(node, known)
        mine, other = (node.source if node else "" for node in (ours or theirs, theirs))
        self._our_indent, self._their_indent = indent_of(mine), indent_of(other)
        self._after_comma = " " if '": ' in mine or ", " in mine + other else ""

    def _number(self, node: Node, known: dict[Hashable, int]) -> int:
        numbers = [self._number(child, known) for child in node.children]
        contents: Hashable = node.value
        if isinstance(node.value, dict):
            contents = frozenset((key, self._numbers[child]) for key, child in node.members.items())
        elif isinstance(node.value, list):
            contents = list, *numbers
        elif not isinstance(node.value, str):
            try:
                contents = Decimal(node.text)
            except ArithmeticError:
                contents = None, node.text
        self._numbers[node] = known.setdefault(contents, len(known))
        return self._numbers[node]

    def value(
        self,
        path: _Path,
        old: Node | None,
        ours: Node | None,
        theirs: Node | None,
        in_record: bool = False,
        is_record: bool = False,
    ) -> str | None:
        """The merged value as text, or None where it is deleted."""
        was, mine, other = (self._numbers[node] for node in (old, ours, theirs))
        if other in (was, mine):
            return ours.text if ours else None
        if mine == was:
            return self._restyled(theirs.text) if theirs else None
        reported = len(self.conflicts)
        try:
            if not (ours and theirs):
                if old and self._only_removes(old, ours or theirs):
                    return None
            elif isinstance(ours.value, dict) and isinstance(theirs.value, dict):
                return self._object(path, old, ours, theirs, in_record, is_record)
            elif isinstance(ours.value, list) and isinstance(theirs.value, list):
                return self._list(path, old, ours, theirs)
            elif _is_last_seen(path):
                times = _seconds(ours), _seconds(theirs)
                # Where there was a time, null takes it back; elsewhere it says "not yet".
                if min(times) > (_NEVER if old else 0):
                    return theirs.text if times[1] > times[0] else ours.text
            raise _ClashError
        except _ClashError:
            if in_record and not is_record:
                raise
        kept, lost = (node.text if node else "" for node in (ours, theirs))
        where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
        self.conflicts[reported:] = [Conflict(where.removeprefix("."), kept, lost, False)]
        return kept or None

    def _only_removes(self, old: Node, new: Node | None) -> bool:
        if new is None or type(old.value) is not type(new.value) or not old.children:
            return False
        before, after = (
            Counter((child.key, self._numbers[child]) for child in node.children)
            for node in (old, new)
        )
        return after < before

    def _object(
        self,
        path: _Path,
        old: Node | None,
        ours: Node,
        theirs: Node,
        in_record: bool,
        is_record: bool,
    ) -> str:
        was = old.members if old and isinstance(old.value, dict) else None
        mine, other = ours.members, theirs.members
        # A record's own key or id says what it is about, and its name is then a field like any.
        is_named = is_record or (not path and bool(was and mine and other))
        keys = _IDS if is_named else _naming_keys(was or {}, mine, other)
        sides = was or {}, mine, other
        key = next((key for key in keys if any(_is_name(side.get(key)) for side in sides)), "")
        names = [self._numbers[side.get(key)] for side in sides] if key else []
        if key and names[0] != -1 and names[1] != names[2]:
            # One side put another record here, or took the id away.
            raise _ClashError
        is_new = (was is None and path) or (key and names[0] != names[1] == names[2])
        if is_new and not self._differ_in_times(path, ours, theirs):
            raise _ClashError
        is_whole = in_record or is_record or was is None or bool(key and path)
        # Objects that hold only objects are collections, in which each key is a record's id.
        values = (child.value for side in sides for child in side.values())
        is_collection = bool(path) and all(isinstance(value, dict) for value in values)
        parts = []
        for name in _merged_order(*sides):
            nodes = [side.get(str(name)) for side in sides]
            is_keyed = is_collection or any(map(str.isdigit, str(name)))
            is_keyed &= isinstance((nodes[1] or nodes[2] or ours).value, dict)
            text = self.value((*path, str(name)), nodes[0], nodes[1], nodes[2], is_whole, is_keyed)
            if text is not None and (node := nodes[1] or nodes[2]):
                parts.append(node.source[node.lead : node.start] + text)
        return self._written(ours, theirs, parts)

    def _differ_in_times(self, path: _Path, ours: Node | None, theirs: Node | None) -> bool:
        """Whether two new values are the same but for last-seen times."""
        if self._numbers[ours] == self._numbers[theirs]:
            return True
        if ours and theirs and isinstance(ours.value, dict) and isinstance(theirs.value, dict):
            mine, other = ours.members, theirs.members
            return all(
                self._differ_in_times((*path, key), mine.get(key), other.get(key))
                for key in mine | other
            )
        return _is_last_seen(path) and all(_seconds(node) for node in (ours, theirs) if node)

    def _list(self, path: _Path, old: Node | None, ours: Node, theirs: Node) -> str:
        base = old.children if old and isinstance(old.value, list) else []
        lists = base, ours.children, theirs.children
        numbers = [[self._numbers[node] for node in nodes] for nodes in lists]
        kinds = {_kind(node.value) for nodes in lists for node in nodes}
        keys = self._record_keys(lists)
        if not keys and len(ours.children) == len(theirs.children):
            is_same_length = len(base) == len(ours.children)
            if is_same_length and kinds <= {dict, list} and all(map(_agree, *numbers)):
                slots = enumerate(zip(*lists, strict=True))
                parts = [self.value((*path, at), *nodes) or "" for at, nodes in slots]
                return self._written(ours, theirs, parts)
            # A length that nobody changed, or that both chose, may be fixed, as in a pair.
            overlap = 1 if kinds == {dict} else _WINDOW_OVERLAP
            if is_same_length and not all(_rolls(numbers[0], new, overlap) for new in numbers[1:]):
                raise _ClashError
            if not base and len(ours.children) > 1 and dict not in kinds:
                raise _ClashError
        if _is_positional(path, kinds, [node.value for nodes in lists for node in nodes]):
            raise _ClashError
        was, mine, other = sides = self._identified(lists, keys[0] if keys else None)
        if not (keys and _is_id(keys[0])):
            # Without an id, an edit looks like one element gone and another in its place.
            rewrites = _replacements(was, mine, other), _replacements(was, other, mine)
            edited = self._edited_elsewhere(was, mine, other)
            for key in was.keys() - mine.keys() - other.keys():
                needed = 1 if was[key].children else 2
                if key in edited or sum(key in found for found in rewrites) >= needed:
                    raise _ClashError
        parts = []
        for key in _merged_order(*sides):
            nodes = [side.get(key) for side in sides]
            text = self.value((*path, len(parts)), nodes[0], nodes[1], nodes[2], is_record=True)
            if text is not None:
                parts.append(text)
        return self._written(ours, theirs, parts)

    def _edited_elsewhere(self, was: _Members, mine: _Members, other: _Members) -> set[Hashable]:
        """The old records that a new one resembles, by half their fields that no other has."""

        def fields(node: Node) -> list[Hashable]:
            return [(part.key or at, self._numbers[part]) for at, part in enumerate(node.children)]

        owners = defaultdict(list)
        for key, node in was.items():
            for field in fields(node):
                owners[field].append(key)
        edited = set()
        for new in (mine.keys() ^ other.keys()) - was.keys():
            found = (owners[field] for field in fields(mine.get(new) or other[new]))
            shared = Counter(keys[0] for keys in found if len(keys) == 1)
            edited |= {key for key, count in shared.items() if 2 * count >= len(was[key].children)}
        return edited

    def _record_keys(self, lists: Sequence[Sequence[Node]]) -> list[str]:
        """The keys that tell a list's records apart, the best first."""
        records = [[node.members for node in nodes if node.members] for nodes in lists]
        first = next((record for side in records for record in side), {})
        places: dict[str, list[list[int | None]]] = {}
        for key in (*_naming_keys(first), *_LIST_NAMES):
            names = [[self._numbers[record.get(key)] for record in side] for side in records]
            given = [[name for name in side if name != -1] for side in names]
            is_unique = all(len(set(side)) == len(side) for side in given)
            if any(given) and is_unique and (key in _IDS or given == names):
                origins = {name: at for at, name in enumerate(names[0]) if name != -1}
                places[key] = [[origins.get(name) for name in side] for side in names[1:]]
        best, *others = [[at for side in found for at in side] for found in places.values()] or [[]]
        for other in others:
            # The id says that this is one record and the name says another: they were renumbered.
            if any(a != b and None not in (a, b) for a, b in zip(best, other, strict=True)):
                raise _ClashError
        return list(places)

    def _identified(self, lists: Sequence[Sequence[Node]], key: str | None) -> list[_Members]:
        names = [[node.members.get(key) if key else None for node in nodes] for nodes in lists]
        rest = [
            [self._numbers[node] for node, name in zip(nodes, found, strict=True) if not name]
            for nodes, found in zip(lists, names, strict=True)
        ]
        sides = []
        for nodes, found, values in zip(lists, names, rest, strict=True):
            traced = iter(_traced(rest[0], values))
            keys = ((key, self._numbers[name]) if name else next(traced) for name in found)
            sides.append(dict(zip(keys, nodes, strict=True)))
        return sides

    def _written(self, ours: Node, theirs: Node, parts: Sequence[str]) -> str:
        """An object or list of these members, in our layout."""
        # An empty container has no spacing to follow.
        model = ours if ours.children else theirs
        first, later, last = (
            _spacings(ours) if model is ours else map(self._restyled, _spacings(theirs))
        )
        if not later and len(model.children) < 2:
            later = self._after_comma
        inside = first + f",{later}".join(parts) + last if parts else ""
        return ours.text[0] + inside + ours.text[-1]

    def _restyled(self, text: str) -> str:
        """Their text in our indentation. No JSON string holds a line break, so none is touched."""
        ours, theirs = self._our_indent, self._their_indent
        if ours == theirs or not theirs:
            return text
        if not ours:
            return "".join(line.strip(" \t\r") for line in text.split("\n"))
        return _INDENT.sub(lambda found: "\n" + ours * (len(found[1]) // len(theirs)), text)


def _spacings(node: Node) -> Iterator[str]:
    """The space before the first member, before a later one, and after the last."""
    children, text = node.children, node.source
    yield (first := text[node.start + 1 : children[0].lead])
    yield text[(children[0].comma or 0) + 1 : children[1].lead] if len(children) > 1 else first
    yield text[children[-1].end : node.end - 1]


def _naming_keys(*records: Iterable[str]) -> list[str]:
    """Of keys such as taskId, the first is a record's own, and later ones refer to others."""
    qualified = (key for record in records for key in record if _QUALIFIED_ID.fullmatch(key))
    return [*_IDS, *islice(qualified, 1), *_NAMES]


def _is_id(key: str) -> bool:
    return key in _IDS or bool(_QUALIFIED_ID.fullmatch(key))


def _is_name(node: Node | None) -> bool:
    return node is not None and _kind(node.value) in (str, float)


def _kind(value: object) -> type:
    return float if type(value) is int else type(value)


def _agree(base: int, ours: int, theirs: int) -> bool:
    return len({base, ours, theirs}) < 3


def _rolls(base: Sequence[int], side: Sequence[int], overlap: int) -> bool:
    """Whether a list of the latest entries only lost some at one end and gained at the other."""
    for old, new in ((base, side), (base[::-1], side[::-1])):
        kept = old[old.index(new[0], 1) :] if new[0] in old[1:] else ()
        if len(kept) >= overlap and kept == new[: len(kept)]:
            return True
    return False


def _is_positional(path: _Path, kinds: set[type], values: Iterable[object]) -> bool:
    """Whether a value means something by its place or its neighbour, as in a row or a command."""
    words = _words(path[-1]).split() if path and dict not in kinds else []
    return (
        len(kinds - {dict, list}) > 1
        or bool in kinds
        or not _COMMANDS.isdisjoint(words[-1:])
        or any(isinstance(value, str) and _OPTION.match(value) for value in values)
    )


def _traced(base: Sequence[Hashable], side: Sequence[Hashable]) -> list[Hashable]:
    """Each element's place in the base, or for a new one its value and occurrence."""
    origin = {j: i for i, j in align(base, side)}
    gone = sorted(set(range(len(base))) - set(origin.values()))
    new = [j for j in range(len(side)) if j not in origin]
    moved = equal_pairs([base[i] for i in gone], [side[j] for j in new])
    origin |= {new[j]: gone[i] for i, j in moved}
    seen: Counter[Hashable] = Counter()
    keys: list[Hashable] = []
    for j, value in enumerate(side):
        seen[value] += j not in origin
        keys.append(origin.get(j, (value, seen[value])))
    return keys


def _runs(keys: Iterable[Hashable], anchors: _Keyed) -> dict[Hashable, list[Hashable]]:
    """The keys that are no anchors, under the anchor that they follow, or None at the start."""
    runs = defaultdict(list)
    anchor: Hashable = None
    for key in keys:
        if key in anchors:
            anchor = key
        else:
            runs[anchor].append(key)
    return runs


def _replacements(base: _Keyed, side: _Keyed, other: _Keyed) -> dict[Hashable, list[Hashable]]:
    """For each element that `side` lacks, what it has there instead, if `other` does not too."""
    added = _runs(side, base)
    found: dict[Hashable, list[Hashable]] = {}
    for anchor, gone in _runs(base, side).items():
        if (new := added.get(anchor)) and not any(key in other for key in new):
            found |= dict.fromkeys(gone, new)
    return found


def _merged_order(base: _Keyed, ours: _Keyed, theirs: _Keyed) -> list[Hashable]:
    """Our order unless only they changed it, with our additions ahead of theirs."""
    anchors = base
    for side in (theirs, ours):
        if (order := [key for key in side if key in base]) != [key for key in base if key in side]:
            anchors = dict.fromkeys(order)
    mine, other = _runs(ours, anchors), _runs(theirs, anchors)
    keys = (key for at in (None, *anchors) for key in (at, *mine.get(at, ()), *other.get(at, ())))
    return [key for key in dict.fromkeys(keys) if key in ours or key in theirs]


def _words(key: str | int) -> str:
    return " ".join(_WORD.findall(str(key))).lower() if len(str(key)) <= _LONGEST_KEY else ""


def _is_last_seen(path: _Path) -> bool:
    """Whether the key plainly holds the time at which something last happened."""
    parent, key = ("", "", *map(_words, path[-2:]))[-2:]
    if not path or isinstance(path[-1], int) or _NOT_LAST_SEEN.search(f"{parent} {key}"):
        return False
    # As in lastChecks.email. The `at` of lastRun is a field of a record, and not a name in a table.
    is_listed = _LAST_SEEN.fullmatch(parent) and not _FIELD.fullmatch(f" {key}")
    return bool(is_listed or _LAST_SEEN.fullmatch(key))


def _seconds(node: Node) -> float:
    """Seconds since 1970, _NEVER for null, or 0 for what is no time."""
    if (value := node.value) is None:
        return _NEVER
    try:
        if isinstance(value, str) and _ISO.fullmatch(value):
            when = datetime.fromisoformat(_ZONE.sub("Z", value))
            return when.replace(tzinfo=when.tzinfo or UTC).timestamp()
        number = float(str(value))
    except (ValueError, OverflowError):
        return 0
    return next((at for at in (number, number / 1000) if _EPOCHS[0] <= at <= _EPOCHS[1]), 0)
