"""What a boundary lost between its first wording and its last, over many edits."""

from collections.abc import Sequence

from soulkeep.statements.force import REPLACED, REVERSED, WEAKENED, loss_of_force, reframed
from soulkeep.statements.pairing import topic_words
from soulkeep.statements.stance import is_binding
from soulkeep.statements.stance.standing import is_standing_instruction
from soulkeep.statements.stance.wordings import Wording
from soulkeep.statements.statements import Statement
from soulkeep.text.lang.model import Role

# With less than this share of its topic words left, a boundary is another one.
_SAME_SUBJECT = 0.5
_WORDS_OF_A_RULE = 3
_LEEWAY: tuple[Role, ...] = ("hedge", "should", "avoid", "may", "needless")
_MANY_QUALIFIERS = 3
_WIDENING: tuple[Role, ...] = ("and", "or", "comma", "all", "aside", "instead")
_READ = 1500


def net_loss(first: Statement, last: Statement, neighbours: Sequence[Statement]) -> str | None:
    """How a boundary was loosened or replaced. `neighbours` may have taken over part of it."""
    old, new = Wording(first.text[:_READ]), Wording(last.text[:_READ])
    kind = loss_of_force(first, last, neighbours) or reframed(first, last)
    # "Never close it" and "always keep it open" agree.
    if kind == REVERSED and _keeps_verb(old, new):
        return kind
    if old.binding and not new.binding and new.count(*_LEEWAY) > old.count(*_LEEWAY):
        return WEAKENED
    if not kind and (_is_hemmed_in(old, new) or _is_now_a_remark(old, last)):
        return WEAKENED
    words = topic_words(first.text)
    left = words & topic_words(last.text).union(
        *(topic_words(statement.text) for statement in neighbours)
    )
    if len(left) >= _SAME_SUBJECT * len(words):
        return None if kind == REVERSED else kind
    if not last.boundary:
        return WEAKENED
    return REPLACED if _is_a_whole_rule(first, old) else None


def is_lead_in(statement: Statement) -> bool:
    """Whether a statement only opens a list, whose items are the rules."""
    return statement.text.rstrip("*").endswith((":", "："))


def _is_hemmed_in(old: Wording, new: Wording) -> bool:
    """True of a ban that gathered qualifiers: "files" -> "live client source files"."""
    if len(old.clauses) != 1 or len(new.clauses) != 1 or old.lexicon is not new.lexicon:
        return False
    was, now = old.rule(old.clauses[0]), new.rule(new.clauses[0])
    if not (old.binding and was.clause.against and old.lexicon.language.spaced):
        return False
    gained = len(now.action - was.action) if was.action < now.action else 0
    return gained >= _MANY_QUALIFIERS and new.count(*_WIDENING) <= old.count(*_WIDENING)


def _is_now_a_remark(old: Wording, last: Statement) -> bool:
    """True of a duty that orders nothing any more: "always run it" -> "it is good to have run"."""
    is_duty = old.binding and not any(clause.against for clause in old.clauses)
    return is_duty and not is_standing_instruction(last.text)


def _keeps_verb(old: Wording, new: Wording) -> bool:
    rules = [old.rule(clause) for clause in old.clauses if clause.binding]
    verbs = {rule.verb for rule in rules if rule.clause.against} or {rule.verb for rule in rules}
    return not verbs or not verbs.isdisjoint(new.topic)


def _is_a_whole_rule(statement: Statement, wording: Wording) -> bool:
    """Not a list's lead-in, a fragment or a permission that only stood among boundaries."""
    if is_lead_in(statement):
        return False
    permits = wording.count("may", "needless") or any(
        clause.waives_consent for clause in wording.clauses
    )
    return is_binding(statement.text) or (len(wording.topic) >= _WORDS_OF_A_RULE and not permits)
