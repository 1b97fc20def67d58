import json
import os
import sys
from contextlib import asynccontextmanager, chdir

import pytest
from click.testing import CliRunner
from mcp import Client, StdioServerParameters, stdio_client
from mcp.server.mcpserver import MCPServer

from soulkeep.cli.main import cli
from soulkeep.harness.mcp.calls import Caller
from soulkeep.harness.mcp.confinement import Grant
from soulkeep.harness.mcp.worker import answer


class Session:
    """The SDK's own client, which checks every result against the tool's output schema."""

    def __init__(self, client):
        self.client = client

    async def tools(self):
        return {tool.name: tool for tool in (await self.client.list_tools()).tools}

    async def ok(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    async def refused(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.structured_content
        assert "internal error" not in result.content[0].text
        return result.content[0].text


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def serving():
    @asynccontextmanager
    async def start(repo, *options, mode="auto"):
        stray = []

        async def keep_errors(message):
            # Anything on standard output that is not the protocol arrives here.
            stray.extend([message] * isinstance(message, Exception))

        server = StdioServerParameters(
            command=sys.executable,
            args=["-m", "soulkeep", "-C", str(repo.path), "mcp", *options],
            env=dict(os.environ),
        )
        async with Client(stdio_client(server), message_handler=keep_errors, mode=mode) as client:
            yield Session(client)
        assert not stray

    return start


@pytest.fixture
def serving_here(monkeypatch):
    """The command's server and its workers in this process, still behind the SDK's client."""
    servers = []

    async def ask(_, request):
        grant, *call = json.loads(request)
        return json.dumps(answer(Grant(*grant), *call))

    monkeypatch.setattr(MCPServer, "run", lambda server, _: servers.append(server))
    monkeypatch.setattr(Caller, "interrupt_workers_on_termination", lambda _: None)
    monkeypatch.setattr(Caller, "_ask", ask)

    @asynccontextmanager
    async def start(repo, *options, mode="auto"):
        with chdir(repo.path):
            CliRunner().invoke(cli, ["mcp", *options], catch_exceptions=False)
        async with Client(servers.pop(), mode=mode) as client:
            yield Session(client)

    return start
