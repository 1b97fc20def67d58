"""A task's review: briefs out, findings back, and the agent's answers to them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.receipts.message import without_placeholders
from soulkeep.receipts.vagueness import is_vague
from soulkeep.session.home import Home
from soulkeep.session.owner_command import ask
from soulkeep.tasks import store
from soulkeep.tasks.brief import bounded, changes_of, write_brief
from soulkeep.tasks.intake import ThrownOut, record_replies
from soulkeep.tasks.issues import ESCALATED, FIXED, Issue, issues_of
from soulkeep.tasks.material import Material
from soulkeep.tasks.model import Task
from soulkeep.tasks.personas import Persona, pick_panel
from soulkeep.tasks.replies import read_replies
from soulkeep.tasks.start import short_text

REVIEWER_COMMAND = "soulkeep.reviewerCommand"


class Brief(NamedTuple):
    persona: Persona
    text: str


class Review(NamedTuple):
    task: Task
    # Everyone heard so far, and all that they raised.
    reviewers: list[str]
    issues: list[Issue]
    thrown_out: Sequence[ThrownOut] = ()
    # Reviewers whose command gave no usable reply, each with the reason.
    failures: Sequence[tuple[str, str]] = ()

    @property
    def blockers(self) -> list[Issue]:
        return [one for one in self.issues if one.state == ESCALATED]


def briefs(home: Home, task: Task, reviewers: Sequence[str] = ()) -> list[Brief]:
    panel, diff = panel_and_diff(home, task, reviewers)
    return [Brief(persona, write_brief(persona, task, diff)) for persona in panel]


def panel_and_diff(
    home: Home, task: Task, reviewers: Sequence[str], shown: Callable[[str], bool] | None = None
) -> tuple[list[Persona], str]:
    """`reviewers`, or the panel that the task's changes call for, and what they are to read."""
    material = Material(home, task, store.read_details(home, task.id))
    material.paths = list(filter(shown, material.paths))
    if not material.paths:
        raise RefusalError(f"task {task.id} has changed nothing yet", "Do the work first.")
    changes = changes_of(material)
    panel = pick_panel(home, {path: "\n".join(lines) for path, lines in changes.items()}, reviewers)
    return panel, bounded(changes, len(material.paths))


def run_review(home: Home, task: Task, reviewers: Sequence[str] = ()) -> Review | None:
    """Put each brief to the owner's reviewer command. None if there is no such command."""
    if not home.repository.config(REVIEWER_COMMAND):
        return None
    thrown_out: list[ThrownOut] = []
    failures = []
    for persona, text in briefs(home, task, reviewers):
        variables = {"SOULKEEP_REVIEWER": persona.name, "SOULKEEP_TASK": task.id}
        try:
            replies = read_replies(ask(home, REVIEWER_COMMAND, text, variables) or "")
        except SoulkeepError as error:
            failures.append((persona.name, str(error)))
        else:
            thrown_out += record_replies(home, task, replies, persona.name)
    return review_of(home, task)._replace(thrown_out=thrown_out, failures=failures)


def take_findings(home: Home, task: Task, text: str, reviewer: str | None = None) -> Review:
    """`text` holds one reply or several. With `reviewer`, all of it is that reviewer's."""
    if reviewer:
        pick_panel(home, {}, [reviewer])
    thrown_out = record_replies(home, task, read_replies(text), reviewer)
    return review_of(home, task)._replace(thrown_out=thrown_out)


def review_of(home: Home, task: Task) -> Review:
    details = store.read_details(home, task.id)
    issues = issues_of(Material(home, task, details), details.remarks) if details.remarks else []
    return Review(task, details.reviewers, issues)


def answer_finding(home: Home, task: Task, finding_id: str, why: str) -> Review:
    """Say why an issue can stand. The answer goes into the commit, as the agent's statement."""
    why = short_text(home, why, "answer")
    if is_vague(without_placeholders(why)):
        raise RefusalError(f'"{why}" gives no reason', "Say why the text is right as it is.")
    with store.changing_details(home, task.id) as details:
        issues = issues_of(Material(home, task, details), details.remarks)
        wanted = f"F{finding_id.upper().removeprefix('F')}"
        issue = next((one for one in issues if wanted in (r.id for r in one.remarks)), None)
        if issue is None:
            raise SoulkeepError(f"there is no finding {finding_id}", "`soulkeep task` lists them.")
        if issue.state == FIXED:
            raise RefusalError(f"{wanted} needs no answer: the text that it quotes has changed")
        for remark in issue.remarks:
            remark.answer = why
    return review_of(home, task)
