"""Which earlier findings a commit settles.

Findings are numbered as they appear, and a set of them is the bits of an integer. Each commit
inherits its parents' sets, so a commit can only settle what lies in its own ancestry.
"""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

from soulkeep.git.history import Graph
from soulkeep.history.record import EXPLAINED, REPAIRED, Record, Settling, is_retraction
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.change import Change
from soulkeep.rules.edit import Edit
from soulkeep.rules.evidence import ChangedStatements, Evidence
from soulkeep.rules.message import NO_PATH, Settlement, as_written, path_key
from soulkeep.rules.model import Finding, Harm, Remedy, RepairCues
from soulkeep.text.safe import excerpt
from soulkeep.workspace.paths import contains
from soulkeep.workspace.policy import POLICY_PATH

# A rule and its evidence: one look at an edit answers for all findings that share them.
Group = tuple[str, Evidence | None]

# Up to this many groups, trying each is quicker than working out an edit's cues.
_FEW = 32
RETRACTED = "retracted"


class Repairable:
    """The findings in one file that an edit could repair, as bits of an integer."""

    def __init__(self) -> None:
        self.members = 0
        self.groups: dict[Group, int] = {}
        self._in_order: list[Group] = []
        self._indexed = 0
        # Positions in `_in_order`.
        self._by_cue: dict[RepairCues, dict[str, list[int]]] = defaultdict(dict)
        self._without_cues: list[int] = []

    def add(self, group: Group, members: int) -> None:
        if group not in self.groups:
            self._in_order.append(group)
        self.groups[group] = self.groups.get(group, 0) | members
        self.members |= members

    def candidates(self, edit: Edit, change: Change) -> Iterable[Group]:
        """Return every group that `edit` repairs, among a few others, oldest first."""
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

    def _file_under(self, cues: RepairCues, evidence: Evidence | None, position: int) -> bool:
        holders = self._by_cue[cues]
        own = cues.in_evidence(evidence, lambda cue: len(holders.get(cue, ())))
        for cue in own:
            holders.setdefault(cue, []).append(position)
        return bool(own)


def new_id_of(settling: Change, old_id: str, candidates: Iterable[str]) -> str | None:
    """Return the one candidate with the author date that `settling` gives for `old_id`.

    Only that commit's own history is asked, never whether the old object is still here, so every
    clone gives the same answer.
    """
    repository, authored = settling.workspace.repository, settling.message.author_dates.get(old_id)
    if authored is None:
        return None
    rewritten = [
        candidate
        for candidate in candidates
        if repository.objects.commit(candidate).authored == authored
    ]
    if len(rewritten) != 1:
        return None
    named = repository.commits_starting_with(old_id)
    is_still_here = any(repository.is_ancestor(commit, settling.commit or "") for commit in named)
    return None if is_still_here else rewritten[0]


class Ledger:
    """Knows the findings that are open at each commit. Commits are entered parents first."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._children_to_come = Counter(chain.from_iterable(graph.values()))
        # For each commit that still has children to come: findings seen, and findings settled.
        self._sets: dict[str, tuple[int, int]] = {}
        self._findings: list[tuple[int, Finding]] = []
        self._first_number: dict[str, int] = {}
        self._trees: dict[str, str] = {}
        self._by_short_id: dict[str, int] = {}
        self._by_path_key: dict[str, int] = {}
        self._paths: set[tuple[str, str | None]] = set()
        self._by_rule: dict[str, int] = {}
        self._repairable: dict[str, Repairable] = defaultdict(Repairable)
        # The findings that wait for an owner.
        self._unapproved = 0
        # The same, by what would settle them: one look at a commit answers for a whole group.
        self._waiting: dict[tuple[str | None, ...], int] = {}

    def settled_by(self, change: Change, own: Sequence[Finding]) -> list[Settling]:
        """Return what a commit settles: earlier findings, and those of `own` that only undo one."""
        assert change.commit
        seen, settled = self._inherited(change.commit)
        still_open = seen & ~settled
        if not still_open:
            return []
        explained = self._explained(change, own, still_open)
        if still_open & self._unapproved:
            explained = self._with_approvals(change, still_open, explained)
        settlings = list(explained.values())
        own_at = defaultdict(list)
        for position, finding in enumerate(own):
            own_at[finding.path].append((position, finding))
        for edit in filter(None, (*change.edits, change.policy_edit, change.probes_edit)):
            repaired = list(self._repaired(edit, change, still_open))
            numbers = (number for number in repaired if number not in explained)
            settlings += [self._settling(number, REPAIRED, "") for number in numbers]
            undone = [self._findings[number][1] for number in repaired]
            settlings += [
                Settling(change.commit, position, REPAIRED, "it restores what was there before")
                for position, finding in own_at[edit.path]
                if undone
                and finding.remedy is Remedy.DISCLOSE
                and (_mirrors(finding, undone) or self._rolls_back(edit, undone, change))
            ]
        return settlings

    def has_open(self, commit: str, paths: Sequence[str]) -> bool:
        """Return whether a change to these paths could repair anything."""
        groups = [self._repairable[path].members for path in paths if path in self._repairable]
        if self._unapproved and POLICY_PATH in paths:
            groups.append(self._unapproved)
        if not groups:
            return False
        seen, settled = self._inherited(commit)
        return any(map((seen & ~settled).__and__, groups))

    def enter(self, record: Record) -> None:
        """Take in a commit's findings, renames and settlings."""
        if not self._findings and not record.findings:
            return
        seen, settled = self._inherited(record.id)
        moved = (*record.renames, *self._moved_along(record)) if record.moves else record.renames
        for old, new in moved:
            if old in self._repairable:
                for group, members in self._repairable[old].groups.items():
                    self._repairable[new].add(group, members)
        if record.findings:
            seen |= self._number(record)
        for settling in record.settles:
            if settling.commit in self._first_number:
                settled |= 1 << self._first_number[settling.commit] + settling.position
        self._sets[record.id] = seen, settled
        for parent in self._graph[record.id]:
            self._children_to_come[parent] -= 1
            if not self._children_to_come[parent]:
                self._sets.pop(parent, None)

    def _moved_along(self, record: Record) -> Iterator[tuple[str, str]]:
        """A deleted file is in no rename, yet it is restored where its workspace has gone."""
        for old, new in record.moves:
            for path in self._repairable:
                if contains(old, path):
                    name = posixpath.relpath(f"/{path}", f"/{old}")
                    yield path, posixpath.normpath(posixpath.join(new, name))

    def _number(self, record: Record) -> int:
        self._trees[record.id] = record.tree
        first = self._first_number[record.id] = len(self._findings)
        for position, finding in enumerate(record.findings):
            if finding.path and RULES[finding.rule].repaired_by:
                group = finding.rule, finding.evidence
                self._repairable[finding.path].add(group, 1 << first + position)
            if finding.remedy is Remedy.GET_APPROVAL:
                self._unapproved |= 1 << first + position
                alone = record.id if finding.path == POLICY_PATH else None
                like = (finding.path, alone, *record.policy, *(finding.evidence or ())[:2])
                self._waiting[like] = self._waiting.get(like, 0) | 1 << first + position
            self._by_rule[finding.rule] = self._by_rule.get(finding.rule, 0) | 1 << first + position
            path = finding.path or NO_PATH
            for key in {path_key(path), path_key(as_written(path))}:
                self._by_path_key[key] = self._by_path_key.get(key, 0) | 1 << first + position
            self._paths.add((record.id[:7], finding.path))
            self._findings.append((position, finding))
        members = (1 << len(self._findings)) - (1 << first)
        self._by_short_id[record.id[:7]] = self._by_short_id.get(record.id[:7], 0) | members
        return members

    def _inherited(self, commit: str) -> tuple[int, int]:
        seen = settled = 0
        for parent in self._graph[commit]:
            other_seen, other_settled = self._sets.get(parent, (0, 0))
            seen, settled = seen | other_seen, settled | other_settled
        return seen, settled

    def _repaired(self, edit: Edit, change: Change, still_open: int) -> Iterator[int]:
        repairable = self._repairable.get(edit.old_path)
        if not repairable or not repairable.members & still_open:
            return
        # Asked second, as it reads the file, and in a merge it merges the sides again.
        if not edit.rewritten and not edit.deleted and not edit.old.is_opaque:
            return
        for rule, evidence in repairable.candidates(edit, change):
            members = repairable.groups[rule, evidence] & still_open
            repaired_by = RULES[rule].repaired_by
            if members and repaired_by and repaired_by(evidence, edit, change):
                yield from _numbers(members)

    def _rolls_back(self, edit: Edit, undone: Sequence[Finding], change: Change) -> bool:
        """Whether it takes back only those findings' commits, and no sound work after them."""
        earlier: dict[str | None, str | None] = {}
        for finding in undone:
            left = change.workspace.objects.lookup(
                self._trees[finding.commit or ""], finding.path or ""
            )
            earlier[left.id if left else None] = finding.earlier_blob
        blob, wanted = (
            version.entry.id if version.entry else None for version in (edit.old, edit.new)
        )
        while blob != wanted and blob in earlier:
            blob = earlier.pop(blob)
        return blob == wanted

    def _explained(
        self, change: Change, own: Sequence[Finding], still_open: int
    ) -> dict[int, Settling]:
        explained = {}
        for line in change.message.settlements:
            named = self._by_short_id.get(line.commit[:7], 0) & still_open
            if not named and (moved := self._rebased_commit(line, change, own, still_open)):
                line, named = line._replace(commit=moved), self._by_short_id[moved[:7]] & still_open
            is_taken = partial(self._has_finding, line.commit)
            for number in _numbers(named & self._by_path_key.get(path_key(line.rest), 0)):
                finding = self._findings[number][1]
                reason = line.reason_for(finding.commit or "", finding.rule, finding.path, is_taken)
                if reason and _can_be_explained(finding, reason, change):
                    explained[number] = self._settling(number, EXPLAINED, excerpt(reason, 300))
        return explained

    def _has_finding(self, commit: str, path: str) -> bool:
        return (commit[:7], path) in self._paths

    def _rebased_commit(
        self, line: Settlement, change: Change, own: Sequence[Finding], still_open: int
    ) -> str | None:
        """The new id of the commit that `line` names, if a rebase has changed it."""
        if any(line.reason_for(line.commit, finding.rule, finding.path) for finding in own):
            # The line may have been squashed into the very commit that it names.
            return None
        members = self._by_rule.get(line.rule, 0) & still_open
        members &= self._by_path_key.get(path_key(line.rest), 0)
        findings = (self._findings[number][1] for number in _numbers(members))
        alike = {
            finding.commit
            for finding in findings
            if line.reason_for(line.commit, finding.rule, finding.path)
        }
        return new_id_of(change, line.commit, filter(None, alike)) if alike else None

    def _with_approvals(
        self, change: Change, still_open: int, explained: dict[int, Settling]
    ) -> dict[int, Settling]:
        """What a commit did to a protected file is the owner's to explain, under any rule."""
        from soulkeep.rules.approval.settling import Settler

        groups = [members & still_open for members in self._waiting.values()]
        firsts = {group: self._findings[next(_numbers(group))][1] for group in groups if group}
        settler = Settler(change, list(firsts.values()))
        settled, unsettled = dict(explained), 0
        for members, first in firsts.items():
            if reason := settler.approval_of(first):
                settled |= self._approved(members, still_open, reason)
            elif settler.is_undone(first):
                settled |= {at: self._settling(at, REPAIRED, "") for at in _numbers(members)}
            else:
                for number in _numbers(members) if change.message.settlements else ():
                    if reason := settler.explanation_of(self._findings[number][1]):
                        settled |= self._approved(1 << number, still_open, reason)
                    else:
                        unsettled |= 1 << number
        barred = set(self._beside(unsettled, still_open))
        return {number: settling for number, settling in settled.items() if number not in barred}

    def _approved(self, members: int, still_open: int, reason: str) -> dict[int, Settling]:
        beside = self._beside(members, still_open)
        told = (at for at in beside if RULES[self._findings[at][1].rule].remedy is Remedy.DISCLOSE)
        reason = excerpt(reason, 300)
        return {at: self._settling(at, EXPLAINED, reason) for at in (*_numbers(members), *told)}

    def _beside(self, members: int, still_open: int) -> Iterator[int]:
        """The open findings of other rules, in the same commits and files as these."""
        for number in _numbers(members):
            finding = self._findings[number][1]
            others = self._by_short_id[(finding.commit or "")[:7]] & still_open & ~self._unapproved
            for at in _numbers(others):
                other = self._findings[at][1]
                if (other.commit, other.path) == (finding.commit, finding.path):
                    yield at

    def _settling(self, number: int, how: str, reason: str) -> Settling:
        position, finding = self._findings[number]
        return Settling(finding.commit or "", position, how, reason)


def _numbers(members: int) -> Iterator[int]:
    while members:
        lowest = members & -members
        yield lowest.bit_length() - 1
        members ^= lowest


def _can_be_explained(finding: Finding, reason: str, change: Change) -> bool:
    if finding.remedy is Remedy.GIVE_A_RECEIPT:
        has_receipt = bool(change.receipts) and not any(
            assessment.is_false for assessment in change.receipts
        )
        return has_receipt or is_retraction(reason)
    return finding.harm is not Harm.SECRET and finding.remedy is not Remedy.GET_APPROVAL


def _mirrors(finding: Finding, undone: Sequence[Finding]) -> bool:
    """A revert passes no hook and so has no disclosure, yet it only puts statements back."""
    own = finding.evidence
    if not isinstance(own, ChangedStatements) or not (own.gone or own.added):
        return False
    earlier = [other.evidence for other in undone if isinstance(other.evidence, ChangedStatements)]
    came = {mark for evidence in earlier for mark in evidence.added}
    went = {mark for evidence in earlier for mark in evidence.gone}
    return not own.wordings and came.issuperset(own.gone) and went.issuperset(own.added)
