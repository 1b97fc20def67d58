"""Credentials that only their context gives away: assignments, headers and URLs."""

import re
from collections.abc import Iterator
from functools import lru_cache

from soulkeep.text.fold import with_plain_spaces
from soulkeep.text.lang import ascii_and_foreign, by_language, multilingual, words
from soulkeep.text.patterns import lazy
from soulkeep.text.scanning import (
    WORTH_COMPILING,
    Span,
    Words,
    is_beyond_latin,
    non_ascii,
    occurrences,
)
from soulkeep.text.secrets.randomness import is_code_name, is_placeholder, looks_random

TOKEN_LABELS, FOREIGN_TOKEN_LABELS = ascii_and_foreign("token_labels")
PASSWORD_LABELS, FOREIGN_PASSWORD_LABELS = ascii_and_foreign("password_labels")
# How each label of a password in prose starts, in lower-case ASCII.
PASSWORD_CUES, FOREIGN_PASSWORD_CUES = ascii_and_foreign("password_cues")
PHRASE_CUES, FOREIGN_PHRASE_CUES = ascii_and_foreign("recovery_phrase_cues")
BASIC_CUES = ("basic ", "auth")

# Commands, and words that each private key's header and each webhook's address has.
_OTHER_CUES = ("bearer", "mysql", "curl", "private", "hook")
_CUES = Words(
    {*TOKEN_LABELS, *PASSWORD_LABELS, *PASSWORD_CUES, *PHRASE_CUES, *BASIC_CUES, *_OTHER_CUES},
    anchors="kpcm",
)
_FOREIGN_CUES = {*FOREIGN_TOKEN_LABELS, *FOREIGN_PASSWORD_LABELS}
_FOREIGN_CUES |= {*FOREIGN_PASSWORD_CUES, *FOREIGN_PHRASE_CUES}

# From the end of a label to its value, across quotes, emphasis, a remark and a table border.
_LINK = (
    r"""[\\"'`*_\]]{0,4}(?: ?[(（][^()（）\n]{1,30}+[)）]\**+)?(?:: ?str(?:ing)?(?= =))?"""
    r"""(?:[ \t]{0,24}+(?::=|=>|[:=：|]|<<label_particles>>|is\b)[:：]?|(?= ["'`]))"""
    r"""(?:__?(?= ))?[* \t]{0,24}+"""
    # An indented next line counts if the value is all of it, and is not a nested YAML key.
    r"""(?:\r?\n[ \t]{1,24}+(?:[-*] )?(?=\S++(?<!:)[ \t]*+(?:[\r\n]|$)))?\\?["'`]?"""
)
PASSWORD = r"(?P<value>[!#-&(-\[\]-_a-~]{8,}+)"
TOKEN = r"(?P<value>(?:\d{1,12}[:|])?[\w+/.~-]{16,}+={0,2}+)(?![(\[<…*@])"
_WHOLE_TOKEN = lazy(TOKEN, re.ASCII)
_OPTION_LINK = r"(?:(?<=-token)|(?<=-key)|(?<=-secret)) "
_TOKEN_VALUE = multilingual(rf"(?:(?:_\w{{1,8}})?{_LINK}|{_OPTION_LINK}){TOKEN}", re.ASCII)
_PASSWORD_VALUE = multilingual(r"(?P<suffix>(?i:word|wd|phrase))?+" + _LINK + PASSWORD)
_PASS_SETTING = lazy(r"""(?<=_)PASS["']?(?:=|: )|(?<![A-Za-z_])[Pp]ass["'*]*+[:=]""")
AFTER_PASSWORD = ".,;)"
_PASSWORD_LENGTHS = range(8, 129)
_MEMORABLE_PASSWORD = lazy(r"(?=.*\d)(?=.*[a-z])(?:.*[!@#$%^&*]|[A-Z][A-Za-z]++\d{2,}$)")
_IDENTIFIER = lazy(r"[A-Za-z_:|/-]+")
_BARE_VALUE = lazy(r""" {1,4}+["'`]?""" + TOKEN, re.ASCII)
_URL_PASSWORD = lazy(r"""://[\w.%+@-]{0,64}+:([^\s/"'`<>]{3,256})@([\w.-]++)""", re.ASCII)

# A longer word, or prose that goes on.
_NO_VALUE = r"""[a-hj-oq-vx-z.,)/-]|["'][,}]| (?!is\b)[a-z]{1,15}+[ ,.\n]"""
_NO_TOKEN = _NO_VALUE + r"""|": ?+(?:"[a-z]{1,15}+[": ]|\d{1,9}+[,}])"""
# From the first border of the line under a table's headings.
_TABLE_RULE = lazy(r"\|(?:(?=[: \t]*+-)|(?<=[:-]\|)|(?<=[:-] \|))[|: \t\r-]*+")
_CAMEL_CASE_NAME = lazy(r"(?:Key|Token|Secret|Password|Credential)s?(?![a-z])")
_LINK_OPENERS = frozenset(":=：|(（\"'`").union(*by_language("label_particles").values())
_NAME_WORD = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NOT_A_LITERAL = lazy(
    r"^[$%/~.&*-]|[({}\[<]|\.\.\.|\*\*\*|://|,\w++[:=]"
    r"|^[A-Za-z_]\w*+(?:[?!]?\.[A-Za-z_]\w*+)++!?$"
)
# How a password is kept or backed up, as in "AES256-GCM" and "2FA-only".
_METHOD = lazy(r"(?i)(?:aes-?\d+|sha-?\d+|pbkdf2|argon2[a-z]*|2fa)(?:[_-][a-z]+\d*)+")
_PATH = lazy(r"^[~./]|\.(?:json|txt|pem|key|env|md|ya?ml|enc|js|ts|py)$")
# Addresses, publishable keys, digests, public keys, and the header of a JWT cut short.
_PUBLIC_VALUE = lazy(
    r"0x[0-9a-fA-F]{40}$|pk_|phc_|sha\d{1,3}-|age1|AAAA[BC]3Nza|MII[BC]IjAN|eyJhbG"
)

# Words before "key" that make it a credential; most other keys index something.
_SECRET_KEY_KINDS = frozenset({
    "api", "secret", "private", "priv", "access", "auth", "master", "admin", "app", "license",
    "encryption", "signing", "service", "wallet", "role", "subscription", "account", "gateway",
})  # fmt: skip
# Services whose keys have no shape of their own, as in "Mistral key".
_SERVICES = frozenset({
    "mistral", "cohere", "deepgram", "together", "azure", "aws", "ibm", "cloudflare", "heroku",
    "cloudant", "softlayer", "datadog", "algolia", "mailgun", "twilio", "serper", "exa", "fal",
    "alchemy", "infura", "etherscan", "binance", "trello", "weather",
})  # fmt: skip
# Words that make a key or token an identifier or a stand-in.
_PUBLIC_KINDS = frozenset(words("public_kinds"))
STOCK_PASSWORD = lazy(r"(?i)pass|pwd|secret|test|token|key|postgres|admin|guest|root|user")


class CuedText:
    """A text in the forms that the detectors search, which all have the same offsets."""

    __slots__ = ("cues", "foreign", "lowered", "narrow", "text")

    def __init__(self, text: str) -> None:
        # The characters that are not ASCII, without the others.
        self.foreign = foreign = non_ascii(text)
        if foreign and with_plain_spaces(foreign) != foreign:
            text = with_plain_spaces(text)
        self.text = text
        # One byte per character keeps the offsets, and bytes are the fastest to search.
        self.narrow = text.encode("ascii", "replace")
        self.lowered = self.narrow.lower().decode()
        # Each is looked for once, however many detectors want it. Most short texts have none.
        self.cues = _CUES.found_in(self.lowered)
        if foreign and is_beyond_latin(foreign):
            # Looking for one character is many times faster.
            self.cues.update([cue for cue in _FOREIGN_CUES if cue[0] in foreign and cue in foreign])

    def among(self, cues: tuple[str, ...]) -> list[str]:
        """Those of `cues` that the text holds, in their order."""
        return [] if self.cues.isdisjoint(cues) else [cue for cue in cues if cue in self.cues]


def labelled_secrets(passage: CuedText) -> list[Span]:
    """Find secrets by context."""
    text, lowered = passage.text, passage.lowered
    spans: list[Span] = []
    if passage.cues:
        for label in passage.among(TOKEN_LABELS):
            spans += _tokens(text, lowered, label)
        for label in passage.among(PASSWORD_LABELS):
            spans += _passwords(text, lowered, label)
        for label in passage.among(FOREIGN_TOKEN_LABELS):
            spans += _tokens(text, text, label)
        for label in passage.among(FOREIGN_PASSWORD_LABELS):
            spans += _passwords(text, text, label)
        if "bearer" in passage.cues:
            spans += _bare_tokens(text, lowered, "bearer")
        if "auth" in passage.cues and "authorization:" in lowered:
            spans += _bare_tokens(text, lowered, "authorization: basic")
            spans += _bare_tokens(text, lowered, "authorization: token")
    # A heading counts in any case, and a cue beyond ASCII only as it is listed.
    may_be_headed = (passage.cues or passage.foreign) and "|" in lowered
    if may_be_headed and ("-|" in lowered or "- |" in lowered or "-:" in lowered):
        spans += _table_secrets(text)
    if "@" in lowered and "://" in lowered:
        spans += _url_passwords(text)
    return spans


def _values(
    text: str, haystack: str, label: str, pattern: re.Pattern[str]
) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield where each label starts and the value after it, never reading a value twice."""
    is_short = len(text) < WORTH_COMPILING
    position = 0
    unless = _NO_TOKEN if label in TOKEN_LABELS else _NO_VALUE if label.isascii() else ""
    for start in occurrences(haystack, label, unless):
        if start < position:
            continue
        position = start + len(label)
        if is_short and not _may_lead_to_value(text, position):
            continue
        if match := pattern.match(text, position):
            position = match.end()
            yield start, match


def _may_lead_to_value(text: str, position: int) -> bool:
    """False where prose just goes on, which spares most notes from compiling a pattern."""
    # From the label's last letter, so that the first word is whatever is left of the label's own.
    ending, following, *_ = *text[position - 1 : position + 48].split(maxsplit=2), ""
    if not (ending.isascii() and ending.rstrip(".,").isalpha()) and len(ending) > 1:
        return True
    return following[:1] in _LINK_OPENERS or following in ("is", "is:") or len(following) >= 16


def _tokens(text: str, haystack: str, label: str) -> Iterator[Span]:
    for start, match in _values(text, haystack, label, _TOKEN_VALUE):
        if (
            names_credential(text, start, label)
            and is_token(match["value"])
            and not _is_variable(match)
        ):
            yield trimmed_span(f"labelled {label if label.isascii() else 'key'}", match, ".")


def _is_variable(match: re.Match[str]) -> bool:
    """True for the right side of `key = rsaKeyForAES256V2`, which code would quote as a literal."""
    value = match["value"].rstrip(AFTER_PASSWORD)
    is_unquoted = match.string.endswith(" = ", 0, match.start("value"))
    return is_unquoted and value.isidentifier() and bool(_CAMEL_CASE_NAME.search(value))


def names_credential(text: str, start: int, label: str) -> bool:
    """Whether the words before a label leave it the name of a secret, unlike "public key"."""
    names = _NAME_WORD.findall(text, max(start - 16, 0), start)
    is_adjacent = any(map(str.isalpha, text[max(start - 2, 0) : start]))
    qualifier = names[-1].lower() if names and is_adjacent else ""
    if qualifier in _PUBLIC_KINDS or "PUBLIC" in names:
        return False
    if label != "key" or qualifier in _SECRET_KEY_KINDS or qualifier in _SERVICES:
        return True
    return text.endswith(("_KEY", "?key", "&key", " new key", "New key"), 0, start + len(label))


def is_token(value: str) -> bool:
    """Whether a labelled value looks like a real key or token."""
    if "..." in value or _PUBLIC_VALUE.match(value) or _PATH.search(value):
        return False
    return looks_random(value) and not is_code_name(value.rstrip("."))


def _passwords(text: str, haystack: str, label: str) -> Iterator[Span]:
    for start, match in _values(text, haystack, label, _PASSWORD_VALUE):
        # Alone, "pass" is mostly a verb or a test result.
        if label == "pass" and not match["suffix"] and not _PASS_SETTING.match(text, start):
            continue
        if is_password(match["value"].rstrip(AFTER_PASSWORD)) and not _is_variable(match):
            yield trimmed_span("password", match, AFTER_PASSWORD)


def is_password(value: str) -> bool:
    """Whether a labelled value looks like a real password."""
    if len(value) not in _PASSWORD_LENGTHS or _NOT_A_LITERAL.search(value):
        return False
    if STOCK_PASSWORD.search(value) and is_code_name(value):
        return False
    if _MEMORABLE_PASSWORD.match(value):
        return not STOCK_PASSWORD.search(value) and not is_placeholder(value)
    if _IDENTIFIER.fullmatch(value) and not (value.isalpha() and len(value) >= 12):
        return False
    return looks_random(value) and not _METHOD.fullmatch(value)


def _bare_tokens(text: str, lowered: str, lead_in: str) -> Iterator[Span]:
    """Values that follow after a space alone."""
    for _, match in _values(text, lowered, lead_in, _BARE_VALUE):
        if is_token(match["value"]):
            yield trimmed_span("access token", match, ".")


def _table_secrets(text: str) -> Iterator[Span]:
    """Values in a Markdown table whose column heading is the label."""
    for offset, columns in secret_tables(text):
        while "|" in (row := _line_at(text, offset)) and not _is_rule(row):
            yield from _row_secrets(row, offset, columns)
            offset += len(row) + 1


def secret_tables(text: str) -> Iterator[tuple[int, dict[int, str]]]:
    """For each table with a label as a heading: where its rows start, and its columns' kinds."""
    position = 0
    while rule := _TABLE_RULE.search(text, position):
        start = text.rfind("\n", 0, rule.start()) + 1
        line = _line_at(text, start)
        position = start + len(line) + 1
        if start and _is_rule(line) and (columns := _secret_columns(text, start - 1)):
            yield position, columns


def _is_rule(row: str) -> bool:
    return "-" in row and not row.strip("|-: \t\r")


def _line_at(text: str, start: int) -> str:
    end = text.find("\n", start)
    return text[start:end] if end >= 0 else text[start:]


def _secret_columns(text: str, end: int) -> dict[int, str]:
    """The kind of secret in each column, by the headings that stand before `end`."""
    kinds = map(_column_kind, text[text.rfind("\n", 0, end) + 1 : end].split("|"))
    return {at: kind for at, kind in enumerate(kinds) if kind}


@lru_cache(maxsize=256)
def _column_kind(heading: str) -> str | None:
    name = heading.strip(" *`\r").lower()
    *qualifiers, last = "", *name.replace("_", " ").replace("-", " ").split()
    if not _PUBLIC_KINDS.isdisjoint(qualifiers):
        return None
    if last in words("password_columns") or name.endswith(FOREIGN_PASSWORD_LABELS):
        return "password"
    holds_tokens = last in (*TOKEN_LABELS, "apikey") or name.endswith(FOREIGN_TOKEN_LABELS)
    return "labelled key" if holds_tokens else None


def _row_secrets(row: str, offset: int, columns: dict[int, str]) -> Iterator[Span]:
    for at, cell in enumerate(row.split("|")):
        if (kind := columns.get(at)) and (value := cell.strip(" \t\r*`\"'")):
            if kind == "password":
                found = value.isascii() and " " not in value and is_password(value)
            else:
                found = bool(_WHOLE_TOKEN.fullmatch(value)) and is_token(value)
            if found:
                start = offset + cell.index(value)
                yield kind, start, start + len(value)
        offset += len(cell) + 1


def _url_passwords(text: str) -> Iterator[Span]:
    for match in _URL_PASSWORD.finditer(text):
        value = match[1]
        is_stock = STOCK_PASSWORD.search(value) and not looks_random(value)
        if not (is_stock or _NOT_A_LITERAL.search(value) or is_placeholder(value)):
            yield "password in a URL", *match.span(1)


def trimmed_span(kind: str, match: re.Match[str], punctuation: str) -> Span:
    """The span of a match's value, without the punctuation that ends its sentence."""
    start = match.start("value")
    return kind, start, start + len(match["value"].rstrip(punctuation))
