"""What the task tools do, with the contract and the commit kept to the agent's own files."""

import json
import os
from collections import deque
from typing import Any

from soulkeep.api.json_common import Json, finding_json
from soulkeep.errors import RefusalError, SoulkeepError, with_full_stop
from soulkeep.git.worktree import uncommitted_paths, visible_paths
from soulkeep.harness.mcp.confinement import Confinement, plain_message
from soulkeep.harness.mcp.memory_actions import disclosure_lines, refusal_lines, refusals_explained
from soulkeep.tasks import review as reviewing
from soulkeep.tasks.finish import abandon_task, finish_task
from soulkeep.tasks.model import Task
from soulkeep.tasks.review import write_brief
from soulkeep.tasks.start import start_task
from soulkeep.tasks.store import all_tasks, task_to_work_on
from soulkeep.tasks.work import WRITTEN
from soulkeep.text.safe import excerpt, listing, printable
from soulkeep.workspace.paths import contains
from soulkeep.workspace.policy import POLICY_PATH

_LAST_LINES, _MOST_LISTED = 15, 20
_NEXT = (
    "Review the changes at the end once for each brief, in a fresh sub-agent if you can. Then call "
    "task_review again, with the JSON of each review in `replies`."
)


def task_start(
    within: Confinement, goal: str, inputs: list[str], outputs: list[str], proof: str, resume: str
) -> Json:
    """Open a task."""
    workspace, top = within.workspace, within.grant.top
    inputs, outputs = list(map(within.path, inputs)), list(map(within.path, outputs))
    _require_own(within, outputs)
    command = workspace.policy.proofs.get(proof.strip(), proof.strip())
    _require_allowed(within, command)
    started = start_task(
        workspace,
        goal,
        inputs=[os.path.join(top, path) for path in inputs],
        outputs=[os.path.join(top, path) for path in outputs],
        proof=command or None,
        # The policy's commands are written for the top, where `verify --rerun` runs them.
        folder=top if command in workspace.policy.proofs.values() else None,
        resume=resume or None,
    )
    corrections = [hit.text for hit in started.corrections]
    return _contract(started.task) | {"corrections": corrections, "warnings": started.warnings}


def task_status(within: Confinement) -> Json:
    """Describe the open tasks."""
    found = reviewing.task_status(within.workspace)
    tasks = [
        _contract(review.task)
        | {
            "failed": review.task.failed,
            "unwritten": [
                f"{output.path} is {output.state}" for output in outputs if output.state != WRITTEN
            ],
            "changed": list(filter(within.owns, work.paths))[:_MOST_LISTED],
            "blocked_by": [issue.id for issue in review.blockers],
        }
        for review, outputs, work in found.tasks
    ]
    return {
        "tasks": tasks,
        "required": found.required,
        "proofs": [
            f"{name}: {command}" for name, command in within.workspace.policy.proofs.items()
        ],
    }


def task_finish(
    within: Confinement, task: str, summary: str, disclose: list[dict[str, str]], leave: list[str]
) -> Json:
    """Deliver a task."""
    chosen = _own_task(within, task)
    # It may have been opened in a shell, or under an earlier policy.
    _require_allowed(within, chosen.proof or "")
    foreign = [
        path for path in uncommitted_paths(within.workspace.repository) if not within.owns(path)
    ]
    printed: deque[str] = deque(maxlen=_LAST_LINES)
    finished = finish_task(
        within.workspace,
        chosen,
        plain_message(summary),
        disclosures=disclosure_lines(within, disclose),
        leave=[f"./{path}" for path in (POLICY_PATH, *foreign, *map(within.path, leave))],
        folder=within.grant.top,
        show=printed.append,
    )
    if not (committed := finished.committed):
        lines = [f"Task {chosen.id} is not delivered. Mend this, or call task_abandon."]
        lines += [
            f"{problem.kind}: {with_full_stop(problem.message)} {problem.hint}"
            for problem in finished.audit.problems
        ]
        lines += [*refusal_lines(finished.refused), *filter(None, [finished.git_said])]
        if finished.proof_failure and printed:
            lines += ["The proof's last lines:", *printed]
        raise RefusalError("\n".join(lines))
    return {
        "commit": committed.id,
        "committed": list(committed.paths),
        "left": list(filter(within.owns, finished.left)),
        "confirmed": finished.audit.confirmed,
        "own_statements": finished.audit.own_statements,
        "findings": list(map(finding_json, committed.verdict.findings)),
    }


def task_abandon(within: Confinement, task: str, why: str) -> Json:
    """Give a task up."""
    with refusals_explained():
        abandoned = abandon_task(within.workspace, _open_task(within, task), plain_message(why))
    left = list(filter(within.owns, abandoned.left))
    return {"id": abandoned.task.id, "commit": abandoned.committed.id, "left": left}


def task_review(
    within: Confinement, task: str, reviewers: list[str], replies: list[dict[str, Any]]
) -> Json:
    """Give out a task's review briefs, or take in the findings."""
    workspace, chosen = within.workspace, _own_task(within, task)
    if replies:
        for finding in (finding for reply in replies for finding in reply["findings"]):
            try:
                finding["path"] = within.path(finding["path"])
            except SoulkeepError:
                # So it is thrown out unread, and the others still count.
                finding["path"] = ""
        return _reviewed(within, reviewing.take_findings(workspace, chosen, json.dumps(replies)))
    if ran := reviewing.run_review(workspace, chosen, reviewers):
        return _reviewed(within, ran)
    text = _briefs(within, chosen, reviewers)
    return _reviewed(within, reviewing.review_of(workspace, chosen)) | {"text": text}


def task_answer(within: Confinement, task: str, issue: str, why: str) -> Json:
    """Record the agent's answers to a review."""
    chosen = _own_task(within, task)
    return _reviewed(within, reviewing.answer_finding(within.workspace, chosen, issue, why))


def _briefs(within: Confinement, task: Task, reviewers: list[str]) -> str:
    """With the changes once, and not in every brief."""
    panel, diff = reviewing.panel_and_diff(within.workspace, task, reviewers, within.owns)
    parts = [
        f"## Brief for {printable(persona.name)}\n\n{write_brief(persona, task, '').rstrip()}"
        for persona in panel
    ]
    return "\n\n".join([_NEXT, *parts, "## The changes", diff])


def _reviewed(within: Confinement, found: reviewing.Review) -> Json:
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


def _own_task(within: Confinement, task_id: str) -> Task:
    task = _open_task(within, task_id)
    _require_own(within, task.outputs)
    return task


def _open_task(within: Confinement, task_id: str) -> Task:
    if not any(task.workspace == within.workspace.folder for task in all_tasks(within.workspace)):
        raise RefusalError("no task is open", "Open one with task_start.")
    return task_to_work_on(within.workspace, task_id or None)


def _contract(task: Task) -> dict[str, Any]:
    return {
        "id": task.id,
        "goal": task.goal,
        "outputs": task.outputs[:_MOST_LISTED],
        "proof": task.proof,
    }


def _require_own(within: Confinement, outputs: list[str]) -> None:
    visible = visible_paths(within.workspace.repository) if outputs else []
    for output in outputs:
        inside = (path for path in visible if contains(output, path))
        if not all(map(within.owns, (output, *inside))):
            raise RefusalError(
                f"the output {output} takes in files that are not this agent's",
                "Through this server, a task promises only files and folders inside the workspace.",
            )


def _require_allowed(within: Confinement, command: str) -> None:
    named = within.workspace.policy.proofs
    if command and command not in named.values() and not within.grant.any_proof:
        choices = f"Use one of: {listing(list(named), _MOST_LISTED)}" if named else "It names none"
        raise RefusalError(
            f"this server runs only the proofs that the policy names, not `{excerpt(command, 80)}`",
            f"{choices}. Or promise outputs alone, or ask your owner to add it under `proofs`.",
        )
