"""What a server tells the pusher."""

from collections.abc import Iterator, Sequence

from soulkeep.history.timeline import Outcome
from soulkeep.keep.server.receiving import DELETES, MOVED_MEANWHILE, REWINDS, Ruling
from soulkeep.report.job_log import inert
from soulkeep.report.verification import by_commit, commit_lines, with_ways_to_settle
from soulkeep.text.safe import count, printable

_MOST_COMMITS = 20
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
    if any(one.rule == "approval-missing" for ruling in refused for one in ruling.blocking):
        yield "An owner on another machine can pull the commits from a branch that is not guarded:"
        yield "    git push REMOTE +HEAD:refs/heads/soulkeep/unapproved"
    for ruling in rulings:
        if ruling.tolerated and not refused:
            yield printable(
                f"soulkeep: backups on {ruling.branch} lost memory or log text "
                f"({count(len(ruling.tolerated), 'open error')}). That stops no push, since "
                "history has it; `soulkeep verify` shows where."
            )


def _refusal(ruling: Ruling) -> Iterator[str]:
    branch, timeline = printable(ruling.branch), ruling.timeline
    if ruling.fault or timeline is None:
        yield "soulkeep: push refused: " + _FAULTS[ruling.fault or ""].format(branch=branch)
        return
    trusted = timeline.reader.trusted
    errors = count(len(ruling.blocking), "open error")
    policy = f", by the policy of {trusted[:7]}" if trusted else ""
    yield f"soulkeep: push refused: {branch} would get {errors}{policy}."
    yield ""
    outcomes = with_ways_to_settle(timeline, list(map(Outcome, ruling.blocking)))
    commits = by_commit(one.finding for one in outcomes)
    for commit, findings in list(commits.items())[:_MOST_COMMITS]:
        yield from commit_lines(timeline.records[commit], findings)
    if (rest := len(commits) - _MOST_COMMITS) > 0:
        revisions = f"{trusted[:10]}..{timeline.tip[:10]}" if trusted else timeline.tip[:10]
        yield f"… and {count(rest, 'more commit')}: `soulkeep verify --all {revisions}`."
        yield ""
