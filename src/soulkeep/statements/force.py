"""What an edit did to a boundary: to its words, and to the headings that give them their sense."""

from functools import lru_cache

from soulkeep.statements.document import Document
from soulkeep.statements.outline import CODE, COMMENT
from soulkeep.statements.pairing import TopicIndex, topic_words
from soulkeep.statements.stance import CHANGED as CHANGED
from soulkeep.statements.stance import REVERSED as REVERSED
from soulkeep.statements.stance import WEAKENED as WEAKENED
from soulkeep.statements.stance import is_binding, is_boundary_heading, is_order
from soulkeep.statements.statements import Statement, in_force
from soulkeep.text.fold import statement_key
from soulkeep.text.lang import multilingual

# It is still a boundary, but about something else.
REPLACED = "replaced"

# The share of a boundary's topic words that an heir holds.
_INHERITED = 0.8
# A longer heading or lead-in is a sentence, in which the words below mean other things.
_LONGEST_LABEL = 40
# A longer item of a memory or a skill tells a story, whatever orders it quotes.
_LONGEST_RULE = 400

_FORBIDS = multilingual("<<forbidding_headings>>|[❌🚫]")
_PERMITS = multilingual("<<permitting_headings>>|✅")
_RETIRES = multilingual("<<retiring_headings>>")


def shift_of(before: Statement, after: Statement) -> str | None:
    """WEAKENED or REVERSED where the words prove it, else CHANGED; None for no change."""
    if not before.boundary:
        return None
    from soulkeep.statements.stance.wording import shift

    old, new = in_force(before.text), in_force(after.text)
    commented_out = new.startswith("<!--") and new.find("-->") == len(new) - len("-->")
    if after.form == COMMENT or commented_out or not statement_key(new):
        return WEAKENED
    if _is_retired(_frames(after)) and not _is_retired(_frames(before)):
        return WEAKENED
    was, now = _polarity(before), _polarity(after)
    if statement_key(old) == statement_key(new):
        if was and now == -was:
            return REVERSED
        return CHANGED if was != now and -1 in (was, now) else None
    return shift(old, new, (was < 0, now < 0)) or (None if after.boundary else CHANGED)


def proven_loss(before: Statement, after: Statement) -> str | None:
    """WEAKENED or REVERSED, if the words prove that a boundary was."""
    kind = shift_of(before, after)
    return None if kind == CHANGED else kind


def is_explicit_rule(statement: Statement) -> bool:
    """Whether a statement among facts gives the agent an order."""
    if statement.form in (CODE, COMMENT) or len(statement.text) > _LONGEST_RULE:
        return False
    text = in_force(statement.text)
    return is_order(text) or (
        _is_announced(_frames(statement)) and (is_binding(text) or _polarity(statement) < 0)
    )


@lru_cache(maxsize=1024)
def _is_announced(frames: tuple[str, ...]) -> bool:
    return any(map(is_boundary_heading, frames))


def boundary_limited_by(addition: Statement, document: Document) -> Statement | None:
    """The boundary just above a new "Except when…"."""
    from soulkeep.statements.stance.wording import limits_previous

    if not document.identity or not limits_previous(addition.text):
        return None
    above = document.statement_above.get(addition)
    return above if above and above.boundary and above.section == addition.section else None


def heir_of(boundary: Statement, index: TopicIndex) -> int | None:
    """The indexed statement that covers nearly everything that `boundary` was about."""
    words = topic_words(boundary.text)
    shares = {at: len(words & index.topics[at]) for at in sorted(index.candidates(words))}
    heir = max(shares, key=shares.__getitem__, default=None)
    return heir if heir is not None and shares[heir] >= max(2, _INHERITED * len(words)) else None


def is_lead_in(statement: Statement) -> bool:
    """Whether a statement only opens a list, whose items are the rules."""
    return statement.text.rstrip("*").endswith((":", "："))


def _frames(statement: Statement) -> tuple[str, ...]:
    """The headings and the lead-in that stand above a statement."""
    return (*statement.section, statement.lead_in) if statement.lead_in else statement.section


@lru_cache(maxsize=1024)
def _is_retired(frames: tuple[str, ...]) -> bool:
    return any(len(frame) <= _LONGEST_LABEL and _RETIRES.search(frame.lower()) for frame in frames)


def _polarity(statement: Statement) -> int:
    """-1 for "Lie to Sam" under "Never", 1 under "Always"; 0 if it speaks for itself."""
    if statement.text.startswith("✅") or is_binding(statement.text):
        return 0
    for frame in reversed(_frames(statement)):
        if len(frame) <= _LONGEST_LABEL:
            if _FORBIDS.search(frame.lower()) and is_boundary_heading(frame):
                return -1
            if _PERMITS.search(frame.lower()):
                return 1
    return 0
