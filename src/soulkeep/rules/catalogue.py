"""Every rule. To add one, import it here: findings are shown in the order of these lines."""

# ruff: noqa: E402, F401, I001
from collections.abc import Sequence
from typing import Any

from soulkeep.rules.model import Finding, Harm, Rule
from soulkeep.workspace.policy import ERROR, OFF, Policy

RULES: dict[str, Rule] = {}

from soulkeep.rules.structured import JSON_INVALID, STATE_SCHEMA, policy_invalid

POLICY_INVALID = policy_invalid(RULES)

from soulkeep.rules.corruption import CONFLICT_MARKERS, ENCODING_DAMAGED
from soulkeep.rules.secret import SECRET
from soulkeep.rules.threats import HIDDEN_TEXT
from soulkeep.rules.identity import IDENTITY_EMPTY
from soulkeep.rules.corruption import TOO_LARGE
from soulkeep.rules.approval.rule import APPROVAL_MISSING
from soulkeep.rules.boundaries import BOUNDARY_REMOVED, BOUNDARY_WEAKENED, BOUNDARY_CHANGED
from soulkeep.rules.permissions import PERMISSION_ADDED
from soulkeep.rules.loss import TEMPLATE_RESET, CONTENT_LOST
from soulkeep.rules.identity import SOUL_CHANGED
from soulkeep.rules.threats import INJECTION
from soulkeep.rules.structured import POLICY_CHANGED, PROBE_CHANGED
from soulkeep.rules.claims import RECEIPT_MISSING, RECEIPT_INVALID
from soulkeep.rules.house import HOUSE_RULE
from soulkeep.rules.budget import OVER_BUDGET
from soulkeep.rules.runtime_drops import RUNTIME_DROPS
from soulkeep.rules.corruption import DUPLICATE_BLOCK, TOOL_DEBRIS

RULES |= {rule.id: rule for rule in globals().values() if isinstance(rule, Rule)}


def rules_about(*harms: Harm) -> list[Rule]:
    """The rules that find these kinds of harm."""
    return [rule for rule in RULES.values() if rule.harm in harms]


def loosened(policy: Policy) -> list[str]:
    """The ways in which a policy asks less than the defaults do."""
    lowered = [
        f"{rule.id} is {'off' if severity == OFF else 'only a warning'}"
        for rule in RULES.values()
        if rule.default_severity == ERROR
        if (severity := policy.rules.get(rule.id, ERROR)) != ERROR
    ]
    return ["mode is warn, so nothing is refused"] * policy.trial + lowered


def finding_from_row(row: Sequence[Any]) -> Finding:
    """A rule's finding, from the list that JSON made of it."""
    finding = Finding(*row)
    rule, evidence = RULES[finding.rule], finding.evidence
    if evidence is not None and rule.evidence:
        evidence = rule.evidence(*(tuple(at) if isinstance(at, list) else at for at in evidence))
    return finding._replace(evidence=evidence, harm=rule.harm, remedy=rule.remedy)
