"""`note`, `handoff`, `correct` and `learn`."""

from typing import Any

from soulkeep.harness.mcp.confinement import Confinement
from soulkeep.session.journal import daily, lessons


def note(within: Confinement, text: str) -> dict[str, Any]:
    return _logged(daily.note(within.workspace, text))


def handoff(within: Confinement, text: str) -> dict[str, Any]:
    return _logged(daily.handoff(within.workspace, text))


def _logged(logged: daily.Logged) -> dict[str, Any]:
    return {"path": logged.path, "time": logged.clock, "added": logged.added}


def correct(within: Confinement, text: str) -> dict[str, Any]:
    path, repeat, lesson = lessons.correct(within.workspace, text)
    return {"path": path, "times": len(repeat.corrections) if repeat else 1, "lesson": lesson}


def learn(within: Confinement, text: str, category: str) -> dict[str, Any]:
    path, added, repeats = lessons.learn(within.workspace, text, category)
    return {
        "path": path,
        "added": added,
        "repeats_without_lesson": [repeat.text for repeat in repeats],
    }
