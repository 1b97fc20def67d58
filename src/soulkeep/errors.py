"""The one kind of failure that users see as a message instead of a traceback."""


class SoulkeepError(Exception):
    """soulkeep could not run. `hint` says what to do about it."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint

    def with_hint(self) -> str:
        """As one or two whole sentences."""
        return f"{with_full_stop(str(self))} {self.hint}".strip()


class RefusalError(SoulkeepError):
    """soulkeep ran, and what it was given is at fault. The command exits 1, not 2."""

    def __init__(self, message: str, hint: str = "", rule: str | None = None) -> None:
        super().__init__(message, hint)
        # The id of the rule that the input breaks, where it is one.
        self.rule = rule


def with_full_stop(text: str) -> str:
    """End a sentence, unless it has ended already, if only inside the quotation that closes it."""
    has_ended = text.rstrip("\"'”’»」*_").endswith((*".!?…", *"。！？"))
    return text if has_ended else f"{text}."


def os_problem(error: OSError) -> str:
    """Say what the system refused, and for which file."""
    return f"{error.filename or 'cannot go on'}: {error.strerror or error}"
