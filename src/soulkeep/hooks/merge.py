"""One run of the git merge driver. It imports only the standard library, like the hooks."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from soulkeep.errors import SoulkeepError
from soulkeep.files import write_atomically
from soulkeep.git.diff import MARKERS_WRITTEN, merge_with_markers
from soulkeep.git.repository import Repository
from soulkeep.statements.merge.model import Conflict, decode_sides
from soulkeep.text.safe import excerpt, printable
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.merge import merge_file
from soulkeep.workspace.policy_store import PolicyStore

_SHOWN = 5
# A base that shares nothing with either side makes a conflict of every difference.
_UNRELATED = b"\x01\n"


def main() -> NoReturn:
    """Merge the files that git names on the command line, and exit."""
    try:
        clean = run_driver(Repository(), *sys.argv[1:])
    except (SoulkeepError, OSError) as error:
        sys.exit(f"soulkeep: git merges this file instead: {printable(str(error))}")
    except Exception as error:
        from soulkeep.workspace.crash_log import log_crash

        problem = log_crash(error, ["soulkeep", "merge-driver", *sys.argv[1:]])
        sys.exit(f"soulkeep: git merges this file instead: internal error: {problem}")
    sys.exit(0 if clean else MARKERS_WRITTEN)


def run_driver(repository: Repository, base: str, ours: str, theirs: str, path: str) -> bool:
    """Merge three files into the file `ours`. Returns False if there are conflicts to resolve."""
    old, mine, other = (Path(name).read_bytes() for name in (base, ours, theirs))
    role = _role(repository, path)
    merged = merge_file(role, old, mine, other, path=path)
    if not merged:
        data, clean = _by_lines(repository, old, mine, other)
    elif all(conflict.both_kept for conflict in merged.conflicts):
        data, clean = merged.data, True
        _tell(path, merged.conflicts)
    else:
        data, clean = _by_lines(repository, old, mine, other)
        if clean:
            # The two edits are to one statement, but lines apart.
            opposite = merge_file(role, old, other, mine, path=path) or merged._replace(data=other)
            data, clean = _by_lines(repository, None, merged.data, opposite.data)[0], False
    write_atomically(os.path.abspath(ours), data)
    return clean


def _role(repository: Repository, path: str) -> str | None:
    tree = repository.tree_of(repository.head())
    policy = PolicyStore(repository, on_disk=True).in_tree(tree)
    place = Layout.of_tree(policy, repository.objects, tree).place(path)
    return place.role if place else None


def _by_lines(
    repository: Repository, base: bytes | None, ours: bytes, theirs: bytes
) -> tuple[bytes, bool]:
    sides = [_UNRELATED if base is None else base, ours, theirs]
    if result := merge_with_markers(repository, *sides):
        return result
    # git takes UTF-16 for binary, and would leave no sign of their side.
    try:
        texts, form = decode_sides(base or b"", ours, theirs)
        plain = [text.encode() for text in texts]
        if base is None:
            plain[0] = _UNRELATED
        if result := merge_with_markers(repository, *plain):
            return form.encode(result[0].decode()), result[1]
    except UnicodeError:
        pass
    return ours, False


def _tell(path: str, conflicts: list[Conflict]) -> None:
    for conflict in conflicts[:_SHOWN]:
        texts = [excerpt(text, 100) for text in (conflict.kept, conflict.other) if text]
        what = "both versions" if len(texts) > 1 else "an edit to what the other side deleted"
        line = f"soulkeep: {path}: kept {what}: {' | '.join(texts)}"
        print(printable(line), file=sys.stderr)
    if len(conflicts) > _SHOWN:
        print(f"soulkeep: and {len(conflicts) - _SHOWN} more", file=sys.stderr)
