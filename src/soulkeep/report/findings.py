"""Findings as text: where, which rule, the text at stake, and the way forward."""

from collections.abc import Callable, Iterator, Sequence

from soulkeep.rules.model import Finding
from soulkeep.text.patterns import lazy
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


# GitHub takes `::` at the start of a line, and the older `##[` anywhere; Azure takes `##vso[`.
_LEADING_COLONS = lazy(r"^([^\w!-~]*+):(?=[^\w!-~]*+:)")
_BRACKETED = lazy(r"(##(?:vso)?)\[")
_IN_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = {**_IN_DATA, **str.maketrans({":": "%3A", ",": "%2C"})}


def inert(text: str) -> str:
    """The same text, with a backslash in whatever a runner would take for a command."""
    lines = _BRACKETED.sub(r"\1\\[", text).split("\n")
    return "\n".join(_LEADING_COLONS.sub(r"\1:\\", line) for line in lines)


def inert_json(text: str) -> str:
    """No line of JSON starts with a colon, and an escape leaves a string's value as it is."""
    return _BRACKETED.sub(r"\1\\u005b", text)


def finding_alone(finding: Finding) -> str:
    """For a place that shows one finding by itself."""
    lead = f"Commit {(finding.commit or '')[:7]}, {finding.path or 'its message'}: "
    lines = [lead + finding.message, *finding.quotes, *finding.hint.split("\n")]
    return "\n".join(printable(line) for line in lines if line)


def finding_annotation(finding: Finding) -> str:
    level = "error" if finding.severity == ERROR else "warning"
    return annotation(level, finding.rule, finding_alone(finding), finding.path, finding.line)


def annotation(
    level: str, title: str, text: str, path: str | None = None, line: int | None = None
) -> str:
    """`text` is printable already, line by line."""
    properties = {"file": path, "line": path and line, "title": f"soulkeep {title}"}
    listed = ",".join(
        f"{name}={printable(str(value)).translate(_IN_PROPERTY)}"
        for name, value in properties.items()
        if value
    )
    return _BRACKETED.sub(r"\1\\[", f"::{level} {listed}::{text.translate(_IN_DATA)}")
