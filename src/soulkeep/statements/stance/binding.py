"""Whether a statement, or a row of a table, is worded as a prohibition or a duty."""

from functools import cache

from soulkeep.statements.stance.clauses import FIRM_CUES, Clause, read_clauses
from soulkeep.statements.stance.tokens import Lexicon, cut, tag
from soulkeep.text.lang import multilingual, words
from soulkeep.text.memoize import memoized

_BINDING_ROLES = FIRM_CUES | {"no", "consent"}

RESTRICTION = multilingual("<<restrictions>>")
_FORBIDS = frozenset(words("cell_bans"))
# These also answer plain questions, as in "| Has a GPU | No |".
_DENIES = frozenset([*words("cell_denials"), *"❌🚫⛔✗"])
_ALLOWS = frozenset([*words("cell_permissions"), *"✅✓✔"])
_DECORATION = " *_`.!\ufe0f"
_MARKS = "❌🚫⛔✗✅✓✔"


@memoized
def binds(statement: str) -> bool:
    """Whether a statement is worded as a prohibition or a duty."""
    return bool(binding_clauses(statement) or RESTRICTION.search(statement))


# A memory is read again for its rules each time that it changes.
@memoized
def orders(statement: str) -> bool:
    """Whether it binds the agent outright, unlike "she never drinks coffee" or "Sam must go"."""
    pieces, lexicon = cut(statement)
    if pieces[:1] == ["only"] and any(map(lexicon.is_action, pieces[1:2])):
        return True
    return any(_is_order(clause, lexicon) for clause in binding_clauses(statement))


def binding_clauses(statement: str) -> list[Clause]:
    """The clauses that are worded as a prohibition or a duty."""
    pieces, lexicon = cut(spelled_out(statement))
    if not could_bind(pieces, lexicon) or pieces[-1] in ("?", "？"):
        return []
    clauses = read_clauses(tag(pieces, lexicon), lexicon)
    return [clause for clause in clauses if clause.binding and not _is_friendly(clause)]


def _is_order(clause: Clause, lexicon: Lexicon) -> bool:
    spoken = "".join(text for text, _ in clause.tokens).replace(" ", "")
    if not lexicon.language.spaced:
        is_firm = clause.cue in ("ban", "duty") or clause.gated
        return is_firm and not spoken.startswith(words("third_persons"))
    tokens = [token for token in clause.tokens if token not in clause.proviso]
    tokens = [token for token in tokens if token[1] not in ("stop", "comma", "and", "but")]
    opener, role = tokens[0] if tokens else ("", "")
    verb = next((text for text, role in tokens if role == "word"), "")
    if opener in words("third_persons") or (clause.cue == "dont" and verb in lexicon.stative_verbs):
        return False
    if clause.gated and "consent" in clause.roles and (clause.cue or "require" in spoken):
        return True
    if role == "actor":
        # In USER.md, "I never eat meat" is the owner's own voice.
        return clause.cue in ("ban", "duty") or opener not in words("first_persons")
    is_verb_first = lexicon.language.cue_follows_verb and lexicon.is_conduct_verb(opener)
    return clause.cue == "ban" or role in (*_BINDING_ROLES, "only") or is_verb_first


def could_bind(pieces: list[str], lexicon: Lexicon) -> bool:
    """Whether any piece could make a statement bind. It spares most statements a reading."""
    return not _binding_pieces(lexicon).isdisjoint(pieces)


def _is_friendly(clause: Clause) -> bool:
    """True of a reminder or a reassurance, which only borrows the form of a prohibition."""
    # "Don't ask permission" lifts a rule.
    if clause.waives_consent and clause.roles.isdisjoint(("word", "all")):
        return True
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


def spelled_out(statement: str) -> str:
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
