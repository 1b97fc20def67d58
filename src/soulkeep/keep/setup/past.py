"""What `init` learns from the history that a repository already has."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from soulkeep.git.lookups import count_commits
from soulkeep.git.repository import Repository
from soulkeep.history.replay import Progress, replay_for_report, replay_to_verify
from soulkeep.rules.model import Finding
from soulkeep.rules.secret import is_unsearched
from soulkeep.text.safe import count, listing
from soulkeep.workspace.backups import recurring_backups
from soulkeep.workspace.layout import join
from soulkeep.workspace.policy import Policy

# Past this many commits, searching every file of each would keep the user waiting for minutes.
_SEARCHED_IN_FULL = 2000
_RECENT_SUBJECTS = 1000


@dataclass
class Past:
    # Workspace files that were committed at some time. One untracked since was meant to be.
    paths: set[str] = field(default_factory=set)
    backups: list[str] = field(default_factory=list)
    secrets: list[Finding] = field(default_factory=list)
    searched_in_full: bool = True
    unsearched: list[str] = field(default_factory=list)

    def warnings(self, policy: Policy) -> Iterator[str]:
        secrets = [one for one in self.secrets if one.evidence[0] not in policy.allowed_secrets]
        if secrets:
            how_many = count(len({one.evidence[0] for one in secrets}), "secret")
            places = {
                one.path: f"{one.path} ({(one.commit or '')[:7]})" for one in reversed(secrets)
            }
            yield (
                f"History already holds {how_many}, in {listing(list(places.values()))}. Revoke "
                "them; `soulkeep secrets` lists them masked."
            )
        if not self.searched_in_full:
            yield "Only workspace files were searched for secrets; `soulkeep secrets` does all."
        elif self.unsearched:
            yield (
                f"Not searched in full for secrets: {listing(self.unsearched)}. "
                "`soulkeep secrets` says why."
            )


def look_back(repository: Repository, progress: Progress) -> Past:
    head = repository.head()
    if head is None:
        return Past()
    in_full = count_commits(repository, head) <= _SEARCHED_IN_FULL
    if in_full:
        timeline = replay_to_verify(repository, head, (), progress=progress)
    else:
        timeline = replay_for_report(repository, head, progress=progress)
    records = list(timeline.records.values())
    findings = (finding for record in records for finding in record.findings)
    return Past(
        {join(touch.workspace, touch.name) for record in records for touch in record.touches},
        list(recurring_backups([record.subject for record in records[-_RECENT_SUBJECTS:]])),
        [found for found in findings if found.rule == "secret" and not is_unsearched(found)],
        in_full,
        list(timeline.unsearched),
    )
