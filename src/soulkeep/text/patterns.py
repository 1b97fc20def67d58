"""Regular expressions that compile on first use, since a hook needs few of them."""

import re
from collections.abc import Callable
from typing import Any, AnyStr, cast


class _LazyPattern:
    def __init__(self, source: Callable[[], str | bytes] | str | bytes, flags: int) -> None:
        self._source = source
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        source = self._source() if callable(self._source) else self._source
        value = getattr(re.compile(source, self._flags), name)
        setattr(self, name, value)
        return value


def lazy(source: Callable[[], AnyStr] | AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """A pattern that compiles on first use. A function is asked for the source only then."""
    return cast("re.Pattern[AnyStr]", _LazyPattern(source, flags))
