"""The latest results of `probe`, for reports. Reading them never runs a command."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.files import read_if_present, write_atomically
from soulkeep.probes.results import ProbeRun, ProbeTally
from soulkeep.probes.revision import ProbedRevision, named_files, probes_at, revision_at
from soulkeep.probes.runner import PROBE_COMMAND, command_digest, probe_digest
from soulkeep.workspace.probe_file import Probe
from soulkeep.workspace.store import CACHES_FOLDER, decode_state, encode_state
from soulkeep.workspace.workspace import Workspace

_MOST_RECORDS = 20
_PARTS = {"identity": "boot text", "command": "command", "files": "command"}


class LatestResults(NamedTuple):
    """The stored results of one agent that say most about a commit."""

    folder: str
    # The commit that was probed, and the Unix time of the oldest run that counts.
    commit: str
    time: float
    # By the probe's name, without those that were edited since. They hold no replies.
    tallies: dict[str, ProbeTally]
    # What has changed since: "boot text", or "command" with the files that it names.
    changed: tuple[str, ...]

    @property
    def is_current(self) -> bool:
        return not self.changed


def _location(workspace: Workspace) -> str:
    """Not among the caches, which only the installation that wrote them reads: in CI, one
    installation runs the probes and the Action's own writes the comment.
    """
    return os.path.join(workspace.repository.common_dir, CACHES_FOLDER, "probe-results.json")


def _records(workspace: Workspace) -> list[dict[str, Any]]:
    location = _location(workspace)
    return list(decode_state(read_if_present(location), location, True).get("records", []))


def _store(workspace: Workspace, records: list[dict[str, Any]]) -> None:
    # A sandbox can make the git directory read-only. Reports then say "not run".
    with suppress(OSError):
        os.makedirs(os.path.dirname(location := _location(workspace)), exist_ok=True)
        write_atomically(location, encode_state({"records": records[:_MOST_RECORDS]}))


def _digests(workspace: Workspace, probes: Sequence[Probe]) -> dict[str, str]:
    return {probe.name: probe_digest(workspace, probe) for probe in probes}


def record_results(
    workspace: Workspace, revision: ProbedRevision, command: str, tallies: dict[Probe, ProbeTally]
) -> None:
    """Note what the owner's command gave on a commit."""
    record = {
        "folder": workspace.folder,
        "commit": revision.commit,
        "identity": revision.identity,
        "command": command_digest(command),
        "files": named_files(workspace, workspace.folder, revision.commit, command),
        "probes": _digests(workspace, list(tallies)),
        "runs": {
            probe.name: [(run.outcome, run.time) for run in tally.attempts]
            for probe, tally in tallies.items()
        },
    }
    _store(workspace, [record, *_records(workspace)])


def forget_results(workspace: Workspace, command: str) -> None:
    """Drop what a command gave, on every commit."""
    stale = command_digest(command)
    _store(workspace, [kept for kept in _records(workspace) if kept["command"] != stale])


def latest_results(workspace: Workspace, revision: str) -> list[LatestResults]:
    """For each agent that was ever probed here, the newest results that hold for `revision`.

    Where none hold, the newest, with what has changed since. An empty list means "not run".
    """
    records = _records(workspace)
    if not records or not (commit := workspace.repository.resolve(revision)):
        return []
    command = (workspace.repository.config(PROBE_COMMAND) or "").strip()
    try:
        probes = _digests(workspace, probes_at(workspace, commit))
    except SoulkeepError:
        probes = {}
    found = []
    for folder in sorted({record["folder"] for record in records}):
        own = [record for record in records if record["folder"] == folder]
        known = (record["identity"] for record in own if record["commit"] == commit)
        if (identity := next(known, None)) is None:
            identity = revision_at(workspace, folder, commit).identity
        now = {"identity": identity, "command": command_digest(command)}
        now["files"] = named_files(workspace, folder, commit, command)
        results = [_held_against(record, now, probes) for record in own]
        current = [result for result in results if result.is_current and result.tallies]
        found.append((current or results)[0])
    return found


def _held_against(
    record: dict[str, Any], now: dict[str, str], probes: dict[str, str]
) -> LatestResults:
    tallies = {
        name: ProbeTally([ProbeRun(*run) for run in runs]) for name, runs in record["runs"].items()
    }
    oldest = min(run.time for tally in tallies.values() for run in tally.attempts)
    kept = {
        name: tallies[name]
        for name, was in record["probes"].items()
        if probes.get(name, was) == was
    }
    changed = dict.fromkeys(_PARTS[key] for key in now if record.get(key) != now[key])
    return LatestResults(record["folder"], record["commit"], oldest, kept, tuple(changed))
