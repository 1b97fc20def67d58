"""`restore`: bring back what was damaged or lost."""

import sys

import click

from soulkeep.api.results import held_json, restoration_json
from soulkeep.cli.common import FINDINGS, json_option, print_json, text_page, workspace_option
from soulkeep.cli.places import chosen_workspace, from_top
from soulkeep.cli.progress import progress
from soulkeep.errors import SoulkeepError
from soulkeep.git.faults import require_sound
from soulkeep.git.repository import Repository
from soulkeep.health.restore_damage import RestoreRequest
from soulkeep.operations.restore.replacing import held_files, kept_outside_git, recover_held
from soulkeep.operations.restore.run import restore
from soulkeep.report.restore import write_held, write_restoration


@click.command("restore")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--to", metavar="REV|DATE", help="Go back to this commit, or the end of this day.")
@click.option("--identity", is_flag=True, help="Only soul and conduct files; memory stays.")
@click.option("--section", metavar="HEADING", help="Only this section, even one that is gone.")
@click.option("--held", is_flag=True, help="List held content, or recover that of PATH.")
@click.option("--dry-run", is_flag=True, help="Show what would be done, and write nothing.")
@json_option
@workspace_option
def restore_command(
    paths: tuple[str, ...],
    to: str | None,
    identity: bool,
    section: str | None,
    held: bool,
    dry_run: bool,
    as_json: bool,
    workspace: str | None,
) -> None:
    """Bring back damaged or lost files, and keep what is newer.

    By default, each damaged file's last good version, whether or not the damage was committed. It
    adds a commit, and keeps whatever it replaces. Exits 1 if something could not be restored.

    \b
    Examples:
      soulkeep restore --dry-run
      soulkeep restore --identity --to 2026-03-02
      soulkeep restore SOUL.md --section Boundaries
      soulkeep restore --held MEMORY.md
    """
    if "" in paths or any(text is not None and not text.strip() for text in (to, section)):
        raise SoulkeepError("a path, --to or --section is empty")
    if held and (identity or section):
        raise SoulkeepError("--held recovers whole files", "Leave out --identity and --section.")
    if held and to and not paths:
        raise SoulkeepError("--held --to needs the PATH to recover")
    repository = Repository()
    repository.require_work_tree()
    wanted = [from_top(repository, path) for path in paths]
    if held:
        require_sound(repository)
    if held and not wanted:
        _list_held(repository, as_json)
        return
    if held:
        result = recover_held(repository, wanted, to, dry_run)
    else:
        request = RestoreRequest(
            wanted, to, identity, section, chosen_workspace(repository, workspace)
        )
        result = restore(repository, request, dry_run, progress)
    if as_json:
        print_json(restoration_json(result, dry_run))
    else:
        write_restoration(page := text_page(), result, dry_run, held)
        click.echo(page)
    if result.obstacles:
        sys.exit(FINDINGS)


def _list_held(repository: Repository, as_json: bool) -> None:
    files, outside = held_files(repository), kept_outside_git(repository)
    if as_json:
        print_json(held_json(files, outside))
    else:
        write_held(page := text_page(), files, outside)
        click.echo(page)
