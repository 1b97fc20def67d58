"""Deciding what each file is to become. Nothing here writes."""

from collections.abc import Callable, Iterable
from functools import partial

from soulkeep.errors import SoulkeepError
from soulkeep.git.diff import diff_trees
from soulkeep.git.history import is_in_any_history
from soulkeep.git.objects import Entry
from soulkeep.health.content import checked_out, is_file, on_disk
from soulkeep.health.diagnosis import diagnose
from soulkeep.health.mend import OBSTACLES, Mend, RestoreStep, may_go_along
from soulkeep.health.mend_text import side_by_side
from soulkeep.health.stale import stale_writes
from soulkeep.history.revisions import commit_meant
from soulkeep.history.timeline import Names, Timeline
from soulkeep.operations.restore.before_init import CutsBeforeInit
from soulkeep.operations.restore.deleted import deleted_files
from soulkeep.operations.restore.model import Obstacle, Restoration, RestoreRequest, reaches
from soulkeep.rules.model import Harm
from soulkeep.statements.sections import section_text, with_section
from soulkeep.text.codec import editable_text, encode_like
from soulkeep.text.safe import listing
from soulkeep.workspace.layout import Layout, Place
from soulkeep.workspace.paths import ROOT, has_wildcard, join
from soulkeep.workspace.roles import DAILY, DERIVED, LASTING_ROLES


def plan(timeline: Timeline, request: RestoreRequest) -> Restoration:
    """The steps that a request asks for, and the files that none can mend."""
    planner = _Planner(timeline, request)
    if request.to is not None:
        planner.go_back(commit_meant(timeline.workspace.repository, timeline, request.to))
    else:
        planner.mend()
    if request.section and not (planner.section_exists or planner.result.obstacles):
        raise SoulkeepError(f"found no section {request.section!r} to restore from")
    return planner.result


class _Planner:
    def __init__(self, timeline: Timeline, request: RestoreRequest) -> None:
        self._timeline, self._request = timeline, request
        self._workspace, self._repository = timeline.workspace, timeline.workspace.repository
        self._diagnosis = diagnose(timeline.workspace, timeline, read_only=True)
        self._examination = self._diagnosis.examination
        self._uncommitted = set(self._diagnosis.uncommitted or ())
        self.result = Restoration(notes=timeline.caveats())
        # Whether any version that was looked at has the section asked for.
        self.section_exists = False
        known = (*self._diagnosis.damaged, *self._uncommitted)
        for typed in request.paths:
            is_known = has_wildcard(typed) or any(reaches(typed, path) for path in known)
            if not is_known and not is_in_any_history(self._repository, typed):
                raise SoulkeepError(f"{typed} is not in this repository or its history")

    def mend(self) -> None:
        """Mend what the diagnosis calls damaged, and what the user may want undone besides."""
        request, result, examination = self._request, self.result, self._examination
        damaged = self._diagnosis.damaged
        mends = {path: damaged[path].mend for path in self._asked_for(damaged)}
        for path in self._asked_for(set(examination.repaired) - set(damaged)):
            # The repair is committed if it is the one that restore would make.
            if (step := examination.undo(path).step) and step.data == step.found:
                mends[path] = Mend(step)
        self._note_private(self._asked_for(examination.private))
        mends |= self._beyond_damage(set(damaged) | set(examination.repaired) | examination.private)
        if request.section:
            self._add_steps(mends, lambda path: self._section_of(mends[path].step))
            if not result.steps:
                self._find_lost_section()
            return
        for path, mend in sorted(mends.items()):
            result.steps += filter(None, [mend.step])
            result.obstacles += [Obstacle(path, reason) for reason in mend.obstacles]
        result.obstacles += [Obstacle(ROOT, text) for text in self._diagnosis.unchecked]

    def _asked_for(self, paths: Iterable[str]) -> list[str]:
        place = self._examination.place
        return [path for path in paths if self._request.covers(path, place(path))]

    def _has_damage_since_init(self) -> bool:
        timeline, damaged = self._timeline, self._diagnosis.damaged
        causes = (
            (path, timeline.records.get(finding.commit or ""))
            for path in self._asked_for(damaged)
            for finding in damaged[path].findings
        )
        return timeline.init is not None and any(
            timeline.is_since_init(record) if record else path in self._uncommitted
            for path, record in causes
        )

    def _beyond_damage(self, handled: set[str]) -> dict[str, Mend]:
        """For files that are not damaged: cuts before init, named deletions and stale writes."""
        examination, named = self._examination, self._request.paths
        before_init = CutsBeforeInit(self._timeline)
        damaged, damages, passed_over, waiting = self._diagnosis.damaged, {}, [], []
        # Pasted from `status`, a plain restore must not change files that nobody was told of.
        is_for_newer_damage = not named and self._has_damage_since_init()
        for path, found in sorted(before_init.damages.items()):
            if not self._request.covers(path, found[0].place):
                continue
            if path in handled:
                # Otherwise the file would not become what boot has shown.
                is_changed = path in damaged and not damaged[path].is_flawed_only
                waiting += [path] * bool(is_changed and before_init.accidents(path, ()))
            elif (cuts := before_init.accidents(path, named)) and is_for_newer_damage:
                waiting.append(path)
            elif cuts:
                damages[path] = cuts
            elif any(damage.harms != {Harm.SOUL} for damage in found):
                passed_over.append(path)
        # Whoever mends fresh damage is not looking for these.
        if passed_over and not (self._request.section or self._asked_for(damaged)):
            self.result.notes.append(
                f"Cuts from before `soulkeep init` that are old or look meant were left alone "
                f"in {listing(passed_over)}. `soulkeep restore PATH --to REV` undoes one."
            )
        if waiting and not self._request.section:
            self.result.notes.append(
                f"A cut from before `soulkeep init` is still in {listing(waiting)}. "
                "Once the newer damage is mended, `soulkeep restore PATH` undoes it."
            )
        for path, damage in deleted_files(self._timeline, examination.working, named).items():
            if path not in handled and self._request.covers(path, damage.place):
                earlier = damages.get(path, [])
                is_known = earlier and earlier[0].record == damage.record
                damages[path] = earlier if is_known else [damage, *earlier]
        for write in reversed(stale_writes(self._timeline)):
            if not self._request.covers(write.path, write.place):
                continue
            if write.path not in handled:
                damages[write.path] = [write.damage(self._timeline), *damages.get(write.path, ())]
            else:
                self.result.notes.append(
                    f"{write.path} also {write.message} in {write.record.id[:7]}. "
                    "Another `soulkeep restore` undoes that."
                )
        mends = {path: examination.undo(path, damages[path]) for path in self._tracked(damages)}
        # Old findings that later edits overtook are nobody's concern.
        return {path: mend for path, mend in mends.items() if mend.step or mend.is_blocked}

    def _tracked(self, paths: Iterable[str]) -> set[str]:
        private = self._examination.only_untracked(paths := set(paths))
        self._note_private(private)
        return paths - private

    def _note_private(self, paths: Iterable[str]) -> None:
        if private := sorted(paths):
            note = f"Left alone, because still on disk and git-ignored: {listing(private)}."
            self.result.notes.append(note)

    def _add_steps(self, paths: Iterable[str], make: Callable[[str], RestoreStep | None]) -> None:
        for path in sorted(paths):
            try:
                self.result.steps += filter(None, [make(path)])
            except OBSTACLES as error:
                self.result.obstacles.append(Obstacle(path, str(error)))

    def _committed(self, path: str) -> bytes | None:
        return checked_out(self._repository, path, self._examination.committed(path))

    def go_back(self, commit: str) -> None:
        """Make the files what they were in `commit`."""
        request, workspace, examination = self._request, self._workspace, self._examination
        tree, names = self._repository.tree_of(commit), Names(self._timeline)
        layout = Layout.of_tree(workspace.policies.in_tree(tree), workspace.objects, tree)
        wanted: dict[str, tuple[Entry, Place | None]] = {}
        for old_path, _, entry in diff_trees(workspace.objects, None, tree):
            place = layout.place(old_path)
            if not entry or not is_file(entry):
                continue
            path = names.today(old_path, commit)
            is_ours = place.role != DERIVED if place else set(request.paths) - {ROOT}
            if is_ours and (request.covers(path, place) or request.covers(old_path, place)):
                wanted[path] = entry, place
            if is_ours and old_path in request.paths and path != old_path:
                self.result.notes.append(f"{old_path} is now called {path}.")
        for typed in request.paths:
            existed = workspace.objects.lookup(tree, typed)
            if not existed and not any(reaches(typed, path) for path in wanted):
                self.result.obstacles.append(Obstacle(typed, f"it did not exist in {commit[:7]}"))
        differing = [
            path
            for path, (entry, _) in wanted.items()
            if entry != examination.committed(path) or path in self._uncommitted or request.section
        ]
        self._add_steps(self._tracked(differing), partial(self._as_it_was, commit, wanted))

    def _as_it_was(
        self, commit: str, wanted: dict[str, tuple[Entry, Place | None]], path: str
    ) -> RestoreStep | None:
        entry, place = wanted[path]
        found, head = on_disk(self._repository, path), self._committed(path)
        data = to_commit = old = checked_out(self._repository, path, entry) or b""
        if self._request.section:
            return self._section_of(RestoreStep(path, found, old, old, commit))
        if place and place.role == DAILY and path not in self._request.paths:
            # What happened later still happened. Only a log that is named is cut back.
            data, to_commit = (
                encode_like(
                    side_by_side(self._repository, editable_text(old), editable_text(new)), new, old
                )
                for new in (found or head, head)
            )
            to_commit = data if data != found and may_go_along(place, data, head) else to_commit
        if data == found and to_commit == head:
            return None
        committed = None if to_commit == head else to_commit
        return RestoreStep(path, found, data, committed, commit, data != old, entry.mode)

    def _section_of(self, step: RestoreStep | None) -> RestoreStep | None:
        """The step, narrowed to the section that was asked for."""
        heading = self._request.section or ""
        if step is None or section_text(editable_text(step.data), heading) is None:
            return None
        self.section_exists = True
        head = self._committed(step.path)

        def spliced(into: bytes | None, other: bytes | None) -> bytes:
            return encode_like(
                with_section(editable_text(into), editable_text(other), heading), into, other
            )

        data = spliced(head if step.found is None else step.found, step.data)
        committed = spliced(head, step.to_commit) if step.to_commit else head
        if data == step.found and committed == head:
            return None
        to_commit = None if committed == head else committed
        return step._replace(data=data, to_commit=to_commit, section=heading, merged=False)

    def _find_lost_section(self) -> None:
        """Asked for by name, a section returns even if its removal was no finding."""
        timeline, committed = self._timeline, self._examination.committed
        lasting = {
            join(timeline.home(record, touch.workspace), touch.name)
            for record in timeline.records.values()
            for touch in record.touches
            if touch.role in LASTING_ROLES
        }
        files = {path for path in (*lasting, *self._request.paths) if is_file(committed(path))}
        self._add_steps(self._asked_for(files), self._lost_section)
        if len(paths := [step.path for step in self.result.steps]) > 1:
            raise SoulkeepError(f"{listing(paths)} each had such a section", "Name the file.")

    def _lost_section(self, path: str) -> RestoreStep | None:
        heading, found = self._request.section or "", on_disk(self._repository, path)
        if section_text(editable_text(found), heading) is not None:
            self.section_exists = True
            return None
        for commit, entry in Names(self._timeline).versions(path):
            if section_text(self._workspace.versions.get(entry).text, heading) is not None:
                old = checked_out(self._repository, path, entry) or b""
                return self._section_of(RestoreStep(path, found, old, old, commit))
        return None
