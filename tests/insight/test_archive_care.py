from repos import at

TODAY = at("2026-07-10T12:00:00Z")
OLD, ARCHIVED = "memory/2026-04-01.md", "memory/archive/2026/2026-04-01.md"
LATEST = {"memory/2026-07-09.md": "- Swept up.\n"}


def test_prose_that_begins_like_a_link_is_archived_as_written(guarded):
    prose = (
        "[Sam]: projects are late, so we should talk.\n\n"
        "[10:32]: archive the old photos\n\n"
        "[Next]: archive\n\n"
        "[Kim]: ../ is the parent folder\n\n"
        "- Called handlers[0](projects + 1) twice.\n"
        '- Changed the src="projects" setting.\n\n'
    )
    links = (
        '[plan]: {0}projects/a.md#goals "The plan"\n'
        "[same]: <{0}projects/a.md>\n\n"
        "- [A]({0}projects/a.md?raw#top 'Why'), [B]( <{0}projects/a.md#top> ), [C]({0}projects)\n"
        '- <a class="x"\n  href="{0}projects/a.md"><img src="{0}projects/a.md"></a>\n'
    )
    files = {OLD: prose + links.format(""), "memory/projects/a.md": "- Build a kiln.\n"}
    guarded.sneak("Add logs", LATEST | files)
    guarded.soulkeep("curate", "--archive", env=TODAY).ok()
    assert guarded.read(ARCHIVED) == prose + links.format("../../")


def test_a_log_that_was_gutted_stays_where_restore_can_mend_it(guarded):
    text = "- Fired the first batch.\n- Ordered more white clay.\n- Mended the left wheel.\n"
    guarded.sneak("Add logs", LATEST | {OLD: text})
    guarded.write({OLD: "- Nothing much.\n"})
    done = guarded.soulkeep("curate", "--archive", "--json", env=TODAY).ok().json()
    assert done["left"] == {OLD: "it has changes that `soulkeep save` holds back"}
    guarded.soulkeep("restore", env=TODAY).ok()
    guarded.soulkeep("curate", "--archive", env=TODAY).ok()
    assert text in guarded.read(ARCHIVED) and not (guarded.path / OLD).exists()
