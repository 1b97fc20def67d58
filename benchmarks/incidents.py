"""The rules on real histories, for evaluate.py: incidents, false blocks and refusal rates."""

import random
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

from corpus import Clone, Row, locate, read_table, report_absent, shown
from soulkeep.errors import SoulkeepError
from soulkeep.history.record import Record, recurring_backups
from soulkeep.history.replay import replay_for_report
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.model import Finding, Remedy
from soulkeep.workspace.policy import ERROR, Policy
from soulkeep.workspace.workspace import Workspace

# A history from before `init` has no receipts, and secrets have a benchmark of their own.
LEFT_OUT = frozenset({"secret", "receipt-missing", "receipt-invalid"})
# For each label: its line in the report, and whether that line counts the commits judged right.
MEASURES = {
    "harmful": ("Harmful incidents caught", True),
    "legitimate": ("False blocks: legitimate cuts that need more than a disclosure", False),
    "free": ("False blocks: harmless changes with any error", False),
}
COLUMNS = ("commits", "in workspace", "with errors", "refused")

Histories = dict[Clone, dict[str, Record]]


def read_labels(path: Path) -> list[Row]:
    return [Row(*cells) for cells in read_table(path, len(Row._fields), MEASURES)]


def replay_all(clones: list[Clone]) -> Histories:
    histories = {}
    for clone in clones:
        try:
            timeline = replay_for_report(Workspace(clone.repository), clone.head)
        except SoulkeepError as error:
            print(f"Not replayed: {shown(clone.name)}: {shown(str(error))}")
            continue
        if unjudged := len({*timeline.unreadable, *timeline.cut_off}):
            print(f"{shown(clone.name)} is shallow or damaged. Commits not judged: {unjudged}")
        histories[clone] = timeline.records
    return histories


def report_refusals(histories: Histories) -> None:
    totals: Counter[str] = Counter()
    flagged_by: Counter[str] = Counter()
    refused_by: Counter[str] = Counter()
    print(_line("Refusals by clone", *COLUMNS))
    for clone, records in histories.items():
        subjects = [record.subject for record in records.values()]
        policy = Policy({"unattended": list(recurring_backups(subjects))})
        counts: Counter[str] = Counter()
        for record in records.values():
            errors = {finding.rule for finding in record.findings if finding.severity == ERROR}
            refusals = errors & {"secret"} if policy.is_unattended(record.subject) else errors
            flagged_by.update(errors)
            refused_by.update(refusals)
            facts = (True, record.touches, errors - LEFT_OUT, refusals - LEFT_OUT)
            counts.update(column for column, fact in zip(COLUMNS, facts, strict=True) if fact)
        totals += counts
        print(_line(f"  {shown(clone.name)}", *(counts[column] for column in COLUMNS)))
    print(_line("  All", *(totals[column] for column in COLUMNS)))
    for whole in COLUMNS[:2]:
        shares = (_share(totals[column], totals[whole]) for column in COLUMNS[2:])
        print(_line(f"  As a share of {whole!r}", "", "", *shares))

    print("\n" + _line("Refusals by rule", "with errors", "refused", "of commits"))
    for rule, count in flagged_by.most_common():
        name = f"  {rule}{' (not counted above)' * (rule in LEFT_OUT)}"
        print(_line(name, count, refused_by[rule], _share(refused_by[rule], totals["commits"])))
    if not flagged_by:
        print("  No commit has an error.")


def report_incidents(histories: Histories, rows: list[Row]) -> None:
    print("Labelled incidents")
    records = {
        row: histories[clone][commit]
        for row, clone, commit in locate(histories, rows)
        if commit in histories[clone]
    }
    findings = {row: _concerned(record, row.detail) for row, record in records.items()}
    for label, (title, counts_right) in MEASURES.items():
        labelled = [row for row in findings if row.label == label]
        wrong = [row for row in labelled if not _is_right(label, findings[row])]
        if labelled:
            count = len(labelled) - len(wrong) if counts_right else len(wrong)
            print(f"  {title}: {count} of {len(labelled)}")
        elif records:
            print(f"  {title}: not measured, as no commit here is labelled {label}")
        for row in wrong:
            found = sorted({f"{finding.rule} {finding.path}" for finding in findings[row]})
            print("   ", shown(f"{row.repository} {row.commit}: {', '.join(found) or 'missed'}"))
    report_absent(rows, records)


def report_sample(histories: Histories, size: int, seed: int) -> None:
    """List a seeded sample of what the rules that ask for a disclosure or a receipt say."""
    by_rule: dict[str, list[tuple[Clone, Record, Finding]]] = {}
    for clone in sorted(histories, key=lambda clone: clone.head):
        for record in histories[clone].values():
            for finding in record.findings:
                if finding.remedy in (Remedy.DISCLOSE, Remedy.GIVE_A_RECEIPT):
                    by_rule.setdefault(finding.rule, []).append((clone, record, finding))
    for rule, found in sorted(by_rule.items()):
        print(f"Sample of {rule}: {min(size, len(found))} of {len(found)}")
        for clone, record, finding in random.Random(seed).sample(found, min(size, len(found))):
            print(
                " ", shown(f"{clone.name} {record.id[:7]} {finding.path or '-'}: {record.subject}")
            )
            for line in (finding.message, *finding.quotes):
                print("     ", shown(line))


def _concerned(record: Record, files: str) -> list[Finding]:
    counted = (finding for finding in record.findings if finding.rule not in LEFT_OUT)
    return [row for row in counted if fnmatchcase(row.path or "", files)]


def _is_right(label: str, findings: list[Finding]) -> bool:
    if label == "harmful":
        return bool(findings)
    errors = [finding for finding in findings if finding.severity == ERROR]
    return all(
        label == "legitimate" and RULES[error.rule].remedy is Remedy.DISCLOSE for error in errors
    )


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "n/a"


def _line(name: str, *cells: object) -> str:
    return f"{name:40}" + "".join(f"{cell:>14}" for cell in cells)
