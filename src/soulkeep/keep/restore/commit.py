"""The commit that records a restore, with the lines that leave `verify` clean."""

import copy
import os
from collections.abc import Iterator, Mapping, Sequence

from soulkeep.errors import SoulkeepError
from soulkeep.git.filters import store_filtered
from soulkeep.git.index import tree_of_entries
from soulkeep.git.objects import FILE_MODE, Entry
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import ignored_paths, working_blob_ids
from soulkeep.git.write import commit, unstage
from soulkeep.git.writers import wait_for_index
from soulkeep.history.timeline import Timeline
from soulkeep.keep.local import SCRATCH, make_local
from soulkeep.keep.lock import PATIENCE_SECONDS
from soulkeep.keep.recovery import committing
from soulkeep.keep.restore.content import is_file
from soulkeep.keep.restore.damage import open_findings
from soulkeep.keep.restore.model import Obstacle, Restoration, Step
from soulkeep.keep.restore.past import Names
from soulkeep.receipts.message import Message, as_written, authored_line
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.change import Change
from soulkeep.rules.judge import judge
from soulkeep.rules.model import DISCLOSE, Finding
from soulkeep.rules.staged import new_change
from soulkeep.text.safe import count, printable
from soulkeep.workspace.policy import ERROR


def store_steps(repository: Repository, result: Restoration) -> dict[str, Entry]:
    """The blobs to commit, written through git's filters."""
    tree = repository.tree_of(repository.head())
    ignored = ignored_paths(repository, [step.path for step in result.steps])
    entries = {}
    for step in result.steps:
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


def commit_restored(
    timeline: Timeline, result: Restoration, entries: Mapping[str, Entry], went_back: bool
) -> None:
    repository = timeline.reader.repository
    steps = [step for step in result.steps if step.path in entries]
    while steps:
        chosen = {step.path: entries[step.path] for step in steps}
        change = _change(timeline, chosen)
        findings = judge(change).findings
        # Disclosing an injection is not restore's decision, even where the text is old.
        refusals = {one.path: one for one in findings if _blocks(one) and one.path in chosen}
        if not refusals:
            break
        for path, finding in refusals.items():
            result.obstacles.append(Obstacle(path or "", _why_uncommitted(finding)))
        steps = [step for step in steps if step.path not in refusals]
    else:
        return
    by_path = {step.path: step for step in steps}
    disclosed = {one.path for one in findings if RULES[one.rule].remedy == DISCLOSE}
    lines = [
        f"Disclosure: {as_written(one.path)}: {_reason(one)}"
        for one in steps
        if one.path in disclosed
    ]
    lines += _settlements(timeline, change, by_path, went_back, result)
    _commit(repository, "\n".join([_subject(steps), "", *dict.fromkeys(lines)]), chosen, change)
    result.commit, result.committed = repository.head(), list(chosen)


def _blocks(finding: Finding) -> bool:
    needs_more = RULES[finding.rule].remedy != DISCLOSE or finding.rule == "injection"
    return finding.severity == ERROR and needs_more


def _why_uncommitted(finding: Finding) -> str:
    lead = "back on disk, but not committed"
    if finding.rule == "secret":
        return f"{lead}, because the old text holds a credential. Take it out, then `soulkeep save`"
    if finding.rule == "approval-missing":
        return f"{lead}: it is protected. `soulkeep propose` puts this text to an owner"
    return f"{lead}: it {finding.message} [{finding.rule}]. Correct it, then `soulkeep save`"


def _change(timeline: Timeline, entries: Mapping[str, Entry]) -> Change:
    repository = timeline.reader.repository
    head = repository.head() or timeline.tip
    tree = tree_of_entries(repository, entries, repository.tree_of(head))
    return new_change(timeline.reader, [head], tree, "")


def _subject(steps: Sequence[Step]) -> str:
    names = ", ".join(printable(step.path) for step in steps)
    # A file's name can read like a claim.
    if len(names) > 60 or Message(f"Restore {names}").claim:
        names = count(len(steps), "file")
    return f"Restore {'a section of ' * all(step.section for step in steps)}{names}"


def _reason(step: Step) -> str:
    what = "one section" if step.section else "the text"
    return f"put back {what} of {step.source[:7] or 'before'}" + ", beside newer text" * step.merged


def _settlements(
    timeline: Timeline,
    change: Change,
    steps: Mapping[str, Step],
    went_back: bool,
    result: Restoration,
) -> Iterator[str]:
    """For the findings that are undone, where the rule cannot tell that by itself."""
    names, repository = Names(timeline), timeline.reader.repository
    for record, findings in open_findings(timeline):
        for finding in findings:
            step = steps.get(names.today(finding.path or "", record.id))
            if step is None or step.section:
                continue
            if went_back:
                if step.merged or repository.is_ancestor(record.id, step.source):
                    continue
            elif not any(cause[:2] == (finding.rule, record.id) for cause in step.causes):
                continue
            rule, edit = RULES[finding.rule], change.edit_at.get(step.path) or change.policy_edit
            if edit and rule.repaired_by and rule.repaired_by(finding.evidence, edit, change):
                continue
            if went_back or (rule.remedy == DISCLOSE and rule.id != "injection"):
                path = as_written(finding.path or "")
                yield f"Settles: {record.id[:12]} {rule.id} {path}: {_reason(step)}"
                yield authored_line(record.id, repository.objects.commit(record.id).authored)
            elif timeline.is_since_init(record):
                reason = f"some of [{rule.id}] from {record.id[:7]} remains; correct it by hand"
                result.obstacles.append(Obstacle(step.path, reason))


def _commit(
    repository: Repository, message: str, entries: Mapping[str, Entry], change: Change
) -> None:
    paths = list(entries)
    wait_for_index(repository, PATIENCE_SECONDS)
    with committing(repository, paths):
        if working_blob_ids(repository, paths) == {path: entries[path].id for path in paths}:
            commit(repository, message, paths)
            return
        # A file has edits of its own that stay uncommitted, so git gets an index of its own.
        index = make_local(repository, f"{SCRATCH}/restore-index")
        aside = copy.copy(repository)
        aside.environment = {**repository.environment, "GIT_INDEX_FILE": index}
        repository.read("read-tree", change.tree or "", environment={"GIT_INDEX_FILE": index})
        if [repository.head()] != change.parents:
            raise SoulkeepError("another commit came in between", "Run restore again.")
        commit(aside, message)
        os.unlink(index)
        wait_for_index(repository, PATIENCE_SECONDS)
        unstage(repository, paths)
