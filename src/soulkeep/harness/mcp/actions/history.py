"""`diff`, `log` and `score`, cut down to the one agent."""

from collections.abc import Iterable, Sequence

from soulkeep.api.json_common import Json, growth_json, scores_json
from soulkeep.api.results import diff_json
from soulkeep.errors import SoulkeepError
from soulkeep.git.history import resolve_range
from soulkeep.harness.mcp.bounds import FINDING_FIELDS, picked
from soulkeep.harness.mcp.confinement import Confinement, revision
from soulkeep.history.replay import replay_for_report
from soulkeep.history.revisions import change_between, choose_sides
from soulkeep.history.selection import Selection, parse_day
from soulkeep.history.timeline import Timeline
from soulkeep.insight.diff import difference_of
from soulkeep.insight.growth import growth_report
from soulkeep.insight.score.scorer import Scorer
from soulkeep.insight.status import local_trouble
from soulkeep.workspace.paths import ROOT, has_wildcard
from soulkeep.workspace.workspace import Workspace

_CHANGE = ("path", "section", "kind", "boundary", "before", "after")
_FINDING = (*FINDING_FIELDS, "commit", "settled")
_CHECK = ("id", "category", "status", "value", "evidence", "fix")


def diff(within: Confinement, old: str, new: str, paths: list[str]) -> Json:
    wanted = list(map(within.path, paths))
    workspace = Workspace(within.repository, within.workspace.named_folder)
    # With no commit yet, there is no HEAD to name.
    words = [] if old in ("", "HEAD") and not new else [old or "HEAD", *filter(None, [new])]
    sides = choose_sides(workspace, list(map(revision, words)), staged=False)
    change = change_between(workspace, *sides)
    for path in wanted:
        exists = change.old_layout.exists(path) or change.new_layout.exists(path)
        if not (exists or path == ROOT or has_wildcard(path)):
            raise SoulkeepError(f"{path} is in neither version", "Check the name, or call `log`.")
    found = diff_json(*sides, difference_of(change, wanted), None)
    return {
        "changes": _own(within, found["changes"], _CHANGE),
        "files": _own(within, found["files"], ("path", "how", "lines_added", "lines_removed")),
    }


def log(within: Confinement, since: str, until: str, paths: list[str], limit: int) -> Json:
    wanted = list(map(within.path, paths))
    selection = Selection((), since and parse_day(since), until and parse_day(until, True), wanted)
    found = growth_json(growth_report(_timeline(within, ""), selection))
    ours = [score for score in found["scores"] if score["workspace"] == within.workspace.folder]
    lists = {
        "changes": _own(within, found["changes"], ("commit", "date", *_CHANGE, "reason")),
        "findings": _own(within, found["findings"], _FINDING),
        "scores": [picked(score, ("date", "commit", "score")) for score in reversed(ours)],
    }
    return {name: rows[:limit] for name, rows in lists.items()} | {
        "caveats": list(found["caveats"]),
        "omitted": sum(len(rows[limit:]) for rows in lists.values()),
    }


def score(within: Confinement, at: str) -> Json:
    timeline = _timeline(within, at)
    scorer, last = Scorer(timeline), len(timeline.main_line) - 1
    scores = scorer.at(last) if at else scorer.today(*local_trouble(within.repository))
    ours = [score for score in scores if score.workspace == within.workspace.folder]
    if not ours:
        raise SoulkeepError(
            "this agent has no files in that commit", "Name a later one, or `save`."
        )
    found = scores_json(ours)
    checks = [picked(check, _CHECK) for check in found["checks"]]
    return picked(found, ("score", "raw", "coefficient", "grade")) | {"checks": checks}


def _timeline(within: Confinement, at: str) -> Timeline:
    tip, _ = resolve_range(within.repository, revision(at) if at else None)
    return replay_for_report(within.repository, tip, within.workspace.named_folder)


def _own(within: Confinement, rows: Iterable[Json], fields: Sequence[str]) -> list[Json]:
    kept = []
    for row in rows:
        is_ours = row["workspace"] in (None, within.workspace.folder)
        if is_ours and within.owns(row["path"] or row["workspace"] or ROOT):
            if row.get("from_path") and not within.owns(row["from_path"]):
                row = row | {"before": None, "how": "added"}
            kept.append(picked(row, fields))
    return kept
