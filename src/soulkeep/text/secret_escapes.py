"""Credentials whose label JSON has written as `\\uXXXX`, as Python's does by default."""

import re
from collections.abc import Iterator

from soulkeep.text.fold import with_plain_spaces
from soulkeep.text.hits import Span
from soulkeep.text.patterns import lazy
from soulkeep.text.secret_labels import FOREIGN_TOKEN_LABELS, labelled_secrets
from soulkeep.text.secret_logins import FOREIGN_LABELS, FOREIGN_LOGIN_CUES, login_secrets

_LATIN_LABELS = ("contraseña", "senha", "passwort", "kennwort", "mot de passe")
_LABELS = (*FOREIGN_LABELS, *FOREIGN_TOKEN_LABELS, *FOREIGN_LOGIN_CUES, *_LATIN_LABELS)
_ESCAPED_LABELS = [ascii(label)[1:-1].replace("\\x", "\\u00") for label in _LABELS]
# To the end of the line inside the string, and over the quote that closes a key.
_REST = lazy(r'(?:[^"\\\n]++|\\[^n]|": ?")*+')
_ESCAPE = lazy(r"\\u([0-9a-fA-F]{4})")


def after_escaped_labels(text: str, lowered: str) -> Iterator[Span]:
    """Find values after such labels. `lowered` is `text` in lower case, with the same offsets."""
    for label in _ESCAPED_LABELS:
        end = 0
        while (start := lowered.find(label, end)) >= 0:
            rest = _REST.match(text, start)
            assert rest
            end = max(rest.end(), start + len(label))
            plain = with_plain_spaces(_ESCAPE.sub(_character, rest[0]))
            narrow = plain.encode("ascii", "replace").lower().decode()
            spans = [*labelled_secrets(plain, narrow), *login_secrets(plain, narrow)]
            for kind, first, last in sorted(spans, key=lambda span: span[1]):
                if (at := text.find(plain[first:last], start, end)) >= 0:
                    start = at + last - first
                    yield kind, at, start


def _character(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16))
