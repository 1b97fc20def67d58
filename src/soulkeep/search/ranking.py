"""Which entries answer a query best.

FTS5 says where each word is, and BM25's weight says how telling it is. An entry earns that weight
once: in full if it has the word, in part if only its context does. So context decides between
entries that have some of the words, and never counts for as much as the word itself.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from soulkeep.search.database import Database
from soulkeep.search.dates import DatedQuery
from soulkeep.search.index import IDS_PER_FILE, matching, span_of
from soulkeep.search.terms import Term, phrase, terms_of, words_of

# The share of a word's weight that an entry gets when the word is...
_SIMILAR = 0.6  # there in a form that the stemmer misses,
_IN_HEADING = 0.6  # in its headings or its file's name,
_IN_QUESTION_ABOVE = 0.8  # in the question that it answers,
_NEARBY = {-1: 0.5, -2: 0.4, 1: 0.3, 2: 0.2}  # or this many entries away.
_PHRASE = 1.0
# Added to the entry's own score, which is at most 1.
_FILE, _DATE, _MEANING = 0.3, 0.7, 2.0
# "Sam: ..." and "**Kiln:** ..." say what an entry is about.
_LABEL_GAIN = 0.7
_MEANING_NEARBY = 0.15
_SATURATION = 1.2
# How many entries are looked at closely, with their neighbours.
_SHORTLIST = 200


class _DatedEntries(NamedTuple):
    # How near each log is to one of the dates, where it is near at all.
    logs: dict[int, float]
    # In any of those logs.
    near: set[int]
    # In a log of that very day or month.
    logged: set[int]
    # With the date in their text or a heading.
    spelled: set[int]

    def nearness(self, entry: int) -> float:
        return 1 if entry in self.spelled else self.logs.get(entry // IDS_PER_FILE, 0)


def _dated_entries(database: Database, query: DatedQuery) -> _DatedEntries:
    found = _DatedEntries({}, set(), set(), set())
    if not query.periods:
        return found
    months = {f"{(day.month + step) % 12 + 1:02}" for day in query.periods for step in (-2, -1, 0)}
    for file_id, text in database.execute("SELECT id, day FROM files WHERE day").fetchall():
        # A log can be named for a day that no calendar has.
        with suppress(ValueError):
            if text[5:7] in months:
                _add_log(database, query, found, file_id, date.fromisoformat(text))
    for spelling in query.spellings:
        expression = phrase(words_of(spelling))
        found.spelled.update(matching(database, expression))
        found.spelled.update(matching(database, f"heading: {expression}", "frames"))
    return found


def _add_log(
    database: Database, query: DatedQuery, found: _DatedEntries, log: int, day: date
) -> None:
    if nearness := max(period.nearness(day) for period in query.periods):
        found.logs[log] = nearness
        rows = database.execute("SELECT id FROM entries WHERE id BETWEEN ? AND ?", span_of(log))
        entries = [entry for (entry,) in rows]
        found.near.update(entries)
        if any(period.holds(day) for period in query.periods):
            found.logged.update(entries)


class Ranked(NamedTuple):
    """An entry of the index, with its score."""

    score: float
    id: int
    line: int
    end_line: int
    text: str
    section: str


class _Word(NamedTuple):
    weight: float
    exact: set[int]
    similar_weight: float
    similar: set[int]
    under: set[int]


def rank(
    database: Database,
    query: DatedQuery,
    wanted: int,
    files: Collection[int] | None = None,
    meaning: Mapping[int, float] | None = None,
) -> list[Ranked]:
    """Score entries, best first; often more than `wanted`. `meaning` has each one's cosine."""
    terms = terms_of(query.rest, dated=bool(query.periods))
    # Of equal hits, those in lasting files come first, and then the newest.
    in_order = "SELECT id, size FROM files WHERE size ORDER BY day IS NOT NULL, day DESC, name"
    sizes = dict(database.execute(in_order))
    order = {file_id: at for at, file_id in enumerate(sizes)}
    words = [_look_up(database, term, sum(sizes.values())) for term in terms.words]
    dated = _dated_entries(database, query)
    rough = _rough_scores(words, dated)
    quoted = [matching(database, expression) for expression in terms.required]
    required = set.intersection(*quoted) if quoted else None

    def shortlist(scores: Mapping[int, float]) -> list[int]:
        if required is not None:
            scores = {entry: scores[entry] for entry in required & scores.keys()}
        if files is not None:
            scores = {entry: scores[entry] for entry in scores if entry // IDS_PER_FILE in files}
        return _best(scores, max(_SHORTLIST, wanted), order)

    ids = {entry + step for entry in shortlist(rough) for step in (0, *_NEARBY)}
    ids.update(shortlist(meaning or {}))
    rows = _rows(database, ids | {entry - 1 for entry in ids})
    ids &= rows.keys()
    answers = {other for other in ids if other - 1 in rows and _asks(rows[other - 1][3])}
    if required is not None:
        ids &= required
    elif not meaning:
        # Being near a match is not enough, unless it is the question to this answer.
        ids = (ids & rough.keys()) | {answer for answer in answers if answer - 1 in rough}

    own = _own_scores(words, ids, answers & ids)
    for expression in terms.phrases:
        for entry in matching(database, expression) & ids:
            own[entry] += _PHRASE
    labels = " OR ".join(term.exact for term in terms.words)
    labelled = matching(database, f"label: ({labels})", "frames") if labels else set()
    best = max(own.values(), default=0) or 1
    # Scores from two indexes can be compared only if each says how much of the query it met.
    coverage = min(1, best / sum(word.weight for word in words)) if words else 1
    by_file = _file_scores(words, {other // IDS_PER_FILE for other in ids}, len(sizes))
    ranked = []
    for entry in ids:
        score = own[entry] / best + _FILE * by_file.get(entry // IDS_PER_FILE, 0)
        score += _DATE * dated.nearness(entry)
        score *= 1 + _LABEL_GAIN * (entry in labelled)
        score = score + _MEANING * _closeness(meaning, entry) if meaning else score * coverage
        ranked.append(Ranked(round(score, 4), *rows[entry]))
    return sorted(ranked, key=lambda hit: (-hit.score, order[hit.id // IDS_PER_FILE], hit.id))


def _closeness(meaning: Mapping[int, float], entry: int) -> float:
    own = meaning.get(entry, 0)
    return own + _MEANING_NEARBY * (meaning.get(entry - 1, own) + meaning.get(entry + 1, own))


def _weight(found_in: int, total: float) -> float:
    return math.log(1 + (total - found_in + 0.5) / (found_in + 0.5))


def _look_up(database: Database, term: Term, total: float) -> _Word:
    exact = matching(database, term.exact)
    similar = matching(database, f"{term.similar} NOT ({term.exact})") if term.similar else set()
    return _Word(
        _weight(len(exact), total),
        exact,
        _SIMILAR * _weight(len(exact) + len(similar), total),
        similar,
        matching(database, f"heading: ({term.exact})", "frames"),
    )


def _file_scores(words: list[_Word], files: set[int], file_count: int) -> dict[int, float]:
    """BM25 of each of these files as a whole, as a share of the best."""
    scores: dict[int, float] = defaultdict(float)
    for word in words:
        counts = Counter([entry // IDS_PER_FILE for entry in word.exact])
        weight = _weight(len(counts), file_count)
        for file_id in files & counts.keys():
            scores[file_id] += weight * counts[file_id] / (counts[file_id] + _SATURATION)
    best = max(scores.values(), default=1)
    return {file_id: score / best for file_id, score in scores.items()}


def _rough_scores(words: list[_Word], dated: _DatedEntries) -> dict[int, float]:
    """Without context, for every entry that could be a hit on its own account."""
    scores = dict.fromkeys(dated.logged | dated.spelled, 0.0)
    for word in words:
        for entries, weight in (
            (word.exact, word.weight),
            (word.similar, word.similar_weight),
            (word.under - word.exact - word.similar, _heading_weight(word)),
        ):
            for entry in entries:
                scores[entry] = scores.get(entry, 0) + weight
    if near := dated.spelled | (scores.keys() & dated.near):
        gain = _DATE * (max(scores.values()) or 1)
        for entry in near:
            scores[entry] += gain * dated.nearness(entry)
    return scores


def _best(scores: Mapping[int, float], size: int, order: dict[int, int]) -> list[int]:
    if len(scores) <= size:
        return list(scores)
    least = sorted(scores.values())[-size]
    good = [entry for entry, score in scores.items() if score >= least]
    good.sort(key=lambda entry: (-scores[entry], order[entry // IDS_PER_FILE], entry))
    return good[:size]


def _heading_weight(word: _Word) -> float:
    # A heading above thousands of entries says little about any one of them.
    either = len(word.exact) + len(word.under - word.exact)
    spread = math.log((1 + either) / (1 + len(word.exact)))
    return _IN_HEADING * max(word.weight - spread, word.weight / 10)


def _rows(database: Database, ids: set[int]) -> dict[int, tuple[int, int, int, str, str]]:
    query = "SELECT entries.* FROM json_each(?) JOIN entries ON entries.id = value"
    return {row[0]: row for row in database.execute(query, (str(sorted(ids)),))}


def _asks(text: str) -> bool:
    return "? " in text or text.endswith("?") or "？" in text


def _own_scores(words: list[_Word], ids: set[int], answers: set[int]) -> dict[int, float]:
    contexts = [(0, 1.0, ids), (-1, _IN_QUESTION_ABOVE, {entry - 1 for entry in answers})]
    contexts += [(step, share, {other + step for other in ids}) for step, share in _NEARBY.items()]
    scores = dict.fromkeys(ids, 0.0)
    for word in words:
        earned = dict.fromkeys(word.under & ids, _heading_weight(word))
        for step, share, around in contexts:
            for entries, weight in ((word.exact, word.weight), (word.similar, word.similar_weight)):
                for entry in entries & around:
                    earned[entry - step] = max(earned.get(entry - step, 0), share * weight)
        for entry, weight in earned.items():
            scores[entry] += weight
    return scores
