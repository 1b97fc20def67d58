"""The task in hand: NOW.md, the session state and the daily thread."""

import json
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.keep.lock import exclusive
from soulkeep.receipts.message import one_line
from soulkeep.session.home import Home
from soulkeep.session.journal.guard import accept, keep_uncommitted, write
from soulkeep.session.journal.json_state import read_object
from soulkeep.session.journal.markup import appended
from soulkeep.text.json_editor import with_members
from soulkeep.text.patterns import lazy
from soulkeep.workspace.roles import DAILY_THREAD, NOW, SESSION_STATE

_BLOCK = lazy(r"(?m)^- \*\*Task:\*\* .*\n(?:- \*\*Next:\*\* .*\n)?- \*\*Updated:\*\* .*\n?")
_TITLE = lazy(r"(?s:---\r?\n.{0,4000}?\n---\r?\n)?\s*+(?:# .*\n?)?")


class Focus(NamedTuple):
    task: str
    next: str
    updated: str


def read_focus(home: Home) -> Focus:
    state = read_object(home, SESSION_STATE)
    values = (state.get(key) or "" for key in Focus._fields)
    texts = (one if isinstance(one, str) else json.dumps(one, ensure_ascii=False) for one in values)
    # JavaScript leaves half a character where it cuts an emoji, and no text file can hold that.
    return Focus._make(text.encode("utf-8", "replace").decode() for text in texts)


def set_focus(home: Home, task: str | None = None, next_step: str | None = None) -> Focus:
    """Without a task, the current one stays. A new task drops the old one's next step."""
    task = None if task is None else one_line(accept(home, task, "task"))
    next_step = next_step and one_line(accept(home, next_step, "next step"))
    with exclusive(home.repository):
        old = read_focus(home)
        if not (task := task or one_line(old.task)):
            raise SoulkeepError("there is no task yet", 'Name it: soulkeep now "<task>" --next ...')
        if next_step is None:
            next_step = one_line(old.next) if task == old.task else ""
        return _record(home, task, next_step)


def clear_focus(home: Home) -> Focus:
    with exclusive(home.repository):
        return _record(home, "", "")


def _record(home: Home, task: str, next_step: str) -> Focus:
    now = home.now()
    focus = Focus(task, next_step, now.isoformat(timespec="seconds"))
    entry = f"- {now:%Y-%m-%d %H:%M} {task or 'No task in hand'}"
    entry += next_step and f" (next: {next_step})"
    stored = read_object(home, SESSION_STATE)
    if any(isinstance(stored.get(key), dict | list) for key in Focus._fields):
        # The thread has every earlier task that is text, but not these.
        keep_uncommitted(home, SESSION_STATE, "Replaced by `soulkeep now`")

    def state(text: str) -> str:
        read_object(home, SESSION_STATE, text)
        return with_members(text, focus._asdict())

    write(
        home,
        {
            DAILY_THREAD: lambda text: appended(text, "Daily thread", entry),
            SESSION_STATE: state,
            NOW: lambda text: _with_block(text, focus),
        },
    )
    return focus


def _with_block(text: str, focus: Focus) -> str:
    """Whatever else the agent keeps in NOW.md stays."""
    rows = {"Task": focus.task or "none", "Next": focus.next, "Updated": focus.updated}
    block = "".join(f"- **{label}:** {value}\n" for label, value in rows.items() if value)
    if old := _BLOCK.search(text):
        return text[: old.start()] + block + text[old.end() :]
    title = _TITLE.match(text)
    top, rest = text[: title.end() if title else 0], text[title.end() if title else 0 :]
    rest = rest.lstrip("\r\n")
    return f"{top.strip() or '# Now'}\n\n{block}" + (rest and f"\n{rest}")
