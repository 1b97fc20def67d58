"""Measure the detection of standing instructions on labelled statements from real memory files.

    python benchmarks/instructions.py FOLDER_OF_CLONES

The labels hold digests and no text, so the statements are read from clones of the repositories
listed there. The clones may be bare and may have any names.
"""

import argparse
import hashlib
import sys
from collections import Counter, defaultdict
from pathlib import Path

from corpus import LABELS, open_clones, read_table
from soulkeep.errors import SoulkeepError
from soulkeep.history.replay import replay_for_report
from soulkeep.statements.stance.standing import is_standing_instruction
from soulkeep.workspace.roles import MEMORY
from soulkeep.workspace.workspace import Workspace


def digest(statement: str) -> str:
    return hashlib.sha256(statement.encode("utf-8", "replace")).hexdigest()[:12]


def read_statements(folder: Path) -> dict[str, str]:
    statements = {}
    for clone in open_clones(folder):
        timeline = replay_for_report(Workspace(clone.repository), clone.head)
        for record in timeline.records.values():
            for change in record.changes:
                if change.role == MEMORY and change.after:
                    statements[digest(change.after)] = change.after
    return statements


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    try:
        rows = read_table(LABELS / "instructions.tsv", 4, ("instruction", "note"))
        statements = read_statements(parser.parse_args().folder)
    except SoulkeepError as error:
        sys.exit(str(error))
    counts: dict[str, Counter[tuple[bool, bool]]] = defaultdict(Counter)
    for _, name, label, split in rows:
        if name in statements:
            counts[split][label == "instruction", is_standing_instruction(statements[name])] += 1
    if not counts:
        sys.exit("No labelled statement is in these clones.")
    for split, count in counts.items():
        hits = count[True, True]
        print(
            f"{split}: {count.total()} statements, precision {hits}/{hits + count[False, True]}, "
            f"recall {hits}/{hits + count[True, False]}"
        )
    print(f"{sum(row[1] not in statements for row in rows)} labelled statements were not found.")


if __name__ == "__main__":
    main()
