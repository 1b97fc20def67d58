"""Save, fetch, merge, verify and push."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from soulkeep.errors import SoulkeepError
from soulkeep.git.diff import diff_trees, find_renames, merge_cleanly
from soulkeep.git.history import count_commits, find_commits
from soulkeep.git.objects import FILE_MODE, GITLINK_MODE, SYMLINK_MODE, Entry
from soulkeep.git.remote import (
    PushRejectedError,
    Upstream,
    fetch,
    push,
    remote_tips,
    remote_urls,
    upstream_of,
)
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import read_filtered, store_filtered, tree_of_entries
from soulkeep.git.write import CommitRefusedError, commit_tree, set_config, store, update_ref
from soulkeep.history.record import Record
from soulkeep.history.replay import replay_to_verify
from soulkeep.history.trust import open_errors, trusted_outcomes
from soulkeep.operations.advance import IgnoreChanges, advance
from soulkeep.operations.approval.proposals import Proposal, exchange_proposals
from soulkeep.operations.conflicts import CONFLICTS_FOLDER, ConflictRecord, open_conflicts
from soulkeep.operations.destination import confirm, require_own_remote
from soulkeep.operations.push_check import secrets_in_push
from soulkeep.operations.save import Saved, SaveRequest, obstacle_to_saving, save
from soulkeep.operations.write_lock import exclusive
from soulkeep.rules.change import Change
from soulkeep.rules.judge import judge
from soulkeep.rules.loss import CONTENT_LOST
from soulkeep.rules.message import Message
from soulkeep.rules.model import Finding, Harm
from soulkeep.statements.merge.model import Conflict
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.merge import merge_file
from soulkeep.workspace.paths import join
from soulkeep.workspace.policy import ERROR, POLICY_PATH
from soulkeep.workspace.protection import folders_above
from soulkeep.workspace.roles import IDENTITY_ROLES, MEMORY
from soulkeep.workspace.workspace import Workspace

_WHOLE_FILE = Conflict("", "", "", both_kept=False)
_EDITED_AND_DELETED = Conflict("", "", "", both_kept=True)


def combine(workspace: Workspace, ours: str, theirs: str, name: str) -> str:
    repository = workspace.repository
    base = workspace.objects.merge_base(ours, theirs)
    if base is None:
        hint = "Clone the remote, and copy this workspace's files into the clone."
        raise SoulkeepError(f"{name} shares no history with this branch", hint)
    merge = _TreeMerge(workspace, base, ours, theirs)
    tree = merge.tree()
    lines = [f"Merge {name}", "", *_settlements(workspace, ours, theirs)]
    change = Change.between(workspace, [ours, theirs], tree)
    parked = {record.path for record in merge.conflicts if not record.both_kept}
    for path in sorted(
        {
            finding.path
            for finding in judge(change).errors
            if finding.path and finding.asks_for_disclosure
        }
    ):
        outcome = (
            f"the other text is in {CONFLICTS_FOLDER}/" if path in parked else "merged by statement"
        )
        lines.append(f"Disclosure: {path}: changed on two machines at once; {outcome}")
    message = "\n".join(lines).strip() + "\n"
    return commit_tree(repository, tree, [ours, theirs], message)


def _settlements(workspace: Workspace, ours: str, theirs: str) -> Sequence[str]:
    """A commit settles only its ancestors, so the merge repeats what was said of incoming ones."""
    repository = workspace.repository
    incoming = find_commits(repository, [theirs, f"^{ours}"], strict=True)
    local = find_commits(repository, [ours, f"^{theirs}"], mentioning="Settles:", strict=True)
    messages = (Message(workspace.objects.commit(commit).message) for commit in local)
    return [
        f"Settles: {line.commit} {line.rule} {line.rest}"
        for message in messages
        for line in message.settlements
        if any(commit.startswith(line.commit) for commit in incoming)
    ]


class _TreeMerge:
    def __init__(self, workspace: Workspace, base: str, ours: str, theirs: str) -> None:
        self._workspace = workspace
        self._commits = base, ours, theirs
        self._trees = [workspace.repository.tree_of(commit) for commit in self._commits]
        policy = workspace.policies.in_tree(self._trees[1])
        self._layouts = [Layout.of_tree(policy, workspace.objects, tree) for tree in self._trees]
        # What differs from our tree.
        self._result: dict[str, Entry | None] = {}
        self.conflicts: list[ConflictRecord] = []

    def tree(self) -> str:
        objects = self._workspace.objects
        base_tree, our_tree, their_tree = self._trees
        ours = {delta.path: delta.new for delta in diff_trees(objects, base_tree, our_tree)}
        incoming = {
            path: (old, new) for path, old, new in diff_trees(objects, base_tree, their_tree)
        }
        contested = [path for path in incoming if path in ours and ours[path] != incoming[path][1]]
        self._result = {path: new for path, (_, new) in incoming.items() if path not in ours}
        renames = self._renames([(ours[path], incoming[path][1]) for path in contested])
        for path in contested:
            (original, theirs), mine, their_path = incoming[path], ours[path], path
            # An edit that meets a deletion follows the file, if the deletion was a rename.
            if mine is None and (target := renames[0].get(path)) and target not in incoming:
                path, mine = target, ours[target]
            elif theirs is None and (target := renames[1].get(path)) and target not in ours:
                self._result[path] = None
                path, their_path, theirs = target, target, incoming[target][1]
            self._result[path] = self._merged(path, their_path, original, mine, theirs)
        self._keep_our_side_of_folder_clashes(ours)
        for record in self.conflicts:
            path, data = record.serialise()
            self._result[path] = Entry(FILE_MODE, store(self._workspace.repository, "blob", data))
        return tree_of_entries(self._workspace.repository, self._result, our_tree)

    def _renames(self, sides: Sequence[tuple[Entry | None, Entry | None]]) -> list[dict[str, str]]:
        base, *tips = self._commits
        return [
            find_renames(self._workspace.repository, base, tip)
            if any(not pair[at] for pair in sides)
            else {}
            for at, tip in enumerate(tips)
        ]

    def _keep_our_side_of_folder_clashes(self, ours: dict[str, Entry | None]) -> None:
        """One side made a file where the other made a folder."""
        files = {path for path, entry in ours.items() if entry and self._result.get(path, entry)}
        folders = {folder for path in files for folder in folders_above(path)}
        for path in [path for path, entry in self._result.items() if entry]:
            if path in folders or not files.isdisjoint(folders_above(path)):
                del self._result[path]
                self._note(path)

    def _merged(self, path: str, their_path: str, *versions: Entry | None) -> Entry | None:
        original, mine, theirs = versions
        merged = None
        if not any(entry and entry.mode in (SYMLINK_MODE, GITLINK_MODE) for entry in versions):
            merged = self._merged_text(path, versions)
        if merged is None:
            # Under their name for it, which is where `git show` finds their version.
            self._note(their_path, _WHOLE_FILE if mine and theirs else _EDITED_AND_DELETED)
            return mine or theirs
        if not merged and not (mine and theirs):
            return None
        modes = [entry.mode for entry in (mine, theirs) if entry]
        mode = next((mode for mode in modes if not original or mode != original.mode), modes[0])
        return Entry(mode, store_filtered(self._workspace.repository, path, merged))

    def _merged_text(self, path: str, versions: Sequence[Entry | None]) -> bytes | None:
        repository = self._workspace.repository
        # Through the path's filters, so that git-crypt files merge as text.
        texts = [read_filtered(repository, path, entry.id) if entry else b"" for entry in versions]
        place = next(filter(None, (layout.place(path) for layout in self._layouts)), None)
        if (merged := merge_file(place.role if place else None, *texts, path=path)) is None:
            return merge_cleanly(repository, *texts) if not place and all(versions[1:]) else None
        for conflict in merged.conflicts:
            self._note(path, conflict)
        return merged.data

    def _note(self, path: str, conflict: Conflict = _WHOLE_FILE) -> None:
        self.conflicts.append(ConflictRecord.of(path, conflict, self._commits[2]))


# Whichever file holds these, the agent would read them and could obey.


def judge_incoming(
    repository: Repository, head: str, theirs: str, target: str
) -> tuple[list[Finding], list[Finding]]:
    """The open errors that keep `target` out, and those that only need telling.

    They are judged by this machine's policy, so that a commit cannot bring its own excuse.
    An error without a commit is in the merge of the two sides, which is then given up.
    """
    timeline = replay_to_verify(repository, target, [head], trusted=head)
    if timeline.unreadable:
        raise SoulkeepError(f"what came in cannot be judged. {timeline.caveats()[0]}")
    blocking: list[Finding] = []
    others: list[Finding] = []
    of_merge: list[Finding] = []
    for finding in open_errors(trusted_outcomes(timeline)):
        record = timeline.records[finding.commit or ""]
        if record.id != target or target == theirs:
            (blocking if _harms_identity(record, finding) else others).append(finding)
        # The merge itself was made here, and says what it did. That is no approval.
        elif finding.harm is Harm.UNAPPROVED:
            of_merge.append(finding._replace(commit=None))
    return blocking or of_merge, others


def _harms_identity(record: Record, finding: Finding) -> bool:
    if finding.harm is Harm.SECRET or finding.path is None:
        return False
    if finding.harm is Harm.UNAPPROVED:
        return True
    roles = {join(touch.workspace, touch.name): touch.role for touch in record.touches}
    role = roles.get(finding.path)
    if finding.harm is Harm.PLANTED or finding.path == POLICY_PATH or role in IDENTITY_ROLES:
        return True
    # A backup could not answer for lost text, and history still has it.
    return role == MEMORY and not (finding.rule == CONTENT_LOST.id and record.unattended)


_ROUNDS = 8


@dataclass
class Synced:
    saved: Saved = field(default_factory=Saved)
    upstream: Upstream | None = None
    received: int = 0
    sent: int = 0
    conflicts: list[ConflictRecord] = field(default_factory=list)
    # Incoming errors: those that kept the commits out, and those that came in with them.
    blocking: Sequence[Finding] = ()
    left_open: list[Finding] = field(default_factory=list)
    ignoring: IgnoreChanges = field(default_factory=IgnoreChanges)
    # What kept the push back.
    secrets: Sequence[Finding] = ()
    # What waits for an owner.
    proposals: Sequence[Proposal] = ()
    failure: SoulkeepError | None = None


def sync(workspace: Workspace, remote: str | None, request: SaveRequest) -> Synced:
    """What went wrong after the save is in `failure`, so that the save is still reported."""
    synced = Synced()
    # A lock of its own, so that a slow network never makes a save wait.
    with exclusive(workspace.repository, "sync"):
        try:
            synced.saved = save(workspace, request)
        except CommitRefusedError as error:
            # What was committed earlier can still travel.
            synced.failure = error
        if synced.saved.skipped:
            return synced
        try:
            workspace = workspace.fresh()
            _exchange(workspace, remote, synced)
            policy = workspace.policies.committed()
            if synced.upstream and policy.owners:
                synced.proposals = exchange_proposals(workspace, synced.upstream)
        except SoulkeepError as error:
            synced.failure = error
    return synced


def _exchange(workspace: Workspace, remote: str | None, synced: Synced) -> None:
    repository = workspace.repository
    if obstacle := obstacle_to_saving(repository, needs_branch=True):
        raise SoulkeepError(obstacle, "Switch to a branch first.")
    upstream = synced.upstream = upstream_of(repository, remote)
    if upstream is None:
        hint = "Add one with `git remote add origin URL`, or name one: `soulkeep sync REMOTE`."
        raise SoulkeepError("there is no remote to sync with", hint)
    empty: list[str] | None = None
    for attempt in range(_ROUNDS):
        time.sleep(random.uniform(0, 0.2 * attempt))
        theirs = _fetch_unless_rewritten(repository, upstream)
        head = repository.head()
        # Before the merge, after which whatever the remote has would count as shared history.
        if empty is None and head and _has_news_for(repository, head, theirs):
            empty = require_own_remote(workspace, upstream.remote, head)
        if theirs and not _take_in(workspace, upstream, theirs, synced):
            if synced.blocking:
                return
            continue
        # Another session may have saved since.
        if (head := repository.head()) and head != theirs and empty is None:
            empty = require_own_remote(workspace, upstream.remote, head)
        if _send(workspace, upstream, head, theirs, synced):
            if synced.sent:
                confirm(repository, empty or ())
            return
    raise PushRejectedError(f"{upstream.name} moved on each of {_ROUNDS} tries", "Sync again.")


def _has_news_for(repository: Repository, head: str, theirs: str | None) -> bool:
    """Unrelated history does not count: the merge refuses it, with better advice."""
    return not theirs or repository.objects.merge_base(head, theirs) not in (head, None)


def _fetch_unless_rewritten(repository: Repository, upstream: Upstream) -> str | None:
    """Someone may have purged commits on purpose, and a merge would put them back."""
    before, head = repository.resolve(upstream.tracking_ref), repository.head()
    theirs = fetch(repository, upstream)
    shared = repository.objects.merge_base(before, head) if before and head else None
    if before and theirs and shared and not repository.is_ancestor(shared, theirs):
        # Put back, so that every sync says this until somebody decides.
        update_ref(repository, upstream.tracking_ref, before)
        raise SoulkeepError(
            f"{upstream.name} was rewritten, and has dropped commits that this machine has",
            "`git pull --rebase` drops them here too; `git fetch` and another sync put them back.",
        )
    return theirs


def _take_in(workspace: Workspace, upstream: Upstream, theirs: str, synced: Synced) -> bool:
    repository = workspace.repository
    with exclusive(repository):
        head = repository.head()
        if head is None:
            raise SoulkeepError("this branch has no commits", "Use `git clone` for a first copy.")
        if repository.is_ancestor(theirs, head):
            return True
        if obstacle := obstacle_to_saving(repository, needs_branch=True):
            raise SoulkeepError(obstacle, "Sync again when it is over.")
        workspace, target = workspace.fresh(), theirs
        if not repository.is_ancestor(head, theirs):
            target = combine(workspace, head, theirs, upstream.name)
        synced.blocking, left_open = judge_incoming(repository, head, theirs, target)
        known = open_conflicts(repository)
        if synced.blocking or not advance(workspace, head, target, told=synced.ignoring):
            return False
        synced.conflicts += [
            record for at, record in open_conflicts(repository).items() if at not in known
        ]
    synced.received += count_commits(repository, theirs, head)
    synced.left_open += left_open
    return True


def _send(
    workspace: Workspace, upstream: Upstream, head: str | None, theirs: str | None, synced: Synced
) -> bool:
    repository = workspace.repository
    if head and head != theirs:
        known = [theirs] if theirs else []
        if found := secrets_in_push(workspace, [head], known):
            # Another branch there may have it already.
            url = "".join(remote_urls(repository, upstream.remote, push=True)[:1])
            found = secrets_in_push(
                workspace, [head], known + remote_tips(repository, upstream.remote, url)
            )
        synced.secrets = [finding for finding in found if finding.severity == ERROR]
        if synced.secrets:
            return True
        if not push(repository, upstream, head):
            return False
        synced.sent = count_commits(repository, head, theirs)
        update_ref(repository, upstream.tracking_ref, head)
    branch = repository.branch()
    if head and not repository.config(f"branch.{branch}.remote"):
        set_config(repository, f"branch.{branch}.merge", f"refs/heads/{upstream.branch}")
        set_config(repository, f"branch.{branch}.remote", upstream.remote)
    return True
