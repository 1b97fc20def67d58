"""The formats of `verify`. Any of them may end up in a job's log, so none can command a runner."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from soulkeep import __version__
from soulkeep.api.json_reports import Verification
from soulkeep.history.trust import under_another_policy
from soulkeep.report.findings import (
    Paint,
    annotation,
    finding_alone,
    finding_annotation,
    inert,
    inert_json,
    unpainted,
)
from soulkeep.report.verify import verification_lines, worth_telling
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.model import Finding
from soulkeep.text.safe import printable
from soulkeep.text.secrets import mask
from soulkeep.workspace.policy import POLICY_PATH

if TYPE_CHECKING:
    from soulkeep.operations.proofs import Rerun


# GitHub shows no more than this for a job. The log has the rest as text.
_MOST_ANNOTATIONS = 50


def as_text(verification: Verification, paint: Paint, full: bool) -> str:
    timeline, outcomes, scope, _ = verification
    if under_another_policy(timeline, timeline.records):
        scope += f" by the policy of {(timeline.workspace.trusted or '')[:7]}"
    lines = verification_lines(timeline, outcomes, scope, paint, full)
    return inert("\n".join([*lines, *_proof_lines(verification, paint)]))


def as_job_log(verification: Verification, full: bool) -> str:
    failed = (rerun for rerun in verification.reruns or () if not rerun.passed)
    notes = [annotation("error", "proof-failed", printable(str(rerun))) for rerun in failed]
    caveats = verification.timeline.caveats()
    notes += [
        annotation("warning", "did not see everything", printable(caveat)) for caveat in caveats
    ]
    notes += map(finding_annotation, worth_telling(verification.outcomes)[:_MOST_ANNOTATIONS])
    return "\n".join([*notes, as_text(verification, unpainted, full)])


def as_sarif(verification: Verification) -> str:

    reruns, caveats = verification.reruns or (), verification.timeline.caveats()
    return inert_json(sarif_log(worth_telling(verification.outcomes), reruns, caveats))


def _proof_lines(verification: Verification, paint: Paint) -> Iterator[str]:
    if verification.reruns == []:
        trusted = (verification.timeline.workspace.trusted or "")[:7]
        yield paint(f"The policy of {trusted} names no proofs, so none ran.", "warn")
    for rerun in verification.reruns or ():
        yield paint(printable(str(rerun)), "good" if rerun.passed else "bad")


_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_PROOF_FAILED = "proof-failed"
# In a SARIF message, brackets make links and braces stand for arguments.
_PLAIN = str.maketrans({"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def sarif_log(
    findings: Sequence[Finding], reruns: Sequence["Rerun"], caveats: Sequence[str]
) -> str:
    rules = [_rule(rule.id, f"The change {rule.summary}.", rule.reason) for rule in RULES.values()]
    rules.append(
        _rule(_PROOF_FAILED, "A named proof fails.", "The trusted policy lists it under proofs.")
    )
    results = [_finding(finding) for finding in findings]
    results += [
        _result(_PROOF_FAILED, "error", printable(str(rerun)), None, None, rerun.name)
        for rerun in reruns
        if not rerun.passed
    ]
    notes = [{"level": "warning", "message": _message(printable(caveat))} for caveat in caveats]
    run = {
        "tool": {"driver": {"name": "soulkeep", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": results,
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(rule_id: str, summary: str, reason: str) -> dict[str, Any]:
    return {
        "id": rule_id,
        "shortDescription": _message(summary),
        "fullDescription": _message(reason),
        "help": _message(reason),
    }


def _finding(finding: Finding) -> dict[str, Any]:
    rule, severity, path, line, message = finding[:5]
    identity = f"{finding.commit} {line} {message}"
    result = _result(rule, severity, finding_alone(finding), path, line, identity)
    return {**result, "properties": {"commit": finding.commit}}


def _result(
    rule: str, level: str, text: str, path: str | None, line: int | None, identity: str
) -> dict[str, Any]:
    # GitHub rejects a result with no file, so what is about a message is put on the policy.
    uri = quote(mask(path or POLICY_PATH), errors="surrogateescape")
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": (path and line) or 1}}
    mark = hashlib.sha256(f"{rule} {uri} {identity}".encode("utf-8", "replace")).hexdigest()
    return {
        "ruleId": rule,
        "level": level,
        "message": _message(text),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"soulkeep/v1": mark[:32]},
    }


def _message(text: str) -> dict[str, str]:
    return {"text": text.translate(_PLAIN)}
