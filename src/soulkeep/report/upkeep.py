"""What `curate` and `schedule` print."""

from collections.abc import Sequence

from soulkeep.insight.archive import Archived
from soulkeep.insight.curation import Curation, CurationItem
from soulkeep.report.page import Page
from soulkeep.session.schedule import JobHistory
from soulkeep.text.safe import count, excerpt

_MOST_LISTED = 25


def write_curation(page: Page, curation: Curation, full: bool = False) -> None:
    sections = (
        (
            "This week's lessons and decisions, not yet in long-term memory",
            curation.to_keep,
            "Add to MEMORY.md those that will still matter in a month, a line each.",
        ),
        ("Duplicates", curation.duplicates, "Keep the better wording, and delete the other."),
        ("Stale entries", curation.stale, "Bring each up to date, or delete it."),
        (
            "Overdue for a revisit",
            curation.revisit,
            "Read each again; `soulkeep interview` has questions. If it needs no change, run "
            "`soulkeep curate --revisited FILE`.",
        ),
        (
            "Tasks in the soul",
            curation.soul_tasks,
            "A soul says who you are. Move these to `soulkeep pending`, with a disclosure.",
        ),
    )
    for title, items, advice in sections:
        if items:
            page.heading(title, f"{len(items):,}")
            _write_items(page, items, full)
            page.paragraph(advice, "dim", indent=1)
    if not any(curation):
        page.paragraph("Nothing to curate: long-term memory is up to date and tidy.", "good")


def _write_items(page: Page, items: Sequence[CurationItem], full: bool) -> None:
    for item in items if full else items[-_MOST_LISTED:]:
        source = f"{item.path}#L{item.line}" if item.line else item.path
        page.item(1, source, item.note or item.kind, "strong")
        if item.text:
            page.paragraph(excerpt(item.text, 400), indent=2)
    if not full and len(items) > _MOST_LISTED:
        page.paragraph(f"… and {len(items) - _MOST_LISTED:,} more; --all lists them.", "dim", 1)


def write_archived(page: Page, archived: Archived, days: int, dry_run: bool) -> None:
    commit = archived.saved and archived.saved.commit
    if archived.moved:
        folders = sorted({path.rpartition("/")[0] + "/" for path in archived.moved.values()})
        logs = count(len(archived.moved), "daily log")
        committed = f", in commit {commit[:7]}" if commit else ""
        verb = "Would move" if dry_run else "Moved"
        page.paragraph(f"{verb} {logs} to {', '.join(folders)}{committed}.")
    elif not archived.left:
        page.paragraph(f"No daily log is more than {count(days, 'day')} old.")
    for path in archived.relinked:
        page.item(1, path, "its links follow the move")
    for path, reason in archived.left.items():
        page.item(1, path, f"stays: {reason}", "warn")
    for path in archived.saved.held if archived.saved else ():
        page.item(1, path, "is not committed; `soulkeep save` says why", "bad")


def write_jobs(page: Page, job_history: JobHistory) -> None:
    for job, last, due, late in job_history.states():
        if late and due:
            state, tone = f"overdue since {due:%a %d %b %H:%M}", "bad"
        elif last:
            when = f"{job_history.moment(last.time):%a %d %b %H:%M}"
            state = f"{'ran' if last.ok else 'FAILED'} {when}: {last.note}"
            tone = "good" if last.ok else "bad"
        else:
            state, tone = f"first due {due:%a %d %b %H:%M}" if due else "", ""
        page.item(1, f"{job.name:<8}", f"{job.rhythm:<18} {state}".rstrip(), tone)
