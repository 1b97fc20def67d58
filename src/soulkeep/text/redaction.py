"""Putting pointers in the place of secrets, and leaving every other byte as it is."""

import json
import re
from bisect import bisect_left
from collections.abc import Collection

from soulkeep.text.codec import exact_codec
from soulkeep.text.secrets import UNMISTAKABLE_LENGTH, find_secrets, fingerprint

VAULT_PATH = ".env.soulkeep"

# A start, an end, and the text that is there or is to go there.
_Span = tuple[int, int, str]


class CannotRedactError(Exception):
    """The message completes "the file ..."."""


def variable_name(mark: str) -> str:
    return f"SECRET_{mark}"


def pointer(mark: str) -> str:
    """Needs no escaping in JSON, and a shell that has read the vault expands it."""
    return f"${{{variable_name(mark)}:?see {VAULT_PATH}}}"


def redact(data: bytes, values: Collection[str]) -> bytes:
    codec = exact_codec(data)
    try:
        text = data.decode(*codec)
    except UnicodeDecodeError:
        if _spans(data.decode(codec[0], "replace"), values):
            raise CannotRedactError(f"is not valid {codec[0]}") from None
        return data
    if not (spans := _spans(text, values)):
        return data
    result = _with_pointers(text, spans, quote_numbers=False)
    if _breaks_json(text, result):
        result = _with_pointers(text, spans, quote_numbers=True)
    if _breaks_json(text, result):
        raise CannotRedactError("would no longer be valid JSON")
    return result.encode(*codec)


def _spans(raw: str, values: Collection[str]) -> list[_Span]:
    # Values were found in text with LF line ends, which matters for a key of several lines.
    text = raw.replace("\r\n", "\n").replace("\r", "\n")
    if not values:
        return []
    wanted = set(values)
    found = [(one.start, one.end, one.value) for one in find_secrets(text)]
    # Part of another secret is not this one, so only the text between secrets is searched.
    between = _replaced_by(text, [(start, end, "\n") for start, end, _ in found])
    unlabelled = [one for one in wanted if len(one) >= UNMISTAKABLE_LENGTH and one in between]
    if unlabelled:
        longest_first = sorted(unlabelled, key=lambda value: (-len(value), value))
        pattern = re.compile("|".join(map(re.escape, longest_first)))
        edges = [0, *(edge for start, end, _ in found for edge in (start, end)), len(text)]
        for gap in zip(edges[::2], edges[1::2], strict=True):
            found += [(*match.span(), match[0]) for match in pattern.finditer(text, *gap)]
    dropped = [match.start() - at for at, match in enumerate(re.finditer("\r\n", raw))]
    return sorted(
        (start + bisect_left(dropped, start), end + bisect_left(dropped, end), value)
        for start, end, value in found
        if value in wanted
    )


def _with_pointers(text: str, spans: list[_Span], quote_numbers: bool) -> str:
    stand_ins = []
    for start, end, value in spans:
        stand_in = pointer(fingerprint(value))
        if quote_numbers and text[start - 1] != '"' and (number := re.match(r"\d+", value)):
            # The detector reads on into the brackets after a bare number.
            stand_in = f'"{stand_in}"{value[number.end() :]}'
        stand_ins.append((start, end, stand_in))
    return _replaced_by(text, stand_ins)


def _replaced_by(text: str, stand_ins: list[_Span]) -> str:
    parts = []
    position = 0
    for start, end, stand_in in stand_ins:
        parts += [text[position:start], stand_in]
        position = end
    return "".join(parts) + text[position:]


def _breaks_json(before: str, after: str) -> bool:
    if _is_json(before):
        return not _is_json(after)
    old, new = before.split("\n"), after.split("\n")
    lines = zip(old, new, strict=True) if len(old) == len(new) else ()
    return any(was != now and _is_json(was) and not _is_json(now) for was, now in lines)


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text.lstrip("\ufeff")), dict | list)
    except (ValueError, RecursionError):
        return False
