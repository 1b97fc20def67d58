"""The files that an `apply_patch` text changes."""

import os

from soulkeep.harness.runtime.call import Write

_ADD, _UPDATE, _DELETE, _MOVE = "*** Add File", "*** Update File", "*** Delete File", "*** Move to"


def writes_in_patch(patch: str, cwd: str) -> list[Write]:
    """List the writes that applying the patch in `cwd` would make."""
    files: list[tuple[str, str, list[str]]] = []
    for line in patch.replace("\r\n", "\n").split("\n"):
        # Within an update, a line that starts with a space is context, whatever it says.
        is_context = line.startswith(" ") and files and files[-1][0] in (_UPDATE, _MOVE)
        kind, _, name = line.strip().partition(": ")
        if kind in (_ADD, _UPDATE, _DELETE, _MOVE) and not is_context:
            files.append((kind, os.path.join(cwd, name.strip()), []))
        elif files and not line.startswith("***"):
            files[-1][2].append(line)
    writes: list[Write] = []
    for kind, location, lines in files:
        if kind == _ADD:
            writes.append(Write(location, "".join(f"{line[1:]}\n" for line in lines if line)))
        elif kind == _UPDATE:
            writes.append(Write(location, swaps=_swaps(lines)))
        elif kind == _DELETE:
            writes.append(Write(location, removes=True))
        elif writes:
            writes[-1].removes = True
            writes.append(Write(location))
    return writes


def _swaps(lines: list[str]) -> list[tuple[str, str, bool]]:
    hunks: list[list[str]] = [[]]
    for line in "\n".join(lines).rstrip("\n").split("\n"):
        if line.startswith("@@"):
            hunks.append([])
        else:
            hunks[-1].append(line)

    def side(hunk: list[str], skipped: str) -> str:
        return "".join(f"{line[1:]}\n" for line in hunk if not line.startswith(skipped))

    return [(side(hunk, "+"), side(hunk, "-"), False) for hunk in hunks if hunk]
