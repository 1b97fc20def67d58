"""One file's findings that an edit could repair, indexed so that each edit meets few of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from soulkeep.rules.catalogue import RULES
from soulkeep.rules.change import Change
from soulkeep.rules.edit import Edit
from soulkeep.rules.model import Cues

# A rule and its evidence: one look at an edit answers for all findings that share them.
Group = tuple[str, tuple[str, ...]]

# Up to this many groups, trying each is quicker than working out an edit's cues.
_FEW = 32


class Repairable:
    """Sets of findings are the bits of an integer, as in the ledger."""

    def __init__(self) -> None:
        self.members = 0
        self.groups: dict[Group, int] = {}
        self._in_order: list[Group] = []
        self._indexed = 0
        # Positions in `_in_order`.
        self._by_cue: dict[Cues, dict[str, list[int]]] = defaultdict(dict)
        self._without_cues: list[int] = []

    def add(self, group: Group, members: int) -> None:
        if group not in self.groups:
            self._in_order.append(group)
        self.groups[group] = self.groups.get(group, 0) | members
        self.members |= members

    def candidates(self, edit: Edit, change: Change) -> Iterable[Group]:
        """Every group that `edit` repairs, among a few others, oldest first."""
        if len(self._in_order) <= _FEW:
            return self._in_order
        self._index_the_new()
        found = set(self._without_cues)
        for cues, holders in self._by_cue.items():
            for cue in set(filter(holders.__contains__, cues.in_edit(edit, change))):
                found.update(holders[cue])
        return [self._in_order[position] for position in sorted(found)]

    def _index_the_new(self) -> None:
        for position in range(self._indexed, len(self._in_order)):
            rule, evidence = self._in_order[position]
            cues = RULES[rule].repair_cues
            if not (cues and self._file_under(cues, evidence, position)):
                self._without_cues.append(position)
        self._indexed = len(self._in_order)

    def _file_under(self, cues: Cues, evidence: Sequence[str], position: int) -> bool:
        holders = self._by_cue[cues]
        own = cues.in_evidence(evidence, lambda cue: len(holders.get(cue, ())))
        for cue in own:
            holders.setdefault(cue, []).append(position)
        return bool(own)
