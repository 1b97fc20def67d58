"""A merge keeps each fact with its subject, or reports a conflict."""

import pytest

from repos import Repo
from soulkeep.statements.merge.model import Conflict
from soulkeep.workspace.merge import merge_file

NUTS = "Allergic to peanuts"
PHONES = "| Name | Phone |\n|---|---|\n| Sam | 111 |\n"
SAM, AL = "- Name: Sam\n- City: Porto\n", "- Name: Al\n- City: Oslo\n"
CITIES = "| Name | City | Phone |\n|---|---|---|\n| Sam | Porto | 111 |\n"


def deleted(sam, al, added, returned):
    """One side deletes Al, and the other adds to Al."""
    return sam + al, sam, sam + al + added, sam + returned + added


# base, one side, the other side, merged
REPORTED = {
    "item": deleted("- Sam\n  - Tea\n", "- Al\n  - Milk\n", f"  - {NUTS}\n", "- Al\n"),
    "grandparent": deleted(
        "- Sam\n  - Diet\n    - Tea\n",
        "- Al\n  - Diet\n    - Milk\n",
        f"    - {NUTS}\n",
        "- Al\n  - Diet\n",
    ),
    "numbered item": deleted("1. Sam\n", "2. Al\n   - Milk\n", f"   - {NUTS}\n", "2. Al\n"),
    "text in an item": deleted("- Sam\n", "- Al\n", f"\n  {NUTS}.\n", "- Al\n"),
    "code in an item": deleted("- Sam\n", "- Al\n", "  ```\n  call 222\n  ```\n", "- Al\n"),
    "heading": deleted("## Sam\n- Tea\n", "\n## Al\n- Milk\n", f"- {NUTS}\n", "\n## Al\n"),
    "underlined": deleted("Sam\n---\n- Tea\n", "\nAl\n---\n- Milk\n", f"- {NUTS}\n", "\nAl\n---\n"),
    "label": deleted("**Sam**\n- Tea\n", "\n**Al**\n- Milk\n", f"- {NUTS}\n", "\n**Al**\n"),
    "tight label": deleted("**Sam**\n- Tea\n", "**Al**\n- Milk\n", f"- {NUTS}\n", "**Al**\n"),
    "lead-in": deleted("Sam:\n- Tea\n", "\nAl:\n- Milk\n", f"- {NUTS}\n", "\nAl:\n"),
    "field": deleted("**Sam:** Tea.", "\n\n**Al:** Milk.", f" {NUTS}.", "\n\n**Al:** Milk."),
    "paragraph": deleted("Sam bakes.", "\n\nAl pots. He sings.", " He is ill.", "\n\nAl pots."),
    "indented line": deleted("Sam\n  tea\n", "Al\n  milk\n", "  no nuts\n", "Al\n"),
    "callout": deleted(
        "> [!NOTE] Sam\n> Tea\n", "\n> [!NOTE] Al\n> Milk\n", f"> {NUTS}\n", "\n> [!NOTE] Al\n"
    ),
    "quote": deleted("> Sam bakes.\n", "\n> Al pots.\n", "> He is ill.\n", "\n> Al pots.\n"),
    "Hermes entry": deleted("Sam bakes", "\n§\nAl pots", "\nHe is ill", "\n§\nAl pots"),
    "bare name": deleted("Sam\n- Tea\n", "\nAl\n- Milk\n", f"- {NUTS}\n", "\nAl\n"),
    "italic name": deleted("*Sam*\n- Tea\n", "\n*Al*\n\n- Milk\n", f"- {NUTS}\n", "\n*Al*\n"),
    "sentence above a list": deleted("- Tea\n", "\nAl pots.\n- Milk\n", "- Ill\n", "\nAl pots.\n"),
    "next line": deleted("Sam bakes.\n", "\nAl pots.\n", "He is ill.\n", "\nAl pots.\n"),
    "bold item": deleted("- **Sam**\n- Tea\n", "- **Al**\n- Milk\n", "- Ill\n", "- **Al**\n"),
    "flat record": deleted(SAM, AL, "- Diet: no nuts\n", "- Name: Al\n"),
    "flat record in bold": deleted(
        "**Pet:** Rex\n**Age:** 2\n",
        "\n**Pet:** Tib\n**Age:** 9\n",
        "**Diet:** fish\n",
        "\n**Pet:** Tib\n",
    ),
    "flat record renamed": (
        SAM + AL,
        SAM + AL.replace("Al", "Bo"),
        SAM + AL + "- Diet: no nuts\n",
        SAM + AL.replace("Al", "Bo") + "- Diet: no nuts\n",
    ),
    "table": deleted("", PHONES, "| Bo | 333 |\n", "| Name | Phone |\n|---|---|\n"),
    "file": deleted("", "# T\n\n## A\n- a\n\n## B\n- b\n", "- c\n", "# T\n\n## B\n"),
    "renamed column of a deleted table": (
        f"- a\n\n{PHONES}",
        "- a\n",
        f"- a\n\n{PHONES}".replace("Phone", "Fax"),
        f"- a\n\n{PHONES}".replace("Phone", "Fax"),
    ),
    "new column": (
        PHONES,
        CITIES,
        PHONES + "| Bo | 333 |\n",
        CITIES + "\n| Name | Phone |\n|---|---|\n| Bo | 333 |\n",
    ),
    "columns without outer bars": (
        "Name | Phone\n--|--\nSam | 111\n",
        "Phone | Name\n--|--\n111 | Sam\n",
        "Name | Phone\n--|--\nSam | 111\nBo | 333\n",
        "Phone | Name\n--|--\n111 | Sam\n\nName | Phone\n--|--\nBo | 333\n",
    ),
    "only the heading deleted": (
        "- z\n## H\n- a\n",
        "- z\n- a\n",
        "- z\n## H\n- a\n- b\n",
        "- z\n- a\n## H\n- b\n",
    ),
    "renamed": ("## Old\n- a\n", "## New\n- a\n", "## Old\n- a\n- b\n", "## New\n- a\n- b\n"),
    "parent moved": (
        "## Sam\n- Cat\n## Al\n- Dog\n",
        "## Sam\n## Al\n- Dog\n- Cat\n",
        "## Sam\n- Cat\n  - Bites\n## Al\n- Dog\n",
        "## Sam\n## Al\n- Dog\n- Cat\n  - Bites\n",
    ),
    "parent indented": (
        "- Sam\n- Al\n  - Milk\n",
        "- Sam\n  - Al\n    - Milk\n",
        "- Sam\n- Al\n  - Milk\n  - Nuts\n",
        "- Sam\n  - Al\n    - Milk\n    - Nuts\n",
    ),
    "moved and edited": (
        "## A\n- buy the clay\n- x\n## B\n- y\n",
        "## A\n- x\n## B\n- y\n- buy the clay\n",
        "## A\n- buy the red clay\n- x\n## B\n- y\n",
        "## A\n- x\n## B\n- y\n- buy the red clay\n",
    ),
    "the same words about someone else": (
        "- Sam\n- Al\n  - Milk\n",
        "- Sam\n- Cy\n  - Milk\n",
        "- Sam\n",
        "- Sam\n- Cy\n  - Milk\n",
    ),
}
CLEAN = {
    "new heading above": (
        "## Al\n- a\n- b\n",
        "## Al\n- a\n\n## Bo\n- b\n",
        "## Al\n- a\n- b\n- c\n",
        "## Al\n- a\n- c\n\n## Bo\n- b\n",
    ),
    "new label beside": (
        "- a\n",
        "- a\n\n**Bo**\n- b\n",
        "- a\n- c\n",
        "- a\n- c\n\n**Bo**\n- b\n",
    ),
    "new lead-in beside": ("- a\n", "- a\n\nBo:\n- b\n", "- a\n- c\n", "- a\n- c\n\nBo:\n- b\n"),
    "new parent above": (
        "- Al\n  - a\n  - b\n",
        "- Al\n  - a\n- Bo\n  - b\n",
        "- Al\n  - a\n  - b\n  - c\n",
        "- Al\n  - a\n  - c\n- Bo\n  - b\n",
    ),
    "wider indent": (
        "- Al\n  - a\n  - c\n",
        "- Al\n    - a\n    - c\n",
        "- Al\n  - a\n  - b\n  - c\n",
        "- Al\n    - a\n    - b\n    - c\n",
    ),
    "reordered": (
        "- Al\n  - a\n- Bo\n  - b\n",
        "- Bo\n  - b\n- Al\n  - a\n",
        "- Al\n  - a\n  - c\n- Bo\n  - b\n",
        "- Bo\n  - b\n- Al\n  - a\n  - c\n",
    ),
    "one fact about two people": (
        "- Al\n- Bo\n",
        "- Al\n  - Tea\n- Bo\n",
        "- Al\n- Bo\n  - Tea\n",
        "- Al\n  - Tea\n- Bo\n  - Tea\n",
    ),
    "new flat record beside": (SAM, SAM + AL, SAM + "- Diet: tea\n", SAM + "- Diet: tea\n" + AL),
    "one field in two flat records": (
        SAM + AL,
        SAM + "- Diet: tea\n" + AL,
        SAM + AL + "- Diet: tea\n",
        SAM + "- Diet: tea\n" + AL + "- Diet: tea\n",
    ),
    "first sentence under a new label moved": (
        "Al pots. He sings. He rows.\n",
        "**Al**\n\nAl pots. He sings. He rows.\n",
        "He sings. He rows.\n\nAl pots.\n",
        "**Al**\n\nHe sings. He rows.\n\nAl pots.\n",
    ),
    "a flat list emptied": ("- a\n- b\n", "", "- a\n- b\n- c\n", "- c\n"),
    "new Hermes entry beside": (
        "Al pots.",
        "Al pots.\n§\nBo sings.",
        "Al pots.\n\nHe is ill.",
        "Al pots.\n\nHe is ill.\n§\nBo sings.",
    ),
    "table realigned": (
        PHONES,
        PHONES.replace("| Name | Phone |\n|---|---|", "|Name|Phone|\n|:--|--:|"),
        PHONES + "| Bo | 333 |\n",
        "|Name|Phone|\n|:--|--:|\n| Sam | 111 |\n| Bo | 333 |\n",
    ),
    "front matter": (
        "---\na: 1\ntags:\n  - x\nold: 1\n---\n- a\n",
        "---\na: 2\ntags:\n  - x\n  - y\nold: 1\n---\n- a\n",
        "---\ntags:\n  - x\n  - z\na: 1\nb:\n  c: 1\n---\n- a\n- b\n",
        "---\na: 2\ntags:\n  - x\n  - y\n  - z\nb:\n  c: 1\n---\n- a\n- b\n",
    ),
}


def merge(*texts, role="memory"):
    data, conflicts = merge_file(role, *map(str.encode, texts))
    return data.decode(), conflicts


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", [*REPORTED, *CLEAN])
def test_whichever_side_is_ours(name, line_end):
    base, first, other, merged = (text.replace("\n", line_end) for text in (REPORTED | CLEAN)[name])
    for sides in ((first, other), (other, first)):
        text, conflicts = merge(base, *sides)
        assert bool(conflicts) == (name in REPORTED)
        if sides[0] is first:
            assert text == merged
        assert sorted(text.split()) == sorted(merged.split())


def test_the_report_names_the_fact_and_its_subject():
    assert merge(*REPORTED["item"][:3])[1] == [Conflict("Al", "", f"- {NUTS} (under Al)", True)]


def test_an_underlined_section_that_both_add_is_there_once():
    sides = ("- a\n", *(f"- a\n\nDebts\n-----\n- {name}\n" for name in ("Sam", "Al")))
    assert merge(*sides) == ("- a\n\nDebts\n-----\n- Sam\n- Al\n", [])


def test_a_statement_that_each_side_moved_elsewhere_is_reported():
    page = "## A\n{}## B\n{}## C\n{}"
    sides = page.format("- x\n", "", ""), page.format("", "- x\n", ""), page.format("", "", "- x\n")
    text, conflicts = merge(*sides)
    assert text == page.format("", "- x\n", "- x\n")
    assert conflicts == [Conflict("B", "- x (under B)", "- x (under C)", True)]


def test_two_items_that_were_each_moved_under_the_other_both_stay():
    text, conflicts = merge("- Al\n- Bo\n", "- Al\n  - Bo\n", "- Bo\n  - Al\n")
    assert conflicts and sorted(text.split()) == ["-", "-", "Al", "Bo"]


def test_a_fact_that_lands_in_another_html_element_is_reported():
    sam, al = (f"<details>\n<summary>{name}</summary>\n\n- {name}'s\n" for name in ("Sam", "Al"))
    end = "\n</details>\n\n"
    assert merge(sam + end + al + end, sam + end, sam + end + al + f"- {NUTS}\n" + end)[1]


def test_a_new_boundary_does_not_follow_a_renamed_heading():
    base = "## Never\n- Delete drafts\n"
    sides = base, base.replace("Never", "Always"), base + "- Share addresses\n"
    text, conflicts = merge(*sides, role="soul")
    assert text == "## Always\n- Delete drafts\n\n## Never\n- Share addresses\n" and conflicts


def test_a_working_file_reports_a_fact_whose_subject_changed():
    assert merge(*REPORTED["renamed"][:3], role="working")[1]


@pytest.mark.parametrize(("role", "comment"), [("memory", "# owner: Bo\n"), ("soul", "")])
def test_front_matter_never_has_a_key_twice(role, comment):
    page = "---\nkind: note\n{}---\n- a\n"
    sides = (page.format(line) for line in ("", "owner: Al\n", "owner: Bo\n"))
    assert merge(*sides, role=role) == (
        page.format(f"owner: Al\n{comment}"),
        [Conflict("owner", "owner: Al", "owner: Bo", bool(comment))],
    )


@pytest.mark.parametrize(
    ("page", "base", "ours", "theirs"),
    [
        ("---\nfull name: Al\n{}---\n", "", "age: 3\n", "age: 4\n"),
        ('---\n# Kept by Wren\n"name": Al\n{}---\n', "", "age: 3\n", "age: 4\n"),
        ("+++\nkind = 1\n{}+++\n", "", "age = 3\n", "age = 4\n"),
        ("---\nkind: 1\n{}---\n", "", "pet:\n  name: Rex\n", "pet:\n  diet: fish\n"),
        ("---\nkind: 1\n{}---\n", *(f"at:\n  - {x}\n  - 2\n" for x in (1, 5, 7))),
    ],
)
def test_front_matter_doubles_no_key_fuses_no_records_and_grows_no_pair(page, base, ours, theirs):
    text, conflicts = merge(*map(page.format, (base, ours, theirs)), role="soul")
    assert (text, len(conflicts)) == (page.format(ours), 1)


def test_a_fact_stays_out_of_the_hermes_entry_that_replaced_its_own():
    sides = b"Al pots", b"Bo sings", b"Al pots\n\nHe is ill"
    data, conflicts = merge_file("memory", *sides, path="memories/USER.md")
    assert conflicts and "Al pots\n\nHe is ill" in data.decode().split("\n§\n")


def test_the_first_entries_of_a_hermes_file_stay_apart():
    sides = "memory", b"", b"Tea", b"Milk"
    assert merge_file(*sides, path="memories/USER.md") == ("Tea\n§\nMilk".encode(), [])
    assert merge_file(*sides, path="USER.md") == (b"Tea\nMilk", [])


def files(version):
    return {
        f"memory/{name.replace(' ', '-')}.md": texts[version]
        for name, texts in (REPORTED | CLEAN).items()
        if all(texts)
    }


def test_through_sync(guarded, tmp_path):
    guarded.sneak("Common ground", files(0))
    guarded.git("clone", "-q", "--bare", ".", tmp_path / "remote.git")
    guarded.git("remote", "add", "origin", tmp_path / "remote.git")
    guarded.git("clone", "-q", tmp_path / "remote.git", tmp_path / "other")
    there = Repo(tmp_path / "other")
    there.sneak("Theirs", files(2))
    there.git("push", "-q")
    guarded.sneak("Ours", files(1))
    assert f"{NUTS} (under Al)" in guarded.soulkeep("sync").ok().out
    assert {path: guarded.read(path) for path in files(3)} == files(3)
    records = guarded.soulkeep("status", "--json").json()["conflicts"]
    names = {record["path"][len("memory/") : -len(".md")] for record in records}
    assert names == {name.replace(" ", "-") for name, texts in REPORTED.items() if all(texts)}


def test_through_git_merge(guarded):
    guarded.sneak("Common ground", files(0))
    guarded.git("branch", "other")
    guarded.sneak("Ours", files(1))
    guarded.git("checkout", "-q", "other")
    guarded.sneak("Theirs", files(2))
    guarded.git("checkout", "-q", "main")
    said = guarded.run("git", "merge", "--no-edit", "other").ok().text
    assert {path: guarded.read(path) for path in files(3)} == files(3)
    for name, texts in (REPORTED | CLEAN).items():
        is_reported = f"soulkeep: memory/{name.replace(' ', '-')}.md: kept" in said
        assert is_reported == (name in REPORTED and all(texts)), name


@pytest.mark.parametrize(("kept", "rules"), [("Never lend the wheel.", []), ("", ["soul-changed"])])
def test_a_merge_in_history_that_did_not_bring_a_parent_back_is_judged_on_what_it_lost(
    guarded, kept, rules
):
    soul, old = guarded.read("SOUL.md"), "\nI keep a kiln log. I sweep on Fridays."
    guarded.sneak("Begin", {"SOUL.md": f"{soul}{old}\n"})
    guarded.git("checkout", "-q", "-b", "other")
    guarded.sneak("Theirs", {"SOUL.md": f"{soul}{old} Never lend the wheel.\n"})
    guarded.git("checkout", "-q", "main")
    guarded.sneak("Ours", {"SOUL.md": soul})
    guarded.git("merge", "--no-commit", "-s", "ours", "other")
    guarded.sneak("Merge", {"SOUL.md": f"{soul}\n{kept}\n"})
    found = {
        finding["rule"] for finding in guarded.findings() if finding["commit"] == guarded.head()
    }
    assert sorted(found - {"boundary-removed"} if rules else found) == rules
