"""Results made fit for a model's context: masked, and of bounded size."""

import json
from typing import Any

from soulkeep.text.safe import printable
from soulkeep.text.secrets import mask

RESULT_BYTES = 24_000

# The keys that a tool's schema publishes, each with those of its rows if it is a list of objects.
Fields = dict[str, list[str]]

_LONGEST_VALUE = 2_000
_MARK = " […]"


def safe_text(text: str, length: int = RESULT_BYTES // 3) -> str:
    """Mask and shorten text, in that order, since half a secret is no longer recognised."""
    text = mask(text)
    cut = text if len(text) <= length else text[:length] + _MARK
    return "\n".join(map(printable, cut.split("\n")))


def bounded(result: dict[str, Any]) -> dict[str, Any]:
    """Mask a result, and cut its lists until it fits. `omitted` counts what went."""
    fitted, omitted = {}, 0
    lists = {key: value for key, value in result.items() if isinstance(value, list)}
    for key in result.keys() - lists.keys():
        fitted[key] = _safe(result[key])
    room = RESULT_BYTES - _size(fitted)
    # Short lists go first, and leave what they do not need to the long ones.
    for place, key in enumerate(sorted(lists, key=lambda key: len(lists[key]))):
        share, kept = room // (len(lists) - place), []
        for item in map(_safe, lists[key]):
            if (size := _size(item) + 2) > share:
                break
            kept.append(item)
            share, room = share - size, room - size
        fitted[key], omitted = kept, omitted + len(lists[key]) - len(kept)
    return {key: fitted[key] for key in result} | {"omitted": result.get("omitted", 0) + omitted}


def published(result: dict[str, Any], fields: Fields) -> dict[str, Any]:
    """Cut a result down to the fields of its tool's schema."""
    return {
        name: [{key: row[key] for key in keys} for row in result[name]] if keys else result[name]
        for name, keys in fields.items()
        if name in result
    }


def _safe(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _safe(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_safe, value))
    return safe_text(value, _LONGEST_VALUE) if isinstance(value, str) else value


def _size(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode())
