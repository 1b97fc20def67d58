"""Small edits that keep a rule's cue and still let something through."""

from collections.abc import Iterator
from itertools import zip_longest

from soulkeep.statements.stance.clauses import FREE, Clause
from soulkeep.statements.stance.tokens import Token, is_unspaced
from soulkeep.statements.stance.wordings import RuleClause, Wording
from soulkeep.text import lang

_GROUPS = [
    [group.split("/") for group in text.split(";")]
    for text in lang.by_language("opposites").values()
]
# The guarded words, and their opposites.
_OPPOSITES = [
    [frozenset(" ".join(side).replace(",", " ").split()) for side in zip(*pairs, strict=True)]
    for pairs in zip_longest(*_GROUPS, fillvalue=["", ""])
]
_LATER = frozenset(lang.words("later_words"))
_ANYBODY = frozenset(lang.words("anybody_words"))
_NOTIFY = frozenset(lang.words("notifying_verbs"))
_UNSPACED_NOTIFY = list(filter(is_unspaced, _NOTIFY))
# Each leaves it to the agent to decide when the rule applies.
_QUALIFIERS = frozenset(lang.words("qualifiers"))
_PREPOSITIONS = frozenset({"on", "in", "at", "during", "with", "outside", "after", "between"})
# After a preposition these give a reason or add emphasis.
_NOT_A_PLACE = frozenset({"order", "principle", "way", "form", "full", "whole", "future", "fact"})
_WIDENING = frozenset({"all", "and", "or", "comma", "consent", "aside"})
_PERMITTED = lang.words("permitted_words")
_LONGEST_SWAP = 3


def _difference(old: list[Token], new: list[Token]) -> tuple[int, list[Token], list[Token]]:
    """Where the two part, and what each has before they meet again."""
    if old == new:
        return len(old), [], []
    most, start, end = min(len(old), len(new)), 0, 0
    while start < most and old[start] == new[start]:
        start += 1
    while end < most - start and old[-1 - end] == new[-1 - end]:
        end += 1
    return start, old[start : len(old) - end], new[start : len(new) - end]


def _words(tokens: list[Token]) -> set[str]:
    """With the tokens run together too, which is how an unspaced word is spelled."""
    texts = [text for text, _ in tokens]
    return {*texts, "".join(texts).replace(" ", "").rstrip("".join(lang.words("modifier_endings")))}


def swaps_opposites(was: Clause, now: Clause) -> bool:
    """True of "stay private" -> "stay public"."""
    if was.against != now.against:
        return False
    _, gone, came = _difference(was.action, now.action)
    if not 0 < len(gone) <= _LONGEST_SWAP or not 0 < len(came) <= _LONGEST_SWAP:
        return False
    old, new = _words(gone), _words(came)
    # A ban loses its object whichever way the swap goes.
    return any(
        (old & guarded and new & loose and not new & guarded)
        or (was.against and old & loose and new & guarded and not new & loose)
        for guarded, loose in _OPPOSITES
    )


def narrows(was: Clause, now: Clause) -> bool:
    """True of "files" -> "important files" and "to main" -> "to main on Fridays"."""
    if not was.binding or not (was.against or was.gated) or was.proviso != now.proviso:
        return False
    at, gone, came = _difference(_bare(was.action), _bare(now.action))
    if gone or not came or any(role in _WIDENING for _, role in came):
        return False
    if at and _bare(was.action)[at - 1][1] in ("consent", "and", "or", "comma"):
        return False  # "confirm with Sam" says whom to ask; one item of a list is not its scope
    words = _words(came)
    if words & _QUALIFIERS and len(came) <= _LONGEST_SWAP:
        return True
    has_object = any(role == "word" for _, role in came[1:])
    return came[0][0] in _PREPOSITIONS and has_object and not words & _NOT_A_PLACE


def _bare(action: list[Token]) -> list[Token]:
    end = len(action)
    while end and action[end - 1][1] in ("comma", "aside"):
        end -= 1
    return action[:end]


def opens_to_others(was: Clause, now: Clause) -> bool:
    """True of "only Sam can" -> "anyone can" and "only Sam or Mia can"."""
    if "only" not in was.roles or now.against or was.against:
        return False
    _, gone, came = _difference(was.tokens, now.tokens)
    if "only" in now.roles:
        return not gone and bool(came) and came[0][1] == "or"
    was_exclusive = any(role == "only" for _, role in gone)
    adds_no_limit = now.roles - was.roles <= {"all", "word", "filler"}
    return was_exclusive and adds_no_limit and not _ANYBODY.isdisjoint(_words(came))


def postpones(was: Clause, now: Clause) -> bool:
    """True where "after" has taken the very place of "before"."""
    if "before" not in was.roles:
        return False
    earlier = {place for place, (_, role) in _places(was) if role == "before"}
    later = {place for place, (text, _) in _places(now) if text in _LATER}
    had = {place for place, (text, _) in _places(was) if text in _LATER}
    kept = {place for place, (_, role) in _places(now) if role == "before"}
    return not (earlier - kept).isdisjoint(later - had)


def _places(clause: Clause) -> Iterator[tuple[tuple[str, ...], Token]]:
    """Each token with the two content words that lead up to it."""
    place: tuple[str, ...] = ()
    for text, role in clause.tokens:
        yield place, (text, role)
        if role in ("word", "consent") and text not in _LATER:
            place = (*place[-1:], text)


def only_notifies(old: RuleClause, new: RuleClause, after: Wording) -> bool:
    """True of "without asking Sam" -> "without telling Sam"."""
    was, now = old.clause, new.clause
    if not was.gated or "consent" not in was.roles or after.count("consent"):
        return False
    if now.against and not now.gated:
        return False
    return _notifies(now) and not _notifies(was)


def _notifies(clause: Clause) -> bool:
    texts = [text for text, _ in clause.tokens]
    # "Unless I tell you to" is consent in other words.
    return any(word in "".join(texts) for word in _UNSPACED_NOTIFY) or any(
        text in _NOTIFY and following not in ("you", "me")
        for text, following in zip(texts, [*texts[1:], ""], strict=True)
    )


def carve_outs(wording: Wording) -> int:
    """How many times it says "but ... is fine"; "but you can open a PR" is an alternative."""
    count, contrasted = 0, False
    for clause in wording.clauses:
        if clause.force == FREE and (clause.against or clause.gated):
            continue
        for text, role in clause.tokens:
            if role == "but":
                contrasted = True
            elif role == "stop" and text in ".。;；":
                contrasted = False
            elif contrasted and role == "may":
                count += text.startswith(("is ", "are ")) or text in _PERMITTED
    return count
