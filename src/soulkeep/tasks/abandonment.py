"""How a commit message says that a task was given up. `log` reads it back from git alone."""

from typing import NamedTuple

from soulkeep.receipts.claims import find_claim
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import excerpt

_KEY = "Task-Abandoned:"
# The agent's words are quoted, so that a goal such as "Migration complete" is no claim. A squash
# indents the lines.
_BLOCK = lazy(
    rf"(?m)^[ \t]*+> Goal: (.*+)\n[ \t]*+> Why: (.*+)\n(?:[ \t]*+> Unanswered: .*+\n){{0,5}}"
    rf"[ \t]*+\n[ \t]*+{_KEY} (\w{{1,40}})\n[ \t]*+Task-Workspace: (.*+)"
)
_MOST_UNANSWERED, _LONGEST = 5, 2000
_PLAIN_QUOTES = str.maketrans('"`“”„«»「」『』', "'" * 11)


class Abandonment(NamedTuple):
    id: str
    workspace: str
    goal: str
    reason: str


def abandonment_message(task: Abandonment, unanswered: list[str]) -> str:
    """Each text is one line."""
    subject = f'Abandon task "{excerpt(task.goal, 60).translate(_PLAIN_QUOTES)}"'
    lines = [f"Abandon task {task.id}" if find_claim(subject) else subject, ""]
    lines += [f"> Goal: {task.goal}", f"> Why: {task.reason}"]
    lines += [f"> Unanswered: {one}" for one in unanswered[:_MOST_UNANSWERED]]
    return "\n".join([*lines, "", f"{_KEY} {task.id}", f"Task-Workspace: {task.workspace}"])


def abandonments_in(message: str) -> list[Abandonment]:
    if _KEY not in message:
        return []
    return [
        Abandonment(task_id, *(excerpt(text, _LONGEST) for text in (workspace, goal, why)))
        for goal, why, task_id, workspace in _BLOCK.findall(message.replace("\r\n", "\n"))
    ]
