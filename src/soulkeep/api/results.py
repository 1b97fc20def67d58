"""What the methods of an open workspace return."""

from collections.abc import Sequence
from typing import Any

from soulkeep.api.json_common import (
    Json,
    acknowledgement_json,
    drift_json,
    fault_json,
    finding_json,
    proposal_json,
    scores_json,
)
from soulkeep.health.restore_damage import Restoration
from soulkeep.history.revisions import DiffEndpoint
from soulkeep.insight.diff import Difference, EndpointScores, FileDifference, PolicyDifference
from soulkeep.insight.status import Status
from soulkeep.operations.restore.replacing import HeldFile
from soulkeep.operations.save import Saved
from soulkeep.rules.edit import Edit
from soulkeep.search.model import Hit, Results, show_command
from soulkeep.statements.compare import StatementDiff
from soulkeep.text.secrets import mask
from soulkeep.text.times import iso_time
from soulkeep.workspace.paths import outermost_first


def is_opaque(edit: Edit) -> bool:
    return edit.old.is_opaque or edit.new.is_opaque


def how_changed(edit: Edit) -> str:
    if edit.created or edit.deleted:
        return "added" if edit.created else "deleted"
    return "edited" if edit.path == edit.old_path else "renamed"


def lines_changed(edit: Edit) -> tuple[int, int]:
    """Added and removed, blank lines aside."""
    added, removed = (
        sum(bool(line.strip()) for line in text.split("\n"))
        for text in (edit.added_text, edit.removed_text)
    )
    return added, removed


def diff_json(
    old: DiffEndpoint, new: DiffEndpoint, difference: Difference, scores: EndpointScores | None
) -> Json:
    changes = [
        _change_json(diff, file, new.commit)
        for file in difference.files
        for diff in file.diffs or ()
    ]
    return {
        "from": old._asdict(),
        "to": new._asdict(),
        "changes": sorted(changes, key=lambda change: not change["boundary"]),
        "files": list(map(_file_json, difference.files)),
        "other_paths": list(map(mask, difference.other_paths)),
        "policy": difference.policy and _policy_json(difference.policy),
        "boot_sizes": [
            {"workspace": mask(name), "before": before._asdict(), "after": after._asdict()}
            for name, (before, after) in difference.boot_sizes.items()
        ],
        "scores": _scores_json(scores, difference) if scores else [],
        "caveats": [*difference.caveats, *(scores.caveats if scores else ())],
    }


def _change_json(diff: StatementDiff, file: FileDifference, commit: str | None) -> Json:
    before, after = diff.before, diff.after
    changed_section = before and after and before.section != after.section
    return {
        "commit": commit,
        "workspace": mask(file.edit.workspace),
        "path": mask(diff.path),
        "line": diff.latest.line,
        "section": diff.latest.section_name,
        "kind": diff.kind,
        "boundary": diff.boundary,
        "before": before.text if before else None,
        "after": after.text if after else None,
        "from_path": mask(diff.old_path) if diff.old_path != diff.path else None,
        "from_section": before.section_name if before and changed_section else None,
    }


def _file_json(file: FileDifference) -> Json:
    edit = file.edit
    added, removed = lines_changed(edit)
    return {
        "workspace": mask(edit.workspace),
        "path": mask(edit.path),
        "from_path": mask(edit.old_path) if edit.old_path != edit.path else None,
        "role": edit.role,
        "how": how_changed(edit),
        "compared": file.diffs is not None and not is_opaque(edit),
        "lines_added": added,
        "lines_removed": removed,
    }


def _policy_json(policy: PolicyDifference) -> Json:
    return {
        "settings": [
            {"name": mask(name), "before": before and mask(before), "after": after and mask(after)}
            for name, before, after in policy.settings
        ],
        "loosened": list(map(mask, policy.loosened)),
        "problem": policy.problem and mask(policy.problem),
    }


def _scores_json(scores: EndpointScores, difference: Difference) -> list[Json]:
    moved_to = {old: new for new, old in difference.former_folders.items()}
    before = {moved_to.get(name, name): score for name, score in scores.before.items()}
    return [
        {"workspace": mask(name), "before": before.get(name), "after": scores.after.get(name)}
        for name in outermost_first(before | scores.after)
    ]


def restoration_json(result: Restoration, dry_run: bool) -> Json:
    return {
        "dry_run": dry_run,
        "commit": result.commit,
        "restored": [
            {
                "path": step.path,
                "from": step.source or None,
                "merged": step.merged,
                "section": step.section,
                "committed": step.path in result.committed,
                "kept": result.kept.get(step.path),
                "findings": [
                    {"rule": cause.rule, "commit": cause.commit, "message": cause.message}
                    for cause in step.causes
                ],
            }
            for step in result.steps
        ],
        "problems": [{"path": path, "reason": why} for path, why in result.obstacles],
        "notes": result.notes,
    }


def held_json(files: Sequence[HeldFile], outside: Sequence[str]) -> Json:
    rows = [
        {"path": file.path, "commit": file.commit, "time": iso_time(file.time), "reason": file.why}
        for file in files
    ]
    return {"held": rows, "outside_git": outside}


def saved_json(saved: Saved) -> Json:
    return {
        "commit": saved.commit,
        "saved": list(saved.paths),
        "held": list(saved.held),
        "repaired": list(saved.repaired),
        "skipped": saved.skipped,
        "fault": fault_json(saved.fault),
        "findings": [finding_json(finding) for finding in (*saved.errors, *saved.findings)],
    }


def hits_json(results: Results) -> dict[str, Any]:
    return {"hits": list(map(_hit_json, results.hits)), "caveats": list(map(mask, results.caveats))}


def _hit_json(hit: Hit) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "path": mask(hit.path),
        "line": hit.line,
        "end_line": hit.end_line,
        "text": hit.text,
        "score": hit.score,
        "section": hit.section,
        "forgotten": hit.loss is not None,
    }
    if hit.loss:
        fields |= hit.loss._asdict() | {"show": mask(show_command(hit))}
    return fields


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
        "conflicts": [
            {"record": at, **record._asdict()} for at, record in status.conflicts.items()
        ],
        "remote": status.copy._asdict(),
        "fault": fault_json(status.fault),
        "hooks_problem": status.hooks_problem,
        "loosened": status.loosened,
    }
