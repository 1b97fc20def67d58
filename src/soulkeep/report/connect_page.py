"""What `connect` prints."""

from collections.abc import Sequence

from soulkeep.keep.setup.doctor import Diagnosis
from soulkeep.report.page import Page


def write_connected(
    page: Page,
    client: str,
    folder: str,
    rows: Sequence[tuple[str, str]],
    steps: Sequence[Diagnosis],
    last_step: str,
) -> None:
    page.heading(f"{client} is connected to {folder}", top=True)
    page.breathe()
    for at, (label, text) in enumerate(rows):
        page.item(1, f"{'' if at and rows[at - 1][0] == label else label:<10}", text, "dim")
    if steps:
        page.heading("Left for you to do")
    for step in steps:
        page.item(1, "!", f"{step.detail}. {step.fix}", "warn")
    page.breathe()
    page.paragraph(f"Next: {last_step} `soulkeep doctor` checks the connection.")
