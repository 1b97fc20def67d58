"""Open findings as SARIF 2.1.0, for code-scanning tools."""

import hashlib
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from soulkeep import __version__
from soulkeep.report.job_log import finding_alone
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.model import Finding
from soulkeep.text.safe import printable
from soulkeep.text.secrets import mask
from soulkeep.workspace.policy import POLICY_PATH

if TYPE_CHECKING:
    from soulkeep.keep.proofs.rerun import Rerun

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
        _result(_PROOF_FAILED, "error", printable(str(one)), None, None, one.name)
        for one in reruns
        if not one.passed
    ]
    notes = [{"level": "warning", "message": _message(printable(one))} for one in caveats]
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
