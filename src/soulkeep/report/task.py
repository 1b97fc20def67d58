"""Each step of a task, as the agent reads it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from soulkeep.report.findings import commit_notes, refusal
from soulkeep.report.page import MarkdownPage, Page
from soulkeep.rules.claims import RECEIPT_INVALID
from soulkeep.rules.message import Message
from soulkeep.rules.model import Harm
from soulkeep.tasks.findings import ANSWERED, ESCALATED, FIXED, OPEN, Issue
from soulkeep.tasks.model import Task
from soulkeep.tasks.store import HOW_TO_START
from soulkeep.tasks.work import WRITTEN, Output
from soulkeep.text.safe import count, excerpt, listing

if TYPE_CHECKING:
    from soulkeep.tasks.finish import Abandoned, Finished
    from soulkeep.tasks.review import Brief, Review, TaskOverview
    from soulkeep.tasks.start import Started


_TONES = {ESCALATED: "bad", OPEN: "warn", ANSWERED: "dim", FIXED: "good"}
_MOST_LISTED, _MOST_THROWN_OUT = 6, 20


def _row(page: Page, label: str, text: str, tone: str = "dim") -> None:
    if text:
        page.item(1, f"{label:<9}", text, tone)


def _paths(paths: Sequence[str]) -> str:
    return listing(list(paths), _MOST_LISTED)


def _contract(page: Page, task: Task, outputs: Sequence[Output] = ()) -> None:
    page.heading(f"Task {task.id}", task.goal)
    _row(page, "Session", task.session or "")
    _row(page, "Rests on", _paths(task.inputs))
    _row(
        page,
        "Promises",
        _paths([f"{output.path} ({output.state})" for output in outputs] or task.outputs),
    )
    where = f" (in {task.folder}/)" * (task.folder != ".")
    _row(page, "Proof", f"{task.proof}{where}" if task.proof else "")


def write_started(page: Page, started: "Started") -> None:
    """Write a new task's contract, and the corrections that may bear on it."""
    _contract(page, started.task)
    for warning in started.warnings:
        _row(page, "Note", warning, "warn")
    if started.corrections:
        page.heading("Past corrections that may bear on it")
    for hit in started.corrections:
        page.item(1, "-", f"{excerpt(hit.text, 300).lstrip('-* ')} ({hit.path}:{hit.line})")
    page.gap()
    page.paragraph('Then: `soulkeep task review`, and `soulkeep task finish -m "SUMMARY"`.', "dim")


def write_status(page: Page, status: "TaskOverview") -> None:
    """Write each open task, with its work and its review so far."""
    if not status.tasks:
        page.paragraph("No task is open" + ", and the policy requires one" * status.required + ".")
        page.paragraph(HOW_TO_START, "dim")
    if status.changed_without_task:
        page.paragraph(f"Changed with no task open: {_paths(status.changed_without_task)}", "warn")
    for review, outputs, work in status.tasks:
        _contract(page, review.task, outputs)
        _row(page, "Changed", _paths(work.paths))
        _row(page, "Review", ", ".join(review.reviewers) or "none yet")
        _row(page, "Failed", review.task.failed or "", "bad")
        _write_issues(page, review.issues)


def briefs_text(briefs: Sequence["Brief"]) -> str:
    """Return the reviewers' briefs, unwrapped and unescaped: a reviewer must quote exact lines."""
    page = MarkdownPage(for_agent=True)
    for number, (persona, text) in enumerate(briefs, 1):
        page.markup(f"##### Brief {number} of {len(briefs)}: {{}}", persona.name)
        page.markup(text.removesuffix("\n"))
    page.markup(
        "##### Next\n\nGive each brief to a fresh sub-agent, or take them in turn yourself. Then "
        "pass the replies to\n`soulkeep task review --findings FILE` (`-` reads standard input)."
    )
    return str(page)


def write_review(page: Page, review: "Review") -> None:
    """Write what the reviewers found, and whether it blocks delivery."""
    heard = f"reviewed by {', '.join(review.reviewers)}" if review.reviewers else "not reviewed"
    page.heading(f"Task {review.task.id}", heard)
    if review.reviewers and not review.issues:
        page.paragraph("No finding stands.", indent=1)
    _write_issues(page, review.issues)
    if review.thrown_out:
        page.heading("Thrown out", count(len(review.thrown_out), "finding"))
    for reviewer, place, why in review.thrown_out[:_MOST_THROWN_OUT]:
        page.item(1, "-", f"{', '.join(filter(None, [reviewer, place])) or 'A reply'}: {why}")
    if review.failures:
        page.heading("No review from")
    for reviewer, why in review.failures:
        page.item(1, "-", f"{reviewer}: {why}", "bad")
    if blockers := [issue.id for issue in review.blockers]:
        page.gap()
        page.paragraph(f"Delivery is blocked by {listing(blockers, 10)}.", "bad")
        page.paragraph(f'Fix the quoted text, or run: soulkeep task answer {blockers[0]} "<why>"')


def _write_issues(page: Page, issues: Sequence[Issue]) -> None:
    for issue in issues:
        page.gap()
        quote = f'{"removed " * issue.remarks[0].removed}"{excerpt(issue.remarks[0].quote, 120)}"'
        label = f"{issue.id} {issue.state}"
        page.item(1, label, f"{issue.path}:{issue.line} {quote}", _TONES[issue.state])
        for remark in issue.remarks if issue.state != FIXED else ():
            page.item(2, f"{remark.reviewer}:", remark.issue, "dim")
        if issue.answer:
            page.item(2, "answer:", issue.answer, "dim")


def write_finished(page: Page, finished: "Finished") -> None:
    """Write whether a task was delivered, with the evidence."""
    task, audit, committed = finished.task, finished.audit, finished.committed
    page.heading(f"Task {task.id} is {'delivered' if committed else 'not delivered'}", task.goal)
    for problem in audit.problems:
        page.item(1, f"✗ {problem.kind}:", problem.message, "bad")
        page.item(2, "→", problem.hint, "dim")
    written = [output.path for output in finished.outputs if output.state == WRITTEN]
    passed = [f"read back {_paths(written)}"] * bool(written)
    hollow = committed and next(filter(None, (at.doubt for at in committed.receipts)), None)
    if task.proof and not finished.proof_failure and not hollow:
        passed.append(f"the proof exited 0: {excerpt(task.proof)}")
    for text in passed + audit.confirmed:
        page.item(1, "✓", text, "good")
    if not committed:
        page.gap()
        page.paragraph("Nothing was committed, and the task stays open.")
        return
    if hollow:
        page.item(1, "?", f"stated, not shown: {hollow}", "warn")
    if finished.unheld:
        page.item(1, "?", f"not committed anywhere: {_paths(finished.unheld)}", "warn")
    for statement in audit.own_statements[:_MOST_LISTED]:
        page.item(1, "?", f"the agent's own statement: {statement}", "warn", 2)
    if still_open := [issue.id for issue in finished.issues if issue.state == OPEN]:
        page.item(1, "?", f"raised by one reviewer and left open: {_paths(still_open)}", "warn")
    page.gap()
    page.paragraph(f"Committed {committed.id[:7]} {committed.subject}")
    _row(page, "Files", _paths(committed.paths))
    _row(page, "Left out", _paths(finished.left))


def commit_remarks(finished: "Finished") -> str:
    """Return what the hooks and git said about the task's commit."""
    if finished.refused:
        return "\n".join([refusal(finished.refused, Message("")), *_ways_on(finished)])
    if not (committed := finished.committed):
        return finished.git_said
    return commit_notes(committed.output, committed.verdict)


def _ways_on(finished: "Finished") -> Iterator[str]:
    """The findings' own hints are written for `git commit`."""
    task, refused = finished.task, finished.refused
    if any(finding.asks_for_disclosure for finding in refused):
        yield '`soulkeep task finish` takes such a line as --disclose "PATH: <why>".'
    if any(finding.harm is Harm.UNAPPROVED for finding in refused):
        yield "Finish again once your owner has approved it."
    if not task.proof and any(finding.rule == RECEIPT_INVALID.id for finding in refused):
        yield (
            "A task writes its own receipt. For a stronger one, abandon the task, and start "
            f'another with --resume {task.id} --proof "COMMAND".'
        )
    if any(finding.path and finding.path not in task.outputs for finding in refused):
        yield "For a file that is not the task's, add --without PATH."


def write_abandoned(page: Page, abandoned: "Abandoned") -> None:
    """Write that a task was abandoned, and what is left of it."""
    task = abandoned.task
    page.heading(f"Task {task.id} is abandoned", task.goal)
    _row(page, "Why", abandoned.why)
    _row(page, "Recorded", f"in commit {abandoned.committed.id[:7]}, which `soulkeep log` shows")
    _row(page, "On disk", _paths(abandoned.left) and f"{_paths(abandoned.left)}, not committed")
    if abandoned.copied:
        _row(page, "Copied", f"{count(len(abandoned.copied), 'file')}: `soulkeep restore --held`")
    page.gap()
    page.paragraph(f"To take the work up again, add --resume {task.id} to `task start`.", "dim")
