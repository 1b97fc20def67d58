"""What went wrong in hooks, kept for `doctor`, since a hook itself must not say."""

import time
from contextlib import suppress
from typing import Any, NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.harness.runtime.call import MalformedPayloadError
from soulkeep.harness.runtime.locator import WorkspaceLocator
from soulkeep.text.safe import excerpt
from soulkeep.workspace.crash_log import log_crash
from soulkeep.workspace.store import read_state, write_state

_FILE = "runtime-faults.json"
_KEPT = 20


class HookFailure(NamedTuple):
    """One hook call that failed."""

    time: float
    client: str
    event: str
    problem: str


def record_fault(locator: WorkspaceLocator, client: str, event: str, error: Exception) -> None:
    """Keep a failure for `doctor`. It never raises."""
    if isinstance(error, SoulkeepError):
        problem = excerpt(error.with_hint(), 300)
    elif isinstance(error, MalformedPayloadError):
        problem = excerpt(f"malformed payload: {error}", 300)
    else:
        problem = f"internal error: {log_crash(error, ['hook', client, event], locator.top)}"
    with suppress(Exception):
        fault = HookFailure(time.time(), client, event, problem)
        _store(locator, [*recorded_faults(locator), fault][-_KEPT:])


def recorded_faults(locator: WorkspaceLocator) -> list[HookFailure]:
    """List the failures that were kept, oldest first."""
    try:
        rows: Any = read_state(locator, _FILE, disposable=True).get("faults", [])
        return [HookFailure(float(row[0]), *map(str, row[1:])) for row in rows]
    except (TypeError, ValueError, LookupError):
        return []


def forget_faults(locator: WorkspaceLocator, client: str) -> None:
    """Drop one client's failures."""
    if any(fault.client == client for fault in recorded_faults(locator)):
        _store(locator, [fault for fault in recorded_faults(locator) if fault.client != client])


def _store(locator: WorkspaceLocator, faults: list[HookFailure]) -> None:
    write_state(locator, _FILE, {"faults": faults})
