"""One side of an edit, prepared for comparing."""

from functools import cached_property, lru_cache

from soulkeep.statements.stance.binding import read_statement
from soulkeep.statements.stance.caps import caps_in
from soulkeep.statements.stance.clauses import Clause
from soulkeep.statements.stance.tokens import Lexicon, Token
from soulkeep.statements.stance.topics import stems
from soulkeep.text.lang.model import Role

# Clauses are paired each with each, so their number is bounded to keep the time linear.
_MOST_CHANGED_CLAUSES = 32


class RuleClause:
    """A clause with the word sets that comparing needs."""

    def __init__(self, clause: Clause, lexicon: Lexicon) -> None:
        self.clause = clause
        self._lexicon = lexicon
        self.caps = caps_in(clause)
        self.topic = frozenset(stems(clause.action + clause.proviso, lexicon))
        self.proviso = frozenset(stems(clause.proviso, lexicon) if clause.proviso else ())
        self.action = self.topic
        if clause.proviso or "consent" in clause.roles:
            self.action = frozenset(stems(self._deeds(), lexicon)) or self.topic

    def _deeds(self) -> list[Token]:
        """The action, in which asking is no content."""
        return [
            (text, "filler" if role == "consent" else role) for text, role in self.clause.action
        ]

    @cached_property
    def verb(self) -> str:
        return next(iter(stems(self._deeds()[self.clause.verb_at or 0 :], self._lexicon)), "")


class Wording:
    """A statement with its clauses."""

    def __init__(self, statement: str) -> None:
        self._tokens, self.clauses, self.lexicon = read_statement(statement)
        self.binding = any(clause.binding for clause in self.clauses)
        self._unpunctuated = list(map(_unpunctuated, self.clauses))
        self._rules: dict[Clause, RuleClause] = {}

    @cached_property
    def topic(self) -> frozenset[str]:
        return frozenset(stems(self._tokens, self.lexicon))

    def count(self, *roles: Role) -> int:
        return count_roles(self._tokens, *roles)

    def rules_missing_from(self, other: "Wording") -> list[RuleClause]:
        kept = set(other._unpunctuated)
        clauses = zip(self.clauses, self._unpunctuated, strict=True)
        changed = [clause for clause, tokens in clauses if tokens not in kept]
        return list(map(self.rule, changed[:_MOST_CHANGED_CLAUSES]))

    def rule(self, clause: Clause) -> RuleClause:
        if clause not in self._rules:
            self._rules[clause] = RuleClause(clause, self.lexicon)
        return self._rules[clause]


# One boundary is compared with each of its likely successors in turn.
wording_of = lru_cache(maxsize=4)(Wording)


def count_roles(tokens: list[Token], *roles: Role) -> int:
    """How many of the tokens have one of these roles."""
    return len([role for _, role in tokens if role in roles])


def _unpunctuated(clause: Clause) -> tuple[Token, ...]:
    return tuple([token for token in clause.tokens if token[1] != "stop"])
