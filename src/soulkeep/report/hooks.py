"""What an agent is told when it commits."""

from collections.abc import Sequence

from soulkeep.report.findings import MOST_FINDINGS, first_findings
from soulkeep.rules.judge import Verdict
from soulkeep.rules.message import Message
from soulkeep.rules.model import Finding, Remedy
from soulkeep.text.safe import excerpt, printable
from soulkeep.workspace.policy import ERROR

_LISTS_ALL = "soulkeep check"
_TO_TELL = (Remedy.DISCLOSE, Remedy.GET_APPROVAL)


def refusal(errors: Sequence[Finding], message: Message) -> str:
    lead = "soulkeep: commit refused. Your files are as you left them."
    lines = [lead, "", *first_findings(errors, _LISTS_ALL)]
    if message.disclosures and any(finding.asks_for_disclosure for finding in errors):
        given = printable(excerpt(message.disclosures[0], 80))
        lines.append(
            f"`Disclosure: {given}` does not cover this. Each line names one path or folder, "
            "from the repository's top, and then a reason."
        )
    return "\n".join(lines)


def let_through(findings: Sequence[Finding]) -> str:
    """Warnings, and the errors of a scheduled backup."""
    if any(finding.severity == ERROR for finding in findings):
        lead = "soulkeep: this backup goes through, but its errors stay open until settled."
        return "\n".join([lead, "", *first_findings(findings, _LISTS_ALL, hints=False)])
    lead = "soulkeep: this commit goes through, with warnings."
    return "\n".join([lead, "", *first_findings(findings, _LISTS_ALL)])


def commit_notes(output: str, verdict: Verdict) -> str:
    """What git and the hooks printed for a commit. Without hooks, also what they would have."""
    notes = [output]
    if "soulkeep: " not in output:
        notes += [let_through(verdict.findings)] if verdict.findings else []
        notes.append(tell_your_owner(verdict))
    return "\n".join(note.rstrip() for note in notes if note)


def tell_your_owner(verdict: Verdict) -> str:
    changed = [*verdict.disclosed, *((finding, "") for finding in verdict.findings)]
    by_path: dict[str, list[tuple[Finding, str]]] = {}
    for finding, reason in changed:
        if finding.path and finding.remedy in _TO_TELL:
            by_path.setdefault(finding.path, []).append((finding, reason))
    if not by_path:
        return ""
    lines = ["soulkeep: tell your owner about this change."]
    for path, found in list(by_path.items())[:MOST_FINDINGS]:
        lines += [f"  {path} {finding.message}" for finding, _ in found]
        quotes = dict.fromkeys(quote for finding, _ in found for quote in finding.quotes)
        lines += [f"    {quote}" for quote in quotes]
        if reason := found[0][1]:
            lines.append(f"    Reason: {excerpt(reason)}")
    return "".join(printable(line) + "\n" for line in lines)
