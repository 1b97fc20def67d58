"""Read a table row that rules on an action as the sentence that it stands for."""

from soulkeep.statements.stance.languages import entries
from soulkeep.statements.stance.tokens import cut

_FORBIDS = frozenset(entries("never, forbidden, prohibited, banned, not allowed, 禁止, нельзя"))
# These also answer plain questions, as in "| Has a GPU | No |".
_DENIES = frozenset(entries("no, denied, ❌, 🚫, ⛔, ✗, 否, 不可, 不可以, нет"))
_ALLOWS = frozenset(entries("yes, ok, allowed, always, ✅, ✓, ✔, 是, 可以, 允许, да, можно"))
_DECORATION = " *_`.!\ufe0f"
_MARKS = "❌🚫⛔✗✅✓✔"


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
