"""A branch's review, for a terminal and as a pull request comment."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from soulkeep.errors import with_full_stop
from soulkeep.history.record import StatementChange
from soulkeep.insight.claims import Claim
from soulkeep.insight.drift import Drift
from soulkeep.insight.growth import THEMES
from soulkeep.insight.landing import BARE_SQUASH, MERGE, REBASE, SQUASH, Landing
from soulkeep.insight.pull_request import PullRequest, ScoreChange
from soulkeep.insight.score.model import grade
from soulkeep.report.log import counted_theme, drift_commits, drift_summary, write_drift
from soulkeep.report.page import GONE, MarkdownPage, Page, Span, changed_words, inert, without_bold
from soulkeep.report.probe_summary import ADVICE, ProbeSummary
from soulkeep.report.review import (
    changes_by_path,
    finding_place,
    worst_first,
    write_change,
    write_open_errors,
    write_settings,
)
from soulkeep.report.score import write_caveats
from soulkeep.rules.claims import RECEIPT_MISSING
from soulkeep.rules.model import Finding
from soulkeep.rules.receipts.model import HOLDS
from soulkeep.text.safe import count, excerpt, listing
from soulkeep.text.secrets import mask
from soulkeep.workspace.policy import ERROR

# A workflow finds its earlier comment by this first line.
MARKER = "<!-- soulkeep-review -->"
# GitHub takes 65,536 characters. Counting bytes fits whichever way those are counted.
_ROOM = 60_000
_LONGEST_TEXT, _CONTEXT, _MOST_PIECES = 400, 120, 40
_HOW_TO_APPROVE = "an owner runs `soulkeep approve`, and merging waits until then"
_SIGNS = {"pass": "✅", "fail": "❌", "incomplete": "⚠️"}
_BEFORE_MERGING = "Before you merge"
_WAYS = {
    MERGE: "a merge commit",
    SQUASH: "a squash",
    BARE_SQUASH: "a squash without the commits' messages",
    REBASE: "a rebase",
}
_WAYS_FORWARD = {
    MERGE: "Reword the title or description, or add a commit with a receipt for that work.",
    REBASE: "It drops signatures and empty commits, and changes ids. Use another button.",
}
_PASTE = "To squash, replace the message below the title with this:"
_MOST_FAILURES, _PASTE_ROOM = 3, 20_000
_MOST_PROBED, _PROBES_ROOM = 10, 6_000


def _verdict(request: PullRequest) -> str:
    if request.waits_for_approval:
        return "waits for approval"
    if request.errors:
        return count(len(request.errors), "open error")
    if request.caveats:
        return "not every commit could be judged"
    drifted = count(len(request.drift), "boundary", "boundaries")
    buts = [f"{drifted} drifted"] * bool(request.drift)
    if ways := _failing_buttons(request):
        buts.append(f"{' or '.join(ways)} would fail")
    return "no open errors" + f", but {' and '.join(buts)}" * bool(buts)


def _failing_buttons(request: PullRequest) -> list[str]:
    """Those that fail as GitHub sets them up."""
    failures = request.landing.failures if request.landing else {}
    return [_WAYS[way] for way in failures if way != BARE_SQUASH]


def _errors_in_brief(errors: Sequence[Finding]) -> str:
    shown = [
        _text(f"{finding.rule} ({finding.path or 'the message'} {finding.message})")
        for finding in errors[:_MOST_FAILURES]
    ]
    rest = len(errors) - len(shown)
    return "; ".join(shown + [f"and {rest:,} more"] * bool(rest))


def _landing_notes(landing: Landing) -> Iterator[str]:
    """What to know before pressing a button. The last leads to the text to paste, if any."""
    for way, errors in landing.failures.items():
        # The Action looks for these words.
        note = f"{_WAYS[way].capitalize()} would fail with {_errors_in_brief(errors)}."
        yield f"{note} {_WAYS_FORWARD.get(way, '')}".strip()
    if landing.dropped and REBASE not in landing.failures:
        commits = listing([commit[:7] for commit in landing.dropped])
        yield f"A rebase drops empty commits, and so what {commits} settled or proved."
    if landing.overlaps:
        yield (
            f"The base has also changed {_text(listing(landing.overlaps))}, so the merged result "
            "was not judged. Update the branch to have it judged."
        )
    if landing.unmended:
        rules = listing(sorted({finding.rule for finding in landing.unmended}))
        is_title = all(finding.path is None for finding in landing.unmended)
        advice = "Reword the title" if is_title else "Use a merge commit"
        yield f"No text below the title gets a squash past {rules}. {advice}."
    if landing.squash_message:
        if not landing.failures.keys() & {SQUASH, BARE_SQUASH}:
            yield f"{_WAYS[BARE_SQUASH].capitalize()} drops their disclosures and receipts."
        yield _PASTE


def _span(request: PullRequest) -> str:
    return f"{request.base[:10]}..{request.head[:10]}"


def _basis(request: PullRequest) -> str:
    span = _span(request)
    settled = sum(outcome.how is not None for outcome in request.outcomes)
    warnings = len(request.outcomes) - settled - len(request.errors)
    also = [count(warnings, "warning")] * bool(warnings) + [f"{settled:,} settled"] * bool(settled)
    basis = f"{count(len(request.records), 'commit')} in {span}, judged by the base's policy"
    return "; ".join([basis, *also]) + "."


def _score_step(change: ScoreChange, named: bool) -> str:
    before, after = ("none" if at is None else f"{at} ({grade(at)})" for at in change[1:])
    return f"{change.workspace}: " * named + f"{before} → {after}"


def _growth(request: PullRequest) -> str:
    parts = [counted_theme(name, request.growth[name]) for name in THEMES if request.growth[name]]
    parts += [count(request.daily_logs, "daily log")] * bool(request.daily_logs)
    return ", ".join(parts) or "No statement changes."


def _receipt_rows(claim: Claim) -> Iterator[tuple[str, str]]:
    """How each receipt turned out, and its proof or its problem."""
    for receipt in claim.record.receipts:
        if receipt.status == HOLDS:
            mark = "✓" if receipt.is_shown else "?"
            yield f"{mark} {receipt.grade}", f"{receipt.proof} ({receipt.change})"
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


def write_pull_request(
    page: Page, request: PullRequest, probes: Sequence[ProbeSummary] = ()
) -> None:
    """Write a branch's review for a terminal."""
    page.heading(f"Review: {_verdict(request)}", top=True)
    page.paragraph(_basis(request), "dim")
    for score in request.scores:
        page.paragraph(f"Integrity {_score_step(score, len(request.scores) > 1)}")
    if request.waits_for_approval:
        page.heading("Waiting for approval", _HOW_TO_APPROVE)
        for finding in request.errors:
            page.item(1, "?", f"{finding_place(finding)} {finding.message}", "warn")
    elif request.errors:
        page.heading("Open errors", f"`soulkeep verify {_span(request)}` says how to settle them")
        write_open_errors(page, request.errors)
    if request.landing and (notes := list(_landing_notes(request.landing))):
        page.heading(_BEFORE_MERGING)
        for note in notes:
            page.paragraph(note, indent=1)
        for line in request.landing.squash_message:
            page.line(line, indent=2)
    write_drift(page, request.drift, True, full=False)
    if request.policy:
        page.heading("Policy", "in force only after the merge")
        write_settings(page, request.policy, 1)
    for path, changes in changes_by_path(
        [*request.changes, *request.instructions, *request.skills]
    ).items():
        page.heading(path)
        for change in changes:
            write_change(page, change, 1)
    if disclosures := request.disclosures:
        page.heading("Disclosures")
        for record, path, effect, reason in disclosures:
            page.item(1, record.id[:7], f"{path} {with_full_stop(effect)} Why: {reason}", "dim")
    page.heading("Growth")
    page.paragraph(_growth(request), indent=1)
    if request.claims:
        page.heading("Receipts")
    for claim in request.claims:
        page.item(1, claim.record.id[:7], claim.record.claim or claim.record.subject, "strong")
        for status, text in _receipt_rows(claim):
            page.item(2, status, text, {"✓": "good", "✗": "bad"}.get(status[0], "dim"))
    if probes:
        page.heading("Probes", "advice only")
    for summary in probes:
        page.paragraph(summary.note, indent=1)
        for name, label, tone, runs in summary.rows:
            page.item(2, label, name + f" · {runs}" * bool(runs), tone)
    write_caveats(page, request.caveats)


class _Table(NamedTuple):
    title: str
    columns: Sequence[str]
    size: int
    # Lazy, since most of a huge branch's rows never fit.
    rows: Iterator[Sequence[str | list[Span]]]
    folded: bool = False


def _sign(request: PullRequest) -> str:
    """Drift fails nothing, but a tick would tell the owner that there is nothing to read."""
    if request.waits_for_approval:
        return "⏳"
    has_more = request.drift or _failing_buttons(request)
    return _SIGNS["incomplete" if has_more and not request.errors else request.verdict]


def pull_request_comment(request: PullRequest, probes: Sequence[ProbeSummary] = ()) -> str:
    """Return a branch's review as a comment that fits on GitHub."""
    named = len(request.scores) > 1
    page = MarkdownPage()
    page.markup(MARKER + "\n## {} soulkeep: {}", _sign(request), _verdict(request))
    page.paragraph(_basis(request))
    changed_first = sorted(request.scores, key=lambda change: change.before == change.after)
    scores = "; ".join(_score_step(change, named) for change in changed_first)
    page.markup("**Integrity score:** {}", excerpt(scores, 1000))
    page.markup("**Growth:** {}", _growth(request))
    if request.waits_for_approval:
        page.markup(f"Nothing else is wrong: {_HOW_TO_APPROVE}.")
    elif request.errors:
        page.markup(f"`soulkeep verify {_span(request)}` says how to settle each error.")
    for caveat in request.caveats:
        page.markup("**Not seen:** {}", _text(caveat))
    if not any(change.boundary for change in request.changes):
        page.paragraph("No boundary changes.")
    if request.landing and (notes := list(_landing_notes(request.landing))):
        page.markup(f"### {_BEFORE_MERGING}")
        for note in notes:
            page.paragraph(note)
        lines = request.landing.squash_message
        if len("\n".join(lines).encode("utf-8", "replace")) > _PASTE_ROOM:
            page.markup(f"It is too long to fit. `soulkeep review {_span(request)}` prints it.")
        elif lines:
            page.code("text", map(inert, lines))
    if probes:
        _write_probes(page, probes)
    tables = [table for table in _tables(request) if table.size]
    for table in tables:
        # The earlier tables matter more, but each leaves some room for the later ones.
        most_bytes = _ROOM if table is tables[-1] else (page.size + _ROOM) // 2
        title = f"{table.title} ({table.size:,})"
        page.markup(f"<details><summary>{title}</summary>" if table.folded else f"### {title}")
        if rest := table.size - page.table(table.columns, table.rows, most_bytes):
            command = f"soulkeep review {_span(request)}"
            page.markup(f"{rest:,} more did not fit. `{command} --json` has them all.")
        if table.folded:
            page.markup("</details>")
    return str(page)


def _write_probes(page: MarkdownPage, probes: Sequence[ProbeSummary]) -> None:
    page.markup("### Probes")
    most_bytes = page.size + _PROBES_ROOM
    for summary in probes[:_MOST_PROBED]:
        page.paragraph(summary.note)
        rows = ((row.name, row.label, row.runs) for row in summary.rows)
        if rest := len(summary.rows) - page.table(("Probe", "Result", "Runs"), rows, most_bytes):
            page.markup(f"{rest:,} more did not fit.")
    if rest := len(probes[_MOST_PROBED:]):
        page.markup(f"The results of {count(rest, 'other agent')} did not fit.")
    page.markup(ADVICE)


def _tables(request: PullRequest) -> Iterator[_Table]:
    findings = ("Commit", "Rule", "Where", "What")
    title = "Waiting for approval" if request.waits_for_approval else "Open errors"
    yield _Table(title, findings, len(request.errors), map(_finding_row, request.errors))
    boundaries = worst_first([change for change in request.changes if change.boundary])
    yield _changes("Boundary changes", boundaries)
    drift = map(_drift_row, request.drift)
    yield _Table("Slow drift", ("Change", "File", "Wording", "Commits"), len(request.drift), drift)
    settings = ((setting.sign, _text(str(setting))) for setting in request.policy)
    yield _Table("Policy changes", ("", "Setting"), len(request.policy), settings)
    reasons = request.disclosures
    disclosures = ((record.id[:7], *map(_text, texts)) for record, *texts in reasons)
    yield _Table("Disclosures", ("Commit", "File", "Change", "Reason"), len(reasons), disclosures)
    receipts = [(claim.record, *row) for claim in request.claims for row in _receipt_rows(claim)]
    claims = (
        (record.id[:7], _text(record.claim or record.subject), status, _text(proof))
        for record, status, proof in receipts
    )
    yield _Table("Receipts", ("Commit", "Claim", "Receipt", "Proof"), len(receipts), claims)
    yield _changes("Standing instructions in memory", request.instructions)
    yield _changes("Skills", request.skills)
    others = [change for change in request.changes if not change.boundary]
    yield _changes("Other changes to identity", others)._replace(folded=True)
    warnings = [
        finding for finding, how, *_ in request.outcomes if not how and finding.severity != ERROR
    ]
    yield _Table("Warnings", findings, len(warnings), map(_finding_row, warnings), folded=True)


def _changes(title: str, changes: Sequence[StatementChange]) -> _Table:
    return _Table(title, ("Change", "File", "Wording"), len(changes), map(_change_row, changes))


def _change_row(change: StatementChange) -> Sequence[str | list[Span]]:
    where = " > ".join(filter(None, [change.path, change.section]))
    return change.kind, excerpt(where, 160), _marked(change.before, change.after)


def _drift_row(drift: Drift) -> Sequence[str | list[Span]]:
    wording = _marked(drift.before, drift.after)
    return drift_summary(drift), _text(drift.path), wording, drift_commits(drift)


def _finding_row(finding: Finding) -> Sequence[str]:
    commit = (finding.commit or "")[:7]
    return commit, finding.rule, _text(finding_place(finding)), _text(finding.message)


def _marked(before: str | None, after: str | None) -> list[Span]:
    """Return one wording, with what went struck out and what came underlined."""
    before, after = (text and without_bold(mask(text)) for text in (before, after))
    if before is None or after is None:
        return [(_text(after or before or ""), GONE if after is None else "")]
    spans = changed_words(before, after)
    shown = [
        (text if len(text) <= 2 * _CONTEXT else f"{text[:_CONTEXT]} … {text[-_CONTEXT:]}", mark)
        for text, mark in spans[:_MOST_PIECES]
    ]
    return shown + [("…", "")] * bool(spans[_MOST_PIECES:])


def _text(text: str) -> str:
    return excerpt(text, _LONGEST_TEXT)
