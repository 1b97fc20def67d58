"""Tell a generated credential from the names and placeholders that stand in for one."""

import re
from operator import sub

from soulkeep.text.patterns import lazy

_PLACEHOLDER_PARTS = (
    "example", "placeholder", "redacted", "changeme", "replace", "your_", "your-", "_here",
    "-here", "sample", "dummy", "masked", "xxxxxxxx", "deadbeef",
)  # fmt: skip
_FEWEST_DISTINCT_CHARACTERS = 6
# Enough of a value to judge it by, however long it is.
_SAMPLE = 64

_LETTER_RUN = lazy(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}(?![a-z])")
_PRONOUNCEABLE = lazy(r"(?:[^aeiouy]{0,4}+[aeiouy]{1,3}+)++[^aeiouy]{0,4}+")

_NAME = lazy(r"[$@]?[A-Za-z_]\w*+(?:(?:[?!]?\.|::|->)[A-Za-z_]\w*+)*+", re.ASCII)
_NAME_PART = lazy(r"[A-Za-z0-9]++")
# Such as `X509V3`, `aes256gcm` and `Ed25519`.
_ABBREVIATION = lazy(r"(?:[A-Z]*+\d*+){1,2}|[A-Z]?(?:[a-z]*+\d*+){1,2}")
_LONGEST_ABBREVIATION = 10

# Each character's class: lower case, upper case, digit, or anything else.
_CLASSES = bytes(
    ord("a" if char.islower() else "A" if char.isupper() else "9" if char.isdigit() else " ")
    for char in map(chr, range(128))
).ljust(256)


def is_placeholder(value: str) -> bool:
    """Whether a value only stands in for a secret, as in documentation."""
    sample = value[:_SAMPLE].lower()
    if len(set(sample)) < _FEWEST_DISTINCT_CHARACTERS:
        return True
    for part in _PLACEHOLDER_PARTS:
        if part in sample:
            return True
    # Filler repeats or counts, as in "0000" and "abc123".
    codes = sample.encode()
    steps = list(map(sub, codes[1:], codes))
    return steps.count(0) + steps.count(1) > len(sample) / 2


def looks_random(value: str) -> bool:
    """Whether a value is neither a placeholder nor made of words."""
    return not is_placeholder(value) and not _is_made_of_words(value[:_SAMPLE])


def is_mixed_case_noise(value: str) -> bool:
    """A stricter `looks_random`, which digests, ids and slugs do not pass."""
    return not value.islower() and not value.isupper() and looks_random(value)


def is_code_name(value: str) -> bool:
    """True for a constant or attribute in source code, such as `ExtensionOID.KEY_USAGE`."""
    if not _NAME.fullmatch(value):
        return False
    parts = _NAME_PART.findall(value)
    is_word = [len(part) > 2 and part[0].isalpha() and _is_made_of_words(part) for part in parts]
    return (
        len(parts) > 1
        and any(is_word)
        and all(
            word or (len(part) <= _LONGEST_ABBREVIATION and _ABBREVIATION.fullmatch(part))
            for part, word in zip(parts, is_word, strict=True)
        )
    )


def _is_made_of_words(value: str) -> bool:
    """True for identifiers, slugs and paths such as `getAccessToken` or `sonnet-4-20250514`."""
    classes = value.encode().translate(_CLASSES)
    # A name changes case once a word, and puts its digits at the end.
    if classes.count(b"aA") * 4 > len(value) or classes.lower().count(b"9a") > 2:
        return False
    if classes.count(b" ") >= 2 and b"9" not in classes and b"aA" not in classes:
        return True
    # A mixed-case name is mostly lower case.
    if b"aA" in classes and classes.count(b"A") > classes.count(b"a"):
        return False
    runs = _LETTER_RUN.findall(value)
    in_words = sum(len(run) for run in runs if _PRONOUNCEABLE.fullmatch(run.lower()))
    return in_words >= 0.7 * classes.lower().count(b"a")
