"""JSON through the standard library's C helpers, without the `re` that `json` imports."""

from soulkeep.text.json_values import as_object, loads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def quoted(text: str) -> str:
    """As a JSON string, in ASCII."""
    try:
        from _json import encode_basestring_ascii
    except ImportError:
        from json.encoder import encode_basestring_ascii
    return encode_basestring_ascii(text)


def read_object(path: str) -> "dict[str, Any]":
    """Empty if the file is missing or damaged."""
    try:
        with open(path, "rb") as file:
            return as_object(loads(file.read()))
    except (OSError, ValueError, RecursionError):
        return {}


def dig(value: object, *keys: str) -> "Any":
    """Return the value at a path of keys, or None where the path ends early."""
    for key in keys:
        value = as_object(value).get(key)
    return value


def list_at(value: object, *keys: str) -> "list[Any]":
    """Return the list at a path of keys, or an empty one."""
    found = dig(value, *keys)
    return found if isinstance(found, list) else []


def total(counts: object, *names: str) -> int:
    """The sum of these fields, where they are whole numbers."""
    values = map(as_object(counts).get, names)
    return sum(value for value in values if isinstance(value, int))


def text_at(value: object, *keys: str) -> str:
    """Return the string at a path of keys, or ""."""
    found = dig(value, *keys)
    return found if isinstance(found, str) else ""
