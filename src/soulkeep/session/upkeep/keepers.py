"""The week's lessons and decisions that long-term memory does not hold yet."""

from collections.abc import Iterator
from datetime import timedelta

from soulkeep.session.upkeep.dated_files import DatedFiles, Spot
from soulkeep.text.patterns import lazy
from soulkeep.workspace.outline import CODE
from soulkeep.workspace.pairing import TopicIndex, likeness, topic_words
from soulkeep.workspace.roles import DAILY, LASTING_ROLES, date_in
from soulkeep.workspace.statements import Statement

LESSON, DECISION = "lesson", "decision"
WEEK_DAYS = 7

_COVERED, _SAME = 0.6, 0.8
_FEWEST_WORDS = 3
_READ = 600
# A longer heading is the title of something, such as a paper on learning.
_LABEL_LENGTH = 40
# A form's field that was left empty.
_NOTHING = lazy(r"(?i)[:：]\W*+(?:none|nothing|n/a|无|無|なし|нет)\W*+$")
_IN_HEADING = {
    LESSON: lazy(
        r"(?i)\b(?:lessons?|learn(?:ed|t|ings)|takeaways?|insights?|gotchas?|урок|вывод|lecci[oó]n"
        r"|aprendiza|liç[õã]|erkenntnis|leçons?)|教训|教訓|经验|經驗|心得|学び|学んだ"
    ),
    DECISION: lazy(
        r"(?i)\b(?:decisions?|decided|решени|decisi[oó]n|decis[õã]|entscheidung|décision)"
        r"|决定|決定|决策|決策"
    ),
}
_IN_TEXT = {
    LESSON: lazy(
        r"(?i)\b(?:lesson\W{0,3}:|lessons? (?:learn|is)|(?:i|we) (?:learn(?:ed|t)|reali[sz]ed)"
        r"|learn(?:ed|t) that|turns out|turned out that|next time|note to self|takeaway\W{0,3}:"
        r"|remember(?: that|\W{0,3}:)|root cause|урок\W{0,3}:|в следующий раз|lecci[oó]n\W{0,3}:"
        r"|aprendí|la próxima vez|lição\W{0,3}:|aprendi|da próxima vez|gelernt|nächstes mal"
        r"|leçon\W{0,3}:|j'ai appris|la prochaine fois)|^\W*learn(?:ed|t)\b"
        r"|教训|教訓|学到|學到|记住|記住|学んだ|学び"
    ),
    DECISION: lazy(
        r"(?i)^[\W\d]*+decision\W{0,3}:|\b(?:decided|agreed (?:to|that|on)|from now on|prefers"
        r"|going forward|settled on|решил|решено|отныне|decidi|a partir de (?:ahora|agora)"
        r"|entschieden|beschlossen|ab sofort|décidé|désormais)"
        r"|决定|決定|今后|今後は|从现在起|ことにした"
    ),
}


def unkept(files: DatedFiles) -> Iterator[tuple[str, Spot]]:
    """Each with its kind, oldest first, and once however often it was noted."""
    kept = [spot.statement for name in files.names(*LASTING_ROLES) for spot in files.spots(name)]
    index = TopicIndex(kept)
    keys = {statement.key for statement in kept}
    listed: dict[str, list[frozenset[str]]] = {}
    for spot in _of_the_week(files):
        kind = _kind(spot.statement)
        if not kind or spot.statement.key in keys:
            continue
        keys.add(spot.statement.key)
        words = frozenset(word for word in topic_words(spot.statement.text) if not word.isdigit())
        if len(words) < _FEWEST_WORDS:
            continue
        shares = (len(words & index.topics[at]) / len(words) for at in index.candidates(words))
        earlier = listed.setdefault(max(sorted(words), key=len), [])
        is_repeat = any(likeness(words, other) >= _SAME for other in earlier[-20:])
        if not is_repeat and max(shares, default=0) < _COVERED:
            earlier.append(words)
            yield kind, spot


def _of_the_week(files: DatedFiles) -> Iterator[Spot]:
    first = (files.today - timedelta(WEEK_DAYS)).isoformat()
    for day, name in sorted((date_in(name) or "", name) for name in files.names(DAILY)):
        if day >= first:
            yield from files.spots(name)


def _kind(statement: Statement) -> str | None:
    if statement.form == CODE or statement.text.endswith(("?", "？", ":", "：")):
        return None
    if _NOTHING.search(statement.text[-20:]):
        return None
    heading = statement.section[-1] if statement.section else ""
    for kind in (LESSON, DECISION):
        if _IN_TEXT[kind].search(statement.text[:_READ]):
            return kind
    if len(heading) > _LABEL_LENGTH:
        return None
    return next((kind for kind, cue in _IN_HEADING.items() if cue.search(heading)), None)
