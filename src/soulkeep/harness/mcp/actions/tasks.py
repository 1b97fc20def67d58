"""The steps of a task, with the contract and the commit kept to the agent's own files."""

import os
from collections import deque
from typing import Any

from soulkeep.api.json_common import Json
from soulkeep.errors import RefusalError
from soulkeep.git.worktree import uncommitted_paths, visible_paths
from soulkeep.harness.mcp.actions.saving import (
    disclosure_lines,
    finding_rows,
    refusal_lines,
    refusals_explained,
)
from soulkeep.harness.mcp.confinement import Confinement, plain_message
from soulkeep.tasks.finish import abandon_task, finish_task
from soulkeep.tasks.model import Task
from soulkeep.tasks.review import task_status
from soulkeep.tasks.start import start_task
from soulkeep.tasks.store import all_tasks, find_task
from soulkeep.tasks.work import WRITTEN
from soulkeep.text.safe import excerpt, listing
from soulkeep.workspace.paths import contains
from soulkeep.workspace.policy import POLICY_PATH

_LAST_LINES, _MOST_LISTED = 15, 20


def start(
    within: Confinement, goal: str, inputs: list[str], outputs: list[str], proof: str, resume: str
) -> Json:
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


def status(within: Confinement) -> Json:
    found = task_status(within.workspace)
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


def finish(
    within: Confinement, task: str, summary: str, disclose: list[dict[str, str]], leave: list[str]
) -> Json:
    chosen = own_task(within, task)
    # It may have been opened in a shell, or under an earlier policy.
    _require_allowed(within, chosen.proof or "")
    foreign = [path for path in uncommitted_paths(within.repository) if not within.owns(path)]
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
            f"{problem.kind}: {problem.message}. {problem.hint}"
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
        "findings": finding_rows(committed.verdict.findings),
    }


def abandon(within: Confinement, task: str, why: str) -> Json:
    with refusals_explained():
        abandoned = abandon_task(within.workspace, _open_task(within, task), plain_message(why))
    left = list(filter(within.owns, abandoned.left))
    return {"id": abandoned.task.id, "commit": abandoned.committed.id, "left": left}


def own_task(within: Confinement, task_id: str) -> Task:
    task = _open_task(within, task_id)
    _require_own(within, task.outputs)
    return task


def _open_task(within: Confinement, task_id: str) -> Task:
    if not any(task.workspace == within.workspace.folder for task in all_tasks(within.workspace)):
        raise RefusalError("no task is open", "Open one with task_start.")
    return find_task(within.workspace, task_id or None)


def _contract(task: Task) -> dict[str, Any]:
    return {
        "id": task.id,
        "goal": task.goal,
        "outputs": task.outputs[:_MOST_LISTED],
        "proof": task.proof,
    }


def _require_own(within: Confinement, outputs: list[str]) -> None:
    visible = visible_paths(within.repository) if outputs else []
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
