"""Strict reading of soulkeep's own YAML files, with errors that name the line and the key."""

import difflib
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import yaml

from soulkeep.errors import SoulkeepError
from soulkeep.limits import MESSAGE_BYTES, MIB, NESTING_DEPTH
from soulkeep.text.codec import UNMARKED_UTF16, is_unmarked_utf16
from soulkeep.text.lines import line_number
from soulkeep.text.safe import excerpt

# Each reader takes a node and its dotted key. Working on nodes keeps line numbers, and keeps
# YAML from reading `off` as false or a fingerprint as a number.
Reader = Callable[[yaml.Node, str], Any]

_BACKSLASH_HINT = "Put the value in single quotes, or write a path with `/`."
_CURLY_HINT = 'Use straight quotes: ".'

_MOST_REPEATS = 3
_CURLY_QUOTES = "\u201c\u201d\u201e\u2018\u2019"
# What YAML makes of "notes\topics" or "\bword\b".
_ESCAPED = "[\0-\t\v-\x1f\x85\u2028\u2029\ud800-\udfff]"

# YAML takes these for letters, so in an indent or after a colon they change the structure.
_FALSE_SPACE = r"""(?m)^(?:[ -]*+|[^#:"'\n]*+:)[\u00a0\u2007\u202f\u3000]"""


class YamlError(SoulkeepError):
    """A file is invalid at one line. Its reader adds which file."""

    def __init__(self, line: int, problem: str, hint: str = "") -> None:
        super().__init__(f"line {line}: {problem}", hint)
        self.line = line
        self.problem = problem


def line_of(mark: Any) -> int:
    """As git counts lines. YAML also ends one at U+0085, U+2028 and U+2029."""
    return int(mark.buffer.count("\n", 0, mark.pointer)) + 1 if mark else 1


def problem_at(node: yaml.Node, problem: str, hint: str = "") -> YamlError:
    return YamlError(line_of(node.start_mark), problem, hint)


def _suggestion(word: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    near = difflib.get_close_matches(word[:80].lower(), choices, n=1)
    return f"Did you mean `{near[0]}`?" if near else f"Use one of: {', '.join(choices)}."


def is_blank(node: yaml.Node) -> bool:
    return str(node.tag).endswith(":null")


def read_text(node: yaml.Node, key: str) -> str:
    text = read_verbatim(node, key)
    if getattr(node, "style", None) == '"' and re.search(_ESCAPED, node.value):
        raise escape_in(node, key)
    return text


def escape_in(node: yaml.Node, key: str) -> YamlError:
    return problem_at(
        node, f"`{key}` has a backslash that YAML reads as an escape", _BACKSLASH_HINT
    )


def read_verbatim(node: yaml.Node, key: str) -> str:
    """Control characters and all."""
    if not isinstance(node, yaml.ScalarNode) or is_blank(node) or not node.value.strip():
        raise problem_at(node, f"`{key}` needs a single value", "Put quotes around text with `: `.")
    text = str(node.value).strip()
    if "\ufffd" in text:
        problem = f"`{key}` has bytes that are not UTF-8, as in a file saved as ANSI"
        raise problem_at(node, problem, "Save the file as UTF-8.")
    if not node.style and text[0] in _CURLY_QUOTES and text[-1] in _CURLY_QUOTES:
        raise problem_at(node, f"`{key}` has a value in curly quotes", _CURLY_HINT)
    return text


def one_of(*choices: str) -> Reader:
    def read(node: yaml.Node, key: str) -> str:
        value = read_text(node, key)
        if value.lower() not in choices:
            raise problem_at(
                node, f"`{key}` cannot be `{excerpt(value, 80)}`", _suggestion(value, choices)
            )
        return value.lower()

    return read


def read_any_expression(node: yaml.Node, key: str) -> str:
    """A regular expression, for a caller that limits the time of a match."""
    pattern = read_text(node, key)
    try:
        # A warning would be printed by every hook.
        with warnings.catch_warnings(action="error"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError, ValueError, Warning) as error:
        raise problem_at(node, f"`{key}` has a broken regular expression: {error}") from error
    return pattern


def read_expression(node: yaml.Node, key: str) -> str:
    """A regular expression that is simple enough for a hook to match."""
    pattern = read_any_expression(node, key)
    bare = re.sub(r"\\.|\[[^\]]*\]|\{\d{1,2}\}", "x", pattern)
    if re.search(r"\)[*+{]", bare) or len(re.findall(r"[*+{]", bare)) > _MOST_REPEATS:
        hint = f"Repeat no group, and use at most {_MOST_REPEATS} of `*`, `+` and `{{}}`."
        raise problem_at(node, f"`{key}` has an expression that could run for ever", hint)
    return pattern


def list_of(read_item: Reader) -> Reader:
    def read(node: yaml.Node, key: str) -> list[Any]:
        if isinstance(node, yaml.MappingNode):
            raise problem_at(node, f"`{key}` needs a list", "Start each item with `- `.")
        items = node.value if isinstance(node, yaml.SequenceNode) else [node]
        return [] if is_blank(node) else [read_item(item, key) for item in items]

    return read


def table(known: Mapping[str, Reader], others: Reader | None = None) -> Reader:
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


def record(known: Mapping[str, Reader], *needed: str) -> Reader:
    def read(node: yaml.Node, key: str) -> dict[str, Any]:
        fields: dict[str, Any] = table(known)(node, key)
        if missing := [name for name in needed if not fields.get(name)]:
            raise problem_at(node, f"an item of `{key}` has no `{missing[0]}`")
        return fields

    return read


def _compose(text: str) -> yaml.Node | None:
    if is_unmarked_utf16(text):
        line = line_number(text, text.index("\0"))
        raise YamlError(line, f"the text is {UNMARKED_UTF16}", "Save the file as UTF-8.")
    if found := re.search(_FALSE_SPACE, text):
        problem = "a no-break or full-width space stands where YAML needs a plain one"
        raise YamlError(line_number(text, found.start()), problem, "Type the line's spaces again.")
    try:
        try:
            # libyaml, where there is one, is far quicker, but words its errors otherwise.
            _check_limits(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        except yaml.YAMLError:
            _check_limits(text, yaml.SafeLoader)
        node: yaml.Node | None = yaml.compose(text, Loader=yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text) from error
    except yaml.reader.ReaderError as error:
        line = line_number(text, error.position)
        raise YamlError(line, "not valid YAML: it holds a control character") from error
    except (ValueError, OverflowError) as error:
        raise YamlError(1, "not valid YAML: a number or escape is out of range") from error
    return node


def _check_limits(text: str, loader: type[yaml.SafeLoader]) -> None:
    """On the parser's events, before anything is built. An alias counts as all it stands for."""
    size = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, Loader=loader):
        at = event.start_mark.index if event.start_mark else 0
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = size - before
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            size += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 0)
            if size > MESSAGE_BYTES:
                problem = f"its aliases expand past the limit of {MESSAGE_BYTES // MIB} MiB"
                raise YamlError(line_number(text, at), problem, "Write the values out.")
        if len(opened) > NESTING_DEPTH:
            raise YamlError(
                line_number(text, at), f"nested past the limit of {NESTING_DEPTH} levels"
            )


def _explained(error: yaml.MarkedYAMLError, text: str) -> YamlError:
    line = line_of(error.problem_mark)
    position = error.problem_mark.index if error.problem_mark else 0
    before = text[text.rfind("\n", 0, position) + 1 : position]
    problem = error.problem or ""
    hint = "Indent with spaces, and put quotes around values that hold `: ` or start with `*`."
    if text.startswith("\t", position):
        problem, hint = "a tab stands where YAML needs spaces", "Replace each tab with spaces."
    elif text.startswith("```", position):
        problem, hint = "it holds a Markdown code fence", "Delete the lines with ```."
    elif "escape" in problem:
        problem, hint = "a backslash in double quotes starts an escape", _BACKSLASH_HINT
    elif re.search("[\u201c\u201e\u2018]", before):
        problem, hint = "curly quotes do not quote a value", _CURLY_HINT
    return YamlError(line, f"not valid YAML: {problem}", hint)


def version_of(version: int) -> Reader:
    def read(node: yaml.Node, key: str) -> int:
        if (value := read_text(node, key)) != str(version):
            hint = f"Write `version: {version}`, or upgrade soulkeep if a newer one wrote this."
            problem = f"`version` {excerpt(value, 20)} is not one that this soulkeep reads"
            raise problem_at(node, problem, hint)
        return version

    return read


def read_document(
    text: str, known: Mapping[str, Reader], if_empty: str
) -> tuple[yaml.Node, dict[str, Any]]:
    """The root and the values of a file that has a `version`, which `known` must read."""
    root = _compose(text)
    if not isinstance(root, yaml.MappingNode) or not root.value:
        raise YamlError(1, if_empty, "Start it with `version: 1`.")
    # The version comes first: a newer file's unknown keys are not typos.
    versions = [value for key, value in root.value if key.value == "version"]
    if versions:
        known["version"](versions[0], "version")
    values = table(known)(root, "")
    if not versions:
        raise YamlError(1, "`version` is missing", "Add the line `version: 1`.")
    return root, values
