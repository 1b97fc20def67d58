"""What a hook needs to know of the committed policy and the open tasks, cached in one file."""

import os

import soulkeep
from soulkeep.harness.runtime.locator import POLICY, TASKS, WorkspaceLocator, comparable, signature
from soulkeep.harness.runtime.quick_json import read_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from soulkeep.workspace.layout import Layout

_REMEMBERED_PATHS = 200


class HookSettings:
    def __init__(self, site: WorkspaceLocator) -> None:
        self._site = site
        self._stored = stored = read_object(site.cache("policy"))
        if stored.get("stamp") != self._stamp(bool(stored.get("is_committed"))):
            self._stored = stored = self._build()
            self._store()
        self.tasks_required: bool = stored["tasks_required"]
        self.has_open_task: bool = stored["has_open_task"]
        # The folders in which a file can have a role, and what its name then ends in.
        self.folders: list[str] = stored["folders"]
        self.suffixes: tuple[str, ...] = tuple(stored["suffixes"])

    def _stamp(self, is_committed: bool) -> list[str]:
        """While the policy on disk is the committed one, other commits do not matter."""
        site = self._site
        files = [soulkeep.__file__, __file__, os.path.join(site.top, POLICY), site.local(TASKS)]
        files += [] if is_committed else [os.path.join(site.git_dir, "index")]
        return [site.workspace, *map(signature, files)]

    def _build(self) -> "dict[str, Any]":
        stamps = {is_committed: self._stamp(is_committed) for is_committed in (False, True)}
        from soulkeep.git.worktree import uncommitted_paths
        from soulkeep.session.open_tasks import open_tasks
        from soulkeep.text.patterns import lazy
        from soulkeep.text.spelling import spellings
        from soulkeep.workspace.policy import ERROR

        home = self._site.home()
        policy = home.policy
        is_committed = not uncommitted_paths(home.repository, [POLICY])
        is_enforced = policy.owners and policy.severity("approval-missing") == ERROR
        protected = [POLICY, *policy.protect] if is_enforced else []
        patterns = [one for role in policy.role_map.patterns.values() for one in role]
        patterns = [spelled for pattern in patterns for spelled in spellings(pattern)]
        varying = lazy(r"\[[^]]*\]|[*?]|\{date\}")
        return {
            "stamp": stamps[is_committed],
            "is_committed": is_committed,
            "settings": dict(policy.settings),
            "tasks_required": policy.tasks_required,
            "has_open_task": bool(open_tasks(self._site.top, home.workspace)),
            "protected": [
                [piece.strip("/.") for piece in varying.split(one.partition("#")[0].lower())]
                for one in map(comparable, protected)
            ],
            "folders": sorted({_first_folder(one) for one in patterns if "/" in one}),
            "suffixes": sorted({varying.split(one)[-1].rpartition("/")[2] for one in patterns}),
            "journal": [],
        }

    def _store(self) -> None:
        import json

        from soulkeep.files import write_cache

        write_cache(self._site.cache("policy"), json.dumps(self._stored).encode())

    def layout(self) -> "Layout":
        from soulkeep.workspace.layout import Layout
        from soulkeep.workspace.policy import Policy

        top = self._site.top
        return Layout(
            Policy(self._stored["settings"]), lambda path: os.path.lexists(os.path.join(top, path))
        )

    @property
    def protects(self) -> bool:
        return bool(self._stored["protected"])

    def may_protect(self, path: str) -> bool:
        """A quick no: a protected path holds every fixed piece of some pattern."""
        path = comparable(path).lower()
        return any(all(map(path.__contains__, pieces)) for pieces in self._stored["protected"])

    def is_journal(self, path: str) -> bool:
        """Remembering is no task, so this takes in long-term memory too."""
        known = self._stored["journal"]
        if path in known:
            return True
        if not comparable(path).endswith(self.suffixes):
            return False
        from soulkeep.workspace.roles import IDENTITY_ROLES

        place = self.layout().place(path)
        if place is None or place.role in IDENTITY_ROLES:
            return False
        self._stored["journal"] = [*known[-_REMEMBERED_PATHS:], path]
        self._store()
        return True


def _first_folder(pattern: str) -> str:
    name = pattern.partition("/")[0]
    return "." if any(sign in name for sign in "*?[{") else name
