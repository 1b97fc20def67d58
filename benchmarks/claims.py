"""The claim detector on labelled commit messages, for evaluate.py."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from corpus import Clone, Row, locate, ratio, read_lines, read_table, report_absent, shown
from soulkeep.text.claims import find_claim

TUNED_ON = "# tuned on:"


class Labels(NamedTuple):
    rows: list[Row]
    # Samples whose errors were fixed, so that today's figures for them are too high.
    tuned_on: set[str]


def read_labels(path: Path) -> Labels:
    table = read_table(path, len(Row._fields), ("claim", "not", "ambiguous"))
    notes = [line.removeprefix(TUNED_ON) for line in read_lines(path) if line.startswith(TUNED_ON)]
    tuned_on = {sample.strip() for note in notes for sample in note.split(",")}
    return Labels([Row(*cells) for cells in table], tuned_on)


def report_claims(clones: list[Clone], labels: Labels, list_errors: bool) -> None:
    print("Labelled claims")
    verdicts = {
        row: find_claim(clone.repository.objects.commit(commit).message) is not None
        for row, clone, commit in locate(clones, labels.rows)
    }
    samples: defaultdict[str, Counter[tuple[str, bool]]] = defaultdict(Counter)
    for row, flagged in verdicts.items():
        samples[row.detail][row.label, flagged] += 1
    for tuned, title in ((False, "Never tuned on"), (True, "Tuned on, so too high for new text")):
        if names := sorted(name for name in samples if (name in labels.tuned_on) == tuned):
            print(f"  {title}")
        for name in names:
            print(f"    {shown(name)}: {_summary(samples[name])}")
    for row, flagged in verdicts.items():
        if list_errors and row.label == ("not" if flagged else "claim"):
            mistake = "False alarm" if flagged else "Missed"
            print(f"  {mistake}:", shown(f"{row.repository} {row.commit} ({row.detail})"))
    report_absent(labels.rows, verdicts)


def _summary(counts: Counter[tuple[str, bool]]) -> str:
    found, missed = counts["claim", True], counts["claim", False]
    ambiguous = counts["ambiguous", True] + counts["ambiguous", False]
    return (
        f"{counts.total()} messages, "
        f"precision {ratio(found, found + counts['not', True])}, "
        f"recall {ratio(found, found + missed)}, "
        f"ambiguous flagged {counts['ambiguous', True]}/{ambiguous}"
    )
