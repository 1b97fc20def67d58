"""What a server tells the pusher."""

import shlex
from collections.abc import Iterator, Sequence

from soulkeep.history.timeline import Outcome
from soulkeep.operations.server.receiving import DELETES, MOVED_MEANWHILE, REWINDS, Ruling
from soulkeep.report.findings import inert
from soulkeep.report.verify import by_commit, commit_lines, with_ways_to_settle
from soulkeep.rules.model import Harm
from soulkeep.text.safe import count, printable

_MOST_COMMITS = 20
_SIDE_BRANCH = "soulkeep/unapproved"
_FAULTS = {
    DELETES: "{branch} is guarded, and cannot be deleted.",
    REWINDS: "it would drop commits that {branch} has here. Fetch and merge them, then push again. "
    "To undo a commit, add one with `git revert`.",
    MOVED_MEANWHILE: "{branch} moved meanwhile. Fetch and merge it, then push again.",
}


def ruling_lines(rulings: Sequence[Ruling]) -> Iterator[str]:
    refused = [ruling for ruling in rulings if ruling.refuses]
    for ruling in refused:
        yield from map(inert, _refusal(ruling))
    if any(ruling.blocking for ruling in refused):
        yield "Nothing was stored. Repair or settle each error in your clone, then push again."
    if any(finding.harm is Harm.UNAPPROVED for ruling in refused for finding in ruling.blocking):
        yield "An owner on another machine can pull the commits from a branch that is not guarded:"
        yield f"    git push REMOTE +HEAD:refs/heads/{_SIDE_BRANCH}"
    for ruling in refused:
        if ruling.below_floor:
            yield from _way_to_lower(ruling)
    for ruling in rulings:
        if ruling.leaves_floor and not refused:
            yield printable(
                f"soulkeep: where the new policy of {ruling.branch} asks less than this server's "
                "floor, the floor holds until its owner runs `soulkeep init --server` there."
            )
        if ruling.tolerated and not refused:
            yield printable(
                f"soulkeep: backups on {ruling.branch} lost memory or log text "
                f"({count(len(ruling.tolerated), 'open error')}). That stops no push, since "
                "history has it; `soulkeep verify` shows where."
            )


def _way_to_lower(ruling: Ruling) -> Iterator[str]:
    branch = printable(shlex.quote(f"{_SIDE_BRANCH}:{ruling.branch}"))
    yield "The pushed policy asks less than this server's floor, which a disclosure cannot lower."
    yield "If the server's owner agrees to these commits and their policy, push them aside:"
    yield f"    git push REMOTE +HEAD:refs/heads/{_SIDE_BRANCH}"
    yield "The owner then runs, in the server's repository:"
    yield f"    git fetch . {branch} && soulkeep init --server"


def _refusal(ruling: Ruling) -> Iterator[str]:
    branch, timeline = printable(ruling.branch), ruling.timeline
    if ruling.fault or timeline is None:
        yield "soulkeep: push refused: " + _FAULTS[ruling.fault or ""].format(branch=branch)
        return
    trusted = timeline.workspace.trusted
    errors = count(len(ruling.blocking), "open error")
    policy = f", by the policy of {trusted[:7]}" if trusted else ""
    if ruling.below_floor and ruling.floor:
        policy = f", by this server's floor ({ruling.floor.name})"
    yield f"soulkeep: push refused: {branch} would get {errors}{policy}."
    yield ""
    outcomes = with_ways_to_settle(timeline, list(map(Outcome, ruling.blocking)))
    commits = by_commit(outcome.finding for outcome in outcomes)
    for commit, findings in list(commits.items())[:_MOST_COMMITS]:
        yield from commit_lines(timeline.records[commit], findings)
    if (rest := len(commits) - _MOST_COMMITS) > 0:
        revisions = f"{trusted[:10]}..{timeline.tip[:10]}" if trusted else timeline.tip[:10]
        yield f"… and {count(rest, 'more commit')}: `soulkeep verify --all {revisions}`."
        yield ""
