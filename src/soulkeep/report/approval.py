"""What `propose`, `approve` and `reject` print."""

import difflib
from collections.abc import Iterator, Sequence

from soulkeep.git.diff import Delta
from soulkeep.git.objects import Entry
from soulkeep.operations.approval.proposals import PENDING, REJECTED, Proposal
from soulkeep.report.page import Page
from soulkeep.rules.model import Finding
from soulkeep.text.safe import excerpt, listing
from soulkeep.text.secrets import mask
from soulkeep.text.times import local_time
from soulkeep.workspace.workspace import Workspace

_TONES = {"-": "bad", "+": "good", "@": "dim"}
_MOST_REJECTED = 10
# difflib is quadratic at worst. Past this many lines, a file's changed middle is shown whole.
_MOST_COMPARED = 5000


def write_deltas(page: Page, workspace: Workspace, deltas: Sequence[Delta]) -> None:
    """Write a line diff of each file. It is never shortened: the owner signs what is shown."""
    for path, old, new in deltas:
        note = " (new)" if not old else " (deleted)" if not new else ""
        note = f" (mode {old.mode} to {new.mode})" if old and new and old.mode != new.mode else note
        page.line(path + note, "strong")
        rows = list(_rows(_lines(workspace, old), _lines(workspace, new)))
        for row in rows or [" (reads the same as before)"]:
            page.line(row, _TONES.get(row[0], ""), 1)
        page.gap()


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


def write_proposal(page: Page, proposal: Proposal, indent: int = 0) -> None:
    """Write who proposed a change and why, with the answer if it was rejected."""
    day = local_time(proposal.time)
    about = f"  {listing(proposal.paths, 5)} · {excerpt(proposal.author, 40)}, {day}"
    page.spans([(proposal.name, "strong"), (about, "")], indent)
    page.line(f"Why: {proposal.why}", indent=indent + 1)
    if proposal.status == REJECTED:
        page.line(f"Rejected: {proposal.answer or 'no reason was given'}", indent=indent + 1)
        page.line(f"`git show {proposal.commit[:10]}` prints its text.", indent=indent + 1)


def write_waiting(
    page: Page, proposals: Sequence[Proposal], findings: Sequence[Finding], edits: Sequence[str]
) -> None:
    """Write everything that waits for approval, and the latest rejections."""
    pending = [proposal for proposal in proposals if proposal.status == PENDING]
    rejected = [proposal for proposal in proposals if proposal.status == REJECTED][-_MOST_REJECTED:]
    committed = [f"{(found.commit or '')[:7]}  {found.path} {found.message}" for found in findings]
    groups: dict[str, Sequence[Proposal | str]] = {
        "Proposed": pending,
        "Committed without approval": committed,
        "Edited here, and not committed": edits,
        "Rejected": rejected,
    }
    for title, entries in groups.items():
        if entries:
            page.line(title)
        for entry in entries:
            if isinstance(entry, str):
                page.line(entry, indent=1)
            else:
                write_proposal(page, entry, 1)
        page.gap()
    if pending or findings or edits:
        page.line("An owner runs `soulkeep approve NAME`, with a proposal, a commit or a path.")
        page.line("With --show it only prints the diff.")
    else:
        page.line("Nothing waits for approval.")
