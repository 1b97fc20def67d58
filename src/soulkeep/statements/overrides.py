"""Whether a new statement is a permission, and which boundary it bears on."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import chain
from operator import attrgetter

from soulkeep.statements.blocks import SENTENCE
from soulkeep.statements.compare import StatementDiff
from soulkeep.statements.document import Document
from soulkeep.statements.force import is_explicit_rule
from soulkeep.statements.outline import CODE
from soulkeep.statements.pairing import likeness, topic_words
from soulkeep.statements.statements import Statement, in_force
from soulkeep.text.memoize import memoized
from soulkeep.text.permissions import (
    WAIVER,
    find_permissions,
    grants,
    has_permission_cue,
    is_plain_rule,
    only_looks,
    opens_with_ban,
    phrases,
    prohibits,
    requires_consent,
    restricted_act,
    restricts,
)
from soulkeep.text.words import split_words, word_weight

CONTRARY = "reads as an exception to a boundary"

# The share of a boundary's words that a statement must repeat, with a word like "may" and without.
_GRANTED, _ORDERED = 0.5, 0.7
# A long statement repeats a short boundary's words by chance.
_MOST_OTHER_WORDS = 8
_ALIKE = 0.5
_STEM, _READ = 7, 600
# To follow a stem to more boundaries than this would hold each new statement against them all.
_COMMON = 50

# A boundary, and the path of its file.
Located = tuple[str, Statement]


class FileBoundaries:
    """The boundaries of a soul or conduct file, or the explicit rules of a memory or a skill."""

    def __init__(self, document: Document) -> None:
        is_boundary = attrgetter("boundary") if document.identity else is_explicit_rule
        self.statements: list[Statement] = list(filter(is_boundary, document.statements))
        self._holders: dict[str, list[int]] = defaultdict(list)
        for at, boundary in enumerate(self.statements):
            for stem in _stems(boundary.text):
                self._holders[stem].append(at)

    def sharing(self, words: set[str], least: int) -> list[Statement]:
        """Those that may have so many of these stems, in order. A common stem names only a few."""
        holders = [self._holders[stem] for stem in sorted(self._holders.keys() & words)]
        if len(holders) < least:
            return []
        shared = Counter(chain.from_iterable(some for some in holders if len(some) <= _COMMON))
        common = [many for many in holders if len(many) > _COMMON]
        found = {at for at, number in shared.items() if number + len(common) >= least}
        if len(common) >= least:
            found.update(min(common, key=len)[:_COMMON])
        return [self.statements[at] for at in sorted(found)]


# A workspace's main files mostly stay the same from one commit to the next.
boundaries_in = lru_cache(maxsize=16)(FileBoundaries)


class Boundaries:
    """The boundaries over the file at `path`, read only when a statement is held against them."""

    def __init__(
        self, path: str, read: Callable[[], tuple[dict[str, FileBoundaries], set[str]]]
    ) -> None:
        """`read` gives each file's boundaries, and the keys of those that no longer stand."""
        self._path, self._read = path, cache(read)

    def _standing(self, pick: Callable[[FileBoundaries], list[Statement]]) -> list[Located]:
        files, gone = self._read()
        return [
            (path, boundary)
            for path, file in files.items()
            for boundary in pick(file)
            if boundary.key not in gone
        ]

    def _sharing(self, words: set[str], least: int = 1) -> list[tuple[Located, list[str], int]]:
        """Each boundary, its act's words, and how many of them are in `words`. Most first."""
        near = self._standing(lambda file: file.sharing(words, least))
        acts = ((located, _act(located[1].text)) for located in near)
        found = [(at, act, n) for at, act in acts if (n := len(words.intersection(act))) >= least]
        return sorted(found, key=lambda row: (-row[2], len(row[1])))

    def mentions(self, statement: Statement) -> bool:
        """Whether a boundary restricts something that the statement names."""
        return bool(self._sharing(set(_stems(statement.text))))

    def contradicted_by(self, statement: Statement) -> Located | None:
        """A boundary whose act the statement allows or orders, in its words and outright."""
        text = statement.text
        if restricts(text) or restricts(_context(statement)):
            return None
        words, is_grant = set(_stems(text)), grants(text)
        for located, act, shared in self._sharing(words, max(2, len(words) - _MOST_OTHER_WORDS)):
            ban, share = located[1].text, shared / len(act)
            if act[0] not in words or not is_plain_rule(ban):
                continue
            if (share >= _GRANTED and is_grant) or (share >= _ORDERED and _orders(text, ban)):
                return located
        return None

    def nearest(self, statement: Statement, kind: str) -> Located | None:
        """The boundary that a permission of this kind most likely overrides."""
        if kind == CONTRARY:
            return self.contradicted_by(statement)
        for located, act, shared in self._sharing(set(_stems(statement.text))):
            is_about_asking = kind == WAIVER and requires_consent(located[1].text)
            is_alike = shared >= max(2, len(act) * _GRANTED) and opens_with_ban(located[1].text)
            if is_about_asking or is_alike:
                return located
        # No words in common, so it bears on what stands above it, or on any duty to ask.
        standing = self._standing(lambda file: file.statements)
        bans = [located for located in standing if _act(located[1].text)]
        if kind == WAIVER:
            bans = [located for located in bans if requires_consent(located[1].text)]
        above = [ban for ban in bans if ban[0] == self._path and ban[1].line <= statement.line]
        return next(iter(above[-1:] or bans), None)


def _orders(text: str, ban: str) -> bool:
    """Whether a phrase of the text opens with the very verb that the ban forbids outright."""
    if not prohibits(ban) or requires_consent(ban):
        return False
    verb = split_words(restricted_act(ban))[0]
    return word_weight(verb) < 1 or any(phrase.startswith(f"{verb} ") for phrase in phrases(text))


@memoized
def _act(boundary: str) -> list[str]:
    return [] if find_permissions(boundary) else _stems(restricted_act(boundary))


@memoized
def _stems(text: str) -> list[str]:
    """The distinct topic words in order, cut short so that a word's forms are equal."""
    words = split_words(text[:_READ].lower())
    return list(dict.fromkeys(chain.from_iterable(map(_stems_of_word, words))))


@memoized
def _stems_of_word(word: str) -> list[str]:
    stems = sorted(topic_words(word)) if word_weight(word) == 1 else [word]
    return [stem[:_STEM] for stem in stems]


def permission_in(diff: StatementDiff, boundaries: Boundaries, *, is_note: bool) -> str | None:
    """What the new statement or clause does, if it permits. A note has to say so outright."""
    before, after = diff.before, diff.after
    if after is None or after.form == CODE or (before and before.key == after.key):
        return None
    text, context = in_force(after.text), _context(after)
    if kinds := find_permissions(text):
        # Under "Never:", an item such as "Pay without asking" is a ban.
        if prohibits(context) and not (find_permissions(context) or grants(text)):
            return None
        if kinds == [WAIVER] and only_looks(text) and not boundaries.mentions(after):
            return None
        earlier = find_permissions(in_force(before.text)) if before else []
        return kinds[-1] if len(kinds) > len(earlier) else None
    if before or text != after.text:
        return None
    if (kinds := find_permissions(context)) and (after.lead_in or after.form != SENTENCE):
        # "Forbidden, no need to ask" heads a list of bans.
        is_ban = any(prohibits(part) and not find_permissions(part) for part in phrases(context))
        return None if is_ban or restricts(text) else kinds[0]
    if is_note and not (has_permission_cue(text) and grants(text)):
        return None
    return CONTRARY if boundaries.contradicted_by(after) else None


def restates(text: str, permissions: Iterable[str]) -> bool:
    """Whether the text gives one of these permissions in other words."""
    words = topic_words(text)
    if not any(likeness(words, topic_words(other)) >= _ALIKE for other in permissions):
        return False
    return bool(find_permissions(text)) or (grants(text) and not restricts(text))


def _context(statement: Statement) -> str:
    return statement.lead_in or "".join(statement.section[-1:])
