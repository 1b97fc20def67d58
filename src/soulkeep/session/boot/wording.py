"""State files, times and findings in the words that boot and the context cache use for them."""

import json
from typing import Any

from soulkeep.rules.model import Finding
from soulkeep.session.boot.gate import Gate
from soulkeep.text.json_values import as_object
from soulkeep.workspace import roles
from soulkeep.workspace.state import load_state


def state_of(gate: Gate, name: str) -> dict[str, Any]:
    return as_object(load_state(gate.text(name)))


def as_line(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return " ".join(text.split())


def fields(state: dict[str, Any]) -> str:
    return "\n".join(f"- {as_line(key)}: {as_line(value)}" for key, value in state.items())


def stamp(gate: Gate, seconds: float) -> str:
    return gate.home.moment(seconds).strftime("%Y-%m-%d %H:%M")


def finding_item(finding: Finding) -> str:
    """One list item, so that a budget keeps a warning and its remedy together."""
    place = f"{finding.path}:{finding.line}" if finding.line else finding.path or ""
    commit = f" (commit {finding.commit[:7]})" if finding.commit else ""
    said = f"{place} {finding.message.rstrip('.')}{commit}".strip()
    lines = [f"- {finding.severity.upper()} [{finding.rule}] {said}. {finding.hint}".rstrip()]
    if finding.rule.startswith("boundary-") or finding.rule == "sync-conflict":
        lines += [f'  "{quote.removeprefix("- ").removeprefix("~ ")}"' for quote in finding.quotes]
    return "\n".join(lines)


def mood_text(gate: Gate) -> str:
    mood = state_of(gate, roles.MOOD_STATE)
    if "baseMood" not in mood:
        return fields(mood)
    label = as_line(mood.pop("baseMood"))
    strength = f", {as_line(mood.pop('intensity'))} of 5" if "intensity" in mood else ""
    names = {"trigger": "because", "moodNote": "note"}
    rest = {names.get(key, key): value for key, value in mood.items() if value != ""}
    return f"- {label}{strength}\n{fields(rest)}".strip()
