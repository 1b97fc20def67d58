"""Running a command as proof, and recording that it ran."""

import json
import os
import shlex
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.files import write_atomically
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import uncommitted_paths
from soulkeep.keep.local import inside_work_tree, make_local
from soulkeep.keep.proofs.running import run_command
from soulkeep.receipts.record import ProofRecord, digest_of, manifest_path, record_path
from soulkeep.receipts.witness import working_state
from soulkeep.text.safe import excerpt
from soulkeep.text.secrets import mask

_LONGEST_COMMAND = 8000


class ProofFailedError(Exception):
    def __init__(self, command: str, status: int) -> None:
        end = f"exited with status {status}" if status > 0 else f"was killed by signal {-status}"
        super().__init__(f"the proof failed: `{excerpt(command)}` {end}")


class Proved(NamedTuple):
    record: ProofRecord
    id: str
    # Untracked files that the command left in the repository where it ran.
    created: Sequence[str]


def relative_to(repository: Repository, path: str) -> str:
    return Path(os.path.relpath(path, repository.folder)).as_posix()


def prove(
    home: Repository,
    target: Repository,
    words: Sequence[str],
    show: Callable[[str], None],
    *,
    folder: str | None = None,
    timeout: float | None = None,
    watch: Callable[[bytes], None] | None = None,
) -> Proved:
    """Run `words` (one word is a shell line) in `target`, and store the record in `home`."""
    command = mask(words[0] if len(words) == 1 else shlex.join(words))[:_LONGEST_COMMAND]
    if not command.strip():
        raise SoulkeepError("the proof's command is empty")
    folder = folder or (os.getcwd() if target is home else target.work_tree)
    there_before = set(uncommitted_paths(target))
    started, clock = time.gmtime(time.time()), time.monotonic()
    status, output_digest, output_bytes = run_command(words, folder, show, timeout, watch)
    seconds = round(time.monotonic() - clock, 2)
    if status != 0:
        raise ProofFailedError(command, status)
    # Taken afterwards, so that a command may write the report that it is proof of.
    state = working_state(target, there_before)
    record = ProofRecord(
        command,
        status,
        output_digest,
        output_bytes,
        relative_to(home, target.folder),
        relative_to(target, os.path.realpath(folder)),
        target.head(),
        digest_of(state),
        time.strftime("%Y-%m-%dT%H:%M:%SZ", started),
        seconds,
    )
    record_id, data = record.serialise()
    make_local(home, "proofs")
    _store(home, manifest_path(record_id), json.dumps(state).encode())
    _store(home, record_path(record_id), data)
    return Proved(record, record_id, state["created"])


def forget(home: Repository, record_id: str) -> None:
    """A record that no commit cites would only be swept up by the next backup."""
    if not home.tracked(record_path(record_id)):
        for path in (record_path(record_id), manifest_path(record_id)):
            with suppress(OSError):
                os.unlink(os.path.join(home.work_tree, path))


def _store(home: Repository, path: str, data: bytes) -> None:
    write_atomically(inside_work_tree(home, path), data)
