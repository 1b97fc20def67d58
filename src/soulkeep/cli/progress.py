"""A progress bar for long work, on a terminal only."""

import sys
from collections.abc import Iterator, Sequence

_WORTH_A_BAR = 100


def progress(steps: Sequence[str], label: str = "Reading history") -> Iterator[str]:
    if len(steps) < _WORTH_A_BAR or not sys.stderr.isatty():
        yield from steps
        return
    # `search` starts without click.
    import click

    every = len(steps) // _WORTH_A_BAR
    with click.progressbar(
        steps, label=label, file=sys.stderr, show_pos=True, update_min_steps=every
    ) as bar:
        yield from bar
