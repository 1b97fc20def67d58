"""What an agent is told when a push holds a secret."""

from collections.abc import Sequence

from soulkeep.report.findings import first_findings
from soulkeep.rules.model import Finding
from soulkeep.rules.secret import is_unsearched
from soulkeep.text.safe import count

_LISTS_ALL = "soulkeep secrets"


def push_refusal(errors: Sequence[Finding]) -> str:
    lead = f"soulkeep: push refused: it holds {_how_many(errors)} that the remote does not have."
    closing = "Nothing was sent. Deleting it in a new commit is not enough: history keeps it."
    return "\n".join([lead, "", *first_findings(errors, _LISTS_ALL), closing])


def push_warning(warnings: Sequence[Finding]) -> str:
    lead = f"soulkeep: this push holds {_how_many(warnings)}, and the policy only warns."
    closing = "Revoke what is real: the remote keeps it."
    return "\n".join([lead, "", *first_findings(warnings, _LISTS_ALL, hints=False), closing])


def _how_many(findings: Sequence[Finding]) -> str:
    files = sum(map(is_unsearched, findings))
    secrets = len({finding.fingerprint for finding in findings if not is_unsearched(finding)})
    counts = ((secrets, "secret"), (files, "unsearched file"))
    return " and ".join(count(number, noun) for number, noun in counts if number)
