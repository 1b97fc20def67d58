"""Planning for `--section` where no finding points to it: a search of earlier versions."""

from functools import partial

from soulkeep.errors import SoulkeepError
from soulkeep.keep.restore.content import checked_out, is_file, text_of
from soulkeep.keep.restore.draft import Draft
from soulkeep.keep.restore.model import Step
from soulkeep.keep.restore.sections import section_text
from soulkeep.text.safe import listing
from soulkeep.workspace.layout import join
from soulkeep.workspace.roles import LASTING_ROLES


def find_lost_section(draft: Draft) -> None:
    draft.add_steps(_lasting_files(draft), partial(_lost_section, draft))
    if len(paths := [step.path for step in draft.result.steps]) > 1:
        raise SoulkeepError(f"{listing(paths)} each had such a section", "Name the file.")


def _lasting_files(draft: Draft) -> set[str]:
    files = {
        join(draft.timeline.home(record, touch.workspace), touch.name)
        for record in draft.timeline.records.values()
        for touch in record.touches
        if touch.role in LASTING_ROLES
    }
    request, survey = draft.request, draft.survey
    files = {path for path in (*files, *request.paths) if is_file(survey.committed(path))}
    return {path for path in files if request.covers(path, survey.place(path))}


def _lost_section(draft: Draft, path: str) -> Step | None:
    """Asked for by name, a section returns even if its removal was no finding."""
    heading = draft.request.section or ""
    head, found = draft.versions(path)
    if section_text(text_of(found), heading) is not None:
        draft.section_exists = True
        return None
    for commit, entry in draft.survey.names.versions(path):
        version = draft.timeline.reader.versions.get(entry)
        if section_text(version.text, heading) is not None:
            old = checked_out(draft.repository, path, entry) or b""
            return draft.only_section(Step(path, found, old, None, commit), head, old)
    return None
