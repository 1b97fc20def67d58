"""Starts Python for `Repo.python` and `Repo.soulkeep` as a fork that has made its imports already.

The fork comes from fork_server.py, not from the test process, so no cache, patch or thread of a
test reaches it. It has its own pipes, locks, clock and exit status. Hooks always start cold.

Having the imports hides faults in them, so test_cold_starts.py starts every command anew. So do
tests marked `cold_start`, and all tests under SOULKEEP_COLD_TESTS=1.
"""

import json
import os
import socket
import subprocess
import sys
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

cold_start = pytest.mark.usefixtures("started_cold")

# Read on import: the sealed environment drops the variable. macOS's libraries are not fork-safe.
ENABLED = (
    hasattr(os, "fork")
    and sys.platform != "darwin"
    and os.environ.get("SOULKEEP_COLD_TESTS") != "1"
)
CLOCK = str(Path(__file__).resolve().with_name("clock"))


class Forks:
    def __init__(self, environment):
        self._environment = environment
        # Forks share their server's hash seed. Two take turns, so that set order still varies.
        self._servers = deque([None, None])

    def can_run(self, environment):
        """Not for a test's own threads, which are there to race."""
        return threading.current_thread() is threading.main_thread() and (
            _read_at_start_up(environment) == _read_at_start_up(self._environment)
        )

    def run(self, arguments, folder, environment, stdin, seconds):
        """The exit status, and the bytes of standard output and standard error."""
        self._servers.rotate()
        server = self._servers[0] = self._servers[0] or _Server(self._environment)
        request = {"arguments": arguments, "folder": str(folder), "environment": environment}
        try:
            return server.ask({**request, "seconds": seconds}, stdin)
        except BaseException:
            # Or the next command could be given this one's status.
            self._servers[0] = None
            server.stop()
            raise

    def close(self):
        for server in filter(None, self._servers):
            server.stop()


class _Server:
    def __init__(self, environment):
        self._channel, theirs = socket.socketpair()
        script = Path(__file__).with_name("fork_server.py")
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", script, str(theirs.fileno())],
                env=environment,
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )

    def ask(self, request, stdin):
        (given, typing), (out, printed), (err, complained) = os.pipe(), os.pipe(), os.pipe()
        with ThreadPoolExecutor(3) as pool:
            pool.submit(_write, typing, stdin)
            outputs = [pool.submit(_read, stream) for stream in (out, err)]
            try:
                socket.send_fds(self._channel, [b"."], [given, printed, complained])
            finally:
                for stream in (given, printed, complained):
                    os.close(stream)
            try:
                self._channel.sendall(json.dumps(request).encode() + b"\n")
                status = self._channel.recv(16)
            except BaseException:
                self._channel.close()
                raise
        assert status, "the fork server has ended"
        return int(status), *(output.result() for output in outputs)

    def stop(self):
        self._channel.close()
        self._process.wait()


def _read_at_start_up(environment):
    """The variables that come too late for a fork. It can set the clock and the time zone."""
    return {
        name: value
        for name, value in environment.items()
        if name.startswith(("PYTHON", "LANG", "LC_", "LD_"))
        and (name, value) != ("PYTHONPATH", CLOCK)
    }


def _write(descriptor, data):
    with suppress(BrokenPipeError), open(descriptor, "wb") as pipe:
        pipe.write(data)


def _read(descriptor):
    with open(descriptor, "rb") as pipe:
        return pipe.read()
