"""The mood that one session leaves for the next."""

from typing import Any, NamedTuple

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.receipts.message import one_line
from soulkeep.session.home import Home
from soulkeep.session.journal.guard import accept, write
from soulkeep.session.journal.json_state import read_object
from soulkeep.text.json_editor import with_members
from soulkeep.workspace.roles import MOOD_STATE
from soulkeep.workspace.state import mood_flaws

DEFAULT_INTENSITY = 3


class Mood(NamedTuple):
    label: str
    intensity: int
    trigger: str
    note: str

    def as_stored(self) -> dict[str, Any]:
        return dict(zip(("baseMood", "intensity", "trigger", "moodNote"), self, strict=True))


def read_mood(home: Home) -> Mood | None:
    if not (state := read_object(home, MOOD_STATE)):
        return None
    if flaws := mood_flaws(home.text(MOOD_STATE)):
        problem = f"{home.path(MOOD_STATE)}:{flaws[0].line}: {flaws[0].problem}"
        raise RefusalError(problem, "`soulkeep mood set LABEL` writes it in the right shape.")
    return Mood(state["baseMood"], int(state["intensity"]), state["trigger"], state["moodNote"])


def set_mood(
    home: Home, label: str, intensity: int = DEFAULT_INTENSITY, trigger: str = "", note: str = ""
) -> Mood:
    if type(intensity) is not int or intensity not in range(1, 6):
        raise SoulkeepError("the intensity must be a whole number from 1 to 5")
    mood = Mood(
        one_line(accept(home, label, "mood")),
        intensity,
        trigger.strip() and one_line(accept(home, trigger, "trigger")),
        note.strip() and one_line(accept(home, note, "note")),
    )

    def change(text: str) -> str:
        read_object(home, MOOD_STATE, text)
        return with_members(text, mood.as_stored())

    write(home, {MOOD_STATE: change})
    return mood
