"""`uninstall`."""

import sys
from functools import partial

import click

from soulkeep.cli.common import (
    FINDINGS,
)
from soulkeep.cli.disconnect import disconnect_and_say
from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.harness import schedulers
from soulkeep.harness.connection.connect import (
    connections,
)
from soulkeep.operations.setup.survey import Survey
from soulkeep.operations.setup.uninstall import require_removable_policy, uninstall
from soulkeep.session.schedule import JobHistory
from soulkeep.text.safe import printable
from soulkeep.workspace.policy import POLICY_PATH
from soulkeep.workspace.policy_store import PolicyStore
from soulkeep.workspace.workspace import Workspace, find_workspace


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
    is_complete = repository.top is None or _disconnect_everything(repository)
    had_hooks, purged = uninstall(repository, purge)
    click.echo("Removed soulkeep's hooks and caches." if had_hooks else "No hooks were installed.")
    if purged:
        click.echo(f"Committed the removal of {POLICY_PATH}.")
    elif not purge and not repository.is_bare():
        click.echo(f"{POLICY_PATH} stays, for other clones; --purge removes it too.")
    sys.exit(0 if is_complete else FINDINGS)


def _disconnect_everything(repository: Repository) -> bool:
    """Clients and schedulers. False if one is left, which stops no other."""
    policy = PolicyStore(repository).committed()
    homes = [
        find_workspace(repository, workspace) for workspace in Survey(repository, policy).workspaces
    ]
    steps = [
        (partial(disconnect_and_say, repository, connection), f"disconnect {connection.client}")
        for connection in connections(repository)
    ]
    steps += [
        (partial(_unschedule, workspace), "schedule remove")
        for workspace in homes
        if JobHistory(workspace).plan
    ]
    is_complete = True
    for step, command in steps:
        try:
            step()
        except (SoulkeepError, OSError) as error:
            click.echo(printable(f"Still to do: `soulkeep {command}`, which failed: {error}."))
            is_complete = False
    return is_complete


def _unschedule(workspace: Workspace) -> None:
    for name in schedulers.remove(workspace):
        click.echo(f"Removed the schedule from {name}.")
