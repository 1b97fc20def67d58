"""What `verify` prints."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from soulkeep.history.record import Record
from soulkeep.history.timeline import Outcome, Timeline, commits_judged, unverifiable_receipts
from soulkeep.history.trust import under_another_policy
from soulkeep.report.findings import Paint, finding_lines, unpainted
from soulkeep.rules.model import Finding, Harm, Remedy
from soulkeep.rules.secret import is_unsearched, way_to_allow_unsearched
from soulkeep.text.safe import count, printable
from soulkeep.workspace.policy import ERROR

_MOST_COMMITS, _MOST_RECEIPTS, _MOST_UNSEARCHED = 30, 5, 10
_OTHER_POLICY = "It was made under another policy, so its hooks may have let it pass.\n"


def way_to_settle(finding: Finding) -> str:
    """A hook's hint says how to change a commit. This one is made, so history must be added to."""
    command = f"soulkeep settle {(finding.commit or '')[:7]}"
    if finding.severity != ERROR:
        return finding.hint
    if mark := finding.fingerprint:
        if is_unsearched(finding):
            return way_to_allow_unsearched(mark)
        return (
            f'Revoke it, then run `soulkeep secrets allow {mark} -m "revoked"`.\n'
            f"If it was never pushed, `soulkeep secrets redact {mark}` shows how to take it out."
        )
    if finding.remedy is Remedy.GET_APPROVAL:
        return (
            "Put the approved text back in a new commit, or have an owner run:\n"
            f"    soulkeep approve {(finding.commit or '')[:7]}"
        )
    if finding.remedy is Remedy.GIVE_A_RECEIPT:
        return (
            "Give the receipt now, or take the claim back:\n"
            f'    {command} -m "WHY" --change "WHAT CHANGED" --run "COMMAND"\n'
            f'    {command} -m "WHY" --retract'
        )
    return f'Repair it in a new commit, or say why it can stand:\n    {command} -m "WHY"'


def with_ways_to_settle(timeline: Timeline, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """As `way_to_settle`, where the findings beside one and the policy that judged it are known."""
    still_open = [outcome.finding for outcome in outcomes if outcome.how is None]
    unapproved = {
        (finding.commit, finding.path): finding
        for finding in still_open
        if finding.remedy is Remedy.GET_APPROVAL and finding.severity == ERROR
    }
    foreign = under_another_policy(timeline, {finding.commit or "" for finding in still_open})

    def way(finding: Finding) -> str:
        if finding.severity != ERROR or finding.harm is Harm.SECRET:
            return way_to_settle(finding)
        lead = _OTHER_POLICY if finding.commit in foreign else ""
        return lead + way_to_settle(unapproved.get((finding.commit, finding.path), finding))

    return [
        outcome._replace(finding=outcome.finding.with_hint(way(outcome.finding)))
        for outcome in outcomes
    ]


def worth_telling(outcomes: Sequence[Outcome]) -> list[Finding]:
    """Open errors, then the last of each warning that commits repeat."""
    still_open = [outcome.finding for outcome in outcomes if outcome.how is None]
    warnings = {
        (finding.rule, finding.path): finding for finding in still_open if finding.severity != ERROR
    }
    return [*(finding for finding in still_open if finding.severity == ERROR), *warnings.values()]


def by_commit(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.commit or "", []).append(finding)
    return groups


def commit_lines(
    record: Record, findings: Sequence[Finding], paint: Paint = unpainted
) -> Iterator[str]:
    yield paint(f"{record.id[:7]} {record.day} {printable(record.subject)}", "strong")
    yield from (f"  {line}".rstrip() for line in finding_lines(findings, paint))


def verification_lines(
    timeline: Timeline, outcomes: Sequence[Outcome], scope: str, paint: Paint, full: bool
) -> Iterator[str]:
    still_open = [outcome.finding for outcome in outcomes if outcome.how is None]
    errors = [finding for finding in still_open if finding.severity == ERROR]
    told = by_commit(still_open if full else worth_telling(outcomes))
    ranked = [commit for commit in reversed(list(timeline.records)) if commit in told]
    ranked.sort(key=lambda commit: all(finding.severity != ERROR for finding in told[commit]))
    shown = ranked[: None if full else _MOST_COMMITS]
    for commit in shown:
        yield from commit_lines(timeline.records[commit], told[commit], paint)
    if rest := len(ranked) - len(shown):
        yield f"… and {count(rest, 'more commit')} with open findings (--all).\n"
    if full:
        for finding, how, by, reason in (outcome for outcome in outcomes if outcome.how):
            what = f"{(finding.commit or '')[:7]} {finding.rule} {finding.path or ''}".rstrip()
            yield paint(printable(f"{what}: {how} {(by or '')[:7]} {reason}".strip()), "dim")
    unverifiable = unverifiable_receipts(timeline)
    for commit, problem in unverifiable[0 if full else -_MOST_RECEIPTS :]:
        yield printable(f"{commit[:7]}: its receipt is unverifiable: {problem}.")
    yield from map(printable, timeline.caveats())
    yield from unsearched_lines(timeline.unsearched.items(), None if full else _MOST_UNSEARCHED)
    totals = [count(len(errors), "open error") if errors else "no open errors"]
    if len(errors) > _MOST_COMMITS:
        common = Counter(finding.rule for finding in errors).most_common()
        totals[0] += " (" + ", ".join(f"{number:,} {rule}" for rule, number in common) + ")"
    if number := len(still_open) - len(errors):
        totals.append(count(number, "warning"))
    if number := len(outcomes) - len(still_open):
        totals.append(f"{number:,} settled")
    if unverifiable:
        totals.append(count(len(unverifiable), "unverifiable receipt"))
    summary = f"Judged {count(commits_judged(timeline), 'commit')}{scope}: {', '.join(totals)}."
    yield paint(summary, "bad" if errors else "good")


def unsearched_lines(files: Collection[tuple[str, str]], most: int | None) -> Iterator[str]:
    """Name each file that was not searched in full for secrets, with the reason."""
    if files:
        yield "Not searched in full for secrets:"
    yield from (printable(f"    {path} {reason}") for path, reason in islice(files, most))
    if most and len(files) > most:
        yield f"    … and {len(files) - most:,} more (--all)"
