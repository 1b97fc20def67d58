"""`schedule`."""

import sys

import click

from soulkeep.cli import FINDINGS
from soulkeep.cli.options import json_option, open_workspace, workspace_option
from soulkeep.cli.output import print_json, text_page
from soulkeep.errors import with_full_stop
from soulkeep.harness import schedulers
from soulkeep.harness.dry_run import dry_run, safeguards
from soulkeep.harness.jobs import run_jobs, use_installed_path
from soulkeep.operations.setup.doctor import BROKEN, OK
from soulkeep.report.upkeep import write_jobs
from soulkeep.session.owner_command import AGENT_COMMAND
from soulkeep.session.schedule import JOBS, TICK_MINUTES, JobHistory
from soulkeep.text.safe import printable
from soulkeep.workspace.workspace import Workspace

_NO_AGENT = (
    "The letter, self-model, curation and lessons are asked for at the agent's next boot. To have "
    f'them written on time, name a command that reads a prompt: git config {AGENT_COMMAND} "..."'
)
_BARE = (
    "Jobs get this PATH, but no SSH agent or API key from this terminal. "
    "`soulkeep doctor` tries them that way."
)


@click.group("schedule")
def schedule_command() -> None:
    """Run saves, the cache, the letter and the weekly jobs on time.

    \b
    Examples:
      soulkeep schedule install
      soulkeep schedule install --with systemd --print
      soulkeep schedule run audit
    """


@schedule_command.command("install")
@click.option(
    "--with",
    "name",
    type=click.Choice(list(schedulers.SCHEDULERS)),
    help="By default, the first that this system has.",
)
@click.option("--sync", is_flag=True, help="Sync with the remote at each save.")
@click.option("--all", "everything", is_flag=True, help="Save files outside the workspace too.")
@click.option(
    "--print", "--dry-run", "preview", is_flag=True, help="Show the entry, and install nothing."
)
@workspace_option
def install_command(
    name: str | None, sync: bool, everything: bool, preview: bool, workspace: str | None
) -> None:
    """Add one entry to the scheduler. Your other jobs are untouched.

    \b
    Examples:
      soulkeep schedule install --sync
      soulkeep schedule install --with launchd --print
    """
    opened = open_workspace(workspace, agent=True)
    scheduler = schedulers.choose(opened, name)
    page = text_page()
    if preview:
        click.echo(scheduler.preview(), nl=False)
        page.paragraph("Nothing was installed. That entry runs whichever of these is due:")
    else:
        schedulers.install(opened, scheduler, sync, everything)
        if doubt := scheduler.doubt():
            page.paragraph(f"The entry is in {scheduler.name}, but {doubt}. Its jobs:", "warn")
        else:
            page.paragraph(f"{scheduler.name} now runs what is due, every {TICK_MINUTES} minutes:")
    write_jobs(page, JobHistory(opened))
    page.gap()
    if scheduler.advice:
        page.paragraph(scheduler.advice)
    if not opened.repository.config(AGENT_COMMAND):
        page.paragraph(_NO_AGENT)
    if not preview:
        page.paragraph(_BARE)
    click.echo(page, err=preview)


@schedule_command.command("list")
@json_option
@workspace_option
def list_command(as_json: bool, workspace: str | None) -> None:
    """Show each job and its last run. Exits 1 if one failed or is overdue.

    \b
    Example:
      soulkeep schedule list
    """
    opened = open_workspace(workspace, agent=True)
    job_history = JobHistory(opened)
    states = list(job_history.states())
    found = schedulers.installed(opened)
    names = [scheduler.name for scheduler in found]
    problem = found[0].problem() if found else None
    is_lost = bool(job_history.plan and not names)
    if as_json:
        jobs = [
            {
                "name": job.name,
                "when": job.rhythm,
                "last_run": last
                and job_history.local_time(last.time).isoformat(timespec="seconds"),
                "ok": last and last.ok,
                "note": last and last.note,
                "due": due and due.isoformat(timespec="seconds"),
                "overdue": late,
            }
            for job, last, due, late in states
        ]
        print_json({"scheduler": next(iter(names), None), "jobs": jobs})
    else:
        page = text_page()
        if problem:
            page.paragraph(f"Not running: {problem}. Run `soulkeep schedule install`.", "bad")
        elif names:
            page.paragraph(f"Installed in {names[0]}.")
        else:
            state = "The scheduler's entry is gone" if is_lost else "Not installed"
            page.paragraph(f"{state}. Run `soulkeep schedule install`.", "bad" * is_lost)
        write_jobs(page, job_history)
        click.echo(page)
    is_ailing = any(state.late or (state.last and not state.last.ok) for state in states)
    sys.exit(FINDINGS if is_ailing or is_lost or problem else 0)


@schedule_command.command("remove")
@workspace_option
def remove_command(workspace: str | None) -> None:
    """Take this workspace's entry out of the scheduler.

    \b
    Example:
      soulkeep schedule remove
    """
    names = schedulers.remove(open_workspace(workspace, agent=True))
    click.echo(f"Removed the entry from {' and '.join(names)}." if names else "None was installed.")


@schedule_command.command("run")
@click.argument("names", nargs=-1, metavar="[JOB]...", type=click.Choice(list(JOBS)))
@click.option("--quiet", is_flag=True, help="Print only failures.")
@click.option("--dry-run", "is_dry", is_flag=True, help="Only try filters, signing and the remote.")
@json_option
@workspace_option
def run_command(
    names: tuple[str, ...], quiet: bool, is_dry: bool, as_json: bool, workspace: str | None
) -> None:
    """Run the jobs that are due, or the named ones now. Exits 1 if one fails.

    The jobs are save, cache, letter, reflect, curate and audit.

    \b
    Examples:
      soulkeep schedule run
      soulkeep schedule run save audit
    """
    if is_dry and names:
        raise click.UsageError("--dry-run takes no JOB.")
    use_installed_path(open_workspace(workspace, agent=True))
    opened = open_workspace(workspace, agent=True)
    if is_dry:
        sys.exit(0 if _show_dry_run(opened, quiet, as_json) else FINDINGS)
    runs = []
    for run in run_jobs(opened, names):
        runs.append(run)
        if not as_json and not (quiet and run.ok):
            click.echo(printable(f"{run.job}: {'' if run.ok else 'failed: '}{run.note}"))
    if as_json:
        print_json({"runs": [{"job": run.job, "ok": run.ok, "note": run.note} for run in runs]})
    elif not runs and not quiet:
        click.echo("That job is running already." if names else "Nothing is due.")
    sys.exit(0 if all(run.ok for run in runs) else FINDINGS)


def _show_dry_run(opened: Workspace, quiet: bool, as_json: bool) -> bool:
    """Print what works and what does not. Returns whether nothing is broken."""
    checks = list(dry_run(opened))
    if as_json:
        rows = [check._asdict() for check in checks]
        print_json({"checks": rows, "safeguards": safeguards(opened.repository)})
    else:
        for _, status, detail, fix in checks:
            if not (quiet and status == OK):
                click.echo(printable(f"{status}: {with_full_stop(detail)} {fix}".strip()))
    return all(check.status != BROKEN for check in checks)
