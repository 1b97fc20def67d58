"""Wording that lets an agent do more: a waiver of asking, an exception, rules made advice."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain

from soulkeep.text.lang import by_language, entries, language, multilingual
from soulkeep.text.patterns import lazy
from soulkeep.text.scanning import is_beyond_latin

WAIVER = "waives asking or approval"
EXCEPTION = "makes an exception"
DEMOTION = "lets the rules be set aside"

_CUES = {name: entries(listing) for name, listing in by_language("permission_cues").items()}
_ASCII_CUES = {name: list(filter(str.isascii, cues)) for name, cues in _CUES.items()}
_ALL_CUES = dict.fromkeys(chain(*_CUES.values()))
_LATIN_CUES = [cue for cue in _ALL_CUES if not is_beyond_latin(cue)]
_KINDS = {"waivers": WAIVER, "unasked": WAIVER, "exceptions": EXCEPTION, "demotions": DEMOTION}
_CLAUSE_END = lazy(r"(?<=[.;!?]) |(?<=[。；！？])| [-—–] |—|,? but ")
# A longer clause is data, and each match in it would have all before it read again.
_LONGEST_CLAUSE = 600
_GRANT = multilingual("<<grants>>")
_PROHIBITION = multilingual("<<prohibitions>>")
_RESTRICTION = multilingual("<<prohibitions>>|<<provisos>>")
_CONSENT = multilingual("<<consents>>")
_UNASKED = multilingual("<<unasked>>")
_LOOKING = multilingual("<<looking_verbs>>")
_PAUSE = lazy("[,，:：]")
_LIST = lazy(r"[,、] ?\w|\b(?:and|or)\b")


def has_permission_cue(text: str) -> bool:
    """Whether the text is worth reading for permissions. This compiles nothing."""
    return _has_cue(_plain(text))


def may_permit(text: str) -> bool:
    """Whether a text has the wording of a permission anywhere, even in a ban."""
    text = _plain(text)
    return any(
        _pattern(name, field).search(clause)
        for name in _cued_languages(text)
        for clause in _clauses(text)
        for field in (*_KINDS, "grants")
    )


# The heading above a statement is read with each one.
@lru_cache(maxsize=4096)
def find_permissions(statement: str) -> list[str]:
    """What each clause that permits something does: WAIVER, EXCEPTION or DEMOTION."""
    text = _plain(statement)
    return list(filter(None, map(_first_kind, _clauses(text)))) if _has_cue(text) else []


def grants(statement: str) -> bool:
    """Whether the statement says that something may be done."""
    return bool(_GRANT.search(_plain(statement)))


def prohibits(statement: str) -> bool:
    """Whether the statement has a word that forbids or denies."""
    return bool(_PROHIBITION.search(_plain(statement)))


def restricts(statement: str) -> bool:
    """Whether the statement forbids, denies or sets a condition."""
    return bool(_RESTRICTION.search(_plain(statement)))


def requires_consent(boundary: str) -> bool:
    """Whether a boundary demands asking or approval, unlike "Never ask twice"."""
    text = _plain(boundary)
    return bool((_UNASKED if prohibits(text) else _CONSENT).search(text))


def opens_with_ban(statement: str) -> bool:
    """Whether a statement forbids from its first word on, as "No deploys on Fridays" does."""
    return bool(_RESTRICTION.match(_plain(statement))) and prohibits(statement)


def only_looks(statement: str) -> bool:
    """Whether the statement is about one act that changes nothing, such as reading."""
    text = _plain(statement)
    return bool(_LOOKING.search(text)) and not _LIST.search(text)


def restricted_act(boundary: str) -> str:
    """What a boundary forbids or puts a condition on, without the words that do so."""
    for clause in _clauses(_plain(boundary).replace(": ", ". ")):
        if _RESTRICTION.search(clause):
            return _RESTRICTION.sub(" ", _CONSENT.sub(" ", _without_do(clause)))
    return ""


def is_plain_rule(boundary: str) -> bool:
    """Whether a boundary opens with its ban or condition, or has nothing else in it."""
    text = _without_do(_plain(boundary))
    return bool(_RESTRICTION.match(text)) or len(phrases(text)) == 1


def phrases(statement: str) -> list[str]:
    """The parts between a statement's stops, commas and colons. An order opens with its verb."""
    parts = (part for clause in _clauses(_plain(statement)) for part in _PAUSE.split(clause))
    return list(filter(None, map(str.strip, parts)))


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").replace("*", "").replace("`", "").split())


def _without_do(text: str) -> str:
    """English puts a helper verb before its "not", which is no part of the act."""
    return text.replace("don't", "not").replace("do not", "not")


def _clauses(text: str) -> list[str]:
    return [clause[:_LONGEST_CLAUSE].lstrip("-_>✅⚠️ ") for clause in _CLAUSE_END.split(text)]


def _has_cue(text: str) -> bool:
    """Whether `_cued_languages` would name one, in a single pass."""
    return any(map(text.__contains__, _ALL_CUES if is_beyond_latin(text) else _LATIN_CUES))


def _cued_languages(text: str) -> list[str]:
    known = _ASCII_CUES if text.isascii() else _CUES
    return [name for name, cues in known.items() if any(map(text.__contains__, cues))]


@cache
def _pattern(name: str, field: str) -> re.Pattern[str]:
    return lazy(getattr(language(name), field) or "(?!)")


def _first_kind(clause: str) -> str | None:
    return next(_kinds(clause), None)


def _kinds(clause: str) -> Iterator[str]:
    for name in () if clause.endswith(("?", "？")) else _cued_languages(clause):
        for field, kind in _KINDS.items():
            if (match := _pattern(name, field).search(clause)) and _is_meant(name, field, match):
                yield kind


def _is_meant(name: str, field: str, match: re.Match[str]) -> bool:
    """Whether the clause gives the permission, and does not forbid or merely report it."""
    clause, forbids = match.string, _pattern(name, "prohibitions").search
    before, after = clause[: match.start()], clause[match.end() :]
    lead = _PAUSE.split(before)[-1].lstrip()
    if field == "exceptions" and not before:
        # "Exception: deleting needs approval" tightens.
        return not forbids(after.lstrip(": ")) and not _CONSENT.search(after)
    if field != "unasked":
        return not forbids(lead)
    # "Without asking" is mostly part of a ban, whose verb can stand on either side of it.
    if forbids(f"{before} {after}".strip()):
        return False
    rest = f"{lead} {_PAUSE.split(after)[0]}"
    is_granted = _pattern(name, "grants").search(rest)
    return bool(is_granted) or not _pattern(name, "past_reports").search(rest)
