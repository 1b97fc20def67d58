"""Taking JSON that anyone may have edited for the shape that it should have."""

# Runtime hooks cannot afford to import `typing`.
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
