"""Find, fingerprint and mask credentials."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from soulkeep.text.fold import with_plain_spaces
from soulkeep.text.lines import line_end
from soulkeep.text.patterns import lazy
from soulkeep.text.scanning import INVISIBLE, Span, has_long_run, long_runs
from soulkeep.text.secrets.labels import CuedText, labelled_secrets, secret_tables
from soulkeep.text.secrets.logins import has_wrapped_pair, login_secrets
from soulkeep.text.secrets.randomness import looks_random

# A shorter value could turn up in other text by chance, so it counts only beside its label.
UNMISTAKABLE_LENGTH = 16

# Lines whose label can be on another line: those of a .netrc, a cookie and a recovery phrase.
_LABELLED_ELSEWHERE = lazy(
    r"\n[ \t]*+(?:password |\"value\"|(?:[\d.)`>-]*+ ?[a-z]{3,8}+[\s,]++){11})"
)
_INDENTED_VALUE = r"[ \t]++(?:[-*] )?(?:\S++ / )?\S{8,}+[ \t]*+(?![^\n])"
_INDENTED = lazy(r"\n" + _INDENTED_VALUE)
# The items of a list in JSON or code look the same, but no label ends as the line above them does.
_UNDER_A_LABEL = lazy(r"\n(?<![,\[{]\n)" + _INDENTED_VALUE)
_GLUED_ON = lazy(r"[A-Za-z0-9_-]++")
_MASK = "[masked]"
_SHORTEST_VENDOR_TOKEN = 20
# Characters. An encrypted key has a blank line between its header and its body.
_CONTEXT = 4000
_LONG, _HUGE = 2000, 100_000


class Secret(NamedTuple):
    """A credential and its place. `value` lacks any markup that cuts a token into pieces."""

    kind: str
    start: int
    end: int
    value: str


def find_secrets(text: str) -> list[Secret]:
    """Return the credentials in `text`, in order and without overlaps."""
    if len(text) < _LONG:
        return list(_search_short(text))
    return list((_search_long if len(text) < _HUGE else _search_huge)(text))


def _search(text: str) -> list[Secret]:
    if "\0" in text:
        return _search_without_nuls(text)
    passage = CuedText(text)
    narrow, lowered = passage.narrow, passage.lowered
    runs = long_runs(narrow, _SHORTEST_VENDOR_TOKEN)
    spans = _evident_spans(passage, runs)
    secrets = _merged(text, spans) if spans else []
    # The weaker signs below only add to these, so that a value keeps its fingerprint.
    if runs or _may_be_cut(passage):
        from soulkeep.text.secrets.splits import marked_up_tokens, wrapped_tokens

        if whole := list(marked_up_tokens(passage, _spans_in)):
            secrets = _with_whole_tokens(secrets, map(Secret._make, whole))
        if runs:
            secrets = _with_others(
                secrets, map(Secret._make, wrapped_tokens(narrow, runs, _spans_in))
            )
    if spans := login_secrets(passage):
        secrets = _with_others(secrets, _merged(text, spans))
    if "\\" in lowered and "\\u" in lowered:
        from soulkeep.text.secrets.splits import after_escaped_labels

        spans = list(after_escaped_labels(passage.text, lowered))
        secrets = _with_others(secrets, _merged(text, spans))
    return secrets


def _search_without_nuls(text: str) -> list[Secret]:
    """PowerShell's >> appends UTF-16 to any file, which puts a NUL after each letter."""
    bare = text.replace("\0", "")
    secrets = _search(bare)
    kept = [at for at, character in enumerate(text) if character != "\0"] if secrets else []
    placed = []
    for kind, start, end, value in secrets:
        first, last = kept[start], kept[end - 1] + 1
        is_whole = value == bare[start:end]
        placed.append(Secret(kind, first, last, text[first:last] if is_whole else value))
    return placed


def _may_be_cut(passage: CuedText) -> bool:
    if passage.foreign and any(map(passage.foreign.__contains__, INVISIBLE)):
        return True
    return has_long_run(passage.narrow, _SHORTEST_VENDOR_TOKEN, b"\\*`~<>\"'+")


def _with_others(secrets: list[Secret], others: Iterable[Secret]) -> list[Secret]:
    """Add those of `others` that overlap no secret. Both are in order."""
    added: list[Secret] = []
    for other in others:
        if not _overlapping(secrets, other) and not (added and other.start < added[-1].end):
            added.append(other)
    return sorted(secrets + added, key=_start) if added else secrets


def _with_whole_tokens(secrets: list[Secret], tokens: Iterable[Secret]) -> list[Secret]:
    """Add tokens that markup had cut, each in the place of its first piece if that was found."""
    whole, pieces = [], set()
    for token in tokens:
        found = _overlapping(secrets, token)
        if len(found) == 1 and _is_piece_of(found[0], token):
            pieces.add(found[0])
        whole.append(token)
    return _with_others([secret for secret in secrets if secret not in pieces], whole)


def _is_piece_of(piece: Secret, token: Secret) -> bool:
    """False where a whole token only has a word stuck to its closing mark."""
    if piece.start < token.start or piece.end > token.end:
        return False
    before, found, after = token.value.partition(piece.value)
    is_escaped = after[:1] in ("_", "-") and any(map(str.isalnum, after))
    return bool(found and (before or is_escaped or (len(after) >= 8 and looks_random(after))))


def _overlapping(secrets: list[Secret], other: Secret) -> list[Secret]:
    first = bisect_right(secrets, other.start, key=lambda secret: secret.end)
    return secrets[first : bisect_right(secrets, other.end - 1, key=_start)]


def _start(secret: Secret) -> int:
    return secret.start


def _merged(text: str, spans: list[Span]) -> list[Secret]:
    # The sort is stable, so a vendor's name wins over a label's.
    spans.sort(key=lambda span: span[1])
    secrets: list[Secret] = []
    for kind, start, end in spans:
        if secrets and start < secrets[-1].end:
            if end <= secrets[-1].end:
                continue
            kind, start, _, _ = secrets.pop()
        secrets.append(Secret(kind, start, end, text[start:end]))
    return secrets


# A file is searched for the rule, to mask what other rules quote of it, and as an old version.
_search_short = lru_cache(maxsize=2048)(_search)
_search_long = lru_cache(maxsize=64)(_search)
_search_huge = lru_cache(maxsize=4)(_search)


def may_add_secret(added_lines: str, text: str) -> bool:
    """Take a quick look at lines that `text` gained. Some take their label from another line."""
    if _has_private_key(text) or find_secrets(added_lines):
        return True
    if len(added_lines) >= len(text):
        # There is no other line.
        return False
    lines = "\n" + with_plain_spaces(added_lines)
    return bool(
        _LABELLED_ELSEWHERE.search(lines)
        or has_wrapped_pair(text)
        or ("|" in lines and any(secret_tables(with_plain_spaces(text))))
        or (_INDENTED.search(lines) and _UNDER_A_LABEL.search(with_plain_spaces(text)))
    )


def _has_private_key(text: str) -> bool:
    return "PRIVATE KEY" in text or "Private-Lines:" in text


def paragraphs_around(text: str, start: int, end: int) -> tuple[int, int]:
    """The stretch of whole lines that shows any secret from `start` to `end` with its label.

    It ends at blank lines where it would cut a private key, or a table from its headings.
    """
    first, last = max(start - _CONTEXT, 0), end + _CONTEXT
    line = text[text.rfind("\n", 0, first) + 1 : line_end(text, first)]
    edge = "\n\n" if "|" in line or _has_private_key(text) else "\n"
    first, last = text.rfind(edge, 0, first), text.find(edge, last)
    return max(first, 0), last if last >= 0 else len(text)


def masked_lines(text: str, offsets: Sequence[int]) -> list[str]:
    """The line at each offset, without searching all of a long text for secrets."""
    stretches: list[tuple[int, int]] = []
    for start, end in sorted(paragraphs_around(text, offset, offset) for offset in offsets):
        if stretches and start <= stretches[-1][1]:
            start, end = stretches[-1][0], max(stretches.pop()[1], end)
        stretches.append((start, end))
    masked: dict[int, str] = {}
    for start, end in stretches:
        lines = mask(text[start:end]).split("\n")
        masked |= {at: lines[text.count("\n", start, at)] for at in offsets if start <= at <= end}
    return [masked[offset] for offset in offsets]


def fingerprint(value: str) -> str:
    """Name a secret without revealing it. Policies store this, so it must never change."""
    import hashlib

    return hashlib.sha256(value.encode("utf-8", "surrogatepass")).hexdigest()[:16]


def mask(text: str) -> str:
    """Replace each secret with a marker, keeping only its vendor prefix and line breaks."""
    # Masking one token can give its neighbour the word boundary that it lacked.
    is_repeat = False
    while secrets := find_secrets(text):
        from soulkeep.text.secrets.shapes import public_prefix

        parts = []
        position = 0
        for secret in secrets:
            prefix = public_prefix(secret.kind, secret.value)
            line_breaks = "".join(
                char for char in text[secret.start : secret.end] if char in "\r\n"
            )
            parts += [text[position : secret.start], prefix, _MASK, line_breaks]
            # A row of tokens with nothing between them would otherwise take a round each.
            glued = is_repeat and _GLUED_ON.match(text, secret.end)
            position = max(position, glued.end() if glued else secret.end)
        text, is_repeat = "".join(parts) + text[position:], True
    return text


def _spans_in(text: str) -> list[Span]:
    passage = CuedText(text)
    spans = _evident_spans(passage, long_runs(passage.narrow, _SHORTEST_VENDOR_TOKEN))
    return [secret[:3] for secret in _merged(text, spans)]


def _evident_spans(passage: CuedText, runs: list[tuple[int, int]]) -> list[Span]:
    """Secrets by their shape, their label or a set phrase."""
    labelled = labelled_secrets(passage)
    if (passage.cues or runs) and (cues := _phrase_cues(passage, runs)):
        from soulkeep.text.secrets.phrases import phrased_secrets

        labelled += phrased_secrets(passage.text, passage.lowered, cues)
    if not runs:
        return labelled
    from soulkeep.text.secrets.shapes import shaped_secrets

    return shaped_secrets(passage, runs) + labelled


def _phrase_cues(passage: CuedText, runs: list[tuple[int, int]]) -> list[str]:
    """Each search of the whole text costs, so most cues wait for a cheaper sign."""
    lowered = passage.lowered
    cues = ["password", "sshpass"] if "pass" in passage.cues else []
    lead_ins = "".join([lowered[start - 24 if start > 24 else 0 : start] for start, _ in runs])
    if "=" in lead_ins:
        cues.append("cookie:")
    if '"value"' in lead_ins:
        cues.append('"httponly"')
    if labels := passage.among(("key", "token", "secret")):
        if " to " in lead_ins:
            cues += [f"{label} to" for label in labels]
        if "(`" in lead_ins or "s `" in lead_ins:
            cues += [f" {label}" for label in labels]
    return [*passage.among(("mysql", "curl")), *filter(lowered.__contains__, cues)]
