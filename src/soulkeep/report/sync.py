"""What `sync` prints."""

import shlex
from collections.abc import Sequence

from soulkeep.errors import with_full_stop
from soulkeep.git.remote import PushRejectedError
from soulkeep.operations.conflicts import CONFLICTS_FOLDER, ConflictRecord
from soulkeep.operations.sync.run import Synced
from soulkeep.report.findings import MOST_FINDINGS, write_findings
from soulkeep.report.page import Page
from soulkeep.report.save import write_saved
from soulkeep.report.verify import by_commit, way_to_settle
from soulkeep.rules.model import Finding, Harm
from soulkeep.text.safe import count, excerpt, listing


def conflict_text(record: ConflictRecord) -> str:
    """Describe in one sentence how a merge conflict was resolved."""
    if not (record.where or record.kept or record.other):
        if record.both_kept:
            return f"{record.path} was edited on one side and deleted on the other; the edit stays"
        see = "git show " + shlex.quote(f"{record.other_commit[:7]}:{record.path}")
        return f"{record.path} could not be merged; `{see}` prints the other version"
    kept, other = (
        f'"{excerpt(text, 100)}"' if text else "its removal" for text in (record.kept, record.other)
    )
    if record.both_kept:
        return f"{record.path}: {kept} met {other}; no text was dropped"
    return f"{record.path}: kept {kept}, and parked {other}"


def _write_incoming(page: Page, findings: Sequence[Finding]) -> None:
    for commit, own in list(by_commit(findings).items())[:MOST_FINDINGS]:
        waiting = {finding.path: finding for finding in own if finding.harm is Harm.UNAPPROVED}
        own = [
            finding.with_hint(way_to_settle(waiting.get(finding.path, finding))) for finding in own
        ]
        page.line(f"Commit {commit[:7]}", "strong")
        write_findings(page, own[:MOST_FINDINGS], indent=1)


def _write_blocking(page: Page, blocking: Sequence[Finding]) -> None:
    if blocking[0].commit is None:
        paths = listing(sorted({finding.path or "" for finding in blocking}))
        page.line(f"Merging would leave text in {paths} that no owner approved.")
        page.line("Run `git pull --no-rebase`, resolve any conflict and commit. Then sync again.")
        return
    _write_incoming(page, blocking)
    if any(finding.harm is Harm.UNAPPROVED for finding in blocking):
        page.line("To approve or restore it on this machine, run `git pull --no-rebase` first.")
    else:
        page.line("Settle it on either machine, or repair it where it was made. Then sync again.")


def write_synced(page: Page, synced: Synced) -> None:
    """Write what `sync` saved, received and sent, and what stopped it."""
    saved = synced.saved
    left_out = saved.held or saved.skipped or saved.newly_ignored or saved.gaps
    if saved.commit or left_out or saved.not_repaired:
        write_saved(page, saved)
    name = synced.upstream.name if synced.upstream else ""
    if synced.left_open:
        page.line("These came in with errors that are still open:", "warn")
        _write_incoming(page, synced.left_open)
    for record in synced.conflicts[:MOST_FINDINGS]:
        page.line(f"Conflict: {with_full_stop(conflict_text(record))}")
    if (more := len(synced.conflicts) - MOST_FINDINGS) > 0:
        page.line(f"And {count(more, 'more conflict')}.")
    if synced.conflicts:
        page.line(f"Edit as you see fit, then delete the records in {CONFLICTS_FOLDER}/.")
    if kept := synced.ignoring.still_ignored:
        page.line(
            f"An incoming commit stops ignoring {listing(kept)}. What is there stays private "
            "on this machine, until you take its line out of .git/info/exclude."
        )
    if tracked := synced.ignoring.now_tracked:
        page.line(
            f"Another machine tracks {listing(tracked)}, which git ignored here. "
            "What you write there from now on is shared."
        )
    if synced.blocking:
        page.line(f"Nothing from {name} was applied, and nothing was pushed:", "bad")
        page.gap()
        _write_blocking(page, synced.blocking)
    if isinstance(synced.failure, PushRejectedError) and synced.failure.said:
        page.line(f"{name} answered:", "bad")
        for line in synced.failure.said:
            page.line(line.rstrip(), indent=1)
    if synced.proposals:
        names = listing([proposal.name for proposal in synced.proposals])
        page.line(f"Waiting for an owner's `soulkeep approve`: {names}.")
    for proposal in synced.proposals:
        if proposal.unsent:
            page.line(f"{proposal.name} was not pushed: {proposal.unsent}")
    moved = [
        f"{verb} {count(number, 'commit')}"
        for verb, number in (("received", synced.received), ("sent", synced.sent))
        if number
    ]
    if name and not (synced.blocking or synced.secrets or synced.failure):
        what = "What is saved is in step" if saved.gaps else "In step"
        page.line(f"{what} with {name}{': ' * bool(moved)}{', '.join(moved)}.", "good")
    elif moved:
        page.line(f"{name}: {', '.join(moved)}.")
