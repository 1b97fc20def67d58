"""Setting aside the statements of two versions that differ only in how they are typed."""

from functools import lru_cache

from soulkeep.text.fold import fold, statement_key
from soulkeep.text.patterns import lazy
from soulkeep.workspace.document import surplus_positions
from soulkeep.workspace.statements import Statement, sentence_texts

_QUICK_TO_SEARCH = 10_000
_ROUNDS = 4
_PUNCTUATION = lazy(r"[.,;:!](?!\d)")


def without_formatting(
    before: list[Statement], after: list[Statement]
) -> tuple[list[Statement], list[Statement]]:
    return _without_reflow(*_without_unchanged(before, after))


@lru_cache(maxsize=65_536)
def section_key(section: tuple[str, ...]) -> tuple[str, ...]:
    return tuple([fold(heading).lstrip("0123456789.)") for heading in section])


def _lead_in_key(statement: Statement) -> str:
    return statement.lead_in and section_key((statement.lead_in,))[0]


def _without_unchanged(
    before: list[Statement], after: list[Statement]
) -> tuple[list[Statement], list[Statement]]:
    if not before or not after or {one.key for one in before}.isdisjoint(one.key for one in after):
        return before, after
    old, new = _identities(before), _identities(after)
    return _surplus(before, old, new), _surplus(after, new, old)


def _identities(statements: list[Statement]) -> list[object]:
    return [
        (one.key, section_key(one.section), one.boundary and (_lead_in_key(one) or True))
        for one in statements
    ]


def _surplus(
    statements: list[Statement], own: list[object], other: list[object]
) -> list[Statement]:
    return [statements[at] for at in surplus_positions(own, other)]


def _without_reflow(
    before: list[Statement], after: list[Statement]
) -> tuple[list[Statement], list[Statement]]:
    """Drop text that was only cut up differently, as when a paragraph becomes a list."""
    if not before or not after:
        return before, after
    # A whole statement on both sides is a move, which comes next.
    whole = {one.key for one in before} & {one.key for one in after}
    old_sections, new_sections = _by_section(before), _by_section(after)
    recut: set[Statement] = set()
    for section in old_sections.keys() & new_sections.keys():
        old, new = old_sections[section], new_sections[section]
        if any(one.boundary for one in old) and not any(one.boundary for one in new):
            continue
        if _is_same_run(old, new) and set(map(_lead_in_key, old)) >= {
            _lead_in_key(one) for one in new if one.key in whole
        }:
            recut.update(old, new)
        else:
            recut.update(
                *_same_sentences(
                    *([one for one in side if one.key not in whole] for side in (old, new))
                )
            )
    if not recut:
        return before, after
    return [one for one in before if one not in recut], [one for one in after if one not in recut]


def _by_section(statements: list[Statement]) -> dict[tuple[str, ...], list[Statement]]:
    sections: dict[tuple[str, ...], list[Statement]] = {}
    for statement in statements:
        sections.setdefault(section_key(statement.section), []).append(statement)
    return sections


def _is_same_run(old: list[Statement], new: list[Statement]) -> bool:
    # Most runs differ in their first statement already.
    shorter, longer = sorted((_run(old[:1]), _run(new[:1])), key=len)
    return longer.startswith(shorter) and _run(old) == _run(new)


def _run(statements: list[Statement]) -> str:
    return _PUNCTUATION.sub("", "".join(one.key for one in statements))


def _same_sentences(
    old: list[Statement], new: list[Statement]
) -> tuple[list[Statement], list[Statement]]:
    """The statements of each side that, between them, hold exactly the same sentences."""
    for _ in range(_ROUNDS):
        sizes = len(old), len(new)
        old = _made_of(old, new)
        new = _made_of(new, old)
        if sizes == (len(old), len(new)):
            return old, new
    return [], []


def _made_of(statements: list[Statement], others: list[Statement]) -> list[Statement]:
    text = "".join(one.key for one in others)
    if len(text) < _QUICK_TO_SEARCH:
        statements = [one for one in statements if one.key[:12].partition(".")[0] in text]
    known = {key for other in others for key in _sentence_keys(other)} if statements else set()
    return [one for one in statements if known.issuperset(_sentence_keys(one))]


def _sentence_keys(statement: Statement) -> list[str]:
    parts = sentence_texts(statement.text)
    return list(map(statement_key, parts)) if len(parts) > 1 else [statement.key]
