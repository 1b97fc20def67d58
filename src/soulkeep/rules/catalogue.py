"""Every rule, in the order in which findings are shown."""

from soulkeep.rules import (
    boundaries,
    budget,
    claims,
    house,
    identity,
    loss,
    secret,
    structured,
    threats,
)
from soulkeep.rules import corruption as damage
from soulkeep.rules.approval.rule import APPROVAL_MISSING

RULES = {
    rule.id: rule
    for rule in (
        structured.JSON_INVALID,
        structured.STATE_SCHEMA,
        structured.POLICY_INVALID,
        damage.CONFLICT_MARKERS,
        damage.ENCODING_DAMAGED,
        secret.SECRET,
        threats.HIDDEN_TEXT,
        identity.IDENTITY_EMPTY,
        damage.TOO_LARGE,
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
        damage.DUPLICATE_BLOCK,
        damage.TOOL_DEBRIS,
    )
}
