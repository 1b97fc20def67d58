"""The agent as it is in one commit: its boot text, and its probes."""

import hashlib
import os
import re
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.files import first_link, read_limited
from soulkeep.git.diff import diff_trees
from soulkeep.limits import MESSAGE_BYTES
from soulkeep.probes.checkout import check_out, scratch_folder
from soulkeep.session.boot.wake import boot_of_copy
from soulkeep.text.codec import decode, is_filtered
from soulkeep.workspace.budget import loaded_at_start, loaded_size
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.paths import ROOT
from soulkeep.workspace.probe_file import PROBES_FILE, Probe, parse_probes, read_probes
from soulkeep.workspace.roles import OBEYED_ROLES, SOUL
from soulkeep.workspace.workspace import Workspace


class ProbedRevision(NamedTuple):
    """What a probe command is given of one commit."""

    commit: str
    boot: str
    # Of the boot text and of the files that a client loads itself, such as AGENTS.md.
    identity: str
    # Why the agent cannot be woken from this commit.
    obstacle: str | None
    # The files that a boot would show, but that cannot be read in a scratch checkout.
    unreadable: list[str]
    # The files that it has whole, although they are over their budget.
    oversized: tuple[str, ...] = ()


def cache_key(*values: object) -> str:
    """A short name for these values, under which results are stored."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:32]


def named_files(workspace: Workspace, folder: str, commit: str, command: str) -> str:
    """Changes with the files and folders that a command names, such as its script."""
    objects = workspace.objects
    words = re.findall(r"[^\s'\"`;|&<>()=]+", command)
    # A pattern stands for the folder that it searches.
    names = {os.path.dirname(word.partition("*")[0]) if "*" in word else word for word in words}
    paths = (os.path.normpath(os.path.join(folder, name)) for name in sorted(names - {""}))
    inside = ("" if path == ROOT else path for path in paths if not os.path.isabs(path))
    found = ((path, objects.lookup(objects.tree_of(commit), path)) for path in inside)
    return cache_key([(path, entry.id) for path, entry in found if entry])


def probes_at(workspace: Workspace, commit: str) -> tuple[Probe, ...]:
    """The probes that a commit has. Raises if its file is invalid."""
    entry = workspace.objects.lookup(workspace.objects.tree_of(commit), PROBES_FILE)
    return read_probes(workspace.repository, entry)


def probes_on_disk(workspace: Workspace) -> tuple[Probe, ...]:
    """With those that are not saved yet. Raises if the file is invalid."""
    location = os.path.join(workspace.repository.work_tree, PROBES_FILE)
    if link := first_link(workspace.repository.work_tree, PROBES_FILE):
        # The agent could read the file that it leads to.
        raise SoulkeepError(f"{link} is a link", "Replace it with what it leads to.")
    is_there = os.path.isfile(location)
    return parse_probes(decode(read_limited(location, MESSAGE_BYTES))) if is_there else ()


def revision_at(workspace: Workspace, folder: str, commit: str) -> ProbedRevision:
    """Work out the boot text of the agent in `folder`. The same commit always gives the same."""
    objects = workspace.objects
    tree = objects.tree_of(commit)
    layout = Layout.of_tree(workspace.policies.in_tree(tree), objects, tree)
    if folder != ROOT and not objects.names_in(tree, folder):
        return ProbedRevision(commit, "", "", f"{commit[:7]} has no folder {folder}", [])
    then = workspace.view(folder, commit, layout)
    places = ((delta.path, layout.place(delta.path)) for delta in diff_trees(objects, None, tree))
    names = {
        os.path.relpath(path, folder)
        for path, place in places
        if place and place.workspace == folder and place.role in OBEYED_ROLES
    }
    with scratch_folder(workspace) as scratch:
        try:
            boot, gate = boot_of_copy(then, check_out(then, commit, scratch))
        except (SoulkeepError, OSError) as error:
            return ProbedRevision(commit, "", "", f"{commit[:7]} cannot be read: {error}", [])
        names.update(loaded_at_start(then.policy))
        loaded = [(name, gate.diagnosis.file(name).text) for name in sorted(names)]
        # A link that led out is gone from the copy, and only the commit still shows it.
        lost = [
            file
            for file in map(gate.diagnosis.file, gate.diagnosis.watched)
            if file.data is None and not file.is_oversized and objects.lookup(tree, file.path)
        ]
    obstacle = None
    if soul := next((file for file in lost if file.role == SOUL), None):
        is_encrypted = is_filtered(objects.content(objects.lookup(tree, soul.path)))
        how = "encrypted or kept in LFS" if is_encrypted else "no file of the repository"
        obstacle = f"{soul.path} is {how}, so a scratch checkout has no soul"
    oversized = tuple(
        then.path(name)
        for name, text in loaded
        if name in loaded_at_start(then.policy) and loaded_size(text) > then.policy.budget(name)
    )
    unreadable = [file.path for file in lost]
    return ProbedRevision(commit, boot, cache_key(boot, loaded), obstacle, unreadable, oversized)
