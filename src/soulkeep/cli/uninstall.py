"""`uninstall`."""

import sys

import click

from soulkeep.cli.common import (
    FINDINGS,
)
from soulkeep.cli.connect import disconnect_everything
from soulkeep.git.repository import Repository
from soulkeep.keep.guarded_branches import is_bare
from soulkeep.keep.uninstall import require_removable_policy, uninstall
from soulkeep.workspace.policy import POLICY_PATH


@click.command("uninstall")
@click.option("--purge", is_flag=True, help=f"Also commit the removal of {POLICY_PATH}.")
def uninstall_command(purge: bool) -> None:
    """Take the hooks out, and put earlier ones back.

    Clients are disconnected, and the schedule is removed. The agent's files, the history and the
    ignore rules for credentials stay.

    \b
    Examples:
      soulkeep uninstall
      soulkeep uninstall --purge
    """
    repository = Repository()
    if purge:
        require_removable_policy(repository)
    is_complete = repository.top is None or disconnect_everything(repository)
    had_hooks, purged = uninstall(repository, purge)
    click.echo("Removed soulkeep's hooks and caches." if had_hooks else "No hooks were installed.")
    if purged:
        click.echo(f"Committed the removal of {POLICY_PATH}.")
    elif not purge and not is_bare(repository):
        click.echo(f"{POLICY_PATH} stays, for other clones; --purge removes it too.")
    sys.exit(0 if is_complete else FINDINGS)
