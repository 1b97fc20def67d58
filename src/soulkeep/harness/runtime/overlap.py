"""What a client gives to the model by itself, and what it drops on the way."""

import os
from bisect import bisect_right

from soulkeep.errors import SoulkeepError
from soulkeep.harness.runtime.call import Call
from soulkeep.session.boot.excerpts import excerpt_of, pieces_of
from soulkeep.session.boot.harmless import harmless
from soulkeep.workspace.roles import IDENTITY_ROLES

_CONDUCT = "AGENTS.md"


def overlap(call: Call, room: int) -> tuple[list[str], str]:
    """The files that a boot can leave out, and in `room` bytes the boundaries that get lost."""
    home = call.site.home()
    policy = home.policy
    without: list[str] = []
    lost: dict[str, tuple[int, int | None]] = {}
    for location, span in call.client.loaded_files(call).items():
        name = os.path.relpath(os.path.realpath(location), call.site.folder).replace(os.sep, "/")
        is_identity = policy.role_map.role_of(name) in IDENTITY_ROLES
        if span is None or is_identity:
            without.append(name)
        if span and is_identity:
            lost[name] = span
    if not (_CONDUCT in (*without, *policy.boot_order) or call.is_shared):
        # A boot leaves this file to the client, and not every client reads it.
        lost[_CONDUCT] = (0, None)
    blocks = []
    # The soul's come first.
    for name in sorted(lost, key=lambda one: one == _CONDUCT):
        title = f"=== {name}: boundaries that {call.client.title} does not load ===\n"
        try:
            text = home.text(name)
        except SoulkeepError:
            # Too large, which the boot itself reports.
            continue
        block = _boundaries(text, *lost[name], harmless(title), room)
        blocks.append(block)
        room -= len(block.encode())
    return without, "".join(blocks)


def _boundaries(text: str, start: int, end: int | None, title: str, room: int) -> str:
    pieces = pieces_of(text, True)
    # A statement can begin some lines above the cut.
    first, last = text.count("\n", 0, start) - 5, text.count("\n", 0, end) + 1
    wanted = [at for at, one in enumerate(pieces) if one.boundary and first <= one.line <= last]

    def block(number: int) -> str:
        rest = "\n(There are more. Read the file.)" * (number < len(wanted))
        return f"{title}{harmless(excerpt_of(pieces, wanted[:number]))}{rest}\n\n"

    fitting = bisect_right(range(len(wanted) + 1), room, key=lambda n: len(block(n).encode()))
    return block(fitting - 1) if wanted and fitting else ""
