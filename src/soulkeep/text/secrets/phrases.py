"""Credentials that a command or a turn of phrase gives away. Loaded only after one of its cues."""

import re
from collections.abc import Iterator

from soulkeep.text.patterns import lazy
from soulkeep.text.scanning import Span, occurrences
from soulkeep.text.secrets.labels import (
    AFTER_PASSWORD,
    PASSWORD,
    TOKEN,
    is_password,
    is_token,
    names_credential,
    trimmed_span,
)
from soulkeep.text.secrets.randomness import is_placeholder

_QUOTE = r"""\\?["'`]?"""
_USER = _QUOTE + r"[\w.@+-]{1,64}+:" + PASSWORD
# A cue, another word that must be present, and the pattern.
_COMMANDS = (
    ("sshpass", " -p", lazy(r"sshpass {1,4}+-p {0,4}+" + _QUOTE + PASSWORD)),
    # It lets go at the next "mysql", so no stretch of a line is read twice.
    ("mysql", " -p", lazy(r"mysql(?:(?!mysql)[^\n|;&]){0,200}? -p" + _QUOTE + PASSWORD)),
    ("password", "--password ", lazy("--password " + _QUOTE + PASSWORD)),
    ("password", "machine ", lazy(r"machine \S++\s++login \S++\s++password " + PASSWORD)),
    ("curl", " -u ", lazy("-u (?<= -u )" + _USER, re.ASCII)),
    ("curl", " --user ", lazy("--user (?<= --user )" + _USER, re.ASCII)),
)

# "Sent the token to" an address is no secret, but "set the token to" a value is.
_CHANGE_VERBS = frozenset({"set", "reset", "changed", "rotated", "updated", "switched"})
_NEW_TOKEN = lazy(_QUOTE + TOKEN, re.ASCII)
_NEW_PASSWORD = lazy(_QUOTE + PASSWORD)

# As in "the API key that Sam sent is `…`". Only a name that can mean nothing else counts.
_SENTENCE_ABOUT_ONE = lazy(
    r"(?i)\b(?P<name>(?:developer|access|auth|refresh|bot|api) token|api key"
    r"|(?:client|app) secret)\b(?:[^.;!?\n]|\.(?=\S)){0,200}+"
)
_ANOTHER_SUBJECT = lazy(
    r"(?i)\b(?:id|name|file|doc|sheet|folder|page|project|account|user|session|request|client|app"
    r"|channel|address|hash|digest|fingerprint|prefix|public|variable)s?\b"
)
# Hex alone is more often a commit or an id.
_QUOTED_VALUE = lazy(
    r"(?:\(| is | was )`(?![0-9a-f-]++`)(?P<value>[\w+/-]{20,}+={0,2}+)`", re.ASCII
)

_LONG_QUOTE = lazy(r"`(?<=[( ]`)[\w+/-]{20,}+={0,2}+`", re.ASCII)
_LONGEST_SENTENCE = 220

_COOKIE_HEADER = lazy(r"cookie:[^\n]*+")
_SESSION_COOKIE = lazy(r"(?:sess(?:ion(?:_?id)?|id|data)|\bsid|auth)=(?P<value>[\w%.+/-]{16,}+)")
# As browser tools export them. Most are trackers, which scripts may read or whose names differ.
_FLAT_OBJECT = lazy(r"\{[^{}]*+\}")
_LOGIN_COOKIE = lazy(r'"name": ?"(?=[^"]{0,60}?(?:sess|sid"|auth|token|login))')
_COOKIE_VALUE = lazy(r'"value": ?"(?P<value>[^"\\]{16,}+)"')
_APP_PASSWORD = lazy(
    r"""(?i:app[ _-]password)["'*]{0,3}+ ?(?:[:=：]|is)[* ]{0,4}+(?P<quote>["'`])?"""
    r"(?P<value>[a-z]{4}(?: [a-z]{4}){3})(?! ?\w)"
)


def phrased_secrets(text: str, lowered: str, cues: list[str]) -> Iterator[Span]:
    """Find secrets by a command or a turn of phrase. `cues` are those that `lowered` holds."""
    for cue, word, pattern in _COMMANDS:
        if cue in cues and word in lowered:
            matches = (match for match in pattern.finditer(text) if is_password(match["value"]))
            yield from (("password", *match.span("value")) for match in matches)
    for cue in cues:
        if cue.endswith(" to"):
            yield from _changed_values(text, lowered, cue.removesuffix(" to"))
    if any(cue.startswith(" ") for cue in cues):
        yield from _named_earlier(text)
    if "cookie:" in cues:
        yield from _session_cookies(text, lowered)
    if '"httponly"' in cues:
        yield from _exported_cookies(text, lowered)
    if "password" in cues:
        yield from _changed_values(text, lowered, "password")
        yield from _app_passwords(text, lowered)


def _changed_values(text: str, lowered: str, label: str) -> Iterator[Span]:
    phrase = f"{label} to "
    for start in occurrences(lowered, phrase):
        position = start + len(phrase)
        if _CHANGE_VERBS.isdisjoint(lowered[max(start - 48, 0) : start].split()[-5:]):
            continue
        if label == "password":
            match = _NEW_PASSWORD.match(text, position)
            if match and is_password(match["value"].rstrip(AFTER_PASSWORD)):
                yield trimmed_span("password", match, AFTER_PASSWORD)
        elif names_credential(text, start, label):
            match = _NEW_TOKEN.match(text, position)
            if match and is_token(match["value"]):
                yield trimmed_span(f"labelled {label}", match, ".")


def _named_earlier(text: str) -> Iterator[Span]:
    for sentence in _sentences_with_a_quote(text):
        other = _ANOTHER_SUBJECT.search(text, sentence.end("name"), sentence.end())
        end = other.start() if other else sentence.end()
        for match in _QUOTED_VALUE.finditer(text, sentence.end("name"), end):
            if is_token(match["value"]):
                yield "labelled key", *match.span("value")


def _sentences_with_a_quote(text: str) -> Iterator[re.Match[str]]:
    # Long quotes are rare and quick to find, which the names of credentials are not.
    for quote in _LONG_QUOTE.finditer(text):
        first = max(quote.start() - _LONGEST_SENTENCE, 0)
        first = max(first, text.rfind("\n", first, quote.start()))
        if any(map(text[first : quote.start()].lower().__contains__, ("token", "key", "secret"))):
            yield from _SENTENCE_ABOUT_ONE.finditer(text, first, quote.end())


def _session_cookies(text: str, lowered: str) -> Iterator[Span]:
    for header in _COOKIE_HEADER.finditer(lowered):
        for match in _SESSION_COOKIE.finditer(lowered, *header.span()):
            if is_token(text[match.start("value") : match.end()]):
                yield trimmed_span("session cookie", match, ".")


def _exported_cookies(text: str, lowered: str) -> Iterator[Span]:
    for cookie in _FLAT_OBJECT.finditer(lowered):
        if '"httponly":true' in cookie[0].replace(" ", "") and _LOGIN_COOKIE.search(cookie[0]):
            match = _COOKIE_VALUE.search(text, *cookie.span())
            if match and is_token(match["value"]):
                yield "session cookie", *match.span("value")


def _app_passwords(text: str, lowered: str) -> Iterator[Span]:
    """Google's are four groups of four letters. So are some sentences, but those have vowels."""
    starts = (at - len("app ") for at in occurrences(lowered, "password"))
    labels = (start for start in starts if start >= 0 and lowered.startswith("app", start))
    for match in filter(None, (_APP_PASSWORD.match(text, start) for start in labels)):
        groups = match["value"].split()
        is_noise = any(set(group).isdisjoint("aeiouy") for group in groups)
        if (is_noise or match["quote"]) and not is_placeholder("".join(groups)):
            yield "password", *match.span("value")
