"""A task's review, and the answers to it."""

import json
from typing import Any

from soulkeep.api.json_common import Json
from soulkeep.errors import SoulkeepError
from soulkeep.harness.mcp.actions.tasks import own_task
from soulkeep.harness.mcp.confinement import Confinement
from soulkeep.tasks import review as reviewing
from soulkeep.tasks.model import Task
from soulkeep.tasks.review import write_brief
from soulkeep.text.safe import printable

_NEXT = (
    "Review the changes at the end once for each brief, in a fresh sub-agent if you can. Then call "
    "task_review again, with the JSON of each review in `replies`."
)


def review(
    within: Confinement, task: str, reviewers: list[str], replies: list[dict[str, Any]]
) -> Json:
    workspace, chosen = within.workspace, own_task(within, task)
    if replies:
        for finding in (finding for reply in replies for finding in reply["findings"]):
            try:
                finding["path"] = within.path(finding["path"])
            except SoulkeepError:
                # So it is thrown out unread, and the others still count.
                finding["path"] = ""
        return _result(within, reviewing.take_findings(workspace, chosen, json.dumps(replies)))
    if ran := reviewing.run_review(workspace, chosen, reviewers):
        return _result(within, ran)
    text = _briefs(within, chosen, reviewers)
    return _result(within, reviewing.review_of(workspace, chosen)) | {"text": text}


def answer(within: Confinement, task: str, issue: str, why: str) -> Json:
    chosen = own_task(within, task)
    return _result(within, reviewing.answer_finding(within.workspace, chosen, issue, why))


def _briefs(within: Confinement, task: Task, reviewers: list[str]) -> str:
    """With the changes once, and not in every brief."""
    panel, diff = reviewing.panel_and_diff(within.workspace, task, reviewers, within.owns)
    parts = [
        f"## Brief for {printable(persona.name)}\n\n{write_brief(persona, task, '').rstrip()}"
        for persona in panel
    ]
    return "\n\n".join([_NEXT, *parts, "## The changes", diff])


def _result(within: Confinement, found: reviewing.Review) -> Json:
    issues = [
        {
            "id": issue.id,
            "state": issue.state,
            "path": issue.path,
            "line": issue.line,
            "quote": issue.remarks[0].quote,
            "remarks": [f"{remark.reviewer}: {remark.issue}" for remark in issue.remarks[:5]],
        }
        for issue in found.issues
        if within.owns(issue.path)
    ]
    return {
        "text": "",
        "blocked_by": [issue.id for issue in found.blockers],
        "issues": issues,
        "thrown_out": [f"{name}, {place}: {why}" for name, place, why in found.thrown_out]
        + [f"{name} gave no review: {why}" for name, why in found.failures],
    }
