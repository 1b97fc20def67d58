"""One tool call in a process of its own: a JSON request in, a JSON answer out.

So every call sees today's HEAD and policy, and whatever it opens or allocates ends with it.
"""

import importlib
import json
import os
import signal
import sys
from typing import Any

from soulkeep.errors import SoulkeepError, os_problem
from soulkeep.garbage import one_command
from soulkeep.harness.mcp.bounds import Fields, bounded, published, safe_text
from soulkeep.harness.mcp.confinement import Confinement, Grant


def answer(
    grant: Grant, tool: str, arguments: dict[str, Any], fields: Fields | None = None
) -> dict[str, Any]:
    """Run the action that is named like the tool. The answer has `result` or `error`."""
    module = "task_actions" if tool.startswith("task_") else "memory_actions"
    try:
        action = getattr(importlib.import_module(f"soulkeep.harness.mcp.{module}"), tool)
        within = Confinement(grant)
        with within.workspace:
            result = action(within, **arguments)
        result = published(result, fields) if fields else result
        # Boot's text and a review's briefs come masked, and keep to budgets of their own.
        whole = {"text": result.pop("text")} if "text" in result else {}
        return {"result": whole | bounded(result)}
    except SoulkeepError as error:
        problem = error.with_hint()
    except OSError as error:
        problem = os_problem(error)
    except KeyboardInterrupt:
        problem = "the call was interrupted"
    except Exception as error:
        from soulkeep.workspace.crash_log import log_crash

        logged = log_crash(error, ["soulkeep", "mcp", tool], grant.top)
        problem = f"internal error: {logged}. Tell your owner."
    return {"error": safe_text(problem)}


def main() -> None:
    """Answer the request on standard input."""
    # A server that was started in the background would pass on that it ignores this signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    grant, *request = json.load(sys.stdin.buffer)
    with one_command(), os.fdopen(os.dup(1), "w", encoding="ascii") as channel:
        # What a hook or a proof prints can neither pass for the answer nor reach the client's log.
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nowhere, descriptor)
        json.dump(answer(Grant(*grant), *request), channel)


if __name__ == "__main__":
    main()
