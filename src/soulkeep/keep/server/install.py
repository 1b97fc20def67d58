"""`init --server`, and `doctor` there."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import NotARepositoryError, Repository
from soulkeep.history.trust import needs_an_owner_to_change
from soulkeep.keep.server.guarded_branches import GuardedBranches, branch_pattern, is_bare
from soulkeep.keep.setup.doctor import NOTE, OK, Diagnosis, examine_hooks
from soulkeep.keep.setup.hook_files import changing_setup, install_hooks
from soulkeep.keep.setup.hook_health import hooks_problem
from soulkeep.keep.setup.shims import SERVER_HOOKS
from soulkeep.workspace.policy import POLICY_PATH
from soulkeep.workspace.policy_store import PolicyStore

_MAKE_ONE = "Make one with `git init --bare agent.git`, and run this there."


class ServerSetup(NamedTuple):
    git_dir: str
    branches: str
    earlier_hooks: list[str]
    unprotected: list[str]
    hooks_problem: str | None


def set_up_server(folder: str, guard: Sequence[str]) -> ServerSetup:
    try:
        repository = Repository(folder)
    except NotARepositoryError:
        raise SoulkeepError("there is no bare repository here", _MAKE_ONE) from None
    if not is_bare(repository):
        raise SoulkeepError(f"{repository.folder} is not a bare repository", _MAKE_ONE)
    patterns = [branch_pattern(repository, typed) for typed in guard]
    branches = GuardedBranches(repository)
    branches.patterns += patterns
    with changing_setup(repository):
        branches.remember([*branches.stand_ins(), *patterns])
        earlier = install_hooks(repository, server=True)
    branches = GuardedBranches(repository)
    return ServerSetup(
        repository.git_dir,
        _described(branches),
        earlier,
        list(_weak_spots(repository, branches)),
        hooks_problem(repository, SERVER_HOOKS),
    )


def examine_server(repository: Repository) -> Iterator[Diagnosis]:
    yield from examine_hooks(repository, SERVER_HOOKS, "Run `soulkeep init --server`.")
    branches = GuardedBranches(repository)
    yield Diagnosis("guarded branches", OK, _described(branches))
    for warning in _weak_spots(repository, branches):
        yield Diagnosis("policy", NOTE, warning)


def _described(branches: GuardedBranches) -> str:
    names = ", ".join(branches.patterns)
    if branches.existing():
        return names
    return f"{names}, or else those of the first push" if names else "those of the first push"


def _weak_spots(repository: Repository, branches: GuardedBranches) -> Iterator[str]:
    if not branches.existing():
        yield "The first push brings the policy that judges later ones, so make it yourself."
    policies = PolicyStore(repository)
    for name, tip in branches.existing().items():
        entry = policies.entry_in(repository.tree_of(tip))
        policy = policies.of(entry)
        if entry is None or policies.error_of(entry):
            yield f"{name} has no valid {POLICY_PATH}, so the defaults apply until one is pushed."
        elif not needs_an_owner_to_change(policy):
            yield f"{name}: the policy needs no owner's approval, so a disclosure can loosen it."
        yield from (f"{name}: {way}." for way in policy.loosened())
