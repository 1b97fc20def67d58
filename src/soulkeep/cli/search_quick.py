"""`search` without click."""

import sys
from collections.abc import Sequence

from soulkeep.cli.entry import read_options
from soulkeep.cli.places import chosen_workspace
from soulkeep.cli.progress import progress
from soulkeep.git.repository import Repository
from soulkeep.report.page import Page
from soulkeep.report.search import write_hits
from soulkeep.search.find import DEFAULT_LIMIT, search
from soulkeep.workspace.workspace import find_workspace

_FLAGS = ("--history", "--json", "--semantic")
_VALUED = ("-n", "--limit", "--workspace")
# A program reads a pipe, and wants each hit's text on one line.
_UNWRAPPED = 10_000


def run_quickly(arguments: Sequence[str], folder: str | None) -> int | None:
    read = read_options(arguments, _FLAGS, _VALUED)
    if read is None or not read[1]:
        return None
    options, words = read
    limits = options.get("-n", []) + options.get("--limit", [])
    if limits[1:] or not all(
        limit.isdecimal() and len(limit) < 10 and int(limit) for limit in limits
    ):
        return None
    history, as_json, semantic = (flag in options for flag in _FLAGS)
    limit = int(limits[0]) if limits else DEFAULT_LIMIT
    folder = options.get("--workspace", [""])[-1] or folder
    run_search(" ".join(words), limit, history, semantic, as_json, folder)
    return 0


def run_search(
    query: str, limit: int, history: bool, semantic: bool, as_json: bool, folder: str | None
) -> None:
    # Under an ASCII locale, as in some schedulers, the rest of UTF-8 arrives escaped.
    query = query.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
    repository = Repository()
    opened = find_workspace(repository, chosen_workspace(repository, folder))
    results = search(opened, query, limit, history=history, semantic=semantic, progress=progress)
    if as_json:
        from soulkeep.api.results import hits_json
        from soulkeep.cli.common import dump

        sys.stdout.write(dump(hits_json(results)) + "\n")
    else:
        write_hits(page := _page(), results, history)
        sys.stdout.write(f"{page}\n")


def _page() -> Page:
    if not sys.stdout.isatty():
        return Page(_UNWRAPPED)
    from soulkeep.cli.common import text_page

    return text_page()
