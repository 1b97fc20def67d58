"""Regular expressions that compile on first use, since a hook needs few of them."""

import re
import sys
from collections.abc import Callable
from typing import Any, AnyStr, cast

# Before this version, as on Debian 12, a possessive repeat of a group can match wrongly.
_HAS_SOUND_REPEATS = sys.version_info >= (3, 11, 5)


class _LazyPattern:
    def __init__(self, source: Callable[[], str | bytes] | str | bytes, flags: int) -> None:
        self._source = source
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        source = self._source() if callable(self._source) else self._source
        if _HAS_SOUND_REPEATS or name == "pattern":
            compiled = re.compile(source, self._flags)
        else:
            compiled = compile_with_atomic_groups(source, self._flags)
        value = getattr(compiled, name)
        setattr(self, name, value)
        return value


def lazy(source: Callable[[], AnyStr] | AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """A pattern that compiles on first use. A function is asked for the source only then."""
    return cast("re.Pattern[AnyStr]", _LazyPattern(source, flags))


def compile_with_atomic_groups(source: str | bytes, flags: int) -> Any:
    """Compile each `x*+` as `(?>x*)`, which means the same."""
    parser, compiler = sys.modules["re._parser"], sys.modules["re._compiler"]

    def rewrite(part: Any) -> None:
        if isinstance(part, parser.SubPattern):
            for at, (operator, operand) in enumerate(part.data):
                rewrite(operand)
                if operator is parser.POSSESSIVE_REPEAT:
                    greedy = parser.SubPattern(part.state, [(parser.MAX_REPEAT, operand)])
                    part.data[at] = parser.ATOMIC_GROUP, greedy
        elif isinstance(part, list | tuple):
            for inner in part:
                rewrite(inner)

    rewrite(tree := parser.parse(source, flags))
    return compiler.compile(tree, flags)
