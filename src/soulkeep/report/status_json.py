"""The JSON of `status`. Its keys are a public contract."""

from soulkeep.keep.status import Status
from soulkeep.report.json_form import Json, drift_json, fault_json, finding_json, scores_json
from soulkeep.report.review_json import acknowledgement_json, proposal_json
from soulkeep.report.times import iso_time


def status_json(status: Status) -> Json:
    inbox, refusals = status.inbox, status.refusals
    findings = [*status.changes.errors, *status.open_errors]
    findings += [drop.finding() for drop in status.dropped]
    return {
        "commit": status.last.id,
        **scores_json(status.scores),
        "unsaved": list(status.changes.passing),
        "held": list(status.changes.held),
        "findings": list(map(finding_json, findings)),
        "refusals": refusals and refusals._asdict() | {"since": iso_time(refusals.since)},
        "identity_changes": [record.id for record in status.identity_changes],
        "drift": list(map(drift_json, inbox.drift if inbox else ())),
        "unread": len(inbox.commits) if inbox else 0,
        "acknowledged": acknowledgement_json(inbox.last if inbox else None),
        "proposals": list(map(proposal_json, status.proposals)),
        "conflicts": [{"record": at, **one._asdict()} for at, one in status.conflicts.items()],
        "remote": status.copy._asdict(),
        "fault": fault_json(status.fault),
        "hooks_problem": status.hooks_problem,
        "loosened": status.loosened,
    }
