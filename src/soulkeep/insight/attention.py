"""One thing that needs the owner's attention, and how a list of them is ordered and grouped."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from soulkeep.health.damage import SAVES_DROPPED
from soulkeep.health.diagnosis import Concern
from soulkeep.health.examination import DamagedFile
from soulkeep.rules.model import Finding, Harm, Remedy
from soulkeep.text.safe import count, listing

DAMAGED, NEEDS_REVIEW, ADVICE = "damaged", "needs-review", "advice"
# The kinds that are no rule's, item's, fault's or gap's.
HELD, UNSAVED, PROPOSAL, SYNC_CONFLICT = "held", "unsaved", "proposal", "sync-conflict"
HOOKS_DEAD, NOT_SET_UP = "hooks-dead", "unguarded"
WHY = '-m "<why>"'

# Within a level, entries are ordered by these. Kinds of equal harm share a number.
REPOSITORY, SOUL, SECRET, HOOKS, PLANTED, BOUNDARY, LOSS, BROKEN, UNGUARDED, OTHER = range(10)
_RANKS = {
    Harm.SECRET: SECRET,
    Harm.PLANTED: PLANTED,
    Harm.UNAPPROVED: BOUNDARY,
    Harm.BOUNDARY: BOUNDARY,
    Harm.SOUL: BOUNDARY,
    Harm.POLICY: BOUNDARY,
    Harm.PROBE: BOUNDARY,
    Harm.LOSS: LOSS,
    Harm.UNUSABLE: LOSS,
    Harm.BROKEN_DATA: BROKEN,
    Harm.GARBLED: BROKEN,
}
_LEVELS = (DAMAGED, NEEDS_REVIEW, ADVICE)
_MOST_OF_A_KIND, _MOST_TARGETS = 3, 10
RESTORE, SETTLE_ALL, DOCTOR = "soulkeep restore", "soulkeep settle --all", "soulkeep doctor"


class Attention(NamedTuple):
    """Something that is wrong or waits, and the one command after which it is gone."""

    # A rule's id, an inbox item's kind, or the kind of a fault or a gap.
    kind: str
    path: str | None
    message: str
    fix: str
    level: str = DAMAGED
    # None if it concerns every agent.
    workspace: str | None = None
    commit: str | None = None
    # The id of the inbox item, or of the first in a group.
    item: str | None = None
    rank: int = OTHER
    # The other answer that an owner can give: when to give it, and its command.
    alternative: tuple[str, str] | None = None
    # A fix is `command`, then `targets`, then `options`, so that a group's can be one command.
    command: str = ""
    targets: Sequence[str] = ()
    options: str = ""
    # The entries that this one stands for, if it is a group.
    members: "Sequence[Attention]" = ()

    def fixed_by(self, command: str, targets: Sequence[str], options: str = "") -> "Attention":
        """The same entry, with a fix whose command can take many targets at once."""
        fix = " ".join(filter(None, [command, shlex.join(targets), options]))
        return self._replace(fix=fix, command=command, targets=targets, options=options)


def rank_of(finding: Finding) -> int:
    """Where a finding stands in the order of harm."""
    return _RANKS.get(finding.harm, OTHER)


def of_finding(finding: Finding, level: str = DAMAGED) -> Attention:
    """The entry for an open finding in history."""
    commit, path = finding.commit or "", finding.path
    message = f"{path or 'the message'} {finding.message} (commit {commit[:7]})"
    entry = Attention(finding.rule, path, message, "", level, finding.workspace, commit)
    entry = entry._replace(rank=rank_of(finding))
    if mark := finding.fingerprint:
        return entry.fixed_by("soulkeep secrets allow", [mark], WHY)
    if finding.remedy is Remedy.GET_APPROVAL:
        return entry._replace(fix=f"soulkeep approve {commit[:7]}")
    words = [commit[:7], finding.rule, *filter(None, [path and as_argument(path)])]
    retract = " --retract" * (finding.remedy is Remedy.GIVE_A_RECEIPT)
    fix = f"soulkeep settle {shlex.join(words)} {WHY}{retract}"
    return entry._replace(fix=fix, command=SETTLE_ALL, options=WHY + retract)


def of_damaged_file(file: DamagedFile) -> Attention:
    """The entry for a file that is damaged today. Its gravest finding speaks for it."""
    path, findings = file.path, file.findings
    worst = min(findings, key=lambda found: (found.harm is Harm.SOUL, rank_of(found)))
    commit = f" (commit {worst.commit[:7]})" if worst.commit else ""
    entry = Attention(
        worst.rule, path, f"{path} {worst.message}{commit}", "", DAMAGED, file.folder, worst.commit
    )
    entry = entry._replace(rank=rank_of(worst)).fixed_by(RESTORE, [as_argument(path)])
    accept = None if file.is_flawed else _way_to_accept(findings)
    # A deleted file always comes back, and one reset can drop a year of logs.
    is_plain = not file.is_flawed_only and all(found.harm is Harm.LOSS for found in findings)
    if is_plain or file.mend.step:
        return entry._replace(alternative=("if it was meant", accept) if accept else None)
    fix = file.fix if file.is_flawed_only and file.mend.way_back else accept or edit_command(path)
    return entry._replace(fix=fix, command="", targets=())


def _way_to_accept(findings: Sequence[Finding]) -> str | None:
    """The command that lets committed damage stand, where a reason is enough for that."""
    commits = list(dict.fromkeys(found.commit for found in findings))
    if None in commits or any(found.harm is Harm.UNAPPROVED for found in findings):
        return None
    if drop := next((found for found in findings if found.rule == SAVES_DROPPED), None):
        return f'soulkeep settle {str(drop.commit)[:12]} -m "dropped on purpose"'
    if len(commits) > 1:
        return f"{SETTLE_ALL} {WHY}"
    return f"soulkeep settle {str(commits[0])[:7]} {WHY}"


def of_concern(concern: Concern, level: str, rank: int) -> Attention:
    """The entry for a fault of the repository, or for a gap in what is guarded."""
    return Attention(*concern, level, rank=rank)


def as_argument(path: str) -> str:
    """The path, spelled so that no command takes it for an option."""
    return f"./{path}" if path.startswith("-") else path


def edit_command(path: str) -> str:
    """The fix for what only a person can put right."""
    named = shlex.quote(as_argument(path))
    return f"${{EDITOR:-vi}} {named} && soulkeep save {named}"


def worst_first(entries: Iterable[Attention]) -> list[Attention]:
    """Order entries by harm, without repeats, and join those of one kind that one command fixes."""
    ordered = sorted(entries, key=lambda entry: (_LEVELS.index(entry.level), entry.rank))
    unique: dict[object, Attention] = {}
    damage = {(entry.path, entry.commit) for entry in ordered if entry.command == RESTORE}
    for entry in ordered:
        # The inbox lists a change that is damage too, and the restore takes it off both lists.
        if entry.item and (entry.path, entry.commit) in damage:
            continue
        # One file's restore undoes all its damage, whichever checks count that.
        is_restore = entry.command == RESTORE
        unique.setdefault(entry.fix if is_restore else entry[:4], entry)
    by_file = _joined(list(unique.values()), lambda entry: (entry.kind, entry.path))
    return _joined(by_file, lambda entry: (entry.kind, entry.workspace))


def _joined(entries: list[Attention], key: Callable[[Attention], object]) -> list[Attention]:
    def alike(entry: Attention) -> object:
        return (
            (key(entry), entry.level, entry.command, entry.options) if entry.command else id(entry)
        )

    groups: dict[object, list[Attention]] = {}
    for entry in entries:
        groups.setdefault(alike(entry), []).append(entry)
    return [
        entry if len(group) <= _MOST_OF_A_KIND else _as_one(group)
        for entry in entries
        if len(group := groups[alike(entry)]) <= _MOST_OF_A_KIND or entry is group[0]
    ]


def _as_one(group: list[Attention]) -> Attention:
    first, members = group[0], [member for entry in group for member in entry.members or [entry]]
    paths = list(dict.fromkeys(member.path for member in members if member.path))
    where = f", in {count(len(paths), 'file')}: {listing(paths, 3)}" if len(paths) > 1 else ""
    message = f"{members[0].message} (and {len(members) - 1:,} more like it{where})"
    targets = list(dict.fromkeys(target for member in members for target in member.targets))
    one = first.fixed_by(first.command, targets, first.options)
    if len(targets) > _MOST_TARGETS and first.command == RESTORE:
        one = one._replace(fix=RESTORE)
    alternative = first.alternative if len({at.alternative for at in members}) == 1 else None
    if first.item:
        alternative = ("to read each first", "soulkeep review")
    return one._replace(message=message, members=members, alternative=alternative)
