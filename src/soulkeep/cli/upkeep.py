"""`audit` and `curate`."""

import sys
from contextlib import suppress

import click

from soulkeep.api.json_reports import curation_json
from soulkeep.cli import FINDINGS
from soulkeep.cli.options import json_option, open_workspace, workspace_option
from soulkeep.cli.output import print_json, progress, text_page
from soulkeep.insight.archive import archive_logs
from soulkeep.insight.audit import Week, audit, keep_audit
from soulkeep.insight.curation import answer_both_hold, curation, mark_revisited
from soulkeep.report.upkeep import audit_text, write_archived, write_curation
from soulkeep.session.pending_requests import clear_request
from soulkeep.text.safe import count, printable
from soulkeep.workspace.roles import WEEKLY_AUDIT
from soulkeep.workspace.workspace import Workspace

_ARCHIVE_DAYS = 30


@click.command("audit")
@click.option("--dry-run", is_flag=True, help=f"Print it, and leave {WEEKLY_AUDIT} as it is.")
@json_option
@workspace_option
def audit_command(dry_run: bool, as_json: bool, workspace: str | None) -> None:
    """Write the weekly audit from evidence, and ask for its lessons.

    What broke in the last seven days and why, what worked, what to improve, and whether the
    system is more or less reliable than the week before.

    \b
    Examples:
      soulkeep audit
      soulkeep audit --dry-run --json
    """
    opened = open_workspace(workspace, agent=True)
    found = audit(opened, progress)
    text = audit_text(found)
    if not dry_run:
        keep_audit(opened, text)
        clear_request(opened, "audit")
    if as_json:
        fields = {
            "workspace": found.workspace,
            "path": None if dry_run else opened.path(WEEKLY_AUDIT),
            "trend": found.trend,
            "week": _week_json(found.week),
            "week_before": _week_json(found.week_before),
            "proposals": [suggestion._asdict() for suggestion in found.proposals],
            "probes": [draft._asdict() for draft in found.probes],
            "text": text,
        }
        print_json(fields)
        return
    click.echo(text, nl=False)
    if not dry_run:
        click.echo(f"Wrote {printable(opened.path(WEEKLY_AUDIT))}.", err=True)


def _week_json(week: Week) -> dict[str, object]:
    incidents = [
        {"date": day, "kind": kind, "what": what, "reason": why, "outcome": outcome, "commit": at}
        | {"correction": correction_id}
        for day, kind, what, why, outcome, at, correction_id in week.incidents
    ]
    return {**week._asdict(), "incidents": incidents}


@click.command("curate")
@click.option("--all", "full", is_flag=True, help="List everything, however long.")
@click.option(
    "--revisited", multiple=True, metavar="FILE", help="FILE was read and needs no change."
)
@click.option(
    "--both-hold", multiple=True, metavar="ID", help="Both facts of this pair are true. Commits."
)
@click.option("--archive", is_flag=True, help="Move old daily logs to memory/archive/, and commit.")
@click.option(
    "--older-than",
    "days",
    type=click.IntRange(1, 36_500),
    metavar="DAYS",
    help=f"Which logs --archive moves.  [default: {_ARCHIVE_DAYS}]",
)
@click.option("--dry-run", is_flag=True, help="Say what --archive would move.")
@json_option
@workspace_option
def curate_command(
    full: bool,
    revisited: tuple[str, ...],
    both_hold: tuple[str, ...],
    archive: bool,
    days: int | None,
    dry_run: bool,
    as_json: bool,
    workspace: str | None,
) -> None:
    """List what long-term memory lacks, and what it should drop.

    Facts that contradict, the week's lessons and decisions that are not in it yet, duplicates,
    stale entries, junk, pointers to nothing, misdated logs, files overdue for a revisit, and
    tasks that have crept into the soul. The editing is left to you.

    \b
    Examples:
      soulkeep curate
      soulkeep curate --both-hold 3fa94c0e17b2
      soulkeep curate --revisited USER.md
      soulkeep curate --archive --older-than 60
    """
    if (days or dry_run) and not archive:
        raise click.UsageError("--older-than and --dry-run go with --archive.")
    opened = open_workspace(workspace, agent=True)
    if revisited:
        mark_revisited(opened, revisited)
    if both_hold:
        answer_both_hold(opened, both_hold)
        click.echo(f"Both facts of {count(len({*both_hold}), 'pair')} stay.", err=True)
    if archive:
        _archive(opened, days or _ARCHIVE_DAYS, dry_run, as_json)
        return
    found = curation(opened, progress)
    with suppress(OSError):
        clear_request(opened, "curate")
    if as_json:
        print_json({"workspace": opened.folder, **curation_json(found)})
    else:
        write_curation(page := text_page(), found, full)
        click.echo(page)


def _archive(workspace: Workspace, days: int, dry_run: bool, as_json: bool) -> None:
    archived = archive_logs(workspace, days, dry_run)
    saved = archived.saved
    if as_json:
        fields = {
            "moved": archived.moved,
            "left": archived.left,
            "relinked": archived.relinked,
            "commit": saved and saved.commit,
        }
        print_json({**fields, "held": list(saved.held) if saved else []})
    else:
        write_archived(page := text_page(), archived, days, dry_run)
        click.echo(page)
    sys.exit(FINDINGS if saved and saved.held else 0)
