"""How much of a workspace a runtime loads, and what it cuts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from soulkeep.workspace.policy import DEFAULT_BUDGETS, Policy
from soulkeep.workspace.roles import (
    DEFAULT_NAMES,
    HERMES_MEMORY,
    HERMES_USER,
    IDENTITY_ROLES,
    LASTING_ROLES,
)

if TYPE_CHECKING:
    from soulkeep.statements.document import Document

# In the order in which OpenClaw spends the total.
LOADED_TOGETHER = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md")

# It keeps a head and a tail, and drops the middle.
_HEAD_AND_TAIL = (0.75, 0.25)
_AGENTS_HEAD_AND_TAIL = (0.45, 0.15)


def has_budget(policy: Policy, name: str, role: str) -> bool:
    """Return whether a runtime limits the size of this file."""
    if policy.role_map.is_letta:
        return role in LASTING_ROLES
    named = policy.own_budget(name) is not None and name not in DEFAULT_BUDGETS
    return named or role in IDENTITY_ROLES or name in LOADED_TOGETHER


def loaded_at_start(policy: Policy) -> list[str]:
    """OpenClaw's files, and those that another layout's policy names in their place."""
    named = policy.role_map.named_files(*LASTING_ROLES)
    others = (name for name in named if name not in DEFAULT_NAMES)
    return [*LOADED_TOGETHER, *others]


def refusing_runtime(policy: Policy, name: str) -> str | None:
    """The runtime that refuses to grow this file past its budget, where others would cut it."""
    if policy.role_map.is_letta:
        return "Letta"
    return "Hermes" if name in (HERMES_MEMORY, HERMES_USER) else None


def loaded_size(text: str) -> int:
    """Measure a text as the runtime does, in UTF-16 units."""
    text = text.rstrip()
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2


def sections_cut(name: str, document: Document, budget: int) -> list[tuple[int, str]]:
    """The offset and heading of each section that loses text."""
    head, tail = _AGENTS_HEAD_AND_TAIL if name == "AGENTS.md" else _HEAD_AND_TAIL
    start, end = int(budget * head), len(document.text) - int(budget * tail)
    passages, offsets = document.outline
    cut: dict[str, int] = {}
    for passage, offset in zip(passages, offsets, strict=True):
        if passage.section and offset < end and offset + len(passage.text) > start:
            cut.setdefault(passage.section[0], max(offset, start))
    return [(offset, heading) for heading, offset in cut.items()]
