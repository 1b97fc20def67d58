"""A restore from start to end, in an order that a kill at any point cannot spoil."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from soulkeep.errors import SoulkeepError
from soulkeep.git.faults import require_sound
from soulkeep.git.history import resolve_range
from soulkeep.git.objects import FILE_MODE, Entry
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import (
    ignored_paths,
    require_no_conflicts,
    staged_paths,
    store_filtered,
    tree_of_entries,
    working_blob_ids,
)
from soulkeep.git.write import CommitRefusedError, commit, unstage, with_own_index
from soulkeep.git.writers import wait_for_index
from soulkeep.health.content import checked_out, is_file, on_disk
from soulkeep.health.damage import DAMAGING, DamageCause, open_findings
from soulkeep.health.mend import RestoreStep
from soulkeep.history.replay import Progress, replay_for_report, replay_to_verify
from soulkeep.history.timeline import Names, Timeline
from soulkeep.operations.advance import committing
from soulkeep.operations.committing import require_no_operation
from soulkeep.operations.restore.forgotten import keep_forgotten_out
from soulkeep.operations.restore.model import Obstacle, Restoration, RestoreRequest, reaches
from soulkeep.operations.restore.plan import plan
from soulkeep.operations.restore.replacing import keep_replaced, keep_staged, write_files
from soulkeep.operations.restore.session import plan_session
from soulkeep.operations.write_lock import exclusive
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.change import Change
from soulkeep.rules.judge import judge
from soulkeep.rules.message import Message, as_written, authored_line
from soulkeep.rules.model import Finding, Harm, Remedy
from soulkeep.text.safe import count, excerpt, printable
from soulkeep.workspace.policy import ERROR
from soulkeep.workspace.provenance import TAKE_BACK
from soulkeep.workspace.store import (
    PATIENCE_SECONDS,
    SCRATCH,
    make_local,
    read_state,
    remove_local,
    write_state,
)
from soulkeep.workspace.workspace import Workspace


def _store_steps(repository: Repository, result: Restoration) -> dict[str, Entry | None]:
    """The blobs to commit, written through git's filters."""
    tree = repository.tree_of(repository.head())
    ignored = ignored_paths(repository, [step.path for step in result.steps])
    entries: dict[str, Entry | None] = {}
    for step in result.steps:
        if step.commits_deletion:
            entries[step.path] = None
        if step.to_commit is None:
            continue
        old = repository.objects.lookup(tree, step.path)
        if step.path in ignored and not old:
            reason = "back on disk, but git ignores it; `git add -f` it if that was not meant"
            result.obstacles.append(Obstacle(step.path, reason))
            continue
        blob = store_filtered(repository, step.path, step.to_commit)
        mode = old.mode if old and is_file(old) else step.mode or FILE_MODE
        if (entry := Entry(mode, blob)) != old:
            entries[step.path] = entry
    return entries


def _commit_restored(
    timeline: Timeline, result: Restoration, entries: Mapping[str, Entry | None], went_back: bool
) -> None:
    repository = timeline.workspace.repository
    steps = [step for step in result.steps if step.path in entries]
    while steps:
        chosen = {step.path: entries[step.path] for step in steps}
        change = _change(timeline, chosen)
        findings = judge(change).findings
        # Disclosing an injection is not restore's decision, even where the text is old.
        refusals = {
            finding.path: finding
            for finding in findings
            if _blocks(finding) and finding.path in chosen
        }
        if not refusals:
            break
        for path, finding in refusals.items():
            result.obstacles.append(Obstacle(path or "", _why_uncommitted(finding)))
        steps = [step for step in steps if step.path not in refusals]
    else:
        return
    by_path = {step.path: step for step in steps}
    disclosed = {finding.path for finding in findings if finding.remedy is Remedy.DISCLOSE}
    lines = [
        f"Disclosure: {as_written(step.path)}: {_reason(step, result)}"
        for step in steps
        if step.path in disclosed
    ]
    lines += _settlements(timeline, change, by_path, went_back, result)
    subject = f"{TAKE_BACK} {result.session.short_id}" if result.session else _subject(steps)
    _commit(repository, "\n".join([subject, "", *dict.fromkeys(lines)]), chosen, change)
    result.commit, result.committed = repository.head(), list(chosen)


def _blocks(finding: Finding) -> bool:
    needs_more = finding.remedy is not Remedy.DISCLOSE or finding.harm is Harm.PLANTED
    return finding.severity == ERROR and needs_more


def _why_uncommitted(finding: Finding) -> str:
    lead = "back on disk, but not committed"
    if finding.harm is Harm.SECRET:
        return f"{lead}, because the old text holds a credential. Take it out, then `soulkeep save`"
    if finding.harm is Harm.UNAPPROVED:
        return f"{lead}: it is protected. `soulkeep propose` puts this text to an owner"
    return f"{lead}: it {finding.message} [{finding.rule}]. Correct it, then `soulkeep save`"


def _change(timeline: Timeline, entries: Mapping[str, Entry | None]) -> Change:
    repository = timeline.workspace.repository
    head = repository.head() or timeline.tip
    tree = tree_of_entries(repository, entries, repository.tree_of(head))
    return Change.pending(timeline.workspace, [head], tree, "")


def _subject(steps: Sequence[RestoreStep]) -> str:
    names = ", ".join(printable(step.path) for step in steps)
    # A file's name can read like a claim.
    if len(names) > 60 or Message(f"Restore {names}").claim:
        names = count(len(steps), "file")
    return f"Restore {'a section of ' * all(step.section for step in steps)}{names}"


def _reason(step: RestoreStep, result: Restoration) -> str:
    if result.session:
        return f"took back what {result.session.runtime} session {result.session.short_id} wrote"
    what = "one section" if step.section else "the text"
    return f"put back {what} of {step.source[:7] or 'before'}" + ", beside newer text" * step.merged


def _settlements(
    timeline: Timeline,
    change: Change,
    steps: Mapping[str, RestoreStep],
    went_back: bool,
    result: Restoration,
) -> Iterator[str]:
    """For the findings that are undone, where the rule cannot tell that by itself."""
    names, repository = Names(timeline), timeline.workspace.repository
    for record, findings in open_findings(timeline):
        for finding in findings:
            step = steps.get(names.today(finding.path or "", record.id))
            is_undoable = finding.harm in DAMAGING and finding.harm is not Harm.UNAPPROVED
            if step is None or step.section or not is_undoable:
                continue
            if result.session:
                if [at.session for at in record.writers_of(finding.path or "")] != [
                    result.session.session
                ] or any(obstacle.path == step.path for obstacle in result.obstacles):
                    continue
            elif went_back:
                if step.merged or repository.is_ancestor(record.id, step.source):
                    continue
            elif not any(cause[:2] == (finding.rule, record.id) for cause in step.causes):
                continue
            rule, edit = RULES[finding.rule], change.edit_of(step.path)
            if edit and rule.repaired_by and rule.repaired_by(finding.evidence, edit, change):
                continue
            if went_back or (rule.remedy is Remedy.DISCLOSE and rule.harm is not Harm.PLANTED):
                path = as_written(finding.path or "")
                yield f"Settles: {record.id[:12]} {rule.id} {path}: {_reason(step, result)}"
                yield authored_line(record.id, repository.objects.commit(record.id).authored)
            elif timeline.is_since_init(record):
                reason = f"some of [{rule.id}] from {record.id[:7]} remains; correct it by hand"
                result.obstacles.append(Obstacle(step.path, reason))


def _commit(
    repository: Repository, message: str, entries: Mapping[str, Entry | None], change: Change
) -> None:
    paths = list(entries)
    wait_for_index(repository, PATIENCE_SECONDS)
    with committing(repository, paths):
        wanted = {path: entry and entry.id for path, entry in entries.items()}
        if all(wanted.values()) and working_blob_ids(repository, paths) == wanted:
            commit(repository, message, paths)
            return
        # A file has edits of its own that stay uncommitted, so git gets an index of its own.
        index = make_local(repository, f"{SCRATCH}/restore-index")
        aside = with_own_index(repository, index, change.tree or "")
        if [repository.head()] != change.parents:
            raise SoulkeepError("another commit came in between", "Run restore again.")
        commit(aside, message)
        os.unlink(index)
        wait_for_index(repository, PATIENCE_SECONDS)
        unstage(repository, paths)


_NOTE = "restore-unfinished.json"


def _remember(
    repository: Repository, steps: Sequence[RestoreStep], entries: Mapping[str, Entry | None]
) -> None:
    rows = [
        {
            "path": step.path,
            "state": _state(repository, step.path, step.data),
            "entry": entries[step.path],
            "source": step.source,
            "merged": step.merged,
            "causes": step.causes,
            "section": step.section,
        }
        for step in steps
        if entries.get(step.path)
    ]
    write_state(repository, _NOTE, {"steps": rows})


def _forget(repository: Repository) -> None:
    remove_local(repository, _NOTE)


def _unfinished(repository: Repository) -> Iterator[RestoreStep]:
    """Steps whose file was written, and has been neither edited nor committed since."""
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        for row in read_state(repository, _NOTE)["steps"]:
            with suppress(SoulkeepError):
                path, entry = row["path"], Entry(*row["entry"])
                data = on_disk(repository, path)
                if data is not None and row["state"] == _state(repository, path, data):
                    yield RestoreStep(
                        path,
                        data,
                        data,
                        checked_out(repository, path, entry),
                        row["source"],
                        row["merged"],
                        entry.mode,
                        [DamageCause(*cause) for cause in row["causes"]],
                        row["section"],
                    )


def _state(repository: Repository, path: str, data: bytes) -> str:
    committed = repository.objects.lookup(repository.tree_of("HEAD"), path)
    return f"{committed.id if committed else ''} {hashlib.sha256(data).hexdigest()}"


def restore(
    repository: Repository, request: RestoreRequest, dry_run: bool, progress: Progress = iter
) -> Restoration:
    """Plan a restore and, unless `dry_run`, write the files and commit them."""
    repository.require_work_tree()
    fault = require_sound(repository)
    result = _restore(repository, request, dry_run, progress)
    if fault:
        result.notes.append(f"Warning: {fault.message}. {fault.cure}")
    return result


def _restore(
    repository: Repository, request: RestoreRequest, dry_run: bool, progress: Progress
) -> Restoration:
    head, _ = resolve_range(repository, None)
    require_no_operation(repository)
    require_no_conflicts(repository)
    if dry_run:
        # This replay writes no cache.
        return _planned(
            replay_to_verify(Workspace(repository, request.workspace), head, (), progress), request
        )
    with exclusive(repository):
        head = repository.head() or head
        timeline = replay_for_report(Workspace(repository, request.workspace), head, progress)
        result = _planned(timeline, request)
        if result.steps:
            _carry_out(timeline, result, went_back=bool(request.to or request.session))
        return result


def _planned(timeline: Timeline, request: RestoreRequest) -> Restoration:
    if request.session is not None:
        # Planned anew, it also finishes one that was cut short.
        result = plan_session(timeline, request)
        keep_forgotten_out(timeline.workspace, result)
        return result
    result = plan(timeline, request)
    steps = {step.path: step for step in result.steps}
    for step in _unfinished(timeline.workspace.repository):
        is_asked = not request.paths or any(reaches(typed, step.path) for typed in request.paths)
        if is_asked and (request.to is None or step.path not in steps):
            steps[step.path] = step
            result.obstacles = [found for found in result.obstacles if found.path != step.path]
    result.steps = [steps[path] for path in sorted(steps)]
    keep_forgotten_out(timeline.workspace, result)
    return result


def _carry_out(timeline: Timeline, result: Restoration, went_back: bool) -> None:
    repository = timeline.workspace.repository
    result.kept = keep_staged(repository, result.steps, "Staged before a restore")
    result.kept |= keep_replaced(repository, result.steps, "Replaced by a restore")
    # Staged damage goes first: behind a mended file, a second run would not see it.
    if staged := {step.path for step in result.steps}.intersection(staged_paths(repository)):
        wait_for_index(repository, PATIENCE_SECONDS)
        unstage(repository, sorted(staged))
    entries = _store_steps(repository, result)
    _remember(repository, result.steps, entries)
    write_files(repository, result)
    try:
        _commit_restored(timeline, result, entries, went_back)
    except CommitRefusedError as error:
        reason = f"back on disk, but git refused the commit: {excerpt(str(error), 400)}"
        result.obstacles += [
            Obstacle(step.path, reason) for step in result.steps if step.path in entries
        ]
    else:
        _forget(repository)
