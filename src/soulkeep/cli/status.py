"""`status`."""

import sys

import click

from soulkeep.cli.common import FINDINGS, json_option, print_json, text_page, workspace_option
from soulkeep.cli.places import chosen_workspace
from soulkeep.cli.progress import progress
from soulkeep.git.faults import require_sound
from soulkeep.git.history import resolve_range
from soulkeep.git.repository import Repository
from soulkeep.history.replay import replay_for_report
from soulkeep.insight.status import status_of
from soulkeep.report.status import write_status


@click.command("status")
@json_option
@workspace_option
def status_command(as_json: bool, workspace: str | None) -> None:
    """Show the score, and all that needs your attention.

    That is unsaved work, damage, unread changes and the state of the remote. Exits 1 if something
    is held back, damaged, open or in conflict, or the hooks are down.

    \b
    Examples:
      soulkeep status
      soulkeep status --workspace agents/ops --json
    """
    repository = Repository()
    repository.require_work_tree()
    fault = require_sound(repository)
    tip, _ = resolve_range(repository, None)
    folder = chosen_workspace(repository, workspace)
    status = status_of(replay_for_report(repository, tip, folder, progress), fault)
    if as_json:
        from soulkeep.api.results import status_json

        print_json(status_json(status))
    else:
        write_status(page := text_page(), status)
        click.echo(page)
    sys.exit(FINDINGS if status.needs_action else 0)
