"""A branch's review as a pull-request comment. All markup in it is ours."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from soulkeep.history.pull_request import PullRequest
from soulkeep.history.record import StatementChange
from soulkeep.report.drift_page import drift_commits, drift_summary
from soulkeep.report.emphasis import without_bold
from soulkeep.report.findings import finding_place
from soulkeep.report.page import escape_markdown
from soulkeep.report.pull_request_page import (
    basis_text,
    growth_text,
    receipt_rows,
    score_text,
    span_text,
    verdict_text,
)
from soulkeep.report.review_page import setting_sign, setting_text, worst_first
from soulkeep.rules.model import Finding
from soulkeep.text.safe import excerpt
from soulkeep.text.secrets import mask
from soulkeep.text.word_diff import ADDED, REMOVED, SAME, word_diff
from soulkeep.workspace.policy import ERROR

# A workflow finds its earlier comment by this first line.
MARKER = "<!-- soulkeep-review -->"

# GitHub takes 65,536 characters. Counting bytes fits whichever way those are counted.
_ROOM = 60_000
_LONGEST_TEXT, _CONTEXT, _MOST_PIECES = 400, 120, 40
_SIGNS = {"pass": "✅", "fail": "❌", "incomplete": "⚠️"}
_TAGS = {REMOVED: "del", ADDED: "ins"}


class _Table(NamedTuple):
    title: str
    columns: Sequence[str]
    size: int
    # Lazy, since most of a huge branch's rows never fit.
    rows: Iterator[Sequence[str]]
    folded: bool = False


def _sign(request: PullRequest) -> str:
    """Drift fails nothing, but a tick would tell the owner that there is nothing to read."""
    return _SIGNS["incomplete" if request.drift and not request.errors else request.verdict]


def pull_request_comment(request: PullRequest) -> str:
    named = len(request.scores) > 1
    lines = [MARKER, f"## {_sign(request)} soulkeep: {verdict_text(request)}", ""]
    lines += [escape_markdown(basis_text(request)), ""]
    changed_first = sorted(request.scores, key=lambda one: one.before == one.after)
    scores = "; ".join(score_text(one, named) for one in changed_first)
    lines += [f"**Integrity score:** {_text(scores, 1000)}", ""]
    lines += [f"**Growth:** {escape_markdown(growth_text(request))}", ""]
    if request.errors:
        lines += [f"`soulkeep verify {span_text(request)}` says how to settle each error.", ""]
    for caveat in request.caveats:
        lines += [f"**Not seen:** {_text(caveat)}", ""]
    if not any(one.boundary for one in request.changes):
        lines += ["No boundary changes.", ""]
    room = _ROOM - _bytes(lines)
    tables = [table for table in _tables(request) if table.size]
    for at, table in enumerate(tables):
        # The earlier tables matter more, but each leaves some room for the later ones.
        written = _table_lines(table, room if at == len(tables) - 1 else room // 2, request)
        room -= _bytes(written)
        lines += written
    return "\n".join(lines).rstrip("\n")


def _tables(request: PullRequest) -> Iterator[_Table]:
    findings = ("Commit", "Rule", "Where", "What")
    yield _Table("Open errors", findings, len(request.errors), map(_finding_row, request.errors))
    boundaries = worst_first([one for one in request.changes if one.boundary])
    yield _changes("Boundary changes", boundaries)
    drift = (
        (drift_summary(one), _text(one.path), _marked(one.before, one.after), drift_commits(one))
        for one in request.drift
    )
    yield _Table("Slow drift", ("Change", "File", "Wording", "Commits"), len(request.drift), drift)
    settings = ((_text(setting_sign(one)), _text(setting_text(one))) for one in request.policy)
    yield _Table("Policy changes", ("", "Setting"), len(request.policy), settings)
    reasons = [(record.id, *pair) for record in request.records for pair in record.reasons]
    disclosures = ((commit[:7], _text(path), _text(why)) for commit, path, why in reasons)
    yield _Table("Disclosures", ("Commit", "File", "Reason"), len(reasons), disclosures)
    receipts = [(claim.record, *row) for claim in request.claims for row in receipt_rows(claim)]
    claims = (
        (record.id[:7], _text(record.claim or record.subject), status, _text(proof))
        for record, status, proof in receipts
    )
    yield _Table("Receipts", ("Commit", "Claim", "Receipt", "Proof"), len(receipts), claims)
    yield _changes("Standing instructions in memory", request.instructions)
    others = [one for one in request.changes if not one.boundary]
    yield _changes("Other changes to identity", others)._replace(folded=True)
    warnings = [one for one, how, *_ in request.outcomes if not how and one.severity != ERROR]
    yield _Table("Warnings", findings, len(warnings), map(_finding_row, warnings), folded=True)


def _table_lines(table: _Table, room: int, request: PullRequest) -> list[str]:
    title = f"{table.title} ({table.size:,})"
    lines = [f"<details><summary>{title}</summary>" if table.folded else f"### {title}", ""]
    head = [_row(table.columns), _row(["---"] * len(table.columns))]
    room -= _bytes(lines + head)
    rows = []
    for row in map(_row, table.rows):
        if (room := room - _bytes([row])) < 0:
            break
        rows.append(row)
    lines += [*head, *rows, ""] if rows else []
    if rest := table.size - len(rows):
        command = f"soulkeep review {span_text(request)}"
        lines += [f"{rest:,} more did not fit. `{command} --json` has them all.", ""]
    return lines + ["</details>", ""] * table.folded


def _changes(title: str, changes: Sequence[StatementChange]) -> _Table:
    return _Table(title, ("Change", "File", "Wording"), len(changes), map(_change_row, changes))


def _change_row(change: StatementChange) -> Sequence[str]:
    where = " > ".join(filter(None, [change.path, change.section]))
    return change.kind, _text(where, 160), _marked(change.before, change.after)


def _finding_row(finding: Finding) -> Sequence[str]:
    commit = (finding.commit or "")[:7]
    return commit, _text(finding.rule), _text(finding_place(finding)), _text(finding.message)


def _marked(before: str | None, after: str | None) -> str:
    """One wording, with what went struck out and what came underlined."""
    before, after = (text and without_bold(mask(text)) for text in (before, after))
    if after is None:
        return f"<del>{_text(before or '')}</del>"
    if before is None:
        return _text(after)
    pieces = word_diff(before, after)
    marked = (_piece(kind, text) for kind, text in pieces[:_MOST_PIECES])
    return "".join(marked).replace("</del><ins>", "</del> <ins>") + "…" * bool(
        pieces[_MOST_PIECES:]
    )


def _piece(kind: str, text: str) -> str:
    if len(text) > 2 * _CONTEXT:
        text = f"{text[:_CONTEXT]} … {text[-_CONTEXT:]}"
    escaped = escape_markdown(text)
    return escaped if kind == SAME else f"<{_TAGS[kind]}>{escaped}</{_TAGS[kind]}>"


def _text(text: str, length: int = _LONGEST_TEXT) -> str:
    return escape_markdown(excerpt(text, length))


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _bytes(lines: Sequence[str]) -> int:
    return sum(len(line.encode("utf-8", "replace")) + 1 for line in lines)
