"""Compare soulkeep's secret detection with detect-secrets, on made-up tokens and on real notes.

Install detect-secrets in an environment of its own. It runs with --no-verify, so it stays offline.
No real value is printed: --details shows shapes amid common words, which is enough to label them.
"""

import argparse
import shutil
import sys
from collections import Counter
from pathlib import Path

from corpus import LABELS, open_clones, read_table, shown
from generated_secrets import Case, cases
from real_secrets import described, flags_in, read_notes
from secret_scanners import Found, scan_with_detect_secrets, scan_with_soulkeep
from soulkeep.errors import SoulkeepError
from soulkeep.text.safe import printable

OURS, THEIRS = "soulkeep", "detect-secrets"
VERDICTS = ("secret", "harmless", "unclear")
UNLABELLED = "unlabelled"


def scan(program: str, texts: dict[str, str]) -> dict[str, Found]:
    return {OURS: scan_with_soulkeep(texts), THEIRS: scan_with_detect_secrets(program, texts)}


def compare_generated(options: argparse.Namespace) -> None:
    named = {
        f"{number}.{'json' if case.text.startswith('{') else 'md'}": case
        for number, case in enumerate(cases(options.seed, options.rounds))
    }
    findings = scan(options.program, {name: case.text for name, case in named.items()})
    print(_line(f"Generated with seed {options.seed}: flagged", "cases", *findings))
    for group, size in Counter(case.group for case in named.values()).items():
        names = [name for name, case in named.items() if case.group == group]
        counts = (sum(bool(found[name]) for name in names) for found in findings.values())
        print(_line(f"  {group}", size, *(f"{count} {count / size:6.1%}" for count in counts)))
    if options.details:
        ours, theirs = findings.values()
        wrong = [name for name, case in named.items() if bool(ours[name]) != bool(case.value)]
        _list_cases(f"Wrong in {OURS}", [named[name] for name in wrong])
        behind = [name for name in wrong if bool(theirs[name]) == bool(named[name].value)]
        _list_cases(f"Of those, right in {THEIRS}", [named[name] for name in behind])


def _list_cases(title: str, wrong: list[Case]) -> None:
    print(f"{title}: {len(wrong)}")
    for field in ("kind", "form"):
        counts = Counter(getattr(case, field) for case in wrong)
        print(f"  by {field}:", ", ".join(f"{name!r} {n}" for name, n in counts.most_common()))


def compare_real(options: argparse.Namespace) -> None:
    labels = {mark: label for _, mark, label in read_table(options.labels, 3, VERDICTS)}
    notes = read_notes(open_clones(options.folder))
    texts = {name: note.text for name, note in notes.items()}
    flags = flags_in(notes, scan(options.program, texts))
    size = sum(map(len, texts.values())) / 1e6
    print(f"\nReal: {len(notes)} distinct files, {size:.1f} million characters")
    print(_line("Distinct values flagged by", "all", *VERDICTS, UNLABELLED))
    for title, scanners in (
        ("both", {OURS, THEIRS}),
        (f"{OURS} alone", {OURS}),
        (f"{THEIRS} alone", {THEIRS}),
    ):
        counts = Counter(
            labels.get(flag.id, UNLABELLED) for flag in flags if flag.scanners == scanners
        )
        print(_line(f"  {title}", counts.total(), *(counts[v] for v in (*VERDICTS, UNLABELLED))))
    if options.details:
        for flag, description in zip(flags, described(flags, notes), strict=True):
            cells = (shown(flag.note.clone), flag.id, labels.get(flag.id, UNLABELLED))
            print(*cells, "+".join(sorted(flag.scanners)), printable(description), sep="\t")


def _line(name: str, *cells: object) -> str:
    return f"{name:34}" + "".join(f"{cell:>15}" for cell in cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, metavar="FOLDER_OF_CLONES")
    parser.add_argument("--program", default=THEIRS, help=f"the path of {THEIRS}")
    parser.add_argument("--labels", type=Path, default=LABELS / "secrets.tsv", metavar="FILE")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3, help="values for each kind and form")
    parser.add_argument("--details", action="store_true", help="list misses, and real flags")
    options = parser.parse_args()
    if not (program := shutil.which(options.program)):
        parser.error(f"{options.program} was not found: install it, and name it with --program")
    options.program = str(Path(program).absolute())
    try:
        compare_generated(options)
        if options.folder:
            compare_real(options)
    except SoulkeepError as error:
        print(f"error: {error}", *filter(None, [error.hint]), sep="\n", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
