"""Reading typed values out of YAML nodes, with errors that name the line and the key."""

import posixpath
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import yaml

from soulkeep.text.safe import excerpt
from soulkeep.workspace.policy import PolicyError

# Each reader takes a node and its dotted key. Working on nodes keeps line numbers, and keeps
# YAML from reading `off` as false or a fingerprint as a number.
_Reader = Callable[[yaml.Node, str], Any]

BACKSLASH_HINT = "Put the value in single quotes, or write a path with `/`."
CURLY_HINT = 'Use straight quotes: ".'

_MOST_REPEATS = 3
_CURLY_QUOTES = "\u201c\u201d\u201e\u2018\u2019"
# What YAML makes of "notes\topics" or "\bword\b".
_ESCAPED = "[\0-\t\v-\x1f\x85\u2028\u2029\ud800-\udfff]"


def line_of(mark: Any) -> int:
    """As git counts lines. YAML also ends one at U+0085, U+2028 and U+2029."""
    return int(mark.buffer.count("\n", 0, mark.pointer)) + 1 if mark else 1


def problem_at(node: yaml.Node, problem: str, hint: str = "") -> PolicyError:
    return PolicyError(line_of(node.start_mark), problem, hint)


def _suggestion(word: str, choices: Iterable[str]) -> str:
    import difflib

    choices = list(choices)
    near = difflib.get_close_matches(word[:80].lower(), choices, n=1)
    return f"Did you mean `{near[0]}`?" if near else f"Use one of: {', '.join(choices)}."


def is_blank(node: yaml.Node) -> bool:
    return str(node.tag).endswith(":null")


def read_text(node: yaml.Node, key: str) -> str:
    text = read_verbatim(node, key)
    if getattr(node, "style", None) == '"' and re.search(_ESCAPED, node.value):
        raise _escape_in(node, key)
    return text


def _escape_in(node: yaml.Node, key: str) -> PolicyError:
    return problem_at(node, f"`{key}` has a backslash that YAML reads as an escape", BACKSLASH_HINT)


def read_verbatim(node: yaml.Node, key: str) -> str:
    """Control characters and all."""
    if not isinstance(node, yaml.ScalarNode) or is_blank(node) or not node.value.strip():
        raise problem_at(node, f"`{key}` needs a single value", "Put quotes around text with `: `.")
    text = str(node.value).strip()
    if "\ufffd" in text:
        problem = f"`{key}` has bytes that are not UTF-8, as in a file saved as ANSI"
        raise problem_at(node, problem, "Save the policy as UTF-8.")
    if not node.style and text[0] in _CURLY_QUOTES and text[-1] in _CURLY_QUOTES:
        raise problem_at(node, f"`{key}` has a value in curly quotes", CURLY_HINT)
    return text


def one_of(*choices: str) -> _Reader:
    def read(node: yaml.Node, key: str) -> str:
        value = read_text(node, key)
        if value.lower() not in choices:
            raise problem_at(
                node, f"`{key}` cannot be `{excerpt(value, 80)}`", _suggestion(value, choices)
            )
        return value.lower()

    return read


def read_path(node: yaml.Node, key: str) -> str:
    return inside_repository(read_text(node, key), node, key)


def inside_repository(typed: str, node: yaml.Node, key: str) -> str:
    if "\n" in typed and getattr(node, "style", None) == '"':
        raise _escape_in(node, key)
    path = posixpath.normpath(typed.replace("\\", "/"))
    if re.match(r"/|~|[A-Za-z]:|\.\.(?:/|$)", path):
        hint = "Write a relative path that stays inside the repository."
        raise problem_at(
            node, f"`{key}` has a path outside the repository: {excerpt(path, 80)}", hint
        )
    if ".git" in path.lower().split("/"):
        raise problem_at(node, f"`{key}` has a path in the git directory: {excerpt(path, 80)}")
    return path


def read_expression(node: yaml.Node, key: str) -> str:
    pattern = read_text(node, key)
    try:
        # A warning would be printed by every hook.
        with warnings.catch_warnings(action="error"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError, ValueError, Warning) as error:
        raise problem_at(node, f"`{key}` has a broken regular expression: {error}") from error
    bare = re.sub(r"\\.|\[[^\]]*\]|\{\d{1,2}\}", "x", pattern)
    if re.search(r"\)[*+{]", bare) or len(re.findall(r"[*+{]", bare)) > _MOST_REPEATS:
        hint = f"Repeat no group, and use at most {_MOST_REPEATS} of `*`, `+` and `{{}}`."
        raise problem_at(node, f"`{key}` has an expression that could run for ever", hint)
    return pattern


def list_of(read_item: _Reader) -> _Reader:
    def read(node: yaml.Node, key: str) -> list[Any]:
        if isinstance(node, yaml.MappingNode):
            raise problem_at(node, f"`{key}` needs a list", "Start each item with `- `.")
        items = node.value if isinstance(node, yaml.SequenceNode) else [node]
        return [] if is_blank(node) else [read_item(item, key) for item in items]

    return read


def table(known: Mapping[str, _Reader], others: _Reader | None = None) -> _Reader:
    def read(node: yaml.Node, key: str) -> dict[str, Any]:
        if is_blank(node):
            return {}
        if not isinstance(node, yaml.MappingNode):
            raise problem_at(node, f"`{key}` needs indented `name: value` lines")
        values: dict[str, Any] = {}
        for name_node, value_node in node.value:
            name = read_text(name_node, key or "a key")
            dotted = f"{key}.{excerpt(name, 80)}" if key else excerpt(name, 80)
            reader = known.get(name, others)
            if reader is None:
                raise problem_at(name_node, f"unknown key `{dotted}`", _suggestion(name, known))
            if name in values:
                raise problem_at(name_node, f"`{dotted}` is set twice", "Keep one of the two.")
            values[name] = reader(value_node, dotted)
        return values

    return read


def read_yes_or_no(node: yaml.Node, key: str) -> bool:
    return one_of("true", "false", "yes", "no", "on", "off")(node, key) in ("true", "yes", "on")


def record(known: Mapping[str, _Reader], *needed: str) -> _Reader:
    def read(node: yaml.Node, key: str) -> dict[str, Any]:
        fields: dict[str, Any] = table(known)(node, key)
        if missing := [name for name in needed if not fields.get(name)]:
            raise problem_at(node, f"an item of `{key}` has no `{missing[0]}`")
        return fields

    return read
