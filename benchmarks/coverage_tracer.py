"""Records the branches that one process takes. branch_coverage.py loads it into every Python.

Only coverage.py's C tracer is loaded: importing the package would cost more than a hook does.
"""

import atexit
import marshal
import os
import sys
from _frozen_importlib import ModuleSpec
from _frozen_importlib_external import ExtensionFileLoader

arcs = {}


def start(extension, source, records, python):
    """Trace the files under `source`, and save to the folder `records` however the process ends."""
    global save
    loader = ExtensionFileLoader("coverage.tracer", extension)
    tracers = loader.create_module(ModuleSpec(loader.name, loader, origin=extension))
    loader.exec_module(tracers)
    sys.modules.pop(loader.name, None)

    def should_trace(name, _frame):
        answer = tracers.CFileDisposition()
        answer.trace, answer.source_filename = name.startswith(source), name
        answer.file_tracer, answer.has_dynamic_filename = None, False
        return answer

    def trace_this_thread(*event):
        tracer = tracers.CTracer()
        tracer.data, tracer.trace_arcs = arcs, True
        tracer.should_trace, tracer.should_trace_cache = should_trace, {}
        tracer.lock_data = tracer.unlock_data = lambda: None
        tracer.concur_id_func = tracer.should_start_context = tracer.check_include = None
        tracer.file_tracers = {}
        tracer.start()
        return tracer(*event) if event else None

    def save(test=None):
        test = test or os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0]
        record = marshal.dumps(
            (test, {name: set(seen) for name, seen in arcs.copy().items() if seen})
        )
        forget()
        try:
            with open(os.path.join(records, os.urandom(8).hex()), "wb") as file:
                file.write(record)
        except OSError:  # Some tests stand in for a full disk.
            pass

    def forget():
        for seen in list(arcs.values()):
            seen.clear()

    def save_and_exit(status, leave=os._exit):
        save()
        leave(status)

    sys.executable, os._exit = python, save_and_exit
    atexit.register(save)
    os.register_at_fork(after_in_child=forget)
    if not sys.flags.no_site:
        import threading

        threading.settrace(trace_this_thread)
    trace_this_thread()


def run_script():
    """Do as `python -I -S` does with the rest of the arguments: a script, or `-c` and code."""
    del sys.argv[0]
    names = {"__name__": "__main__"}
    if sys.argv[0] == "-c":
        return exec(sys.argv.pop(1), names)
    with open(sys.argv[0], "rb") as script:
        code = compile(script.read(), sys.argv[0], "exec")
    return exec(code, {**names, "__file__": sys.argv[0]})


def pytest_runtest_logfinish(nodeid):
    save(nodeid)
