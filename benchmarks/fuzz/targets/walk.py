"""Walks through real git. Input: a commit a line, as a byte for its parents and then paths."""

import subprocess

from scratch import repository

from soulkeep.git.diff import diff_trees
from soulkeep.git.history import ancestors, commit_graph, first_parent_deltas

_MODES = (b"100644", b"100755", b"120000")


def check(data):
    opened = repository("walked")
    lines = [line for line in data.replace(b"\0", b"").split(b"\n") if line][:12]
    if not lines:
        return
    shape = [sorted({at - 1, line[0] % at}) if at else [] for at, line in enumerate(lines)]
    script = b"".join(map(_commit, range(len(lines)), shape, lines))
    command = ["git", "fast-import", "--quiet", "--force"]
    done = subprocess.run(command, input=script, cwd=opened.top, capture_output=True)
    if done.returncode:
        return
    ids = done.stdout.decode().split()
    graph = commit_graph(opened, ids[-1:])
    assert graph == {ids[at]: tuple(ids[key] for key in shape[at]) for at in range(len(ids))}
    assert list(graph) == ids and ancestors(graph, ids[-1:]) == set(ids)
    walked = dict(first_parent_deltas(opened, graph, ids))
    for commit, parents in graph.items():
        trees = opened.tree_of(parents[0] if parents else None), opened.tree_of(commit)
        assert sorted(walked[commit]) == diff_trees(opened.objects, *trees)


def _commit(number, parents, line):
    rows = [b"commit refs/heads/main", b"mark :%d" % (number + 1)]
    rows += [b"committer Fuzz <fuzz@example.com> %d +0000" % line[0], b"data 0"]
    rows += [
        b"%s :%d" % (b"merge" if at else b"from", parent + 1) for at, parent in enumerate(parents)
    ]
    for word in line[1:].split(b","):
        path = b'"%s"' % b"".join(b"\\%03o" % byte for byte in word[1:].strip(b"/") or b"a")
        if word.startswith(b"-"):
            rows.append(b"D " + path)
        else:
            rows += [
                b"M %s inline %s" % (_MODES[sum(word[:1]) % 3], path),
                b"data 1",
                b"%x" % number,
            ]
    return b"\n".join([*rows, b"", b"get-mark :%d" % (number + 1), b""])
