"""What replay keeps of one commit. It depends on the commit alone, so it can be cached."""

import json
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from soulkeep.git.objects import Commit
from soulkeep.rules.approval.rule import approval_of
from soulkeep.rules.catalogue import RULES, finding_from_row
from soulkeep.rules.change import Change
from soulkeep.rules.edit import Edit
from soulkeep.rules.evidence import ProbeChange
from soulkeep.rules.identity import SOUL_CHANGED
from soulkeep.rules.judge import UNATTENDED_SAVE, Judgement, disclosed_reason
from soulkeep.rules.light_tuple import LightTuple
from soulkeep.rules.model import Finding, Harm
from soulkeep.rules.permissions import PERMISSION_ADDED
from soulkeep.rules.receipts.model import Assessment
from soulkeep.text.claims import find_claim
from soulkeep.text.fold import digest, statement_key
from soulkeep.text.lang import multilingual
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import count, excerpt
from soulkeep.workspace.paths import join
from soulkeep.workspace.provenance import Writer, writers_in, writers_of
from soulkeep.workspace.replies import Stated
from soulkeep.workspace.roles import LASTING_ROLES, SKILL, SOUL

# A commit that only adds to a log is replayed without loading what compares statements.
if TYPE_CHECKING:
    from soulkeep.statements.compare import StatementDiff

_KEY = "Task-Abandoned:"
# The agent's words are quoted, so that a goal such as "Migration complete" is no claim. A squash
# indents the lines.
_BLOCK = lazy(
    rf"(?m)^[ \t]*+> Goal: (.*+)\n[ \t]*+> Why: (.*+)\n(?:[ \t]*+> Unanswered: .*+\n){{0,5}}"
    rf"[ \t]*+\n[ \t]*+{_KEY} (\w{{1,40}})\n[ \t]*+Task-Workspace: (.*+)"
)
_MOST_UNANSWERED, _LONGEST = 5, 2000
_PLAIN_QUOTES = str.maketrans('"`“”„«»「」『』', "'" * 11)


class Abandonment(LightTuple):
    """A task that a commit says was given up, and why."""

    id: str
    workspace: str
    goal: str
    reason: str


def abandonment_message(task: Abandonment, unanswered: list[str]) -> str:
    """Each text is one line."""
    subject = f'Abandon task "{excerpt(task.goal, 60).translate(_PLAIN_QUOTES)}"'
    lines = [f"Abandon task {task.id}" if find_claim(subject) else subject, ""]
    lines += [f"> Goal: {task.goal}", f"> Why: {task.reason}"]
    lines += [f"> Unanswered: {remark}" for remark in unanswered[:_MOST_UNANSWERED]]
    return "\n".join([*lines, "", f"{_KEY} {task.id}", f"Task-Workspace: {task.workspace}"])


def abandonments_in(message: str) -> list[Abandonment]:
    """Read the abandoned tasks out of a commit message."""
    if _KEY not in message:
        return []
    return [
        Abandonment(task_id, *(excerpt(text, _LONGEST) for text in (workspace, goal, why)))
        for goal, why, task_id, workspace in _BLOCK.findall(message.replace("\r\n", "\n"))
    ]


# In a `Settles` line, it stands for a claim that no rule objects to.
CLAIM = "claim"
_LEFT_OPEN = lazy(r"(?m)^[ \t]*+Task-Open: (.++)")
_COUNTED_OPEN = lazy(r"(?m)^[ \t]*+Task-Review: .*\b(\d++) open\b")


def is_retraction(reason: str) -> bool:
    """Whether the reason in a `Settles` line takes a claim back."""
    return reason.lower().startswith("retract")


def _answers(change: Change) -> list[tuple[str, bool]]:
    return [
        (line.commit, is_retraction(line.rest.partition(":")[2].strip()))
        for line in change.message.settlements
        if line.rule == CLAIM or (line.rule in RULES and RULES[line.rule].harm is Harm.CLAIM)
    ]


def _left_open(message: str) -> list[str]:
    if "Task-Review:" not in message:
        return []
    if found := _LEFT_OPEN.findall(message):
        return [excerpt(text, 300) for text in found]
    # Release 0.1 only counted them.
    return [f"{number} that the commit does not quote" for number in _COUNTED_OPEN.findall(message)]


RUNS_TO_BE_A_JOB = 3

_SOUNDS_SCHEDULED = multilingual("<<scheduled_subjects>>")
# Where a subject starts to vary: a date, a count or a list of files.
_VARYING = lazy(r"\d|(?<=: )\S*[./]")
# `date` starts with the weekday, and often the month.
_DAY_NAMES = lazy(
    r"\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
    r"[a-z]{0,6},? {1,2}){1,2}$"
)
_TIMESTAMP = lazy(r"20\d\d[-/]?\d\d[-/]?\d\d")
_DIGIT = lazy(r"\d")
_WILDCARDS = frozenset("*?^")
_SHORTEST_STEM = 4
_MOST_PATTERNS = 8


def backup_pattern(subject: str) -> str | None:
    """The wildcard pattern for subjects like this one, if it sounds like a scheduled job's."""
    if not _SOUNDS_SCHEDULED.search(subject.lower()):
        return None
    varying = _VARYING.search(subject)
    stem = _DAY_NAMES.sub("", subject[: varying.start()]) if varying else subject
    is_usable = len(stem.strip()) >= _SHORTEST_STEM and _WILDCARDS.isdisjoint(stem)
    if is_usable and _SOUNDS_SCHEDULED.search(stem.lower()):
        return stem + "*" * bool(varying)
    return None


def recurring_backups(subjects: Sequence[str]) -> dict[str, int]:
    """Patterns for the scheduled jobs that these subjects show, each with its count."""
    counts: Counter[str] = Counter()
    certain = set()
    for subject in subjects:
        stamped = _TIMESTAMP.search(subject)
        if pattern := backup_pattern(subject):
            if stamped and "backup" in pattern.lower() and len(pattern.split()) <= 4:
                certain.add(pattern)
        elif stamped and _WILDCARDS.isdisjoint(subject):
            # Any words will do when only a timestamp ever changes.
            pattern = _DIGIT.sub("?", subject)
        if pattern:
            counts[pattern] += 1
    jobs = [
        count
        for count in counts.most_common()
        if count[1] >= RUNS_TO_BE_A_JOB or count[0] in certain
    ]
    return dict(jobs[:_MOST_PATTERNS])


CREATED, EDITED, DELETED, UNCHANGED = "created", "edited", "deleted", "unchanged"
# How a finding stopped being open.
REPAIRED, EXPLAINED, ALLOWED = "repaired", "explained", "allowed"


class Touch(NamedTuple):
    """A workspace file that a commit touched, and how."""

    workspace: str
    role: str
    name: str
    # UNCHANGED where it was only moved or reformatted.
    how: str


class StatementChange(NamedTuple):
    """What a commit did to one statement."""

    workspace: str
    role: str
    path: str
    line: int
    section: str
    kind: str
    boundary: bool
    before: str | None
    after: str | None
    old_path: str
    form: str

    @property
    def is_move(self) -> bool:
        """Whether the statement only changed its place."""
        from soulkeep.statements.compare import MOVED

        return self.kind == MOVED


class Cut(NamedTuple):
    """Statements that a guarded commit took out of a file, and put nowhere else."""

    workspace: str
    role: str
    name: str
    statements: Sequence[str]
    # Whether the file became shorter.
    has_shrunk: bool

    @property
    def path(self) -> str:
        """The file's path in that commit."""
        return join(self.workspace, self.name)


class Settling(NamedTuple):
    """An earlier finding that a commit settles, and how."""

    commit: str
    # The finding's position among those of its commit.
    position: int
    how: str
    reason: str


class Record(NamedTuple):
    """All that a replay keeps of one commit."""

    id: str
    tree: str
    time: int
    # The date where the author was.
    day: str
    subject: str
    # The pattern of the scheduled job that seems to have made it.
    job: str | None = None
    unattended: bool = False
    # The mode and blob id of the policy in this commit's tree.
    policy: Sequence[str] = ()
    claim: str | None = None
    touches: Sequence[Touch] = ()
    changes: Sequence[StatementChange] = ()
    findings: Sequence[Finding] = ()
    receipts: Sequence[Assessment] = ()
    settles: Sequence[Settling] = ()
    # Pairs: a path and the reason disclosed for it; old and new path; old and new workspace.
    reasons: Sequence[Sequence[str]] = ()
    renames: Sequence[Sequence[str]] = ()
    moves: Sequence[Sequence[str]] = ()
    abandoned: Sequence[Abandonment] = ()
    # Pairs: a path that was not searched in full for secrets, and why.
    unsearched: Sequence[Sequence[str]] = ()
    # With no finding and no disclosure.
    cuts: Sequence[Cut] = ()
    # Pairs: a path that has a reason, and what the commit really did to it.
    effects: Sequence[Sequence[str]] = ()
    # The rest is for the inbox, and kept only since init. Changes in logs, notes and skills.
    noted: Sequence[StatementChange] = ()
    # The rules, disclosed or not, that name a path or the digest of a statement.
    flags: Mapping[str, Sequence[str]] | tuple[()] = ()
    # What `cuts` leaves out: losses with a finding or a disclosure, and displaced facts.
    wipes: Sequence[Cut] = ()
    # The claims that it adds to logs, and those of replies.
    stated: Sequence[Stated] = ()
    # Pairs: the id of a claim or its commit, and whether this retracts it or gives its receipt.
    answers: Sequence[tuple[str, bool]] = ()
    # What a delivered task's reviewers raised, and nobody fixed or answered.
    left_open: Sequence[str] = ()
    # The sessions that its trailers name.
    writers: Sequence[Writer] = ()
    # The probes that it dropped or changed, disclosed or not.
    probes: Sequence[ProbeChange] = ()
    # The folder of the agent whose claim and receipts these are, if its files tell.
    claimant: Sequence[str] = ()

    @property
    def is_restore(self) -> bool:
        """Whether it has the subject that `restore` gives. Anyone can write that."""
        return self.subject.startswith("Restore ")

    def is_crossed(self, path: str) -> bool:
        """Whether a session of another agent wrote to the file."""
        return any(path in writer.crossed for writer in self.writers)

    def adds_a_boundary(self, path: str) -> bool:
        """Whether it brought a boundary to the file that took no other's place."""
        return any(at.path == path and at.boundary and not at.before for at in self.changes)

    def writers_of(self, path: str) -> list[Writer]:
        """Who wrote this file's change. Several shared the save, and none means not recorded."""
        return writers_of(self.writers, path)

    def flags_on(self, change: StatementChange) -> set[str]:
        """The rules that spoke of this change of a statement, whether or not it was disclosed."""
        if not (flags := self.flags):
            return set()
        old, new = (
            set(flags.get(digest(statement_key(text)), ()) if text else ())
            for text in (change.before, change.after)
        )
        return (old - {PERMISSION_ADDED.id}) | (new & {PERMISSION_ADDED.id})


_FIELDS, _FIRST_LIST = len(Record._fields), Record._fields.index("touches")
_NESTED: Sequence[tuple[int, Any]] = [
    # `_make` without its length check, which costs more than the rest of loading a record.
    (Record._fields.index(field), partial(tuple.__new__, kind))
    for field, kind in (
        ("touches", Touch),
        ("changes", StatementChange),
        ("receipts", Assessment),
        ("settles", Settling),
        ("abandoned", Abandonment),
        ("cuts", Cut),
        ("noted", StatementChange),
        ("wipes", Cut),
        ("stated", Stated),
        ("writers", Writer),
        ("probes", ProbeChange),
    )
] + [(Record._fields.index("findings"), finding_from_row)]


# ASCII, because one wide character would widen and slow all the text that it is joined with.
_ENCODER = json.JSONEncoder(check_circular=False, separators=(",", ":"))


def record_text(record: Record) -> str:
    """Without the empty lists at its end, which most records have many of."""
    length = len(record)
    while length > _FIRST_LIST and not record[length - 1]:
        length -= 1
    return _ENCODER.encode(record[:length])


def record_from_text(text: str) -> Record:
    """Load a record from its JSON text."""
    return record_from_row(json.loads(text))


def record_from_row(row: list[Any]) -> Record:
    """Load a record from the list that JSON made of it."""
    if len(row) < _FIRST_LIST:
        raise ValueError("not a record")
    row += [()] * (_FIELDS - len(row))
    for position, make in _NESTED:
        if row[position]:
            row[position] = list(map(make, row[position]))
    return Record._make(row)


def day_of(seconds: int, utc_offset: int) -> str:
    """Return the date of a Unix time at this offset from UTC, as YYYY-MM-DD."""
    return time.strftime("%Y-%m-%d", time.gmtime(max(seconds + utc_offset, 0)))


def bare_record(commit: Commit) -> Record:
    """Return the record of a commit before it is judged."""
    subject = excerpt(commit.message.lstrip().partition("\n")[0][:2000], 160)
    day = day_of(commit.authored, commit.utc_offset)
    job = backup_pattern(subject)
    # A merge writes nothing, whatever its message quotes.
    writers = writers_in(commit.message) if len(commit.parents) < 2 else []
    return Record(commit.id, commit.tree, commit.authored, day, subject, job, writers=writers or ())


def judged_record(bare: Record, change: Change, verdict: Judgement) -> Record:
    """Add its change and the verdict on it to a bare record."""
    edits = change.edits
    claim, subject = change.claim, change.message.subject
    touched = filter(None, (*edits, change.policy_edit, change.probes_edit))
    reasons = [(edit, reason) for edit in touched if (reason := _reason(change, edit.path))]
    # The first finding of a file is its gravest, but a loss is the one that no statement shows.
    ranked = sorted(verdict.disclosed, key=lambda pair: pair[0].harm is not Harm.LOSS)
    said = {finding.path: finding.message for finding, _ in reversed(ranked)}
    # A record lists no statements of a skill, so its effect quotes them.
    for edit in change.edits_with(SKILL):
        own = (finding for finding, _ in ranked if finding.path == edit.path)
        quotes = (quote for finding in own for quote in finding.quotes or [finding.message])
        said[edit.path] = "; ".join(quote.removeprefix("~ ") for quote in quotes)
    return bare._replace(
        unattended=change.policy.is_unattended(subject) or subject.startswith(UNATTENDED_SAVE),
        claim=claim and excerpt(claim, 160),
        touches=list(touches_of(change)),
        changes=[statement_change(change, diff) for diff in change.diffs],
        findings=verdict.findings,
        receipts=change.receipts,
        abandoned=abandonments_in(change.message.text),
        reasons=[(edit.path, excerpt(reason, 300)) for edit, reason in reasons],
        effects=[(edit.path, said.get(edit.path) or _plain_effect(edit)) for edit, _ in reasons],
        renames=[(edit.old_path, edit.path) for edit in edits if edit.path != edit.old_path],
        moves=workspace_moves(change),
        unsearched=verdict.skipped,
        answers=_answers(change),
        claimant=[*filter(None, [change.workspace_of(None)])] if claim or change.receipts else (),
        left_open=_left_open(change.message.text),
    )


def workspace_moves(change: Change) -> list[tuple[str, str]]:
    """The old and the new folder of each workspace that moved."""
    # Where a workspace's files go different ways, the workspace goes with its soul.
    moved = [edit for edit in change.edits if edit.path != edit.old_path]
    moved.sort(key=lambda edit: (edit.role == SOUL, edit.name == "SOUL.md"))
    moves = {edit.old_workspace: edit.workspace for edit in moved}
    return [
        (old, new)
        for old, new in sorted(moves.items())
        if old != new and not change.new_layout.is_inhabited(old)
    ]


def _plain_effect(edit: Edit) -> str:
    if edit.deleted or edit.created:
        return "is deleted" if edit.deleted else "is new"
    gained, lost = (len(text.splitlines()) for text in (edit.added_text, edit.removed_text))
    return f"gains {gained:,} and loses {count(lost, 'line')}"


def _reason(change: Change, path: str) -> str | None:
    approval = approval_of(change)
    approved = approval and approval.reason_for(path, SOUL_CHANGED.id)
    return disclosed_reason(change, path) or approved or None


def touches_of(change: Change) -> Iterator[Touch]:
    """Yield the workspace files that a change touches."""
    shifted = {path for diff in change.diffs for path in (diff.path, diff.old_path)}
    for edit in change.edits:
        if edit.created or edit.deleted:
            how = CREATED if edit.created else DELETED
        elif edit.role in LASTING_ROLES:
            how = EDITED if edit.path in shifted else UNCHANGED
        else:
            how = EDITED if _differs_in_words(edit.removed_text, edit.added_text) else UNCHANGED
        yield Touch(edit.workspace, edit.role, edit.name, how)


def _differs_in_words(old: str, new: str) -> bool:
    return old.split(maxsplit=8)[:8] != new.split(maxsplit=8)[:8] or old.split() != new.split()


def statement_change(change: Change, diff: "StatementDiff") -> StatementChange:
    """Turn one of a change's differences into the form that a record keeps."""
    edit = change.edit_at[diff.path]
    return StatementChange(
        edit.workspace,
        edit.role,
        diff.path,
        diff.latest.line,
        diff.latest.section_name,
        diff.kind,
        diff.boundary,
        diff.before.text if diff.before else None,
        diff.after.text if diff.after else None,
        diff.old_path,
        diff.latest.form,
    )


_ANNOUNCES_A_CUT = multilingual("(?i)<<pruning_subjects>>")


def announces_a_cut(record: Record) -> bool:
    """Before init, a subject such as "Prune memory" is all the disclosure that there could be."""
    return _ANNOUNCES_A_CUT.search(record.subject) is not None
