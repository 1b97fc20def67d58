from forked import forked_commands, started_cold  # noqa: F401
