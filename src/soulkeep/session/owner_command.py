"""Handing a prompt to a command from the owner's git config, which no clone can bring along."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import IO

from soulkeep.errors import SoulkeepError
from soulkeep.git.process import outside_environment
from soulkeep.limits import MESSAGE_BYTES, MIB
from soulkeep.operations.proofs import end_with_children, seconds_setting
from soulkeep.text.codec import decode
from soulkeep.text.safe import count, excerpt
from soulkeep.workspace.workspace import Workspace

AGENT_COMMAND = "soulkeep.agentCommand"
REVIEWER_COMMAND = "soulkeep.reviewerCommand"
_TIMEOUT = "soulkeep.commandTimeout"
_DEFAULT_SECONDS = 600
_POLL_SECONDS = 0.05
_COMPLAINT_BYTES = 64 * MIB


def ask(
    workspace: Workspace,
    setting: str,
    prompt: str,
    variables: Mapping[str, str],
    seconds: int = _DEFAULT_SECONDS,
) -> str | None:
    """Run the command in a git setting on the prompt. Returns its output, or None if unset.

    `seconds` is the time limit where the owner has set none.
    """
    command = workspace.repository.config(setting)
    if not command:
        return None
    environment = {**outside_environment(), **variables}
    seconds = time_limit(workspace, seconds)
    return run_command(setting, command, prompt, workspace.location("."), environment, seconds)


def time_limit(workspace: Workspace, default: int = _DEFAULT_SECONDS) -> int:
    """The seconds that the owner gives a command."""
    return seconds_setting(workspace.repository, _TIMEOUT, default)


def run_command(
    name: str,
    command: str,
    prompt: str,
    folder: str,
    environment: Mapping[str, str],
    seconds: int,
    *,
    contained: bool = False,
) -> str:
    """Run a shell command on the prompt, and return its output. Errors call it `name`.

    A `contained` one fails if its output is too long to read whole, and leaves nothing running.
    """
    # Files, since a program that the command leaves running would hold a pipe open for good.
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as answer,
        tempfile.TemporaryFile() as complaints,
    ):
        given.write(prompt.encode("utf-8", "replace"))
        given.seek(0)
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=folder,
            env=environment,
            stdin=given,
            stdout=answer,
            stderr=complaints,
            start_new_session=True,
        )
        deadline, status = time.monotonic() + seconds, None
        try:
            while status is None:
                with suppress(subprocess.TimeoutExpired):
                    status = process.wait(_POLL_SECONDS)
                for file, most in ((answer, MESSAGE_BYTES), (complaints, _COMPLAINT_BYTES)):
                    if contained and os.fstat(file.fileno()).st_size > most:
                        raise SoulkeepError(f"{name} printed more than {most // MIB} MiB")
                if status is None and time.monotonic() > deadline:
                    hint = f"git's {_TIMEOUT} sets the limit."
                    raise SoulkeepError(
                        f"{name} gave no answer in {count(seconds, 'second')}", hint
                    )
        finally:
            if contained or process.poll() is None:
                end_with_children(process)
        if status:
            said = (_read(complaints).strip() or _read(answer).strip()).rpartition("\n")[2]
            raise SoulkeepError(f"{name} exited {status}: {excerpt(said) or 'no reason given'}")
        return _read(answer)


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    return decode(file.read(MESSAGE_BYTES))
