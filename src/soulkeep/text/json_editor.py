"""Reading and editing JSON, JSONC and JSON5 as text: what is not edited stays byte for byte.

No library for Python both reads JSON5 and keeps its layout.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from soulkeep.limits import NESTING_DEPTH
from soulkeep.text.patterns import lazy

_SPACE = lazy(r"(?:[\s\ufeff]++|//[^\n\r]*+|/\*.*?\*/)*+", re.DOTALL)
_STRING = lazy(r""""(?:[^"\\\n]++|\\\r\n|\\.)*+"|'(?:[^'\\\n]++|\\\r\n|\\.)*+'""", re.DOTALL)
_BARE = re.compile(r"[\w$+.-]+")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|\r\n|.)", re.DOTALL)
_ESCAPED = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True)) | {"\n": "", "\r\n": ""}
_LITERALS = {"true": True, "false": False, "null": None}


class JsonTextError(ValueError):
    """The text cannot be read; the message gives the line and the cause."""


@dataclass(slots=True, eq=False)
class Node:
    """A value, and where it is written in the text of its document."""

    source: str = field(repr=False)
    value: Any
    start: int
    end: int
    children: list["Node"] = field(default_factory=list)
    # In an object: its key. Where the member starts, key included, and the comma after it.
    key: str | None = None
    lead: int = 0
    comma: int | None = None

    @property
    def text(self) -> str:
        """The value as it is written."""
        return self.source[self.start : self.end]

    @property
    def members(self) -> dict[str, "Node"]:
        """An object's values by key. Of two with the same key, the last counts."""
        return {child.key: child for child in self.children if child.key is not None}


def parse(text: str) -> Node:
    """The document's top value. Raises JsonTextError."""
    node = _value(text, _skip(text, 0), 0)
    if (end := _skip(text, node.end)) < len(text):
        raise _error(text, end, "text after the end")
    return node


def _skip(text: str, at: int) -> int:
    match = _SPACE.match(text, at)
    return match.end() if match else at


def _error(text: str, at: int, problem: str) -> JsonTextError:
    return JsonTextError(f"line {text.count(chr(10), 0, at) + 1}: {problem}")


def _value(text: str, start: int, depth: int) -> Node:
    if text.startswith(("{", "["), start):
        if depth >= NESTING_DEPTH:
            raise _error(text, start, f"nested more than {NESTING_DEPTH} deep")
        return _container(text, start, depth)
    if match := _STRING.match(text, start):
        return Node(text, _unquoted(match[0]), start, match.end())
    if match := _BARE.match(text, start):
        word = match[0]
        if word in _LITERALS:
            return Node(text, _LITERALS[word], start, match.end())
        for number in (lambda: int(word, 0), lambda: float(word)):
            try:
                return Node(text, number(), start, match.end())
            except ValueError:
                continue
    raise _error(text, start, "a value is missing or malformed")


def _unquoted(string: str) -> str:
    def meaning(match: re.Match[str]) -> str:
        code = match[1]
        return chr(int(code[1:], 16)) if len(code) > 2 else _ESCAPED.get(code, code)

    if "\\" not in string:
        return string[1:-1]
    text = _ESCAPE.sub(meaning, string[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _container(text: str, start: int, depth: int) -> Node:
    closer = "}" if text[start] == "{" else "]"
    children: list[Node] = []
    at = _skip(text, start + 1)
    while not text.startswith(closer, at):
        if children and children[-1].comma is None:
            raise _error(text, at, f"a comma or {closer} is missing")
        lead, key = at, None
        if closer == "}":
            name = _STRING.match(text, at) or _BARE.match(text, at)
            if not name or not text.startswith(":", at := _skip(text, name.end())):
                raise _error(text, at, "a key or its colon is missing")
            key = _unquoted(name[0]) if name[0][0] in "\"'" else name[0]
            at = _skip(text, at + 1)
        child = _value(text, at, depth + 1)
        child.key, child.lead, at = key, lead, _skip(text, child.end)
        if text.startswith(",", at):
            child.comma, at = at, _skip(text, at + 1)
        children.append(child)
    members = {child.key: child.value for child in children}
    value = members if closer == "}" else [child.value for child in children]
    return Node(text, value, start, at + 1, children)


def with_members(text: str, members: Mapping[str, Any], keys: tuple[str, ...] = ()) -> str:
    """The text with these members set in the object at `keys`, and likewise in objects below it."""
    if not text.strip():
        return json.dumps(members, indent=2, ensure_ascii=False) + "\n"
    for key, value in members.items():
        parent = parse(text)
        for step in keys:
            parent = parent.members[step]
        if (node := parent.members.get(key)) is None:
            text = appended(parent, key, value)
        elif node.members and isinstance(value, Mapping):
            text = with_members(text, value, (*keys, key))
        else:
            text = replaced(node, value)
    return text


def appended(parent: Node, key: str | None, value: object) -> str:
    """The text with one more member, laid out like its neighbours. `removed` undoes it exactly."""
    text = parent.source
    line_end = _line_end(text)
    end = len(text[: parent.end - 1].rstrip())
    space = _space(text)
    label = "" if key is None else f"{json.dumps(key, ensure_ascii=False)}:{space}"
    last = parent.children[-1] if parent.children else None
    rest_of_line = text[parent.end :].partition("\n")[0].lstrip(" ,")
    is_empty = end == parent.start + 1
    if _is_one_line(parent) and (not is_empty or rest_of_line.startswith(("}", "]", '"'))):
        member = f"{space * (not is_empty)}{label}{_on_one_line(text, value)}"
    else:
        outer = _margin(text, parent.start)
        is_own_line = last and "\n" in text[parent.start : last.lead]
        margin = _margin(text, last.lead) if last and is_own_line else outer + _unit(text)
        member = f"{line_end}{margin}{label}{_laid_out(text, value, margin)}"
        if not last and "\n" not in text[end : parent.end]:
            return text[:end] + member + line_end + outer + text[parent.end - 1 :]
    if last and last.comma is None:
        return f"{text[: last.end]},{text[last.end : end]}{member}{text[end:]}"
    return text[:end] + member + "," * bool(last) + text[end:]


def _is_one_line(parent: Node) -> bool:
    """Apart from what is inside its members."""
    starts = [parent.start, *(child.end for child in parent.children)]
    ends = [*(child.lead for child in parent.children), parent.end]
    return not any(
        "\n" in parent.source[start:end] for start, end in zip(starts, ends, strict=True)
    )


def removed(parent: Node, child: Node) -> str:
    """The text without this member and its comma."""
    text = parent.source
    start, end = len(text[: child.lead].rstrip()), child.end
    if child.comma is not None:
        text = text[: child.comma] + text[child.comma + 1 :]
    is_followed = text[end:].lstrip(" \t")[:1] not in "\r\n"
    if is_followed and "//" in text[:start].rpartition("\n")[2]:
        # The line above may end in a comment, which must not swallow what follows.
        start = child.lead
    text = text[:start] + text[end:]
    if child.comma is None and len(parent.children) > 1:
        comma = parent.children[-2].comma or 0
        return text[:comma] + text[comma + 1 :]
    return text


def replaced(node: Node, value: object) -> str:
    """The text with another value in this one's place."""
    text = node.source
    if "\n" in text.strip():
        written = _laid_out(text, value, _margin(text, node.lead))
    else:
        written = _on_one_line(text, value)
    return text[: node.start] + written + text[node.end :]


def indent_of(text: str) -> str:
    """One step of the text's indentation; empty if it has none."""
    match = re.search(r"\n([ \t]++)[\"'\w{[-]", text)
    return match[1] if match else ""


def _space(text: str) -> str:
    """What follows a colon or a comma on one line."""
    return "" if re.match(r'[^:]*+(?<="):\S', text) else " "


def _on_one_line(text: str, value: object) -> str:
    space = _space(text)
    return json.dumps(value, ensure_ascii=False, separators=(f",{space}", f":{space}"))


def _laid_out(text: str, value: object, margin: str) -> str:
    lines = json.dumps(value, indent=_unit(text), ensure_ascii=False)
    return lines.replace("\n", _line_end(text) + margin)


def _line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _unit(text: str) -> str:
    return indent_of(text) or "  "
