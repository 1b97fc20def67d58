"""What the agent is asked for at its next boot, since nobody could do it when it fell due."""

import time
from typing import Any, NamedTuple

from soulkeep.text.json_values import as_object
from soulkeep.workspace.store import changing, read_state
from soulkeep.workspace.workspace import Workspace

_FILE = "debts.json"


class PendingRequest(NamedTuple):
    key: str
    request: str
    since: float


def owed(workspace: Workspace) -> list[PendingRequest]:
    rows = _rows(read_state(workspace.repository, _FILE), workspace)
    return [PendingRequest(key, row["request"], row["since"]) for key, row in rows.items()]


def owe(workspace: Workspace, key: str, request: str) -> None:
    """`key` names the command that pays it, such as "letter"."""
    with changing(workspace.repository, _FILE) as state:
        row = _rows(state, workspace).setdefault(key, {"since": time.time()})
        row["request"] = request


def pay(workspace: Workspace, key: str) -> None:
    if any(request.key == key for request in owed(workspace)):
        with changing(workspace.repository, _FILE) as state:
            _rows(state, workspace).pop(key, None)


def _rows(state: dict[str, Any], workspace: Workspace) -> dict[str, Any]:
    """The workspace's debts, to change in place. A damaged row is dropped."""
    rows = state[workspace.folder] = {
        key: row
        for key, row in as_object(state.get(workspace.folder)).items()
        if isinstance(row, dict)
        and isinstance(row.get("request"), str)
        and isinstance(row.get("since"), int | float)
    }
    return rows
