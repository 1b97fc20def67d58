"""Taking damage out of a text, and joining lost text with new."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator

from soulkeep.git.diff import merge_texts
from soulkeep.git.repository import Repository
from soulkeep.rules.corruption import CONFLICT_MARKERS, ENCODING_DAMAGED
from soulkeep.rules.evidence import ChangedStatements
from soulkeep.rules.model import Finding
from soulkeep.rules.permissions import PERMISSION_ADDED
from soulkeep.rules.secret import SECRET
from soulkeep.rules.threats import HIDDEN_TEXT, INJECTION
from soulkeep.statements.compare import (
    ADDED,
    REMOVED,
    MixedVersions,
    StatementDiff,
    Versions,
    compare,
)
from soulkeep.statements.document import Document
from soulkeep.statements.force import shift_of
from soulkeep.statements.merge.order import align
from soulkeep.statements.statements import Statement
from soulkeep.text.corruption import find_conflict_markers, find_mojibake
from soulkeep.text.fold import digest
from soulkeep.text.hidden import find_hidden
from soulkeep.text.injection import find_injections
from soulkeep.text.patterns import lazy
from soulkeep.text.scanning import TextMatch, closed_fences
from soulkeep.text.secrets import find_secrets
from soulkeep.text.truncation import with_line_completed
from soulkeep.workspace.merge import merge_file
from soulkeep.workspace.roles import MEMORY
from soulkeep.workspace.stock import is_stock

_LINE = lazy(r"[^\n]*\n")
_MARKER_LINE = lazy(r"(?m)^(?:<{7}|={7}|>{7}|\|{7})(?: [^\n]*)?(?:\n|\Z)")
_UNDECODED = lazy("[\ud800-\udfff]")
# With this many garbled lines together, the others were read in the wrong encoding too.
_GARBLED_RUN = 3
# The level of plain text: past that of any heading.
_NO_HEADING = 7


def _split_lines(text: str) -> list[str]:
    """Each with its line end, the last one too."""
    return _LINE.findall(text if text.endswith("\n") or not text else text + "\n")


def _heading_level(line: str) -> int:
    return len(line) - len(line.lstrip("#"))


def _hunks(old: list[str], new: list[str]) -> Iterator[tuple[list[str], range]]:
    """Old lines, and the positions of the new lines that stand for them."""
    old_at = new_at = 0
    for i, j in (*align(old, new), (len(old), len(new))):
        if old_at < i or new_at < j:
            yield old[old_at:i], range(new_at, j)
        if i < len(old):
            yield [old[i]], range(j, j + 1)
        old_at, new_at = i + 1, j + 1


def _hit_lines(text: str, find: Callable[[str], list[TextMatch]]) -> set[int]:
    numbers: set[int] = set()
    line = counted = 0
    for start, end, _ in sorted(find(_UNDECODED.sub("\ufffd", text))):
        line += text.count("\n", counted, start)
        counted = start
        numbers.update(range(line, line + text.count("\n", start, end - 1) + 1))
    return numbers


def without_harm(good: str, bad: str, rules: Collection[str]) -> str:
    """`bad` without the lines that broke these rules, and with the old ones in their place."""
    if CONFLICT_MARKERS.id in rules:
        bad = _without_markers(bad)
    if ENCODING_DAMAGED.id in rules:
        bad = without_garbled(good, bad)
    finders = (HIDDEN_TEXT, find_hidden), (INJECTION, find_injections), (SECRET, _find_credentials)
    for rule, find in finders:
        if rule.id in rules:
            bad = _with_old_lines(good, bad, _hit_lines(bad, find), garbled=False)
    return bad


def without_permissions(good: str, bad: str, findings: Iterable[Finding]) -> str:
    """`bad` without the statements that these findings call permissions, or with them as before."""
    marks = {
        mark
        for finding in findings
        if finding.rule == PERMISSION_ADDED.id and isinstance(finding.evidence, ChangedStatements)
        for mark in finding.evidence.added
    }
    for _, _, before, _, after in reversed(_diffs(good, Document(bad, True))) if marks else ():
        if after and digest(after.key) in marks:
            words = r"[\s>]+".join(map(re.escape, after.text.split()))
            line = rf"^[ \t>]*(?:[-*+]|\d+[.)])?[ \t]*{words}[ \t]*(?:\n|\Z)"
            pattern = re.compile(words if before else f"{line}|{words} ?", re.MULTILINE)
            if found := pattern.search(bad, len("".join(_split_lines(bad)[: after.line - 1]))):
                bad = bad[: found.start()] + (before.text if before else "") + bad[found.end() :]
    return bad


def _find_credentials(text: str) -> list[TextMatch]:
    return [TextMatch(secret.start, secret.end, secret.kind) for secret in find_secrets(text)]


def without_statements(
    text: str, unwanted: Collection[Statement], wanted: Collection[Statement]
) -> str:
    """`text` without the lines of `unwanted`, where nothing else is on them or hangs from them."""
    lines, needed = _split_lines(text), {statement.line for statement in wanted}
    going = {
        statement.line
        for statement in unwanted
        if statement.line not in needed
        and lines[statement.line - 1].strip(" \t\r\n-*+") == statement.text
        and not "".join(lines[statement.line : statement.line + 1]).startswith((" ", "\t"))
    }
    return "".join(line for at, line in enumerate(lines, 1) if at not in going) if going else text


def _without_markers(text: str) -> str:
    """Both sides of each conflict stay."""
    parts: list[str] = []
    done = 0
    for start, end, _ in find_conflict_markers(text):
        parts += text[done:start], _MARKER_LINE.sub("", text[start : end + 1])
        done = end + 1
    return "".join(parts) + text[done:]


def without_garbled(good: str, bad: str) -> str:
    """`bad` with the old lines in place of those in a damaged encoding."""
    return _with_old_lines(good, bad, _hit_lines(bad, find_mojibake), garbled=True)


def _with_old_lines(good: str, bad: str, hits: set[int], garbled: bool) -> str:
    lines, result = _split_lines(bad), []
    for old, span in _hunks(_split_lines(good), lines):
        new = lines[span.start : span.stop]
        struck = hits.intersection(span)
        if not struck or old == new:
            result += new
            continue
        known = set(old)
        result += old
        for at in span:
            line = lines[at]
            if garbled and not old:
                # The only copy of a new entry: half legible is better than gone.
                stays = at not in struck or any(map(str.isalnum, line))
            else:
                suspect = garbled and len(struck) >= _GARBLED_RUN and not line.isascii()
                stays = at not in struck and line not in known and not suspect
            result += [line] * stays
    return "".join(result)


def without_template(good: str, text: str) -> str:
    """What the agent wrote itself since a template replaced `good`."""
    known, lines = Document(good).keys, _split_lines(text)
    statements = Document(text).content
    own = {
        statement.line
        for statement in statements
        if not is_stock(statement) or statement.key in known
    }
    if all(map(is_stock, statements)):
        return ""
    stock = {statement.line for statement in statements} - own
    kept: list[str] = []
    dropping = False
    for number, line in enumerate(lines, 1):
        # A wrapped statement goes on until the next one, a heading or a blank line.
        if number in own or number in stock or not line.strip() or line.startswith("#"):
            dropping = number in stock
        if not dropping and (line.strip() or (kept and kept[-1].strip())):
            kept.append(line)
    return "".join(_without_empty_sections(kept)) if stock else text


def _without_empty_sections(lines: list[str]) -> list[str]:
    kept: list[str] = []
    # The level of the heading that comes next, or past any where text does.
    following = 0
    for line in reversed(lines):
        level = _heading_level(line)
        if not level or level < following:
            kept.append(line)
            following = level or (_NO_HEADING if line.strip() else following)
        elif kept and not kept[-1].strip():
            kept.pop()
    return kept[::-1]


def with_additions(good: str, bad: str) -> str:
    """`good`, and the lines of `bad` that say something new and replace nothing."""
    document = Document(bad, True)
    diffs = _diffs(good, document)
    added = _added_lines(document, {diff.latest.key for diff in diffs if diff.kind == ADDED})
    removed = {diff.before.line - 1 for diff in diffs if diff.before and diff.kind == REMOVED}
    added -= _replacements(good, bad, removed, added)
    changed = {diff.after.line - 1 for diff in diffs if diff.after and diff.kind != ADDED}
    framed = added | _new_code_blocks(bad, added, changed)
    framed |= _new_headings(good, bad, framed)
    if framed != added:
        text = _with_lines(good, bad, framed)
        # Restored text must not end up under a new heading, or in a new block.
        if all(diff.kind == ADDED for diff in _diffs(good, Document(text, True))):
            return text
    return _with_lines(good, bad, added)


def with_rules_back(good: str, bad: str) -> str:
    """`bad`, a memory or a skill, with the explicit rules that it had in `good`."""
    diffs = compare([MixedVersions("", Document(good), Document(bad))])
    broken = {
        diff.before.line - 1
        for diff in diffs
        if diff.before and diff.before.boundary
        if not diff.after or shift_of(diff.before, diff.after)
    }
    old_lines, lines, mended, at = _split_lines(good), _split_lines(bad), list[str](), 0
    starts = {statement.line - 1 for statement in Document(good).statements}
    for below, line in enumerate(old_lines):
        # A wrapped rule goes on until the next statement or a blank line.
        if below - 1 in broken and below not in starts and line.strip():
            broken.add(below)
    for old, span in _hunks(old_lines, lines):
        new, numbered = lines[span.start : span.stop], list(enumerate(old, at))
        if len(old) == len(new):
            mended += (line if index in broken else new[index - at] for index, line in numbered)
        else:
            mended += old if any(index in broken for index, _ in numbered) else new
        at += len(old)
    return with_additions("".join(mended), bad)


def _replacements(good: str, bad: str, removed: set[int], added: set[int]) -> set[int]:
    """The positions of the added lines that stand where a statement was removed.

    Such a line may say the opposite in other words, and the two must not end up side by side.
    """
    lines, found, old_at = _split_lines(bad), set(), 0
    for old, span in _hunks(_split_lines(good), lines):
        places = len(removed.intersection(range(old_at, old_at + len(old))))
        old_at += len(old)
        for at in filter(added.__contains__, span):
            # An indented line goes with the one above it.
            if at - 1 in found and lines[at].startswith((" ", "\t")):
                found.add(at)
            elif places:
                found.add(at)
                places -= 1
    return found


def _diffs(good: str, later: Document) -> list[StatementDiff]:
    return compare([Versions("", Document(good, True), later)])


def _with_lines(good: str, bad: str, wanted: set[int]) -> str:
    old_lines, lines, result = _split_lines(good), _split_lines(bad), []
    for old, span in _hunks(old_lines, lines):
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
    for at, line in enumerate(_split_lines(document.text)):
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
    known, found = set(_split_lines(good)), set()
    # By level, for a section that would begin here: whether each of its lines is new.
    below: list[set[bool]] = [set() for _ in range(_NO_HEADING)]
    for at, line in reversed(list(enumerate(_split_lines(bad)))):
        if not line.strip():
            continue
        level = min(_heading_level(line) or _NO_HEADING, _NO_HEADING)
        is_candidate = level < _NO_HEADING and below[level] == {True} and line not in known
        if is_candidate and not Document(line, True).statements:
            found.add(at)
        is_new = at in added or at in found
        below = [seen | {is_new} if item < level else set() for item, seen in enumerate(below)]
    return found


def side_by_side(repository: Repository, lost: str, new: str) -> str:
    """Every statement of both, once. The lost ones come first, unless times say otherwise."""
    # As a daily log, the second of two different titles would be dropped.
    return carried_over(repository, MEMORY, "", lost, with_line_completed(lost, new))


def carried_over(repository: Repository, role: str, base: str, ours: str, theirs: str) -> str:
    """Merge three ways. Where both changed the same statement of an identity, `ours` stands."""
    sides = (text.encode("utf-8", "surrogateescape") for text in (base, ours, theirs))
    if merged := merge_file(role, *sides):
        return merged.data.decode("utf-8", "surrogateescape")
    # A NUL or sheer size rules out a merge by statement.
    return merge_texts(repository, base, ours, theirs)
