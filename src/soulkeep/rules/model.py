"""What a rule is, and what it finds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from soulkeep.rules.change import Change
    from soulkeep.rules.edit import Edit


# What resolves a rule's finding, which also decides the hook that first reports it.
FIX_THE_FILE = "fix the file"
DISCLOSE = "disclose"
GIVE_A_RECEIPT = "give a receipt"
GET_APPROVAL = "get approval"
FOLLOW_THE_OWNER = "follow the owner's rule"
ADVICE = "advice"

MOST_QUOTES = 6


class Problem(NamedTuple):
    path: str | None
    line: int | None
    message: str
    hint: str = ""
    # The lost or offending text, masked and ready to show.
    quotes: Sequence[str] = ()
    # What the rule needs later to tell that the damage was repaired.
    evidence: Sequence[str] = ()


class Finding(NamedTuple):
    rule: str
    severity: str
    path: str | None
    line: int | None
    message: str
    hint: str
    quotes: Sequence[str]
    evidence: Sequence[str]
    workspace: str | None
    commit: str | None
    # The file as it was before, so that a commit which only restores it can be recognised.
    earlier_blob: str | None


class Example(NamedTuple):
    """A commit: the files that it writes (None deletes one), and its message."""

    files: Mapping[str, str | None]
    message: str = "Update notes"


class RepairCues(NamedTuple):
    """An edit that repairs a finding shares a cue with it, so no other has to be tried."""

    # Given the evidence, and how many findings have each cue so far. Empty if any edit could.
    in_evidence: Callable[[Sequence[str], Callable[[str], int]], set[str]]
    in_edit: Callable[["Edit", "Change"], Iterable[str]]


class Rule(NamedTuple):
    id: str
    remedy: str
    summary: str
    reason: str
    # Only the names are quoted: NamedTuple compiles a whole quoted type, which slows every hook.
    check: Callable[["Change"], Iterable[Problem]]
    # The files that both examples start from.
    start: Mapping[str, str]
    bad: Example
    good: Example
    # Given a finding's evidence, whether a later edit of its file undoes the damage.
    repaired_by: Callable[[Sequence[str], "Edit", "Change"], bool] | None = None
    # For a rule of which one file can collect thousands of open findings.
    repair_cues: RepairCues | None = None


def shortlist(quotes: Iterable[str], total: int) -> list[str]:
    shown = [quote for quote, _ in zip(quotes, range(MOST_QUOTES), strict=False)]
    return shown + [f"… and {total - len(shown):,} more"] * (total > len(shown))
