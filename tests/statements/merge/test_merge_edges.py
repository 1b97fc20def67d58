"""Small cases for the merge's rarer branches. Each fails on a mutant of `make mutation`."""

import pytest

from soulkeep.statements.merge.order import align, gaps
from soulkeep.workspace.merge import merge_file

# base, ours, theirs, merged
CLEAN = {
    "seconds order the entries of one minute": (
        "- 09:00:00 a\n",
        "- 09:00:00 a\n- 10:00:40 b\n",
        "- 09:00:00 a\n- 10:00:20 c\n",
        "- 09:00:00 a\n- 10:00:20 c\n- 10:00:40 b\n",
    ),
    "a tag that is never closed holds nothing": (
        "<b>Kiln</b>.\n\nRent.\n",
        "<b>Kiln</b>.\n\nClay<br>.\n\nRent.\n",
        "<b>Kiln</b>.\n\nRent.\n\nTea.\n",
        "<b>Kiln</b>.\n\nClay<br>.\n\nRent.\n\nTea.\n",
    ),
    "a deleted entry leaves no empty one": (
        "class\n",
        "tea\n§\nclass\n§\nwheel\n",
        "tea\n",
        "tea\n§\nwheel\n",
    ),
    "a quote stays one paragraph": (
        "> Clay.\n",
        "> Clay.\n> Tea.\n",
        "> Clay.\n> Oven.\n",
        "> Clay.\n> Tea.\n> Oven.\n",
    ),
    "a sentence stays out of the other side's new label": (
        "Class is on.\n",
        "**Glaze**\nClass is on.\nClay is here.\n",
        "Class is on.\nTea is hot.\n",
        "Tea is hot.\n**Glaze**\nClass is on.\nClay is here.\n",
    ),
}


def merge(*texts):
    data, conflicts = merge_file("memory", *map(str.encode, texts))
    return data.decode(), conflicts


@pytest.mark.parametrize("name", CLEAN)
def test_clean_merges(name):
    *sides, merged = CLEAN[name]
    assert merge(*sides) == (merged, [])


def test_a_new_section_follows_a_label_that_is_in_conflict():
    ours = "**Mugs**\n\n## Class\n| tea | 1 |\n"
    text, conflicts = merge("Mugs are here.\n", ours, "\n")
    assert (text, len(conflicts)) == (ours, 1)


def test_a_report_of_a_changed_subject_gives_each_side_its_own_version():
    base = "The belt is here.\n\n# Class\n"
    labelled = f"# Tea\n\n**Mugs**\n\n{base}"
    *_, ours_labelled = merge(base, labelled, "The jug is here.\n\n# Class\n")[1]
    *_, theirs_labelled = merge(base, "The jug is here.\n\n# Class\n", labelled)[1]
    versions = ("The jug is here. (under Mugs)", "The jug is here. (under no heading)")
    assert ours_labelled[1:3] == versions and theirs_labelled[1:3] == versions[::-1]


def test_a_gap_ends_a_record():
    record = "- **Clay**\n- Status: ok\n- Name: ball\n"
    base = f"{record}\n- kiln\n"
    text, conflicts = merge(base, f"- wheel\n{record}- Name: ball\n", f"{base}- Status: ok\n")
    assert (text.count("Status: ok"), conflicts) == (2, [])


def test_repeated_lines_at_the_end_are_aligned():
    assert align(list("xaaa"), list("yzaaa")) == [(1, 2), (2, 3), (3, 4)]


def test_gaps_leave_out_what_is_paired():
    assert list(gaps([(1, 1)], 3, 4)) == [(range(1), range(1)), (range(2, 3), range(2, 4))]


def test_a_line_after_an_indented_one_stays_below_the_lead_in():
    added = "\nShelves:\nkiln\n  hot\ncold\n"
    merged = merge("The belt is here.\n", "The jug is here.\n", f"The belt is here.\n{added}")
    assert merged == (f"The jug is here.\n{added}", [])
