"""Running a proof's command: all of its output is digested, and enough of it is shown."""

import hashlib
import os
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO

from soulkeep.errors import SoulkeepError
from soulkeep.git.process import outside_environment
from soulkeep.text.safe import count
from soulkeep.text.secrets import mask

_PIECE_BYTES = 1 << 14
_SHOWN_LINES, _SHOWN_WIDTH = 60, 500
# A server that the command left running holds the pipe open for good.
_SECONDS_FOR_THE_REST = 2


def run_command(
    words: Sequence[str],
    folder: str,
    show: Callable[[str], None],
    timeout: float | None = None,
    watch: Callable[[bytes], None] | None = None,
) -> tuple[int, str, int]:
    """The exit status, and the digest and size of the output. One word is a shell line.

    Past `timeout` seconds, it ends the command and its children, and raises TimeoutError.
    `watch` gets every line, not masked, where `show` gets only the first and the last.
    """
    try:
        process = subprocess.Popen(
            words[0] if len(words) == 1 else words,
            shell=len(words) == 1,
            cwd=folder,
            env=outside_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=timeout is not None,
        )
    except OSError as error:
        raise SoulkeepError(f"cannot run {words[0]}: {error.strerror}") from error
    output = _Output(show, watch)
    reader = threading.Thread(target=output.read, args=(process.stdout,), daemon=True)
    reader.start()
    try:
        status = process.wait(timeout)
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    finally:
        if timeout is not None:
            # In a session of its own, not even Ctrl-C reaches it.
            end_with_children(process)
        reader.join(_SECONDS_FOR_THE_REST)
        digest, size = output.finish()
    return status, digest, size


def end_with_children(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
    process.wait()


class _Output:
    """Shows the first lines as they come, and the last ones at the end."""

    def __init__(self, show: Callable[[str], None], watch: Callable[[bytes], None] | None) -> None:
        self._show = show
        self._watch = watch
        self._digest = hashlib.sha256()
        self._size = self._lines = 0
        self._last: deque[bytes] = deque(maxlen=_SHOWN_LINES)
        self._unfinished_line = b""
        self._in_key = self._finished = False
        self._lock = threading.Lock()

    def read(self, pipe: IO[bytes]) -> None:
        while piece := os.read(pipe.fileno(), _PIECE_BYTES):
            with self._lock:
                if not self._finished:
                    self._take(piece)

    def finish(self) -> tuple[str, int]:
        with self._lock:
            self._finished = True
        if self._unfinished_line:
            self._take_line(self._unfinished_line)
        if hidden := max(self._lines - _SHOWN_LINES, 0) - len(self._last):
            self._print(f"… {count(hidden, 'line')} not shown …".encode())
        for line in self._last:
            self._print(line)
        return self._digest.hexdigest(), self._size

    def _take(self, piece: bytes) -> None:
        self._digest.update(piece)
        self._size += len(piece)
        *lines, rest = (self._unfinished_line + piece).split(b"\n")
        self._unfinished_line = rest[:_PIECE_BYTES]
        for line in lines:
            self._take_line(line)

    def _take_line(self, line: bytes) -> None:
        # One at a time, the lines of a private key look like nothing.
        is_hidden = self._in_key
        if b"PRIVATE KEY" in line and b"-----" in line:
            self._in_key = line.rfind(b"-----BEGIN") > line.rfind(b"-----END")
        if is_hidden:
            return
        if self._watch:
            self._watch(line)
        self._lines += 1
        if self._lines <= _SHOWN_LINES:
            self._print(line)
        else:
            self._last.append(line)

    def _print(self, line: bytes) -> None:
        text = mask(line.decode("utf-8", "replace").rstrip("\r\n"))
        # With nobody left to read it, the command must still be drained.
        with suppress(OSError):
            self._show(text[:_SHOWN_WIDTH] + "…" * (len(text) > _SHOWN_WIDTH))
