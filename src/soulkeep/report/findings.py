"""Findings as text: where, which rule, the text at stake, and the way forward."""

from collections.abc import Callable, Iterator, Sequence

from soulkeep.rules.model import Finding
from soulkeep.text.safe import count, printable
from soulkeep.workspace.policy import ERROR

# Takes text and a tone: "bad", "warn", "good", "strong" or "dim".
Paint = Callable[[str, str], str]


MOST_FINDINGS = 20


def unpainted(text: str, tone: str) -> str:
    return text


def headline(finding: Finding, paint: Paint = unpainted) -> str:
    place = finding.path or "commit message"
    if finding.line:
        place += f":{finding.line}"
    severity = paint(finding.severity, "bad" if finding.severity == ERROR else "warn")
    place = paint(printable(place), "strong")
    return f"{place}: {severity} [{finding.rule}] {printable(finding.message)}"


def finding_lines(
    findings: Sequence[Finding], paint: Paint = unpainted, hints: bool = True
) -> Iterator[str]:
    """Grouped by file. One edit often breaks several rules, and nothing is said twice."""
    by_path: dict[str | None, list[Finding]] = {}
    for finding in findings:
        by_path.setdefault(finding.path, []).append(finding)
    for group in by_path.values():
        quoted: set[str] = set()
        for finding in group:
            yield headline(finding, paint)
            for quote in finding.quotes:
                if quote not in quoted and quote.removeprefix("- ") not in finding.message:
                    yield f"    {printable(quote)}"
            quoted.update(finding.quotes)
        if hints:
            yield from (f"  {printable(line)}" for line in _hints(group))
        yield ""


def first_findings(findings: Sequence[Finding], lists_all: str, hints: bool = True) -> list[str]:
    """`lists_all` is the command to run for the rest."""
    lines = list(finding_lines(findings[:MOST_FINDINGS], hints=hints))
    if rest := len(findings[MOST_FINDINGS:]):
        lines += [f"… and {count(rest, 'more finding')}; `{lists_all}` lists them all.", ""]
    return lines


def finding_place(finding: Finding) -> str:
    place = finding.path or "the message"
    return f"{place}:{finding.line}" if finding.path and finding.line else place


def _hints(group: Sequence[Finding]) -> list[str]:
    """Of hints that end in the same line to add, the fullest."""
    by_ending: dict[str, list[str]] = {}
    for lines in (finding.hint.split("\n") for finding in group if finding.hint):
        if len(lines) > len(by_ending.get(lines[-1], ())):
            by_ending[lines[-1]] = lines
    return [line for lines in by_ending.values() for line in lines]
