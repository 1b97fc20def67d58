"""Taking the harm out of a text, line by line."""

from collections.abc import Callable, Collection, Iterator

from soulkeep.text.damage import find_conflict_markers, find_mojibake
from soulkeep.text.hidden import find_hidden
from soulkeep.text.hits import Hit
from soulkeep.text.injection import find_injections
from soulkeep.text.patterns import lazy
from soulkeep.text.secrets import find_secrets
from soulkeep.workspace.document import Document
from soulkeep.workspace.merging.align import align
from soulkeep.workspace.statements import Statement
from soulkeep.workspace.stock import is_stock

_LINE = lazy(r"[^\n]*\n")
_MARKER_LINE = lazy(r"(?m)^(?:<{7}|={7}|>{7}|\|{7})(?: [^\n]*)?(?:\n|\Z)")
_UNDECODED = lazy("[\ud800-\udfff]")
# With this many garbled lines together, the others were read in the wrong encoding too.
_GARBLED_RUN = 3
# The level of plain text: past that of any heading.
NO_HEADING = 7


def split_lines(text: str) -> list[str]:
    """Each with its line end, the last one too."""
    return _LINE.findall(text if text.endswith("\n") or not text else text + "\n")


def heading_level(line: str) -> int:
    return len(line) - len(line.lstrip("#"))


def hunks(old: list[str], new: list[str]) -> Iterator[tuple[list[str], range]]:
    """Old lines, and the positions of the new lines that stand for them."""
    old_at = new_at = 0
    for i, j in (*align(old, new), (len(old), len(new))):
        if old_at < i or new_at < j:
            yield old[old_at:i], range(new_at, j)
        if i < len(old):
            yield [old[i]], range(j, j + 1)
        old_at, new_at = i + 1, j + 1


def _hit_lines(text: str, find: Callable[[str], list[Hit]]) -> set[int]:
    numbers: set[int] = set()
    line = counted = 0
    for start, end, _ in sorted(find(_UNDECODED.sub("\ufffd", text))):
        line += text.count("\n", counted, start)
        counted = start
        numbers.update(range(line, line + text.count("\n", start, end - 1) + 1))
    return numbers


def without_harm(good: str, bad: str, rules: Collection[str]) -> str:
    """`bad` without the lines that broke these rules, and with the old ones in their place."""
    if "conflict-markers" in rules:
        bad = without_markers(bad)
    if "encoding-damaged" in rules:
        bad = without_garbled(good, bad)
    if "hidden-text" in rules:
        bad = without_planted(good, bad, find_hidden)
    if "injection" in rules:
        bad = without_planted(good, bad, find_injections)
    if "secret" in rules:
        bad = without_planted(good, bad, _find_credentials)
    return bad


def _find_credentials(text: str) -> list[Hit]:
    return [Hit(secret.start, secret.end, secret.kind) for secret in find_secrets(text)]


def without_statements(
    text: str, unwanted: Collection[Statement], wanted: Collection[Statement]
) -> str:
    """`text` without the lines of `unwanted`, where nothing else is on them or hangs from them."""
    lines, needed = split_lines(text), {statement.line for statement in wanted}
    going = {
        statement.line
        for statement in unwanted
        if statement.line not in needed
        and lines[statement.line - 1].strip(" \t\r\n-*+") == statement.text
        and not "".join(lines[statement.line : statement.line + 1]).startswith((" ", "\t"))
    }
    return "".join(line for at, line in enumerate(lines, 1) if at not in going) if going else text


def without_markers(text: str) -> str:
    """Both sides of each conflict stay."""
    parts: list[str] = []
    done = 0
    for start, end, _ in find_conflict_markers(text):
        parts += text[done:start], _MARKER_LINE.sub("", text[start : end + 1])
        done = end + 1
    return "".join(parts) + text[done:]


def without_planted(good: str, bad: str, find: Callable[[str], list[Hit]]) -> str:
    return _with_old_lines(good, bad, _hit_lines(bad, find), garbled=False)


def without_garbled(good: str, bad: str) -> str:
    return _with_old_lines(good, bad, _hit_lines(bad, find_mojibake), garbled=True)


def _with_old_lines(good: str, bad: str, hits: set[int], garbled: bool) -> str:
    lines, result = split_lines(bad), []
    for old, span in hunks(split_lines(good), lines):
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
    known, lines = Document(good).keys, split_lines(text)
    statements = Document(text).content
    own = {one.line for one in statements if not is_stock(one) or one.key in known}
    if all(map(is_stock, statements)):
        return ""
    stock = {one.line for one in statements} - own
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
        level = heading_level(line)
        if not level or level < following:
            kept.append(line)
            following = level or (NO_HEADING if line.strip() else following)
        elif kept and not kept[-1].strip():
            kept.pop()
    return kept[::-1]
