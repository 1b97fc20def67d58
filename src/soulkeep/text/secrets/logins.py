"""Passwords as people write them in notes: in a sentence, beside a user's name, or in words."""

import re
from collections.abc import Iterator
from functools import lru_cache

from soulkeep.text.lang import ascii_and_foreign, multilingual
from soulkeep.text.patterns import lazy
from soulkeep.text.scanning import Span, occurrences
from soulkeep.text.secrets.labels import (
    BASIC_CUES,
    FOREIGN_PASSWORD_CUES,
    FOREIGN_PHRASE_CUES,
    PASSWORD_CUES,
    PHRASE_CUES,
    STOCK_PASSWORD,
    CuedText,
    is_password,
)
from soulkeep.text.secrets.randomness import is_code_name, is_placeholder, looks_random

_LABEL_ENDINGS = ("wor", "wd", "phrase", "code", "e:", "e ", "e*", "e=", 'e"')
# A line's first word follows the letter n where JSON has escaped the line break.
_WORD_START = r"(?:(?<![A-Za-z])|(?<=\\n))"
_NOT_A_LABEL = r"""e[ds]|ing|["'][,}]| [a-z]{1,7}[ ,.]"""
_DIGITS = frozenset("0123456789")
_IN_IDS_AND_DATES = "0123456789abcdefmT-.,;()`"
_LABEL = (
    r"(?i:(?P<english>pass(?:word|phrase|wd|code))|<<password_names>>"
    rf"|{_WORD_START}(?P<weak><<weak_password_names>>))(?![a-z])"
)
# As in "the password for the NAS is" and "Passwort für den Router:".
_OF_WHAT = r"(?: <<password_prepositions>>(?: [\w.@'’-]{1,32}+){1,4}?| ?\([^()\n]{1,30}+\))?"
# An indented line under a label, if one word is all of it.
_NEXT_LINE = r"(?:\r?\n[ \t]{1,8}+(?:[-*] )?(?=[^\s\d]*+\d\S*+(?<!:)[ \t]*+(?:[\r\n]|$)))?"
_LINK = (
    rf"""(?P<key>\\?["'])?[*_`]{{0,3}}+(?:{_OF_WHAT}[*_]{{0,2}}+"""
    rf"(?P<link> {{0,4}}+(?:[:=：|]|<<password_particles>>)[:：]?"
    r"| (?:[—–→-]|->|<<password_copulas>>:?)(?= ))"
    # Other languages put what it is for after the label, as in "Senha wifi:", and "changed to".
    r"|(?(english)(?!)|(?(weak)(?!)|(?: [\w.'’-]{2,20}+){1,2}+ ?:))"
    r"|<<password_changes>>| )"
    rf"""[* \t]{{0,8}}+{_NEXT_LINE}(?P<quote>\\?["'`«“「„] ?)?"""
)
# Printable ASCII but for quotes and backslashes, and Latin and Cyrillic letters.
_VALUE = r"(?P<value>[!#-&(-\[\]-_a-~À-ÿЁ-ё]{6,128}+)"
_AFTER_LABEL = multilingual(_LABEL + _LINK + r"(?=\S{3})")
_AFTER_FOREIGN_LABEL = multilingual(f"(?P<english>)??(?P<weak>)??(?:{_LINK}|(?=[A-Za-z0-9]))")
_ONE_VALUE = lazy(_VALUE)
_CLOSERS = ".,;)*|"

_WORDS = lazy(
    r"(?P<value>[A-Za-z][a-z]{2,}+(?:[ ._-][A-Za-z][a-z]{2,}+){0,9}+[.-]?\d{0,6}+[!?#$]{0,3}+)"
    r"""(?<!\.)(?:(?P<quote>\\?["'`»”」“])|[.*]{0,2}+[ \t|]*+(?=[\r\n]|\\n|\Z)|(?P<more>[,.;]? ))"""
)
# What people write where a password could stand, when they talk about it instead.
_TALK = frozenset(
    """
    the and for with are was were not from your but has had its our their his her they them should
    must does been than which please ask see use uses set get same none null nil true false yes via
    per new old one any all only never always still also now here there this that what will can you
    unknown unset empty blank missing hidden default optional required random strong weak long short
    wrong invalid valid correctly incorrect secure private temporary pending available necessary
    mandatory whatever something anything nothing somewhere elsewhere forgotten written given known
    string text boolean undefined value field input prompt env environment variable config file
    vault keychain keyring bitwarden dashlane manager credential credentials login reset change
    check enter minimum min least characters chars hash bcrypt argon scrypt plaintext auth policy
    rotation database current previous confirm confirmation ready later today tomorrow yesterday
    separate identical obsolete similar different unique automatic manual external internal secret
    """.split()
)
_GRAMMAR = frozenset(
    "the and for with are was were not from your but has had its our their his her they them "
    "should does been than which".split()
)
_DESCRIBES = ("ed", "ing", "able", "ible", "ly", "less", "tive", "tion", "ent")

_LOGIN_CUES, FOREIGN_LOGIN_CUES = ascii_and_foreign("login_cues")
# An editor that wraps lines can break at either space, keep the space, and repeat a quote's mark.
_BREAK = r" {0,2}+\r?\n[ \t>]{0,8}+"
_SPACE = f"(?:{_BREAK}| )"
_ENDS_IN_SLASH, _STARTS_WITH_SLASH = lazy(" /" + _BREAK), lazy(r"\n[ \t>]{0,8}+/ ")
_SLASH = f"{_SPACE}/{_SPACE}"
_PAIR = (
    r"""[`"']?[A-Za-z0-9][\w.@+\\-]{1,63}+"""
    rf"""(?:[`"'*]{{0,2}}+(?:{_SLASH}| ?/ ?)[`"'*]{{0,2}}+|[`*]{{0,2}}+:[`*]{{0,2}}+){_VALUE}"""
)
_TO_PAIR = (
    rf"(?: ?[/:&] ?[^\W\d]{{2,10}}+)?[*_]{{0,2}}+{_OF_WHAT}[*_]{{0,2}}+"
    r"(?: ?(?:[:=：|]|<<label_particles>>)"
    r"| (?:<<password_copulas>>|are|with|as|using|[—–→-]):?(?= ))?[* \t(]{0,8}+"
    r"(?:(?<=[:*])\r?\n[ \t]{1,8}+(?:[-*] )?)?"
)
_LOGIN = multilingual(rf"{_WORD_START}(?i:<<login_names>>)(?![a-z]){_TO_PAIR}{_PAIR}")
_FOREIGN_LOGIN = multilingual("<<login_suffixes>>?" + _TO_PAIR + _PAIR)
# These names need no label, and nor does an address.
_STOCK_USER = lazy(
    r"(?:(?<![\w/.:@-])|(?<=\\n))(?:[Aa]dmin|root)"
    rf"[`*]{{0,2}}+(?:{_SLASH}|[:/])[`*]{{0,2}}+{_VALUE}"
)
_ADDRESS = lazy(r"@(?<=\w@)[\w-]{1,40}+(?:\.[a-z]{2,20}+){1,3}+`?" + f"{_SLASH}`?{_VALUE}")
# After any other name, only a capital and a symbol tell a password from an id or a formula.
_WITH_SYMBOL = (
    r"(?=[a-z\d]{0,64}+[A-Z])(?=[A-Za-z][\w.-]{0,64}+[!$&][\w!$%^&*#]*+(?![(=?]))" + _VALUE
)
# Under `cd /` comes the shell's next prompt, or its next commands.
_NOT_SHELL = r"(?![\w.-]{1,65}+(?:\$ |&&))"
_ANY_NAME = lazy(r"(?<=[a-z\d`]{2}) /" + f"(?:{_BREAK}{_NOT_SHELL}| )`?{_WITH_SYMBOL}")
_UNLABELLED = {"admin": _STOCK_USER, "root": _STOCK_USER, "@": _ADDRESS, " /": _ANY_NAME}
# From the mark between a name and a password: eight characters of `_VALUE`, a letter and a digit
# among them, that do not go on as a path does. In ASCII, `?` stands for any other character.
_TAIL = (
    r"""[`"'*]{0,2}+(?=[^\0- "'\\`/:=]{8})(?=[^\0- "'\\`/:=\d]{0,127}+\d)"""
    r"""(?=[^\0- "'\\`/:=a-z?]{0,127}+[a-z?])(?=[^\0- "'\\`/:=?]{0,127}+(?![/:=]))"""
)
_PAIR_TAILS = (("/", lazy(f"/{_SPACE}?{_TAIL}")), (":", lazy(":" + _TAIL)))
# From a label to the end of its password, and at most to the mark.
_LONGEST_LOGIN, _FARTHEST_MARK = 200, 320
_NO_PASSWORD = lazy(r"[/:=]|@.*\.[a-z]{2}|\.[a-z]{1,5}$|^[0-9a-f-]++$|^[^a-zа-я]*+$|\d{4}-\d\d")

_RECOVERY_PHRASE = lazy(
    r"(?:[^\n:=]{0,40}?(?:[:=：]|\bis\b)|[^\n]{0,20}+(?=\n))(?:```\w*+|\\n|[\s*`\"'>\[\\-]){0,16}+"
    r"(?:1[.)] ?)?(?P<value>[a-z]{3,8}+(?:[\s,\"'>]{1,8}+(?:\d\d?[.)] ?|- )?[a-z]{3,8}+\b){11,23}+)"
)
_WORD = lazy(r"[A-Za-z]++")

_BASE64 = lazy(
    r'(?:(?<= )|": ?"|(?<=_auth)=)'
    r"(?P<value>(?:[A-Za-z0-9+/]{4}){2,200}+(?:[A-Za-z0-9+/]{2,3}={1,2})?)(?!\w)"
)


def login_secrets(passage: CuedText) -> list[Span]:
    """Find passwords in prose."""
    spans = [span for start, end in _around_pairs(passage) for span in _pairs(passage, start, end)]
    if passage.cues:
        spans += _after_cues(passage)
    return spans


def has_wrapped_pair(text: str) -> bool:
    """Whether a line breaks at a slash, which may part a password from its user's name."""
    if " /" not in text and "\n/ " not in text and "\t/ " not in text:
        return False
    return bool(_ENDS_IN_SLASH.search(text) or _STARTS_WITH_SLASH.search(text))


def _after_cues(passage: CuedText) -> Iterator[Span]:
    text, lowered = passage.text, passage.lowered
    for cue in passage.among(PASSWORD_CUES):
        for at in occurrences(lowered, cue, _NOT_A_LABEL if cue == "pass" else ""):
            # "Tests pass" is common, and compiling the pattern takes longer than this look.
            is_word = cue == "pass" and not lowered.startswith(_LABEL_ENDINGS, at + len(cue))
            if not is_word or _may_hold_password(text, at):
                yield from _labelled(text, _AFTER_LABEL.match(text, at))
    for cue in passage.among(FOREIGN_PASSWORD_CUES):
        for at in occurrences(text, cue):
            yield from _labelled(text, _AFTER_FOREIGN_LABEL.match(text, at + len(cue)))
    for cue in passage.among(PHRASE_CUES + FOREIGN_PHRASE_CUES):
        for at in occurrences(lowered if cue.isascii() else text, cue):
            yield from _recovery_phrase(text, lowered, at + len(cue))
    for cue in passage.among(BASIC_CUES):
        for at in occurrences(lowered, cue, r"[a-z]++[ .,]"):
            value = text[at + len(cue) : at + len(cue) + 16].replace(": ", ":").partition(" ")[0]
            # Base64 has both cases, and a word that merely starts with "auth" is no label.
            if len(value) >= 8 and not value.islower() and (cue != "auth" or value[0] in '"='):
                yield from _basic_login(_BASE64.match(text, at + len(cue)))


def _around_pairs(passage: CuedText) -> list[tuple[int, int]]:
    """The stretches in which the label of a name and a password could start.

    Such labels are everyday words, so the rarer strong passwords are looked for first.
    """
    lowered = passage.lowered
    if len(lowered) <= _FARTHEST_MARK:
        # This spares most commits from compiling a pattern. A strong password has a digit.
        for rest in lowered.replace(":", "/").split("/")[1:]:
            word = rest.lstrip(" \t\r\n>`\"'*").partition(" ")[0]
            if len(word) >= 8 and not _DIGITS.isdisjoint(word):
                return [(0, len(lowered))]
        return []
    marks = [
        tail.start()
        for mark, pattern in _PAIR_TAILS
        if mark in lowered
        for tail in pattern.finditer(lowered)
        if (value := _ONE_VALUE.match(passage.text, tail.end()))
        and _is_strong(value[0].rstrip(_CLOSERS))
    ]
    stretches, position = [], 0
    for mark in sorted(marks):
        start = max(mark - _FARTHEST_MARK, position)
        # The name may end the line before, and its label the line before that.
        line = mark
        for _ in range(3):
            line = lowered.rfind("\n", start, max(line, 0))
        stretches.append((max(start, line), mark))
        position = mark
    return stretches


def _pairs(passage: CuedText, start: int, end: int) -> Iterator[Span]:
    text = passage.text
    # With the mark itself, which is a cue too.
    stretch = passage.lowered[start : end + 2]
    for cue in filter(stretch.__contains__, (*_LOGIN_CUES, *_UNLABELLED)):
        for at in occurrences(stretch, cue):
            if _may_hold_password(text, start + at):
                yield from _paired(_UNLABELLED.get(cue, _LOGIN).match(text, start + at))
    if not (stretch := text[start:end]).isascii():
        for cue in filter(stretch.__contains__, FOREIGN_LOGIN_CUES):
            for at in occurrences(stretch, cue):
                yield from _paired(_FOREIGN_LOGIN.match(text, start + at + len(cue)))


def _may_hold_password(text: str, start: int) -> bool:
    """A quick look for what each strong password has: eight characters, one of them a digit."""
    ahead = text[start : start + _LONGEST_LOGIN].replace("\r", "")
    line, _, below = ahead.replace(":\n", ":").partition("\n")
    if line.rstrip().endswith(" /") or below.lstrip(" \t>").startswith("/"):
        line += " " + below.partition("\n")[0]
    return not _DIGITS.isdisjoint(line) and any(
        len(word) >= 8 and not _DIGITS.isdisjoint(word) and word.strip(_IN_IDS_AND_DATES)
        for word in line.replace("/", " ").replace(":", " ").split()
    )


def _labelled(text: str, label: re.Match[str] | None) -> Iterator[Span]:
    if not label:
        return
    start = label.end()
    is_explicit = bool(label["link"] or label["quote"]) and not label["weak"]
    # Unquoted after ` = `, it is a variable unless it is strong. `labelled_secrets` has English.
    if label["link"] == " =" and not label["quote"]:
        if label["english"] or label["weak"]:
            return
        is_explicit = False
    if match := _ONE_VALUE.match(text, start):
        value = match["value"].rstrip(_CLOSERS)
        if _is_strong(value) or (is_explicit and _is_explicit_password(value)):
            yield "password", start, start + len(value)
            return
    if is_explicit and (words := _WORDS.match(text, start)) and _is_in_words(label, words):
        yield "password", *words.span("value")


def _is_explicit_password(value: str) -> bool:
    return not _NO_PASSWORD.search(value) and any(map(str.isdigit, value)) and _is_password(value)


def _is_password(value: str) -> bool:
    # The tests of randomness know only ASCII, in which a foreign letter counts as a vowel.
    return is_password("".join(c if c.isascii() else "aA"[c.isupper()] for c in value))


# Paths and the names of models come up again and again.
@lru_cache(maxsize=1024)
def _is_strong(value: str) -> bool:
    """Whether a value is a password even where only a hint says so."""
    if value.islower() and not value.isalnum() and set(value).isdisjoint("!@#$%^&*"):
        return False
    return _is_explicit_password(value) and not is_code_name(value.replace("-", "_"))


def _is_in_words(label: re.Match[str], match: re.Match[str]) -> bool:
    """Whether plain words after a label are the password, and not a remark about it."""
    value = match["value"]
    words = [word.lower() for word in _WORD.findall(value)]
    if len(value) < 7 or not _TALK.isdisjoint(words) or STOCK_PASSWORD.search(value):
        return False
    if is_placeholder(value) or bool(label["quote"]) != bool(match["quote"]):
        return False
    is_quoted = bool(label["quote"])
    if " " not in value and (value[-1].isdigit() or (len(words) >= 3 and "-" in value)):
        return True
    # What follows a quoted key is as often a form's caption, and a name with `_` or `.` is code.
    if label["key"] or match["more"] or "_" in value or "." in value:
        return False
    if is_quoted:
        return bool(label["link"]) and (value.islower() or label["quote"] == "`")
    # The words that are no password are known in English only.
    if not label["english"] or not value.islower() or words[-1].endswith(_DESCRIBES):
        return False
    return len(words) >= 4 or (len(words) == 1 and label["link"] == ":")


def _paired(match: re.Match[str] | None) -> Iterator[Span]:
    if match and _is_strong(value := match["value"].rstrip(_CLOSERS)):
        yield "password", match.start("value"), match.start("value") + len(value)


def _recovery_phrase(text: str, lowered: str, start: int) -> Iterator[Span]:
    if not (match := _RECOVERY_PHRASE.match(text, start)):
        return
    if lowered.endswith("phrase", 0, start):
        kinds = ("seed", "recovery", "secret", "backup", "wallet", "mnemonic")
        if not lowered.endswith(kinds, 0, start - len(" phrase")):
            return
    words = list(_WORD.finditer(text, *match.span("value")))
    # No wallet's word list has these, and few sentences go twelve words without one.
    length = next((at for at, word in enumerate(words) if word[0] in _GRAMMAR), len(words))
    # Phrases have 12, 15, 18, 21 or 24 words, and test vectors repeat one.
    words = words[: length - length % 3]
    if len({word[0] for word in words}) >= 10:
        yield "recovery phrase", words[0].start(), words[-1].end()


def _basic_login(match: re.Match[str] | None) -> Iterator[Span]:
    if match:
        from binascii import Error, a2b_base64

        try:
            user, _, password = a2b_base64(match["value"]).decode().partition(":")
        except (Error, UnicodeDecodeError):
            return
        is_stock = STOCK_PASSWORD.search(password) and not looks_random(password)
        is_login = (user + password).isprintable() and " " not in password
        if is_login and not is_stock and not is_placeholder(password):
            yield "Basic login", *match.span("value")
