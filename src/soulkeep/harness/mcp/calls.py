"""The server's side of a call: starting its worker, and ending it if the client gives up."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

import anyio
from anyio.abc import Process
from mcp.types import CallToolResult, TextContent

from soulkeep.harness.mcp.bounds import Fields
from soulkeep.harness.mcp.confinement import Grant

# -P keeps the workspace's own files off the import path.
_WORKER = (sys.executable, "-P", "-m", "soulkeep.harness.mcp.worker")
_MOST_AT_ONCE = 4
_GRACE_SECONDS = 5


def failure(text: str) -> CallToolResult:
    """A result that tells the model what went wrong."""
    return CallToolResult(content=[TextContent(type="text", text=text)], is_error=True)


class Caller:
    """Runs each tool call in a worker process, a few at a time."""

    def __init__(self, grant: Grant) -> None:
        self.grant = grant
        self._turns = anyio.Semaphore(_MOST_AT_ONCE)
        self._workers: set[int] = set()

    def interrupt_workers_on_termination(self) -> None:
        """Pass on the signal that ends the server, which misses workers in their own sessions."""

        def pass_on(number: int, _: object) -> None:
            for worker in self._workers:
                with suppress(OSError):
                    os.killpg(worker, signal.SIGINT)
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

        if sys.platform != "win32":
            for number in (signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, pass_on)

    async def __call__(
        self, tool: str, arguments: dict[str, Any], fields: Fields
    ) -> CallToolResult:
        request = json.dumps([self.grant, tool, arguments, fields], default=dict).encode()
        try:
            async with self._turns:
                answer = json.loads(await self._ask(request))
        except (OSError, ValueError, anyio.BrokenResourceError):
            return failure(
                "soulkeep gave no answer, so the call may not have finished. Its folder may be "
                "gone, or the program removed. Ask your owner to run `soulkeep doctor`."
            )
        if "error" in answer:
            return failure(answer["error"])
        result = answer["result"]
        text = result.get("text") or json.dumps(result, ensure_ascii=False)
        return CallToolResult(
            content=[TextContent(type="text", text=text)], structured_content=result
        )

    async def _ask(self, request: bytes) -> bytes:
        folder = os.path.join(self.grant.top, self.grant.workspace)
        process = await anyio.open_process(
            _WORKER,
            cwd=folder if os.path.isdir(folder) else self.grant.top,
            stderr=subprocess.DEVNULL,
            start_new_session=os.name == "posix",
        )
        self._workers.add(process.pid)
        assert process.stdin and process.stdout
        try:
            await process.stdin.send(request)
            await process.stdin.aclose()
            answer = b"".join([chunk async for chunk in process.stdout])
            await process.wait()
            return answer
        finally:
            with anyio.CancelScope(shield=True):
                await _end(process)
            self._workers.discard(process.pid)


async def _end(process: Process) -> None:
    """End a worker as Ctrl-C would, so that it stops its proof and gives back its locks."""
    if process.returncode is None:
        with suppress(OSError):
            if sys.platform == "win32":
                process.terminate()
            else:
                os.killpg(process.pid, signal.SIGINT)
                with anyio.move_on_after(_GRACE_SECONDS):
                    await process.wait()
                os.killpg(process.pid, signal.SIGKILL)
    await process.aclose()
