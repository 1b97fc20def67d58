"""What the owner answered, for the agent's boot: reverts, approvals and rejections."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from soulkeep.errors import SoulkeepError, with_full_stop
from soulkeep.health.open_findings import IdentityChange
from soulkeep.text.json_values import as_object
from soulkeep.text.times import DAY
from soulkeep.workspace.store import changing, read_state
from soulkeep.workspace.workspace import Workspace

_FILE = "answers.json"
_FOLDERS = (".soulkeep/reviews", ".soulkeep/approvals", ".soulkeep/rejections")
# More than one, since a scheduled job's session may come before the one that matters.
_BOOTS = 3
# A new clone is not told what was answered longer than this before its last commit.
_RECENT_SECONDS = 14 * DAY
_MOST_LINES = 12


def _trees(workspace: Workspace) -> list[str]:
    if not workspace.head:
        return []
    tree = workspace.repository.tree_of(workspace.head)
    entries = (workspace.objects.lookup(tree, folder) for folder in _FOLDERS)
    return [entry.id if entry else "" for entry in entries]


def answers_to_tell(workspace: Workspace) -> list[str]:
    """Return a line for each answer that this clone has yet to tell, and count this telling."""
    if not any(trees := _trees(workspace)):
        return []
    repository = workspace.repository
    state = as_object(read_state(repository, _FILE, disposable=True).get(workspace.folder))
    owed = {
        name: row
        for name, row in as_object(state.get("owed")).items()
        if isinstance(row, list) and [*map(type, row)] == [str, int]
    }
    known = [*map(str, state["known"])] if isinstance(state.get("known"), list) else []
    if state.get("trees") != trees:
        head = repository.objects.commit(workspace.head or "")
        earliest = 0 if state else head.committed - _RECENT_SECONDS
        for name, seconds, line in sorted(_answers(workspace, set(known)), key=lambda row: row[1]):
            known.append(name)
            if line and seconds >= earliest:
                owed[f"{name} {len(known)}"] = [line, _BOOTS]
    elif not owed:
        return []
    # The rest wait for their turn.
    told = list(owed)[:_MOST_LINES]
    lines = [owed[name][0] for name in told]
    for name in told:
        owed[name][1] -= 1 if len(owed) <= _MOST_LINES else _BOOTS
    left = {name: row for name, row in owed.items() if row[1] > 0}
    with suppress(SoulkeepError, OSError), changing(repository, _FILE) as stored:
        stored[workspace.folder] = {"trees": trees, "known": sorted(set(known)), "owed": left}
    return lines


def _answers(workspace: Workspace, known: set[str]) -> Iterator[tuple[str, int, str]]:
    """Each new record's name, its time, and what to tell this agent of it, if anything."""
    from soulkeep.git.signatures import signer
    from soulkeep.history.reviews import REVERTED, Acknowledgements
    from soulkeep.operations.approval.proposals import approvals_at, rejections_at
    from soulkeep.rules.approval.records import NAMESPACE
    from soulkeep.text.safe import excerpt, listing

    def is_own(path: str) -> bool:
        return path.startswith(".soulkeep") or workspace.layout.workspace_of(path) in (
            None,
            workspace.folder,
        )

    head = workspace.head or ""
    reviews = Acknowledgements(workspace.repository, head)
    for record in reviews.stored:
        if record.answers and record.path not in known and reviews.verified(record):
            for answer in record.answers:
                what = with_full_stop(excerpt(answer.text, 400))
                why, line = excerpt(answer.why, 1000), ""
                if answer.decision == REVERTED:
                    line = f"Reverted, so do not do it again: {answer.path} {what} Why: {why}"
                elif why:
                    line = f"Kept your change to {answer.path}, and says: {why}"
                yield record.path, record.time, line * is_own(answer.path)
    for approval in approvals_at(workspace, head):
        if approval.proposal and approval.path not in known:
            paths = list(dict.fromkeys(path for path, *_ in approval.changes))
            is_told = any(map(is_own, paths)) and signer(
                approval.payload, approval.signature, NAMESPACE, reviews.owners
            )
            line = (
                f"Approved your proposal {approval.proposal} for {listing(paths)}: {approval.why}"
            )
            yield approval.path, approval.time, excerpt(line, 1000) if is_told else ""
    for name, why, seconds in rejections_at(workspace.repository, head):
        if (identity := f"{name} {seconds}") not in known:
            yield identity, seconds, excerpt(f"Rejected your proposal {name}. Why: {why}", 1000)


def unseen_by_the_owner(
    workspace: Workspace, changes: Sequence[IdentityChange]
) -> list[IdentityChange]:
    """Return the changes that the owner has neither acknowledged nor answered."""
    with suppress(SoulkeepError):
        if changes and (reviews := _trees(workspace)[0]):
            places = [(change.commit, change.path) for change in changes]
            key: Any = ("reviewed", reviews, ascii([workspace.policy.owners, places]))
            seen = workspace.memo.recall(key, lambda: _seen(workspace, places))
            return [change for change, is_seen in zip(changes, seen, strict=True) if not is_seen]
    return list(changes)


def _seen(workspace: Workspace, places: Sequence[tuple[str, str]]) -> list[bool]:
    from soulkeep.git.history import ancestors, commit_graph
    from soulkeep.history.reviews import Acknowledgements

    head = workspace.head or ""
    known = Acknowledgements(workspace.repository, head)
    graph, unseen = commit_graph(workspace.repository, [head]), set(places)
    for record in known.stored:
        if not unseen or record.workspace not in (None, workspace.folder):
            continue
        # Where history was rewritten, the commit that brought the record stands in.
        is_gone = record.commit not in graph
        end = known.carriers.get(record.path) if is_gone or record.answers else record.commit
        behind = ancestors(graph, [end]) if end in graph and end else set()
        covered = {
            (commit, path)
            for commit, path in unseen
            if commit in behind
            and (
                not record.answers
                or commit == end
                or any(
                    at.path == path and (commit in at.commits or (is_gone and at.commits))
                    for at in record.answers
                )
            )
        }
        if covered and known.verified(record):
            unseen -= covered
    return [place not in unseen for place in places]
