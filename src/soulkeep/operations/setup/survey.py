"""What a working tree holds: its agents, and what of theirs git cannot protect."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import filterfalse
from pathlib import Path

from soulkeep.files import first_link, read_if_present, read_limited
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import ignored_paths, visible_paths
from soulkeep.limits import MESSAGE_BYTES, TooLargeError
from soulkeep.operations.ignored_files import IGNORE_FILE
from soulkeep.operations.setup.hooks import ASIDE, active_folder, configured_folder, is_pre_commits
from soulkeep.operations.setup.ignore_rules import (
    RuntimeFolder,
    add_ignore_rules,
    git_reads,
    private_paths,
    runtime_folders,
)
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.change import working_layout
from soulkeep.text.codec import decode, is_filtered
from soulkeep.text.safe import listing
from soulkeep.workspace.layout import Place
from soulkeep.workspace.paths import ROOT, has_wildcard, join, outermost_first
from soulkeep.workspace.policy import POLICY_PATH, Policy, PolicyError
from soulkeep.workspace.policy_file import parse_policy
from soulkeep.workspace.roles import DERIVED, LASTING_ROLES
from soulkeep.workspace.runtimes import Files
from soulkeep.workspace.store import tracked_locally


def working_policy(repository: Repository) -> Policy | None:
    """Read the policy on disk, if there is one. Raises PolicyError."""
    path = os.path.join(repository.work_tree, POLICY_PATH)
    if not os.path.isfile(path) or os.path.islink(path):
        return None
    try:
        return Policy(parse_policy(decode(read_limited(path, MESSAGE_BYTES)), RULES))
    except TooLargeError as error:
        raise PolicyError(1, str(error)) from error


class Survey:
    """The agents and their files in a working tree, under a given policy."""

    def __init__(self, repository: Repository, policy: Policy) -> None:
        self._repository = repository
        self._layout = working_layout(repository, policy)
        self.policy = self._layout.policy
        self._top = Path(repository.work_tree)

    @cached_property
    def _visible(self) -> list[str]:
        return [path for path in visible_paths(self._repository) if not path.endswith("/")]

    @cached_property
    def files(self) -> dict[str, Place]:
        """The workspace files that git can see."""
        places = ((path, self._layout.place(path)) for path in self._visible)
        return {path: place for path, place in places if place and place.role != DERIVED}

    @cached_property
    def workspaces(self) -> list[str]:
        """The agents' folders, outermost first."""
        found = {place.workspace for place in self.files.values()}
        found.update(name for name in self.policy.workspaces if not has_wildcard(name))
        # An agent whose every file is git-ignored still lives here.
        folders = (path.name for path in self._top.iterdir() if path.is_dir())
        nearby = [ROOT, *(name for name in folders if name != ".git")]
        layout = self._layout
        found.update(
            name
            for name in nearby
            if not self._is_nested(name) and layout.is_workspace(name) and layout.is_inhabited(name)
        )
        return outermost_first(found)

    @cached_property
    def runtimes(self) -> list[RuntimeFolder]:
        """The folders of agent runtimes that are, or lie in, the repository."""
        return runtime_folders(Files(self._repository), self._top, self.workspaces, self._visible)

    def ignore_new_private_files(self) -> list[str]:
        """Keep out of git, on this machine, the private files that `init` has no rule for yet.

        A runtime can move in after `init`. Returns the paths that git ignores from now on.
        """
        repository = self._repository
        untracked = sorted(set(self._visible) - set(repository.tracked()))
        if not (exposed := untracked and private_paths(untracked, self.runtimes)):
            return []
        shared = self._top / IGNORE_FILE
        rules = read_if_present(str(shared)) if git_reads(shared) else None
        add_ignore_rules(
            Path(repository.common_dir, "info", "exclude"), self.runtimes, rules or b""
        )
        return sorted(ignored_paths(repository, exposed))

    def _is_nested(self, folder: str) -> bool:
        location = self._top / folder
        return folder != ROOT and (location.is_symlink() or (location / ".git").exists())

    def unprotected(self) -> Iterator[str]:
        """Yield a warning for each thing here that git or the hooks cannot protect."""
        if ignored := sorted(ignored_paths(self._repository, self._on_disk())):
            yield f"git ignores {listing(ignored)}: nothing there can be checked or recovered."
        folders = [join(workspace, "memory") for workspace in self.workspaces]
        if apart := [folder for folder in folders if self._is_nested(folder)]:
            yield f"{listing(apart)} is a link or a repository of its own, so it is not checked."
        if self.policy.workspaces:
            everyone = Survey(self._repository, Policy({**self.policy.settings, "workspaces": []}))
            if unlisted := list(filterfalse(self._layout.is_workspace, everyone.workspaces)):
                yield f"{listing(unlisted)} looks like an agent: list it under `workspaces`."
        if tracked := private_paths(self._repository.tracked(), self.runtimes):
            pathspecs = shlex.join(dict.fromkeys(tracked.values()))
            yield (
                f"git tracks {listing(list(tracked))}, which may hold keys or conversations. To "
                f"stop that and keep the files, run `git rm --cached -- {pathspecs}` at the top of "
                "the repository, and commit."
            )
        if brought := tracked_locally(self._repository):
            yield (
                f"git tracks {listing(brought)}, so soulkeep does not trust it as this machine's "
                "state; remove it with `git rm -f`."
            )
        if opaque := list(self._filtered()):
            yield f"{listing(opaque)} is kept in git-crypt or LFS, so its text is not checked."
        if self._runs_a_stashing_manager():
            yield (
                "pre-commit (or prek) sets unstaged edits aside while it runs, and can lose what "
                "another session writes meanwhile."
            )

    def _on_disk(self) -> Iterator[str]:
        for workspace in self.workspaces:
            names = self.policy.role_map.named_files(*LASTING_ROLES)
            paths = [join(workspace, name) for name in names]
            if not first_link(str(self._top), join(workspace, "memory")):
                logs = (self._top / workspace).glob("memory/*.md")
                paths += [log.relative_to(self._top).as_posix() for log in logs]
            for path in paths:
                place = self._layout.place(path)
                # Asking git about a path behind a link or in a submodule spoils its whole answer.
                folder = os.path.dirname(path) or ROOT
                is_here = self._layout.exists(path) and not self._is_nested(folder)
                if place and place.role != DERIVED and is_here:
                    yield path

    def _filtered(self) -> Iterator[str]:
        objects = self._repository.objects
        tree = self._repository.tree_of(self._repository.head())
        for path, place in self.files.items():
            if place.role not in LASTING_ROLES or "/" in place.name:
                continue
            # What is too large to read is no pointer file.
            with suppress(TooLargeError):
                if is_filtered(objects.content(objects.lookup(tree, path))):
                    yield path

    def _runs_a_stashing_manager(self) -> bool:
        folders = [active_folder(self._repository), Path(self._repository.common_dir, ASIDE)]
        folders.append(self._top / (configured_folder(self._repository) or ".git/hooks"))
        return any(is_pre_commits(folder / "pre-commit") for folder in folders)
