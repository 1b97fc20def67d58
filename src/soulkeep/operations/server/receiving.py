"""Whether a server takes what is pushed to its guarded branches."""

from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.process import GitError
from soulkeep.git.refs import is_ref_name, list_refs
from soulkeep.git.repository import Repository
from soulkeep.git.write import add_config, unset_config
from soulkeep.history.record import ALLOWED, Record
from soulkeep.history.replay import replay_to_verify
from soulkeep.history.timeline import Outcome, Timeline
from soulkeep.history.trust import (
    all_outcomes,
    last_approved_change,
    needs_an_owner_to_change,
    open_errors,
    trusted_outcomes,
)
from soulkeep.operations.server.floor import (
    FIRST_PUSH,
    FLOOR_KEY,
    FOUND,
    SIGNED,
    Floor,
    Floors,
    commit_with_policy,
)
from soulkeep.rules.catalogue import loosened
from soulkeep.rules.loss import CONTENT_LOST
from soulkeep.rules.model import Finding, Harm
from soulkeep.workspace.paths import join
from soulkeep.workspace.policy import Policy
from soulkeep.workspace.roles import IDENTITY_ROLES
from soulkeep.workspace.workspace import Workspace

GUARD_KEY = "soulkeep.guard"
BRANCH_PREFIX = "refs/heads/"

_USUAL_DEFAULTS = ("main", "master")
DELETES, REWINDS, MOVED_MEANWHILE = "deletes", "rewinds", "moved meanwhile"

_OWNERSHIP = ("owners", "protect")


class GuardedBranches:
    """A server's branches, and the patterns of those whose pushes are judged."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        refs = list_refs(repository, BRANCH_PREFIX, strict=True)
        rows = [[field.removeprefix(BRANCH_PREFIX) for field in ref] for ref in refs]
        self.tips = {name: tip for name, tip, target in rows if not target}
        # A push to a symbolic ref moves the branch that it names.
        self.aliases = {name: target for name, _, target in rows if target}
        self.default = repository.branch()
        configured = repository.config_values(GUARD_KEY)
        names = (self.default, *(name.removeprefix(BRANCH_PREFIX) for name in configured))
        self.patterns = list(dict.fromkeys(filter(None, names)))

    def covers(self, branch: str) -> bool:
        """Whether pushes to this branch are judged."""
        return any(fnmatchcase(branch, pattern) for pattern in self.patterns)

    def existing(self) -> dict[str, str]:
        """Their tips: the default branch first, then in the order of the config."""
        return {
            name: tip
            for pattern in self.patterns
            for name, tip in self.tips.items()
            if fnmatchcase(name, pattern)
        }

    def stand_ins(self, pushed: Collection[str] = ()) -> list[str]:
        """The branches to guard as well, while HEAD names one that nobody uses."""
        names = list(dict.fromkeys([*self.tips, *pushed]))
        if self.default in self.tips:
            return []
        usual = [name for name in names if name in _USUAL_DEFAULTS]
        chosen = usual if usual or any(map(self.covers, names)) else names
        return [name for name in chosen if not self.covers(name)]

    def remember(self, patterns: Iterable[str]) -> None:
        """Store patterns in the server's config."""
        for pattern in patterns:
            add_config(self._repository, GUARD_KEY, pattern)


def branch_pattern(repository: Repository, typed: str) -> str:
    """Check a branch name or pattern that the user typed, and return it without refs/heads/."""
    pattern = typed.removeprefix(BRANCH_PREFIX)
    example = BRANCH_PREFIX + pattern.replace("*", "x").replace("?", "x")
    if pattern.startswith(("-", "refs/")) or not is_ref_name(repository, example):
        raise SoulkeepError(
            f'"{typed}" is not the name of a branch', 'Give one such as main or "release/*".'
        )
    return pattern


def forget_guards(repository: Repository) -> None:
    """Remove the guarded branches and their floors from the config."""
    unset_config(repository, FLOOR_KEY)
    unset_config(repository, GUARD_KEY)


class Update(NamedTuple):
    """One ref that a push moves. An id is None where the ref does not exist."""

    old: str | None
    new: str | None
    ref: str


class Ruling(NamedTuple):
    """The server's verdict on the update of one branch."""

    branch: str
    # What is wrong with the update itself, whatever its commits hold.
    fault: str | None = None
    timeline: Timeline | None = None
    blocking: Sequence[Finding] = ()
    # Open errors that stop no push.
    tolerated: Sequence[Finding] = ()
    # The floor that holds once the push is stored, and whether the push itself sets it.
    floor: Floor | None = None
    sets_floor: bool = False
    # Whether some of `blocking` are errors by the floor alone.
    below_floor: bool = False
    # Whether the push changes the policy, and leaves it unlike the floor.
    leaves_floor: bool = False

    @property
    def refuses(self) -> bool:
        return bool(self.fault or self.blocking)


def rule_on_push(workspace: Workspace, updates: Sequence[Update]) -> list[Ruling]:
    """Judge each guarded branch of a push, and store the new floors if none is refused."""
    repository, workspace = workspace.repository, workspace.fresh()
    branches = GuardedBranches(repository)
    pushed = []
    for update in updates:
        if update.ref.startswith(BRANCH_PREFIX):
            name = update.ref.removeprefix(BRANCH_PREFIX)
            pushed.append((branches.aliases.get(name, name), update))
    stand_ins = branches.stand_ins([name for name, update in pushed if update.new])
    branches.patterns += stand_ins
    floors = Floors(repository, branches.existing())
    rulings = [
        _rule_on(workspace, branches, floors, name, update)
        for name, update in pushed
        if branches.covers(name) and (update.new or name in branches.tips)
    ]
    if not any(ruling.refuses for ruling in rulings):
        # Or creating HEAD's branch later would take the guard off these.
        branches.remember(stand_ins)
        _store_floors(floors, branches, rulings)
    return rulings


def _store_floors(floors: Floors, branches: GuardedBranches, rulings: Sequence[Ruling]) -> None:
    try:
        if not floors.are_stored:
            for name, tip in branches.existing().items():
                floors.add(name, Floor(FOUND, tip))
        for ruling in rulings:
            if ruling.floor and ruling.sets_floor:
                floors.add(ruling.branch, ruling.floor)
    except GitError as error:
        # Pushers may be unable to write the config. The tip then serves, while its policy stays.
        if not floors.are_stored and any(ruling.leaves_floor for ruling in rulings):
            raise SoulkeepError(
                f"it changes the policy, and the server cannot store its floor: {error}",
                "Its owner must run `soulkeep init --server` there.",
            ) from error


def _rule_on(
    workspace: Workspace, branches: GuardedBranches, floors: Floors, name: str, update: Update
) -> Ruling:
    old, new, _ = update
    if new is None:
        return Ruling(name, DELETES)
    # `old` is the pusher's word.
    if old != branches.tips.get(name):
        return Ruling(name, MOVED_MEANWHILE)
    if old and not workspace.repository.is_ancestor(old, new):
        return Ruling(name, REWINDS)
    # A new branch starts from what the other guarded ones have. Side branches vouch for nothing.
    known = [old] if old else list(branches.existing().values())
    timeline = _replay(workspace, name, new, known, next(iter(known), None))
    errors = open_errors(trusted_outcomes(timeline))
    if floor := floors.of(name):
        next_floor, strict, by_floor = _judge_by_floor(timeline, name, known, floor, is_new=not old)
    else:
        next_floor = Floor(FIRST_PUSH, new)
        strict, by_floor = _judge_first_push(timeline, name, next_floor.policy(workspace))
    blocking, tolerated = _weigh(timeline, errors, is_first=not known)
    seen = set(map(_identity, blocking))
    by_floor, _ = _weigh(strict, by_floor, is_first=not known)
    added = [error for error in by_floor if _identity(error) not in seen]
    blocking += added
    policy = _policy_at(timeline, new).settings
    changes_policy = not old or policy != _policy_at(timeline, old).settings
    return Ruling(
        name,
        None,
        timeline,
        blocking,
        tolerated,
        floor if blocking and floor else next_floor,
        sets_floor=next_floor != floor,
        below_floor=bool(added),
        leaves_floor=changes_policy and policy != next_floor.policy(workspace).settings,
    )


def _weigh(
    timeline: Timeline, errors: Sequence[Finding], is_first: bool
) -> tuple[list[Finding], list[Finding]]:
    """The errors that stop the push, and those that only need telling."""
    blocking: list[Finding] = []
    tolerated: list[Finding] = []
    for finding in errors:
        record = timeline.records[finding.commit or ""]
        # Nobody could have followed the rules before there were any.
        is_early = is_first and timeline.init and not timeline.is_since_init(record)
        if finding.harm is Harm.SECRET or not is_early:
            (tolerated if _is_a_backups_loss(record, finding) else blocking).append(finding)
    return blocking, tolerated


def _replay(
    workspace: Workspace, name: str, tip: str, known: list[str], trusted: str | None
) -> Timeline:
    timeline = replay_to_verify(workspace, tip, known, trusted=trusted)
    if caveats := timeline.caveats():
        raise SoulkeepError(f"not all of {name} can be judged. {caveats[0].rstrip('.')}")
    return timeline


def _judge_by_floor(
    timeline: Timeline, name: str, known: list[str], floor: Floor, is_new: bool
) -> tuple[Floor, Timeline, list[Finding]]:
    """The floor after this push, the push as the floor judges it, and its open errors there."""
    workspace, tip = timeline.workspace, timeline.tip
    policy, trusted = floor.policy(workspace), _policy_at(timeline, known[0])
    settings = dict(policy.settings)
    if not policy.owners:
        # Owners who came later cannot lower the floor, but their approval is still a disclosure.
        later = {key: trusted.settings[key] for key in _OWNERSHIP if key in trusted.settings}
        settings |= later
    if settings != trusted.settings:
        judge = commit_with_policy(workspace, known[0], settings)
        timeline = _replay(workspace, name, tip, known, judge)
    if not needs_an_owner_to_change(policy):
        outcomes = all_outcomes(timeline)
        outcomes = [outcome for outcome in outcomes if outcome.finding.harm is not Harm.UNAPPROVED]
    else:
        outcomes = trusted_outcomes(timeline)
        if not is_new and _policy_at(timeline, tip).settings != trusted.settings:
            # A change that no owner signed is among the errors, unless one signed that need away.
            last = last_approved_change(timeline)
            gave_up = last and not needs_an_owner_to_change(_policy_at(timeline, last))
            floor = Floor(SIGNED, last if last and gave_up else tip)
    allowed = floor.policy(workspace).allowed_secrets
    # A replay lets the policy at its tip allow a secret.
    excused = [outcome.finding for outcome in outcomes if outcome.how == ALLOWED]
    outcomes += [Outcome(finding) for finding in excused if finding.fingerprint not in allowed]
    return floor, timeline, open_errors(outcomes)


def _judge_first_push(
    timeline: Timeline, name: str, floor: Policy
) -> tuple[Timeline, list[Finding]]:
    """The errors that only a lenient policy, which the push leaves in force, kept from counting."""
    if not loosened(_policy_at(timeline, timeline.tip)):
        return timeline, []
    workspace, tip = timeline.workspace, timeline.tip
    settings = {key: value for key, value in floor.settings.items() if key not in _OWNERSHIP}
    strict = _replay(workspace, name, tip, [], commit_with_policy(workspace, tip, settings))
    return strict, [
        finding
        for finding in open_errors(all_outcomes(strict))
        if any(
            loosened(_policy_at(timeline, parent))
            for parent in timeline.graph[finding.commit or ""]
        )
    ]


def _policy_at(timeline: Timeline, commit: str) -> Policy:
    return timeline.workspace.policies.in_tree(timeline.workspace.repository.tree_of(commit))


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.commit, finding.rule, finding.path, finding.fingerprint


def _is_a_backups_loss(record: Record, finding: Finding) -> bool:
    """A backup could not answer for lost memory or log text, and history still has it."""
    if finding.rule != CONTENT_LOST.id or not record.unattended:
        return False
    roles = [
        file.role for file in record.touches if join(file.workspace, file.name) == finding.path
    ]
    return bool(roles) and not any(role in IDENTITY_ROLES for role in roles)
