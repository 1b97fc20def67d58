"""Saved workspace text that a reset, an amend, a rebase or a checkout took off the branch.

git's reflog says which commits were left behind. What they added is dropped unless a later commit
or the working tree has it, it was itself damage, or a `Settles:` line lets it go.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from soulkeep.git.diff import Delta, diff_trees
from soulkeep.git.history import first_parent_deltas, graph_between, object_kinds
from soulkeep.git.objects import Entry
from soulkeep.git.reflog import Rewind
from soulkeep.git.worktree import ignored_paths, uncommitted_paths
from soulkeep.health.content import is_file
from soulkeep.health.damage import POLICY_PLACE, SAVES_DROPPED
from soulkeep.health.mend_text import without_harm, without_statements, without_template
from soulkeep.history.replay import replay_to_verify
from soulkeep.history.rewinds import mark_harmless, suspect_rewinds
from soulkeep.rules.change import PROBES_PLACE, Change
from soulkeep.rules.loss import TEMPLATE_RESET, may_hold_notes, text_of
from soulkeep.rules.message import Message
from soulkeep.rules.model import Finding, Harm
from soulkeep.statements.document import Document, differing_statements, surplus_positions
from soulkeep.statements.pairing import pair_rewordings
from soulkeep.statements.statements import Statement
from soulkeep.text.safe import count, excerpt
from soulkeep.workspace import roles
from soulkeep.workspace.layout import Layout, Place
from soulkeep.workspace.merge import merge_file
from soulkeep.workspace.policy import ERROR, POLICY_PATH, PROBES_FILE
from soulkeep.workspace.workspace import Workspace

# Working files that grow. Each of the others is replaced whole, so only its newest version counts.
_RUNNING_LISTS = (roles.DAILY_THREAD, roles.PENDING_ITEMS, roles.SELF_MODEL)
_ALMOST_THE_SAME = 0.9
_MOST_QUOTES = 3


class Drop(NamedTuple):
    """What one rewind took from one file."""

    rewind: Rewind
    path: str
    place: Place
    # The file before the commits that were left behind, and as they saved it.
    base: Entry | None
    saved: Entry
    # The saved text without what must stay away. None for a file that is not read as statements.
    text: str | None
    missing: Sequence[Statement] = ()
    # Whether those commits also gutted the file, so that what they removed must not go again.
    was_gutted: bool = False

    @property
    def message(self) -> str:
        """What the file lacks, as the end of a sentence about it."""
        what = count(len(self.missing), "saved statement") if self.missing else "a saved change"
        return f"lacks {what} that {self.rewind.cause} dropped"

    @property
    def way_to_accept(self) -> str:
        """The command that lets the dropped text go."""
        return f'soulkeep settle {self.rewind.old[:12]} -m "dropped on purpose"'

    def finding(self) -> Finding:
        """The drop as an error."""
        hint = f"Run `soulkeep restore`. If it was meant: `{self.way_to_accept}`."
        quotes = [f"- {excerpt(lost.text)}" for lost in self.missing[:_MOST_QUOTES]]
        return Finding(
            SAVES_DROPPED,
            ERROR,
            self.path,
            None,
            self.message,
            hint,
            quotes,
            workspace=self.place.workspace,
            commit=self.rewind.old,
            harm=Harm.LOSS,
        )


def dropped_saves(workspace: Workspace, *, remember: bool = True) -> list[Drop]:
    """Return what is still dropped, the latest rewind first.

    With `remember`, a rewind that history has made good is noted in the cache and not read again.
    """
    repository = workspace.repository
    if not (found := suspect_rewinds(repository)) or not (head := repository.head()):
        return []
    present = object_kinds(
        repository, (tip for rewind in found for tip in (rewind.old, rewind.new))
    )
    drops: list[Drop] = []
    harmless = []
    # What came back and was dropped once more is the later rewind's loss.
    later_tips = [head]
    for rewind in reversed(found):
        inquiry = _Inquiry(workspace, rewind, later_tips)
        is_readable = rewind.old in present and rewind.new in present
        if uncommitted := is_readable and inquiry.absent_from_history():
            drops += inquiry.absent_from_disk(uncommitted)
        else:
            harmless.append(rewind)
        later_tips = [*later_tips, rewind.old]
    if remember:
        mark_harmless(repository, harmless)
    return drops


class _Inquiry:
    """Compares what one rewind left behind with what has been written since."""

    def __init__(self, workspace: Workspace, rewind: Rewind, later_tips: Sequence[str]) -> None:
        self._workspace, self._repository = workspace, workspace.repository
        self._rewind, self._later_tips = rewind, later_tips
        # Statements that have turned up, those of them that may reword a saved one, and versions.
        self._arrived: list[Statement] = []
        self._rewritten: list[Statement] = []
        self._versions: dict[str, list[Entry | None]] = {}
        # Statements that the commits left behind took out of a file, which has them again.
        self._moved: list[Statement] = []
        self._read: set[str] = set()
        self._messages: list[Message] = []

    def absent_from_history(self) -> list[Drop]:
        rewind, repository = self._rewind, self._repository
        if self._base == rewind.old or (self._base is None and self._workspace.cut_off):
            return []
        drops = self._saved()
        # Nearly every amend and rebase is cleared by its own result.
        for tips in ([rewind.new], self._later_tips):
            if drops:
                self._read_commits(tips)
                drops = self._still_absent(drops)
        if not drops or repository.is_ancestor(rewind.old, self._later_tips[0]):
            return []
        # Whoever takes a file out of git and ignores it means to keep it private.
        private = ignored_paths(repository, (drop.path for drop in drops))
        drops = [drop for drop in drops if drop.path not in private and not self._is_settled(drop)]
        return self._still_absent(filter(None, map(self._without_damage, drops)))

    def absent_from_disk(self, drops: Sequence[Drop]) -> list[Drop]:
        change = Change.unstaged(self._workspace, uncommitted_paths(self._repository))
        self._take_in(change.deltas, is_rewrite=False)
        return self._still_absent(drops)

    @cached_property
    def _base(self) -> str | None:
        return self._workspace.objects.merge_base(self._rewind.old, self._rewind.new)

    @cached_property
    def _left_behind(self) -> list[str]:
        return list(graph_between(self._repository, [self._rewind.old], [self._rewind.new]))

    @cached_property
    def _layout(self) -> Layout:
        tree = self._repository.tree_of(self._rewind.old)
        return Layout.of_tree(self._workspace.policies.in_tree(tree), self._workspace.objects, tree)

    def _saved(self) -> list[Drop]:
        """Each guarded file that the commits left behind wrote to."""
        trees = [self._repository.tree_of(tip) for tip in (self._base, self._rewind.old)]
        if not any(map(self._workspace.policies.entry_in, trees)):
            return []
        drops = []
        for path, base, saved in diff_trees(self._workspace.objects, *trees):
            self._moved += self._added(Delta(path, saved, base))
            own = {POLICY_PATH: POLICY_PLACE, PROBES_FILE: PROBES_PLACE}.get(path)
            place = own or self._layout.place(path)
            if not (place and saved and is_file(saved)) or place.role == roles.DERIVED:
                continue
            version = self._workspace.versions.get(saved)
            if version.too_large or (base and base.id == saved.id):
                continue
            is_snapshot = place.role == roles.WORKING and place.name not in _RUNNING_LISTS
            is_whole = is_snapshot or own or place.role == roles.STATE or version.is_opaque
            text = None if is_whole else version.text
            drops.append(Drop(self._rewind, path, place, base, saved, text))
        return drops

    def _added(self, delta: Delta) -> list[Statement]:
        versions, objects = self._workspace.versions, self._workspace.objects
        if self._layout.place(delta.path):
            old, new = (versions.get(entry).text for entry in delta[1:])
        elif may_hold_notes(delta.path):
            old, new = (text_of(objects, delta._replace(new=entry)) for entry in delta[1:])
        else:
            return []
        return _new_statements(old, new)

    def _read_commits(self, tips: Sequence[str]) -> None:
        objects, rewind = self._workspace.objects, self._rewind
        graph = graph_between(self._repository, tips, [rewind.old])
        unread = [commit for commit in graph if commit not in self._read]
        self._read.update(unread)
        # An amend or a rebase keeps a commit's date, and usually its subject.
        originals = {_signature(self._workspace, commit) for commit in self._left_behind}
        for commit, deltas in first_parent_deltas(self._repository, graph, unread):
            self._messages.append(Message(objects.commit(commit).message))
            is_amended = rewind.is_amend and commit == rewind.new
            is_copy = rewind.is_rebase and _signature(self._workspace, commit) in originals
            self._take_in(deltas or (), is_amended or is_copy)

    def _take_in(self, deltas: Iterable[Delta], is_rewrite: bool) -> None:
        for delta in deltas:
            self._versions.setdefault(delta.path, []).append(delta.new)
            added = self._added(delta)
            self._arrived += added
            self._rewritten += added if is_rewrite else ()

    def _still_absent(self, drops: Iterable[Drop]) -> list[Drop]:
        spare = Counter(statement.key for statement in (*self._moved, *self._arrived))
        absent = []
        for drop in drops:
            if drop.text is None:
                absent += [drop] * (not self._is_superseded(drop))
                continue
            missing = []
            for statement in _new_statements(
                self._workspace.versions.get(drop.base).text, drop.text
            ):
                spare[statement.key] -= 1
                missing += [statement] * (spare[statement.key] < 0)
            reworded = self._reworded(missing, drop.text) if missing else set()
            if missing := [statement for statement in missing if statement not in reworded]:
                text = without_statements(drop.text, reworded, missing)
                absent.append(drop._replace(text=text, missing=missing))
        return absent

    def _reworded(self, missing: Sequence[Statement], saved: str) -> set[Statement]:
        """Those that were edited on the way. New entries resemble old ones, so that takes proof."""
        known, rewritten = Document(saved).keys, set(self._rewritten)
        fresh = [statement for statement in self._arrived if statement.key not in known]
        return {
            missing[old]
            for old, new in pair_rewordings(missing, fresh).items()
            if fresh[new] in rewritten or _is_respelled(missing[old].key, fresh[new].key)
        }

    def _is_superseded(self, drop: Drop) -> bool:
        later = self._versions.get(drop.path, ())
        versions = self._workspace.versions
        if drop.path == PROBES_FILE:
            from soulkeep.rules.probes import have_returned

            return have_returned(self._workspace, drop.base, drop.saved, later)
        if drop.place.role != roles.STATE or versions.get(drop.saved).is_opaque:
            return bool(later)
        base, saved = (_utf8(versions.get(entry).text) for entry in (drop.base, drop.saved))
        texts = (_utf8(versions.get(entry).text) for entry in later)
        merges = ((text, merge_file(roles.STATE, base, text, saved)) for text in texts)
        return any(merged and merged.data == text for text, merged in merges)

    def _is_settled(self, drop: Drop) -> bool:
        return any(
            line.reason_for(self._rewind.old, SAVES_DROPPED, drop.path)
            for message in self._messages
            for line in message.settlements
        )

    @cached_property
    def _errors(self) -> dict[str | None, list[Finding]]:
        """By path, those that were open in the commits left behind, oldest first."""
        timeline = replay_to_verify(
            Workspace(self._repository), self._rewind.old, [self._rewind.new]
        )
        errors: dict[str | None, list[Finding]] = {}
        for record in timeline.records.values():
            for outcome in timeline.outcomes(record):
                if outcome.how is None and outcome.finding.severity == ERROR:
                    errors.setdefault(outcome.finding.path, []).append(outcome.finding)
        return errors

    def _without_damage(self, drop: Drop) -> Drop | None:
        """A rewind is also how people take back a bad commit, and that must stay taken back."""
        versions, errors = self._workspace.versions, self._errors.get(drop.path, [])
        rules, harms = ({finding.rule for finding in errors}, {finding.harm for finding in errors})
        is_all_or_nothing = drop.text is None or drop.place.role in roles.IDENTITY_ROLES
        if errors and (is_all_or_nothing or Harm.UNAPPROVED in harms):
            parents = self._workspace.objects.commit(errors[0].commit or "").parents
            tree = self._repository.tree_of(parents[0] if parents else None)
            sound = self._workspace.objects.lookup(tree, drop.path)
            if sound is None or sound == drop.base:
                return None
            text = None if drop.text is None else versions.get(sound).text
            drop, rules, harms = drop._replace(saved=sound, text=text), set(), set()
        if drop.text is None:
            return drop
        base = versions.get(drop.base).text
        text = without_template(base, drop.text) if TEMPLATE_RESET.id in rules else drop.text
        return drop._replace(text=without_harm(base, text, rules), was_gutted=Harm.LOSS in harms)


def _new_statements(old: str, new: str) -> list[Statement]:
    before, after = differing_statements(Document(old), Document(new))
    positions = surplus_positions([each.key for each in after], (each.key for each in before))
    return [after[at] for at in positions if after[at].is_content]


def _signature(workspace: Workspace, commit_id: str) -> tuple[int, str]:
    commit = workspace.objects.commit(commit_id)
    return commit.authored, commit.message.partition("\n")[0]


def _is_respelled(old: str, new: str) -> bool:
    same_figures = list(filter(str.isdigit, old)) == list(filter(str.isdigit, new))
    return same_figures and SequenceMatcher(None, old, new).ratio() >= _ALMOST_THE_SAME


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")
