"""Which element of a JSON list is which, and the order of the merged list."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from soulkeep.workspace.merging.align import align, equal_pairs, gaps
from soulkeep.workspace.merging.json_tree import OBJECT, SCALAR, Node

_NAMING_KEYS = ("id", "uuid", "key", "name", "slug", "url", "path", "title")

# An element's identity: its place in the base, or for a new one its value and occurrence.
Members = dict[Hashable, Node]


def identify(*lists: Sequence[Node]) -> list[Members]:
    """The elements of base, ours and theirs, each under an identity that the three share."""
    for key in _NAMING_KEYS:
        named = [_by_name(nodes, key) for nodes in lists]
        if all(len(found) == len(nodes) for found, nodes in zip(named, lists, strict=True)):
            return named
    base, *sides = lists
    return [dict(enumerate(base)), *(_traced(base, side) for side in sides)]


def _by_name(nodes: Sequence[Node], key: str) -> Members:
    """Of a key that an object has twice, the last counts."""
    fields = ({one.name: one.value for one in node.children} for node in nodes)
    return {found[key]: node for node, found in zip(nodes, fields, strict=True) if key in found}


def _traced(base: Sequence[Node], side: Sequence[Node]) -> Members:
    pairs = align([one.value for one in base], [one.value for one in side])
    origin = {j: i for i, j in pairs}
    gone = sorted(set(range(len(base))) - set(origin.values()))
    new = [j for j in range(len(side)) if j not in origin]
    moved = equal_pairs([base[i].value for i in gone], [side[j].value for j in new])
    origin |= {new[j]: gone[i] for i, j in moved}
    taken = set(origin.values())
    for old, fresh in gaps(pairs, len(base), len(side)):
        for i, j in zip(old, fresh, strict=False):
            if i not in taken and j not in origin and _is_edit(base[i], side[j]):
                origin[j] = i
    members: Members = {}
    seen: defaultdict[int, int] = defaultdict(int)
    for j, node in enumerate(side):
        seen[node.value] += j not in origin
        members[origin.get(j, (node.value, seen[node.value]))] = node
    return members


def _is_edit(old: Node, new: Node) -> bool:
    """Whether most of a record is as it was, its first field included."""
    if not (old.kind == new.kind == OBJECT and old.children):
        return False
    fields = {(one.name, one.value) for one in new.children}
    same = [(one.name, one.value) in fields for one in old.children if one.kind == SCALAR]
    return bool(same) and same[0] and 2 * sum(same) >= len(same)


def merged_order(base: Members, ours: Members, theirs: Members) -> list[Hashable]:
    """Our order unless only they changed it, with our additions ahead of theirs."""
    shared = [each for each in ours if each in theirs]
    if [each for each in shared if each in base] == [
        each for each in base if each in ours and each in theirs
    ]:
        their_order = [each for each in theirs if each in ours and each in base]
        if their_order != [each for each in shared if each in base]:
            shared = [each for each in theirs if each in ours]
    following = defaultdict(list)
    for side, other in ((ours, theirs), (theirs, ours)):
        anchor: Hashable = None
        for each in side:
            if each in other:
                anchor = each
            else:
                following[anchor].append(each)
    return [one for each in (None, *shared) for one in (each, *following.get(each, ()))][1:]
