"""Whether text is strict JSON, and if not, the line and the cause in plain words."""

import json
from typing import Any, NamedTuple

from soulkeep.limits import NESTING_DEPTH
from soulkeep.text.codec import UNMARKED_UTF16, is_unmarked_utf16
from soulkeep.text.lines import line_number
from soulkeep.text.patterns import lazy

_TOO_DEEP = f"nested past the limit of {NESTING_DEPTH} levels"
_SLIPS = (
    (("\u201c", "\u201d", "\u201e", "\u2018", "\u2019"), "a curly quote"),
    (("'",), "a single quote"),
    (("\u00a0", "\u202f", "\u3000"), "a no-break or full-width space"),
    (("//", "/*", "#"), "a comment"),
    (("```",), "a Markdown code fence"),
)
_TEXT_OR_CONSTANT = lazy(r'"(?:[^"\\]++|\\.)*+"|(NaN|Infinity)')


class Flaw(NamedTuple):
    """What is wrong with a JSON text, and on which line."""

    line: int
    problem: str


class _NotJsonError(ValueError):
    pass


def _refuse_constant(name: str) -> None:
    raise _NotJsonError(name)


def load_state(text: str) -> Any:
    """Parse strict JSON. Returns the value, or a Flaw."""
    if not text or text.isspace():
        return Flaw(1, "the file is empty")
    try:
        value = json.loads(text, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        if is_unmarked_utf16(text):
            return Flaw(error.lineno, f"it is {UNMARKED_UTF16}; save it as UTF-8")
        error = _at_the_comma(error)
        return Flaw(error.lineno, f"{_cause(error)} at column {error.colno}")
    except _NotJsonError as error:
        found = next(match for match in _TEXT_OR_CONSTANT.finditer(text) if match[1])
        return Flaw(line_number(text, found.start()), f"{error} is not JSON")
    except RecursionError:
        return Flaw(1, _TOO_DEEP)
    except ValueError:
        return Flaw(1, "a number has too many digits to read")
    if text.count("{") + text.count("[") > NESTING_DEPTH and _is_too_deep(value):
        return Flaw(1, _TOO_DEEP)
    return value


def _at_the_comma(error: json.JSONDecodeError) -> json.JSONDecodeError:
    """Before 3.13, Python blames the bracket. A finding must be the same on every machine."""
    before = error.doc[: error.pos].rstrip()
    if error.doc.startswith(("}", "]"), error.pos) and before.endswith(","):
        return json.JSONDecodeError("trailing comma", error.doc, len(before) - 1)
    return error


def _cause(error: json.JSONDecodeError) -> str:
    """In the words of someone who typed or pasted it, where the parser's say little."""
    message, found = error.msg.lower().removesuffix(" at"), error.doc[error.pos : error.pos + 3]
    if "escape" in message:
        return "a backslash that is not doubled"
    if "trailing comma" in message:
        return "a trailing comma before the bracket"
    return next((cause for starts, cause in _SLIPS if found.startswith(starts)), message)


def json_flaw(text: str) -> Flaw | None:
    """Why the text is not valid JSON, or None if it is."""
    value = load_state(text)
    return value if isinstance(value, Flaw) else None


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(NESTING_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True
