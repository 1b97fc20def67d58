"""`boot` without click."""

import os
import sys
from collections.abc import Sequence

from soulkeep.cli.entry import read_options
from soulkeep.cli.places import chosen_workspace
from soulkeep.errors import SoulkeepError
from soulkeep.git.objects import UnreadableObjectError
from soulkeep.git.repository import Repository
from soulkeep.text.spelling import respelled_on_disk
from soulkeep.workspace.workspace import Workspace, find_workspace

_FLAGS = ("--shared", "--json")
_VALUED = ("--budget", "--without", "--model", "--context", "--workspace")


def run_quickly(arguments: Sequence[str], folder: str | None) -> int | None:
    read = read_options(arguments, _FLAGS, _VALUED)
    if read is None or read[1]:
        return None
    options = read[0]
    last = {name: values[-1] for name, values in options.items() if values}
    budget = last.get("--budget")
    if budget is not None and not (budget.isdecimal() and len(budget) < 19 and int(budget)):
        return None
    return run_boot(
        last.get("--workspace") or folder,
        int(budget) if budget else None,
        "--shared" in options,
        options.get("--without", ()),
        last.get("--model"),
        last.get("--context"),
        "--json" in options,
    )


def run_boot(
    folder: str | None,
    budget: int | None,
    shared: bool,
    without: Sequence[str],
    model: str | None,
    context: str | None,
    as_json: bool,
) -> int:
    from soulkeep.session.boot.wake import boot

    opened = _any_home(folder)
    names = [_name_in(opened, given) for given in without]
    result = boot(opened, budget=budget, shared=shared, without=names, model=model, context=context)
    if as_json:
        from soulkeep.api.json_common import finding_json
        from soulkeep.cli.common import dump

        fields = result._asdict() | {"findings": list(map(finding_json, result.findings))}
        sys.stdout.write(dump({"workspace": opened.folder, **fields}) + "\n")
    elif sys.stdout.isatty():
        sys.stdout.write(result.text)
    else:
        # As bytes, since turning each LF into CRLF would break the budget.
        sys.stdout.buffer.write(result.text.encode())
    if not result.text and not as_json:
        cause = "the boundaries alone do not fit" if result.boundaries_cut else "nothing fits"
        sys.stderr.write(f"soulkeep: {cause} in {budget} bytes\n")
    return result.status


def _name_in(workspace: Workspace, given: str) -> str:
    """A file may be named from the workspace's folder, from the repository's top, or in full."""
    if os.path.isabs(given):
        folder, name = os.path.split(respelled_on_disk(given))
        given = os.path.join(os.path.realpath(folder), name)
        given = given.removeprefix(os.path.join(workspace.repository.work_tree, ""))
    name = os.path.normpath(given).replace(os.sep, "/")
    name = workspace.layout.respelled(name).removeprefix(workspace.path(""))
    return workspace.layout.respelled(workspace.path(name)).removeprefix(workspace.path(""))


def _any_home(folder: str | None) -> Workspace:
    repository = None
    try:
        repository = Repository()
        return find_workspace(repository, chosen_workspace(repository, folder))
    except SoulkeepError as error:
        from soulkeep.session.boot.wake import home_without_git

        is_git_at_fault = repository is None or isinstance(error, UnreadableObjectError)
        if is_git_at_fault and (opened := home_without_git(folder or ".", error)):
            return opened
        raise
