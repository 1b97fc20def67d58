"""Where the `soulkeep` command starts. It turns every failure into one clear line.

Importing click costs several times what Python takes to start, so the commands that run in every
session have a way in without it.
"""

import importlib
import io
import os
import sys
from collections.abc import Callable, Collection, Sequence
from typing import NoReturn

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.garbage import one_command
from soulkeep.text.spelling import respelled_on_disk

REFUSED, COULD_NOT_RUN = 1, 2
# click derives this name from the program's.
COMPLETION_VARIABLE = "_SOULKEEP_COMPLETE"

# Each module has `run_quickly(arguments, workspace)`. It returns the exit status, or None, having
# done nothing, to leave the line to click: for help, and for whatever it cannot read.
_QUICK = {
    "boot": "soulkeep.cli.boot_quick",
    "search": "soulkeep.cli.search_quick",
}


def main() -> NoReturn:
    with one_command():
        run_guarded(_dispatch)


def _dispatch() -> int:
    arguments, before = sys.argv[1:], {}
    while len(arguments) > 2 and arguments[0] in ("-C", "--workspace"):
        before[arguments[0]], arguments = arguments[1], arguments[2:]
    if arguments and arguments[0] in _QUICK:
        start = os.getcwd() if "-C" in before else None
        if start:
            os.chdir(respelled_on_disk(before["-C"] or "."))
        module = importlib.import_module(_QUICK[arguments[0]])
        status: int | None = module.run_quickly(arguments[1:], before.get("--workspace"))
        if status is not None:
            return status
        if start:
            os.chdir(start)
    if os.environ.get(COMPLETION_VARIABLE):
        from soulkeep.cli.completion import register_shells

        register_shells()
    from soulkeep.cli.main import cli

    return int(cli.main(prog_name="soulkeep"))


def read_options(
    arguments: Sequence[str], flags: Collection[str], valued: Collection[str]
) -> tuple[dict[str, list[str]], list[str]] | None:
    """Each given option's values, and the other words. None for an unknown or bare option."""
    options: dict[str, list[str]] = {}
    words: list[str] = []
    rest = iter(arguments)
    for argument in rest:
        name, equals, attached = argument.partition("=")
        if argument == "--":
            words += rest
        elif argument in flags:
            options[argument] = []
        elif name in valued and (name.startswith("--") or not equals):
            if (value := attached if equals else next(rest, None)) is None:
                return None
            options.setdefault(name, []).append(value)
        elif argument.startswith("-") and argument != "-":
            return None
        else:
            words.append(argument)
    return options, words


def run_guarded(command: Callable[[], int]) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe gets UTF-8 whatever the locale; a terminal gets what it can show.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        status = command()
        sys.stdout.flush()
    except KeyboardInterrupt:
        _fail("interrupted")
    except BrokenPipeError:
        # The reader has what it wanted, as with `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(REFUSED)
    except SoulkeepError as error:
        if isinstance(error, RefusalError):
            _fail(error.with_hint(), REFUSED)
        from soulkeep.git.faults import explained

        _fail(explained(error).with_hint())
    except OSError as error:
        _fail(f"{error.filename or 'cannot go on'}: {error.strerror or error}")
    except Exception as error:
        if os.environ.get("SOULKEEP_TRACEBACK"):
            raise
        _fail(f"internal error: {error!r}. SOULKEEP_TRACEBACK=1 shows where.")
    sys.exit(status)


def _fail(problem: str, status: int = COULD_NOT_RUN) -> NoReturn:
    from soulkeep.report.page import inert
    from soulkeep.text.safe import printable

    sys.stderr.write(inert(f"soulkeep: {printable(' '.join(problem.split()))}\n"))
    sys.exit(status)
