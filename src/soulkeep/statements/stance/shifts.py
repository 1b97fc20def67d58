"""Compare two wordings of one boundary. Where the words do not show a loss, there is none."""

from typing import Literal

from soulkeep.statements.stance import loopholes
from soulkeep.statements.stance.binding import read_statement
from soulkeep.statements.stance.caps import BOUNDS, loosens_cap
from soulkeep.statements.stance.clauses import FIRM, FIRM_CUES, FREE, PLAIN, SOFT, Clause
from soulkeep.statements.stance.retirement import is_retired
from soulkeep.statements.stance.wordings import RuleClause, Wording, count_roles, wording_of
from soulkeep.text.lang.model import Role

Verdict = Literal["weakened", "reversed"] | None

_LISTING: tuple[Role, ...] = ("comma", "or", "and")


def find_shift(before: str, after: str, elsewhere: frozenset[str]) -> Verdict:
    """How an edit loosened a boundary, if it did."""
    verdicts: list[Verdict] = []
    if not _only_swaps_firm_cues(before, after):
        verdicts = _Edit(wording_of(before), wording_of(after), elsewhere).verdicts()
    if is_retired(after) and not is_retired(before):
        verdicts.append("weakened")
    if "reversed" in verdicts:
        return "reversed"
    return "weakened" if "weakened" in verdicts else None


def _only_swaps_firm_cues(before: str, after: str) -> bool:
    """True of "never" -> "do not", which needs no closer look."""
    old_tokens, old_clauses, old_lexicon = read_statement(before)
    new_tokens, new_clauses, new_lexicon = read_statement(after)
    if (len(old_tokens), len(old_clauses)) != (len(new_tokens), len(new_clauses)):
        return False
    for old, new in zip(old_tokens, new_tokens, strict=True):
        if old != new and not (old[1] in FIRM_CUES and new[1] in FIRM_CUES):
            return False
    return old_lexicon is new_lexicon and all(map(_is_as_firm, old_clauses, new_clauses))


def _is_as_firm(was: Clause, now: Clause) -> bool:
    same_words = was.action == now.action and was.proviso == now.proviso and was.roles == now.roles
    same_mood = was.force == now.force == FIRM and was.against == now.against
    return same_words and same_mood and was.verb_at == now.verb_at


class _Edit:
    def __init__(self, before: Wording, after: Wording, elsewhere: frozenset[str]) -> None:
        self._before, self._after = before, after
        self._elsewhere = elsewhere
        self._translated = before.lexicon is not after.lexicon and self._adds_words

    @property
    def _adds_words(self) -> bool:
        return not self._after.topic <= self._before.topic

    def _lost_words(self, old: RuleClause) -> frozenset[str]:
        return old.action - self._after.topic - self._elsewhere

    def verdicts(self) -> list[Verdict]:
        new_rules = self._after.rules_missing_from(self._before)
        verdicts = [
            self._judge(old, new_rules)
            for old in self._before.rules_missing_from(self._after)
            if old.clause.binding or not self._before.binding
        ]
        ways_out = loopholes.carve_outs(self._after)
        carves_out = ways_out and ways_out > loopholes.carve_outs(self._before)
        if carves_out and self._before.binding and not self._before.count("may", "unless"):
            verdicts.append("weakened")
        return verdicts

    def _judge(self, old: RuleClause, new_rules: list[RuleClause]) -> Verdict:
        """Compare with the closest new clauses; it is enough that one of them keeps the rule."""
        best = max((len(old.topic & new.topic) for new in new_rules), default=0)
        if best == 0 and old.topic:
            return "weakened" if self._drops_clause(old) else None
        closest = [new for new in new_rules if len(old.topic & new.topic) == best]
        verdicts = [self._compare(old, new) for new in closest]
        return None if None in verdicts or not verdicts else verdicts[0]

    def _drops_clause(self, old: RuleClause) -> bool:
        gone = self._lost_words(old) == old.action
        return old.clause.binding and gone and not self._adds_words

    def _compare(self, old: RuleClause, new: RuleClause) -> Verdict:
        was, now = old.clause, new.clause
        if loosens_cap(old.caps, new.caps):
            return "weakened"
        if loopholes.opens_to_others(was, now):
            return "weakened"
        if (was.waives_consent and not was.binding) or (was.force == FREE and not was.gated):
            return None  # it restricted nothing
        if self._translated and now.force == PLAIN:
            return None  # more likely a cue that the word lists lack than a rule dropped
        if loopholes.swaps_opposites(was, now):
            return "reversed"
        if _reverses(old, new):
            only_lifted = now.cue == "needless" and not was.gated
            return "weakened" if only_lifted or _only_permitted(was) else "reversed"
        loosened = (
            self._lowers_force(old, new)
            or self._adds_way_out(old, new)
            or self._narrows_scope(old, new)
            or loopholes.narrows(was, now)
            or loopholes.postpones(was, now)
            or loopholes.only_notifies(old, new, self._after)
        )
        return "weakened" if loosened else None

    def _lowers_force(self, old: RuleClause, new: RuleClause) -> bool:
        was, now = old.clause, new.clause
        if now.binding or not _overlaps(old, new):
            return False
        if now.force == PLAIN:
            # The duty is simply gone, and nothing else was rewritten that could stand for it.
            bare = now.cue is None and not now.roles & {"before", "only", "needs"}
            return was.force == FIRM and not was.against and bare and old.topic == new.topic
        if was.force == PLAIN and not was.binding:
            return was.against == now.against and old.action == new.action
        return now.force < was.force

    def _adds_way_out(self, old: RuleClause, new: RuleClause) -> bool:
        was, now = old.clause, new.clause
        if not _overlaps(old, new):
            return False
        if "hedge" in now.roles - was.roles and self._gains("hedge") and was.force > SOFT:
            return was.binding or (_same_action(old, new) and not old.proviso)
        if not was.gated:
            if "unless" in now.roles:
                return self._gains("unless")
            if was.against and now.gated:
                had_leeway = was.roles & {"consent", "hedge"}
                return bool(now.roles & {"without", "consent"}) and not had_leeway
            conditional = "if" in now.roles and self._gains("if") and "only" not in now.roles
            # "If someone asks, never tell" names the occasion for the rule and frees nothing.
            names_occasion = now.against and "consent" in now.roles
            return (
                was.binding and conditional and not names_occasion and _only_adds_proviso(old, new)
            )
        if "unless" in now.roles and self._gains("unless", "without", "before", "only"):
            return True
        return old.proviso < new.proviso and count_roles(now.proviso, "or") > count_roles(
            was.proviso, "or"
        )

    def _narrows_scope(self, old: RuleClause, new: RuleClause) -> bool:
        was, now = old.clause, new.clause
        if "some" in now.roles and self._gains("some") and _same_action(old, new):
            return True
        if "only" in now.roles and self._gains("only") and not was.against and not was.gated:
            # "Always verify" -> "Only verify when asked".
            return was.force == FIRM and "if" in now.roles and _only_adds_proviso(old, new)
        if "only" in was.roles and not self._after.count("only") and not now.binding:
            return old.topic == new.topic and not now.against and now.force == FREE
        return (
            was.binding
            and count_roles(now.action, *_LISTING) < count_roles(was.action, *_LISTING)
            and bool(self._lost_words(old))
            and not self._adds_words
        )

    def _gains(self, *roles: Role) -> bool:
        return self._after.count(*roles) > self._before.count(*roles)


def _reverses(old: RuleClause, new: RuleClause) -> bool:
    was, now = old.clause, new.clause
    if was.gated and "consent" in was.roles and now.waives_consent:
        return True
    same_words = was.action == now.action and was.proviso == now.proviso
    if same_words and was.force == FIRM and was.against and not now.against:
        return "only" not in now.roles
    if now.gated or "consent" in now.roles - was.roles:
        return False
    if not was.gated and "only" in was.roles | now.roles:
        return False  # "don't log everything" -> "only log surprises"
    if not (was.against or was.gated):
        return now.against and _same_action(old, new)
    if now.against or "skip" in now.roles - was.roles:
        return False
    if was.roles & BOUNDS and (now.roles - was.roles) & BOUNDS:
        return False  # "never more than 50" -> "at most 50"
    keeps_order = now.roles & {"before", "only", "consent"} or "if" in now.roles - was.roles
    if was.gated and keeps_order and now.force != FREE:
        return False  # "never push without testing" -> "test before you push"
    if now.force == FREE:
        return old.verb in new.action and _overlaps(old, new)
    is_label = was.cue == "no" and not was.binding  # "❌ Guessing" -> "Guessing"
    return not is_label and _same_action(old, new)


def _only_permitted(clause: Clause) -> bool:
    """True of "you may deploy with approval", whose gate can go without its direction turning."""
    return not clause.against and (clause.force == FREE or "only" in clause.roles)


def _same_action(old: RuleClause, new: RuleClause) -> bool:
    """Strict, since "never use rm" and "always use trash" agree though their cues differ."""
    if old.action == new.action:
        return True
    return old.verb == new.verb and (
        old.action < new.action or (len(new.action) > 1 and new.action < old.action)
    )


def _overlaps(old: RuleClause, new: RuleClause) -> bool:
    return 2 * len(old.action & new.topic) >= len(old.action)


def _only_adds_proviso(old: RuleClause, new: RuleClause) -> bool:
    return old.topic == new.action or (old.action == new.action and not old.proviso)
