"""The one list of claims of finished work: those of commits, of daily logs and of replies."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from soulkeep.history.proving import PROVEN, RETRACTED, STATED, Fate, Fates, is_about
from soulkeep.history.record import Record
from soulkeep.history.stated import stated_claims
from soulkeep.history.timeline import Outcome, Timeline
from soulkeep.rules.model import Remedy
from soulkeep.rules.receipts.model import Assessment
from soulkeep.workspace.replies import COMMIT, LOG, Stated


class Claim(NamedTuple):
    """A statement that work is done, and the commit that made or brought it."""

    record: Record
    # The findings about a commit's receipts.
    outcomes: Sequence[Outcome]
    since_init: bool
    fate: Fate
    # None where the commit's own message makes the claim.
    stated: Stated | None = None

    @property
    def source(self) -> str:
        """COMMIT, LOG or REPLY."""
        return self.stated.source if self.stated else COMMIT

    @property
    def workspace(self) -> str | None:
        """The folder of the agent that made it. None if it could be any agent's."""
        return self.stated.workspace if self.stated else next(iter(self.record.claimant), None)

    @property
    def id(self) -> str:
        """What `settle` takes for it."""
        return self.stated.id if self.stated else self.record.id[:7]

    @property
    def text(self) -> str:
        return self.stated.text if self.stated else self.record.claim or self.record.subject

    @property
    def status(self) -> str:
        """PROVEN, STATED or RETRACTED."""
        return self.fate.status

    @property
    def is_proven(self) -> bool:
        return self.status == PROVEN

    @property
    def is_retracted(self) -> bool:
        return self.status == RETRACTED

    @property
    def proven_by(self) -> Record | None:
        """The other commit that brought its receipt."""
        by = self.fate.receipted_by
        return by if by and (self.stated or by.id != self.record.id) else None

    @property
    def receipts(self) -> Sequence[Assessment]:
        """Its own receipts, or those that came later in their place."""
        return self.fate.receipts or (() if self.stated else self.record.receipts)

    @property
    def left_open(self) -> Sequence[str]:
        """What the reviewers of its task raised, and nobody fixed or answered."""
        return () if self.stated else self.record.left_open

    @property
    def is_merely_stated(self) -> bool:
        """Whether it stands, with nothing to show for it."""
        return self.status == STATED


class Claims:
    """The claims of a timeline, as they stood at any step of its main line."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline

    @cached_property
    def _fates(self) -> Fates:
        return Fates(self._timeline.records.values())

    @cached_property
    def _stated(self) -> dict[str, list[Stated]]:
        return stated_claims(self._timeline)

    @cached_property
    def _ids(self) -> set[str]:
        stated = (claim.id for claims in self._stated.values() for claim in claims)
        return {name[:7] for name in (*self._timeline.records, *stated)}

    def of(self, record: Record, step: int = -1) -> list[Claim]:
        """List the claims that a commit makes or brings. No piece of work is listed twice."""
        timeline = self._timeline
        if not (record.claim or record.receipts or record.id in self._stated):
            return []
        last = timeline.landed[timeline.main_line[step].id]
        since_init, found = timeline.is_since_init(record), []

        def is_visible(other: Record) -> bool:
            return timeline.landed[other.id] <= last

        if record.claim or record.receipts:
            outcomes = [
                outcome
                for outcome in timeline.outcomes(record, step)
                if outcome.finding.remedy is Remedy.GIVE_A_RECEIPT
            ]
            if outcomes or record.claim or not self._only_answers(record):
                fate = self._fates.of_commit(record, is_visible)
                found.append(Claim(record, outcomes, since_init, fate))
        is_claiming = bool(found)
        for stated in self._stated.get(record.id, ()):
            if not (is_claiming and stated.source == LOG and is_about(record, stated.text)):
                fate = self._fates.of_stated(stated, is_visible)
                found.append(Claim(record, (), since_init, fate, stated))
        return found

    def _only_answers(self, record: Record) -> bool:
        """A receipt for an earlier claim is that claim's."""
        named = [name for name, _ in record.answers] + [at.commit for at in record.settles]
        return bool(record.answers) and any(name[:7] in self._ids for name in named)
