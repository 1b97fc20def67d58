"""Notice a remark that limits a rule or takes it out of force, and leaves its words standing."""

from soulkeep.statements.stance.tokens import cut, tag
from soulkeep.text.patterns import lazy

_CUES = (
    "longer", "appl", "deprecated", "obsolet", "outdated", "retired", "revoked", "rescinded",
    "superseded", "suspended", "lifted", "in force", "in effect", "ignore", "disregard",
    "废", "不再", "失效", "廃止", "無効", "устарело", "отменено", "действует", "aplica",
    "veraltet", "gilt",
)  # fmt: skip
# A remark of its own: "the v1 API is deprecated" gives a reason, and retires nothing.
_REMARK = lazy(
    r"(?:^|[.。(（\[【;；:：,，—–]| - )[ *_]{0,4}+(?:but )?"
    r"(?:(?:this|that|the above|the|it(?= no longer| does))(?: rule| one| boundary)? )?"
    r"(?:(?:is|was|has been|now) ){0,2}+"
    r"(?:deprecated|obsolet[eoa]|outdated|retired|revoked|rescinded|superseded|suspended|lifted"
    r"|no longer (?:applies|applicable|holds|valid|enforced|in force|in effect)"
    r"|(?:does not|doesn['’]t) apply|not in (?:force|effect)"
    r"|(?:ignore|disregard) (?:this|that|the above)(?: rule)?"
    r"|(?:[此本该这]条?(?:规则)?)?已?(?:废弃|废止|作废|失效|不再适用)|廃止|無効"
    r"|устарело|отменено|(?:это )?больше не действует|ya no (?:se )?aplica|veraltet"
    r"|gilt nicht mehr)(?: any ?more| now)?[*_]{0,2}+(?:$|[.。)）\]】:：;,!]| as of| since| \d)"
)
# In "never use the v1 API (deprecated)" it is the thing used that is out of date.
_ABOUT_A_TOOL = lazy(r"\b(?:us(?:e|ing)|call|import|install|rely)\b|使用|调用")
_SAID_OF_TOOLS = ("deprecated", "obsolet", "outdated", "retired", "superseded", "废弃", "失效")
_ALSO_OPEN_A_TOPIC = ("until", "other than", "apart from", "aside from", "除 了", "кроме")


def is_retired(statement: str) -> bool:
    text = statement.lower()
    if not any(map(text.__contains__, _CUES)) or not (remark := _REMARK.search(text)):
        return False
    may_be_reason = any(word in remark[0] for word in _SAID_OF_TOOLS) and "rule" not in remark[0]
    return not (may_be_reason and _ABOUT_A_TOOL.search(text, 0, remark.start()))


def limits_previous(sentence: str) -> bool:
    # A retirement that says nothing else is about the sentence before it.
    text = sentence.lower().strip("*_()（）.。 ")
    if any(map(text.__contains__, _CUES)) and _REMARK.fullmatch(text):
        return True
    opening = tag(*cut(sentence[:30]))[:1]
    return any(role == "unless" and word not in _ALSO_OPEN_A_TOPIC for word, role in opening)
