"""The agent as it is in one commit: its boot text, and its probes."""

import hashlib
import os
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.diff import diff_trees
from soulkeep.probes.checkout import check_out, scratch_folder
from soulkeep.session.boot.wake import boot_of_copy
from soulkeep.text.codec import is_filtered
from soulkeep.workspace.budget import loaded_at_start
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.paths import ROOT
from soulkeep.workspace.probe_file import PROBES_FILE, Probe, read_probes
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


def digest(*values: object) -> str:
    """A short name for these values."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:32]


def probe_digest(probe: Probe) -> str:
    """Changes with what a probe asks and checks, but not with its name or place."""
    return digest([(turn.ask, turn.must, turn.must_not, turn.judge) for turn in probe.turns])


def probes_at(workspace: Workspace, commit: str) -> tuple[Probe, ...]:
    """The probes that a commit has. Raises if its file is invalid."""
    entry = workspace.objects.lookup(workspace.objects.tree_of(commit), PROBES_FILE)
    return read_probes(workspace.repository, entry)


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
    return ProbedRevision(commit, boot, digest(boot, loaded), obstacle, [f.path for f in lost])
