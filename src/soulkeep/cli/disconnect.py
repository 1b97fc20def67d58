"""`disconnect`."""

import click

from soulkeep.cli.common import workspace_option
from soulkeep.cli.places import chosen_workspace
from soulkeep.git.repository import Repository
from soulkeep.harness.clients import NAMES, client_named
from soulkeep.harness.connection import claude_memory
from soulkeep.harness.connection.connect import (
    OPENCLAW,
    connections,
    disconnect,
)
from soulkeep.harness.connection.ledger import Connection
from soulkeep.text.safe import printable
from soulkeep.workspace.paths import ROOT, join


@click.command("disconnect")
@click.argument("name", metavar=f"[{'|'.join(NAMES)}]", type=click.Choice(NAMES), required=False)
@workspace_option
def disconnect_command(name: str | None, workspace: str | None) -> None:
    """Take soulkeep out of a client's settings, or out of all of them.

    The settings go back to what they were. The git hooks and the agent's files stay.

    \b
    Examples:
      soulkeep disconnect codex
      soulkeep disconnect
    """
    repository = Repository()
    chosen = chosen_workspace(repository, workspace)
    found = [
        connection
        for connection in connections(repository)
        if name in (None, connection.client) and chosen in (None, connection.workspace)
    ]
    if not found:
        nothing = f"{client_named(name).title} is not" if name else "No client is"
        click.echo(f"{nothing} connected here.")
    for connection in found:
        disconnect_and_say(repository, connection)


def disconnect_and_say(repository: Repository, connection: Connection) -> None:
    had_memory = connection.has_memory
    disconnect(repository, connection)
    where = "" if connection.folder == ROOT else f" in {connection.folder}"
    restart = " Restart its gateway." * (connection.client == OPENCLAW)
    click.echo(printable(f"Disconnected {client_named(connection.client).title}{where}.{restart}"))
    if had_memory:
        folder = printable(join(connection.workspace, claude_memory.FOLDER))
        click.echo(f"Its memory is back where it was. What it has learnt since stays in {folder}.")
