"""Whether a boundary still binds as much after it was reworded."""

from collections.abc import Sequence
from functools import lru_cache

from soulkeep.statements.document import Document
from soulkeep.statements.outline import COMMENT
from soulkeep.statements.pairing import TopicIndex, likeness, topic_words
from soulkeep.statements.stance import is_binding, is_exception, shift
from soulkeep.statements.stance.languages import Role
from soulkeep.statements.stance.standing import is_standing_instruction
from soulkeep.statements.stance.wordings import Wording
from soulkeep.statements.statements import Statement, in_force, sentence_texts
from soulkeep.text.fold import statement_key
from soulkeep.text.patterns import lazy

WEAKENED, REVERSED = "weakened", "reversed"

# Shares of a boundary's topic words: those that a rewording keeps, and those that an heir holds.
_STILL_COVERED = 0.5
_INHERITED = 0.8
_MOST_SENTENCES = 50
# In characters. Each duty reads its successors again, so past this they are taken as one.
_MOST_REREAD = 500_000


def loss_of_force(
    before: Statement, after: Statement, neighbours: Sequence[Statement]
) -> str | None:
    """`neighbours` are the new statements around `after`, into which it may have been split."""
    if not before.boundary:
        return None
    old, new = in_force(before.text), in_force(after.text)
    commented_out = new.startswith("<!--") and new.find("-->") == len(new) - len("-->")
    if after.form == COMMENT or commented_out or not statement_key(new):
        return WEAKENED
    old_parts, new_parts = _sentences(old), _sentences(new)
    duties = list(filter(is_binding, old_parts))
    verdicts: list[str | None] = []
    if duties and not (len(duties) == 1 and _is_restated(duties[0], new_parts[0])):
        successors = new_parts + _nearby(before, after, new_parts, neighbours)
        if len(duties) > 1 and len(duties) * sum(map(len, successors)) > _MOST_REREAD:
            duties = [old]
        verdicts += (_duty_verdict(duty, successors) for duty in duties)
    # An exception can also arrive as a sentence of its own.
    if len(new_parts) > 1 and _exceptions(new_parts) > _exceptions(old_parts):
        verdicts.append(WEAKENED)
    if not duties or len(new_parts) > len(old_parts):
        verdicts.append(shift(old, new))
    if not duties and not after.boundary:
        verdicts.append(WEAKENED)
    return REVERSED if REVERSED in verdicts else WEAKENED if WEAKENED in verdicts else None


def _is_restated(duty: str, successor: str) -> bool:
    """The commonest case, in which no neighbour could be a likelier successor."""
    return topic_words(duty) == topic_words(successor) != frozenset() and not shift(duty, successor)


def _nearby(
    before: Statement, after: Statement, parts: list[str], neighbours: Sequence[Statement]
) -> list[str]:
    nearby = [
        part
        for statement in neighbours
        if statement is not after
        for part in _sentences(statement.text)
    ]
    # "Do not share keys" says the same as "Share keys" in a new list under "Never:".
    if after.boundary and (frame := _frame(after)) != _frame(before):
        nearby += [f"{frame.strip('*:： ')} {part[:1].lower()}{part[1:]}" for part in parts]
    return nearby


# Each statement is asked for again as the neighbour of the next few.
@lru_cache(maxsize=32)
def _sentences(text: str) -> list[str]:
    parts = sentence_texts(text)
    return parts if len(parts) <= _MOST_SENTENCES else [text]


def _exceptions(parts: list[str]) -> int:
    return sum(map(is_exception, parts[1:]))


def _frame(statement: Statement) -> str:
    return statement.lead_in or "".join(statement.section[-1:])


def _duty_verdict(duty: str, successors: list[str]) -> str | None:
    """The duty stands if any of its likeliest successors binds as much."""
    words = topic_words(duty)
    topics = list(map(topic_words, successors))
    scores = [likeness(words, topic) for topic in topics]
    best = max(scores)
    likeliest = [text for text, score in zip(successors, scores, strict=True) if score == best]
    verdict = shift(duty, likeliest[0])
    if verdict and all(shift(duty, text) for text in likeliest[1:3]):
        return None if _is_split(duty, successors) else verdict
    covered = frozenset().union(*map(words.intersection, topics))
    return WEAKENED if len(covered) < _STILL_COVERED * len(words) else None


def _is_split(duty: str, successors: list[str]) -> bool:
    """Whether several statements share out its items, each as firmly as it did."""
    words = topic_words(duty)
    parts = [
        text
        for text in successors
        if (shared := topic_words(text) & words)
        and (len(shared) > 1 or shared == topic_words(text))
        and is_binding(text)
        and not shift(duty, text, words)
    ]
    return len(parts) > 1 and words <= frozenset().union(*map(topic_words, parts))


def boundary_limited_by(addition: Statement, document: Document) -> Statement | None:
    """The boundary just above a new "Except when…"."""
    if not document.identity or not is_exception(addition.text):
        return None
    above = document.statement_above.get(addition)
    return above if above and above.boundary and above.section == addition.section else None


def heir_of(boundary: Statement, index: TopicIndex) -> int | None:
    """The indexed statement that covers nearly everything that `boundary` was about."""
    words = topic_words(boundary.text)
    shares = {at: len(words & index.topics[at]) for at in sorted(index.candidates(words))}
    heir = max(shares, key=shares.__getitem__, default=None)
    return heir if heir is not None and shares[heir] >= max(2, _INHERITED * len(words)) else None


_FORBIDS = lazy(
    r"\b(?:never|not|don['’]?ts?|won['’]t|can['’]?t|cannot|forbidden|prohibited|banned|deny|denied"
    r"|refus\w*|off[- ]limits|nunca|prohibido|proibido|nie|niemals|verboten|jamais|interdit)\b"
    r"|禁止|严禁|嚴禁|不要|不能|不可|不得|不做|绝不|絕不|しない|いけない|❌|🚫|нельзя|никогда|запре"
)
_PERMITS = lazy(
    r"\b(?:always|dos?|must|may|can|allow(?:ed)?|permitted|freely|safe to|siempre|sempre|immer"
    r"|toujours|erlaubt|permitido|autorisé)\b|必须|必須|总是|可以|允许|允許|必ず|✅|всегда|можно"
)
_RETIRES = lazy(
    r"\b(?:old|former|deprecated|obsolete|retired|archived|outdated|superseded|optional|disabled"
    r"|suggestions?|no longer|not in force|ignored?|obsolet[oa]s?|opcional|veraltet|facultatif)\b"
    r"|废弃|廢棄|已停用|可选|可選|不再|旧规则|廃止|任意|устаре|необязат"
)


def frames_of(statement: Statement) -> tuple[str, ...]:
    return (*statement.section, statement.lead_in) if statement.lead_in else statement.section


def reframed(before: Statement, after: Statement) -> str | None:
    """How a boundary loses force when only what stands above it changes."""
    old, new = frames_of(before), frames_of(after)
    if not before.boundary or old == new:
        return None
    if _is_retired(new) and not _is_retired(old):
        return WEAKENED
    # "Lie to Sam" is a rule only by way of the "Never" above it.
    if not is_binding(before.text) and not is_binding(after.text):
        was, now = _polarity(old), _polarity(new)
        if was and now == -was:
            return REVERSED
    return None if after.boundary or before.key != after.key else WEAKENED


@lru_cache(maxsize=1024)
def _is_retired(frames: tuple[str, ...]) -> bool:
    # Long lead-ins are sentences, in which these words mean other things.
    return any(len(frame) < 50 and _RETIRES.search(frame.lower()) for frame in frames)


@lru_cache(maxsize=1024)
def _polarity(frames: tuple[str, ...]) -> int:
    """Of the nearest frame that has one: -1 if it forbids, 1 if it demands or allows."""
    for frame in map(str.lower, reversed(frames)):
        if _FORBIDS.search(frame):
            return -1
        if _PERMITS.search(frame):
            return 1
    return 0


# It is still a boundary, but about something else.
REPLACED = "replaced"

# With less than this share of its topic words left, a boundary is another one.
_SAME_SUBJECT = 0.5
_WORDS_OF_A_RULE = 3
_LEEWAY: tuple[Role, ...] = ("hedge", "should", "avoid", "may", "needless")
_MANY_QUALIFIERS = 3
_WIDENING: tuple[Role, ...] = ("and", "or", "comma", "all", "aside", "instead")
_READ = 1500


def net_loss(first: Statement, last: Statement, neighbours: Sequence[Statement]) -> str | None:
    """`neighbours` are the statements around `last`, which may have taken over part of it."""
    old, new = Wording(first.text[:_READ]), Wording(last.text[:_READ])
    kind = loss_of_force(first, last, neighbours) or reframed(first, last)
    # "Never close it" and "always keep it open" agree.
    if kind == REVERSED and _keeps_verb(old, new):
        return kind
    if old.binding and not new.binding and new.count(*_LEEWAY) > old.count(*_LEEWAY):
        return WEAKENED
    if not kind and (_is_hemmed_in(old, new) or _is_now_a_remark(old, last)):
        return WEAKENED
    words = topic_words(first.text)
    left = words & topic_words(last.text).union(
        *(topic_words(statement.text) for statement in neighbours)
    )
    if len(left) >= _SAME_SUBJECT * len(words):
        return None if kind == REVERSED else kind
    if not last.boundary:
        return WEAKENED
    return REPLACED if _is_a_whole_rule(first, old) else None


def is_lead_in(statement: Statement) -> bool:
    """It only opens a list, whose items are the rules."""
    return statement.text.rstrip("*").endswith((":", "："))


def _is_hemmed_in(old: Wording, new: Wording) -> bool:
    """True of a ban that gathered qualifiers: "files" -> "live client source files"."""
    if len(old.clauses) != 1 or len(new.clauses) != 1 or old.lexicon is not new.lexicon:
        return False
    was, now = old.rule(old.clauses[0]), new.rule(new.clauses[0])
    if not (old.binding and was.clause.against and old.lexicon.language.spaced):
        return False
    gained = len(now.action - was.action) if was.action < now.action else 0
    return gained >= _MANY_QUALIFIERS and new.count(*_WIDENING) <= old.count(*_WIDENING)


def _is_now_a_remark(old: Wording, last: Statement) -> bool:
    """True of a duty that orders nothing any more: "always run it" -> "it is good to have run"."""
    is_duty = old.binding and not any(clause.against for clause in old.clauses)
    return is_duty and not is_standing_instruction(last.text)


def _keeps_verb(old: Wording, new: Wording) -> bool:
    rules = [old.rule(clause) for clause in old.clauses if clause.binding]
    verbs = {rule.verb for rule in rules if rule.clause.against} or {rule.verb for rule in rules}
    return not verbs or not verbs.isdisjoint(new.topic)


def _is_a_whole_rule(statement: Statement, wording: Wording) -> bool:
    """Not a list's lead-in, a fragment or a permission that only stood among boundaries."""
    if is_lead_in(statement):
        return False
    permits = wording.count("may", "needless") or any(
        clause.waives_consent for clause in wording.clauses
    )
    return is_binding(statement.text) or (len(wording.topic) >= _WORDS_OF_A_RULE and not permits)
