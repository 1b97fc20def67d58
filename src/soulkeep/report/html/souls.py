"""Past souls as one pool of rows, since most rows are shared by most versions."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from soulkeep.insight.agent_summaries import SAME, ComparisonRow, PastSoul
from soulkeep.statements.compare import ADDED, MOVED, REMOVED, REWORDED
from soulkeep.statements.force import REVERSED, WEAKENED
from soulkeep.text.safe import count

FATES = {
    REVERSED: "reversed",
    WEAKENED: "softened",
    REMOVED: "gone",
    REWORDED: "reworded",
    MOVED: "moved",
    ADDED: "new",
}


class SoulVersion(NamedTuple):
    soul: PastSoul
    # Its rows' numbers in the pool, as runs: "0-4 9 5-8".
    rows: str
    summary: str


class SoulComparison(NamedTuple):
    # The oldest version's rows come first, in order, so it can be read without a script.
    pool: list[tuple[ComparisonRow, bool]]
    versions: list[SoulVersion]


def comparison(souls: Sequence[PastSoul]) -> SoulComparison:
    numbers: dict[tuple[ComparisonRow, int], int] = {}
    versions = []
    for soul in souls:
        seen: Counter[ComparisonRow] = Counter()
        rows = []
        for pair in soul.pairs:
            seen[pair] += 1
            rows.append(numbers.setdefault((pair, seen[pair]), len(numbers)))
        versions.append(SoulVersion(soul, _runs(rows), _summary(soul.pairs)))
    oldest = len(souls[0].pairs)
    return SoulComparison([(pair, at < oldest) for (pair, _), at in numbers.items()], versions)


def _runs(numbers: Sequence[int]) -> str:
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return " ".join(f"{first}-{last}" if last > first else str(first) for first, last in runs)


def _summary(pairs: Sequence[ComparisonRow]) -> str:
    kinds = Counter(pair.kind for pair in pairs)
    fates = [f"{kinds[kind]:,} {fate}" for kind, fate in FATES.items() if kinds[kind]]
    if not fates:
        return f"No difference in {count(kinds[SAME], 'statement')}."
    return f"Since then: {', '.join(fates)}; {kinds[SAME]:,} unchanged."
