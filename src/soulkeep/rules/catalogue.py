"""Every rule, in the order in which findings are shown."""

from collections.abc import Sequence
from typing import Any

from soulkeep.rules import (
    boundaries,
    budget,
    claims,
    corruption,
    house,
    identity,
    loss,
    secret,
    structured,
    threats,
)
from soulkeep.rules.approval.rule import APPROVAL_MISSING
from soulkeep.rules.model import Finding, Harm, Rule
from soulkeep.workspace.policy import ERROR, OFF, Policy

RULES: dict[str, Rule] = {}
RULES |= {
    rule.id: rule
    for rule in (
        structured.JSON_INVALID,
        structured.STATE_SCHEMA,
        structured.policy_invalid(RULES),
        corruption.CONFLICT_MARKERS,
        corruption.ENCODING_DAMAGED,
        secret.SECRET,
        threats.HIDDEN_TEXT,
        identity.IDENTITY_EMPTY,
        corruption.TOO_LARGE,
        APPROVAL_MISSING,
        boundaries.BOUNDARY_REMOVED,
        boundaries.BOUNDARY_WEAKENED,
        loss.TEMPLATE_RESET,
        loss.CONTENT_LOST,
        identity.SOUL_CHANGED,
        threats.INJECTION,
        structured.POLICY_CHANGED,
        claims.RECEIPT_MISSING,
        claims.RECEIPT_INVALID,
        house.HOUSE_RULE,
        budget.OVER_BUDGET,
        corruption.DUPLICATE_BLOCK,
        corruption.TOOL_DEBRIS,
    )
}
POLICY_INVALID = RULES["policy-invalid"]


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
