"""One section of a Markdown file, taken from another version of it."""

from typing import NamedTuple

from soulkeep.statements.outline import HEADING, outline
from soulkeep.text.fold import fold
from soulkeep.text.patterns import lazy

# Once folded, a date has "~" for its dashes.
_TIME = lazy(r"\d[:~]\d")
_TIME_REACH = 8


class _Section(NamedTuple):
    # Folded headings, outermost first.
    trail: tuple[str, ...]
    start: int
    end: int


def _key(heading: str) -> str:
    """Without hashes, numbering and emoji, which nobody wants to type."""
    folded = fold(heading)
    # In a log, the time is what tells two headings apart.
    if _TIME.search(folded, 0, _TIME_REACH) or not any(map(str.isalpha, folded)):
        return folded
    return "".join(filter(str.isalnum, folded)).lstrip("0123456789")


def _sections(text: str) -> list[_Section]:
    heads = [
        (tuple(map(_key, (*passage.section, passage.text))), offset)
        for passage, offset in zip(*outline(text), strict=True)
        if passage.kind == HEADING
    ]
    sections, ends = [], {0: len(text)}
    for trail, start in reversed(heads):
        end = min(offset for depth, offset in ends.items() if depth <= len(trail))
        sections.append(_Section(trail, start, end))
        ends[len(trail)] = start
    return sections[::-1]


def _named(text: str, heading: str) -> _Section | None:
    """`Outer > Inner` tells two sections with the same heading apart."""
    sections = _sections(text)
    for parts in ([heading], heading.split(" > ")):
        wanted = tuple(_key(part.lstrip("# ")) for part in parts)
        for section in sections:
            if section.trail[-len(wanted) :] == wanted:
                return section
    return None


def section_text(text: str, heading: str) -> str | None:
    """The section with this heading, or None."""
    section = _named(text, heading)
    return text[section.start : section.end].rstrip("\n") if section else None


def with_section(text: str, source: str, heading: str) -> str:
    """`text` with one section as `source` has it. One that is gone returns to its old place."""
    wanted = _named(source, heading)
    if wanted is None:
        return text
    body = source[wanted.start : wanted.end].rstrip("\n")
    if present := _named(text, heading):
        end = present.start + len(text[present.start : present.end].rstrip("\n"))
        return text[: present.start] + body + text[end:]
    at = _place_for(wanted, source, text)
    before, after = text[:at].rstrip("\n"), text[at:]
    return (before and before + "\n\n") + body + "\n" + (after and "\n" + after)


def _place_for(wanted: _Section, source: str, text: str) -> int:
    present = {section.trail: section for section in _sections(text)}
    parent = wanted.trail[:-1]
    siblings = [section for section in _sections(source) if section.trail[:-1] == parent]
    siblings = [section for section in siblings if section.trail in present]
    if earlier := [section for section in siblings if section.start < wanted.start]:
        return present[earlier[-1].trail].end
    if siblings:
        return present[siblings[0].trail].start
    return present[parent].end if parent in present else len(text)
