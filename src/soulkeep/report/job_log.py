"""Printing into a CI job's log, where the runner obeys certain lines."""

from soulkeep.rules.model import Finding
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import printable
from soulkeep.workspace.policy import ERROR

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
