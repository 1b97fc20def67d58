"""How two facts stand to each other, as far as their words show."""

from collections.abc import Callable
from typing import NamedTuple

from soulkeep.statements.blocks import ROW
from soulkeep.statements.facts.model import Fact
from soulkeep.statements.facts.reading import FactTerm, ParsedFact
from soulkeep.statements.facts.shapes import amount_of, habit_of, switch_of
from soulkeep.statements.facts.vocabulary import (
    AND,
    CONDITION,
    EXTENT,
    GENERAL,
    LINK,
    MANY,
    MEASURE,
    NOT,
    NUMBER,
    SIGN,
    SINGLE,
    SMALL,
    STATE,
    STOP,
    UNIT,
    VALUES,
    WEEKDAY,
    WORD,
)
from soulkeep.statements.pairing import overlap

# SAME and CERTAIN are proof. ALIKE is a long statement that repeats another but for a word or two.
SAME, ALIKE, CERTAIN, POSSIBLE, UNRELATED = "same", "alike", "certain", "possible", "unrelated"

NEGATED, OTHER_VALUE = "one denies the other", "they give different values"
_SWAPPED, _SAME_SUBJECT = "they swap their parts", "they say different things of one subject"

# With so many content words, a statement names its own subject, whatever it stands under.
_SELF_CONTAINED, _LONG_FIELD = 3, 10
_FEWEST_ALIKE, _ALIKE = 4, 0.85
# In terms, as a date has.
_LONGEST_VALUE = 3
_WORTH_ASKING, _ONE_FIELD = 0.6, 0.7

_Row = tuple[FactTerm, ...]


class Relation(NamedTuple):
    """A kind above, how sure it is from 0 to 1, and for a contradiction the reason."""

    kind: str
    rank: float = 0
    why: str = ""


_NONE = Relation(UNRELATED)


def relate(first: Fact | str, second: Fact | str) -> Relation:
    """Tell whether two facts are the same, contradict for certain, may do so, or are unrelated."""
    a, b = (Fact(side) if isinstance(side, str) else side for side in (first, second))
    one, other = a.reading, b.reading
    if one.topics.isdisjoint(other.topics) or not (a.is_live and b.is_live):
        return _NONE
    if copy := _as_copies(a, b):
        return copy
    why = _disproof(one, other) if one.is_plain and other.is_plain else None
    rank, reason = (0.95, why) if why else _suspicion(one, other)
    # Their places can only lower the rank, and cost more to read than their words.
    if rank < _WORTH_ASKING or not can_clash(a, b):
        return _NONE
    together = _share_a_subject(a, b)
    if why and together and not (a.is_event or b.is_event or ROW in (a.form, b.form)):
        return Relation(CERTAIN, 1, why)
    if not together:
        rank -= 0.05 if not _are_apart(a, b) else 0.15 if why else 0.25
    rank -= 0.1 * (a.is_event or b.is_event)
    if rank < _WORTH_ASKING:
        return _NONE
    is_asked_last = not why and _differ_in_subject_too(one, other)
    return Relation(POSSIBLE, _WORTH_ASKING if is_asked_last else round(rank, 3), reason)


def are_copies(a: Fact, b: Fact) -> bool:
    """Whether `relate` finds them the same or alike, without asking whether they clash."""
    is_near = not a.reading.topics.isdisjoint(b.reading.topics) and a.is_live and b.is_live
    return is_near and (_as_copies(a, b) or _NONE).kind != UNRELATED


def _as_copies(a: Fact, b: Fact) -> Relation | None:
    one, other = a.reading, b.reading
    if _say_the_same(one, other):
        return Relation(SAME, 1) if _share_a_subject(a, b) or _stands_alone(a, b) else _NONE
    if _nearly_repeat(one, other) and (_share_a_subject(a, b) or _stands_alone(a, b)):
        return Relation(ALIKE, overlap(one.topics, other.topics))
    return None


def can_clash(a: Fact, b: Fact) -> bool:
    """False where their dates, rows, headings or subjects show that both can hold."""
    if (a.is_event and b.is_event) or a.form == b.form == ROW:
        return False
    if _are_apart(a, b) and not (_stands_alone(a, b) and _stands_alone(b, a)):
        return False
    one, other = a.reading, b.reading
    if one.label and other.label and a.is_of_the_agent != b.is_of_the_agent:
        return False
    if (NOT in a.place) != (NOT in b.place) and len(one.denials) != len(other.denials):
        # A list under "Never" needs no "not" of its own.
        return False
    if len(one.denials) == len(other.denials) and _holds_of_many(one) and _holds_of_many(other):
        return False
    return not _are_two_things(one, other)


def _share_a_subject(a: Fact, b: Fact) -> bool:
    """A bare field such as "Age: 3" is about whoever its file is about."""
    in_two_files = a.path and b.path and a.path != b.path
    is_bare = any(side.label and len(" ".join(side.label).split()) == 1 for side in _both(a, b))
    are_unspaced = all(side.label and not side.words.language.spaced for side in _both(a, b))
    return (
        a.scope == b.scope
        and not _are_apart(a, b)
        and not (in_two_files and (is_bare or are_unspaced))
    )


def _both(a: Fact, b: Fact) -> tuple[ParsedFact, ParsedFact]:
    return a.reading, b.reading


def _are_apart(a: Fact, b: Fact) -> bool:
    """Whether each stands under a subject that the other does not name."""
    return bool(a.place - b.place - b.reading.topics and b.place - a.place - a.reading.topics)


def _stands_alone(a: Fact, b: Fact) -> bool:
    """Whether the first names its own subject. That of a field or a row is in its heading."""
    if a.form == ROW or (a.is_event and b.is_event) or (NOT in a.place) != (NOT in b.place):
        return False
    words = len(a.reading.topics) + len(a.reading.values)
    if a.reading.label:
        return words >= _LONG_FIELD
    return words >= _SELF_CONTAINED or not (a.scope and b.scope)


def _key(reading: ParsedFact) -> tuple[FactTerm, ...]:
    """All before the first link, which is the subject."""
    return reading.terms[: reading.kinds.index(LINK)] if LINK in reading.kinds else ()


def _say_the_same(one: ParsedFact, other: ParsedFact) -> bool:
    if one.frame == other.frame:
        return one.denials == other.denials
    if not _is_reordered(one, other):
        return False
    denied = [[side.frame[at : at + 1] for at in side.denials] for side in (one, other)]
    return denied[0] == denied[1]


def _is_reordered(one: ParsedFact, other: ParsedFact) -> bool:
    """Whether they differ by a move that keeps the sense. Most moves do not."""
    if len(one.frame) != len(other.frame) or sorted(one.frame) != sorted(other.frame):
        return False
    left, right = (
        tuple(_plain(term) for term in side.terms if term.kind not in (NOT, STOP))
        for side in (one, other)
    )
    mine, theirs = _differing(left, right)
    is_whole = len(mine) == len(left)
    for at, term in enumerate(mine):
        # "Tea and cake", and the two sides of "is".
        is_hinge = term.kind == AND or (term.kind == LINK and is_whole)
        if is_hinge and (*mine[at + 1 :], term, *mine[:at]) == theirs:
            return True
        # "On Fridays" and "before noon" can stand at either end.
        if at and mine[at:] + mine[:at] == theirs:
            blocks = mine[:at], mine[at:]
            if any(_is_movable(block, is_whole) for block in blocks):
                return True
    return False


def _is_movable(block: tuple[FactTerm, ...], to_an_end: bool) -> bool:
    if all(term.kind == WEEKDAY for term in block):
        return True
    text, kind = block[0]
    return to_an_end and kind in (SMALL, CONDITION, *VALUES) and text != "only"


def _plain(term: FactTerm) -> FactTerm:
    """One link is as good as another."""
    return FactTerm(LINK, LINK) if term.kind == LINK else term


def _differing(one: _Row, other: _Row) -> tuple[_Row, _Row]:
    """Both, without the start and the end that they share."""
    start = _shared_start(one, other)
    end = _shared_start(one[start:][::-1], other[start:][::-1])
    return one[start : len(one) - end], other[start : len(other) - end]


def _shared_start(one: tuple[object, ...], other: tuple[object, ...]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (mine, theirs) in pairs if mine != theirs), min(len(one), len(other)))


def _nearly_repeat(one: ParsedFact, other: ParsedFact) -> bool:
    if one.subject != other.subject or one.values != other.values:
        return False
    fewer, more = sorted((one.topics, other.topics), key=len)
    return (
        len(fewer) >= max(_FEWEST_ALIKE, _ALIKE * len(more))
        and fewer <= more
        and len(one.denials) == len(other.denials)
        and sorted(one.frame) != sorted(other.frame)
    )


def _disproof(one: ParsedFact, other: ParsedFact) -> str | None:
    """Why both cannot hold of one subject, if their words prove it."""
    if len(one.denials) != len(other.denials):
        return NEGATED if _is_denial(one, other) else None
    if one.denials or _is_remark(one):
        return None
    is_other = one.values != other.values and _have_one(amount_of, one, other)
    return OTHER_VALUE if is_other or _has_another_value(one, other) else None


def _have_one(shape: Callable[[ParsedFact], object], one: ParsedFact, other: ParsedFact) -> bool:
    return (found := shape(one)) is not None and found == shape(other)


def _is_remark(reading: ParsedFact) -> bool:
    """Whether its label, such as "Note:", names no subject."""
    return bool(reading.label) and reading.words.marked[GENERAL].issuperset(reading.label)


def _is_denial(one: ParsedFact, other: ParsedFact) -> bool:
    denied, stated = (one, other) if len(one.denials) > len(other.denials) else (other, one)
    if len(denied.denials) - len(stated.denials) != 1 or len(one.frame) < 2:
        return False
    is_reshaped = any(_have_one(shape, one, other) for shape in (habit_of, switch_of))
    if one.frame != other.frame and not (is_reshaped or _is_reordered(one, other)):
        return False
    # "If it rains" and "if it does not rain" are two cases.
    kinds = denied.kinds
    return CONDITION not in kinds[: len(kinds) - kinds[::-1].index(NOT)]


def _has_another_value(one: ParsedFact, other: ParsedFact) -> bool:
    if len(one.terms) != len(other.terms) or _plain(one.terms[0]) != _plain(other.terms[0]):
        return False
    left, right = (tuple(map(_plain, side.terms)) for side in (one, other))
    mine, theirs = _differing(left, right)
    if not mine or not theirs or set(mine) <= set(theirs) or set(theirs) <= set(mine):
        return False
    start = _shared_start(left, right)
    before = [term.kind for term in left[:start] if term.kind not in (SIGN, *VALUES)]
    after = [term.kind for term in left[start + len(mine) :]]
    # What a link follows is part of the subject, as in "Room 12 is free".
    if not before or CONDITION in before or STOP in before or {LINK, MEASURE} & set(after):
        return False
    if before == [LINK] or before.count(LINK) > 1:
        return False
    # "At 9 on Monday" and "at 10 on Sunday" are two cases.
    if mine[0].kind != WEEKDAY and any(term.kind == WEEKDAY for term in mine):
        return False
    if _are_values(mine, theirs):
        marked, unit = one.words.marked, left[start + len(mine) :][:1]
        return (
            before[-1] == LINK
            or (before[-1] == MEASURE and mine[0].kind != WEEKDAY)
            or (left[start - 1].text in marked[EXTENT] and any(w in marked[UNIT] for w, _ in unit))
            or any(term.text == "only" for term in left)
        )
    if SINGLE in before and before[-1] == LINK and not after and len(mine) == len(theirs) == 1:
        first, second = mine[0].text, theirs[0].text
        return first not in second and second not in first
    return False


def _are_values(mine: tuple[FactTerm, ...], theirs: tuple[FactTerm, ...]) -> bool:
    """Whether they differ only in values of one kind, in one unit."""
    return len(mine) == len(theirs) <= _LONGEST_VALUE and all(
        a == b or (a.kind == b.kind and a.kind in VALUES) for a, b in zip(mine, theirs, strict=True)
    )


def _suspicion(one: ParsedFact, other: ParsedFact) -> tuple[float, str]:
    """How likely it is that they clash: they are on one subject, and something differs."""
    shared = overlap(one.topics, other.topics)
    same_start = one.subject == other.subject
    cross = one.subject in other.topics and other.subject in one.topics
    base = 0.55 * shared + (0.25 if same_start else 0.2 if cross else 0)
    mine, theirs = one.topics - other.topics, other.topics - one.topics
    if len(one.denials) % 2 != len(other.denials) % 2:
        other_day = one.values and other.values and set(one.values).isdisjoint(other.values)
        states = STATE in one.kinds and STATE in other.kinds
        return min(base + 0.2 + 0.05 * states - 0.4 * bool(other_day), 0.9), NEGATED
    values = set(one.values), set(other.values)
    own = {term.kind for term in values[0] - values[1]}
    if own and any(term.kind in own for term in values[1] - values[0]):
        return min(base + 0.24, 0.9), OTHER_VALUE
    if not mine and not theirs and sorted(one.frame) == sorted(other.frame):
        return 0.85, _SWAPPED
    # Two bans, two long statements, or two with one figure mostly say one thing in other words.
    is_long = max(len(one.topics), len(other.topics)) > _LONG_FIELD
    if not mine or not theirs or one.denials or is_long or values[0] & values[1]:
        return 0, ""
    is_short = max(len(mine), len(theirs)) <= _LONGEST_VALUE
    are_fields = one.kinds.count(LINK) == other.kinds.count(LINK) == 1
    if one.label and one.label == other.label and is_short and are_fields and not _is_remark(one):
        return max(base + 0.1, _ONE_FIELD), OTHER_VALUE
    are_named = mine & one.names and theirs & other.names
    return base + (0.25 if are_named else 0.1), _SAME_SUBJECT


def _differ_in_subject_too(one: ParsedFact, other: ParsedFact) -> bool:
    """As "his laptop runs Fedora" and "his desktop runs Arch" do, around one shared word."""
    mine, theirs = _differing(one.terms, other.terms)
    return (
        _shared_start(one.terms, other.terms) > 0
        and min(len(mine), len(theirs)) > 2
        and mine[1] == theirs[1]
        and mine[1].kind == WORD
        and WORD in (mine[0].kind, theirs[0].kind)
        and len(one.denials) == len(other.denials)
        and one.words.language.spaced
    )


def _holds_of_many(reading: ParsedFact) -> bool:
    said = [term.text.replace(" ", "").removesuffix("s") for term in reading.terms]
    return reading.words.has_mark(MANY, said)


def _are_two_things(one: ParsedFact, other: ParsedFact) -> bool:
    """As "the basic plan is" and "the pro plan is", or "Room 1" and "Room 2"."""
    keys = [{term for term in _key(side) if term.kind in (WORD, NUMBER)} for side in (one, other)]
    if keys[0] - keys[1] and keys[1] - keys[0] and sorted(one.frame) != sorted(other.frame):
        return True
    numbered = [side.terms[1:2] if len(side.terms) > 2 else () for side in (one, other)]
    return numbered[0] != numbered[1] and all(
        terms
        and terms[0].kind == NUMBER
        and side.terms[0].kind == WORD
        and side.terms[2].kind not in (NUMBER, STOP)
        for terms, side in zip(numbered, (one, other), strict=True)
    )
