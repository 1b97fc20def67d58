"""The policy below which no push can take a server.

A push is judged by the floor as well as by the branch's own policy, so whatever that policy
loosens has no effect here, and whatever it tightens has. Each value of `soulkeep.floor` in the
server's git config is `1 ORIGIN COMMIT BRANCH`. The last one whose commit is on its branch counts,
so a value written for a push that then fails changes nothing.
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.objects import FILE_MODE, Entry
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import tree_of_entries
from soulkeep.git.write import append_config, commit_tree, store, unset_config
from soulkeep.rules.catalogue import RULES
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.policy import (
    ERROR,
    POLICY_PATH,
    POLICY_VERSION,
    Policy,
)
from soulkeep.workspace.roles import SOUL
from soulkeep.workspace.workspace import Workspace

FLOOR_KEY = "soulkeep.floor"
# Where a floor came from: `init --server`, an empty server's first push, or an owner's signature.
FOUND, FIRST_PUSH, SIGNED = _ORIGINS = ("found", "first-push", "signed")

_VERSION = "1"
_RUN_INIT = "Run `soulkeep init --server` on the server."


class Floor(NamedTuple):
    """The commit whose policy is a floor."""

    origin: str
    commit: str

    @property
    def name(self) -> str:
        """What to call it in a message."""
        strictness = ", at the default severities" if self.origin == FIRST_PUSH else ""
        return f"the policy of {self.commit[:7]}{strictness}"

    def policy(self, workspace: Workspace) -> Policy:
        """Read the floor. A first push brings its other settings, but no leniency."""
        policies, tree = workspace.policies, workspace.repository.tree_of(self.commit)
        policy = policies.in_tree(tree)
        if self.origin != FIRST_PUSH and policy is not policies.default:
            return policy
        settings = {key: value for key, value in policy.settings.items() if key != "mode"}
        if rules := settings.get("rules"):
            settings["rules"] = {
                rule: severity
                for rule, severity in rules.items()
                if severity == ERROR or (rule in RULES and RULES[rule].default_severity != ERROR)
            }
        layout = Layout.of_tree(policy, workspace.objects, tree)
        place = layout.place("SOUL.md")
        if layout.exists("SOUL.md") and not (place and place.role == SOUL):
            settings = {key: settings[key] for key in settings.keys() - {"workspaces", "roles"}}
        return Policy(settings)


class Floors:
    """The floors of a server's guarded branches, given by their tips with the default one first."""

    def __init__(self, repository: Repository, tips: Mapping[str, str]) -> None:
        self._repository = repository
        self._tips = tips
        self._stored: dict[str, Floor] = {}
        for value in repository.config_values(FLOOR_KEY, local=True):
            fields = value.split(" ")
            if len(fields) != 4 or fields[0] != _VERSION or fields[1] not in _ORIGINS:
                raise SoulkeepError(f"this soulkeep cannot read {FLOOR_KEY}", _RUN_INIT)
            _, origin, commit, branch = fields
            if branch in tips and repository.is_ancestor(commit, tips[branch]):
                self._stored[branch] = Floor(origin, commit)

    @property
    def are_stored(self) -> bool:
        """False on a server that release 0.1 set up, or whose history its owner replaced."""
        return bool(self._stored)

    def of(self, branch: str) -> Floor | None:
        """A branch without its own has the first guarded one's. None on an empty server."""
        floors = self._stored or {name: Floor(FOUND, tip) for name, tip in self._tips.items()}
        return next((floors[name] for name in (branch, *self._tips) if name in floors), None)

    def add(self, branch: str, floor: Floor) -> None:
        """Store a floor, which counts once the branch has its commit."""
        value = f"{_VERSION} {floor.origin} {floor.commit} {branch}"
        append_config(self._repository, FLOOR_KEY, value)


def fix_floors(repository: Repository, tips: Mapping[str, str]) -> None:
    """Make the policy at each of these branches' tips its floor."""
    unset_config(repository, FLOOR_KEY)
    floors = Floors(repository, tips)
    for branch, tip in tips.items():
        floors.add(branch, Floor(FOUND, tip))


def commit_with_policy(workspace: Workspace, parent: str, settings: Mapping[str, Any]) -> str:
    """A commit on no ref that only sets the policy, since a replay trusts a commit."""
    repository = workspace.repository
    text = json.dumps({**settings, "version": POLICY_VERSION}, ensure_ascii=False, indent=1)
    entry = Entry(FILE_MODE, store(repository, "blob", text.encode()))
    if error := workspace.policies.error_of(entry, RULES):
        raise SoulkeepError(f"the server's floor cannot be applied: {error.problem}", _RUN_INIT)
    tree = tree_of_entries(repository, {POLICY_PATH: entry}, repository.tree_of(parent))
    return commit_tree(repository, tree, [parent], "The server's floor\n", signed=False)
