"""What `propose`, `approve` and `reject` print."""

import difflib
from collections.abc import Iterator, Sequence

from soulkeep.git.diff import Delta
from soulkeep.git.objects import Entry
from soulkeep.operations.approval.proposals import PENDING, REJECTED, Proposal
from soulkeep.report.findings import Paint, unpainted
from soulkeep.rules.model import Finding
from soulkeep.text.safe import excerpt, listing, printable
from soulkeep.text.secrets import mask
from soulkeep.text.times import local_time
from soulkeep.workspace.workspace import Workspace

_TONES = {"-": "bad", "+": "good", "@": "dim"}
_MOST_REJECTED = 10
# difflib is quadratic at worst. Past this many lines, a file's changed middle is shown whole.
_MOST_COMPARED = 5000


def diff_lines(
    workspace: Workspace, deltas: Sequence[Delta], paint: Paint = unpainted
) -> Iterator[str]:
    """Never shortened: the owner signs what is shown."""
    for path, old, new in deltas:
        note = " (new)" if not old else " (deleted)" if not new else ""
        note = f" (mode {old.mode} to {new.mode})" if old and new and old.mode != new.mode else note
        yield paint(printable(path) + note, "strong")
        rows = list(_rows(_lines(workspace, old), _lines(workspace, new)))
        for row in rows or [" (reads the same as before)"]:
            yield "  " + paint(row[0] + printable(row[1:]), _TONES.get(row[0], ""))
        yield ""


def _lines(workspace: Workspace, entry: Entry | None) -> list[str]:
    version = workspace.versions.get(entry)
    if entry and version.is_symlink:
        return [f"(a link to {workspace.objects.read(entry.id).decode('utf-8', 'replace')})"]
    if entry and (version.is_opaque or "\0" in version.text or not entry.mode.startswith("100")):
        return [f"(content that cannot be shown: {entry.id})"]
    return mask(version.text).removesuffix("\n").split("\n") if version.text else []


def _rows(old: list[str], new: list[str]) -> Iterator[str]:
    if max(len(old), len(new)) <= _MOST_COMPARED:
        yield from list(difflib.unified_diff(old, new, n=2, lineterm=""))[2:]
        return
    for _ in ("start", "end"):
        pairs = enumerate(zip(old, new, strict=False))
        shared = next((at for at, (a, b) in pairs if a != b), min(len(old), len(new)))
        old, new = old[shared:][::-1], new[shared:][::-1]
    yield from (sign + line for sign, side in (("-", old), ("+", new)) for line in side)


def proposal_lines(proposal: Proposal, paint: Paint) -> Iterator[str]:
    day = local_time(proposal.time)
    about = f"{listing(proposal.paths, 5)} · {excerpt(proposal.author, 40)}, {day}"
    yield f"{paint(printable(proposal.name), 'strong')}  {printable(about)}"
    yield printable(f"  Why: {proposal.why}")
    if proposal.status == REJECTED:
        yield printable(f"  Rejected: {proposal.answer or 'no reason was given'}")
        yield f"  `git show {proposal.commit[:10]}` prints its text."


def waiting_lines(
    proposals: Sequence[Proposal], findings: Sequence[Finding], edits: Sequence[str], paint: Paint
) -> Iterator[str]:
    pending = [proposal for proposal in proposals if proposal.status == PENDING]
    rejected = [proposal for proposal in proposals if proposal.status == REJECTED][-_MOST_REJECTED:]
    committed = [
        f"{(finding.commit or '')[:7]}  {finding.path} {finding.message}" for finding in findings
    ]
    groups = {
        "Proposed": [line for proposal in pending for line in proposal_lines(proposal, paint)],
        "Committed without approval": list(map(printable, committed)),
        "Edited here, and not committed": list(map(printable, edits)),
        "Rejected": [line for proposal in rejected for line in proposal_lines(proposal, paint)],
    }
    for title, lines in groups.items():
        if lines:
            yield from (title, *(f"  {line}" for line in lines), "")
    if pending or findings or edits:
        yield "An owner runs `soulkeep approve NAME`, with a proposal, a commit or a path."
        yield "With --show it only prints the diff."
    else:
        yield "Nothing waits for approval."
