"""`init`."""

import sys

import click

from soulkeep.cli.common import FINDINGS, text_page, workspace_option
from soulkeep.cli.progress import progress
from soulkeep.git.repository import Repository
from soulkeep.harness.clients import NAMES
from soulkeep.harness.connection.ledger import recorded_connections
from soulkeep.harness.runtime.locator import WorkspaceLocator
from soulkeep.operations.setup.install import initialise
from soulkeep.report.setup import (
    write_connect_note,
    write_server_setup,
    write_setup,
    write_workflow_note,
)
from soulkeep.workspace.paths import ROOT


@click.command("init")
@click.option("--server", is_flag=True, help="In a bare repository: judge what is pushed to it.")
@click.option("--guard", multiple=True, metavar="BRANCH", help="With --server: guard this one too.")
@click.option("--ci", type=click.Choice(["github"]), help="Also write a workflow for this service.")
@click.option("--action", metavar="OWNER/REPO@REF", help="With --ci: your copy of soulkeep there.")
@click.option("--pr-comment", is_flag=True, help="With --ci: let it comment on pull requests.")
@workspace_option
def init_command(
    server: bool,
    guard: tuple[str, ...],
    ci: str | None,
    action: str | None,
    pr_comment: bool,
    workspace: str | None,
) -> None:
    """Guard this folder, or start a new agent in an empty one.

    Never prompts and never overwrites. Run it again at any time, and after each clone.

    \b
    Examples:
      soulkeep init
      soulkeep -C /srv/agent.git init --server --guard "release/*"
      soulkeep init --ci github --action OWNER/REPO@REF
    """
    if guard and not server:
        raise click.UsageError("--guard goes with --server.")
    if (action or pr_comment) and not ci:
        raise click.UsageError("--action and --pr-comment go with --ci github.")
    if server and (ci or workspace):
        raise click.UsageError("--server takes neither --ci nor --workspace.")
    page = text_page()
    if server:
        from soulkeep.operations.server.install import set_up_server

        served = set_up_server(".", guard)
        write_server_setup(page, served)
        click.echo(page)
        sys.exit(FINDINGS if served.hooks_problem else 0)
    if ci:
        from soulkeep.operations.setup.workflow import WORKFLOW_PATH, action_address, add_workflow

        # First, so that nothing is half done if there is no address.
        address = action_address(action)
    setup = initialise(".", workspace, progress)
    write_setup(page, setup)
    if setup.complete and not recorded_connections(WorkspaceLocator(setup.top, ROOT)):
        write_connect_note(page, NAMES)
    if ci:
        written = add_workflow(Repository(setup.top), address, pr_comment)
        write_workflow_note(page, WORKFLOW_PATH, written)
    click.echo(page)
    sys.exit(0 if setup.complete else FINDINGS)
