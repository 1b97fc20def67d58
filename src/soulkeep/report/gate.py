"""What `gate` prints."""

from collections.abc import Iterator, Sequence

from soulkeep.report.findings import Paint, finding_lines
from soulkeep.rules.model import Finding
from soulkeep.text.safe import count, printable
from soulkeep.workspace.policy import ERROR


def gate_lines(findings: Sequence[Finding], created: str | None, paint: Paint) -> Iterator[str]:
    yield from finding_lines([finding for finding in findings if finding.path], paint)
    for finding in findings:
        if not finding.path:
            yield from finding_lines([finding._replace(path="workspace")], paint)
    if created:
        yield f"Created {printable(created)}."
    damaged = {finding.path for finding in findings if finding.severity == ERROR}
    warnings = sum(finding.severity != ERROR for finding in findings)
    also = f", with {count(warnings, 'warning')}" if warnings else ""
    if damaged:
        yield paint(f"Gate failed: {count(len(damaged), 'damaged file')}{also}.", "bad")
    else:
        yield paint(f"Gate passed{also}.", "warn" if warnings else "good")
