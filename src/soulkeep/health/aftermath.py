"""What a saved change leaves untrue elsewhere: old copies of a fact, and a misdated log."""

import shlex
import time
from collections.abc import Iterator

from soulkeep.errors import with_full_stop
from soulkeep.git.worktree import visible_paths
from soulkeep.health.contradictions import facts_of, quoted
from soulkeep.health.files import WorkingFile
from soulkeep.rules.change import Change
from soulkeep.statements.compare import MOVED
from soulkeep.statements.facts.index import FactIndex
from soulkeep.statements.facts.listing import pair_id
from soulkeep.statements.facts.model import Fact
from soulkeep.statements.facts.relation import ALIKE, CERTAIN, SAME, relate
from soulkeep.workspace import roles
from soulkeep.workspace.logs import MOST_MISDATED, is_misdated
from soulkeep.workspace.workspace import Workspace

# A change with more statements than this is an import, which is for `curate` to go through.
_MOST_STATEMENTS, _MOST_NOTICES = 100, 5
_CLOSE_REWORDING = 0.85


def notices(workspace: Workspace, change: Change) -> list[str]:
    """What to tell whoever has just saved this change."""
    found = list(_misdated_logs(workspace, change))
    for folder in {edit.workspace for edit in change.edits_with(*roles.LASTING_ROLES)}:
        agent = workspace.view(folder, workspace.head, workspace.layout)
        found += dict.fromkeys(_live_copies(agent, change))
    rest = len(found[_MOST_NOTICES:])
    return found[:_MOST_NOTICES] + [f"{rest:,} more; `soulkeep curate` lists them."] * bool(rest)


def _misdated_logs(workspace: Workspace, change: Change) -> Iterator[str]:
    today = workspace.local_time(time.time()).date()
    new = [edit for edit in change.edits_with(roles.DAILY) if edit.created]
    wrong = [edit.path for edit in new if is_misdated(edit.name, today)]
    for path in wrong if change.parents and len(wrong) <= MOST_MISDATED else ():
        yield (
            f"{shlex.quote(path)} is new on {today}, but named for another year. If it is today's "
            "log, rename it: no session will look for it there."
        )


def _live_copies(workspace: Workspace, change: Change) -> Iterator[str]:
    """Each statement that still says what the change has just contradicted."""
    diffs = [diff for diff in change.diffs if diff.kind != MOVED and _is_in(workspace, diff.path)]
    if not any(diff.after for diff in diffs) or len(diffs) > _MOST_STATEMENTS:
        return
    written = {(diff.path, diff.after.line) for diff in diffs if diff.after}
    sides = (side for diff in diffs if diff.after for side in (diff.before, diff.after) if side)
    topics = [Fact(side.text).reading.topics for side in sides]
    texts = {
        path: text
        for path, text in _live_texts(workspace)
        if any(path == diff.path for diff in diffs) or _mentions(text.lower(), topics)
    }
    facts = [
        fact
        for fact in facts_of(texts)
        if (fact.path, fact.line) in written or _mentions(fact.text.lower(), topics)
    ]
    new = [fact for fact in facts if (fact.path, fact.line) in written]
    index = FactIndex([fact for fact in facts if (fact.path, fact.line) not in written])
    answers = workspace.compatible_pairs()
    for fact in new:
        stale = [other for other, relation in index.related(fact) if relation.kind == CERTAIN]
        for diff in diffs:
            old = diff.before and Fact(diff.before.text, fact.path, fact.line, fact.context)
            if old and diff.old_path == fact.path and _reverses(old, fact):
                copies = index.related(old)
                stale += [other for other, relation in copies if relation.kind in (SAME, ALIKE)]
        for other in stale:
            if f"{pair_id(fact, other)}.json" not in answers:
                saved = with_full_stop(quoted(fact))
                yield f"{quoted(other)} still stands, though you saved {saved}"


def _reverses(old: Fact, new: Fact) -> bool:
    relation = relate(old, new)
    return bool(relation.why) and relation.rank >= _CLOSE_REWORDING


def _is_in(workspace: Workspace, path: str) -> bool:
    return workspace.layout.workspace_of(path) == workspace.folder


def _mentions(text: str, topics: list[frozenset[str]]) -> bool:
    """Spares reading the many files and facts that have few of a new statement's words."""
    return any(2 * sum(word in text for word in words) >= len(words) > 0 for words in topics)


def _live_texts(workspace: Workspace) -> Iterator[tuple[str, str]]:
    named = map(workspace.path, workspace.policy.role_map.named_files(*roles.LASTING_ROLES))
    for path in sorted({*visible_paths(workspace.repository), *named}):
        place = workspace.layout.place(path)
        if not place or place.workspace != workspace.folder:
            continue
        if roles.holds_facts(place.name, place.role) or place.role in (roles.SKILL, roles.NOTES):
            yield path, WorkingFile(workspace, place.name).text
