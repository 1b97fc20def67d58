"""What the methods of an open workspace return. `to_json` gives the dict that `--json` prints."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from soulkeep.api.json_common import (
    SCHEMA,
    Json,
    acknowledgement_json,
    document,
    drift_json,
    fault_json,
    finding_json,
    growth_json,
    loss_json,
    proposal_json,
    scores_json,
    story_json,
    verdict_json,
)
from soulkeep.rules.model import Finding
from soulkeep.text.secrets import mask
from soulkeep.text.times import iso_time
from soulkeep.workspace.paths import outermost_first

# Every call loads this module, and must not pay for the others' work.
if TYPE_CHECKING:
    from soulkeep.history.revisions import DiffEndpoint
    from soulkeep.history.selection import Selection
    from soulkeep.history.timeline import Timeline
    from soulkeep.insight.diff import Difference, EndpointScores, FileDifference, PolicyDifference
    from soulkeep.insight.growth import Growth
    from soulkeep.insight.score.model import Score
    from soulkeep.insight.status import Status
    from soulkeep.insight.story import Story
    from soulkeep.insight.verdict import Attention, Verdict
    from soulkeep.operations.restore.model import Restoration
    from soulkeep.operations.restore.replacing import HeldFile
    from soulkeep.operations.save import Saved
    from soulkeep.search.model import Hit
    from soulkeep.statements.compare import StatementDiff


@dataclass(frozen=True)
class _WithVerdict:
    # Today's, unless a revision or a last day was asked for.
    standing: "Verdict"

    @property
    def verdict(self) -> str:
        return self.standing.verdict

    @property
    def attention(self) -> "list[Attention]":
        return self.standing.attention


@dataclass(frozen=True)
class StatusResult(_WithVerdict):
    """The score, and all that needs attention."""

    status: "Status"

    @property
    def ok(self) -> bool:
        return not self.status.needs_action

    @property
    def score(self) -> int:
        return _lowest(self.status.scores)

    def to_json(self) -> Json:
        status = self.status
        inbox, refusals = status.inbox, status.refusals
        fields = {
            "commit": status.last.id,
            **verdict_json(status.verdict),
            **scores_json(status.scores),
            "difference": status.verdict.difference,
            "unsaved": list(status.changes.passing),
            "uncovered": [gap._asdict() for gap in status.gaps],
            "held": list(status.changes.held),
            "damaged": list(status.diagnosis.damaged),
            "findings": list(map(finding_json, status.findings)),
            "refusals": refusals and refusals._asdict() | {"since": iso_time(refusals.since)},
            "identity_changes": [record.id for record in status.identity_changes],
            "drift": list(map(drift_json, inbox.drift if inbox else ())),
            "losses": list(map(loss_json, inbox.losses if inbox else ())),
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
        return document(fields)


@dataclass(frozen=True)
class ScoreResult(_WithVerdict):
    """Each agent's score, as of `commit`."""

    caveats: list[str]
    minimum: int

    @property
    def commit(self) -> str:
        return self.standing.commit

    @property
    def scores(self) -> "Sequence[Score]":
        return self.standing.scores

    @property
    def ok(self) -> bool:
        return self.score >= self.minimum

    @property
    def score(self) -> int:
        return _lowest(self.scores)

    def to_json(self) -> Json:
        fields = {
            "commit": self.commit,
            **verdict_json(self.standing),
            **scores_json(self.scores),
            "difference": self.standing.difference,
            "caveats": self.caveats,
        }
        return document(fields)


@dataclass(frozen=True)
class LogResult(_WithVerdict):
    """How the agents changed, with what was asked for and the history that was read."""

    growth: "Growth"
    timeline: "Timeline"
    revision: str | None
    selection: "Selection"
    # Whether to show every change as text. The JSON always has them all.
    full: bool

    @property
    def score(self) -> int:
        return _lowest(self.growth.scores)

    @property
    def story(self) -> "Story":
        """What `log` tells by default."""
        from soulkeep.insight.story import story_of

        # The call has ended, so the git process that this starts must end too.
        with closing(self.timeline.workspace.objects):
            return story_of(self.timeline, self.growth, self.selection)

    def to_json(self) -> Json:
        # Records are masked as they are made, and a long history is too much to search twice.
        fields = {**verdict_json(self.standing), **growth_json(self.growth)}
        return {"schema": SCHEMA, **fields, "story": story_json(self.story)}


class DiffResult(NamedTuple):
    """What differs between two versions."""

    old: "DiffEndpoint"
    new: "DiffEndpoint"
    difference: "Difference"
    scores: "EndpointScores | None"

    @property
    def is_empty(self) -> bool:
        return self.difference.is_empty

    def to_json(self) -> Json:
        old, new, difference, scores = self
        changes = [
            _change_json(diff, file, new.commit)
            for file in difference.files
            for diff in file.diffs or ()
        ]
        fields = {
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
        return document(fields)


class CheckResult(NamedTuple):
    """The verdict on what is staged: `ok` if the commit would pass."""

    ok: bool
    findings: Sequence[Finding]
    staged_files: int

    def to_json(self) -> Json:
        return document({"findings": list(map(finding_json, self.findings))})


class SearchResult(NamedTuple):
    """The hits, best first, and what could not be searched."""

    hits: "list[Hit]"
    caveats: list[str]

    def to_json(self) -> Json:
        hits, caveats = list(map(_hit_json, self.hits)), list(map(mask, self.caveats))
        return {"schema": SCHEMA, "hits": hits, "caveats": caveats}


class BootResult(NamedTuple):
    """The text for a new session, with what is damaged and what the budget cut."""

    workspace: str
    text: str
    status: int
    findings: list[Finding]
    left_out: list[str]
    boundaries_cut: int

    @property
    def ok(self) -> bool:
        return not self.status

    def to_json(self) -> Json:
        findings = list(map(finding_json, self.findings))
        return {"schema": SCHEMA, **self._asdict(), "findings": findings}


class NoteResult(NamedTuple):
    """The log that took the entry, and the entry's time of day."""

    path: str
    clock: str

    def to_json(self) -> Json:
        return document(self._asdict())


class SaveResult(NamedTuple):
    """What was committed, and what was held back."""

    saved: "Saved"

    @property
    def ok(self) -> bool:
        return not self.saved.held

    @property
    def commit(self) -> str | None:
        return self.saved.commit

    def to_json(self) -> Json:
        return document(saved_json(self.saved))


class RestoreResult(NamedTuple):
    """What was restored, or in a dry run would be."""

    restoration: "Restoration"
    dry_run: bool

    @property
    def ok(self) -> bool:
        return not self.restoration.obstacles

    @property
    def commit(self) -> str | None:
        return self.restoration.commit

    def to_json(self) -> Json:
        result, dry_run = self
        fields = {
            "dry_run": dry_run,
            "commit": result.commit,
            "session": result.session and result.session.to_json(),
            "restored": [
                {
                    "path": step.path,
                    "from": step.source or None,
                    "merged": step.merged,
                    "section": step.section,
                    "deleted": step.deletes,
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
        return document(fields)


class HeldResult(NamedTuple):
    """The copies of what was held back or replaced."""

    files: "Sequence[HeldFile]"
    outside_git: Sequence[str]

    @property
    def ok(self) -> bool:
        return True

    def to_json(self) -> Json:
        files, outside = self
        rows = [
            {
                "path": file.path,
                "commit": file.commit,
                "time": iso_time(file.time),
                "reason": file.why,
            }
            for file in files
        ]
        fields = {"held": rows, "outside_git": outside}
        return document(fields)


def _lowest(scores: "Sequence[Score]") -> int:
    return min(score.score for score in scores)


def saved_json(saved: "Saved") -> Json:
    """The fields of `save`, which `sync` also prints."""
    return {
        "commit": saved.commit,
        "saved": list(saved.paths),
        "held": list(saved.held),
        "uncovered": [gap._asdict() for gap in saved.gaps],
        "repaired": list(saved.repaired),
        "stale": [
            {"path": write.path, "statements": [entry.text for entry in write.entries]}
            for write in saved.stale
        ],
        "notices": list(saved.notices),
        "skipped": saved.skipped,
        "fault": fault_json(saved.fault),
        "findings": [finding_json(finding) for finding in (*saved.errors, *saved.findings)],
    }


def _hit_json(hit: "Hit") -> Json:
    fields: Json = {
        "path": mask(hit.path),
        "line": hit.line,
        "end_line": hit.end_line,
        "text": hit.text,
        "score": hit.score,
        "section": hit.section,
        "date": hit.date,
        "forgotten": hit.loss is not None,
    }
    if hit.loss:
        fields |= hit.loss._asdict() | {"show": mask(hit.show_command())}
    elif hit.letter_in:
        fields |= {"last_in": hit.letter_in, "show": mask(hit.show_command())}
    return fields


def _change_json(diff: "StatementDiff", file: "FileDifference", commit: str | None) -> Json:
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


def _file_json(file: "FileDifference") -> Json:
    edit = file.edit
    added, removed = file.lines_changed
    return {
        "workspace": mask(edit.workspace),
        "path": mask(edit.path),
        "from_path": mask(edit.old_path) if edit.old_path != edit.path else None,
        "role": edit.role,
        "how": file.how,
        "compared": file.diffs is not None and not file.is_opaque,
        "lines_added": added,
        "lines_removed": removed,
    }


def _policy_json(policy: "PolicyDifference") -> Json:
    return {
        "settings": [
            {"name": mask(name), "before": before and mask(before), "after": after and mask(after)}
            for name, before, after in policy.settings
        ],
        "loosened": list(map(mask, policy.loosened)),
        "problem": policy.problem and mask(policy.problem),
    }


def _scores_json(scores: "EndpointScores", difference: "Difference") -> list[Json]:
    moved_to = {old: new for new, old in difference.former_folders.items()}
    before = {moved_to.get(name, name): score for name, score in scores.before.items()}
    return [
        {"workspace": mask(name), "before": before.get(name), "after": scores.after.get(name)}
        for name in outermost_first(before | scores.after)
    ]
