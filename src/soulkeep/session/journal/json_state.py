"""Reading a state file that the journal is about to change."""

from typing import Any

from soulkeep.errors import RefusalError
from soulkeep.session.home import Home
from soulkeep.session.journal.committed import committed_text
from soulkeep.workspace.state import Flaw, load_state


def read_object(home: Home, name: str, text: str | None = None) -> dict[str, Any]:
    """A file that is missing, or never had anything in it, is empty. A broken one is refused."""
    text, path = home.text(name) if text is None else text, home.path(name)
    if not text.strip() and (
        home.data(name) is None or not committed_text(home, home.head, name).strip()
    ):
        return {}
    state = load_state(text)
    if isinstance(state, dict):
        return state
    flaw = state if isinstance(state, Flaw) else Flaw(1, "it is not a JSON object")
    hint = "Correct it, or move it away to start afresh."
    if committed_text(home, home.head, name):
        hint = f"Correct it, or run `soulkeep restore {path}` for its last good version."
    raise RefusalError(f"{path}:{flaw.line} is broken, and was left as it is: {flaw.problem}", hint)
