"""Two wordings of a boundary, compared word by word. Nothing here guesses at meaning."""

from functools import cache, lru_cache
from typing import NamedTuple

from soulkeep.statements.stance import CHANGED, REVERSED, WEAKENED
from soulkeep.statements.stance.binding import binds, spelled_out
from soulkeep.statements.stance.tokens import Lexicon, Token, cut, phrases_in, tag
from soulkeep.text.lang import by_language, multilingual
from soulkeep.text.lang.model import Role
from soulkeep.text.lines import common_prefix
from soulkeep.text.patterns import lazy

# Cues that say the same stand for each other.
_CUES: dict[Role, Role] = {
    **dict.fromkeys(("ban", "never", "dont", "final-dont", "refuse", "cannot", "no", "not"), "ban"),
    **dict.fromkeys(("duty", "always"), "duty"),
    **{role: role for role in ("should", "avoid", "may", "needless", "hedge")},
}
# What it proves when the cues of one place go from the first to the second. "" is no cue.
_PROOFS = {
    **{("ban", soft): WEAKENED for soft in ("avoid", "needless", "ban hedge", "avoid hedge")},
    **{("ban", opposite): REVERSED for opposite in ("", "duty", "may", "should")},
    **{
        (firm, soft): WEAKENED
        for firm in ("duty", "")
        for soft in ("should", "may", "needless", "hedge", "duty hedge", "hedge should")
    },
    ("duty", "ban"): REVERSED,
    ("duty", "avoid"): REVERSED,
    ("", "ban"): REVERSED,
}
_QUOTES = str.maketrans("", "", '`"“”「」«»')
_PUNCTUATION = frozenset(".;:!—–-|()[]。；：！（）【】,，、·・")
# What `tag` leaves out, though it carries meaning.
_SIGN = lazy(r"[$€£¥₩₽%<>≤≥=~@#]|(?<!\w)-(?=\w)")
# A name, an address or a piece of code: no change to one of these is a typo.
_LITERAL = lazy(r"(?<=[^\W_] )[A-Z]\w++|`[^`]*+`|[/@]\w++|\b\w++(?=[/@])")
_RETIREMENT = multilingual(r"\W*+(?:this |that )?(?:rule )?(?:is )?<<retirements>>\W*+")
_MOST_TYPOS, _SHORTEST_TYPO, _LONG_WORD = 2, 4, 6


class _Wording(NamedTuple):
    """A statement's words, and apart from them its cues, by how many words precede each."""

    words: list[Token]
    cues: dict[int, set[str]]


# The comparison asks, and then the rule.
@lru_cache(maxsize=16_384)
def shift(before: str, after: str, banned: tuple[bool, bool] = (False, False)) -> str | None:
    """WEAKENED or REVERSED where the words prove it, else CHANGED; None if they are the same.

    `banned` says of each whether it stands in a list of things never to do.
    """
    texts = [spelled_out(text).translate(_QUOTES) for text in (before, after)]
    (old_pieces, old_lexicon), (new_pieces, lexicon) = map(cut, texts)
    literal = " ".join(_LITERAL.findall(f"{before}\n{after}")).lower()
    old_pieces = _mended(old_pieces, new_pieces, literal, lexicon)
    old, new = _read(old_pieces, old_lexicon, banned[0]), _read(new_pieces, lexicon, banned[1])
    if not _is_same_run(old.words, new.words, literal, lexicon):
        return WEAKENED if _adds_exception(old, new) else CHANGED
    if _SIGN.findall(texts[0]) != _SIGN.findall(texts[1]):
        return CHANGED
    swaps = [
        (at, was, now)
        for at in {*old.cues, *new.cues}
        if (was := _cues_at(old, at)) != (now := _cues_at(new, at))
    ]
    # An order is as firm without its "always".
    if binds(after):
        swaps = [swap for swap in swaps if not _is_emphasis(*swap[1:])]
    if not swaps:
        return None
    # "Don't ask" waives a rule, so to change its cue is not to soften one.
    if any(was == "ban" and _is_asking(old, at) for at, was, _ in swaps):
        return CHANGED
    # In "never lie, never cheat" one ban can do the work of two.
    is_still_a_ban = all(any("ban" in cues for cues in side.cues.values()) for side in (old, new))
    if is_still_a_ban and any({was, now} == {"", "ban"} for _, was, now in swaps):
        return CHANGED
    proofs = {_PROOFS.get(swap[1:]) for swap in swaps if swap[1:] != ("duty", "")}
    return (proofs.pop() if len(proofs) == 1 else None) or CHANGED


def limits_previous(sentence: str) -> bool:
    """Whether a sentence makes an exception to the one before it, or retires it."""
    opening = tag(*cut(sentence[:30]))[:1]
    if any(role == "unless" and word not in _listed("topic_openers") for word, role in opening):
        return True
    return bool(_RETIREMENT.fullmatch(sentence.lower()))


def _read(pieces: list[str], lexicon: Lexicon, is_banned: bool) -> _Wording:
    words: list[Token] = []
    cues: dict[int, set[str]] = {0: {"ban"}} if is_banned else {}
    # Where the clause began, for a cue that closes it: "force-pushing is forbidden".
    start = 0
    for text, role in [*tag(pieces, lexicon), (".", "stop")]:
        if role in _CUES:
            # "Non inviare mai" has one ban, in two words.
            if (
                role == "never"
                and lexicon.language.cue_follows_verb
                and "ban" in cues.get(start, ())
            ):
                continue
            cues.setdefault(len(words), set()).add(_CUES[role])
        elif text in _PUNCTUATION:
            if start < len(words) and cues.get(len(words), {"hedge"}) != {"hedge"}:
                cues.setdefault(start, set()).update(cues.pop(len(words)))
            start = len(words)
        elif text.replace(" ", "") not in _listed("idle_words"):
            words.append((text, role))
    return _Wording(words, cues)


@cache
def _listed(field: str) -> frozenset[str]:
    phrases = phrases_in(", ".join(by_language(field).values()))
    return frozenset((*phrases, *(phrase.replace(" ", "") for phrase in phrases)))


def _cues_at(wording: _Wording, at: int) -> str:
    return " ".join(sorted(wording.cues.get(at, ())))


def _is_emphasis(was: str, now: str) -> bool:
    return set(was.split()) ^ set(now.split()) == {"duty"}


def _is_asking(wording: _Wording, at: int) -> bool:
    return any(role == "consent" for _, role in wording.words[at : at + 1])


def _is_same_run(old: list[Token], new: list[Token], literal: str, lexicon: Lexicon) -> bool:
    """Another cue may ask for another form of the verb: "never share", "no sharing"."""
    return len(old) == len(new) and all(
        was == now
        or (
            was.endswith("ing") != now.endswith("ing")
            and was not in literal
            and lexicon.stem(was) == lexicon.stem(now)
        )
        for (was, _), (now, _) in zip(old, new, strict=True)
    )


def _adds_exception(old: _Wording, new: _Wording) -> bool:
    """Whether `new` is `old`, and then "unless…". An exception to a permission is none."""
    size = len(old.words)
    is_firm = all(cues <= {"ban", "duty"} for cues in old.cues.values())
    return (
        is_firm
        and new.words[:size] == old.words
        and [role for _, role in new.words[size : size + 1]] == ["unless"]
        and {at: cues for at, cues in new.cues.items() if at <= size} == old.cues
        and not any("ban" in cues and _is_asking(old, at) for at, cues in old.cues.items())
    )


def _mended(old: list[str], new: list[str], literal: str, lexicon: Lexicon) -> list[str]:
    """The old pieces, with each typo spelled as the new ones have it."""
    gone, came = set(old).difference(new, lexicon.roles), set(new).difference(old)
    if not 0 < len(gone) <= _MOST_TYPOS:
        return old
    spelling = {
        was: now
        for was in gone
        for now in sorted(came)
        if was not in literal and _is_typo(was, now)
    }
    return [spelling.get(piece, piece) for piece in old]


def _is_typo(was: str, now: str) -> bool:
    """Letters swapped or doubled; inside a long word, also a missing letter or a wrong vowel."""
    if min(len(was), len(now)) < _SHORTEST_TYPO or not (was + now).isalpha():
        return False
    at = common_prefix(was, now)
    if was == now[:at] + now[at : at + 2][::-1] + now[at + 2 :]:
        return True
    is_inside = len(now) >= _LONG_WORD and 0 < at < len(now) - 1
    if was == now[:at] + now[at + 1 :]:
        return is_inside or now[at] == now[at - 1 : at]
    if now == was[:at] + was[at + 1 :]:
        return was[at] == was[at - 1 : at]
    return (
        is_inside and was[at + 1 :] == now[at + 1 :] and {*was[at : at + 1], now[at]} <= {*"aeiou"}
    )
