"""Taking JSON that anyone may have edited for the shape that it should have."""

# Runtime hooks cannot afford to import `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def as_object(value: object) -> "dict[str, Any]":
    """The value if it is a JSON object, or else an empty one."""
    return value if isinstance(value, dict) else {}
