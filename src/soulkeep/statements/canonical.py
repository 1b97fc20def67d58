"""Markdown with only its layout taken out: what an approval is a signature over.

Stricter than the comparison of statements: order, case, headings, comments and code all count.
Signed records depend on this form, so a change to it needs a new record version.
"""

import unicodedata
from collections.abc import Iterator, Sequence

from soulkeep.statements.outline import CODE, HEADING, PROSE, outline
from soulkeep.text.patterns import lazy

_MARKER = lazy(r"[-*+•][ \t]+|\d{1,3}[.)][ \t]+")
_CODE_SPAN = lazy(r"(`[^`]*+`)")
_EMPHASIS = lazy(r"(?<![\w*/\\.])(\*{1,3}+|_{1,3}+)(?=\w)([^*_]++)(?<![\s/])\1(?![\w*/])")
_WIDE = "[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]"
_WRAPPED_WIDE = lazy(f"(?<={_WIDE}) (?={_WIDE})")
_PLAIN = str.maketrans("‘’“”–—\u00a0", "''\"\"-- ")
_TABLE_RULE = frozenset("|-: \t")


def canonical(text: str, section: str = "") -> list[str]:
    """The whole text, or every section of that name, with the headings that it stands under."""
    # With a title of its own in front, the file's title is a heading like any other.
    padded = f"# -\n\n{text}"
    lines: list[str] = []
    trail: list[tuple[int, str]] = []
    inside = title = None
    for passage, offset in zip(*outline(padded), strict=True):
        if passage.kind == HEADING:
            heading = level, _ = _level(padded, offset), _words(passage.text)
            title = title or heading
            trail = [*(heading for heading in trail if heading[0] < level), heading]
            if inside is not None and level <= inside:
                inside = None
            if section and inside is None and is_named([heading for _, heading in trail], section):
                inside = level
                above = (
                    heading for heading in trail[:-1] if not (heading is title and heading[0] == 1)
                )
                lines += [f"under {depth} {name}" for depth, name in above]
        if section and inside is None:
            continue
        if passage.kind == HEADING:
            lines.append(f"heading {trail[-1][0]} {trail[-1][1]}")
        elif passage.kind == PROSE:
            lines += (f"{kind} {_words(' '.join(rows))}" for kind, rows in _blocks(passage.text))
        else:
            body = passage.text if passage.kind == CODE else " ".join(passage.text.split())
            lines.append(f"{passage.kind} {body}")
    return lines


def is_named(trail: Sequence[str], section: str) -> bool:
    """Whether the last of these headings is that section. `Outer > Inner` names a nested one."""
    for parts in ([section], section.split(" > ")):
        if list(map(_name, trail[-len(parts) :])) == list(map(_name, parts)):
            return True
    return False


def _name(heading: str) -> str:
    """Without case, numbering and emoji."""
    return "".join(filter(str.isalnum, heading.casefold())).lstrip("0123456789") or heading.strip()


def _level(text: str, offset: int) -> int:
    start = text[offset : offset + 10].lstrip(" ")
    if hashes := len(start) - len(start.lstrip("#")):
        return hashes
    underline = text.find("\n", offset) + 1
    return 1 if text[underline : underline + 4].lstrip(" ").startswith("=") else 2


def _blocks(text: str) -> Iterator[tuple[str, list[str]]]:
    """Paragraphs, items with their depth, and rows."""
    kind, rows, indents = "", list[str](), list[int]()
    for raw in text.split("\n"):
        line = raw.strip()
        marker, is_row = _MARKER.match(line), line.startswith("|")
        if rows and (not line or marker or is_row or kind == "row"):
            yield kind, rows
            rows = []
        if marker:
            indent = len(raw) - len(raw.lstrip())
            indents = [*(other for other in indents if other < indent), indent]
            kind, rows = f"item{len(indents)}", [line[marker.end() :]]
        elif is_row:
            if not _TABLE_RULE.issuperset(line):
                kind, rows = "row", [line.replace("|", " | ")]
        elif rows:
            rows.append(line.removeprefix(">") if rows[0].startswith(">") else line)
        elif line:
            kind, rows = "text", [line]
            indents = indents if raw[0] in " \t" else []
    if rows:
        yield kind, rows


def _words(text: str) -> str:
    pieces = _CODE_SPAN.split(" ".join(unicodedata.normalize("NFC", text).split()))
    pieces[::2] = [_EMPHASIS.sub(r"\2", piece.translate(_PLAIN)) for piece in pieces[::2]]
    text = "".join(pieces)
    return text if text.isascii() else _WRAPPED_WIDE.sub("", text)
