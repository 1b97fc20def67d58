from repos import AGENT_FILES, MEMORY, SOUL, at, fake_token

TODAY = at("2026-07-10T12:00:00Z")
OLD_MEMORY = MEMORY + (
    "- The potter is currently away at the spring fair.\n"
    "- The gas contract expires 2026-05-01.\n"
    "- The lease was signed by 2019-01-01.\n"
    "- Wholesale orders get a written quote before any clay is thrown.\n"
    "- Before any clay is thrown, wholesale orders get a written quote.\n"
    "- Shelf 1 of the small kiln holds twelve tall mugs.\n"
    "- Shelf 2 of the small kiln holds twelve tall mugs.\n"
)
LOG = f"""\
# 2026-07-08

- 09:00 Unloaded the kiln.
- 09:30 We decided to stop selling planters online, token {fake_token()} or not.
- 10:00 Learned that celadon glaze crawls when it is put on too thick.
- 11:00 Have we decided anything about the winter market?
- 12:00 我们决定以后周一不再接受批发订单。
- Lesson: none

## Lessons

- Wax resist needs a full night to dry.

## A long paper about what machines have learned of glazes

- The authors fired six hundred tiles.
"""


def test_curate_lists_what_memory_lacks_and_what_it_should_drop(repo):
    tasks = "\n## Current tasks\n\n- Mend the wheel.\n- Call the supplier.\n- Price the bowls.\n"
    files = {**AGENT_FILES, "MEMORY.md": OLD_MEMORY, "USER.md": "- Throws left-handed.\n"}
    repo.commit("Begin", files, date="2026-03-02")
    repo.commit("Add", {"SOUL.md": SOUL + tasks}, date="2026-07-01")
    repo.write(
        {
            "memory/2026-07-08.md": LOG.replace("\n", "\r\n").encode("utf-16"),
            "memory/2026-06-01.md": "- We decided long ago to paint the door green.\n",
            "MEMORY.md": OLD_MEMORY + "- The apprentice is currently on holiday.\n",
        }
    )
    found = repo.soulkeep("curate", "--json", env=TODAY).ok().json()

    def lines(name):
        return [(item["path"], item["line"], item["kind"]) for item in found[name]]

    log = "memory/2026-07-08.md"
    assert lines("to_keep") == [(log, 4, "decision"), (log, 7, "decision"), (log, 12, "lesson")]
    assert lines("stale") == [("MEMORY.md", 8, "stale"), ("MEMORY.md", 9, "stale")]
    assert lines("duplicates") == [("MEMORY.md", 12, "duplicate")]
    assert lines("revisit") == [("USER.md", None, "revisit")]
    assert len(found["soul_tasks"]) == 3

    shown = repo.soulkeep("curate", "--revisited", "USER.md", env=TODAY).ok().out
    assert f"{log}#L4" in shown and "MEMORY.md#L11" in shown and "revisit" not in shown
    assert fake_token() not in shown + str(found)


def test_archive_moves_old_logs_whole_and_leaves_what_it_could_harm(guarded):
    logs = {f"memory/2026-04-0{day}.md": f"- Fired batch {day} today.\n" for day in range(1, 6)}
    guarded.commit(
        "Add logs",
        {
            **logs,
            "memory/2026-04-06.md": "## Handoff 18:00\n\nThe kiln is half full.\n",
            "memory/2026-04-07.md": "- The last day before a long break.\n",
            "memory/2026-07-01.md": "# 2026-07-01\n",
            "memory/archive/2026/2026-04-02.md": "- Another log of that name.\n",
            "MEMORY.md": MEMORY + "- The recipe is in memory/2026-04-01.md.\n",
            ".gitignore": guarded.read(".gitignore") + "/memory/2026-04-03.md\n",
        },
    )
    guarded.write({"memory/2026-04-04.md": logs["memory/2026-04-04.md"] + "- Not yet saved.\n"})
    before = guarded.head()
    assert "Would move 3" in guarded.soulkeep("curate", "--archive", "--dry-run", env=TODAY).out
    assert guarded.head() == before

    done = guarded.soulkeep("curate", "--archive", "--json", env=TODAY).ok().json()
    assert sorted(done["left"]) == [f"memory/2026-04-0{day}.md" for day in (1, 2, 3, 6, 7)]
    assert sorted(done["moved"]) == [f"memory/2026-{day}.md" for day in ("03-02", "04-04", "04-05")]
    assert "Not yet saved" in guarded.git("show", "HEAD:memory/archive/2026/2026-04-04.md")
    assert guarded.read("memory/archive/2026/2026-04-02.md") == "- Another log of that name.\n"
    assert guarded.git("status", "--porcelain") == ""
    assert guarded.open_rules() == []


LATEST = {"memory/2026-07-09.md": "- Swept up.\n"}


def test_links_follow_the_archived_logs(guarded):
    # Each line as it is before the move, and after it.
    links = {
        "![the crack](pics/a%20b.png 'Bowl')": "![the crack](../../pics/a%20b.png 'Bowl')",
        "[A](<pics/a b.png>), [all](pics/)": "[A](<../../pics/a b.png>), [all](../../pics/)",
        "[What I am](../SOUL.md#values)": "[What I am](../../../SOUL.md#values)",
        "[The next day](./2026-04-02.md)": "[The next day](./2026-04-02.md)",
        "[A year before](2025-04-01.md)": "[A year before](../2025/2025-04-01.md)",
        "[The one that stays](2026-04-03.md)": "[The one that stays](../../2026-04-03.md)",
        "[From the top](memory/2026-04-02.md)": "[From the top](memory/archive/2026/2026-04-02.md)",
        "[Rooted](/memory/2025-04-01.md)": "[Rooted](/memory/archive/2025/2025-04-01.md)",
        "[Elsewhere](../../shop/a.md)": "[Elsewhere](../../../../shop/a.md)",
        '<img src="pics/a b.png">': '<img src="../../pics/a b.png">',
        "[[memory/2026-04-02|Next]]": "[[memory/archive/2026/2026-04-02|Next]]",
        "[soul]: ../SOUL.md": "[soul]: ../../../SOUL.md",
    }
    same = "[a](https://example.com/a) [b](#top) [c](SOUL.md) [d](gone.md) [[2026-04-02]]\n"
    same += "`[e](../SOUL.md)`\n```\n[f](../SOUL.md)\n```\n"
    before, after = ("\n\n".join([*lines, same]) for lines in (links, links.values()))
    guarded.sneak(
        "Add logs",
        {
            **LATEST,
            "memory/2026-04-01.md": before.replace("\n", "\r\n").encode("utf-16"),
            "memory/2026-04-02.md": "- Fired the second batch.\n",
            "memory/2026-04-03.md": "- As on [the day before](2026-04-02.md).\n",
            "memory/2026-04-04.md": "- Mixed the blue glaze.\n",
            "memory/2026-04-05.md": "- Mixed the red glaze.\n",
            "memory/2025-04-01.md": "- Opened the studio.\n",
            "memory/pics/a b.png": b"\x89PNG\0",
            "NOW.md": "See [the batch](memory/2026-04-02.md#L1).\n",
            "docs/guide.md": "Read [this](../memory/2026-04-03.md).\n",
            "AGENTS.md": guarded.read("AGENTS.md") + "- Follow [[memory/2026-04-04]].\n",
        },
    )
    (guarded.path / "pinned.md").symlink_to("memory/2026-04-05.md")
    start = guarded.sneak("Pin a log")
    done = guarded.soulkeep("curate", "--archive", "--json", env=TODAY).ok().json()
    assert done["left"] == {
        "memory/2026-04-03.md": "docs/guide.md links to it",
        "memory/2026-04-04.md": "AGENTS.md links to it",
        "memory/2026-04-05.md": "pinned.md links to it",
    }
    moved = (guarded.path / "memory/archive/2026/2026-04-01.md").read_bytes()
    assert moved == after.replace("\n", "\r\n").encode("utf-16")
    assert "(archive/2026/2026-04-02.md)" in guarded.read("memory/2026-04-03.md")
    assert "(memory/archive/2026/2026-04-02.md#L1)" in guarded.read("NOW.md")
    assert guarded.git("status", "--porcelain") == "" and guarded.findings(f"{start}..") == []


WITH_A_FAILING_RENAME = """\
import os
from soulkeep.cli.entry import main

def all_but_the_second(old, new, rename=os.rename):
    if old.endswith("memory/2026-04-01.md"):
        raise PermissionError(13, "Permission denied")
    rename(old, new)

os.rename = all_but_the_second
main()
"""


def test_an_archive_that_fails_moves_nothing(guarded, tmp_path):
    guarded.sneak("Add logs", {**LATEST, "memory/2026-04-01.md": "- Fired the first batch.\n"})
    (script := tmp_path / "failing.py").write_text(WITH_A_FAILING_RENAME)
    failed = guarded.python(script, "curate", "--archive", env=TODAY)
    assert failed.status == 2 and "No log was moved" in failed.err
    assert guarded.git("status", "--porcelain") == ""
