"""The context cache: the state of the moment in one small file."""

import os
from collections.abc import Sequence
from contextlib import suppress

from soulkeep.errors import SoulkeepError
from soulkeep.keep.local import inside_work_tree, make_local
from soulkeep.rules.model import Finding
from soulkeep.session.boot.gate import Gate
from soulkeep.session.boot.times import time_of
from soulkeep.session.boot.wording import as_line, fields, finding_item, mood_text, stamp, state_of
from soulkeep.text.patterns import lazy
from soulkeep.workspace import roles

SIGNATURE = "by `soulkeep cache`"
_THREAD_LINES, _LAST_ERRORS = 30, 5
SOURCES = (roles.HEARTBEAT_STATE, roles.DAILY_THREAD, roles.PENDING_ITEMS, roles.CORRECTIONS)

_ITEM = lazy(r"(?:[-*+]|\d{1,3}[.)])\s+(\[[xX]\])?")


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
    """Safe to show. Each file is masked whole, since a secret's label may be on an earlier line."""
    safe = gate.shelf.safe
    thread, pending, corrections = (safe(gate.text(name)) for name in SOURCES[1:])
    lines = [line for line in thread.split("\n") if line.strip() and not line.startswith("# ")]
    return {
        "Heartbeat state": safe(_heartbeat(gate)),
        "Daily thread": "\n".join(lines[-_THREAD_LINES:]),
        "Pending items": "\n".join(_entries(pending)),
        "Last errors": "\n".join(_entries(corrections)[-_LAST_ERRORS:]) if errors else "",
    }


def _cache_text(gate: Gate, findings: Sequence[Finding]) -> str:
    sections = {
        "Gate warnings": gate.shelf.safe("\n".join(map(finding_item, findings))),
        "Mood": gate.shelf.safe(mood_text(gate)),
        **working_sections(gate),
    }
    built = gate.home.now().isoformat(timespec="seconds")
    head = f"# Context cache\n\nBuilt: {built} {SIGNATURE}. Edits here are overwritten.\n"
    return head + "".join(
        f"\n## {title}\n\n{text or 'None.'}\n" for title, text in sections.items()
    )


def write_context_cache(gate: Gate, findings: Sequence[Finding]) -> str:
    """Returns its text. It takes no lock: whichever writer comes last leaves a whole cache."""
    home, text = gate.home, _cache_text(gate, findings)
    path = home.path(roles.CONTEXT_CACHE)
    location = inside_work_tree(home.repository, path)
    draft = ""
    try:
        # Beside the cache, a draft could be swept into a save.
        draft = make_local(home.repository, f"context-cache.{os.getpid()}.tmp")
        with open(draft, "wb") as file:
            file.write(text.encode())
        os.makedirs(os.path.dirname(location), exist_ok=True)
        os.replace(draft, location)
    except OSError as error:
        with suppress(OSError):
            os.unlink(draft)
        raise SoulkeepError(f"cannot write {path}: {error.strerror}") from error
    return text
