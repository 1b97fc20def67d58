"""The one judge behind every hook, `check`, `verify` and `log`."""

from collections.abc import Iterable, Sequence

from soulkeep.git.objects import UnreadableObjectError
from soulkeep.rules.approval.rule import APPROVAL_MISSING, approval_of
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.change import Change
from soulkeep.rules.light_tuple import LightTuple
from soulkeep.rules.loss import CONTENT_LOST
from soulkeep.rules.model import Finding, Harm, Problem, Remedy, Rule, Unexamined
from soulkeep.text.spelling import composed
from soulkeep.workspace.paths import ROOT, contains
from soulkeep.workspace.policy import ERROR, OFF

# How the subjects of `soulkeep save --unattended` start.
UNATTENDED_SAVE = "Unattended save"


class Judgement(LightTuple):
    """What the judge says of a change."""

    findings: list[Finding]
    # What would have been findings, each with the reason that the message gives for it.
    disclosed: list[tuple[Finding, str]]
    skipped: Sequence[Unexamined] = ()

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == ERROR]


def judge(change: Change, rules: Iterable[Rule] = RULES.values()) -> Judgement:
    """Put a change before the rules that its policy leaves on.

    A file without a role that cannot be read is skipped and named. A workspace file raises.
    """
    rules = list(rules)
    skipped: list[Unexamined] = []
    while True:
        try:
            verdict = _judge(change, rules)
            return verdict._replace(skipped=[*skipped, *verdict.skipped]) if skipped else verdict
        except UnreadableObjectError as error:
            change, paths = change.without_unreadable(error)
            skipped += [Unexamined(path, "has a missing or damaged git object") for path in paths]


def _judge(change: Change, rules: Iterable[Rule]) -> Judgement:
    findings, disclosed, skipped = [], [], []
    for rule in rules:
        severity = rule.severity(change.policy)
        for problem in rule.check(change) if severity != OFF else ():
            if isinstance(problem, Unexamined):
                skipped.append(problem)
                continue
            finding, reason = _weighed(change, rule, severity, problem)
            if reason:
                disclosed.append((finding, reason))
            else:
                findings.append(finding)
    return Judgement(findings, disclosed, skipped)


def _weighed(
    change: Change, rule: Rule, severity: str, problem: Problem
) -> tuple[Finding, str | None]:
    """The finding, and the reason that the message or an approval gives for it."""
    path = problem.path
    finding = rule.finding(
        severity,
        problem,
        workspace=change.workspace_of(path),
        commit=change.commit,
        earlier_blob=_earlier_blob(change, path),
    )
    if rule.remedy is not Remedy.DISCLOSE or not path:
        return finding, None
    reason = disclosed_reason(change, path)
    if approval := approval_of(change):
        reason = reason or approval.reason_for(path, rule.id)
        if approval.waits(path) and APPROVAL_MISSING.severity(change.policy) == ERROR:
            # A disclosure would not get it through, so none is suggested.
            return finding.with_hint(""), reason
    return finding._replace(asks_for_disclosure=True), reason


def _earlier_blob(change: Change, path: str | None) -> str | None:
    edit = change.edit_of(path)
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


def refusals(change: Change, verdict: Judgement) -> list[Finding]:
    """What a local hook refuses. A scheduled backup cannot answer, so only a secret stops it."""
    if change.policy.is_unattended(change.message.subject):
        return [finding for finding in verdict.errors if finding.harm is Harm.SECRET]
    if change.message.subject.startswith(UNATTENDED_SAVE):
        return [finding for finding in verdict.errors if not is_shrunken_memory(change, finding)]
    return verdict.errors


def is_shrunken_memory(change: Change, finding: Finding) -> bool:
    """The one error that `save --unattended` commits, since history keeps the lost text."""
    edit = change.edit_at.get(finding.path or "")
    return finding.rule == CONTENT_LOST.id and bool(
        edit and not edit.is_identity and not edit.deleted
    )
