"""The script that the sh shims run, under `python -I -S`."""

import os
import sys

# As in answer.py, which a broken installation may be unable to import.
_PUSH_REFUSED, _INTERRUPTED = 10, 130


def _run(hook: str, arguments: list[str]) -> int:
    # Without `site`, nothing has put the package on the path. Last, so it shadows nothing.
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))
    import gc

    gc.disable()
    import soulkeep

    # An installation that is read-only and was never compiled would be compiled for every hook.
    # A server's repository is written by those who push, so no code is kept there.
    compiled = soulkeep.__spec__ and soulkeep.__spec__.cached
    git_dir = os.environ.get("GIT_DIR", ".git")
    if not os.path.exists(compiled or "") and os.path.isdir(git_dir) and hook != "pre-receive":
        sys.pycache_prefix = os.path.abspath(os.path.join(git_dir, "soulkeep", "bytecode"))
    from soulkeep.hooks.dispatch import run_hook

    return run_hook(hook, arguments)


def _run_pre_push(arguments: list[str]) -> int:
    """Turn every crash into a refusal: the shim of release 0.1 lets any other status through.

    The check runs in a child, so that this holds when it is killed, as for lack of memory.
    """
    try:
        if not (hasattr(os, "fork") and (child := os.fork())):
            return _run("pre-push", arguments)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status in (0, _PUSH_REFUSED, _INTERRUPTED):
            return status
        problem = f"signal {-status}" if status < 0 else f"exit status {status}"
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Exception as error:
        problem = ascii(error)[:300]
    print(
        f"soulkeep: push refused: it was not checked for secrets, since soulkeep failed: {problem}",
        "Install it again, then run: soulkeep init",
        sep="\n",
        file=sys.stderr,
        flush=True,
    )
    return _PUSH_REFUSED


if __name__ == "__main__":
    name, *words = sys.argv[1:]
    checks_push = name == "pre-push" and not os.environ.get("SOULKEEP_PROBE")
    # Everything is flushed, and tearing the interpreter down would only add to the commit's time.
    os._exit(_run_pre_push(words) if checks_push else _run(name, words))
