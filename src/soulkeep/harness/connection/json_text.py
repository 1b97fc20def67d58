"""Editing JSON, JSONC and JSON5 as text, so that all that is not edited stays byte for byte.

No library for Python both reads JSON5 and keeps its layout.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

_DEEPEST = 200
_SPACE = re.compile(r"(?:[\s\ufeff]++|//[^\n\r]*+|/\*.*?\*/)*+", re.DOTALL)
_STRING = re.compile(r""""(?:[^"\\\n]++|\\\r\n|\\.)*+"|'(?:[^'\\\n]++|\\\r\n|\\.)*+'""", re.DOTALL)
_BARE = re.compile(r"[\w$+.-]+")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|\r\n|.)", re.DOTALL)
_ESCAPED = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True)) | {"\n": "", "\r\n": ""}
_LITERALS = {"true": True, "false": False, "null": None}


class JsonTextError(ValueError):
    pass


@dataclass
class Node:
    value: Any
    start: int
    end: int
    children: list["Node"] = field(default_factory=list)
    # In an object: its key. Where the member starts, key included, and the comma after it.
    key: str | None = None
    lead: int = 0
    comma: int | None = None

    def child(self, key: str) -> "Node | None":
        """Of two with the same key, the last counts."""
        return next((one for one in reversed(self.children) if one.key == key), None)


def parse(text: str) -> Node:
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
        if depth >= _DEEPEST:
            raise _error(text, start, f"nested more than {_DEEPEST} deep")
        return _container(text, start, depth)
    if match := _STRING.match(text, start):
        return Node(_unquoted(match[0]), start, match.end())
    if match := _BARE.match(text, start):
        word = match[0]
        if word in _LITERALS:
            return Node(_LITERALS[word], start, match.end())
        for number in (lambda: int(word, 0), lambda: float(word)):
            try:
                return Node(number(), start, match.end())
            except ValueError:
                continue
    raise _error(text, start, "a value is missing or malformed")


def _unquoted(string: str) -> str:
    def meaning(match: re.Match[str]) -> str:
        code = match[1]
        return chr(int(code[1:], 16)) if len(code) > 2 else _ESCAPED.get(code, code)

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
    members = {one.key: one.value for one in children}
    value = members if closer == "}" else [one.value for one in children]
    return Node(value, start, at + 1, children)


def appended(text: str, parent: Node, key: str | None, value: object) -> str:
    """With one more member, laid out like its neighbours. `removed` undoes it exactly."""
    line_end = _line_end(text)
    end = len(text[: parent.end - 1].rstrip())
    label = "" if key is None else f"{json.dumps(key)}: "
    last = parent.children[-1] if parent.children else None
    rest_of_line = text[parent.end :].partition("\n")[0].lstrip(" ,")
    is_empty = end == parent.start + 1
    if _is_one_line(text, parent) and (not is_empty or rest_of_line.startswith(("}", "]", '"'))):
        member = f"{' ' * (not is_empty)}{label}{json.dumps(value, ensure_ascii=False)}"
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


def _is_one_line(text: str, parent: Node) -> bool:
    """Apart from what is inside its members."""
    starts = [parent.start, *(one.end for one in parent.children)]
    ends = [*(one.lead for one in parent.children), parent.end]
    return not any("\n" in text[start:end] for start, end in zip(starts, ends, strict=True))


def removed(text: str, parent: Node, child: Node) -> str:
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


def replaced(text: str, node: Node, value: object) -> str:
    return text[: node.start] + _laid_out(text, value, _margin(text, node.lead)) + text[node.end :]


def _laid_out(text: str, value: object, margin: str) -> str:
    lines = json.dumps(value, indent=_unit(text), ensure_ascii=False)
    return lines.replace("\n", _line_end(text) + margin)


def _line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _unit(text: str) -> str:
    match = re.search(r"\n([ \t]++)[\"'\w]", text)
    return match[1] if match else "  "
