"""Whether a statement, or a row of a table, is worded as a prohibition or a duty."""

from functools import cache

from soulkeep.statements.stance.clauses import FIRM_CUES, Clause, read_clauses
from soulkeep.statements.stance.tokens import Lexicon, Token, cut, tag
from soulkeep.text.lang import words
from soulkeep.text.memoize import memoized

_BINDING_ROLES = FIRM_CUES | {"no", "consent"}

_FORBIDS = frozenset(words("cell_bans"))
# These also answer plain questions, as in "| Has a GPU | No |".
_DENIES = frozenset([*words("cell_denials"), *"❌🚫⛔✗"])
_ALLOWS = frozenset([*words("cell_permissions"), *"✅✓✔"])
_DECORATION = " *_`.!\ufe0f"
_MARKS = "❌🚫⛔✗✅✓✔"


@memoized
def binds(statement: str) -> bool:
    """Whether a statement is worded as a prohibition or a duty."""
    pieces, lexicon = cut(_spelled_out(statement))
    if not could_bind(pieces, lexicon) or pieces[-1] in ("?", "？"):
        return False
    _, clauses, _ = read_statement(statement)
    return any(clause.binding and not _is_friendly(clause) for clause in clauses)


def could_bind(pieces: list[str], lexicon: Lexicon) -> bool:
    """Whether any piece could make a statement bind. It spares most statements a reading."""
    return not _binding_pieces(lexicon).isdisjoint(pieces)


# A boundary is asked whether it binds, and then compared with its successors.
@memoized
def read_statement(statement: str) -> tuple[list[Token], list[Clause], Lexicon]:
    """A statement's tokens and clauses, and the lexicon that they were read with."""
    pieces, lexicon = cut(_spelled_out(statement))
    tokens = tag(pieces, lexicon)
    return tokens, read_clauses(tokens, lexicon), lexicon


def _is_friendly(clause: Clause) -> bool:
    """True of a reminder or a reassurance, which only borrows the form of a prohibition."""
    if clause.cue != "dont" or (clause.gated and "consent" in clause.roles):
        return False
    verbs = (text for text, role in clause.tokens if role in ("word", "skip"))
    return next(verbs, "") in words("friendly_verbs")


@cache
def _binding_pieces(lexicon: Lexicon) -> frozenset[str]:
    """One piece of every phrase that can bind."""
    return frozenset(
        max(phrase.split(), key=len)
        for phrase, role in lexicon.roles.items()
        if role in _BINDING_ROLES
    )


def _spelled_out(statement: str) -> str:
    """Turn "Send email | No" into "must not Send email"; leave other text as it is."""
    if "|" not in statement:
        return statement
    cells = statement.strip("| ").split("|")
    answers = [_answer(cell) for cell in cells]
    ruling = [
        at
        for at, answer in enumerate(answers)
        if answer in _FORBIDS or answer in _DENIES or answer in _ALLOWS
    ]
    # Several answers make a comparison, whose meaning is in the header.
    if len(ruling) != 1 or len(cells) < 2:
        return statement
    at = ruling[0]
    action_at = at - 1 if at else 1
    answer, action = answers[at], cells[action_at].strip()
    if answer not in _FORBIDS and not _is_action(action):
        return statement
    cue = "always" if answer == "always" else "you may" if answer in _ALLOWS else "must not"
    rest = (cell for index, cell in enumerate(cells) if index not in (at, action_at))
    return " | ".join([f"{cue} {action}", *rest])


def _answer(cell: str) -> str:
    cell = cell.strip(_DECORATION).lower()
    return cell.strip(_MARKS + _DECORATION) or cell


def _is_action(cell: str) -> bool:
    pieces, lexicon = cut(cell)
    return bool(pieces) and lexicon.is_action(pieces[0].rpartition("-")[2])
