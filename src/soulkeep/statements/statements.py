"""A passage split into statements: list items, table rows and sentences."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

from soulkeep.statements.blocks import BOLD, LEAD_IN_ENDS, SENTENCE, prose_runs
from soulkeep.statements.outline import CODE, COMMENT, HEADING, PROSE, Passage
from soulkeep.statements.stance import is_binding, is_boundary_heading
from soulkeep.text.fold import statement_key
from soulkeep.text.lang import multilingual
from soulkeep.text.memoize import memoized
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import excerpt
from soulkeep.text.secrets import mask

_SENTENCE_END = lazy(r"[.!?][\"')\]*_”’]*+ (?![a-z])")
_WIDE_SENTENCE_END = lazy(
    r"[.!?。！？](?:(?<=[.!?])[\"')\]*_”’]*+ (?![a-zа-я])|(?<![.!?])[”」』）*_]*+)"
)
_ABBREVIATIONS = (" e.g.", "(e.g.", " i.e.", "(i.e.", " vs.", " Dr.", " Mr.", " Ms.", " Mrs.")
_INLINE_COMMENT = lazy(r"<!--[^<>]*-->")
_STRUCK = lazy(r"~~[^~]++~~")
_LEAD_IN_ENDS = (*BOLD, *LEAD_IN_ENDS)
_SENTENCE_HEADING_WORDS = 7
_ASIDE = multilingual(r"\W*+<<aside_labels>>[^:：]{0,20}+[:：]")
_REMARK = lazy(r"[(（][^()（）]*+[)）]")

# A statement without its section, and with its line counted from the start of its passage.
_Unplaced = tuple[str, str, str, int, bool, str]


class Statement(NamedTuple):
    """A list item, table row, sentence or line of code, and its place."""

    # Secrets are masked here, so nothing that quotes a statement can repeat one.
    text: str
    key: str
    form: str
    section: tuple[str, ...]
    line: int
    boundary: bool
    # The line that introduces its list, such as "Never:".
    lead_in: str

    @property
    def section_name(self) -> str:
        return _section_name(self.section)

    @property
    def is_content(self) -> bool:
        """Whether it says something itself, unlike a heading or a comment."""
        return self.form not in (HEADING, COMMENT)


# From a tuple of its fields. A NamedTuple's own constructor takes three times as long.
new_statement = partial(tuple.__new__, Statement)


@lru_cache(maxsize=256)
def _section_name(section: tuple[str, ...]) -> str:
    return " > ".join(map(_heading_excerpt, section))


_heading_excerpt = lru_cache(maxsize=1024)(excerpt)


# A passage is masked to be trimmed, split and searched.
masked_passage = memoized(mask)


def split_passage(passage: Passage, first_line: int, identity: bool) -> list[Statement]:
    """The statements of a passage. Only in an `identity` file can they be boundaries."""
    kind, section, body, _ = passage
    bounded = identity and kind == PROSE and any(map(is_boundary_heading, section))
    return [
        new_statement((text, key, form, section, first_line + offset, boundary, lead_in))
        for text, key, form, offset, boundary, lead_in in _splitter(kind, identity, bounded)(body)
    ]


@cache
def _splitter(kind: str, identity: bool, bounded: bool) -> Callable[[str], list[_Unplaced]]:
    """Most of a file's passages are the same in its next version."""

    def split(body: str) -> list[_Unplaced]:
        return [
            (text, key, form, at, identity and _is_boundary(form, text, bounded, lead_in), lead_in)
            for form, at, text, lead_in in _units(kind, masked_passage(body), identity)
            if (key := _key_of(text))
        ]

    return memoized(split)


# So are most statements of a passage that changed.
_key_of = memoized(statement_key)


def _is_boundary(form: str, text: str, bounded: bool, lead_in: str) -> bool:
    if form == COMMENT:
        return False
    if form == CODE:
        return not text.startswith(("#", "//")) and is_binding(text.partition(" # ")[0])
    if form == HEADING:
        return _is_rule_heading(text)
    text = in_force(text)
    if not any(map(str.isalpha, text)):
        return False
    if text.endswith(LEAD_IN_ENDS):
        # In "**Checklist — all must hold:**" the remark only explains a label.
        return bounded or is_binding(text.partition(" — ")[0])
    bounded = bounded and not _ASIDE.match(text.lower())
    return bounded or bool(lead_in and is_boundary_heading(lead_in)) or is_binding(text)


def in_force(text: str) -> str:
    """The text without the parts that are struck out or commented out."""
    if "<!--" in text:
        text = _INLINE_COMMENT.sub("", text)
    return _STRUCK.sub("", text) if "~~" in text else text


def _units(kind: str, text: str, identity: bool) -> Iterator[tuple[str, int, str, str]]:
    """Form, line within the passage, text, and the line that introduces its list."""
    if kind == HEADING:
        # A heading is only a label, unless it reads as a rule or a whole sentence.
        if identity and _reads_as_sentence(text):
            yield HEADING, 0, text.lstrip("0123456789.) "), ""
    elif kind == COMMENT:
        yield COMMENT, 0, " ".join(text.split()), ""
    elif kind == CODE:
        for offset, line in enumerate(text.split("\n")[1:-1], 1):
            yield CODE, offset, line.strip(), ""
    else:
        yield from _prose_units(text)


def _reads_as_sentence(heading: str) -> bool:
    is_long = heading.count(" ") >= _SENTENCE_HEADING_WORDS and not is_boundary_heading(heading)
    return is_long or _is_rule_heading(heading)


def _is_rule_heading(heading: str) -> bool:
    """As in "Never edit the ledger", but not in "Scope (must cover)"."""
    return not is_boundary_heading(heading) and is_binding(_REMARK.sub("", heading))


def _prose_units(text: str) -> Iterator[tuple[str, int, str, str]]:
    # The lines that a list item can hang from: (indent, text), outermost first.
    lead_ins: list[tuple[int, str]] = []
    for form, offset, indent, lines in prose_runs(text):
        # A label and its value can sit on two lines.
        joined = masked_passage(" ".join(lines)) if len(lines) > 1 else lines[0]
        if form == SENTENCE:
            line, line_end = 0, len(lines[0])
            for start, sentence in sentences(joined):
                while start > line_end and line + 1 < len(lines):
                    line += 1
                    line_end += len(lines[line]) + 1
                if not _is_bold_label(sentence, joined):
                    yield form, offset + line, sentence, ""
                lead_ins = [(-1, sentence)] if sentence.endswith(_LEAD_IN_ENDS) else []
            continue
        while lead_ins and lead_ins[-1][0] >= indent:
            lead_ins.pop()
        yield form, offset, joined, lead_ins[-1][1] if lead_ins else ""
        if joined.endswith(_LEAD_IN_ENDS):
            lead_ins.append((indent, joined))


def _is_bold_label(sentence: str, paragraph: str) -> bool:
    """A line such as "**Boundaries**" does the job of a heading."""
    return (
        sentence == paragraph
        and sentence.startswith(BOLD)
        and sentence.removesuffix(":").endswith(BOLD)
        and sentence.count(" ") < 3
        and is_boundary_heading(sentence)
        and not is_binding(sentence)
    )


def sentence_texts(text: str) -> list[str]:
    """The sentences of a text."""
    if text.isascii() and not _SENTENCE_END.search(text):
        return [whole] if (whole := text.strip()) else []
    return [sentence for _, sentence in sentences(text)]


def sentences(text: str) -> Iterator[tuple[int, str]]:
    """Each sentence with its offset."""
    start = 0
    for end in (_SENTENCE_END if text.isascii() else _WIDE_SENTENCE_END).finditer(text):
        if not text.endswith(_ABBREVIATIONS, 0, end.start() + 1):
            yield start, text[start : end.end()].strip()
            start = end.end() + text.startswith(" ", end.end())
    if rest := text[start:].strip():
        yield start, rest
