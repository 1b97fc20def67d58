"""Telling an instruction that the agent will keep following from a fact that it noted."""

from functools import cache, lru_cache

from soulkeep.statements.stance.binding import RESTRICTION, binding_clauses, binds
from soulkeep.statements.stance.clauses import MOODS, Clause
from soulkeep.text import lang
from soulkeep.text.lang import multilingual
from soulkeep.text.patterns import lazy

_READ = 1500
_FROM_NOW_ON = multilingual("<<from_now_on>>")
_WISH = multilingual(r"\b<<wishes>>\b")
_RULE_LABEL = multilingual("<<rule_labels>>")
_OCCASION = multilingual(r"\W*+<<occasions>>\b")
_INFLECTED_ORDER = multilingual("<<inflected_orders>>")
_UNSPACED_ORDER = multilingual("<<unspaced_orders>>")
_NO_CUE = multilingual("<<false_cues>>")
_PAST_ACCOUNT = multilingual("<<past_accounts>>")
_PAST_DEED = multilingual("<<past_deeds>>")
_BINDING_ROLES = frozenset({*MOODS, "consent", "only", "needs"})
_TASK = lazy(r"\W{0,4}\[(?:[ xX]|PENDING|TODO|DONE)\]")
# What these hold is only mentioned.
_MENTION = lazy(r'`[^`]*+`|https?://\S++|(?<!^)["“«「][^"”»」]{0,80}+["”»」]')
_LABEL = lazy(r"([^:：]{1,60}+)[:：]\W*+\w")
# A short label such as "Read inbox:" only names what follows it.
_SHORT_LABEL = lazy(r"^\W*+(?:[^\s:]++ ){0,2}[^\s:]++: ")
_BREAK = lazy(r"[.!;:] |[。！；：]| [—–-] |→|->|=>")
_WORD = lazy(r"\w++(?:['’-]\w++)*+")
_WORDS_OF_AN_ORDER = 3
_OBJECTS = ("it", "that", "what", "if")


@lru_cache(maxsize=65_536)
def is_standing_instruction(statement: str) -> bool:
    """Whether a statement tells the agent how to behave from now on."""
    text = statement[:_READ]
    if text.rstrip("*_ ").endswith(("?", "？")):
        return False
    if _FROM_NOW_ON.search(text.lower()) or _still_binds(_NO_CUE.sub("", text)):
        return True
    if _TASK.match(text):
        return False
    plain = _MENTION.sub("it", text.lower().replace("*", "").strip("_"))
    label = _LABEL.match(plain)
    if label and _RULE_LABEL.search(label[1]):
        return True
    clauses = _BREAK.split(_SHORT_LABEL.sub("", plain))
    return bool(_WISH.search(plain)) or any(map(_is_order, clauses))


def _still_binds(text: str) -> bool:
    return binds(text) and bool(
        RESTRICTION.search(text) or not all(map(_is_account, binding_clauses(text)))
    )


def _is_account(clause: Clause) -> bool:
    """Whether the phrase that seems to bind only tells what happened, as in "I sent nothing"."""
    phrase: list[str] = []
    has_cue = False
    for text, role in clause.tokens:
        if role not in ("comma", "and", "but", "stop"):
            phrase.append(text)
            has_cue = has_cue or role in _BINDING_ROLES
        elif has_cue:
            break
        else:
            phrase = []
    return clause.cue not in ("ban", "duty") and bool(_PAST_ACCOUNT.match(" ".join(phrase)))


def _is_order(clause: str) -> bool:
    if _UNSPACED_ORDER.search(clause):
        return True
    if _PAST_DEED.match(clause):
        return False
    # In "When a parcel is late, tell Sam" the order comes after the occasion.
    parts = clause.split(", ")[1:] if _OCCASION.match(clause) else ()
    return _opens_with_verb(clause, _WORDS_OF_AN_ORDER) or any(
        _opens_with_verb(part, 1) for part in parts
    )


def _opens_with_verb(clause: str, fewest_words: int) -> bool:
    verbs, adverbs, after_a_noun = _word_sets()
    words = _WORD.findall(clause)
    start = next((at for at, word in enumerate(words) if word not in adverbs), len(words))
    if len(words) < fewest_words or start == len(words):
        return False
    verb, *rest = words[start:]
    if verb not in verbs:
        return bool(_INFLECTED_ORDER.fullmatch(verb))
    # Most of these verbs are nouns too: "reply time is short", "use of the kiln".
    return bool(rest) and after_a_noun.isdisjoint(rest[: 1 if rest[0] in _OBJECTS else 2])


@cache
def _word_sets() -> tuple[frozenset[str], ...]:
    fields = "order_verbs", "order_adverbs", "after_a_noun"
    return tuple(frozenset(lang.words(field)) for field in fields)
