"""A plan in the making, and what each way of planning needs."""

from collections.abc import Callable, Iterable

from soulkeep.git.objects import UnreadableObjectError
from soulkeep.git.process import GitError
from soulkeep.git.worktree import ignored_paths
from soulkeep.health.content import ObstacleError, checked_out, data_of, on_disk, text_of
from soulkeep.health.restore_damage import (
    DamageSurvey,
    Obstacle,
    Restoration,
    RestoreRequest,
    RestoreStep,
)
from soulkeep.history.timeline import Timeline
from soulkeep.statements.sections import section_text, with_section
from soulkeep.text.safe import listing
from soulkeep.text.secrets import find_secrets
from soulkeep.workspace.layout import Place
from soulkeep.workspace.roles import IDENTITY_ROLES


class PlanBuilder:
    def __init__(self, timeline: Timeline, request: RestoreRequest) -> None:
        self.repository = timeline.workspace.repository
        self.timeline = timeline
        self.request = request
        self.survey = DamageSurvey(timeline, request)
        self.result = Restoration(notes=timeline.caveats())
        # Whether any version that was looked at has the section asked for.
        self.section_exists = False

    def add_steps(self, paths: Iterable[str], make: Callable[[str], RestoreStep | None]) -> None:
        for path in sorted(paths):
            try:
                if step := make(path):
                    self.result.steps.append(step)
            except (ObstacleError, UnreadableObjectError, GitError) as error:
                self.result.obstacles.append(Obstacle(path, str(error)))

    def still_tracked(self, paths: Iterable[str]) -> set[str]:
        """An owner who untracks a file for privacy has lost nothing."""
        untracked = [path for path in paths if not self.survey.committed(path)]
        present = filter(self.survey.working.new_layout.exists, untracked)
        if private := ignored_paths(self.repository, present):
            self.result.notes.append(
                f"Left alone, because still on disk and git-ignored: {listing(sorted(private))}."
            )
        return set(paths) - private

    def versions(self, path: str) -> tuple[bytes | None, bytes | None]:
        """The last committed one, and the working one."""
        found = on_disk(self.repository, path)
        return checked_out(self.repository, path, self.survey.committed(path)), found

    def only_section(
        self, step: RestoreStep, head: bytes | None, source: bytes | None
    ) -> RestoreStep | None:
        heading = self.request.section or ""
        if section_text(text_of(step.data), heading) is None:
            return None
        self.section_exists = True

        def spliced(into: bytes | None, other: bytes | None) -> bytes:
            return data_of(with_section(text_of(into), text_of(other), heading), into, other)

        data = spliced(head if step.found is None else step.found, step.data)
        committed = spliced(head, source) if source else head
        if data == step.found and committed == head:
            return None
        to_commit = None if committed == head else committed
        return step._replace(data=data, to_commit=to_commit, section=heading, merged=False)


def may_go_along(place: Place | None, data: bytes, committed: bytes | None) -> bool:
    """Whether a file's uncommitted edits can share restore's commit, and so its disclosure."""
    if place and place.role in IDENTITY_ROLES:
        return False
    known = text_of(committed)
    return all(secret.value in known for secret in find_secrets(text_of(data)))
