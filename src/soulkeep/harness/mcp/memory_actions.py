"""What the tools on identity and memory do: each calls the API, and keeps to the one agent.

The actions run in a worker, and import nothing of the SDK.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from soulkeep.api.json_common import Json
from soulkeep.api.opening import TopPath
from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.git.worktree import uncommitted_paths
from soulkeep.git.write import CommitRefusedError
from soulkeep.harness.mcp.confinement import Confinement, one_commit, plain_message
from soulkeep.history.revisions import commit_named
from soulkeep.operations.committing import RefusedError
from soulkeep.report.findings import findings_text
from soulkeep.report.page import Page
from soulkeep.report.save import write_saved
from soulkeep.rules.claims import RECEIPT_MISSING
from soulkeep.rules.message import is_filled_in, one_line
from soulkeep.rules.model import Finding, Harm
from soulkeep.session.journal import daily, lessons
from soulkeep.workspace.paths import ROOT, contains, join

_MOST_FINDINGS = 20
_HOW_TO_DISCLOSE = 'To disclose, call this tool again with disclose=[{"path": …, "reason": …}].'
_HOW_TO_CLAIM = "Describe the edit without claiming a result, or deliver it with task_finish."


def boot(within: Confinement, budget: int, without: list[str]) -> Json:
    """Give all that a new session needs."""
    names = [within.path(name).removeprefix(join(within.workspace.folder, "")) for name in without]
    booted = within.workspace.boot(budget=budget, shared=within.grant.shared, without=names)
    if not booted.text:
        raise SoulkeepError(f"your boundaries do not fit in {budget} bytes", "Raise `budget`.")
    return {"text": booted.text, "damaged": not booted.ok, "left_out": booted.left_out}


def search(within: Confinement, query: str, limit: int, history: bool) -> Json:
    """Search the agent's files."""
    return within.workspace.search(query, limit, history=history).to_json()


def diff(within: Confinement, old: str, new: str, paths: list[str]) -> Json:
    """Compare two versions statement by statement."""
    wanted = list(map(within.path, paths))
    # With no commit yet, there is no HEAD to name.
    words = [] if old in ("", "HEAD") and not new else [old or "HEAD", *filter(None, [new])]
    # As ids, or a word that names a file would be taken for a path.
    commits = [commit_named(within.workspace, one_commit(word)) for word in words]
    found = within.workspace.diff(*commits, paths=wanted, no_score=True).to_json()
    return {name: _own(within, found[name]) for name in ("changes", "files")}


def log(within: Confinement, since: str, until: str, paths: list[str], limit: int) -> Json:
    """Tell the agent's history."""
    wanted = list(map(within.path, paths))
    found = within.workspace.log(paths=wanted, since=since, until=until).to_json()
    lists = {name: _own(within, found[name]) for name in ("changes", "findings")}
    ours = within.workspace.folder
    lists["scores"] = [score for score in reversed(found["scores"]) if score["workspace"] == ours]
    return {name: rows[:limit] for name, rows in lists.items()} | {
        "caveats": found["caveats"],
        "omitted": sum(len(rows[limit:]) for rows in lists.values()),
    }


def score(within: Confinement, revision: str) -> Json:
    """Give the integrity score."""
    found = within.workspace.score(one_commit(revision) if revision else None)
    ours = [score for score in found.scores if score.workspace == within.workspace.folder]
    if not ours:
        hint = "Name a later one, or `save`."
        raise SoulkeepError("this agent has no files in that commit", hint)
    committed = [
        score for score in found.standing.committed if score.workspace == ours[0].workspace
    ]
    standing = found.standing._replace(scores=ours, committed=committed)
    return replace(found, standing=standing).to_json()


def _own(within: Confinement, rows: Iterable[Json]) -> list[Json]:
    """The rows about this agent's files, without text that came from another's."""
    kept = []
    for row in rows:
        is_ours = row["workspace"] in (None, within.workspace.folder)
        if is_ours and within.owns(row["path"] or row["workspace"] or ROOT):
            is_moved_in = row.get("from_path") and not within.owns(row["from_path"])
            kept.append(row | {"before": None, "how": "added"} if is_moved_in else row)
    return kept


def note(within: Confinement, text: str) -> Json:
    """Add an entry to today's log."""
    path, clock = within.workspace.note(text)
    return {"path": path, "time": clock, "added": True}


def remember(
    within: Confinement, text: str, section: str, replaces: str, disclose: list[dict[str, str]]
) -> Json:
    """Write a fact to long-term memory."""
    from soulkeep.api.json_memory import remembered_json
    from soulkeep.session.memory.remember import remember

    lines = disclosure_lines(within, disclose)
    with refusals_explained():
        result = remember(within.workspace, text, section or None, replaces or None, lines)
    return remembered_json(result)


def forget(within: Confinement, words: str, reason: str, everywhere: bool, dry_run: bool) -> Json:
    """Take a fact out, and keep it out."""
    from soulkeep.api.json_memory import forgetting_json
    from soulkeep.session.memory.forget import forget

    with refusals_explained():
        return forgetting_json(forget(within.workspace, words, reason, everywhere, dry_run))


def handoff(within: Confinement, text: str) -> Json:
    """Leave a handoff for the next session."""
    path, clock, added = daily.handoff(within.workspace, text)
    return {"path": path, "time": clock, "added": added}


def curate(within: Confinement, both_hold: list[str]) -> Json:
    """List what long-term memory needs, after recording which pairs both hold."""
    from soulkeep.api.json_reports import curation_json
    from soulkeep.insight.curation import answer_both_hold, curation

    answer_both_hold(within.workspace, both_hold)
    lists = curation_json(curation(within.workspace.current()))
    apart = {name: lists.pop(name) for name in ("conflicts", "unexamined")}
    return apart | {"items": [item for items in lists.values() for item in items]}


def correct(within: Confinement, text: str, same_as: str) -> Json:
    """Record an owner's correction."""
    from soulkeep.search.semantic import close_in_meaning

    found = lessons.correct(within.workspace, text, same_as or None, close_in_meaning)
    return {
        "path": found.path,
        "id": found.id,
        "times": len(found.repeat.corrections) if found.repeat else 1,
        "lesson": found.lesson,
        "candidates": {repeat.id: repeat.text for repeat in found.candidates},
    }


def learn(within: Confinement, text: str, category: str, answers: str) -> Json:
    """Record a lesson."""
    found = lessons.learn(within.workspace, text, category, answers or None)
    return {
        "path": found.path,
        "added": found.added,
        "repeats_without_lesson": [repeat.text for repeat in found.still_repeated],
        "answers": [repeat.id for repeat in found.answers],
        "candidates": {
            repeat.id: repeat.text for repeat in (*found.candidates, *found.still_repeated)
        },
    }


def save(
    within: Confinement, message: str, disclose: list[dict[str, str]], paths: list[str]
) -> Json:
    """Commit the changed files that pass."""
    message, lines = plain_message(message), disclosure_lines(within, disclose)
    if not (changed := _changed(within, list(map(within.path, paths)))):
        return {"commit": None, "saved": [], "notices": [], "findings": []}
    with refusals_explained():
        result = within.workspace.save(changed, message=message, disclose=lines)
    if (saved := result.saved).held:
        write_saved(page := Page(), saved)
        raise RefusalError("\n".join([*_ways_forward(saved.errors), str(page)]))
    return result.to_json()


def _changed(within: Confinement, wanted: Sequence[str]) -> list[TopPath]:
    """The agent's files that have a role, and any other file of its own that it names."""
    layout = within.workspace.layout
    for path in wanted:
        if not layout.exists(path):
            raise SoulkeepError(f"there is no file {path}")
    changed = []
    for path in uncommitted_paths(within.workspace.repository):
        is_asked_for = not wanted or any(contains(prefix, path) for prefix in wanted)
        if within.owns(path) and is_asked_for and (path in wanted or layout.is_saved(path)):
            changed.append(TopPath(path))
    # A file that was staged and then deleted is nothing to save.
    return list(filter(layout.exists, changed))


def disclosure_lines(within: Confinement, disclose: Sequence[dict[str, str]]) -> list[str]:
    """Write a client's disclosures as `--disclose` takes them."""
    for disclosure in disclose:
        if not is_filled_in(disclosure["reason"]) or "\0" in disclosure["reason"]:
            raise SoulkeepError("a disclosure gives no reason", "Say what changed and why.")
    return [
        f"{within.path(disclosure['path'])}: {one_line(disclosure['reason'])}"
        for disclosure in disclose
    ]


@contextmanager
def refusals_explained() -> Iterator[None]:
    """Turn a refused commit into an error that a model can act on."""
    try:
        yield
    except RefusedError as error:
        lines = ["Nothing was committed.", *refusal_lines(error.errors)]
        raise RefusalError("\n".join(lines)) from error
    except CommitRefusedError as error:
        raise RefusalError(
            f"git refused the commit, and your files are unchanged:\n{error}"
        ) from None


def refusal_lines(errors: Sequence[Finding]) -> list[str]:
    """Say how to go on, and then what was found."""
    return [*_ways_forward(errors), findings_text(errors[:_MOST_FINDINGS])]


def _ways_forward(errors: Sequence[Finding]) -> Iterator[str]:
    """The findings' own hints name commands, which a client may have no shell for."""
    if any(finding.asks_for_disclosure for finding in errors):
        yield _HOW_TO_DISCLOSE
    if any(finding.rule == RECEIPT_MISSING.id for finding in errors):
        yield _HOW_TO_CLAIM
    if any(finding.harm is Harm.UNAPPROVED for finding in errors):
        yield "Only your owner can approve a protected change: tell them what you want, and why."
