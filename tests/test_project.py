"""What holds for the project as a whole."""

import ast
import re
from collections import Counter
from functools import cache

from repos import PROJECT
from soulkeep.rules import catalogue
from soulkeep.rules.model import Rule

SOURCE = PROJECT / "src" / "soulkeep"


@cache
def nodes():
    """Every node of the source, with its package."""
    return [
        (path.relative_to(SOURCE).parts[0].removesuffix(".py"), node)
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    ]


def imports():
    for package, node in nodes():
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"a relative import in {package}"
            yield from ((package, f"{node.module}.{alias.name}") for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((package, alias.name) for alias in node.names)


def importers_of(*prefixes):
    return {package for package, name in imports() if name.startswith(prefixes)}


def test_no_module_imports_the_private_name_of_another():
    assert [name for _, name in imports() if re.match(r"soulkeep.*\._[^_]", name)] == []


def test_no_two_public_classes_share_a_name():
    names = Counter(node.name for _, node in nodes() if isinstance(node, ast.ClassDef))
    assert names["Workspace"]
    assert [name for name, uses in names.items() if uses > 1 and name[0] != "_"] == []


def test_only_the_git_package_runs_git_or_imports_pygit2():
    assert importers_of("pygit2") == {"git"}
    commands = {
        package
        for package, node in nodes()
        if isinstance(node, ast.List)
        and [getattr(elt, "value", 0) for elt in node.elts[:1]] == ["git"]
    }
    assert commands == {"git"}
    # The demo plays a user, who types git commands.
    assert importers_of("soulkeep.git.process.run_git") <= {"git", "cli"}
    assert importers_of("soulkeep.git.process.start_git") == {"git"}


def gives_git_arguments(node):
    """Whether this calls `read`, `ask` or `paths` of a repository, whatever that is called."""
    if not isinstance(node, ast.Call) or not node.args:
        return False
    name, first = getattr(node.func, "attr", None), node.args[0]
    is_command = isinstance(first, ast.Starred) or (
        isinstance(first, ast.Constant) and re.fullmatch(r"[a-z-]+|-C", str(first.value))
    )
    on_repository = ast.unparse(node.func).endswith(f"repository.{name}")
    return name in ("read", "ask", "paths") and bool(is_command or on_repository)


def test_git_commands_have_named_functions_in_the_git_package():
    calls = [(package, node) for package, node in nodes() if gives_git_arguments(node)]
    assert any(package == "git" for package, _ in calls)
    assert [ast.unparse(node) for package, node in calls if package != "git"] == []


def test_no_list_of_rule_ids_stands_outside_the_rules():
    """Other packages sort findings by their harm and remedy, so that a new rule needs no edit."""
    names = {name for name, value in vars(catalogue).items() if isinstance(value, Rule)}

    def is_rule(node):
        node = node.value if getattr(node, "attr", None) == "id" else node
        is_id = isinstance(node, ast.Constant) and node.value in catalogue.RULES
        return is_id or getattr(node, "id", getattr(node, "attr", None)) in names

    def is_list(node):
        return sum(map(is_rule, getattr(node, "elts", None) or getattr(node, "keys", ()))) > 1

    assert is_list(ast.parse('("secret", TOO_LARGE.id)', mode="eval").body)
    outside = (node for package, node in nodes() if package != "rules")
    assert [ast.unparse(node) for node in outside if is_list(node)] == []


def test_the_judge_neither_prints_nor_writes():
    judge = {"rules"}
    writers = ("soulkeep.git.write", "soulkeep.files.write")
    assert importers_of(*writers, "subprocess", "shutil", "click") & judge == set()
    calls = (node.func for package, node in nodes() if package in judge and type(node) is ast.Call)
    assert {"print", "open"}.isdisjoint(getattr(call, "id", None) for call in calls)


def test_the_readme_shows_what_the_demo_prints(folder):
    def timeless(text):
        text = re.sub(r"\b\d{1,2} [A-Z][a-z]{2}\b( \d{4}\b)?", "DATE", text)
        return " ".join(re.sub(r"\b[0-9a-f]{7}\b", "HASH", text).split())

    printed = timeless(folder.soulkeep("demo").ok().out)
    readme = (PROJECT / "README.md").read_text(encoding="utf-8")
    (transcript,) = re.findall(r"```console\n(.*?)```", readme, re.DOTALL)
    for passage in transcript.split("\n\n"):
        assert timeless(passage) in printed
    assert "[boundary-removed]" in transcript and "$ soulkeep status" in transcript
    assert re.findall(r"/100 \(.\) · (\S+)", printed) == ["damaged", "needs-review", "intact"]
    for shown in ("Restored 1 file", "It supersedes", "Why: every invoice stays with me"):
        assert shown in printed
    assert not any(folder.path.iterdir())
