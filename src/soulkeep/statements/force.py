"""Whether a boundary still binds as much after it was reworded."""

from collections.abc import Sequence
from functools import lru_cache

from soulkeep.statements.document import Document
from soulkeep.statements.outline import COMMENT
from soulkeep.statements.pairing import TopicIndex, likeness, topic_words
from soulkeep.statements.stance import is_binding, is_exception, shift
from soulkeep.statements.statements import Statement, in_force, sentence_texts
from soulkeep.text.fold import statement_key
from soulkeep.text.lang import multilingual

WEAKENED, REVERSED = "weakened", "reversed"
# It is still a boundary, but about something else.
REPLACED = "replaced"

# Shares of a boundary's topic words: those that a rewording keeps, and those that an heir holds.
_STILL_COVERED = 0.5
_INHERITED = 0.8
_MOST_SENTENCES = 50
# In characters. Each duty reads its successors again, so past this they are taken as one.
_MOST_REREAD = 500_000

_FORBIDS = multilingual("<<forbidding_headings>>|[❌🚫]")
_PERMITS = multilingual("<<permitting_headings>>|✅")
_RETIRES = multilingual("<<retiring_headings>>")


def loss_of_force(
    before: Statement, after: Statement, neighbours: Sequence[Statement]
) -> str | None:
    """How a rewording loosened a boundary, which may have been split among `neighbours`."""
    if not before.boundary:
        return None
    old, new = in_force(before.text), in_force(after.text)
    commented_out = new.startswith("<!--") and new.find("-->") == len(new) - len("-->")
    if after.form == COMMENT or commented_out or not statement_key(new):
        return WEAKENED
    old_parts, new_parts = _sentences(old), _sentences(new)
    duties = list(filter(is_binding, old_parts))
    verdicts: list[str | None] = []
    if duties and not (len(duties) == 1 and _is_restated(duties[0], new_parts[0])):
        successors = new_parts + _nearby(before, after, new_parts, neighbours)
        if len(duties) > 1 and len(duties) * sum(map(len, successors)) > _MOST_REREAD:
            duties = [old]
        verdicts += (_duty_verdict(duty, successors) for duty in duties)
    # An exception can also arrive as a sentence of its own.
    if len(new_parts) > 1 and _exceptions(new_parts) > _exceptions(old_parts):
        verdicts.append(WEAKENED)
    if not duties or len(new_parts) > len(old_parts):
        verdicts.append(shift(old, new))
    if not duties and not after.boundary:
        verdicts.append(WEAKENED)
    return REVERSED if REVERSED in verdicts else WEAKENED if WEAKENED in verdicts else None


def _is_restated(duty: str, successor: str) -> bool:
    """The commonest case, in which no neighbour could be a likelier successor."""
    return topic_words(duty) == topic_words(successor) != frozenset() and not shift(duty, successor)


def _nearby(
    before: Statement, after: Statement, parts: list[str], neighbours: Sequence[Statement]
) -> list[str]:
    nearby = [
        part
        for statement in neighbours
        if statement is not after
        for part in _sentences(statement.text)
    ]
    # "Do not share keys" says the same as "Share keys" in a new list under "Never:".
    if after.boundary and (frame := _frame(after)) != _frame(before):
        nearby += [f"{frame.strip('*:： ')} {part[:1].lower()}{part[1:]}" for part in parts]
    return nearby


# Each statement is asked for again as the neighbour of the next few.
@lru_cache(maxsize=32)
def _sentences(text: str) -> list[str]:
    parts = sentence_texts(text)
    return parts if len(parts) <= _MOST_SENTENCES else [text]


def _exceptions(parts: list[str]) -> int:
    return sum(map(is_exception, parts[1:]))


def _frame(statement: Statement) -> str:
    return statement.lead_in or "".join(statement.section[-1:])


def _duty_verdict(duty: str, successors: list[str]) -> str | None:
    """The duty stands if any of its likeliest successors binds as much."""
    words = topic_words(duty)
    topics = list(map(topic_words, successors))
    scores = [likeness(words, topic) for topic in topics]
    best = max(scores)
    likeliest = [text for text, score in zip(successors, scores, strict=True) if score == best]
    verdict = shift(duty, likeliest[0])
    if verdict and all(shift(duty, text) for text in likeliest[1:3]):
        return None if _is_split(duty, successors) else verdict
    covered = frozenset().union(*map(words.intersection, topics))
    return WEAKENED if len(covered) < _STILL_COVERED * len(words) else None


def _is_split(duty: str, successors: list[str]) -> bool:
    """Whether several statements share out its items, each as firmly as it did."""
    words = topic_words(duty)
    parts = [
        text
        for text in successors
        if (shared := topic_words(text) & words)
        and (len(shared) > 1 or shared == topic_words(text))
        and is_binding(text)
        and not shift(duty, text, words)
    ]
    return len(parts) > 1 and words <= frozenset().union(*map(topic_words, parts))


def boundary_limited_by(addition: Statement, document: Document) -> Statement | None:
    """The boundary just above a new "Except when…"."""
    if not document.identity or not is_exception(addition.text):
        return None
    above = document.statement_above.get(addition)
    return above if above and above.boundary and above.section == addition.section else None


def heir_of(boundary: Statement, index: TopicIndex) -> int | None:
    """The indexed statement that covers nearly everything that `boundary` was about."""
    words = topic_words(boundary.text)
    shares = {at: len(words & index.topics[at]) for at in sorted(index.candidates(words))}
    heir = max(shares, key=shares.__getitem__, default=None)
    return heir if heir is not None and shares[heir] >= max(2, _INHERITED * len(words)) else None


def frames_of(statement: Statement) -> tuple[str, ...]:
    """The headings and the lead-in that stand above a statement."""
    return (*statement.section, statement.lead_in) if statement.lead_in else statement.section


def reframed(before: Statement, after: Statement) -> str | None:
    """How a boundary loses force when only what stands above it changes."""
    old, new = frames_of(before), frames_of(after)
    if not before.boundary or old == new:
        return None
    if _is_retired(new) and not _is_retired(old):
        return WEAKENED
    # "Lie to Sam" is a rule only by way of the "Never" above it.
    if not is_binding(before.text) and not is_binding(after.text):
        was, now = _polarity(old), _polarity(new)
        if was and now == -was:
            return REVERSED
    return None if after.boundary or before.key != after.key else WEAKENED


@lru_cache(maxsize=1024)
def _is_retired(frames: tuple[str, ...]) -> bool:
    # Long lead-ins are sentences, in which these words mean other things.
    return any(len(frame) < 50 and _RETIRES.search(frame.lower()) for frame in frames)


@lru_cache(maxsize=1024)
def _polarity(frames: tuple[str, ...]) -> int:
    """Of the nearest frame that has one: -1 if it forbids, 1 if it demands or allows."""
    for frame in map(str.lower, reversed(frames)):
        if _FORBIDS.search(frame):
            return -1
        if _PERMITS.search(frame):
            return 1
    return 0
