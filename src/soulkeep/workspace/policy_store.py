"""The policy that a tree holds, parsed once for each version of the file."""

import os
import sys
from collections.abc import Collection
from functools import cached_property
from typing import Any

from soulkeep.files import file_signature
from soulkeep.git.objects import GITLINK_MODE, SYMLINK_MODE, TREE_MODE, Entry
from soulkeep.git.repository import Repository
from soulkeep.limits import MESSAGE_BYTES, TooLargeError
from soulkeep.text.codec import decode
from soulkeep.workspace.policy import POLICY_PATH, Policy, PolicyError
from soulkeep.workspace.store import CacheFile

NOT_FILES = {SYMLINK_MODE: "symlink", GITLINK_MODE: "submodule", TREE_MODE: "folder"}


def reach_yaml() -> None:
    """Let YAML be imported. Hooks start without the usual import path, on which it is."""
    if sys.flags.no_site and "yaml" not in sys.modules:
        import site

        site.main()


class PolicyStore:
    """Reads the policies in a repository's trees, and parses each version once."""

    def __init__(
        self, repository: Repository, folder: str | None = None, *, on_disk: bool = False
    ) -> None:
        """`folder` overrides the policy's list. `on_disk` spares hooks the import of YAML."""
        self.workspace = folder
        self._repository = repository
        self._on_disk = on_disk
        self._parsed: dict[Entry, Policy | PolicyError] = {}

    @cached_property
    def default(self) -> Policy:
        """The policy for a tree without one: the settings for the last commit's layout."""
        from soulkeep.workspace.runtimes import Files, settings_for

        files = Files(self._repository, prefer_commit=True)
        folders = [self.workspace] if self.workspace else files.likely_folders()
        return Policy(settings_for(files, folders)).within(self.workspace)

    def entry_in(self, tree: str | None) -> Entry | None:
        """Return the tree's policy file, if it has one."""
        return self._repository.objects.lookup(tree, POLICY_PATH)

    def in_tree(self, tree: str | None) -> Policy:
        """Return the policy that holds in a tree."""
        return self.of(self.entry_in(tree))

    def committed(self) -> Policy:
        """Return the policy at HEAD."""
        return self.in_tree(self._repository.tree_of(self._repository.head()))

    def of(self, entry: Entry | None) -> Policy:
        """Return a file's policy, or the default if it is broken, so that it can be repaired."""
        policy = self._load(entry) if entry else None
        return policy if isinstance(policy, Policy) else self.default

    def error_of(self, entry: Entry | None, rule_ids: Collection[str]) -> PolicyError | None:
        """Return what is wrong with a policy file. One with an unknown rule still applies."""
        policy = self._load(entry) if entry else None
        if entry and isinstance(policy, Policy) and policy.rules.keys() - rule_ids:
            try:
                self._parse(entry, rule_ids)
            except PolicyError as error:
                return error
        return policy if isinstance(policy, PolicyError) else None

    def _load(self, entry: Entry) -> Policy | PolicyError:
        if entry not in self._parsed:
            try:
                self._parsed[entry] = Policy(self._settings(entry)).within(self.workspace)
            except PolicyError as error:
                self._parsed[entry] = error
        return self._parsed[entry]

    def _settings(self, entry: Entry) -> dict[str, Any]:
        if kind := NOT_FILES.get(entry.mode):
            raise PolicyError(1, f"the policy is a {kind}", "Replace it with the file itself.")
        if not self._on_disk:
            return self._parse(entry)
        # A hook has no time to look at every installed file, and only the parser bears on this.
        parser = file_signature(os.path.join(os.path.dirname(__file__), "policy_file.py"))
        cache = CacheFile(self._repository, f"policy-{entry.id}", parser, shared=True)
        if not (stored := cache.read_latest() if sys.flags.no_site else cache.read()):
            cache.write(stored := {"settings": self._parse(entry)})
        return dict(stored["settings"])

    def _parse(self, entry: Entry, rule_ids: Collection[str] = ()) -> dict[str, Any]:
        reach_yaml()
        from soulkeep.workspace.policy_file import parse_policy

        try:
            text = decode(self._repository.objects.read(entry.id, MESSAGE_BYTES))
        except TooLargeError as error:
            raise PolicyError(1, str(error)) from error
        return parse_policy(text, rule_ids)
