"""What a server tells the pusher."""

import shlex
from collections.abc import Sequence

from soulkeep.history.timeline import Outcome
from soulkeep.operations.server.receiving import DELETES, MOVED_MEANWHILE, REWINDS, Ruling
from soulkeep.report.page import Page
from soulkeep.report.verify import by_commit, with_ways_to_settle, write_commit_findings
from soulkeep.rules.model import Harm
from soulkeep.text.safe import count

_MOST_COMMITS = 20
_SIDE_BRANCH = "soulkeep/unapproved"
_FAULTS = {
    DELETES: "{branch} is guarded, and cannot be deleted.",
    REWINDS: "it would drop commits that {branch} has here. Fetch and merge them, then push again. "
    "To undo a commit, add one with `git revert`.",
    MOVED_MEANWHILE: "{branch} moved meanwhile. Fetch and merge it, then push again.",
}


def write_rulings(page: Page, rulings: Sequence[Ruling]) -> None:
    """Write why a push is refused, or what to know about one that is not."""
    refused = [ruling for ruling in rulings if ruling.refuses]
    for ruling in refused:
        _write_refusal(page, ruling)
    if any(ruling.blocking for ruling in refused):
        page.line("Nothing was stored. Repair or settle each error in your clone, then push again.")
    if any(finding.harm is Harm.UNAPPROVED for ruling in refused for finding in ruling.blocking):
        page.line(
            "An owner on another machine can pull the commits from a branch that is not guarded:"
        )
        page.line(f"    git push REMOTE +HEAD:refs/heads/{_SIDE_BRANCH}")
    for ruling in refused:
        if ruling.below_floor:
            _write_way_to_lower(page, ruling)
    for ruling in rulings:
        if ruling.leaves_floor and not refused:
            page.line(
                f"soulkeep: where the new policy of {ruling.branch} asks less than this server's "
                "floor, the floor holds until its owner runs `soulkeep init --server` there."
            )
        if ruling.tolerated and not refused:
            page.line(
                f"soulkeep: backups on {ruling.branch} lost memory or log text "
                f"({count(len(ruling.tolerated), 'open error')}). That stops no push, since "
                "history has it; `soulkeep verify` shows where."
            )


def _write_way_to_lower(page: Page, ruling: Ruling) -> None:
    branch = shlex.quote(f"{_SIDE_BRANCH}:{ruling.branch}")
    page.line(
        "The pushed policy asks less than this server's floor, which a disclosure cannot lower."
    )
    page.line("If the server's owner agrees to these commits and their policy, push them aside:")
    page.line(f"    git push REMOTE +HEAD:refs/heads/{_SIDE_BRANCH}")
    page.line("The owner then runs, in the server's repository:")
    page.line(f"    git fetch . {branch} && soulkeep init --server")


def _write_refusal(page: Page, ruling: Ruling) -> None:
    branch, timeline = ruling.branch, ruling.timeline
    if ruling.fault or timeline is None:
        page.line("soulkeep: push refused: " + _FAULTS[ruling.fault or ""].format(branch=branch))
        return
    trusted = timeline.workspace.trusted
    errors = count(len(ruling.blocking), "open error")
    policy = f", by the policy of {trusted[:7]}" if trusted else ""
    if ruling.below_floor and ruling.floor:
        policy = f", by this server's floor ({ruling.floor.name})"
    page.line(f"soulkeep: push refused: {branch} would get {errors}{policy}.")
    page.gap()
    outcomes = with_ways_to_settle(timeline, list(map(Outcome, ruling.blocking)))
    commits = by_commit(outcome.finding for outcome in outcomes)
    for commit, findings in list(commits.items())[:_MOST_COMMITS]:
        write_commit_findings(page, timeline.records[commit], findings)
    if (rest := len(commits) - _MOST_COMMITS) > 0:
        revisions = f"{trusted[:10]}..{timeline.tip[:10]}" if trusted else timeline.tip[:10]
        page.line(f"… and {count(rest, 'more commit')}: `soulkeep verify --all {revisions}`.")
        page.gap()
