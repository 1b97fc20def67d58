"""Whether a statement is worded as a prohibition or a duty."""

from functools import cache

from soulkeep.statements.stance.clauses import FIRM_CUES, Clause
from soulkeep.statements.stance.lexicon import Lexicon, Token
from soulkeep.statements.stance.reader import read_clauses
from soulkeep.statements.stance.rows import spelled_out
from soulkeep.statements.stance.tokens import cut, tag
from soulkeep.text.memoize import memoized

_BINDING_ROLES = FIRM_CUES | {"no", "consent"}
_FRIENDLY_VERBS = frozenset({
    "forget to", "hesitate", "worry", "fret", "afraid", "shy", "olvides", "preocupes", "забудь",
    "волнуйся", "переживай",
})  # fmt: skip


@memoized
def binds(statement: str) -> bool:
    pieces, lexicon = cut(spelled_out(statement))
    if not could_bind(pieces, lexicon) or pieces[-1] in ("?", "？"):
        return False
    _, clauses, _ = read_statement(statement)
    return any(clause.binding and not _is_friendly(clause) for clause in clauses)


def could_bind(pieces: list[str], lexicon: Lexicon) -> bool:
    """A quick no, so that most statements need no reading."""
    return not _binding_pieces(lexicon).isdisjoint(pieces)


# A boundary is asked whether it binds, and then compared with its successors.
@memoized
def read_statement(statement: str) -> tuple[list[Token], list[Clause], Lexicon]:
    pieces, lexicon = cut(spelled_out(statement))
    tokens = tag(pieces, lexicon)
    return tokens, read_clauses(tokens, lexicon), lexicon


def _is_friendly(clause: Clause) -> bool:
    """True of a reminder or a reassurance, which only borrows the form of a prohibition."""
    if clause.cue != "dont" or (clause.gated and "consent" in clause.roles):
        return False
    verbs = (text for text, role in clause.tokens if role in ("word", "skip"))
    return next(verbs, "") in _FRIENDLY_VERBS


@cache
def _binding_pieces(lexicon: Lexicon) -> frozenset[str]:
    """One piece of every phrase that can bind."""
    return frozenset(
        max(phrase.split(), key=len)
        for phrase, role in lexicon.roles.items()
        if role in _BINDING_ROLES
    )
