"""pre-receive: the server's judgement, which no pusher can turn off."""

import sys
from contextlib import closing

from soulkeep.git.process import decode_path
from soulkeep.git.repository import Repository
from soulkeep.hooks.answer import REFUSED, say
from soulkeep.operations.server.receiving import Update, rule_on_push
from soulkeep.report.page import Page
from soulkeep.report.server import write_rulings
from soulkeep.workspace.workspace import Workspace


def check_received() -> int:
    """Judge the updates that git lists on standard input, and return the hook's status."""
    rows = [decode_path(line).rstrip("\n").split(" ", 2) for line in sys.stdin.buffer]
    updates = [Update(_id(old), _id(new), ref) for old, new, ref in rows]
    # It keeps the hook's variables, without which git cannot see the quarantined objects.
    repository = Repository()
    try:
        with closing(repository.objects):
            rulings = rule_on_push(Workspace(repository), updates)
            write_rulings(page := Page(), rulings)
            if text := str(page):
                say(text)
    finally:
        _end_workers()
    return REFUSED if any(ruling.refuses for ruling in rulings) else 0


def _id(field: str) -> str | None:
    return field if field.strip("0") else None


def _end_workers() -> None:
    """A hook exits without cleaning up, and git waits for whatever still holds its output open."""
    if processes := sys.modules.get("multiprocessing"):
        for worker in processes.active_children():
            worker.kill()
