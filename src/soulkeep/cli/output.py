"""What the commands print with: the terminal, a progress bar and JSON."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NoReturn, Protocol

import click

from soulkeep.api.json_common import Json, document
from soulkeep.cli import FINDINGS
from soulkeep.report.page import Page, inert_json
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import printable

# Valid inside JSON, but a terminal acts on them or cannot show them.
_ESCAPED = lazy("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]")
_STYLES: dict[str, dict[str, Any]] = {
    "bad": {"fg": "red"},
    "warn": {"fg": "yellow"},
    "good": {"fg": "green"},
    "strong": {"bold": True},
    "dim": {"dim": True},
}
PIPE_WIDTH, _WIDEST = 100, 120
_WORTH_A_BAR = 100


class _Printable(Protocol):
    def to_json(self) -> Json: ...


class _Verdict(_Printable, Protocol):
    @property
    def ok(self) -> bool: ...


def paint(text: str, tone: str) -> str:
    """Colour text, on a terminal only."""
    if tone in _STYLES and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        return click.style(text, **_STYLES[tone])
    return text


def _width() -> int:
    """The width to wrap text to."""
    if not sys.stdout.isatty():
        return PIPE_WIDTH
    import shutil

    return max(40, min(shutil.get_terminal_size().columns - 1, _WIDEST))


def text_page() -> Page:
    """An empty page for standard output."""
    return Page(_width(), paint)


def say(*lines: str) -> None:
    """Print each line that is not empty, masked."""
    for line in filter(None, lines):
        click.echo(printable(line))


def tell(text: str) -> None:
    """Print on standard error, so that it stays out of JSON."""
    for line in text.split("\n"):
        click.echo(printable(line), err=True)


def progress(steps: Sequence[str], label: str = "Reading history") -> Iterator[str]:
    """Yield the steps of long work, with a bar on a terminal."""
    if len(steps) < _WORTH_A_BAR or not sys.stderr.isatty():
        yield from steps
        return
    every = len(steps) // _WORTH_A_BAR
    with click.progressbar(
        steps, label=label, file=sys.stderr, show_pos=True, update_min_steps=every
    ) as bar:
        yield from bar


def dump(fields: Json) -> str:
    """Write a result's JSON so that neither a terminal nor a CI job acts on it."""
    text = inert_json(json.dumps(fields, ensure_ascii=False))
    return _ESCAPED.sub(lambda match: json.dumps(match[0])[1:-1], text)


def print_json(fields: Mapping[str, Any]) -> None:
    """Print these fields as the command's JSON object, with secrets masked."""
    click.echo(dump(document(fields)))


def print_result(result: _Printable) -> None:
    """Print the JSON of a result of the API."""
    click.echo(dump(result.to_json()))


def finish(result: _Verdict, as_json: bool, write: Callable[[Page], None]) -> NoReturn:
    """Print a result of the API as JSON or as text, and exit with its verdict."""
    if as_json:
        print_result(result)
    else:
        write(page := text_page())
        click.echo(page)
    sys.exit(0 if result.ok else FINDINGS)
