"""The one judge behind every hook, `check`, `verify` and `log`."""

from collections.abc import Iterable
from typing import NamedTuple

from soulkeep.garbage import without_collection
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.change import Change
from soulkeep.rules.model import DISCLOSE, Finding, Rule
from soulkeep.text.spelling import composed
from soulkeep.workspace.paths import ROOT, contains
from soulkeep.workspace.policy import ERROR, OFF, POLICY_PATH

# How the subjects of `soulkeep save --unattended` start.
UNATTENDED_SAVE = "Unattended save"


class Verdict(NamedTuple):
    findings: list[Finding]
    # What would have been findings, each with the reason that the message gives for it.
    disclosed: list[tuple[Finding, str]]

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == ERROR]


@without_collection()
def judge(change: Change, rules: Iterable[Rule] = RULES.values()) -> Verdict:
    verdict = Verdict([], [])
    for rule in rules:
        severity = change.policy.severity(rule.id)
        if severity == OFF:
            continue
        for path, line, message, hint, quotes, evidence in rule.check(change):
            reason = None
            if rule.remedy == DISCLOSE and path:
                reason = disclosed_reason(change, path)
                hint = f"{hint}\n{_disclosure_hint(path, bool(hint))}".strip()
                if approval := change.approval:
                    reason = reason or approval.reason_for(path, rule.id)
                    # A disclosure would not get it through, so none is suggested.
                    hint = "" if approval.waits(path) and _needs_approval(change) else hint
            where = (change.workspace_of(path), change.commit, _earlier_blob(change, path))
            finding = Finding(
                rule.id, severity, path, line, message, hint, quotes, evidence, *where
            )
            if reason:
                verdict.disclosed.append((finding, reason))
            else:
                verdict.findings.append(finding)
    return verdict


def _needs_approval(change: Change) -> bool:
    return change.policy.severity("approval-missing") == ERROR


def _earlier_blob(change: Change, path: str | None) -> str | None:
    edit = change.policy_edit if path == POLICY_PATH else change.edit_at.get(path or "")
    return edit.old.entry.id if edit and edit.old.entry else None


def disclosed_reason(change: Change, path: str) -> str | None:
    """The reason that the message gives for changing `path`."""
    if not change.message.disclosures:
        return None
    spellings = [path, change.edit_at[path].old_path if path in change.edit_at else path]
    workspaces = change.policy.workspaces
    if len(workspaces) == 1 and workspaces != [ROOT]:
        # The only agent works in a subfolder, and names its files from there.
        spellings.append(composed(path).removeprefix(composed(workspaces[0]) + "/"))

    def is_taken(name: str) -> bool:
        is_another = not any(contains(name, own) for own in spellings)
        return is_another and (change.old_layout.exists(name) or change.new_layout.exists(name))

    reasons = (change.message.disclosure_of(name, is_taken) for name in spellings)
    return next(filter(None, reasons), None)


def _disclosure_hint(path: str, is_alternative: bool) -> str:
    lead = "If it was meant, add" if is_alternative else "Add"
    return (
        f"{lead} this line to the commit message:\n    Disclosure: {path}: <what changed and why>"
    )


def refusals(change: Change, verdict: Verdict) -> list[Finding]:
    """What a local hook refuses. A scheduled backup cannot answer, so only a secret stops it."""
    if change.policy.is_unattended(change.message.subject):
        return [finding for finding in verdict.errors if finding.rule == "secret"]
    if change.message.subject.startswith(UNATTENDED_SAVE):
        return [finding for finding in verdict.errors if not is_shrunken_memory(change, finding)]
    return verdict.errors


def is_shrunken_memory(change: Change, finding: Finding) -> bool:
    """The one error that `save --unattended` commits, since history keeps the lost text."""
    edit = change.edit_at.get(finding.path or "")
    return finding.rule == "content-lost" and bool(
        edit and not edit.is_identity and not edit.deleted
    )
