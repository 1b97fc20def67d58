"""Notice a numeric cap that an edit loosened."""

from operator import itemgetter

from soulkeep.statements.stance.clauses import Clause
from soulkeep.text.lang.model import Role
from soulkeep.text.patterns import lazy

# A bounded amount, its unit, and 1 for a ceiling, -1 for a floor or 0 for neither.
Cap = tuple[float, str, int]

_AMOUNT = lazy(r"(\d{1,15}(?:,\d{3}){0,4}(?:\.\d{1,9})?)([a-z]*)")
BOUNDS = frozenset({"above", "below", "at-most", "at-least", "cap"})
# How many tokens from its bound a number may stand, nearest first; after it in Japanese.
_BOUND_OFFSETS = (-1, -2, 1, 2, 3, -3, -4)


def loosens_cap(before: list[Cap], after: list[Cap]) -> bool:
    """Whether a ceiling rose or a floor fell."""
    return 0 < len(before) == len(after) and any(
        (old_unit, old_sign) == (new_unit, new_sign) and (new_amount - old_amount) * old_sign > 0
        for (old_amount, old_unit, old_sign), (new_amount, new_unit, new_sign) in zip(
            before, after, strict=True
        )
    )


def caps_in(clause: Clause) -> list[Cap]:
    """The amounts that a clause sets a bound on."""
    tokens = clause.tokens
    caps: list[Cap] = []
    if BOUNDS.isdisjoint(map(itemgetter(1), tokens)):
        return caps
    for index, (text, _) in enumerate(tokens):
        amount = _AMOUNT.fullmatch(text) if text[0].isdigit() else None
        if not amount:
            continue
        nearby = (index + offset for offset in _BOUND_OFFSETS)
        roles = (tokens[at][1] for at in nearby if 0 <= at < len(tokens))
        bound = next((role for role in roles if role in BOUNDS), None)
        if bound is None:
            continue
        following = [word for word, role in tokens[index + 1 : index + 2] if role == "word"]
        unit = (amount[2] or "".join(following)).removesuffix("s")
        caps.append((float(amount[1].replace(",", "")), unit, _direction(bound, clause)))
    return caps


def _direction(bound: Role, clause: Clause) -> int:
    if bound == "at-least":
        return -1
    if bound in ("at-most", "cap"):
        return 1
    # "Never spend over 50", "ask before spending over 50" and "stay under 50" are all ceilings.
    restricts = clause.against or clause.gated
    if bound == "above":
        return 1 if restricts else 0
    return -1 if clause.against else 1
