"""The "context recovered" note that ends a boot, for the agent to pass on."""

import time
from collections import Counter

from soulkeep.errors import SoulkeepError
from soulkeep.keep.local import is_own
from soulkeep.session.boot.gate import Gate
from soulkeep.session.boot.times import DAY, time_of
from soulkeep.session.boot.wording import as_line, stamp, state_of
from soulkeep.tasks.state import STATE_FILE, open_tasks
from soulkeep.text.patterns import lazy
from soulkeep.workspace.roles import NOW, SESSION_STATE, SOUL

_CHANGES_SECONDS = 7 * DAY
_MOST_CHANGES = _MOST_RULES = _MOST_TASKS = 3
_LONGEST_VALUE = 200
_STAMP = lazy(r"(?i)[\W_]*+(?:last[ _-]?)?(?:updated?|modified)[\W_]*+\d|(?:最后|最終)?更新")


def private_lines(gate: Gate) -> list[str]:
    state = state_of(gate, SESSION_STATE)
    lines = [f"Last session: {_last_session(gate, state.get('updated'))}"]
    focus, tasks = state.get("task") or _task_in_now(gate), _open_tasks(gate)
    if focus or not tasks:
        lines.append(f"Active task: {_short(gate, focus or 'none')}")
    lines += tasks or _without_a_task(gate)
    if state.get("next"):
        lines.append(f"Next: {_short(gate, state['next'])}")
    lines.append(f"Open findings: {_open_findings(gate)}")
    lines.append(f"Identity changes to disclose: {_identity_changes(gate)}")
    if state and gate.text("MEMORY.md").strip():
        updated = time_of(state.get("updated")) or gate.shelf.committed_at(SESSION_STATE)
        memory, session = (
            stamp(gate, seconds) if seconds else "changed since the last commit"
            for seconds in (gate.shelf.committed_at("MEMORY.md"), updated)
        )
        lines.append(
            f"Where they disagree, MEMORY.md ({memory}) wins on facts, "
            f"and session state ({session}) on recency."
        )
    return lines


def runtime_lines(gate: Gate, model: str | None, context: str | None) -> list[str]:
    told = (("Model", model), ("Context used", context))
    return [f"{label}: {_short(gate, value)}" for label, value in told if value]


def _short(gate: Gate, value: object) -> str:
    """Not `excerpt`, which would load the secret detectors on every boot."""
    text = gate.shelf.safe(as_line(value))
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"


def _last_session(gate: Gate, updated: object) -> str:
    seconds, head = time_of(updated), gate.home.head
    times = [gate.shelf.logs.last_session(), stamp(gate, seconds) if seconds else None]
    if not any(times) and head:
        times.append(stamp(gate, gate.home.repository.objects.commit(head).authored))
    return max(filter(None, times), default="none on record")


def _task_in_now(gate: Gate) -> str | None:
    lines = gate.shelf.safe(gate.text(NOW)).split("\n")
    said = (one.lstrip("-* ") for one in lines if not one.startswith(("#", ">", "<!--")))
    return next((one for one in said if one.strip() and not _STAMP.match(one)), None)


def _open_tasks(gate: Gate) -> list[str]:
    tasks = open_tasks(gate.home.repository.work_tree, gate.home.workspace)
    if tasks and not is_own(gate.home.repository, STATE_FILE):
        return []
    lines = [
        f"Open task {task['id']}: {_short(gate, task['goal'])}"
        + (f" (not delivered: {_short(gate, task['failed'])})" if task["failed"] else "")
        for task in tasks[-_MOST_TASKS:]
    ]
    return lines + ["`soulkeep task` lists more open tasks"] * (len(tasks) > _MOST_TASKS)


def _without_a_task(gate: Gate) -> list[str]:
    if not gate.home.policy.tasks_required:
        return []
    from soulkeep.tasks.ungated import changed_without_task

    lines = ["Before an edit outside the journal, run `soulkeep task start`"]
    try:
        paths = changed_without_task(gate.home)
    except SoulkeepError:
        return lines
    return lines + [f"Changed with no task open: {_short(gate, ', '.join(paths))}"] * bool(paths)


def _open_findings(gate: Gate) -> str:
    if gate.fault and gate.fault.is_fatal:
        return "not known, since the repository is damaged"
    if gate.dropped:
        return "saves that git dropped are missing; `soulkeep status` lists them and any others"
    if not gate.shelf.is_guarded:
        return "not known, since soulkeep is not set up here"
    found = Counter(f"{one.rule} in {one.path or 'a message'}" for _, one in gate.digest.open[::-1])
    if not found and gate.digest.unreadable:
        return "not known, since some of history cannot be read"
    if not found:
        partly = "none in recent commits; `soulkeep verify` checks the older ones"
        return partly if gate.digest.is_partial else "none"
    least = "at least " * (gate.digest.is_partial or bool(gate.digest.unreadable))
    kinds = ", ".join(list(found)[:_MOST_RULES]) + (", …" if len(found) > _MOST_RULES else "")
    return gate.shelf.safe(f"{least}{found.total():,} ({kinds}); `soulkeep verify` lists them")


def _differs_in_words(gate: Gate, name: str) -> bool:
    entry = gate.shelf.committed(name)
    old = gate.shelf.blob_text(entry.id) if entry else None
    return old is not None and old.split() != gate.shelf.text(name).split()


def _identity_changes(gate: Gate) -> str:
    earliest = time.time() - _CHANGES_SECONDS
    undisclosed = {(one.commit, one.path) for _, one in gate.digest.open}
    changes = [
        f"{gate.home.path(name)} has changes that are not committed"
        for name in gate.changed
        if gate.shelf.role(name) == SOUL and _differs_in_words(gate, name)
    ]
    for commit, seconds, path, summary, reason in reversed(gate.digest.changes):
        is_open = (commit, path) in undisclosed
        if seconds >= earliest or is_open:
            why = reason or ("no reason given" if is_open else f"commit {commit[:7]}")
            changes.append(f"{path} on {stamp(gate, seconds)[:10]}, {summary} ({why})")
    more = ["more in `soulkeep log`"] * (len(changes) > _MOST_CHANGES)
    nothing = "none" if gate.shelf.is_guarded and not gate.digest.unreadable else "not known"
    return gate.shelf.safe("; ".join(changes[:_MOST_CHANGES] + more)) or nothing
