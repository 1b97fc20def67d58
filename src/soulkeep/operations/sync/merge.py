"""The merge commit for two branches that have both moved on."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from soulkeep.errors import SoulkeepError
from soulkeep.git.diff import diff_trees, find_renames, merge_cleanly
from soulkeep.git.history import find_commits
from soulkeep.git.objects import FILE_MODE, GITLINK_MODE, SYMLINK_MODE, Entry
from soulkeep.git.worktree import read_filtered, store_filtered, tree_of_entries
from soulkeep.git.write import commit_tree, store
from soulkeep.operations.conflicts import CONFLICTS_FOLDER, ConflictRecord
from soulkeep.operations.erasure import changed_bytes
from soulkeep.rules.change import Change
from soulkeep.rules.judge import judge
from soulkeep.rules.message import Message
from soulkeep.statements.compare import Versions, compare
from soulkeep.statements.erasure import MARK
from soulkeep.statements.facts.relation import SAME, relate
from soulkeep.statements.merge.model import Conflict
from soulkeep.text.codec import editable_text, encode_like
from soulkeep.text.wordings import Wording, is_only_stamps, occurrences, plain_words, unstamped
from soulkeep.workspace.forgotten import FORGOTTEN_FOLDER, FactRecord, Forgotten, records_in
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.merge import merge_file
from soulkeep.workspace.paths import folders_above
from soulkeep.workspace.policy import PROBES_FILE
from soulkeep.workspace.probe_edit import merge_probes
from soulkeep.workspace.probe_file import ProbeFileError
from soulkeep.workspace.workspace import Workspace

_PARKED = f"the other text is in {CONFLICTS_FOLDER}/"
_WHOLE_FILE = Conflict("", "", "", both_kept=False)

_EDITED_AND_DELETED = Conflict("", "", "", both_kept=True)


def combine(workspace: Workspace, ours: str, theirs: str, name: str) -> str:
    """Make the merge commit of two tips, with a record of each conflict. No ref moves."""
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
    undisclosed = {error.path for error in judge(change).errors if error.asks_for_disclosure}
    for path in sorted(filter(None, undisclosed)):
        outcome = _PARKED if path in parked else "merged by statement"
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
        deltas = diff_trees(objects, base_tree, their_tree)
        incoming = {path: (old, new) for path, old, new in deltas}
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
        self._keep_forgotten_out({*ours, *incoming})
        for record in self.conflicts:
            path, data = record.serialise()
            self._result[path] = Entry(FILE_MODE, store(self._workspace.repository, "blob", data))
        return tree_of_entries(self._workspace.repository, self._result, our_tree)

    def _keep_forgotten_out(self, paths: set[str]) -> None:
        """A side that had not heard of a forgetting may have moved, copied or extended the fact."""
        repository, objects = self._workspace.repository, self._workspace.objects
        base, ours, theirs = (
            {record.path: record for record in records_in(objects, tree, FORGOTTEN_FOLDER)}
            for tree in self._trees
        )
        # A record that one side deleted is of a fact that was remembered again.
        revived = base.keys() - (ours.keys() & theirs.keys())
        records = [record for path, record in (ours | theirs).items() if path not in revived]
        if not records:
            return
        facts = Forgotten([self._with_extensions(record, paths) for record in records])
        for path in sorted(paths):
            entry = self._result.get(path, objects.lookup(self._trees[1], path))
            layout = next((layout for layout in self._layouts if layout.is_saved(path)), None)
            if entry and layout and entry.mode not in (SYMLINK_MODE, GITLINK_MODE):
                data = read_filtered(repository, path, entry.id)
                new = changed_bytes(data, partial(facts.kept_out, layout, path, stored=True))
                if new != data:
                    self._result[path] = Entry(entry.mode, store_filtered(repository, path, new))
        self.conflicts = [
            hidden
            for record in self.conflicts
            if (hidden := facts.hidden(record)) == record
            or not all(is_only_stamps(text.replace(MARK, "")) for text in hidden[2:4])
        ]

    def _with_extensions(self, record: FactRecord, paths: set[str]) -> FactRecord:
        """The record, with each side's rewordings that still say all that the fact did."""
        wordings, workspace = list(record.wordings), self._workspace
        for path in paths.intersection(record.files):
            base, *sides = (
                workspace.versions.get(workspace.objects.lookup(tree, path)).document(False)
                for tree in self._trees
            )
            for diff in (diff for side in sides for diff in compare([Versions(path, base, side)])):
                if diff.before and diff.after and occurrences(diff.before.text, record.wordings):
                    old, new = unstamped(diff.before.text), unstamped(diff.after.text)
                    if relate(old, new).kind == SAME or set(plain_words(old)) <= {
                        *plain_words(new)
                    }:
                        wordings.append(Wording.of(new, ""))
        return record._replace(wordings=wordings)

    def _renames(self, sides: Sequence[tuple[Entry | None, Entry | None]]) -> list[dict[str, str]]:
        base, *tips = self._commits
        repository = self._workspace.repository
        return [
            {} if all(pair[at] for pair in sides) else find_renames(repository, base, tip)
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
        if path == PROBES_FILE:
            by_line = merge_cleanly(repository, *texts) if all(versions[1:]) else None
            with suppress(ProbeFileError):
                text = merge_probes(*map(editable_text, (*texts, by_line)))
                return encode_like(text, by_line, *texts[1:])
        place = next(filter(None, (layout.place(path) for layout in self._layouts)), None)
        if (merged := merge_file(place.role if place else None, *texts, path=path)) is None:
            return merge_cleanly(repository, *texts) if not place and all(versions[1:]) else None
        for conflict in merged.conflicts:
            self._note(path, conflict)
        return merged.data

    def _note(self, path: str, conflict: Conflict = _WHOLE_FILE) -> None:
        self.conflicts.append(ConflictRecord.of(path, conflict, self._commits[2]))
