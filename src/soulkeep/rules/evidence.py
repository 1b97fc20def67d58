"""What a finding keeps of the damage, so that a later edit can be seen to repair it.

Each kind is a tuple of strings, numbers and tuples of strings: hashable, and plain JSON in a cache.
"""

from soulkeep.rules.light_tuple import LightTuple


class FoundSecret(LightTuple):
    """A secret, or a file that was too large to search for one."""

    # What `secrets allow` takes.
    fingerprint: str
    is_unsearched: bool = False


class LostText(LightTuple):
    """A sample of the statements that a file lost, folded. Empty if they could not be read."""

    samples: tuple[str, ...] = ()


class ChangedStatements(LightTuple):
    """The digests of the statements that left a file, and of those that came."""

    gone: tuple[str, ...] = ()
    # Those of `gone` that were boundaries.
    boundaries: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    # The text of a few lost boundaries, so that they can return in other words.
    wordings: tuple[str, ...] = ()


class ProbeChange(LightTuple):
    """A probe that was dropped or changed, as history keeps it for the inbox."""

    name: str
    # Its digests before and after. The second is empty if it is gone.
    old: str
    new: str
    # The file that has it as it was.
    mode: str
    blob: str


class DetectedText(LightTuple):
    """The digests of what a detector found."""

    marks: tuple[str, ...]


class EarlierPolicy(LightTuple):
    """The digest of the policy that was replaced, and the tree that replaced it."""

    digest: str
    tree: str


class Breach(LightTuple):
    """A broken house rule: how often the file broke it before, and the new lines that do."""

    rule_name: str
    matches_before: int = 0
    marks: tuple[str, ...] = ()


class ApprovedText(LightTuple):
    """The last approved content of a protected part. It has no blob where the file was absent."""

    section: str
    digest: str
    mode: str | None = None
    blob: str | None = None


Evidence = (
    FoundSecret
    | LostText
    | ChangedStatements
    | DetectedText
    | EarlierPolicy
    | Breach
    | ApprovedText
)
