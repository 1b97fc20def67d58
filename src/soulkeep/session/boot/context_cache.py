"""The context cache: the state of the moment in one small file."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from soulkeep.errors import SoulkeepError, with_full_stop
from soulkeep.rules.model import Finding, Harm
from soulkeep.session.boot.gate import Gate
from soulkeep.text.json_validity import load_state
from soulkeep.text.json_values import as_object
from soulkeep.text.patterns import lazy
from soulkeep.text.times import time_of
from soulkeep.workspace import roles
from soulkeep.workspace.store import make_local
from soulkeep.workspace.writing import inside_work_tree

SIGNATURE = "by `soulkeep cache`"
THREAD = "Daily thread"
_THREAD_LINES, _LAST_ERRORS = 30, 5
SOURCES = (roles.HEARTBEAT_STATE, roles.DAILY_THREAD, roles.PENDING_ITEMS, roles.CORRECTIONS)

_ITEM = lazy(r"(?:[-*+]|\d{1,3}[.)])\s+(\[[xX]\])?")


def state_of(gate: Gate, name: str) -> dict[str, Any]:
    """A state file as an object, which is empty if the file is none."""
    return as_object(load_state(gate.text(name)))


def as_line(value: object) -> str:
    """Any JSON value on one line."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return " ".join(text.split())


def fields(state: dict[str, Any]) -> str:
    """An object as a list, with an item for each key."""
    return "\n".join(f"- {as_line(key)}: {as_line(value)}" for key, value in state.items())


def stamp(gate: Gate, seconds: float) -> str:
    """A Unix time to the minute, in the agent's time zone."""
    return gate.workspace.local_time(seconds).strftime("%Y-%m-%d %H:%M")


def finding_item(finding: Finding) -> str:
    """One list item, so that a budget keeps a warning and its remedy together."""
    place = f"{finding.path}:{finding.line}" if finding.line else finding.path or ""
    commit = f" (commit {finding.commit[:7]})" if finding.commit else ""
    said = with_full_stop(f"{place} {finding.message.rstrip('.')}{commit}".strip())
    lines = [f"- {finding.severity.upper()} [{finding.rule}] {said} {finding.hint}".rstrip()]
    if finding.harm is Harm.BOUNDARY or finding.rule == "sync-conflict":
        lines += [f'  "{quote.removeprefix("- ").removeprefix("~ ")}"' for quote in finding.quotes]
    return "\n".join(lines)


def mood_text(gate: Gate) -> str:
    """The mood file in words."""
    mood = state_of(gate, roles.MOOD_STATE)
    if "baseMood" not in mood:
        return fields(mood)
    label = as_line(mood.pop("baseMood"))
    strength = f", {as_line(mood.pop('intensity'))} of 5" if "intensity" in mood else ""
    names = {"trigger": "because", "moodNote": "note"}
    rest = {names.get(key, key): value for key, value in mood.items() if value != ""}
    return f"- {label}{strength}\n{fields(rest)}".strip()


def _heartbeat(gate: Gate) -> str:
    state = state_of(gate, roles.HEARTBEAT_STATE)
    checks = state.pop("lastChecks") if isinstance(state.get("lastChecks"), dict) else {}
    lines = []
    for name, value in checks.items():
        seconds = time_of(value)
        when = stamp(gate, seconds) if seconds else "never" if value is None else as_line(value)
        lines.append(f"- {as_line(name)}: last checked {when}")
    return "\n".join([*lines, fields(state)]).strip()


def _entries(text: str) -> list[str]:
    """Each unfinished list item with the lines under it; in a file without a list, each line."""
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("#")]
    if not any(map(_ITEM.match, lines)):
        return lines
    entries: list[list[str]] = []
    growing: list[str] = []
    for line in lines:
        if item := _ITEM.match(line):
            growing = []
            if not item[1]:
                entries.append(growing)
        growing.append(line)
    return ["\n".join(entry) for entry in entries]


def working_sections(gate: Gate, errors: bool = True) -> dict[str, str]:
    """The cache's sections by title, safe to show."""
    # Each file is masked whole, since a secret's label may be on an earlier line.
    safe = gate.safe
    thread, pending, corrections = (safe(gate.text(name)) for name in SOURCES[1:])
    lines = [line for line in thread.split("\n") if line.strip() and not line.startswith("# ")]
    return {
        "Heartbeat state": safe(_heartbeat(gate)),
        THREAD: "\n".join(lines[-_THREAD_LINES:]),
        "Pending items": "\n".join(_entries(pending)),
        "Last errors": "\n".join(_entries(corrections)[-_LAST_ERRORS:]) if errors else "",
    }


def _cache_text(gate: Gate, findings: Sequence[Finding]) -> str:
    sections = {
        "Gate warnings": gate.safe("\n".join(map(finding_item, findings))),
        "Mood": gate.safe(mood_text(gate)),
        **working_sections(gate),
    }
    built = gate.workspace.now().isoformat(timespec="seconds")
    head = f"# Context cache\n\nBuilt: {built} {SIGNATURE}. Edits here are overwritten.\n"
    return head + "".join(
        f"\n## {title}\n\n{text or 'None.'}\n" for title, text in sections.items()
    )


def write_context_cache(gate: Gate, findings: Sequence[Finding]) -> str:
    """Write the cache and return its text. It needs no lock: each writer leaves a whole one."""
    workspace, text = gate.workspace, _cache_text(gate, findings)
    path = workspace.path(roles.CONTEXT_CACHE)
    location = inside_work_tree(workspace.repository, path)
    draft = ""
    try:
        # Beside the cache, a draft could be swept into a save.
        draft = make_local(workspace.repository, f"context-cache.{os.getpid()}.tmp")
        with open(draft, "wb") as file:
            file.write(text.encode())
        os.makedirs(os.path.dirname(location), exist_ok=True)
        os.replace(draft, location)
    except OSError as error:
        with suppress(OSError):
            os.unlink(draft)
        raise SoulkeepError(f"cannot write {path}: {error.strerror}") from error
    return text
