"""Reading JSON that anyone may have edited, without the imports that hooks cannot afford."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Options:
    strict = False
    object_hook = object_pairs_hook = None
    parse_int, parse_float, parse_constant = int, float, float


def loads(data: bytes) -> "Any":
    """Parse JSON with the standard library's C scanner, without the `re` that `json` imports."""
    text = data.decode("utf-8", "replace").lstrip("\ufeff").strip()
    try:
        from _json import make_scanner

        value, end = make_scanner(_Options)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except Exception:
        pass
    # For the proper error, and for a Python without that scanner.
    import json

    return json.loads(text)


def as_object(value: object) -> "dict[str, Any]":
    """The value if it is a JSON object, or else an empty one."""
    return value if isinstance(value, dict) else {}


def quoted(text: str) -> str:
    """As a JSON string, in ASCII."""
    try:
        from _json import encode_basestring_ascii
    except ImportError:
        from json.encoder import encode_basestring_ascii
    return encode_basestring_ascii(text)


def read_object(path: str) -> "dict[str, Any]":
    """Read a JSON object from a file. Empty if the file is missing or damaged."""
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
