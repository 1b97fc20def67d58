"""The gate's warnings about the routine: hooks, saves, sync, the cache and the optional layers."""

import os
import sys
import time
from collections.abc import Iterator

from soulkeep.keep.local import read_local
from soulkeep.rules.model import Finding
from soulkeep.session.boot.digest import Digest
from soulkeep.session.boot.logs import says_more_than_a_title
from soulkeep.session.boot.shelf import Shelf
from soulkeep.session.boot.times import CACHE_MINUTES, CLOCK_SKEW_SECONDS, ago, time_in
from soulkeep.session.home import Home
from soulkeep.workspace.policy import POLICY_PATH, WARNING, PolicyError
from soulkeep.workspace.roles import CONTEXT_CACHE, MOOD_STATE, WARMUP_LETTER, date_in

_LAYERS = (
    (WARMUP_LETTER, "letter-missing", "Write one with `soulkeep letter`."),
    (MOOD_STATE, "mood-missing", "Set it with `soulkeep mood set`."),
)
_SAVE = "Run `soulkeep save`, which says what is in the way."


def warning(home: Home, rule: str, name: str | None, message: str, hint: str) -> Finding:
    path = name and home.path(name)
    return Finding(rule, WARNING, path, None, message, hint, (), (), home.workspace, None, None)


def surroundings(shelf: Shelf, digest: Digest, cache: bool) -> Iterator[Finding]:
    home = shelf.home
    if not home.repository.git_dir:
        message = "git cannot read this folder as a repository, so nothing guards it"
        yield warning(home, "unguarded", None, message, "Run `soulkeep init`.")
        return
    if not shelf.is_guarded:
        message = "soulkeep is not set up here, so no commit is checked"
        yield warning(home, "unguarded", None, message, "Run `soulkeep init`.")
    elif problem := _hooks_problem(shelf):
        yield warning(home, "hooks-dead", None, problem, "Run `soulkeep init` to put them back.")
    yield from _broken_policy(shelf, digest)
    yield from _stuck_saves(shelf)
    yield from _conflicts(home)
    for name, rule, hint in _LAYERS:
        is_in_use = shelf.committed(name) or home.path(name) in digest.used
        if is_in_use and not shelf.text(name).strip():
            yield warning(home, rule, name, "is missing or empty", hint)
    if cache and (staleness := cache_staleness(shelf)):
        yield warning(home, "cache-stale", CONTEXT_CACHE, staleness, "Run `soulkeep cache`.")


def _broken_policy(shelf: Shelf, digest: Digest) -> Iterator[Finding]:
    repository = shelf.home.repository

    def on_disk() -> tuple[int, str] | None:
        from soulkeep.keep.setup.survey import working_policy

        try:
            working_policy(repository)
        except PolicyError as error:
            return error.line, error.problem
        return None

    committed = [one for _, one in digest.open if one.rule == "policy-invalid"]
    if committed:
        line, problem = committed[-1].line, committed[-1].message
        effect = "so the default rules, roles and time zone apply"
    elif shelf.has_policy_edits and (flaw := on_disk()):
        (line, problem), effect = flaw, "so the edit cannot be committed"
    else:
        return
    message = f"cannot be read, {effect}: {shelf.safe(problem)}"
    hint = f"Correct it, or run `soulkeep restore {POLICY_PATH}`."
    found = warning(shelf.home, "policy-invalid", None, message, hint)
    yield found._replace(path=POLICY_PATH, line=line)


def cache_staleness(shelf: Shelf) -> str | None:
    """None for a fresh cache, and where there is none."""
    if shelf.data(CONTEXT_CACHE) is None:
        return shelf.unreadable.get(CONTEXT_CACHE)
    built = time_in(shelf.text(CONTEXT_CACHE)[:2000])
    if built is None:
        return "does not say when it was built"
    is_fresh = -CLOCK_SKEW_SECONDS <= time.time() - built < (CACHE_MINUTES + 1) * 60
    return None if is_fresh else f"was built {ago(built)}; the limit is {CACHE_MINUTES} minutes"


def _hooks_problem(shelf: Shelf) -> str | None:
    repository = shelf.home.repository

    def look() -> str | None:
        from soulkeep.keep.setup.hook_health import hooks_problem

        return hooks_problem(repository)

    # As `hook_files.active_folder` does, whose import a boot with sound hooks is spared.
    folder = repository.hooks_folder()
    try:
        with os.scandir(folder) as entries:
            stats = [(one.name, one.stat()) for one in entries]
    except OSError:
        return look()
    files = sorted((name, one.st_mode, one.st_size, one.st_mtime_ns) for name, one in stats)
    # The hour, because the Python that the hooks name can vanish while they stay as they are.
    question = ("hooks", folder, files, sys.executable, time.time() // 3600)
    return shelf.memo.recall(question, look, keep=lambda problem: problem is None)


def _stuck_saves(shelf: Shelf) -> Iterator[Finding]:
    home, logs = shelf.home, shelf.logs
    # Refusals count only until a commit gets through, and reading them imports the judge.
    refused = read_local(home.repository, "refusals.jsonl") or b""
    if (home.head or "null").encode() in refused:
        from soulkeep.keep.saving.refusals import recent_refusals

        if refusals := recent_refusals(home.repository):
            yield warning(home, "saves-stuck", None, str(refusals), _SAVE)
            return
    old = (name for name in logs.recent if (date_in(name) or "") < logs.yesterday)
    unsaved = [n for n in old if says_more_than_a_title(shelf.text(n)) and shelf.is_changed(n)]
    if unsaved:
        from soulkeep.git.worktree import ignored_paths

        ignored = ignored_paths(home.repository, map(home.path, unsaved))
        if waiting := [name for name in unsaved if home.path(name) not in ignored]:
            message = f"notes from as long ago as {date_in(waiting[-1])} are not committed"
            yield warning(home, "saves-stuck", None, message, _SAVE)


def _conflicts(home: Home) -> Iterator[Finding]:
    if not os.path.isdir(os.path.join(home.repository.work_tree, ".soulkeep", "conflicts")):
        return
    from soulkeep.keep.syncing.conflicts import open_conflicts
    from soulkeep.text.safe import excerpt

    for record, conflict in open_conflicts(home.repository).items():
        if home.layout.home_of(conflict.path) in (None, home.workspace):
            where = f" at {excerpt(conflict.where, 80)}" if conflict.where else ""
            hint = f"Put right what is wrong, then delete {record}."
            found = warning(home, "sync-conflict", None, f"two machines disagreed{where}", hint)
            quotes = [f"kept: {excerpt(conflict.kept)}", f"other: {excerpt(conflict.other)}"]
            yield found._replace(path=conflict.path, quotes=quotes)
