"""Telling from a change and its history that what it removed is what `curate` lists."""

import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from soulkeep.git.history import path_history
from soulkeep.rules.change import Change
from soulkeep.rules.edit import Edit
from soulkeep.statements.facts.clutter import dead_pointers, junk_reason, stale_reason
from soulkeep.statements.facts.index import FactIndex
from soulkeep.statements.facts.listing import listed, ranked_clashes, unanswered
from soulkeep.statements.facts.model import Fact, facts_in
from soulkeep.statements.statements import Statement
from soulkeep.text.fold import statement_key
from soulkeep.workspace.paths import join
from soulkeep.workspace.roles import (
    COMPATIBLE_FOLDER,
    IDENTITY_ROLES,
    LASTING_ROLES,
    LEARNINGS,
    MEMORY,
    NOW,
    SESSION_STATE,
)

# A longer statement has more to say than its date or its pointer.
_SHORT = 300
# One statement that stays cannot excuse the loss of all that differ from it.
_MOST_RIVALS = 2

# Most files are as they were when a replay last asked, and a fact keeps what it has worked out.
_facts_in = lru_cache(maxsize=16)(facts_in)


def cleared(change: Change, edit: Edit, lost: Sequence[Statement]) -> set[Statement]:
    """Those of the lost statements that were junk, a copy, contradicted, expired or a dead end."""
    old = _facts_in(edit.old.text, edit.path)
    at = {(one.line, one.text): one for one in lost if not one.boundary}
    gone = [fact for fact in old if (fact.line, fact.text) in at]
    clutter = {fact for fact in gone if junk_reason(fact.text)}
    # To empty a file is more than to weed it.
    if edit.versions.new.says_something():
        if edit.role == MEMORY and edit.name != LEARNINGS:
            short = [fact for fact in gone if fact.is_live and len(fact.text) <= _SHORT]
            clutter.update(_expired(change, edit, short), _dead_ends(change, edit, short))
        if rest := set(gone) - clutter:
            clutter.update(_answered(change, edit, old, rest))
    return {at[fact.line, fact.text] for fact in clutter}


def _answered(change: Change, edit: Edit, old: list[Fact], gone: set[Fact]) -> Iterator[Fact]:
    """Those whose copy stays, or the other side of a conflict that was listed."""
    roles, objects = change.policy.role_map, change.workspace.objects
    rules, lasting = (
        {join(edit.workspace, name) for name in roles.named_files(*some)}
        for some in (IDENTITY_ROLES, LASTING_ROLES)
    )
    others = lasting | {join(edit.workspace, name) for name in (NOW, SESSION_STATE)}
    before = {
        path: _facts_in(_parent_text(change, path) or "", path)
        for path in sorted(others - {edit.path})
    } | {edit.path: old}
    staying: set[Fact] = set()
    for path, facts in before.items():
        if other := change.edit_at.get(path):
            kept = {fact.digest for fact in _facts_in(other.new.text, path)}
            staying.update(fact for fact in facts if fact.digest in kept)
        else:
            staying.update(facts)
    compared = [fact for facts in before.values() for fact in facts if not junk_reason(fact.text)]
    # Of many copies, each is paired with only a few.
    copies = FactIndex([fact for fact in compared if fact in staying])
    copied = set(filter(copies.has_copy_of, gone))
    yield from copied
    if copied == gone:
        return
    index, memory = FactIndex(compared), (lasting | {edit.path}) - rules
    # What is listed depends on all pairs, but seldom does one that went clash with one that stays.
    if not ranked_clashes(index.pairs_between(gone - copied, staying), rules, memory):
        return
    answers = objects.entries_in(change.parent_tree, COMPATIBLE_FOLDER)
    clashes = ranked_clashes(index.pairs(), rules, memory)
    excused: Counter[Fact] = Counter()
    for a, b, _ in listed(unanswered(clashes, answers)):
        fact, rival = (a, b) if a in gone else (b, a)
        if fact in gone and rival in staying and excused[rival] < _MOST_RIVALS:
            excused[rival] += 1
            yield fact


def _expired(change: Change, edit: Edit, facts: list[Fact]) -> Iterator[Fact]:
    """Those that are out of date, each by the day since which the file has held it."""
    workspace = change.workspace
    seconds = workspace.objects.commit(change.commit).authored if change.commit else time.time()
    # A day ahead, for the time zones in which it is tomorrow already.
    today = _day(seconds) + timedelta(1)
    long_ago = date(today.year - 1, 1, 1)
    held = {
        fact: statement_key(fact.text) for fact in facts if stale_reason(fact.text, long_ago, today)
    }
    written: dict[Fact, date] = {}
    history = path_history(workspace.repository, change.parents[0], [edit.path]) if held else []
    for commit in map(workspace.objects.commit, reversed(history)):
        version = workspace.versions.get(workspace.objects.lookup(commit.tree, edit.path))
        folded = version.document(False).folded
        if not (held := {fact: key for fact, key in held.items() if key in folded}):
            break
        written |= dict.fromkeys(held, _day(commit.authored))
    for fact, day in written.items():
        if any(stale_reason(fact.text, day - timedelta(back), today) for back in (0, 1)):
            yield fact


def _dead_ends(change: Change, edit: Edit, facts: list[Fact]) -> Iterator[Fact]:
    top = change.workspace.repository.top if change.is_pending else None

    def read(path: str) -> str | None:
        text = _parent_text(change, path)
        # A file that is kept out of git is there all the same.
        return "" if text is None and top and os.path.lexists(os.path.join(top, path)) else text

    for fact in (fact for fact in facts if not fact.reading.is_event):
        if any(dead_pointers(fact.text, edit.path, edit.workspace, read)):
            yield fact


def _parent_text(change: Change, path: str) -> str | None:
    entry = change.workspace.objects.lookup(change.parent_tree, path)
    return change.workspace.versions.get(entry).text if entry else None


def _day(seconds: float) -> date:
    return datetime.fromtimestamp(seconds, UTC).date()
