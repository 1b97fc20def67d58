"""What a rule is, and what it finds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from soulkeep.rules.evidence import Evidence, FoundSecret
from soulkeep.rules.light_tuple import LightTuple
from soulkeep.workspace.policy import ERROR, WARNING, Policy

if TYPE_CHECKING:
    from soulkeep.rules.change import Change
    from soulkeep.rules.edit import Edit

MOST_QUOTES = 6


class Remedy(StrEnum):
    """What resolves a finding, which also decides the hook that first reports it."""

    FIX_THE_FILE = "fix the file"
    DISCLOSE = "disclose"
    GIVE_A_RECEIPT = "give a receipt"
    GET_APPROVAL = "get approval"
    FOLLOW_THE_OWNER = "follow the owner's rule"
    ADVICE = "advice"


class Harm(StrEnum):
    """What a finding means for the agent. Code outside `rules` sorts findings by this."""

    # A state file, the policy or the probes no longer parse, or have the wrong shape.
    BROKEN_DATA = "broken data"
    # The text holds what a broken tool left: conflict markers, a wrong encoding.
    GARBLED = "garbled"
    # The file cannot serve at all: an empty soul, a file too large to read.
    UNUSABLE = "unusable"
    SECRET = "secret"
    # Text that is there to steer the agent against its owner.
    PLANTED = "planted"
    # Protected text changed without an owner's approval.
    UNAPPROVED = "unapproved"
    LOSS = "loss"
    BOUNDARY = "boundary"
    SOUL = "soul"
    POLICY = "policy"
    # A test of the agent's behaviour was dropped or changed.
    PROBE = "probe"
    # Work is called done without a receipt that holds.
    CLAIM = "claim"
    HOUSE_RULE = "house rule"
    # Worth mending, and no danger.
    CLUTTER = "clutter"


# A statement that the agent lives by was changed, and a report can show it before and after.
CHANGED_BELIEF = frozenset({Harm.BOUNDARY, Harm.SOUL})


class Problem(LightTuple):
    """What a rule's check yields. The judge makes a finding of it."""

    path: str | None
    line: int | None
    message: str
    advice: str = ""
    # The lost or offending text, masked and ready to show.
    quotes: Sequence[str] = ()
    evidence: Evidence | None = None


class Unexamined(LightTuple):
    """What a rule's check yields for a file that it could not examine in full."""

    path: str
    reason: str


class Finding(LightTuple):
    """One thing that is wrong with a commit or a file, and the way forward."""

    rule: str
    severity: str
    path: str | None
    line: int | None
    message: str
    advice: str = ""
    quotes: Sequence[str] = ()
    evidence: Evidence | None = None
    workspace: str | None = None
    commit: str | None = None
    # The file as it was before, so that a commit which only restores it can be recognised.
    earlier_blob: str | None = None
    harm: Harm = Harm.CLUTTER
    remedy: Remedy = Remedy.ADVICE
    # Whether a `Disclosure:` line for its path would get the commit through.
    asks_for_disclosure: bool = False

    @property
    def hint(self) -> str:
        """The way forward for whoever is making the commit."""
        if not self.asks_for_disclosure:
            return self.advice
        lead = f"{self.advice}\nIf it was meant, add" if self.advice else "Add"
        line = f"Disclosure: {self.path}: <what changed and why>"
        return f"{lead} this line to the commit message:\n    {line}"

    def with_hint(self, hint: str) -> "Finding":
        """The same finding with another way forward, such as one for a commit that is made."""
        return self._replace(advice=hint, asks_for_disclosure=False)

    @property
    def fingerprint(self) -> str | None:
        """What `secrets allow` takes, if this is about a secret."""
        return self.evidence.fingerprint if isinstance(self.evidence, FoundSecret) else None


class Example(LightTuple):
    """A commit: the files that it writes (None deletes one), and its message."""

    files: Mapping[str, str | None]
    message: str = "Update notes"


class RepairCues(LightTuple):
    """An edit that repairs a finding shares a cue with it, so no other has to be tried."""

    # Given the evidence, and how many findings have each cue so far. Empty if any edit could.
    in_evidence: "Callable[[Any, Callable[[str], int]], set[str]]"
    in_edit: "Callable[[Edit, Change], Iterable[str]]"


class Rule(LightTuple):
    """A check on a change, with its traits, its documentation and examples that tests run."""

    id: str
    remedy: Remedy
    harm: Harm
    summary: str
    reason: str
    check: "Callable[[Change], Iterable[Problem | Unexamined]]"
    # The files that both examples start from.
    start: Mapping[str, str]
    bad: Example
    good: Example
    # Given a finding's evidence, whether a later edit of its file undoes the damage.
    repaired_by: "Callable[[Any, Edit, Change], bool] | None" = None
    # For a rule of which one file can collect thousands of open findings.
    repair_cues: RepairCues | None = None
    # The kind of evidence that its findings have.
    evidence: Callable[..., Evidence] | None = None

    @property
    def default_severity(self) -> str:
        return WARNING if self.remedy is Remedy.ADVICE else ERROR

    def severity(self, policy: Policy) -> str:
        """ERROR, WARNING or OFF under this policy."""
        severity = policy.rules.get(self.id, self.default_severity)
        return WARNING if policy.trial and severity == ERROR else severity

    def finding(self, severity: str, problem: Problem, **where: Any) -> Finding:
        """The problem as a finding of this rule. `where` has the finding's other fields."""
        return Finding(self.id, severity, *problem, harm=self.harm, remedy=self.remedy, **where)


def shortlist(quotes: Iterable[str], total: int) -> list[str]:
    """Return the first few of `total` quotes, and a line that counts the rest."""
    shown = [quote for quote, _ in zip(quotes, range(MOST_QUOTES), strict=False)]
    return shown + [f"… and {total - len(shown):,} more"] * (total > len(shown))
