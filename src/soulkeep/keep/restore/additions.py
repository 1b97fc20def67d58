"""What a damaging edit of a soul or conduct file added, apart from the damage."""

from soulkeep.keep.restore.lines import NO_HEADING, heading_level, hunks, split_lines
from soulkeep.text.quoting import closed_fences
from soulkeep.workspace.compare import ADDED, Shift, Versions, compare
from soulkeep.workspace.document import Document


def with_additions(good: str, bad: str) -> str:
    """`good`, and the lines of `bad` that only say something new."""
    document = Document(bad, True)
    shifts = _shifts(good, document)
    added = _added_lines(document, {one.latest.key for one in shifts if one.kind == ADDED})
    changed = {one.after.line - 1 for one in shifts if one.after and one.kind != ADDED}
    framed = added | _new_code_blocks(bad, added, changed)
    framed |= _new_headings(good, bad, framed)
    if framed != added:
        text = _with_lines(good, bad, framed)
        # Restored text must not end up under a new heading, or in a new block.
        if all(one.kind == ADDED for one in _shifts(good, Document(text, True))):
            return text
    return _with_lines(good, bad, added)


def _shifts(good: str, later: Document) -> list[Shift]:
    return compare([Versions("", Document(good, True), later)])


def _with_lines(good: str, bad: str, wanted: set[int]) -> str:
    old_lines, lines, result = split_lines(good), split_lines(bad), []
    for old, span in hunks(old_lines, lines):
        result += old
        if lines[span.start : span.stop] != old:
            fresh = [lines[at] for at in span if at in wanted or not lines[at].strip()]
            result += fresh if any(map(str.strip, fresh)) else []
    return "".join(result) if result != old_lines else good


def _added_lines(document: Document, new_keys: set[str]) -> set[int]:
    """The positions of the lines that hold nothing but new statements."""
    starting: dict[int, list[str]] = {}
    for statement in document.statements:
        starting.setdefault(statement.line - 1, []).append(statement.key)
    added, follows_new = set(), False
    for at, line in enumerate(split_lines(document.text)):
        keys = starting.get(at, [])
        is_possible = new_keys.issuperset(keys) if keys else follows_new
        if is_possible and (alone := Document(line.strip(), True).statements):
            # Otherwise the line opens with the rest of a wrapped statement.
            first = alone[0].key
            opens_its_own = keys and (keys[0].startswith(first) or first.startswith(keys[0]))
            if opens_its_own or follows_new:
                added.add(at)
        follows_new = keys[-1] in new_keys if keys else follows_new
    return added


def _new_code_blocks(bad: str, added: set[int], changed: set[int]) -> set[int]:
    """The positions of all lines, fences too, of the blocks that open with a new statement."""
    found: set[int] = set()
    first = counted = 0
    for start, end in closed_fences(bad):
        first, counted = first + bad.count("\n", counted, start), start
        block = range(first, first + bad[start:end].rstrip().count("\n") + 1)
        if first + 1 in added and changed.isdisjoint(block):
            found.update(block)
    return found


def _new_headings(good: str, bad: str, added: set[int]) -> set[int]:
    """The positions of the headings that are new, and have only new statements under them."""
    known, found = set(split_lines(good)), set()
    # By level, for a section that would begin here: whether each of its lines is new.
    below: list[set[bool]] = [set() for _ in range(NO_HEADING)]
    for at, line in reversed(list(enumerate(split_lines(bad)))):
        if not line.strip():
            continue
        level = min(heading_level(line) or NO_HEADING, NO_HEADING)
        is_candidate = level < NO_HEADING and below[level] == {True} and line not in known
        if is_candidate and not Document(line, True).statements:
            found.add(at)
        is_new = at in added or at in found
        below = [seen | {is_new} if one < level else set() for one, seen in enumerate(below)]
    return found
