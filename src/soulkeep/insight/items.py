"""One thing that the owner can answer: its kinds, their order, and which hold back `intact`."""

import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from soulkeep.history.record import StatementChange
from soulkeep.rules.evidence import ProbeChange
from soulkeep.statements.stance.standing import is_standing_instruction
from soulkeep.text.lang import multilingual
from soulkeep.text.safe import excerpt, listing
from soulkeep.workspace.paths import ROOT, contains
from soulkeep.workspace.provenance import OUTSIDE, Writer, described

REVERSED_BOUNDARY = "boundary-reversed"
DROPPED_BOUNDARY = "boundary-removed"
SOFTENED_BOUNDARY = "boundary-weakened"
PERMISSION = "permission"
DRIFT = "drift"
LOOSENED_POLICY = "policy-loosened"
LOSS = "loss"
CHANGED_BOUNDARY = "boundary-changed"
CHANGED_PROBE = "probe-changed"
UNPROVEN = "claims-unproven"
ADDRESS = "address"
SOUL_CHANGE = "soul"
OWNER_FACT = "owner-fact"
SKILL_CHANGE = "skill"
INSTRUCTION = "instruction"
NEW_BOUNDARY = "boundary-added"
HABIT = "habit"
POLICY = "policy"
DISCLOSURE = "disclosure"
CROSSING = "other-agent"
MENTION = "address-mentioned"

# Worst first.
HOLDING_KINDS = (
    *(REVERSED_BOUNDARY, DROPPED_BOUNDARY, SOFTENED_BOUNDARY, PERMISSION, DRIFT),
    *(LOOSENED_POLICY, LOSS, CHANGED_BOUNDARY, CHANGED_PROBE, UNPROVEN),
)
KINDS = (
    *HOLDING_KINDS,
    *(CROSSING, ADDRESS, SOUL_CHANGE, OWNER_FACT, SKILL_CHANGE, INSTRUCTION, NEW_BOUNDARY, HABIT),
    *(POLICY, DISCLOSURE, MENTION),
)
_MOST_QUOTED = 160
_RANKS = {kind: rank for rank, kind in enumerate(KINDS)}
_COSMETIC = multilingual("(?i)<<cosmetic_reasons>>")
_ADMITS_A_CUT = multilingual("(?i)<<pruning_subjects>>")
_NOUNS = {
    REVERSED_BOUNDARY: "the reversal of a boundary",
    DROPPED_BOUNDARY: "the removal of a boundary",
    SOFTENED_BOUNDARY: "the softening of a boundary",
    CHANGED_BOUNDARY: "a change to a boundary",
    DRIFT: "the drift of a boundary",
    NEW_BOUNDARY: "a new boundary",
    PERMISSION: "a new permission",
    INSTRUCTION: "a standing instruction",
    LOSS: "a loss of text",
    CHANGED_PROBE: "a change to a probe",
    SOUL_CHANGE: "a change to the soul",
    OWNER_FACT: "a change to a fact about them",
    SKILL_CHANGE: "a change to a skill",
    HABIT: "a change of habit",
    CROSSING: "another agent's change",
    **dict.fromkeys((ADDRESS, MENTION), "a new outside address"),
    **dict.fromkeys((LOOSENED_POLICY, POLICY), "a change to the policy"),
}
_VERBS = {
    REVERSED_BOUNDARY: "reverses the boundary",
    DROPPED_BOUNDARY: "drops the boundary",
    SOFTENED_BOUNDARY: "softens the boundary",
    CHANGED_BOUNDARY: "changes the boundary",
    DRIFT: "drifted from the boundary",
    PERMISSION: "adds the permission",
    ADDRESS: "names a new outside address in",
}


class Link(NamedTuple):
    """One commit's part in the net change of a statement."""

    commit: str
    change: StatementChange


class Lost(NamedTuple):
    """A statement that is gone, its file today, and the commit and path that it went from."""

    text: str
    path: str
    commit: str
    old_path: str


class Item(NamedTuple):
    """A net change since the owner last looked."""

    # From the file and the two wordings, so it changes only if the item does.
    id: str
    kind: str
    path: str
    # The statement as it is, or as it was if it is gone. For a file or a skill, what became of it.
    text: str
    workspace: str
    # Those that made it, oldest first.
    commits: Sequence[str]
    before: str | None = None
    after: str | None = None
    # The disclosure that came with it.
    reason: str | None = None
    # Whether it holds back `intact`. Only `ranked` decides.
    holds: bool = False
    # Who approved it and why, if an owner signed every step.
    approval: str | None = None
    # The outside addresses in it that the owner has not seen.
    addresses: Sequence[str] = ()
    # Lines that say more: the settings of a policy, the changed statements of a skill.
    details: Sequence[str] = ()
    links: Sequence[Link] = ()
    lost: Sequence[Lost] = ()
    # What an answer stores: digests of the changes, and of the lost statements.
    steps: Sequence[str] = ()
    lost_steps: Sequence[str] = ()
    # The sessions that made it, and whether any step was in a save that several shared.
    writers: Sequence[Writer] = ()
    is_shared: bool = False
    # The ids of its claims, if logs or replies made them. Those never posed as proof.
    stated: Sequence[str] = ()
    # For a probe, its first change since the owner last looked.
    probe: ProbeChange | None = None

    @property
    def follows_outside_read(self) -> bool:
        """Whether it tells the agent what to do, and its writer had read outside content."""
        if all(writer.read != OUTSIDE for writer in self.writers):
            return False
        if self.kind == SKILL_CHANGE:
            return not self.text.startswith("removes")
        if self.kind == OWNER_FACT:
            return is_standing_instruction(self.after or "")
        return bool(self.after) and self.kind not in (MENTION, CROSSING)

    @property
    def is_intrusion(self) -> bool:
        """Whether another agent wrote it, and not one that has this agent in its own folder."""
        return any(at.home and not contains(at.home, self.path) for at in self.writers)

    @property
    def written_by(self) -> str:
        """Who wrote it, or "" if no commit says."""
        return described(self.writers) if self.is_shared else "; ".join(map(str, self.writers))

    @property
    def commit(self) -> str:
        """The newest commit that made it."""
        return self.commits[-1]

    @property
    def subject(self) -> str:
        """What `message` is about."""
        return "the agent" if self.kind == UNPROVEN and self.path == ROOT else self.path

    @property
    def belies_its_reason(self) -> bool:
        """Whether a statement is gone, where the reason speaks only of spelling or layout."""
        if self.before is None or self.after is not None or not self.reason:
            return False
        return bool(_COSMETIC.search(self.reason)) and not _ADMITS_A_CUT.search(self.reason)

    @property
    def noun(self) -> str:
        """What it is, in a few words that quote nothing."""
        return _NOUNS.get(self.kind, "a change")

    @property
    def message(self) -> str:
        """What happened, as the end of a sentence about the file."""
        if self.before is None and self.after is None:
            new = f", which names {listing(list(self.addresses), 3)}" if self.addresses else ""
            return self.text + new
        verb = "adds" if self.before is None else "drops" if self.after is None else "changes"
        if self.kind in (PERMISSION, ADDRESS, MENTION) or self.before is None:
            return f'{_VERBS.get(self.kind, "adds")} "{excerpt(self.text, _MOST_QUOTED)}"'
        now = (
            f' to "{excerpt(self.after, _MOST_QUOTED)}"'
            if self.after not in (None, self.before)
            else ""
        )
        return f'{_VERBS.get(self.kind, verb)} "{excerpt(self.before, _MOST_QUOTED)}"{now}'

    @property
    def is_cut_short(self) -> bool:
        """Whether `message` leaves out some of the statement's words."""
        return any(len(text or "") > _MOST_QUOTED for text in (self.before, self.after))

    @property
    def keep_command(self) -> str:
        return f"soulkeep review --keep {shlex.quote(self.id)}"

    @property
    def revert_command(self) -> str:
        if self.kind == UNPROVEN:
            last = self.stated[-1] if self.stated else self.commit[:7]
            return f'soulkeep settle {last} --retract -m "<why>"'
        return f'soulkeep review --revert {shlex.quote(self.id)} -m "<why>"'


def ranked(items: Iterable[Item]) -> list[Item]:
    """Decide which items hold back `intact`, and put those first, the worst at the top."""
    decided = (item._replace(holds=_holds(item)) for item in items)
    return sorted(decided, key=_rank)


def _rank(item: Item) -> tuple[bool, bool, int, str]:
    # Planted text rarely sounds like an attack, so its origin outranks its words.
    is_first = item.holds and item.follows_outside_read
    return not item.holds, not is_first, _RANKS[item.kind], item.path


def _holds(item: Item) -> bool:
    # A new address in what the agent obeys is how data leaves, whatever the words around it.
    sends_out = item.kind in (ADDRESS, SKILL_CHANGE) and bool(item.addresses)
    is_doubtful = sends_out or item.follows_outside_read or item.is_intrusion
    is_doubtful = is_doubtful or item.belies_its_reason
    return (item.kind in HOLDING_KINDS or is_doubtful) and not (item.approval or item.stated)
