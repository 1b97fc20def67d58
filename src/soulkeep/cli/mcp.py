"""`mcp`."""

import click

from soulkeep.cli.common import open_home, workspace_option
from soulkeep.errors import SoulkeepError

_SDK_PACKAGES = ("anyio", "mcp", "mcp_types", "pydantic")


@click.command("mcp")
@click.option("--shared", is_flag=True, help="For a group chat: serve only `boot --shared`.")
@click.option(
    "--any-proof",
    is_flag=True,
    help="Let a task's proof be any command, not only one that the policy names. "
    "This gives the client a shell.",
)
@workspace_option
def mcp_command(shared: bool, any_proof: bool, workspace: str | None) -> None:
    """Serve one workspace to an MCP client, over stdio.

    The client starts this command. Its tools wake the agent, search, keep the journal, save, read
    history and run tasks. None of them can approve, settle or change the policy.

    \b
    Examples:
      claude mcp add soulkeep -- soulkeep -C ~/agent mcp
      soulkeep -C ~/team mcp --workspace agents/wren --shared
    """
    from soulkeep.harness.mcp.confinement import Grant

    try:
        from soulkeep.harness.mcp.server import serve
    except ImportError as error:
        if (error.name or "").partition(".")[0] not in _SDK_PACKAGES:
            raise
        raise SoulkeepError(
            "the MCP server needs version 2 of the MCP SDK, which is not installed",
            "In your clone of soulkeep, run `make install EXTRAS=mcp`, or give pip '.[mcp]'.",
        ) from error
    opened = open_home(workspace)
    opened.repository.objects.close()
    is_named = opened.named_folder is not None
    serve(Grant(opened.repository.work_tree, opened.folder, is_named, shared, any_proof))
