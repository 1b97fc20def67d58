"""What merging a branch would do to the agent."""

from collections import Counter
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.history import shallow_commits
from soulkeep.git.repository import Repository
from soulkeep.history.proving import Fates
from soulkeep.history.record import (
    CREATED,
    EDITED,
    Record,
    StatementChange,
    statement_change,
    touches_of,
)
from soulkeep.history.replay import Progress, replay_for_report, replay_to_verify
from soulkeep.history.timeline import Outcome, Timeline
from soulkeep.history.trust import open_errors, trusted_outcomes
from soulkeep.insight.acknowledgements import reviewable, skill_changes
from soulkeep.insight.claims import Claim
from soulkeep.insight.drift import Drift, find_drift
from soulkeep.insight.growth import themes_of
from soulkeep.insight.landing import Landing, forecast
from soulkeep.insight.score.scorer import Scorer
from soulkeep.rules.change import Change
from soulkeep.rules.model import Finding, Harm, Remedy
from soulkeep.rules.policy_changes import Setting, changed_settings
from soulkeep.workspace.policy import ERROR
from soulkeep.workspace.roles import DAILY, IDENTITY_ROLES
from soulkeep.workspace.workspace import Workspace


class ScoreChange(NamedTuple):
    """A workspace's score where the branch began, and at its head."""

    workspace: str
    # None where the workspace does not exist.
    before: int | None
    after: int | None


class PullRequest(NamedTuple):
    """A branch's commits, findings and net changes."""

    base: str
    head: str
    # Where the two parted. Net changes and the earlier score start there.
    fork: str
    # Oldest first.
    records: list[Record]
    outcomes: list[Outcome]
    # Net, in soul and conduct files.
    changes: list[StatementChange]
    # Net, in memory files.
    instructions: list[StatementChange]
    # Net, one for each skill.
    skills: list[StatementChange]
    policy: list[Setting]
    drift: list[Drift]
    # Net changes of every kind, by theme.
    growth: Counter[str]
    daily_logs: int
    claims: list[Claim]
    scores: list[ScoreChange]
    # Why some commits were not judged.
    caveats: list[str]
    # None until the branch itself passes, or if nothing is left to merge.
    landing: Landing | None

    @property
    def errors(self) -> list[Finding]:
        return [
            finding for finding, how, *_ in self.outcomes if not how and finding.severity == ERROR
        ]

    @property
    def waits_for_approval(self) -> bool:
        """Whether nothing is wrong but that no owner has signed yet."""
        harms = {finding.harm for finding in self.errors}
        return harms == {Harm.UNAPPROVED} and not self.caveats

    @property
    def verdict(self) -> str:
        return "fail" if self.errors else "incomplete" if self.caveats else "pass"

    @property
    def disclosures(self) -> list[tuple[Record, str, str, str]]:
        """Each disclosed file: the commit, the path, what became of it, and the reason given."""
        return [
            (record, path, effect, reason)
            for record in self.records
            for (path, reason), (_, effect) in zip(record.reasons, record.effects, strict=True)
        ]


def pull_request(
    repository: Repository,
    base: str,
    head: str,
    folder: str | None,
    progress: Progress = iter,
    title: str | None = None,
) -> PullRequest:
    """Review `head` as a branch of `base`: by the policy of `base`, from git objects alone.

    `title` is the pull request's, then any description. An empty one says that there is no request.
    """
    fork = repository.objects.merge_base(base, head)
    if fork is None:
        hint = "Fetch all of it: `git fetch --unshallow`." * bool(shallow_commits(repository))
        raise SoulkeepError(f"{base[:7]} and {head[:7]} have no history in common", hint)
    judged = replay_to_verify(Workspace(repository, folder), head, [base], progress, trusted=base)
    records = list(judged.records.values())
    everything = trusted_outcomes(judged)
    outcomes: dict[str | None, list[Outcome]] = {record.id: [] for record in records}
    for outcome in everything:
        outcomes[outcome.finding.commit].append(outcome)
    workspace = judged.workspace
    net = Change.between(workspace, [fork], repository.tree_of(head))
    changes = [statement_change(net, diff) for diff in net.diffs]
    roles = {edit.path: edit.role for edit in net.edits}
    noted = [
        shown for change in changes if (shown := reviewable(change, roles.get(change.old_path)))
    ]
    policies = (workspace.policies.entry_in(tree) for tree in (net.parent_tree, net.tree))
    logs = (touch for record in records for touch in record.touches if touch.role == DAILY)
    after = replay_for_report(Workspace(repository, folder), head, progress)
    fates = Fates(judged.records.values())
    is_due = title != "" and not (open_errors(everything) or judged.caveats())
    return PullRequest(
        base,
        head,
        fork,
        records,
        everything,
        [change for change in noted if change.role in IDENTITY_ROLES],
        [change for change in noted if change.role not in IDENTITY_ROLES],
        list(skill_changes(touches_of(net))),
        changed_settings(workspace.policies, *policies) if net.policy_edit else [],
        [drift for drift in find_drift(after) if any(s.record.id in outcomes for s in drift.steps)],
        Counter({theme: len(found) for theme, found in themes_of(changes, everything).items()}),
        len({(log.workspace, log.name) for log in logs if log.how in (CREATED, EDITED)}),
        [
            Claim(
                record,
                list(filter(_is_about_a_claim, outcomes[record.id])),
                True,
                fates.of_commit(record),
            )
            for record in records
            if record.claim or record.receipts
        ],
        _scores(after, fork),
        judged.caveats(),
        forecast(judged, everything, base, fork, title) if is_due else None,
    )


def _is_about_a_claim(outcome: Outcome) -> bool:
    return outcome.finding.remedy is Remedy.GIVE_A_RECEIPT


def _scores(timeline: Timeline, fork: str) -> list[ScoreChange]:
    scorer, workspace = Scorer(timeline), timeline.workspace
    after = {score.workspace: score.score for score in scorer.at(len(timeline.main_line) - 1)}
    step = timeline.landed[fork]
    if timeline.main_line[step].id != fork:
        # The branch merged its base in, so the fork is not on its own main line.
        timeline = replay_for_report(workspace, fork)
        scorer, step = Scorer(timeline), len(timeline.main_line) - 1
    before = {score.workspace: score.score for score in scorer.at(step)}
    return [ScoreChange(name, before.get(name), after.get(name)) for name in {**after, **before}]
