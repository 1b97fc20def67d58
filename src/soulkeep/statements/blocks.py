"""Markdown as a lossless tree of blocks: the one parser of the judge, the merge and search.

It works in three steps, each linear. `outline.cuts` finds headings, fences and comments.
`prose_runs` cuts the text between them into paragraphs, items and rows. `parse` parts the lines
that were ended on purpose, and gives each block its parent. The judge is on the commit hook's path,
so it takes the second step only for the passages that changed, and stops there.

Text is read as it looks to a model, which is not always as CommonMark reads it:
tests/agreement/test_markdown_structure.py lists the differences.
"""

from collections.abc import Container, Iterator

from soulkeep.statements.outline import HEADING, cuts, front_matter_end
from soulkeep.text.fold import with_plain_spaces
from soulkeep.text.patterns import lazy

# Kinds of block, beside the outline's. A paragraph has the kind of the sentences in it.
ITEM, ROW, SENTENCE = "item", "row", "sentence"
RULE, TABLE_HEAD, FRONT_MATTER = "rule", "table head", "front matter"
# What a paragraph can be to the blocks below: "**Al**", "Al likes:", "**Al:** potter", "> [!NOTE]".
LABEL, LEAD_IN, TOPIC, CALLOUT = "label", "lead-in", "topic", "callout"

BOLD = ("**", "__")
LEAD_IN_ENDS = tuple(colon + emphasis for colon in ":：" for emphasis in ("", "*", "_", *BOLD))
# No one wraps text narrower than this, so a shorter line was ended on purpose.
NARROWEST_WRAP = 30

_MARKER = lazy(r"(?:[-*+•]|\d{1,3}(?:\.\d{1,3})*[.)])[ \t]+|\d{1,3}[、．）][ \t]*")
_MARKER_STARTS = frozenset("-*+•0123456789")
_NUMBER = lazy(r"[ \t>]*+(\d{1,3})[.)][ \t]")
# Hermes puts a line with a lone § between the entries of its memory.
_RULE_CHARACTERS = "-=*_|:§ \t"
# One fact to a line, as in "**Name:** Wren", is a list in all but its markers.
_FIELD = lazy(r"(\*\*|__)[^*\n]{1,60}(?:[:：]\1|\1[ ]?[:：])|[A-Z][\w /-]{0,24}: ")
_NEW_LINE_OF_THOUGHT = lazy(
    r"\w[\w /-]{0,24}(?:: |：|:$)|[\W_]{0,24}+(?:\d{4}[-/]\d\d[-/]\d\d|\d\d?:\d\d)|</?\w"
)
_BOLD_START = lazy(r"[^\w*\n]{0,4}+(\*\*\*?+|__)(?:(?!\1).){1,200}+\1")
_QUOTED_HEADING = lazy(r"#{1,6} ")
_TABLE_RULE = lazy(r"(?=.*\|)(?=.*-)[-|: \t]++$")
_STOPS = (".", "!", "?", "。", "！", "？")

# Form, first line, indent, and the lines without markers.
Run = tuple[str, int, int, list[str]]


class Block:
    """A span of the text. Between blocks there is only white space and the `>` of quotes."""

    __slots__ = (
        *("kind", "start", "end", "line", "prefix", "title", "level", "role"),
        *("quotes", "opens_quote", "is_attached", "parent"),
    )

    def __init__(self, kind: str, start: int, end: int, line: int, prefix: str) -> None:
        self.kind = kind
        # The span leaves out `prefix`: the indent and quote marks of the first line.
        self.start, self.end, self.line, self.prefix = start, end, line, prefix
        # A heading has a level from 1 to 6, and a label 7, or 8 if it ends in a colon.
        self.title, self.level = "", 0
        self.role = ""
        self.quotes = prefix.count(">")
        self.opens_quote = False
        # Whether it goes on from the paragraph, item or table on the line above.
        self.is_attached = False
        self.parent: Block | None = None

    def margin(self, quotes: int) -> int:
        """Its indent inside so many levels of quote."""
        return len(self.prefix.split(">")[quotes].expandtabs(4)) if self.prefix else 0


def parse(text: str, closed: Container[str] = ()) -> list[Block]:
    """The blocks of `text` in order. A line that is in `closed` is not taken to be wrapped."""
    plain = with_plain_spaces(text).replace("\r", " ")
    blocks = list(_blocks(plain, closed))
    open_blocks: list[Block] = []
    above = None
    for block in blocks:
        if block.quotes:
            between = plain[above.end : block.start].split("\n")[1:-1] if above else []
            block.opens_quote = not (above and above.quotes and all(">" in row for row in between))
        while open_blocks:
            top = open_blocks[-1]
            follows_text = above is top or bool(
                above and above.kind == SENTENCE and above.parent is top
            )
            if holds(top, block, follows_text):
                block.parent = top
                break
            open_blocks.pop()
        can_hold = block.kind in (HEADING, ITEM, TABLE_HEAD) or block.role
        if can_hold or is_name(block.kind, plain[block.start : block.end]):
            open_blocks.append(block)
        above = block
    return blocks


def holds(top: Block, block: Block, follows_text: bool) -> bool:
    """Whether `block` belongs to `top`, if all between them does.

    `follows_text` says that the block before it is `top`, or a paragraph directly under that.
    """
    if top.kind == HEADING or block.kind == HEADING:
        return top.kind == HEADING and (block.kind != HEADING or block.level > top.level)
    if top.quotes and (block.quotes < top.quotes or block.opens_quote):
        return False
    is_quoted_further = block.quotes > top.quotes
    if top.role == CALLOUT:
        return block.role != CALLOUT or is_quoted_further
    if top.kind == TABLE_HEAD:
        return block.kind == ROW and block.is_attached
    if deeper := block.margin(top.quotes) - top.margin(top.quotes):
        return deeper > 0
    if block.kind == RULE:
        return False
    if not top.role:
        return top.kind == ITEM and block.is_attached and not block.role
    if block.kind != SENTENCE or is_quoted_further:
        return True
    if top.role == LABEL:
        return block.role != LABEL or block.level > top.level
    return not block.role and (follows_text if top.role == LEAD_IN else block.is_attached)


def is_name(kind: str, text: str) -> bool:
    """Whether a paragraph is no sentence. It then holds what is indented below it."""
    return kind == SENTENCE and not text.endswith(_STOPS)


def _blocks(plain: str, closed: Container[str]) -> Iterator[Block]:
    done, line = front_matter_end(plain), 1
    if done:
        yield Block(FRONT_MATTER, 0, done, 1, "")
    line += plain.count("\n", 0, done)
    for kind, start, end, level, content in cuts(f"\n{plain}\n", done + bool(done)):
        yield from _prose_blocks(plain[done:start], done, line, closed)
        line += plain.count("\n", done, start)
        body = plain[start : end - 1]
        prefix = body[: len(body) - len(body.lstrip(" \t"))]
        block = Block(kind, start + len(prefix), start + len(body.rstrip()), line, prefix)
        if kind == HEADING:
            block.title, block.level = content, level
        yield block
        done, line = end - 1, line + body.count("\n")
    yield from _prose_blocks(plain[done:], done, line, closed)


def _prose_blocks(text: str, offset: int, line: int, closed: Container[str]) -> list[Block]:
    rows = text.split("\n")
    runs = {first: (form, len(lines)) for form, first, _, lines in prose_runs(text)}
    blocks: list[Block] = []
    run_end = 0
    # The block on the line above, and that line without its prefix.
    last: Block | None = None
    above = ""
    for at, raw in enumerate(rows):
        indent = _indent(raw)
        body, prefix = raw[indent:].rstrip(), raw[:indent]
        start, offset = offset + indent, offset + len(raw) + 1
        if not body:
            last = None
            continue
        in_table = bool(last and last.kind in (ROW, TABLE_HEAD) and "|" in body)
        kind, is_attached = ROW if body[0] == "|" else RULE, at < run_end
        if at in runs:
            kind, run_end = runs[at][0], at + runs[at][1]
        elif is_attached:
            kind = SENTENCE
        if last and _heads_a_table(last, above, body, line + at):
            last.kind, last.role, last.level, last.end = TABLE_HEAD, "", 0, start + len(body)
        elif in_table and kind != ITEM:
            last = Block(ROW, start, start + len(body), line + at, prefix)
            last.is_attached = last.quotes == blocks[-1].quotes
            blocks.append(last)
        elif last and is_attached and _wraps(last, above, prefix, body, closed):
            last.end = start + len(body)
            _set_role(last, body, is_first_line=False)
        else:
            last = Block(kind, start, start + len(body), line + at, prefix)
            last.is_attached = is_attached and last.quotes == blocks[-1].quotes
            _set_role(last, body, is_first_line=True)
            blocks.append(last)
        above = body
    return blocks


def _heads_a_table(last: Block, above: str, body: str, line: int) -> bool:
    is_one_row = last.kind in (ROW, SENTENCE) and last.line == line - 1 and "|" in above
    return is_one_row and _TABLE_RULE.match(body) is not None


def _wraps(block: Block, above: str, prefix: str, body: str, closed: Container[str]) -> bool:
    """Whether a line only goes on where the margin ended the one above."""
    if block.kind not in (ITEM, SENTENCE) or prefix.count(">") > block.quotes:
        return False
    if block.kind == ITEM and len(prefix) > len(block.prefix):
        return True
    if block.role == CALLOUT or (block.role in (LABEL, LEAD_IN) and not body[0].islower()):
        return False
    if above in closed or len(block.prefix + above + body.split(None, 1)[0]) < NARROWEST_WRAP:
        return False
    if body[0].islower():
        return True
    return not (
        _NEW_LINE_OF_THOUGHT.match(body) or _role_of(body, bool(prefix))[0] in (LABEL, CALLOUT)
    )


def _set_role(block: Block, body: str, is_first_line: bool) -> None:
    if block.kind != SENTENCE:
        return
    if is_first_line:
        block.role, block.level = _role_of(body, bool(block.quotes))
        block.title = body
    elif body.endswith(LEAD_IN_ENDS):
        block.role, block.level = LEAD_IN, 0
    elif block.role:
        block.role, block.level = TOPIC if starts_in_bold(block.title) else "", 0


def _role_of(line: str, is_quoted: bool) -> tuple[str, int]:
    if is_quoted and line.startswith("[!"):
        return CALLOUT, 0
    if is_quoted and _QUOTED_HEADING.match(line):
        return LABEL, 7
    leads_in = line.endswith(LEAD_IN_ENDS)
    bold = _BOLD_START.match(line)
    if bold and not line[bold.end() :].strip(":： ") and not line.rstrip("*_").endswith(_STOPS):
        return LABEL, 7 + leads_in
    return LEAD_IN if leads_in else TOPIC if bold else "", 0


def starts_in_bold(line: str) -> bool:
    """Whether a paragraph opens with bold words, which then name what all of it is about."""
    return _BOLD_START.match(line) is not None


def without_marker(item: str) -> str:
    """The text of a list item without its bullet or number."""
    marker = _MARKER.match(item)
    return item[marker.end() :] if marker else item


def prose_runs(text: str) -> list[Run]:
    """The paragraphs, items and rows of text that has no heading, fence or comment."""
    runs: list[Run] = []
    growing: list[str] | None = None
    rows = text.split("\n")
    for offset, raw in enumerate(rows):
        line = raw and raw.lstrip(" \t>").rstrip()
        if not line or not line.strip(_RULE_CHARACTERS):
            growing = None
        elif line[0] == "|":
            runs.append((ROW, offset, 0, [line.strip("| ")]))
            growing = None
        elif line[0] in _MARKER_STARTS and (marker := _MARKER.match(line)):
            if growing and line[0] > "-" and _is_wrapped_number(rows, offset, runs[-1]):
                growing.append(line)
                continue
            growing = [line[marker.end() :]]
            runs.append((ITEM, offset, _indent(raw), growing))
        elif growing is None or (raw[0] not in " \t" and _starts_a_fact(line, growing[0])):
            growing = [line]
            runs.append((SENTENCE, offset, 0, growing))
        else:
            growing.append(line)
    return runs


def _indent(raw: str) -> int:
    return len(raw) - len(raw.lstrip(" \t>"))


def _is_wrapped_number(rows: list[str], at: int, run: Run) -> bool:
    """As when "Fire to cone 6. Then wait." is wrapped just before the number."""
    form, first, _, lines = run
    number = _NUMBER.match(rows[at])
    if not number or number[1] == "1" or len(rows[at - 1].rstrip()) < NARROWEST_WRAP:
        return False
    following = _NUMBER.match(rows[at + 1]) if at + 1 < len(rows) else None
    return (
        lines[-1][-1:].isalpha()
        and _indent(rows[at]) >= _indent(rows[first]) + (form == ITEM)
        and not (following and int(following[1]) == int(number[1]) + 1)
    )


def _starts_a_fact(line: str, first_line: str) -> bool:
    # Bold words that end a wrapped sentence, as in "write it down **before you go on**:".
    if line[2:3].islower() and line.startswith(BOLD) and not _FIELD.match(first_line):
        return False
    starts_with_symbol = "\u2190" <= line[0] <= "\u2bff" or line[0] >= "\U0001f000"
    return starts_with_symbol or _FIELD.match(line) is not None
