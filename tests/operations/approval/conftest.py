from contextlib import closing

import pytest

from repos import ssh_key
from soulkeep.git.repository import Repository
from soulkeep.history.replay import replay_to_verify
from soulkeep.history.trust import open_errors, trusted_outcomes
from soulkeep.operations.approval.decide import approve, offer_edit
from soulkeep.workspace.workspace import Workspace


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    return {name: ssh_key(folder, name) for name in ("owner", "agent")}


@pytest.fixture
def policy(keys):
    return (
        f"version: 1\nowners:\n  Sam: {keys['owner'][1]}\n"
        'protect: [SOUL.md, "AGENTS.md#Routine", "skills/*.sh"]\nunattended: ["Backup *"]\n'
    )


class Estate:
    """A protected repository without hooks, driven in this process."""

    def __init__(self, repo, keys):
        self.repo, self.keys = repo, keys

    def approve(self, files, key="owner"):
        self.repo.write(files)
        repository = Repository(str(self.repo.path))
        with closing(repository.objects):
            reader = Workspace(repository)
            offer = offer_edit(reader, repository.head(), list(files))
            offer = offer._replace(owners={key: [" ".join(self.keys[key][1].split()[:2])]})
            return approve(reader, offer, str(self.keys[key][0]), "a reason")[1]

    def open(self, trusted=None):
        repository = Repository(str(self.repo.path))
        with closing(repository.objects):
            timeline = replay_to_verify(
                Workspace(repository),
                repository.head(),
                [trusted] if trusted else [],
                trusted=trusted,
            )
            return sorted(
                (finding.finding.rule, finding.finding.path) for finding in timeline.unsettled()
            )

    def refused(self, trusted):
        """What a server that stands at `trusted` would refuse."""
        repository = Repository(str(self.repo.path))
        with closing(repository.objects):
            timeline = replay_to_verify(
                Workspace(repository), repository.head(), [trusted], trusted=trusted
            )
            return sorted(
                (error.rule, error.path) for error in open_errors(trusted_outcomes(timeline))
            )

    def unapproved(self, trusted=None):
        return [path for rule, path in self.open(trusted) if rule == "approval-missing"]


@pytest.fixture
def estate(lived_in, keys, policy):
    lived_in.sneak("Protect", {".soulkeep.yaml": policy})
    return Estate(lived_in, keys)


@pytest.fixture
def protected(guarded, policy):
    """With the hooks."""
    guarded.sneak("Protect\n\nDisclosure: .soulkeep.yaml: owners", {".soulkeep.yaml": policy})
    return guarded
