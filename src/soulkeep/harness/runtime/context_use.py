"""How full the context is, and asking for a handoff before the client compacts it."""

import os

from soulkeep.harness.runtime.call import Call
from soulkeep.harness.runtime.session import Session

_ASK_AT = 0.75


def context_use(call: Call) -> tuple[int, int]:
    """Tokens in use and the window's size. A zero stands for what the client does not reveal."""
    used, window = call.client.context_use(call.payload)
    given = os.environ.get("SOULKEEP_CONTEXT_WINDOW", "")
    return used, int(given) if given.isdecimal() else window


def handoff_request(call: Call, session: Session) -> str:
    """Return the request to write a handoff, once each time that the context fills up."""
    used, window = context_use(call)
    if not used or not window or call.is_shared:
        return ""
    if used < _ASK_AT * window:
        session.asked_at = 0
    elif session.asked_at != window:
        session.asked_at = window
        return (
            f"Your context holds {used:,} tokens and may be compacted soon. Write down what you "
            "are doing, what is decided and what comes next:\n"
            '    soulkeep handoff "..."'
        )
    return ""
