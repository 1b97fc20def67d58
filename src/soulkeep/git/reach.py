"""What some commits or tags lead to, and others do not."""

import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence

from soulkeep.git.process import encode_path, start_git
from soulkeep.git.repository import Repository
from soulkeep.git.walk import Graph, parse_graph


def _lines(items: Iterable[str]) -> bytes:
    return encode_path("".join(f"{item}\n" for item in items))


def object_kinds(repository: Repository, names: Iterable[str]) -> dict[str, str]:
    """By id, the type of each of these objects that the repository has."""
    # A partial clone would otherwise go and fetch the ones that it lacks.
    offline = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
    rows = repository.read("cat-file", "--batch-check", stdin=_lines(names), environment=offline)
    fields = (row.split() for row in rows.decode("utf-8", "replace").splitlines())
    return {row[0]: row[1] for row in fields if len(row) == 3}


def graph_between(repository: Repository, tips: Sequence[str], known: Sequence[str]) -> Graph:
    """The commits behind `tips` but not behind `known`. Their parents may have no entry."""
    request = _lines([*tips, *(f"^{one}" for one in known)])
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
    with tempfile.TemporaryFile() as requests:
        requests.write(repository.read("rev-list", *options, stdin=_lines(tips)))
        requests.seek(0)
        process = start_git(
            ["cat-file", "--batch", "--buffer"],
            repository.folder,
            repository.reading_environment,
            stdin=requests.fileno(),
            stderr=subprocess.DEVNULL,
        )
    with process:
        assert process.stdout
        while header := process.stdout.readline().split():
            if len(header) == 3:
                data = process.stdout.read(int(header[2]) + 1)
                if header[1] != b"tree":
                    yield data[:-1]


def local_tips(repository: Repository) -> dict[str, str]:
    """By name, the refs that people push: branches, tags, notes, and HEAD if it is detached."""
    form = "--format=%(refname) %(objectname) %(symref)"
    listed = repository.ask("for-each-ref", form, "refs/heads", "refs/tags", "refs/notes") or ""
    rows = (row.split(" ") for row in listed.split("\n") if row)
    tips = {ref: tip for ref, tip, target in rows if not target}
    if repository.branch() is None and (head := repository.head()):
        tips["HEAD"] = head
    return tips
