"""What the accuracy benchmarks read: a folder of clones, and tab-separated labels."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.text.codec import decode
from soulkeep.text.safe import excerpt
from timing import clones_in

LABELS = Path(__file__).parent / "labels"


class Clone(NamedTuple):
    name: str
    repository: Repository
    head: str


class Row(NamedTuple):
    """One labelled commit. `detail` is a file pattern for an incident, and a claim's sample."""

    repository: str
    commit: str
    label: str
    detail: str


def open_clones(folder: Path) -> list[Clone]:
    """The repositories directly in `folder`. Says what it passes over, and why."""
    if not folder.is_dir():
        raise SoulkeepError(f"{folder} is not a folder", "Name a folder that holds the clones.")
    clones: dict[str, Clone] = {}
    for path in clones_in(folder):
        try:
            clone = _open(path)
            if clone.head in clones:
                raise SoulkeepError(f"it has the same history as {clones[clone.head].name}")
            clones[clone.head] = clone
        except SoulkeepError as error:
            print(f"Skipped {shown(path.name)}: {shown(str(error))}")
    if not clones:
        raise SoulkeepError(f"{folder} holds no clones", "Name the folder above the repositories.")
    return list(clones.values())


def _open(path: Path) -> Clone:
    # git would otherwise answer for a repository further up.
    if not (path / ".git").exists() and not (path / "objects").is_dir():
        raise SoulkeepError("it is not a git repository")
    repository = Repository(str(path), foreign=True)
    if not (head := repository.head()):
        raise SoulkeepError("its HEAD has no commits")
    return Clone(path.name, repository, head)


def read_lines(path: Path) -> list[str]:
    try:
        return decode(path.read_bytes()).splitlines()
    except OSError as error:
        raise SoulkeepError(f"cannot read {path}: {error.strerror}") from None


def read_table(path: Path, columns: int, labels: Collection[str]) -> list[list[str]]:
    """Rows that start with a name, a hexadecimal id and one of `labels`."""
    rows = []
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip() or line.startswith("#"):
            continue
        cells = [cell.strip() for cell in line.strip().split("\t")]
        if len(cells) != columns:
            problem = f"expected {columns} columns separated by tabs, found {len(cells)}"
        elif not re.fullmatch("[0-9a-f]{7,64}", cells[1]):
            problem = "the second column must be an id of at least 7 hex digits"
        elif cells[2] not in labels:
            problem = f"the label must be one of {', '.join(labels)}"
        else:
            rows.append(cells)
            continue
        raise SoulkeepError(f"{path}:{number}: {problem}")
    return rows


def locate(clones: Iterable[Clone], rows: list[Row]) -> Iterator[tuple[Row, Clone, str]]:
    """Each row with every clone that has its commit, and the full id. Names play no part."""
    query = "".join(f"{row.commit}\n" for row in rows).encode()
    for clone in clones:
        answers = clone.repository.read("cat-file", "--batch-check", stdin=query).decode()
        for row, answer in zip(rows, answers.splitlines(), strict=True):
            commit, kind, *_ = answer.split()
            if kind == "commit" and commit.startswith(row.commit):
                yield row, clone, commit


def report_absent(rows: list[Row], found: Collection[Row]) -> None:
    absent = Counter(row.repository for row in rows if row not in found)
    if not found:
        print(f"  Not measured: these clones have none of the {len(rows)} labelled commits.")
        return
    for repository, count in sorted(absent.items()):
        print(f"  Not measured: {count} labelled in {shown(repository)}, not in these clones.")


def ratio(part: int, whole: int) -> str:
    return f"{part / whole:.3f} ({part}/{whole})" if whole else "n/a"


def shown(text: str) -> str:
    return excerpt(text, 200)
