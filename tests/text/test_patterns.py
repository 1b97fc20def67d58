"""Possessive repeats of groups, which Python matches wrongly before 3.11.5."""

import ast
import re

from repos import PROJECT
from soulkeep.text.patterns import compile_with_atomic_groups, lazy

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")


def test_a_repeat_keeps_nothing_of_a_round_that_failed():
    for pattern in (lazy(r"(?:ab?c)*+"), compile_with_atomic_groups(r"(?:ab?c)*+", 0)):
        assert pattern.match("aca")[0] == "ac"


def test_the_rewritten_pattern_keeps_its_groups_and_flags_and_gives_nothing_back():
    pattern = compile_with_atomic_groups(r"x|(?=a)(?P<run>(?:ab)++)(a?+a)?", re.IGNORECASE)
    assert pattern.match("ABaba").group("run", 2) == ("ABab", None)


def test_each_such_pattern_is_compiled_through_lazy():
    direct = [
        (path.name, call.lineno)
        for path in (PROJECT / "src").rglob("*.py")
        if POSSESSIVE_GROUP.search(source := path.read_text(encoding="utf-8"))
        for call in ast.walk(ast.parse(source))
        if isinstance(call, ast.Call) and ast.unparse(call.func).startswith("re.")
        if POSSESSIVE_GROUP.search(ast.get_source_segment(source, call))
    ]
    assert direct == []
