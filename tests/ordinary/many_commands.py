"""Runs many command lines for the price of one start-up, each in a forked process.

It reads one JSON request a line. For each command it answers with the status, the output, and
what the command opened or listed under the watched folder.
"""

import gc
import importlib
import json
import os
import pkgutil
import re
import resource
import sys
import tempfile
import traceback

import soulkeep
from soulkeep.cli.entry import main
from soulkeep.harness.runtime.dispatch import answer
from soulkeep.text.patterns import lazy


def watch(folder, record):
    def audit(event, arguments):
        if event in ("open", "os.listdir", "os.scandir") and not isinstance(arguments[0], int):
            location = os.path.realpath(os.fsdecode(arguments[0] or "."))
            if location.startswith(folder):
                callers = traceback.walk_stack(None)
                ours = [one.f_code for one, _ in callers if "/soulkeep/" in one.f_code.co_filename]
                names = [one.co_name for one in ours[:3]]
                os.write(record, f"{location} in {names}\n".encode())

    sys.addaudithook(audit)


def become(words, streams, request):
    for number, stream in enumerate(streams[:3]):
        os.dup2(stream.fileno(), number)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    if request["watched"]:
        watch(request["watched"], streams[3].fileno())
    resource.setrlimit(resource.RLIMIT_AS, (request["memory"], request["memory"]))
    if words[0] == "git":
        os.execvp("git", words)
    if words[0] == "runtime":
        print(answer(words[1:], sys.stdin.buffer.read()))
        sys.exit(0)
    sys.argv[1:] = words
    main()


def run(words, stdin, request):
    given, output, touched = (tempfile.TemporaryFile() for _ in range(3))  # noqa: SIM115
    given.write(stdin.encode())
    given.seek(0)
    if not (child := os.fork()):
        status = 70
        try:
            become(words, (given, output, output, touched), request)
        except SystemExit as end:
            status = end.code or 0
        except BaseException:
            traceback.print_exc()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    output.seek(0)
    touched.seek(0)
    return status, output.read().decode(errors="replace"), touched.read().decode()


def compile_patterns():
    """Once, where each command would compile those that it uses."""
    kind = type(lazy(""))
    for pattern in [one for one in gc.get_objects() if type(one) is kind]:
        for name in ("match", "fullmatch", "search", "finditer", "findall", "sub", "split"):
            getattr(pattern, name)


if __name__ == "__main__":
    for module in pkgutil.walk_packages(soulkeep.__path__, "soulkeep."):
        if not re.search("mcp|__main__|entry|encoder|vectors", module.name):
            importlib.import_module(module.name)
    compile_patterns()
    gc.freeze()
    # Not through sys.stdin, whose buffer the commands would inherit.
    with open(os.dup(0)) as requests:
        for request in map(json.loads, requests):
            results = [run(words, stdin, request) for words, stdin in request["commands"]]
            print(json.dumps(results), flush=True)
