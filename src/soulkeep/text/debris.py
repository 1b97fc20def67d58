"""Find tool-call markup that a model leaked into its notes."""

from soulkeep.text.hits import Hit
from soulkeep.text.lines import line_end
from soulkeep.text.patterns import lazy
from soulkeep.text.quoting import blank_code_spans

# Usage lines say <parameter> and <function> too, so those need an attribute or a closing tag.
_MARKUP = lazy(
    r"<(?:/?(?:\w{1,12}:)?(?:function_(?:calls?|results?)|tool_(?:calls?|use|result|response)"
    r"|arg_(?:key|value))(?=>| \w+=)"
    r"|(?:\w{1,12}:)?(?:invoke|parameter|function)(?= name=|=\w)"
    r"|/(?:\w{1,12}:)?(?:invoke|parameter)(?=>)"
    r"|[|｜](?:tool[_▁]|DSML|im_start|im_end)[\w▁]{0,32}+[|｜])"
)


def leaked_markup(text: str) -> list[Hit]:
    if not _MARKUP.search(text):
        return []
    prose = blank_code_spans(text)
    hits = []
    end = 0
    while match := _MARKUP.search(prose, end):
        end = line_end(prose, match.end())
        hits.append(Hit(match.start(), end, f"tool-call markup {match[0]}>"))
    return hits
