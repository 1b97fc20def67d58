"""Imports soulkeep once, then forks for each program that forked.py asks for.

It runs no test and no command itself, so a fork inherits nothing but the imports.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import re
import runpy
import signal
import socket
import sys
import threading
import time
import traceback

import soulkeep
from soulkeep.text.patterns import lazy

# The entry scripts, and what brings in a heavy library or one that starts threads.
NOT_PRELOADED = re.compile(r"__main__|(hooks|harness)\.entry|mcp|semantic")


def preload():
    for module in pkgutil.walk_packages(soulkeep.__path__, "soulkeep."):
        if not NOT_PRELOADED.search(module.name):
            importlib.import_module(module.name)
    kind = type(lazy(""))
    for pattern in [get_object for get_object in gc.get_objects() if type(get_object) is kind]:
        for name in ("match", "fullmatch", "search", "finditer", "findall", "sub", "split"):
            getattr(pattern, name)
    gc.freeze()


def serve(channel):
    """A request is one byte with the three standard streams, then a line of JSON."""
    with channel.makefile("rb") as lines:
        while streams := socket.recv_fds(channel, 1, 3)[1]:
            request = json.loads(lines.readline())
            if not (child := os.fork()):
                try:
                    os.close(channel.detach())
                    enter(streams, request["folder"], request["environment"], request["seconds"])
                    os._exit(run(request["arguments"]))
                except BaseException:
                    traceback.print_exc()
                finally:
                    os._exit(70)
            for stream in streams:
                os.close(stream)
            channel.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def enter(streams, folder, environment, seconds):
    """What a new Python would have set up by its first line."""
    signal.alarm(seconds)
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.dup2(streams[number], number)
        os.close(streams[number])
        old = getattr(sys, name)
        buffering = 1 if name == "stderr" else -1
        new = open(number, old.mode, buffering, old.encoding, old.errors, "\n", False)  # noqa: SIM115
        setattr(sys, name, new)
        setattr(sys, f"__{name}__", new)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    if clock := environment.get("PYTHONPATH"):
        runpy.run_path(os.path.join(clock, "sitecustomize.py"))


def run(arguments):
    """As `python ARGUMENTS`, up to tearing the modules down. Returns the exit status."""
    status = 0
    try:
        if arguments[0] == "-m":
            sys.argv = arguments[1:]
            sys.path.insert(0, os.getcwd())
            runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
        else:
            sys.argv = arguments
            runpy.run_path(arguments[0], run_name="__main__")
    except SystemExit as end:
        status = end.code or 0
    except BaseException:
        traceback.print_exc()
        status = 1
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    return status


if __name__ == "__main__":
    preload()
    assert threading.active_count() == 1, "an import started a thread: add it to NOT_PRELOADED"
    serve(socket.socket(fileno=int(sys.argv[1])))
