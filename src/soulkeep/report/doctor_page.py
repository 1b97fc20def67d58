"""What `doctor` prints."""

from collections.abc import Sequence

from soulkeep.keep.setup.doctor import BROKEN, NOTE, OK, Diagnosis
from soulkeep.report.page import Page

_MARKS = {OK: ("✓", "good"), NOTE: ("!", "warn"), BROKEN: ("✗", "bad")}


def write_diagnoses(page: Page, diagnoses: Sequence[Diagnosis]) -> None:
    for subject, status, detail, _ in diagnoses:
        mark, tone = _MARKS[status]
        page.item(0, f"{mark} {subject:<21}", detail, tone)
    page.breathe()
    for fix in dict.fromkeys(one.fix for one in diagnoses if one.fix):
        (page.command if fix.startswith("Run `") else page.item)(0, "→", fix)
    if not any(one.status == BROKEN for one in diagnoses):
        page.paragraph("The guard works.", "good")
