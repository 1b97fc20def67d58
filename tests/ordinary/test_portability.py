"""Nothing needs Linux: POSIX-only names are guarded, and the scripts use no GNU extension."""

import ast
import re
import shutil
import subprocess

import pytest
import yaml

from repos import PROJECT

POSIX_MODULES = {"fcntl", "grp", "posix", "pty", "pwd", "resource", "syslog", "termios", "tty"}
NOT_EVERYWHERE = re.compile(
    r"os\.(fork\w*|killpg|[gs]et(e?[ug]id|pg\w+|sid|loadavg|priority)|[fl]?chown|fchmod|lchmod"
    r"|f?statvfs|mkfifo|nice|uname|sync|fdatasync|pread|pwrite|lockf|sysconf|openpty|pipe2|wait[34]?"
    r"|waitid|sched_\w+|posix_\w+|\w*xattr|register_at_fork|W[A-Z]{4,}"
    r"|O_(DIRECTORY|NOFOLLOW|NONBLOCK|CLOEXEC|SYNC|PATH|TMPFILE|BINARY))"
    r"|signal\.(SIG(KILL|HUP|PIPE|ALRM|CHLD|QUIT|STOP|USR\d|WINCH)|alarm|setitimer|pthread_\w+)"
    r"|time\.tzset|select\.e?poll|socket\.AF_UNIX"
)
# Spares most files the parser.
SUSPECT = re.compile(
    rf"{NOT_EVERYWHERE.pattern}|%-|\b({'|'.join(POSIX_MODULES)})\b"
    r"|from (os|signal|time|select|socket) "
)
GUARD = re.compile(r"sys\.platform|os\.name|hasattr\(|AttributeError|ImportError")
GNU_OR_BASH = re.compile(
    r"\b(sed +-\w*[irz]|grep +-\w*[Pz]|readlink +-\w*[fem]|stat +-\w*c|date +-\w*d|cp +-\w*[tTu]"
    r"|xargs +-\w*[rd]|head +-[nc] *-|sort +-\w*V|mktemp +-\w*p|echo +-[en]|find .*-printf"
    r"|(cat|cmp|cp|cut|grep|head|ln|mkdir|mktemp|mv|rm|sed|sort|tail|tr|wc)( +-\w+)* +--\w)"
    r"|(^|[|;&(] *)\s*(realpath|timeout|tac|nproc|flock|sha\d+sum|md5sum|mapfile|readarray) "
    r"|declare -A|\$\{\w+(,,|\^\^)",
    re.MULTILINE,
)
NOT_SH = re.compile(r"\[\[|<<<|\$'|&>|pipefail|\$\{\w+(/|:\d)|^\s*(local|source|function) ", re.M)


def unguarded(node, guarded=False):
    if isinstance(node, ast.If | ast.IfExp):
        guarded = guarded or bool(GUARD.search(ast.unparse(node.test)))
    elif isinstance(node, ast.With | ast.Try):
        heads = (
            node.items
            if isinstance(node, ast.With)
            else [handler.type for handler in node.handlers]
        )
        guarded = guarded or any(GUARD.search(ast.unparse(head)) for head in heads if head)
    elif isinstance(node, ast.Import | ast.ImportFrom | ast.Attribute) and not guarded:
        for name in names_in(node):
            if name.partition(".")[0] in POSIX_MODULES or NOT_EVERYWHERE.fullmatch(name):
                yield name
    elif isinstance(node, ast.Constant) and re.search(r"%-[dHIm]\b", str(node.value)):
        yield node.value
    for child in ast.iter_child_nodes(node):
        # A helper that is defined beside a guard is called under it.
        is_helper = isinstance(node, ast.FunctionDef) and isinstance(child, ast.FunctionDef)
        yield from unguarded(child, guarded or (is_helper and _is_used_under_a_guard(node, child)))


def names_in(node):
    if isinstance(node, ast.Attribute):
        owner = getattr(node.value, "id", None)
        return [f"{owner}.{node.attr}"] if owner and owner not in POSIX_MODULES else []
    prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
    return [prefix + alias.name for alias in node.names]


def _is_used_under_a_guard(outer, helper):
    users = [node for node in outer.body if node is not helper and helper.name in ast.unparse(node)]
    return all(isinstance(user, ast.If) and GUARD.search(ast.unparse(user.test)) for user in users)


def test_the_walk_sees_what_it_should():
    source = (
        "import fcntl\nfrom os import fork\nos.killpg(1, 2)\nif hasattr(os, 'nice'): os.nice(1)"
    )
    assert list(unguarded(ast.parse(source))) == ["fcntl", "os.fork", "os.killpg"]
    for line in ("sed -i s/a/b/ f", "x=$(realpath f)", "rm -f --verbose f", "readlink -f f"):
        assert GNU_OR_BASH.search(line)


def test_posix_only_names_are_guarded():
    found = [
        (path.name, name)
        for path in (PROJECT / "src").rglob("*.py")
        if SUSPECT.search(source := path.read_text(encoding="utf-8"))
        for name in unguarded(ast.parse(source))
    ]
    assert found == []


def code_of(script):
    return re.sub(r"(?m)^\s*#.*", "", script)


@pytest.mark.parametrize(
    "shim", sorted((PROJECT / "githooks").iterdir()), ids=lambda path: path.name
)
def test_shims_are_plain_sh(shim):
    code = code_of(shim.read_text(encoding="utf-8"))
    assert not GNU_OR_BASH.search(code) and not NOT_SH.search(code)
    subprocess.run([shutil.which("dash") or "sh", "-n", shim], check=True)


def test_the_action_runs_with_bsd_tools_and_bash_3():
    steps = yaml.safe_load((PROJECT / "action.yml").read_text(encoding="utf-8"))["runs"]["steps"]
    scripts = [code_of(step["run"]) for step in steps if "run" in step]
    assert scripts and not [found[0] for found in map(GNU_OR_BASH.search, scripts) if found]
