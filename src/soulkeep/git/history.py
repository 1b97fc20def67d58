"""Questions to history: the commit graph, what each commit changed, and what a ref leads to."""

import os
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import IO

from soulkeep.errors import SoulkeepError
from soulkeep.git.diff import Delta, diff_trees
from soulkeep.git.objects import Commit, Entry, UnreadableObjectError
from soulkeep.git.process import decode_path, encode_path, start_git
from soulkeep.git.refs import list_refs
from soulkeep.git.repository import Repository
from soulkeep.text.spelling import names_on_disk, respelled, spellings

# Each commit's parents, with parents listed before their children.
Graph = dict[str, tuple[str, ...]]

_RAW_DIFF = ("-r", "--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none")


def resolve_range(repository: Repository, text: str | None) -> tuple[str, list[str]]:
    """The tip of REV, A..B or A...B, and the commits whose history is left out."""
    if text is None:
        head = repository.head()
        if head is None:
            raise _no_head(repository)
        return head, []
    start, dots, end = text.partition("..." if "..." in text else "..")
    if not dots:
        return _must_resolve(repository, text), []
    return _must_resolve(repository, end or "HEAD"), [_must_resolve(repository, start or "HEAD")]


def _no_head(repository: Repository) -> SoulkeepError:
    named = repository.ask("rev-parse", "-q", "--verify", "HEAD")
    if named:
        return UnreadableObjectError(named)
    if list_refs(repository, "refs/heads"):
        return SoulkeepError("the current branch has no commits", "Name a branch that has.")
    return SoulkeepError("this repository has no commits yet", "Run `soulkeep init` to make one.")


def _must_resolve(repository: Repository, revision: str) -> str:
    commit_id = repository.resolve(revision)
    if commit_id is None:
        problem = f"{revision} is not a commit in this repository"
        raise SoulkeepError(problem, _hint_for_unknown(repository, revision))
    return commit_id


def _hint_for_unknown(repository: Repository, revision: str) -> str:
    in_head = repository.ask("rev-parse", "-q", "--verify", f"HEAD:{revision}")
    if revision and (in_head or os.path.lexists(revision)):
        return "It is a path. Commands that take paths want them after `--`."
    if shallow_commits(repository):
        return "This clone is shallow, and `git fetch --unshallow` gets the older commits."
    return "Give a branch, a tag or an id that `git log` shows."


def commit_graph(repository: Repository, tips: Sequence[str]) -> Graph:
    """Read all that `tips` lead to. A parent that cannot be read is named but has no entry."""
    return start_commit_graph(repository, tips)()


def start_commit_graph(repository: Repository, tips: Sequence[str]) -> Callable[[], Graph]:
    """Start git's walk of the commits, and return a function that waits for the graph."""
    arguments = ["rev-list", "--date-order", "--reverse", "--parents", *tips, "--"]
    environment = {**repository.reading_environment, "GIT_FLUSH": "0"}
    process = start_git(
        arguments, repository.folder, environment, subprocess.DEVNULL, subprocess.DEVNULL
    )

    def finish() -> Graph:
        rows = process.communicate()[0]
        return _readable_graph(repository, tips) if process.returncode else parse_graph(rows)

    return finish


def parse_graph(rows: bytes) -> Graph:
    """Parse the output of `git rev-list --parents`."""
    return {ids[0]: tuple(ids[1:]) for ids in map(str.split, rows.decode().splitlines())}


def _readable_graph(repository: Repository, tips: Sequence[str]) -> Graph:
    graph: Graph = {}
    visited: dict[str, tuple[str, ...] | None] = {}
    stack = list(tips)
    while stack:
        commit_id = stack[-1]
        if commit_id in visited:
            if (parents := visited[stack.pop()]) is not None:
                graph.setdefault(commit_id, parents)
            continue
        try:
            visited[commit_id] = parents = repository.objects.commit(commit_id).parents
            stack.extend(parent for parent in parents if parent not in visited)
        except UnreadableObjectError:
            visited[commit_id] = None
    return graph


def ancestors(
    graph: Mapping[str, Sequence[str]], tips: Sequence[str], found: set[str] | None = None
) -> set[str]:
    """The tips and everything behind them, added to an earlier answer if that is `found`."""
    found, stack = set() if found is None else found, list(tips)
    while stack:
        commit_id = stack.pop()
        if commit_id not in found:
            found.add(commit_id)
            stack.extend(graph.get(commit_id, ()))
    return found


def shallow_commits(repository: Repository) -> frozenset[str]:
    """Commits whose parents a shallow clone left out."""
    try:
        with open(os.path.join(repository.common_dir, "shallow"), encoding="ascii") as file:
            return frozenset(file.read().split())
    except OSError:
        return frozenset()


def first_parent_deltas(
    repository: Repository, graph: Graph, commits: Sequence[str]
) -> Iterator[tuple[str, list[Delta] | None]]:
    """What each commit changed, in the order given; None where a tree cannot be read."""
    position = 0
    while position < len(commits):
        rest = commits[position:]
        for commit_id, deltas in _stream(repository, graph, rest) if len(rest) > 2 else ():
            position += 1
            yield commit_id, deltas
        # Two are not worth a process. If git stopped early, one of these two is unreadable.
        for commit_id in commits[position : position + 2]:
            position += 1
            try:
                old = repository.tree_of(graph[commit_id][0] if graph[commit_id] else None)
                yield commit_id, diff_trees(repository.objects, old, repository.tree_of(commit_id))
            except UnreadableObjectError:
                yield commit_id, None


def _stream(
    repository: Repository, graph: Graph, commits: Sequence[str]
) -> Iterator[tuple[str, list[Delta]]]:
    requests = _lines(" ".join((commit, *graph[commit][:1])) for commit in commits)
    arguments = ["diff-tree", "--stdin", "--always", "--root", *_RAW_DIFF]
    with _start_with_input(repository, arguments, requests) as process:
        assert process.stdout
        expected = iter(commits)
        current: str | None = None
        deltas: list[Delta] = []
        fields = _fields(process.stdout)
        for field in fields:
            if field.startswith(b":"):
                deltas.append(_parse_delta(field, next(fields, b"")))
                continue
            if current:
                yield current, deltas
            current, deltas = field.decode(), []
            if current != next(expected, None):
                return
        if current and process.wait() == 0:
            yield current, deltas


def _start_with_input(
    repository: Repository, arguments: Sequence[str], requests: bytes
) -> "subprocess.Popen[bytes]":
    """Start git on more input than a pipe would hold, for its output to be read as it comes."""
    import tempfile

    environment = {**repository.reading_environment, "GIT_FLUSH": "0"}
    with tempfile.TemporaryFile() as file:
        file.write(requests)
        file.seek(0)
        return start_git(
            arguments, repository.folder, environment, file.fileno(), subprocess.DEVNULL
        )


def _parse_delta(header: bytes, path: bytes) -> Delta:
    old_mode, new_mode, old_id, new_id, _ = header.decode()[1:].split(" ")
    return Delta(
        decode_path(path),
        None if old_mode == "000000" else Entry(old_mode, old_id),
        None if new_mode == "000000" else Entry(new_mode, new_id),
    )


def _fields(stream: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while block := stream.read(1 << 15):
        *complete, rest = (rest + block).split(b"\0")
        yield from complete


def _lines(items: Iterable[str]) -> bytes:
    return encode_path("".join(f"{item}\n" for item in items))


def object_kinds(repository: Repository, names: Iterable[str]) -> dict[str, str]:
    """Map the id of each of these objects that the repository has to its type."""
    # A partial clone would otherwise go and fetch the ones that it lacks.
    offline = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
    rows = repository.read("cat-file", "--batch-check", stdin=_lines(names), environment=offline)
    fields = (row.split() for row in rows.decode("utf-8", "replace").splitlines())
    return {row[0]: row[1] for row in fields if len(row) == 3}


def graph_between(repository: Repository, tips: Sequence[str], known: Sequence[str]) -> Graph:
    """The commits behind `tips` but not behind `known`. Their parents may have no entry."""
    request = _lines([*tips, *(f"^{commit}" for commit in known)])
    options = ("--topo-order", "--reverse", "--parents", "--ignore-missing", "--stdin")
    return parse_graph(repository.read("rev-list", *options, stdin=request))


def peel(repository: Repository, object_id: str) -> tuple[list[tuple[str, str]], str, str]:
    """The name and message of each annotated tag on the way, then the target's type and id."""
    tags = []
    kind = object_kinds(repository, [object_id]).get(object_id, "")
    while kind == "tag":
        text = repository.objects.read(object_id).decode("utf-8", "replace")
        header, _, message = text.partition("\n\n")
        object_id, kind, name = (row.partition(" ")[2] for row in header.split("\n")[:3])
        tags.append((name, message))
    return tags, kind, object_id


def objects_behind(repository: Repository, tips: Sequence[str], limit: int) -> Iterator[bytes]:
    """Every commit, tag and file version of at most `limit` bytes, newest first."""
    options = ["--objects", "--no-object-names", f"--filter=blob:limit={limit + 1}"]
    options += ["--missing=allow-any", "--ignore-missing", "--stdin"]
    requests = repository.read("rev-list", *options, stdin=_lines(tips))
    with _start_with_input(repository, ["cat-file", "--batch", "--buffer"], requests) as process:
        assert process.stdout
        while header := process.stdout.readline().split():
            if len(header) == 3:
                data = process.stdout.read(int(header[2]) + 1)
                if header[1] != b"tree":
                    yield data[:-1]


def find_commits(
    repository: Repository,
    revisions: Sequence[str],
    paths: Sequence[str] = (),
    *,
    most: int | None = None,
    merges: bool = True,
    mentioning: str | None = None,
    author: str | None = None,
    strict: bool = False,
) -> list[str]:
    """List the commits that change `paths`, newest first. `^REV` leaves out what is behind REV.

    `mentioning` and `author` are plain text, in any case. If git cannot read that far, there
    are none, or `strict` raises.
    """
    options = ["--fixed-strings", "--regexp-ignore-case"] + ["--no-merges"] * (not merges)
    limits = {"max-count": most, "grep": mentioning, "author": author}
    options += [f"--{name}={value}" for name, value in limits.items() if value is not None]
    arguments = ("rev-list", *options, *revisions, "--", *paths)
    return (
        repository.read(*arguments).decode() if strict else repository.ask(*arguments) or ""
    ).split()


def commits_mentioning(repository: Repository, texts: Sequence[str], since: float) -> list[str]:
    """List HEAD's commits since a Unix time whose message has one of `texts`, newest first."""
    options = ["--fixed-strings", "--regexp-ignore-case", f"--max-age={max(int(since), 0)}"]
    options += [f"--grep={text}" for text in texts]
    return repository.read("rev-list", *options, "HEAD", "--").decode().split()


def path_history(
    repository: Repository,
    tip: str,
    paths: Sequence[str],
    *,
    by_date: bool = False,
    idle_merges: bool = True,
) -> list[str]:
    """List the commits that change `paths` on any side of a merge, parents first.

    Without `idle_merges`, a merge that joins no such commits is left out.
    """
    options = ["--reverse", "--full-history", "--date-order" if by_date else "--topo-order"]
    options += ["--simplify-merges"] * (not idle_merges)
    return (repository.ask("rev-list", *options, tip, "--", *paths) or "").split()


def pushed_commits(repository: Repository, remote: str) -> list[str]:
    """List the tips that this clone has pushed to `remote`, by its reflogs."""
    options = ("--walk-reflogs", "--grep-reflog=^update by push", f"--remotes={remote}")
    return (repository.ask("rev-list", *options) or "").split()


def is_unreferenced(repository: Repository, commit: str) -> bool:
    """Return whether no ref leads to `commit`, nor did according to a reflog."""
    return bool(repository.ask("rev-list", "-1", commit, "--not", "--all", "--reflog"))


def ahead_and_behind(repository: Repository, ref: str) -> tuple[int, int] | None:
    """Count the commits that only HEAD has, and those that only `ref` has."""
    counts = (
        repository.ask("rev-list", "--left-right", "--count", f"HEAD...{ref}", "--") or ""
    ).split()
    return (int(counts[0]), int(counts[1])) if counts else None


def paths_in_tree(repository: Repository, tree: str) -> list[str]:
    """List every file of a tree."""
    return repository.paths("ls-tree", "-r", "-z", "--name-only", tree)


def commits_touching(
    repository: Repository, revisions: Sequence[str], paths: Sequence[str]
) -> list[str]:
    """List the commits that change `paths` on any side of any merge, children first."""
    options = ("rev-list", "--full-history", "--topo-order", *revisions, "--", *paths)
    return repository.read(*options).decode().split() if revisions else []


def was_ever_touched(repository: Repository, tips: Sequence[str], path: str) -> bool:
    """Return whether any commit behind `tips` changed `path`."""
    return bool(tips and repository.read("rev-list", "-1", "--full-history", *tips, "--", path))


def is_in_any_history(repository: Repository, path: str) -> bool:
    """Return whether any ref's history has `path`. False if git cannot read that far."""
    return bool(find_commits(repository, ["--all"], [path], most=1))


def stored_path(repository: Repository, path: str) -> str:
    """A path from the top, in the Unicode form that it has on disk, at HEAD or else in history."""
    if len(spellings(path)) == 1:
        return path
    top, objects, tree = repository.top, repository.objects, repository.tree_of(repository.head())
    past: dict[str, set[str]] = {}

    def exists(name: str) -> bool:
        folder, slash, last = name.rpartition("/")
        on_disk = top is not None and os.path.lexists(os.path.join(top, name))
        return on_disk or last in past.get(folder + slash, ()) or bool(objects.lookup(tree, name))

    def names_in(folder: str) -> list[str]:
        on_disk = names_on_disk(os.path.join(top, folder)) if top else []
        return [*on_disk, *objects.names_in(tree, folder), *past.get(folder, ())]

    if exists(found := respelled(path, exists, names_in)) or tree is None:
        return found
    options = ("--all", "--format=", "--name-only", "-z", "--no-renames", "--diff-filter=A")
    for added in repository.paths("log", "--root", "--no-show-signature", *options):
        folder = ""
        for step in added.split("/"):
            past.setdefault(folder, set()).add(step)
            folder += f"{step}/"
    return respelled(path, exists, names_in)


def commits_changing(
    repository: Repository, tip: str, path: str, most: int, *, merges: bool = True
) -> list[str]:
    """List the `most` newest commits that change `path`, or none if git cannot read that far."""
    return find_commits(repository, [tip], [path], most=most, merges=merges)


def last_change(repository: Repository, tip: str | None, path: str) -> Commit | None:
    """Return the newest commit behind `tip` that changes `path`."""
    found = commits_changing(repository, tip, path, 1) if tip else []
    return repository.objects.commit(found[0]) if found else None


def first_parent_line(repository: Repository, tip: str, known: Sequence[str] = ()) -> list[str]:
    """List `tip` and its first parents, newest first, as far as `known` do not have them."""
    options = ("rev-list", "--first-parent", tip, "--not", *known, "--")
    return repository.read(*options).decode().split()


def commits_after(repository: Repository, tip: str, known: list[str]) -> Graph:
    """The parents of each commit that `tip` has and `known` have not, oldest first."""
    # The usual case needs no process of its own.
    if known and [*repository.objects.commit(tip).parents] == known:
        return {tip: tuple(known)}

    order = ("--date-order", "--reverse", "--parents")
    return parse_graph(repository.read("rev-list", *order, tip, "--not", *known, "--"))


def count_commits(repository: Repository, tip: str, known: str | None = None) -> int:
    """Count the commits that `tip` has and `known` has not. 0 if git cannot read that far."""
    revisions = (tip, "--not", known) if known else (tip,)
    return int(repository.ask("rev-list", "--count", *revisions, "--") or 0)
