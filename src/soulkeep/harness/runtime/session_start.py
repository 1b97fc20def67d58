"""The start of a session, and its new start after a compaction."""

import os
from bisect import bisect_right

from soulkeep.errors import SoulkeepError
from soulkeep.harness.runtime.call import START, Call
from soulkeep.harness.runtime.causes import drop_met_requests
from soulkeep.harness.runtime.context_use import context_use
from soulkeep.harness.runtime.faults import record_fault
from soulkeep.harness.runtime.hook_settings import HookSettings
from soulkeep.harness.runtime.session import Session, forget_old_sessions
from soulkeep.session.boot.budget import excerpt_of, pieces_of
from soulkeep.session.boot.wake import boot
from soulkeep.text.json_values import text_at
from soulkeep.text.safe import harmless
from soulkeep.workspace.budget import loaded_size
from soulkeep.workspace.roles import IDENTITY_ROLES

_CONDUCT = "AGENTS.md"

_LEAD = "This is `soulkeep boot`, run for you: who you are and what you know. Do not run it again."
_GATE = "Here, an edit outside your logs and memory needs `soulkeep task start` first."


def _overlap(call: Call, room: int) -> tuple[list[str], str]:
    """The files that a boot can leave out, and in `room` bytes the boundaries that get lost."""
    workspace = call.locator.open_workspace()
    policy = workspace.policy
    without: list[str] = []
    lost: dict[str, tuple[int, int | None]] = {}
    for location, span in call.client.loaded_files(call).items():
        name = os.path.relpath(os.path.realpath(location), call.locator.folder).replace(os.sep, "/")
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
    for name in sorted(lost, key=lambda part: part == _CONDUCT):
        title = f"=== {name}: boundaries that {call.client.title} does not load ===\n"
        try:
            text = workspace.text(name)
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
    wanted = [
        at for at, piece in enumerate(pieces) if piece.boundary and first <= piece.line <= last
    ]

    def block(number: int) -> str:
        rest = "\n(There are more. Read the file.)" * (number < len(wanted))
        return f"{title}{harmless(excerpt_of(pieces, wanted[:number]))}{rest}\n\n"

    fitting = bisect_right(range(len(wanted) + 1), room, key=lambda n: len(block(n).encode()))
    return block(fitting - 1) if wanted and fitting else ""


def start_session(call: Call) -> str:
    """Record the new session, and return its boot text."""
    try:
        Session(call).store()
        forget_old_sessions(call.locator)
        drop_met_requests(call.locator.open_workspace())
        # Built now, so that the first tool call does not wait for it.
        HookSettings(call.locator)
    except Exception as error:
        # A read-only or full disk must not keep the agent from waking.
        record_fault(call.locator, call.client.name, START, error)
    return boot_text(call)


def boot_text(call: Call) -> str:
    """Return the boot text, cut to what the client accepts and less what it loads itself."""
    workspace, client = call.locator.open_workspace(), call.client
    advice = [
        _LEAD,
        client.boot_advice,
        client.commit_advice,
        _GATE * workspace.policy.tasks_required,
    ]
    without, boundaries = _overlap(call, client.boot_cap // 3)
    lead = " ".join(filter(None, advice)) + "\n\n" + boundaries
    used = context_use(call)[0] if call.payload.get("source") == "resume" else 0

    def fitted(budget: int) -> tuple[str, bool]:
        result = boot(
            workspace,
            budget=budget - len(lead.encode()),
            # A job's prompt holds its material, and a boot's requests would get into its answer.
            shared=call.is_shared or call.is_job,
            without=without,
            model=text_at(call.payload, "model") or None,
            context=f"{used:,} tokens" if used else None,
        )
        return lead + result.text, bool(result.left_out)

    text, is_cut = fitted(client.boot_cap)
    if is_cut and client.counts_characters and loaded_size(text) < 0.9 * len(text.encode()):
        # A budget is in bytes, and Chinese has three of them to a character.
        budget = client.boot_cap * len(text.encode()) // loaded_size(text)
        for share in (100, 90, 75):
            longer = fitted(max(client.boot_cap, budget * share // 100))[0]
            # The size leaves out the last line end.
            if loaded_size(longer) < client.boot_cap:
                return longer
    return text
