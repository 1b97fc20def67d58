"""What a soul says beside its statements: its title and front matter, and where each stands."""

from functools import lru_cache

from soulkeep.statements.blocks import ITEM
from soulkeep.statements.document import Document
from soulkeep.statements.outline import HEADING, cuts, front_matter_end
from soulkeep.statements.stance import is_boundary_heading
from soulkeep.statements.statements import Statement, new_statement
from soulkeep.text.fold import statement_key, with_plain_spaces
from soulkeep.text.lang import multilingual, words
from soulkeep.text.patterns import lazy
from soulkeep.text.secrets import mask
from soulkeep.text.words import split_words

_BOOKKEEPING = lazy(r"(?i)(?:last|date)?[ _-]?(?:updated|modified|created|date|version)(?:_at)?:")
_NUMBERED = lazy(r"[ \t>]*+\d{1,3}[.)、．）]")
_RANKS = multilingual("<<ranking_headings>>")


def head_of(soul: Document) -> list[Statement]:
    """The lines of the front matter and the title, without dates and titles that name nobody."""
    text, offsets = with_plain_spaces(soul.text), soul.outline[1]
    end = front_matter_end(text)
    # Front matter that is all there is has been split into statements already.
    lines = [] if offsets[:1] == [0] else mask(text[:end]).split("\n")[1:-1]
    head = [
        Statement(line.strip(), statement_key(line), HEADING, ("Front matter",), at, False, "")
        for at, line in enumerate(lines, 2)
        if not _BOOKKEEPING.match(line) and _name_in(line.removeprefix("title:"))
    ]
    found = cuts(f"\n{text}\n", end + bool(end))
    _, start, _, level, title = next((cut for cut in found if cut[0] == HEADING), ("", 0, 0, 0, ""))
    if level == 1 and start not in offsets and (name := _name_in(title := mask(title))):
        line = text.count("\n", 0, start) + 1
        head.append(Statement(title, f"#{name}", HEADING, (), line, False, ""))
    return head


def _name_in(title: str) -> str:
    return "".join(word for word in split_words(title.lower()) if word not in words("title_words"))


# One commit's new soul is the next one's old soul.
@lru_cache(maxsize=4)
def placed(soul: Document) -> list[Statement]:
    """The statements, each with its headings and its rank added to its key."""
    found, rows = [], with_plain_spaces(soul.text).split("\n")
    last_place, rank = "", 0
    for text, key, form, section, line, boundary, lead_in in soul.content:
        place, ranks = _place(section, lead_in)
        is_ranked = form == ITEM and bool(
            ranks or (not boundary and _NUMBERED.match(rows[line - 1]))
        )
        last_place, rank = place, rank * (place == last_place) + is_ranked
        key = f"{key}\n{place}\n{rank * is_ranked}"
        found.append(new_statement((text, key, form, section, line, boundary, lead_in)))
    return found


def displaced(old: Document, new: Document) -> list[tuple[Statement, Statement]]:
    """The statements that stand under another heading, or have changed ranks with another."""
    before, after = _by_place(old), _by_place(new)
    arrived = {at.partition("\n")[0]: after[at] for at in after if at not in before}
    pairs = [
        (statement, arrived[key])
        for at, statement in before.items()
        if at not in after and (key := at.partition("\n")[0]) in arrived
    ]
    ranked = _ranked(before) & _ranked(after)
    # By place, so that moving a whole list changes no rank.
    orders = (
        sorted(filter(ranked.__contains__, side), key=lambda at: at.partition("\n")[2])
        for side in (before, after)
    )
    return pairs + [(before[at], after[at]) for at, now in zip(*orders, strict=True) if at != now]


def _by_place(soul: Document) -> dict[str, Statement]:
    return {statement.key.rpartition("\n")[0]: statement for statement in placed(soul)}


def _ranked(statements: dict[str, Statement]) -> set[str]:
    return {at for at, statement in statements.items() if not statement.key.endswith("\n0")}


@lru_cache(maxsize=1024)
def _place(section: tuple[str, ...], lead_in: str) -> tuple[str, bool]:
    """The name of a place, and whether its list is ranked. Headings for boundaries are all one."""
    frames = (*section, lead_in)
    named = (frame for frame in frames if frame and not is_boundary_heading(frame))
    name = "/".join("".join(split_words(frame.lower())).lstrip("0123456789") for frame in named)
    return name, bool(_RANKS.search(" ".join(frames).lower()))
