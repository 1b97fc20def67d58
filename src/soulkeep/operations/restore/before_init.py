"""Telling accidents from ordinary edits in the commits before `init`.

Nobody could disclose anything then, so such a finding alone makes no file damaged. A restore undoes
those that look like accidents.
"""

from collections.abc import Sequence
from functools import cached_property

from soulkeep.health.damage import DAMAGING, Damage, committed_damage
from soulkeep.health.files import committed_entry
from soulkeep.history.record import Record, announces_a_cut
from soulkeep.history.timeline import WINDOW_DAYS, Names, Timeline
from soulkeep.rules.loss import TEMPLATE_RESET
from soulkeep.rules.model import Finding, Harm, Remedy
from soulkeep.text.times import DAY
from soulkeep.workspace.roles import LASTING_ROLES

# A file that is left with less than this share of its text.
_WIPED = 0.25


class CutsBeforeInit:
    """The damages that are open from before init, by path and newest first."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline, self._names = timeline, Names(timeline)
        self.damages: dict[str, list[Damage]] = {}
        for _, _, damages in committed_damage(
            timeline, lambda record: not timeline.is_since_init(record)
        ):
            for damage in damages:
                self.damages.setdefault(damage.path, []).append(damage)

    def accidents(self, path: str, typed: Sequence[str]) -> list[Damage]:
        """The file's damages that look like accidents, given the paths that the user typed.

        With any path, age excuses none. Naming the file takes in all but plain edits of the soul.
        """

        def is_accident(damage: Damage, record: Record) -> bool:
            harms, is_curated = damage.harms, damage.role in LASTING_ROLES
            if is_curated and self._last_cut.get(path, -1) > self._positions[record.id]:
                return False
            is_last_change = damage.bad.entry == committed_entry(self._timeline.workspace, path)
            if path in typed:
                return (is_last_change and not self._timeline.init) or harms != {Harm.SOUL}
            age = self._timeline.records[next(reversed(self._positions))].time - record.time
            if age > WINDOW_DAYS * DAY and not typed:
                return False
            if any(map(_cannot_be_meant, damage.findings)):
                return True
            if announces_a_cut(record):
                return False
            if damage.is_loss:
                # A rewrite that the agent went on editing is the file that it lives by.
                is_wipe = not damage.bad.entry or len(damage.bad.text) < _WIPED * len(
                    damage.good.text
                )
                return not is_curated or is_last_change or is_wipe
            # Undoing a commit that wrote a rule would take that rule out on a guess.
            then = damage.findings[0].path or path
            has_taken = any(change.path == then and change.before for change in record.changes)
            is_cut = has_taken and not record.adds_a_boundary(then)
            return is_last_change and Harm.BOUNDARY in harms and is_cut

        damages = self.damages.get(path, ())
        return [
            damage for damage in damages if damage.record and is_accident(damage, damage.record)
        ]

    @cached_property
    def _positions(self) -> dict[str, int]:
        """The commits before init, numbered from the oldest."""
        timeline = self._timeline
        unguarded = (
            record for record in timeline.records.values() if not timeline.is_since_init(record)
        )
        return {record.id: at for at, record in enumerate(unguarded)}

    @cached_property
    def _last_cut(self) -> dict[str, int]:
        """Mended or not, so that running restore again does not go further back each time."""
        return {
            self._names.today(finding.path, commit): at
            for commit, at in self._positions.items()
            for finding in self._timeline.records[commit].findings
            if finding.path and (finding.harm is Harm.LOSS or _cannot_be_meant(finding))
        }


def _cannot_be_meant(finding: Finding) -> bool:
    is_broken = finding.remedy is Remedy.FIX_THE_FILE and finding.harm in DAMAGING
    return is_broken or finding.rule == TEMPLATE_RESET.id
