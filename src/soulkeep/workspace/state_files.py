"""The schema of the mood file."""

from soulkeep.text.json_validity import Flaw, load_state
from soulkeep.text.lines import line_number

_MOOD_TEXT_KEYS = ("baseMood", "trigger", "moodNote")


def mood_flaws(text: str) -> list[Flaw]:
    """How valid JSON misses the mood schema. Further keys are allowed."""
    mood = load_state(text)
    if isinstance(mood, Flaw):
        return []
    if not isinstance(mood, dict):
        return [Flaw(1, "the mood must be a JSON object")]
    problems = {key: "must be text" for key in _MOOD_TEXT_KEYS if type(mood.get(key)) is not str}
    if type(mood.get("intensity")) not in (int, float) or mood["intensity"] not in range(1, 6):
        problems["intensity"] = "must be a whole number from 1 to 5"
    return [
        Flaw(line_number(text, max(text.find(f'"{key}"'), 0)), f"`{key}` {problem}")
        if key in mood
        else Flaw(1, f"`{key}` is missing")
        for key, problem in problems.items()
    ]
