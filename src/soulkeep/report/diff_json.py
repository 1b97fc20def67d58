"""The JSON of `diff`. Its keys are a public contract."""

from soulkeep.history.difference import Difference, FileDifference, PolicyDifference
from soulkeep.history.side_scores import SideScores
from soulkeep.history.sides import Side
from soulkeep.report.diff_summary import how_changed, is_opaque, lines_changed
from soulkeep.report.json_form import Json
from soulkeep.text.secrets import mask
from soulkeep.workspace.compare import Shift
from soulkeep.workspace.layout import outermost_first


def diff_json(old: Side, new: Side, difference: Difference, scores: SideScores | None) -> Json:
    changes = [
        _change_json(shift, file, new.commit)
        for file in difference.files
        for shift in file.shifts or ()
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


def _change_json(shift: Shift, file: FileDifference, commit: str | None) -> Json:
    before, after = shift.before, shift.after
    changed_section = before and after and before.section != after.section
    return {
        "commit": commit,
        "workspace": mask(file.edit.workspace),
        "path": mask(shift.path),
        "line": shift.latest.line,
        "section": shift.latest.section_name,
        "kind": shift.kind,
        "boundary": shift.boundary,
        "before": before.text if before else None,
        "after": after.text if after else None,
        "from_path": mask(shift.old_path) if shift.old_path != shift.path else None,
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
        "compared": file.shifts is not None and not is_opaque(edit),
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


def _scores_json(scores: SideScores, difference: Difference) -> list[Json]:
    moved_to = {old: new for new, old in difference.former_homes.items()}
    before = {moved_to.get(name, name): score for name, score in scores.before.items()}
    return [
        {"workspace": mask(name), "before": before.get(name), "after": scores.after.get(name)}
        for name in outermost_first(before | scores.after)
    ]
