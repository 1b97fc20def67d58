"""What an amount, a habit or a switch is about, in whichever of its usual orders it is put."""

from collections.abc import Hashable

from soulkeep.statements.facts.reading import ParsedFact
from soulkeep.statements.facts.vocabulary import (
    CONDITION,
    LINK,
    MEASURE,
    NOT,
    NUMBER,
    SIGN,
    SMALL,
    STATE,
    STOP,
    UNIT,
    WEEKDAY,
)


def amount_of(reading: ParsedFact) -> Hashable | None:
    """The same for "Rent is €900 a month" and "Monthly rent: €950", but not for a yearly one."""
    if reading.denials or [value.kind for value in reading.values] != [NUMBER]:
        return None
    periods = reading.words.periods
    terms = [term for term in reading.terms if term.text not in periods]
    kinds = [term.kind for term in terms]
    links = [at for at, kind in enumerate(kinds) if kind in (LINK, MEASURE)]
    if len(links) != 1 or not links[0] or STOP in kinds or CONDITION in kinds:
        return None
    subject, rest = terms[: links[0]], terms[links[0] + 1 :]
    unit = [term for term in rest if term.kind != NUMBER]
    # Without a unit, "weighs 30" and "is 9" would be one amount.
    units = reading.words.marked[UNIT]
    has_unit = any(kind == SIGN or text in units for text, kind in unit)
    if len(unit) == len(rest) or not has_unit or any(term.kind == SMALL for term in unit):
        return None
    how_often = frozenset(periods[text] for text, _ in reading.terms if text in periods)
    return tuple(text for text, _ in subject), tuple(text for text, _ in unit), how_often


def habit_of(reading: ParsedFact) -> Hashable | None:
    """The same for "Leo never swims" and "Leo swims every morning". A bare order has exceptions."""
    terms, frame = reading.terms, reading.frame
    if reading.denials:
        is_absolute = len(reading.denials) == 1 and ("never", NOT) in terms
        return frame if is_absolute and reading.denials[0] else None
    if len(frame) > 3 and frame[-2] in ("every", "each"):
        return frame[:-2]
    is_timed = len(frame) > 2 and (terms[-1].kind == WEEKDAY or frame[-1] in reading.words.periods)
    return frame[:-1] if is_timed else None


def switch_of(reading: ParsedFact) -> Hashable | None:
    """The same for "Sync is on for the tablet" and "The tablet has sync turned off"."""
    if reading.kinds.count(STATE) != 1:
        return None
    terms = [term for term in reading.terms if term.kind not in (NOT, LINK)]
    texts, kinds = tuple(text for text, _ in terms), [kind for _, kind in terms]
    if STOP in kinds or CONDITION in kinds or len(reading.denials) > 1:
        return None
    at = kinds.index(STATE)
    if at == len(texts) - 1 and "have" in texts:
        verb = texts.index("have")
        return texts[verb + 1 :], texts[:verb]
    is_placed = texts[at + 1 : at + 2] in (("for",), ("on",), ("in",))
    return (texts[: at + 1], texts[at + 2 :]) if is_placed else None
