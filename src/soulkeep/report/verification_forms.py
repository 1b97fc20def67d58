"""The formats of `verify`. Any of them may end up in a job's log, so none can command a runner."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from soulkeep.history.timeline import Outcome, Timeline
from soulkeep.history.trust import under_another_policy
from soulkeep.report.findings import Paint, unpainted
from soulkeep.report.job_log import annotation, finding_annotation, inert, inert_json
from soulkeep.report.json_form import Json, outcome_json
from soulkeep.report.verification import (
    commits_judged,
    unverifiable_receipts,
    verification_lines,
    worth_telling,
)
from soulkeep.text.safe import printable
from soulkeep.text.secrets import mask

if TYPE_CHECKING:
    from soulkeep.keep.proofs.rerun import Rerun

# GitHub shows no more than this for a job. The log has the rest as text.
_MOST_ANNOTATIONS = 50


class Verification(NamedTuple):
    timeline: Timeline
    outcomes: Sequence[Outcome]
    scope: str
    # None unless they were asked for.
    reruns: Sequence["Rerun"] | None


def as_text(verification: Verification, paint: Paint, full: bool) -> str:
    timeline, outcomes, scope, _ = verification
    if under_another_policy(timeline, timeline.records):
        scope += f" by the policy of {(timeline.reader.trusted or '')[:7]}"
    lines = verification_lines(timeline, outcomes, scope, paint, full)
    return inert("\n".join([*lines, *_proof_lines(verification, paint)]))


def as_job_log(verification: Verification, full: bool) -> str:
    failed = (one for one in verification.reruns or () if not one.passed)
    notes = [annotation("error", "proof-failed", printable(str(one))) for one in failed]
    caveats = verification.timeline.caveats()
    notes += [annotation("warning", "did not see everything", printable(one)) for one in caveats]
    notes += map(finding_annotation, worth_telling(verification.outcomes)[:_MOST_ANNOTATIONS])
    return "\n".join([*notes, as_text(verification, unpainted, full)])


def as_sarif(verification: Verification) -> str:
    from soulkeep.report.sarif import sarif_log

    reruns, caveats = verification.reruns or (), verification.timeline.caveats()
    return inert_json(sarif_log(worth_telling(verification.outcomes), reruns, caveats))


def verification_json(verification: Verification) -> Json:
    timeline, outcomes, _, reruns = verification
    fields: Json = {
        "commits": commits_judged(timeline),
        "trusted": timeline.reader.trusted,
        "findings": list(map(outcome_json, outcomes)),
        "unverifiable": [
            {"commit": at, "problem": why} for at, why in unverifiable_receipts(timeline)
        ],
        "caveats": timeline.caveats(),
        "unsearched": [
            {"path": mask(path), "reason": reason} for path, reason in timeline.unsearched.items()
        ],
    }
    if reruns is not None:
        fields["proofs"] = [{**one._asdict(), "passed": one.passed} for one in reruns]
    return fields


def _proof_lines(verification: Verification, paint: Paint) -> Iterator[str]:
    if verification.reruns == []:
        trusted = (verification.timeline.reader.trusted or "")[:7]
        yield paint(f"The policy of {trusted} names no proofs, so none ran.", "warn")
    for one in verification.reruns or ():
        yield paint(printable(str(one)), "good" if one.passed else "bad")
