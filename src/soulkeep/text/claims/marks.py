"""Check marks, which claim in any language when they tick off an item."""

from soulkeep.text.claims.passage import MessagePassage
from soulkeep.text.patterns import lazy

# A mark that opens or closes an item ticks it; one in mid-sentence is being talked about.
_TICK = lazy(r"(?:^|[:：|—#]|^\d+[.)]) ?[✅✔✓☑]|[✅✔✓☑]\ufe0f? ?(?:$|[,，;|(（.。])")
# Beside the other status icons, a mark is a legend.
_OTHER_ICONS = frozenset("❌✗✘⏳⬜")
# In the gitmoji convention, this mark only says that the commit is about tests.
_GITMOJI = lazy(r"✅ ?(?:add|update|test[:(])")


def claiming_line(passage: MessagePassage) -> int | None:
    for index, line in enumerate(passage.lines):
        if _TICK.search(line) and _OTHER_ICONS.isdisjoint(line):
            if "test" in line and _GITMOJI.match(line):
                continue
            return index
    return None
