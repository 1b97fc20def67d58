"""Adding to the text of a policy, with its comments and layout kept."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import yaml


class Addition(NamedTuple):
    """An item for the list at `keys`, or the number to set there."""

    keys: Sequence[str]
    value: str | int

    def __str__(self) -> str:
        return f"{self.value} to {'.'.join(key for key in self.keys if key != 'add')}"


def role_addition(role: str, pattern: str) -> Addition:
    """The addition that gives a role to more files."""
    return Addition(("roles", role, "add"), pattern)


def with_additions(text: str, additions: Iterable[Addition]) -> str:
    """Return a valid policy's text with these added. An item that is there is not repeated."""
    for keys, value in additions:
        text = _with_value(text if text.endswith("\n") else text + "\n", list(keys), value)
    return text


def _with_value(text: str, keys: list[str], value: str | int) -> str:
    node: Any
    root = node = yaml.compose(text, Loader=yaml.SafeLoader)
    while keys and isinstance(node, yaml.MappingNode):
        children = {key.value: child for key, child in node.value}
        if keys[0] not in children:
            break
        node = children[keys.pop(0)]
    start, end = int(node.start_mark.index), int(node.end_mark.index)
    # A JSON string is also a quoted YAML one.
    item = json.dumps(value, ensure_ascii=False)
    if isinstance(node, yaml.ScalarNode):
        if node.value == str(value):
            return text
        is_blank = node.tag.endswith(":null")
        new = _flow(keys, value) if is_blank else f"[{text[start:end]}, {item}]"
        return text[:start] + " " * (start == end) + new + text[end:]
    if isinstance(node, yaml.SequenceNode):
        if any(other.value == value for other in node.value):
            return text
        entry = item if node.flow_style else f"- {item}"
    else:
        entry = f"{_key(keys[0])}: {_flow(keys[1:], value)}"
    if node.flow_style:
        return text[: start + 1] + entry + ", " * bool(node.value) + text[start + 1 :]
    margin = " " * node.start_mark.column
    if node is root:
        nested = (
            f"{keys[0]}:\n{margin}  {_key(keys[1])}: {_flow(keys[2:], value)}" if keys[1:] else ""
        )
        return f"{text}\n{margin}{nested or entry}\n"
    return f"{text[:start]}{entry}\n{margin}{text[start:]}"


def _flow(keys: Sequence[str], value: str | int) -> str:
    if keys:
        return f"{{{_key(keys[0])}: {_flow(keys[1:], value)}}}"
    return json.dumps([value] if isinstance(value, str) else value, ensure_ascii=False)


def _key(name: str) -> str:
    return name if name.isalpha() else json.dumps(name, ensure_ascii=False)
