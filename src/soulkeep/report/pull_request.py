"""A branch's review, for a terminal and as a pull request comment."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from soulkeep.history.record import StatementChange
from soulkeep.insight.growth import THEMES, Claim
from soulkeep.insight.pull_request import PullRequest, ScoreChange
from soulkeep.insight.score.model import grade
from soulkeep.report.drift import drift_commits, drift_summary, write_drift
from soulkeep.report.findings import finding_place
from soulkeep.report.log import counted_theme
from soulkeep.report.page import Page, escape_markdown, without_bold
from soulkeep.report.review import (
    setting_sign,
    setting_text,
    worst_first,
    write_change,
    write_findings,
    write_settings,
)
from soulkeep.report.score import write_caveats
from soulkeep.rules.claims import RECEIPT_MISSING
from soulkeep.rules.model import Finding
from soulkeep.rules.receipts.model import HOLDS
from soulkeep.text.safe import count, excerpt
from soulkeep.text.secrets import mask
from soulkeep.text.word_diff import ADDED, REMOVED, SAME, word_diff
from soulkeep.workspace.policy import ERROR


def verdict_text(request: PullRequest) -> str:
    if request.errors:
        return count(len(request.errors), "open error")
    if request.caveats:
        return "not every commit could be judged"
    drifted = count(len(request.drift), "boundary", "boundaries")
    return f"no open errors, but {drifted} drifted" if request.drift else "no open errors"


def span_text(request: PullRequest) -> str:
    return f"{request.base[:10]}..{request.head[:10]}"


def basis_text(request: PullRequest) -> str:
    span = span_text(request)
    settled = sum(outcome.how is not None for outcome in request.outcomes)
    warnings = len(request.outcomes) - settled - len(request.errors)
    also = [count(warnings, "warning")] * bool(warnings) + [f"{settled:,} settled"] * bool(settled)
    basis = f"{count(len(request.records), 'commit')} in {span}, judged by the base's policy"
    return "; ".join([basis, *also]) + "."


def score_text(change: ScoreChange, named: bool) -> str:
    before, after = (
        "none" if count is None else f"{count} ({grade(count)})" for count in change[1:]
    )
    return f"{change.workspace}: " * named + f"{before} → {after}"


def growth_text(request: PullRequest) -> str:
    parts = [counted_theme(name, request.growth[name]) for name in THEMES if request.growth[name]]
    parts += [count(request.daily_logs, "daily log")] * bool(request.daily_logs)
    return ", ".join(parts) or "No statement changes."


def receipt_rows(claim: Claim) -> Iterator[tuple[str, str]]:
    """How each receipt turned out, and its proof or its problem."""
    for receipt in claim.record.receipts:
        if receipt.status == HOLDS:
            yield f"✓ {receipt.grade}", f"{receipt.proof} ({receipt.change})"
        elif not receipt.is_false:
            yield "? unverifiable", receipt.problem
    for finding, how, by, reason in claim.outcomes:
        text = "no receipt" if finding.rule == RECEIPT_MISSING.id else finding.message
        if how:
            yield "settled", f"{text}; settled in {(by or '')[:7]}: {reason}"
        else:
            yield "✗ open", text
    if not claim.outcomes and not any(
        not assessment.is_false for assessment in claim.record.receipts
    ):
        yield "? unchecked", "the policy asks for no receipt"


def write_pull_request(page: Page, request: PullRequest) -> None:
    page.heading(f"Review: {verdict_text(request)}", top=True)
    page.paragraph(basis_text(request), "dim")
    for change in request.scores:
        page.paragraph(f"Integrity {score_text(change, len(request.scores) > 1)}")
    if request.errors:
        page.heading(
            "Open errors", f"`soulkeep verify {span_text(request)}` says how to settle them"
        )
        write_findings(page, request.errors)
    write_drift(page, request.drift, True, full=False)
    if request.policy:
        page.heading("Policy", "in force only after the merge")
        write_settings(page, request.policy, 1)
    by_path: dict[str, list[StatementChange]] = {}
    for each_change in worst_first([*request.changes, *request.instructions]):
        by_path.setdefault(each_change.path, []).append(each_change)
    for path, changes in by_path.items():
        page.heading(path)
        for each_change in changes:
            write_change(page, each_change, 1)
    if disclosures := [(record.id, *pair) for record in request.records for pair in record.reasons]:
        page.heading("Disclosures")
        for commit, path, reason in disclosures:
            page.item(1, commit[:7], f"{path}: {reason}", "dim")
    page.heading("Growth")
    page.paragraph(growth_text(request), indent=1)
    if request.claims:
        page.heading("Receipts")
    for claim in request.claims:
        page.item(1, claim.record.id[:7], claim.record.claim or claim.record.subject, "strong")
        for status, text in receipt_rows(claim):
            page.item(2, status, text, {"✓": "good", "✗": "bad"}.get(status[0], "dim"))
    write_caveats(page, request.caveats)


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
    changed_first = sorted(request.scores, key=lambda change: change.before == change.after)
    scores = "; ".join(score_text(change, named) for change in changed_first)
    lines += [f"**Integrity score:** {_text(scores, 1000)}", ""]
    lines += [f"**Growth:** {escape_markdown(growth_text(request))}", ""]
    if request.errors:
        lines += [f"`soulkeep verify {span_text(request)}` says how to settle each error.", ""]
    for caveat in request.caveats:
        lines += [f"**Not seen:** {_text(caveat)}", ""]
    if not any(change.boundary for change in request.changes):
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
    boundaries = worst_first([change for change in request.changes if change.boundary])
    yield _changes("Boundary changes", boundaries)
    drift = (
        (
            drift_summary(drift),
            _text(drift.path),
            _marked(drift.before, drift.after),
            drift_commits(drift),
        )
        for drift in request.drift
    )
    yield _Table("Slow drift", ("Change", "File", "Wording", "Commits"), len(request.drift), drift)
    settings = (
        (_text(setting_sign(setting)), _text(setting_text(setting))) for setting in request.policy
    )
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
    others = [change for change in request.changes if not change.boundary]
    yield _changes("Other changes to identity", others)._replace(folded=True)
    warnings = [
        finding for finding, how, *_ in request.outcomes if not how and finding.severity != ERROR
    ]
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
