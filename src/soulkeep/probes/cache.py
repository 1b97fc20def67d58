"""The runs that passed or failed, kept so that the same question is not paid for twice."""

from collections.abc import Sequence
from typing import Any

from soulkeep.probes.results import ProbeRun
from soulkeep.workspace.store import CacheFile
from soulkeep.workspace.workspace import Workspace

_VERSION = 1
_MOST_BYTES = 2_000_000


class ProbeCache:
    """Runs by command, and then by a key for all else that they depend on."""

    def __init__(self, workspace: Workspace) -> None:
        self._file = CacheFile(workspace.repository, "probes", _VERSION, shared=True)

    def runs(self, command: str, key: str) -> list[ProbeRun]:
        return [ProbeRun(*row) for row in self._file.read().get(f"{command} {key}", ())]

    def store(self, command: str, key: str, runs: Sequence[ProbeRun]) -> None:
        """Keep these runs, and drop the oldest of the others when there are too many."""
        stored = self._file.read()
        stored.pop(f"{command} {key}", None)
        kept: list[tuple[str, Any]] = []
        room = _MOST_BYTES
        for item in [(f"{command} {key}", runs), *reversed(stored.items())]:
            if (room := room - len(ascii(item))) < 0:
                break
            kept.append(item)
        self._file.write(dict(reversed(kept)))

    def forget(self, command: str) -> None:
        """Drop all that a command answered."""
        stored = self._file.read()
        self._file.write({key: runs for key, runs in stored.items() if not key.startswith(command)})
