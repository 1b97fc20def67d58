"""The JSON of `review`, part of which other commands share. Its keys are a public contract."""

from typing import TYPE_CHECKING

from soulkeep.insight.acknowledgements import Acknowledgement
from soulkeep.insight.inbox import Arrival, Inbox
from soulkeep.operations.approval.proposals import Proposal
from soulkeep.report.json_form import (
    Json,
    change_json,
    claim_json,
    drift_json,
    finding_json,
    outcome_json,
)
from soulkeep.text.times import iso_time
from soulkeep.workspace.policy import POLICY_PATH

if TYPE_CHECKING:
    from soulkeep.insight.pull_request import PullRequest


def acknowledgement_json(record: Acknowledgement | None) -> Json | None:
    return record and {
        "commit": record.commit,
        "time": iso_time(record.time),
        "workspace": record.workspace,
        "verified": record.by is not None,
        "by": record.by,
        "record": record.path,
    }


def inbox_json(inbox: Inbox) -> Json:
    arrivals = [
        ({"commit": arrival.record.id, "date": arrival.record.day}, arrival)
        for arrival in inbox.arrivals
    ]
    return {
        "commit": inbox.tip.id,
        "acknowledged": acknowledgement_json(inbox.last),
        "changes": [
            at | change_json(change) | _why(arrival, change.path)
            for at, arrival in arrivals
            for change in arrival.changes
        ],
        "instructions": [
            at | change_json(change) for at, arrival in arrivals for change in arrival.instructions
        ],
        "disclosures": [
            at | {"path": path, "reason": reason}
            for at, arrival in arrivals
            for path, reason in arrival.disclosures
        ],
        "policy_changes": [
            at
            | {"settings": [setting._asdict() for setting in arrival.policy]}
            | _why(arrival, POLICY_PATH)
            for at, arrival in arrivals
            if arrival.policy is not None
        ],
        "drift": list(map(drift_json, inbox.drift)),
        "findings": [finding_json(finding) | {"seen": False} for finding in inbox.findings]
        + [finding_json(finding) | {"seen": True} for finding in inbox.older_findings],
        "ignored": [{"record": path, "reason": why} for path, why in inbox.ignored.items()],
        "caveats": inbox.caveats,
    }


def proposal_json(proposal: Proposal) -> Json:
    return {
        "name": proposal.name,
        "commit": proposal.commit,
        "refs": proposal.refs,
        "author": proposal.author,
        "time": iso_time(proposal.time),
        "paths": proposal.paths,
        "reason": proposal.why,
        "status": proposal.status,
        "answer": proposal.answer or None,
    }


def pull_request_json(request: "PullRequest") -> Json:
    growth = {**request.growth, "daily logs": request.daily_logs}
    return {
        "base": request.base,
        "head": request.head,
        "merge_base": request.fork,
        "verdict": request.verdict,
        "commits": len(request.records),
        "findings": list(map(outcome_json, request.outcomes)),
        "changes": list(map(change_json, request.changes)),
        "instructions": list(map(change_json, request.instructions)),
        "disclosures": [
            {"commit": record.id, "date": record.day, "path": path, "reason": reason}
            for record in request.records
            for path, reason in record.reasons
        ],
        "policy": [setting._asdict() for setting in request.policy],
        "drift": list(map(drift_json, request.drift)),
        "growth": {name.replace(" ", "_"): number for name, number in growth.items()},
        "claims": list(map(claim_json, request.claims)),
        "scores": [change._asdict() for change in request.scores],
        "caveats": request.caveats,
    }


def _why(arrival: Arrival, path: str) -> Json:
    return {"reason": dict(arrival.disclosures).get(path), "approved": arrival.approvals.get(path)}
