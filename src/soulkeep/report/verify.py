"""What `verify` prints."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from soulkeep.errors import with_full_stop
from soulkeep.history.record import Record
from soulkeep.history.timeline import Outcome, Timeline, commits_judged, unverifiable_receipts
from soulkeep.history.trust import under_another_policy
from soulkeep.report.findings import write_findings
from soulkeep.report.page import Page
from soulkeep.rules.model import Finding, Harm, Remedy
from soulkeep.rules.secret import is_unsearched, revoking, way_to_allow_unsearched
from soulkeep.text.safe import count
from soulkeep.workspace.policy import ERROR

if TYPE_CHECKING:
    from soulkeep.api.json_reports import Verification

_MOST_COMMITS, _MOST_RECEIPTS, _MOST_UNSEARCHED = 30, 5, 10
_OTHER_POLICY = "It was made under another policy, so its hooks may have let it pass.\n"


def way_to_settle(finding: Finding) -> str:
    """Return the way forward for a finding whose commit is already made."""
    command = f"soulkeep settle {(finding.commit or '')[:7]}"
    if finding.severity != ERROR:
        return finding.hint
    if mark := finding.fingerprint:
        if is_unsearched(finding):
            return way_to_allow_unsearched(mark)
        return (
            f"Revoke it, then run `{revoking(mark)}`.\n"
            f"If it was never pushed, `soulkeep secrets redact {mark}` shows how to take it out."
        )
    if finding.remedy is Remedy.GET_APPROVAL:
        return (
            "Put the approved text back in a new commit, or have an owner run:\n"
            f"    soulkeep approve {(finding.commit or '')[:7]}"
        )
    if finding.remedy is Remedy.GIVE_A_RECEIPT:
        return (
            "Give the receipt now, or take the claim back:\n"
            f'    {command} -m "<why>" --change "WHAT CHANGED" --run "COMMAND"\n'
            f'    {command} -m "<why>" --retract'
        )
    return f'Repair it in a new commit, or say why it can stand:\n    {command} -m "<why>"'


def with_ways_to_settle(timeline: Timeline, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Give each outcome its way forward, in view of the findings beside it and its policy."""
    still_open = [outcome.finding for outcome in outcomes if outcome.how is None]
    unapproved = {
        (finding.commit, finding.path): finding
        for finding in still_open
        if finding.remedy is Remedy.GET_APPROVAL and finding.severity == ERROR
    }
    foreign = under_another_policy(timeline, {finding.commit or "" for finding in still_open})

    def way(finding: Finding) -> str:
        if finding.severity != ERROR or finding.harm is Harm.SECRET:
            return way_to_settle(finding)
        lead = _OTHER_POLICY if finding.commit in foreign else ""
        return lead + way_to_settle(unapproved.get((finding.commit, finding.path), finding))

    return [
        outcome._replace(finding=outcome.finding.with_hint(way(outcome.finding)))
        for outcome in outcomes
    ]


def worth_telling(outcomes: Sequence[Outcome]) -> list[Finding]:
    """Return the open errors, then the last of each warning that commits repeat."""
    still_open = [outcome.finding for outcome in outcomes if outcome.how is None]
    warnings = {
        (finding.rule, finding.path): finding for finding in still_open if finding.severity != ERROR
    }
    return [*(finding for finding in still_open if finding.severity == ERROR), *warnings.values()]


def by_commit(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    """Group findings by their commit."""
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.commit or "", []).append(finding)
    return groups


def write_commit_findings(page: Page, record: Record, findings: Sequence[Finding]) -> None:
    """Write a commit's subject, with its findings below it."""
    page.line(f"{record.id[:7]} {record.day} {record.subject}", "strong")
    write_findings(page, findings, indent=1)


def write_verification(page: Page, verification: "Verification", full: bool) -> None:
    """Write what `verify` found, commit by commit, and then the totals and the proofs."""
    timeline, outcomes, scope, reruns = verification
    trusted = (timeline.workspace.trusted or "")[:7]
    if under_another_policy(timeline, timeline.records):
        scope += f" by the policy of {trusted}"
    still_open = [outcome.finding for outcome in outcomes if outcome.how is None]
    errors = [finding for finding in still_open if finding.severity == ERROR]
    told = by_commit(still_open if full else worth_telling(outcomes))
    ranked = [commit for commit in reversed(list(timeline.records)) if commit in told]
    ranked.sort(key=lambda commit: all(finding.severity != ERROR for finding in told[commit]))
    shown = ranked[: None if full else _MOST_COMMITS]
    for commit in shown:
        write_commit_findings(page, timeline.records[commit], told[commit])
    if rest := len(ranked) - len(shown):
        page.line(f"… and {count(rest, 'more commit')} with open findings (--all).")
        page.gap()
    if full:
        for finding, how, by, reason in (outcome for outcome in outcomes if outcome.how):
            what = f"{(finding.commit or '')[:7]} {finding.rule} {finding.path or ''}".rstrip()
            page.line(f"{what}: {how} {(by or '')[:7]} {reason}".strip(), "dim")
    unverifiable = unverifiable_receipts(timeline)
    for commit, problem in unverifiable[0 if full else -_MOST_RECEIPTS :]:
        page.line(f"{commit[:7]}: its receipt is unverifiable: {with_full_stop(problem)}")
    for note in timeline.caveats():
        page.line(note)
    _write_unsearched(page, timeline.unsearched, None if full else _MOST_UNSEARCHED)
    totals = [count(len(errors), "open error") if errors else "no open errors"]
    if len(errors) > _MOST_COMMITS:
        common = Counter(finding.rule for finding in errors).most_common()
        totals[0] += " (" + ", ".join(f"{number:,} {rule}" for rule, number in common) + ")"
    if number := len(still_open) - len(errors):
        totals.append(count(number, "warning"))
    if number := len(outcomes) - len(still_open):
        totals.append(f"{number:,} settled")
    if unverifiable:
        totals.append(count(len(unverifiable), "unverifiable receipt"))
    summary = f"Judged {count(commits_judged(timeline), 'commit')}{scope}: {', '.join(totals)}."
    page.line(summary, "bad" if errors else "warn" if timeline.caveats() else "good")
    if reruns == []:
        page.line(f"The policy of {trusted} names no proofs, so none ran.", "warn")
    for rerun in reruns or ():
        page.line(str(rerun), "good" if rerun.passed else "bad")


def _write_unsearched(page: Page, files: Mapping[str, str], most: int | None) -> None:
    if files:
        page.line("Not searched in full for secrets:")
    for path, reason in islice(files.items(), most):
        page.line(f"{path} {reason}", indent=2)
    if most and len(files) > most:
        page.line(f"… and {len(files) - most:,} more (--all)", indent=2)
