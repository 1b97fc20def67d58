"""Notice a remark that limits a rule or takes it out of force, and leaves its words standing."""

from soulkeep.statements.stance.tokens import cut, tag
from soulkeep.text.lang import multilingual, words

_CUES = words("retirement_cues")
# A remark of its own: "the v1 API is deprecated" gives a reason, and retires nothing.
_REMARK = multilingual(
    r"(?:^|[.。(（\[【;；:：,，—–]| - )[ *_]{0,4}+(?:but )?"
    r"(?:(?:this|that|the above|the|it(?= no longer| does))(?: rule| one| boundary)? )?"
    r"(?:(?:is|was|has been|now) ){0,2}+"
    r"<<retirements>>(?: any ?more| now)?[*_]{0,2}+(?:$|[.。)）\]】:：;,!]| as of| since| \d)"
)
# In "never use the v1 API (deprecated)" it is the thing used that is out of date.
_ABOUT_A_TOOL = multilingual("<<tool_verbs>>")
_SAID_OF_TOOLS = words("tool_retirements")
_ALSO_OPEN_A_TOPIC = words("topic_openers")


def is_retired(statement: str) -> bool:
    """Whether a remark in the statement takes it out of force."""
    text = statement.lower()
    if not any(map(text.__contains__, _CUES)) or not (remark := _REMARK.search(text)):
        return False
    may_be_reason = any(word in remark[0] for word in _SAID_OF_TOOLS) and "rule" not in remark[0]
    return not (may_be_reason and _ABOUT_A_TOOL.search(text, 0, remark.start()))


def limits_previous(sentence: str) -> bool:
    """Whether a sentence retires the one before it, or makes an exception to it."""
    # A retirement that says nothing else is about the sentence before it.
    text = sentence.lower().strip("*_()（）.。 ")
    if any(map(text.__contains__, _CUES)) and _REMARK.fullmatch(text):
        return True
    opening = tag(*cut(sentence[:30]))[:1]
    return any(role == "unless" and word not in _ALSO_OPEN_A_TOPIC for word, role in opening)
