"""Change one operator or constant at a time, in a copy of the tree, and see if a test fails.

    python benchmarks/mutation.py [merge] [rules] [health] [OPTIONS]

The mutants are cosmic-ray's. Its runner gives every mutant the same tests, so this one is used in
its place: each gets those of its package's nearest tests that run its line, in any process.
"""

import argparse
import ast
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import parso
from cosmic_ray import plugins
from cosmic_ray.ast import ast_nodes

from branch_coverage import PROJECT, records, traced_tests, unpack

# The source, the default sample size, and the nearest tests.
PACKAGES = {
    "merge": ("statements/merge", 60, ["tests/statements/merge"]),
    "rules": ("rules", 35, ["tests/rules", "--ignore=tests/rules/receipts"]),
    "health": ("health", 20, ["tests/health"]),
}
# `a + b` as `a << b` only raises, and `==` as `is` tests Python's interning.
POINTLESS = ("_Pow", "_Mod", "Shift", "_BitXor", "_Is", "_Invert")
OPERATORS = [
    plugins.get_operator(name)()
    for name in sorted(plugins.operator_names())
    if not plugins.get_operator(name).arguments()
    and not name.removesuffix("Not").endswith(POINTLESS)
]
CPU_SECONDS, BYTES = 60, 4 << 30


def is_annotation(node):
    while node.parent:
        before = node.get_previous_sibling()
        if before == "->" or (before == ":" and node.parent.type in ("tfpdef", "annassign")):
            return True
        node = node.parent
    return False


def places(path):
    """Each node that can be mutated, by its number in the file, with the ways to do it."""
    for number, node in enumerate(ast_nodes(parso.parse(path.read_text(encoding="utf-8")))):
        ways = [
            (operator, index, start[0])
            for operator in OPERATORS
            for index, (start, _) in enumerate(operator.mutation_positions(node))
        ]
        if ways and not is_annotation(node):
            yield path, number, ways


def mutate(text, number, operator, index):
    """The mutated text, and the first line of its statement if that is in a function's body."""
    tree = parso.parse(text)
    node = list(ast_nodes(tree))[number]
    statement = node
    while statement.parent.type not in ("suite", "file_input"):
        statement = statement.parent
    line = statement.start_pos[0] if statement.search_ancestor("funcdef") else None
    siblings = node.parent.children
    position = next(place for place, sibling in enumerate(siblings) if sibling is node)
    siblings[position : position + 1] = filter(None, [operator.mutate(node, index)])
    return tree.get_code(), line


def tests_by_line(environment):
    """The tests that run each line of each file. Under line None are all that use the file.

    Also returns about how long each test takes, so that the quickest can go first.
    """
    tests, seconds, last = defaultdict(set), Counter(), None
    for saved, test, files in records(environment):
        seconds[test] += saved - (last or saved)
        last = saved
        for name, arcs in files.items() if test else ():
            for line in {None, *(unpack(arc)[1] for arc in arcs)}:
                tests[name, line].add(test)
    return tests, seconds


def quickest(tests, seconds, allowed):
    """The tests, quickest first, up to the one that uses up the time allowed."""
    for test in sorted(tests, key=seconds.get):
        yield test
        if (allowed := allowed - seconds[test]) <= 0:
            return


def limit():
    """End a mutant that loops, by processor time, which a busy machine does not change."""
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_DATA, (BYTES, BYTES))


def first_failure(tree, environment, tests):
    """What pytest said of the first test to fail, or None if all pass."""
    command = [environment / "bin" / "python", "-m", "pytest", "-qx", "--tb=no", *options(tree)]
    done = subprocess.run(
        [*command, *tests], cwd=tree, capture_output=True, text=True, preexec_fn=limit
    )
    said = (done.stdout + done.stderr).splitlines()
    failures = (line for line in said if line.startswith(("FAILED", "ERROR", "E ")))
    return next(failures, f"status {done.returncode}") if done.returncode else None


def options(tree):
    return [f"--basetemp={tree.parent / 'tmp'}", "--hypothesis-seed=0", "--assert=plain"]


def measure(name, arguments, scratch):
    *_, nearest = PACKAGES[name]
    tree, environment = scratch / "tree", scratch / "environment"
    shutil.copytree(PROJECT, tree, ignore=lambda _, names: {".git", ".venv", "node_modules"})
    if traced_tests(environment, tree, [*options(tree), *nearest]):
        sys.exit("The tests fail without a mutant.")
    next(environment.rglob("trace.pth")).unlink()
    try_mutants(name, arguments, tree, environment)


def try_mutants(name, arguments, tree, environment):
    folder, size, _ = PACKAGES[name]
    tests, seconds = tests_by_line(environment)
    paths = sorted((tree / "src" / "soulkeep" / folder).glob("*.py"))
    found = [place for path in paths if path.name not in arguments.skip for place in places(path)]
    chance, counts = random.Random(arguments.seed), Counter()
    for path, number, ways in chance.sample(found, len(found)):
        if counts.total() == (arguments.mutants or size):
            break
        operator, index, line = chance.choice(ways)
        original = path.read_text(encoding="utf-8")
        mutant, statement = mutate(original, number, operator, index)
        try:
            ast.parse(mutant)
        except SyntaxError:  # `not` before `:=`, for one.
            continue
        chosen = tests[str(path), statement] | tests[str(path), line]
        path.write_text(mutant, encoding="utf-8")
        failure = chosen and first_failure(
            tree, environment, quickest(chosen, seconds, arguments.seconds)
        )
        path.write_text(original, encoding="utf-8")
        outcome = "killed" if failure else "survived" if chosen else "not reached"
        counts[outcome] += 1
        print(f"{outcome}: {os.path.relpath(path, tree)}:{line} {type(operator).__name__}")
        print(f"    {(failure or mutant.splitlines()[line - 1].strip())[:150]}", flush=True)
    print(f"{name}: {counts.total()} of {len(found)} places: {dict(counts)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("packages", nargs="*", help=f"of {', '.join(PACKAGES)}; all by default")
    parser.add_argument("--mutants", type=int, help="how many for each package")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="of tests per mutant")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--skip", nargs="+", default=[], help="names of files to leave out")
    arguments = parser.parse_args()
    if unknown := set(arguments.packages) - set(PACKAGES):
        parser.error(f"no such package: {', '.join(sorted(unknown))}")
    # Or every mutant would compile the whole source again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for name in arguments.packages or PACKAGES:
        with tempfile.TemporaryDirectory() as scratch:
            measure(name, arguments, Path(scratch).resolve())


if __name__ == "__main__":
    main()
