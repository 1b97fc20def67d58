"""What `sync` prints."""

import shlex
from collections.abc import Iterator, Sequence

from soulkeep.git.remote import PushRejectedError
from soulkeep.operations.sync.conflicts import CONFLICTS_FOLDER, ConflictRecord
from soulkeep.operations.sync.run import Synced
from soulkeep.report.findings import MOST_FINDINGS, Paint, finding_lines
from soulkeep.report.save import saved_lines
from soulkeep.report.verify import by_commit, way_to_settle
from soulkeep.rules.model import Finding, Harm
from soulkeep.text.safe import count, excerpt, listing, printable


def conflict_text(record: ConflictRecord) -> str:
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


def _incoming_lines(findings: Sequence[Finding], paint: Paint) -> Iterator[str]:
    for commit, own in list(by_commit(findings).items())[:MOST_FINDINGS]:
        waiting = {finding.path: finding for finding in own if finding.harm is Harm.UNAPPROVED}
        own = [
            finding.with_hint(way_to_settle(waiting.get(finding.path, finding))) for finding in own
        ]
        yield paint(f"Commit {commit[:7]}", "strong")
        yield from (f"  {line}".rstrip() for line in finding_lines(own[:MOST_FINDINGS], paint))


def _blocking_lines(blocking: Sequence[Finding], paint: Paint) -> Iterator[str]:
    if blocking[0].commit is None:
        paths = listing(sorted({finding.path or "" for finding in blocking}))
        yield printable(f"Merging would leave text in {paths} that no owner approved.")
        yield "Run `git pull --no-rebase`, resolve any conflict and commit. Then sync again."
        return
    yield from _incoming_lines(blocking, paint)
    if any(finding.harm is Harm.UNAPPROVED for finding in blocking):
        yield "To approve or restore it on this machine, run `git pull --no-rebase` first."
    else:
        yield "Settle it on either machine, or repair it where it was made. Then sync again."


def synced_lines(synced: Synced, paint: Paint) -> Iterator[str]:
    saved = synced.saved
    if saved.commit or saved.held or saved.skipped or saved.newly_ignored or saved.not_repaired:
        yield from saved_lines(saved, paint)
    name = printable(synced.upstream.name) if synced.upstream else ""
    if synced.left_open:
        yield paint("These came in with errors that are still open:", "warn")
        yield from _incoming_lines(synced.left_open, paint)
    for record in synced.conflicts[:MOST_FINDINGS]:
        yield printable(f"Conflict: {conflict_text(record)}.")
    if (more := len(synced.conflicts) - MOST_FINDINGS) > 0:
        yield f"And {count(more, 'more conflict')}."
    if synced.conflicts:
        yield f"Edit as you see fit, then delete the records in {CONFLICTS_FOLDER}/."
    if kept := synced.ignoring.still_ignored:
        yield printable(
            f"An incoming commit stops ignoring {listing(kept)}. What is there stays private "
            "on this machine, until you take its line out of .git/info/exclude."
        )
    if tracked := synced.ignoring.now_tracked:
        yield printable(
            f"Another machine tracks {listing(tracked)}, which git ignored here. "
            "What you write there from now on is shared."
        )
    if synced.blocking:
        yield paint(f"Nothing from {name} was applied, and nothing was pushed:", "bad") + "\n"
        yield from _blocking_lines(synced.blocking, paint)
    if isinstance(synced.failure, PushRejectedError) and synced.failure.said:
        yield paint(f"{name} answered:", "bad")
        yield from (f"  {printable(line)}".rstrip() for line in synced.failure.said)
    if synced.proposals:
        names = listing([proposal.name for proposal in synced.proposals])
        yield printable(f"Waiting for an owner's `soulkeep approve`: {names}.")
    for proposal in synced.proposals:
        if proposal.unsent:
            yield printable(f"{proposal.name} was not pushed: {proposal.unsent}")
    moved = [
        f"{verb} {count(number, 'commit')}"
        for verb, number in (("received", synced.received), ("sent", synced.sent))
        if number
    ]
    if name and not (synced.blocking or synced.secrets or synced.failure):
        yield paint(f"In step with {name}{': ' * bool(moved)}{', '.join(moved)}.", "good")
    elif moved:
        yield f"{name}: {', '.join(moved)}."
