"""Scratch copies of a commit, from which no way leads to the probes or to the workspace."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from soulkeep.errors import SoulkeepError
from soulkeep.files import first_link, is_inside
from soulkeep.git.diff import diff_trees
from soulkeep.git.objects import GITLINK_MODE, NO_LIMIT, SYMLINK_MODE
from soulkeep.workspace.probe_file import PROBES_FILE
from soulkeep.workspace.workspace import Workspace

# The records in .soulkeep, such as reviews and conflicts, can quote a probe.
_LEFT_OUT = {"", ".", "..", ".git", ".soulkeep"}


@contextmanager
def scratch_folder(workspace: Workspace) -> Iterator[str]:
    """An empty folder outside the repository, which is removed afterwards."""
    ours = workspace.repository.folder
    places = (place for place in (tempfile.gettempdir(), "/tmp") if not is_inside(place, ours))
    if (parent := next(places, None)) is None:
        hint = "Set TMPDIR to one outside it."
        raise SoulkeepError("the folder for temporary files is in the workspace", hint)
    with tempfile.TemporaryDirectory("", "soulkeep-probe-", parent, True) as folder:
        yield os.path.realpath(folder)


def check_out(workspace: Workspace, commit: str, scratch: str) -> str:
    """Write a commit's files below `scratch`, less the probes, and return their top folder.

    git does not write them, so no hook or filter runs.
    """
    objects, top = workspace.objects, os.path.join(scratch, "workspace")
    tree = objects.tree_of(commit)
    probes = objects.lookup(tree, PROBES_FILE)
    files = [
        (path, entry)
        for path, _, entry in diff_trees(objects, None, tree)
        if entry and entry.mode != GITLINK_MODE and not (probes and entry.id == probes.id)
        if _LEFT_OUT.isdisjoint(path.lower().replace(os.sep, "/").split("/"))
    ]
    os.makedirs(os.path.join(top, workspace.folder))
    links: list[str] = []
    # Links come last, so that nothing is written through one.
    for path, entry in sorted(files, key=lambda file: file[1].mode == SYMLINK_MODE):
        location = os.path.join(top, path)
        if links and first_link(top, path):
            continue
        os.makedirs(os.path.dirname(location), exist_ok=True)
        if entry.mode == SYMLINK_MODE:
            os.symlink(os.fsdecode(objects.read(entry.id)), location)
            links.append(location)
            continue
        with objects.stream(entry.id, NO_LIMIT) as blob, open(location, "wb") as file:
            shutil.copyfileobj(blob, file)
        os.chmod(location, 0o755 if entry.mode.endswith("755") else 0o644)
    for location in [link for link in links if not is_inside(link, top)]:
        os.unlink(location)
    return top


def scratch_environment(workspace: Workspace, scratch: str, folder: str) -> dict[str, str]:
    """The environment for a command in `folder`, without what leads back to the workspace."""
    top = workspace.repository.work_tree
    ours = {top, os.path.realpath(workspace.location("."))}

    def leads_back(name: str, value: str) -> bool:
        is_ours = name != "HOME" and os.path.isabs(value) and os.path.realpath(value) in ours
        return is_ours or name.startswith("GIT_") or name == "OLDPWD"

    kept = {name: value for name, value in os.environ.items() if not leads_back(name, value)}
    return kept | {"PWD": folder, "GIT_CEILING_DIRECTORIES": os.path.dirname(scratch)}
