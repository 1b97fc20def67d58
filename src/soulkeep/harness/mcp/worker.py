"""One tool call in a process of its own: a JSON request in, a JSON answer out.

So every call sees today's HEAD and policy, and whatever it opens or allocates ends with it.
"""

import importlib
import json
import os
import signal
import sys
from typing import Any

from soulkeep.errors import SoulkeepError
from soulkeep.garbage import one_command
from soulkeep.harness.mcp.bounds import bounded, safe_text
from soulkeep.harness.mcp.confinement import Confinement, Grant


def answer(grant: Grant, action: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """`action` is `module.function` under `actions/`. The answer has `result` or `error`."""
    module, _, name = action.partition(".")
    try:
        run = getattr(importlib.import_module(f"soulkeep.harness.mcp.actions.{module}"), name)
        result = run(Confinement(grant), **arguments)
        # Boot's text and a review's briefs come masked, and keep to budgets of their own.
        whole = {"text": result.pop("text")} if "text" in result else {}
        return {"result": whole | bounded(result)}
    except SoulkeepError as error:
        problem = error.with_hint()
    except OSError as error:
        problem = f"{error.filename or 'cannot go on'}: {error.strerror or error}"
    except KeyboardInterrupt:
        problem = "the call was interrupted"
    except Exception as error:
        problem = f"internal error: {error!r}. Tell your owner."
    return {"error": safe_text(problem)}


def main() -> None:
    # A server that was started in the background would pass on that it ignores this signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    grant, action, arguments = json.load(sys.stdin.buffer)
    with one_command(), os.fdopen(os.dup(1), "w", encoding="ascii") as channel:
        # What a hook or a proof prints can neither pass for the answer nor reach the client's log.
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nowhere, descriptor)
        json.dump(answer(Grant(*grant), action, arguments), channel)


if __name__ == "__main__":
    main()
