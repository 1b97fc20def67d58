"""The files as they are once some items are undone, with all other work kept."""

from collections.abc import Sequence
from itertools import groupby

from soulkeep.errors import SoulkeepError
from soulkeep.git.diff import diff_trees
from soulkeep.git.objects import FILE_MODE, TREE_MODE, Entry
from soulkeep.git.write import store
from soulkeep.history.timeline import Timeline
from soulkeep.insight.chains import added_exception, tree_before
from soulkeep.insight.items import DISCLOSURE, SKILL_CHANGE, UNPROVEN, Item
from soulkeep.rules.evidence import ProbeChange
from soulkeep.rules.probes import earlier_probe
from soulkeep.statements.document import Document
from soulkeep.statements.erasure import MARK
from soulkeep.statements.undoing import put_back, reword, take_out
from soulkeep.text.codec import editable_text, encode_like
from soulkeep.text.wordings import occurrences
from soulkeep.workspace import probe_edit
from soulkeep.workspace.forgotten import FORGOTTEN_FOLDER, FactRecord, records_in
from soulkeep.workspace.paths import contains
from soulkeep.workspace.policy import POLICY_PATH, PROBES_FILE
from soulkeep.workspace.roles import IDENTITY_ROLES, LASTING_ROLES


def undone(
    timeline: Timeline, items: Sequence[Item], others: Sequence[Item]
) -> dict[str, Entry | None]:
    """Return each file that undoing `items` changes; None deletes one. `others` are to stay."""
    files = _Files(timeline)
    # Whole skills and files first, since they may take single statements with them.
    for item in sorted(items, key=lambda item: bool(item.before or item.after)):
        if item.kind == UNPROVEN:
            hint = f"Retract each claim, as in `{item.revert_command}`."
            raise SoulkeepError(f"{item.id} changed no statement that could be undone", hint)
        if files.take_back_forgetting(item):
            continue
        if item.kind == DISCLOSURE and files.has_changed_since(item):
            hint = f"`soulkeep restore {item.path} --to {item.commits[0][:10]}~1` goes back."
            raise SoulkeepError(f"{item.path} has changed again, and that would be lost", hint)
        if item.kind in (SKILL_CHANGE, DISCLOSURE) or item.path == POLICY_PATH:
            files.reset(item.path, item.commits[0])
        elif item.probe:
            files.put_probe_back(item.probe)
        elif item.lost:
            files.bring_back(item)
        elif not any(contains(path, item.path) for path in files.were_reset):
            files.undo_statement(item, others)
    return {path: entry for path, entry in files.changed.items() if entry != files.at_tip(path)}


class _Files:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline, self._objects = timeline, timeline.workspace.objects
        self.changed: dict[str, Entry | None] = {}
        self.were_reset: list[str] = []

    def at_tip(self, path: str) -> Entry | None:
        return self._objects.lookup(self._timeline.main_line[-1].tree, path)

    def has_changed_since(self, item: Item) -> bool:
        """Whether going back to before the item would undo more than its commit."""
        then = self._objects.lookup(self._timeline.records[item.commits[0]].tree, item.path)
        return then != self._now(item.path)

    def _now(self, path: str) -> Entry | None:
        return self.changed.get(path, self.at_tip(path))

    def _before(self, commit: str, path: str) -> Entry | None:
        return self._objects.lookup(tree_before(self._timeline, commit), path)

    def _text(self, entry: Entry | None) -> str:
        return editable_text(entry and self._objects.content(entry))

    def _write(self, path: str, text: str, like: Entry | None) -> None:
        model = self._now(path) or like
        data = encode_like(text, *(at and self._objects.content(at) for at in (model, like)))
        blob = store(self._timeline.workspace.repository, "blob", data)
        self.changed[path] = Entry(model.mode if model else FILE_MODE, blob)

    def reset(self, path: str, commit: str) -> None:
        """Make a file or a folder what it was before a commit."""
        self.were_reset.append(path)
        now, old = self.at_tip(path), self._before(commit, path)
        trees = [entry.id if entry and entry.mode == TREE_MODE else None for entry in (now, old)]
        for delta in diff_trees(self._objects, *trees):
            self.changed[f"{path}/{delta.path}"] = delta.new
        if any(entry and entry.mode != TREE_MODE for entry in (now, old)):
            self.changed[path] = None if trees[1] else old

    def take_back_forgetting(self, item: Item) -> bool:
        """Delete the records that would keep the item's facts out. True if that undid the item."""
        tree, is_undone = self._timeline.records[item.commit].tree, False
        for record in records_in(self._objects, tree, FORGOTTEN_FOLDER):
            is_its_own = item.path in (record.path, *record.files)
            if not is_its_own or self._before(item.commit, record.path):
                continue
            self.changed[record.path] = None
            # The item has no words to put back, or only the mark that hides them.
            if item.kind == DISCLOSURE or MARK in (item.before or ""):
                is_undone = True
                for path in record.files:
                    self._put_back_forgotten(record, path, self._before(item.commit, path))
        return is_undone

    def _put_back_forgotten(self, record: FactRecord, path: str, old: Entry | None) -> None:
        place, then = self._timeline.workspace.layout.place(path), self._text(old)
        if place and place.role in LASTING_ROLES and self._now(path):
            identity, now = place.role in IDENTITY_ROLES, self._text(self._now(path))
            gone = Document(then).keys - Document(now).keys
            statements = (it for it in Document(then).content if it.key in gone)
            texts = [it.text for it in statements if occurrences(it.text, record.wordings)]
            self._write(path, put_back(now, then, texts, identity), old)

    def put_probe_back(self, changed: ProbeChange) -> None:
        old, name = (
            Entry(changed.mode, changed.blob),
            earlier_probe(self._timeline.workspace, changed).name,
        )
        text = probe_edit.put_back(self._text(self._now(PROBES_FILE)), self._text(old), [name])
        self._write(PROBES_FILE, text, old)

    def bring_back(self, item: Item) -> None:
        """Latest loss first, so that the earlier ones find their neighbours."""
        order = {commit: at for at, commit in enumerate(item.commits)}
        lost = sorted(item.lost, key=lambda gone: (gone.path, -order[gone.commit]))
        for (path, commit, old_path), group in groupby(lost, key=lambda gone: gone[1:]):
            old, texts = self._before(commit, old_path), [gone.text for gone in group]
            if not self._text(self._now(path)).strip():
                self.changed[path] = old
                continue
            place = self._timeline.workspace.layout.place(path)
            identity = bool(place and place.role in IDENTITY_ROLES)
            text = put_back(self._text(self._now(path)), self._text(old), texts, identity)
            self._write(path, text, old)

    def undo_statement(self, item: Item, others: Sequence[Item]) -> None:
        (commit, first), last = item.links[0], item.links[-1].change
        # A renamed file keeps its new name, but a statement goes back to the file that it left.
        has_left = first.old_path != item.path and self._now(first.old_path)
        home = first.old_path if has_left else item.path
        old = self._before(commit, first.old_path)
        then, identity = self._text(old), first.role in IDENTITY_ROLES
        before, after = item.before, item.after
        exception = added_exception(first._replace(after=after))
        if exception and self._take_out(item.path, exception, last.role, then, last.line):
            return
        # Several boundaries can have been folded into one statement.
        is_shared = any((other.path, other.after) == (item.path, after) for other in others)
        if before and after and home == item.path and not is_shared:
            text = reword(self._text(self._now(home)), after, then, before, identity, last.line)
            if text is not None:
                self._write(home, text, old)
                return
        if after and not is_shared:
            is_gone = self._take_out(item.path, after, last.role, then, last.line)
            if not is_gone and item.path not in self.changed:
                hint = "It was laid out anew since. Edit the file, and save that."
                raise SoulkeepError(f"{item.id} was not found in {item.path}", hint)
        if before:
            self._write(home, put_back(self._text(self._now(home)), then, [before], identity), old)

    def _take_out(self, path: str, statement: str, role: str, old: str, line: int) -> bool:
        """Every copy that is new, since one item stands for them all."""
        text, identity, was_there = self._text(self._now(path)), role in IDENTITY_ROLES, False
        is_new = take_out(old, statement, identity) is None
        while (shorter := take_out(text, statement, identity, old, line)) not in (None, text):
            text, was_there = shorter or "", True
            if not is_new:
                break
        if was_there:
            self._write(path, text, None)
        return was_there
