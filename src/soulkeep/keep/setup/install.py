"""`init`: its steps in order, and the commit that it makes."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from soulkeep.errors import SoulkeepError
from soulkeep.git.pending import operation_in_progress
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import ignored_paths, staged_paths, uncommitted_paths
from soulkeep.git.write import CommitRefusedError, commit, has_identity
from soulkeep.history.replay import Progress
from soulkeep.keep.setup.baseline import Baseline, choose_baseline
from soulkeep.keep.setup.hook_files import changing_setup, install_hooks, remove_hooks
from soulkeep.keep.setup.hook_health import hooks_problem
from soulkeep.keep.setup.ignore_rules import (
    IGNORE_FILE,
    Home,
    add_ignore_rules,
    git_reads,
    with_ignore_rules,
)
from soulkeep.keep.setup.merge_driver import install_merge_driver
from soulkeep.keep.setup.past import Past, look_back
from soulkeep.keep.setup.placement import folder_from_top, open_or_create
from soulkeep.keep.setup.scaffold import write_policy, write_starter_files
from soulkeep.keep.setup.survey import Survey, working_policy
from soulkeep.rules.change import Reader
from soulkeep.text.safe import listing
from soulkeep.text.spelling import composed
from soulkeep.workspace.layout import ROOT
from soulkeep.workspace.policy import POLICY_PATH, Policy, PolicyError
from soulkeep.workspace.runtimes import Files, is_letta_memory


@dataclass
class Setup:
    """What `init` found and did."""

    top: str
    new_repository: bool
    # How many files of each role each workspace has.
    workspaces: dict[str, Counter[str]] = field(default_factory=dict)
    written: list[str] = field(default_factory=list)
    baseline: list[str] = field(default_factory=list)
    commit: str | None = None
    backups: list[str] = field(default_factory=list)
    earlier_hooks: list[str] = field(default_factory=list)
    unprotected: list[str] = field(default_factory=list)
    has_past: bool = False
    # Why the guard is not complete: what git said to the commit, and what keeps the hooks idle.
    failure: str | None = None
    hooks_problem: str | None = None

    @property
    def complete(self) -> bool:
        return not (self.failure or self.hooks_problem)


def initialise(folder: str, workspace: str | None, progress: Progress = iter) -> Setup:
    repository, is_new = open_or_create(folder, workspace)
    setup = Setup(repository.work_tree, is_new, has_past=repository.head() is not None)
    with changing_setup(repository):
        _set_up(repository, folder, workspace, progress, setup)
    return setup


def _set_up(
    repository: Repository, folder: str, workspace: str | None, progress: Progress, setup: Setup
) -> None:
    reader = Reader(repository)
    head_tree = repository.tree_of(repository.head())
    committed = reader.policies.entry_in(head_tree)
    try:
        policy = working_policy(repository) or (
            reader.policies.of(committed) if committed else None
        )
    except PolicyError:
        if committed:
            _install_hooks(repository)
        raise
    if not committed and (operation := operation_in_progress(repository)):
        raise SoulkeepError(f"a {operation} is under way", "Finish it, then run init again.")
    past = look_back(repository, progress) if not committed else Past()
    chosen = folder_from_top(repository, os.path.join(folder, workspace)) if workspace else None
    if policy is None:
        found = _find_workspaces(repository, chosen, folder_from_top(repository, folder))
        policy = write_policy(repository, found, past.backups)
        setup.written.append(POLICY_PATH)
    elif chosen and composed(chosen) not in map(composed, policy.workspaces):
        setup.unprotected.append(f"{workspace} is not under `workspaces` in {POLICY_PATH}: add it.")
    before = Survey(repository, policy)
    written, deleted = write_starter_files(repository, before, head_tree)
    setup.written += written
    setup.unprotected += [f"{path} was deleted; `git restore` brings it back." for path in deleted]
    own = list(setup.written) if committed else [POLICY_PATH, *setup.written]
    own += _ignore_credentials(repository, before.homes, setup)
    survey = Survey(repository, policy)
    _commit_setup(reader, survey, own, None if committed else past, setup)
    setup.earlier_hooks = _install_hooks(repository)
    install_merge_driver(repository, policy)
    setup.hooks_problem = hooks_problem(repository)
    # Spares the first commit the import of YAML.
    Reader(repository, in_hook=True).policies.committed()
    _take_stock(repository, survey, past, setup)


def _find_workspaces(repository: Repository, chosen: str | None, here: str) -> list[str]:
    if is_letta_memory(Files(repository), chosen or here):
        return [chosen or here]
    return Survey(repository, Policy().within(chosen)).workspaces or [here]


def _install_hooks(repository: Repository) -> list[str]:
    # Letta rewrites .git/hooks at every start.
    return install_hooks(repository, apart=is_letta_memory(Files(repository), ROOT))


def _take_stock(repository: Repository, survey: Survey, past: Past, setup: Setup) -> None:
    setup.backups = survey.policy.unattended
    setup.workspaces = {name: Counter() for name in survey.workspaces}
    for place in survey.files.values():
        setup.workspaces[place.workspace][place.role] += 1
    setup.unprotected += [*past.warnings(survey.policy), *survey.unprotected()]
    if not has_identity(repository):
        setup.unprotected.append("git has no user.name and user.email, so `git commit` will fail.")


def _ignore_credentials(repository: Repository, homes: list[Home], setup: Setup) -> list[str]:
    """Returns the ignore file if committing it takes along nothing of the user's."""
    location = Path(setup.top, IGNORE_FILE)
    if not git_reads(location):
        add_ignore_rules(Path(repository.common_dir, "info", "exclude"), homes)
        setup.unprotected.append(f"git cannot read {IGNORE_FILE}: save it as a plain UTF-8 file.")
        return []
    if added := add_ignore_rules(location, homes):
        setup.written.append(IGNORE_FILE)
    if not uncommitted_paths(repository, [IGNORE_FILE]):
        return []
    # By content, so that a repeat also commits the rules that a refused first run left behind.
    entry = repository.objects.lookup(repository.tree_of(repository.head()), IGNORE_FILE)
    ours = with_ignore_rules(repository.objects.content(entry), homes)
    is_ours = location.read_bytes().splitlines() == ours.splitlines()
    if is_ours and IGNORE_FILE not in staged_paths(repository):
        return [IGNORE_FILE]
    if added:
        setup.unprotected.append(f"{IGNORE_FILE} has edits of yours, so it is yours to commit.")
    return []


def _commit_setup(
    reader: Reader, survey: Survey, own: list[str], past: Past | None, setup: Setup
) -> None:
    """`past` is None on a repeat, which takes no baseline."""
    repository = reader.repository
    own = sorted(set(own) - (ignored_paths(repository, own) - {POLICY_PATH, IGNORE_FILE}))
    baseline = Baseline()
    if past is not None:
        new = [path for path in survey.files if path not in past.paths and path not in own]
        baseline = choose_baseline(reader, new)
        # From a run that failed half way; they would refuse damage that was there before.
        remove_hooks(repository)
    setup.baseline = list(baseline.paths)
    if baseline.withheld:
        names = listing(list(baseline.withheld))
        setup.unprotected.append(f"{names} holds a secret or is too large, and was not committed.")
    try:
        if baseline.is_damaged:
            # Saved all the same, but ahead of the policy: it is no finding of the time since init.
            commit(repository, "chore: save the workspace as soulkeep found it", baseline.paths)
        else:
            own += baseline.paths
        if own and not operation_in_progress(repository):
            commit(repository, "chore: set up soulkeep", own)
            setup.commit = repository.head()
    except CommitRefusedError as error:
        setup.failure = str(error)
