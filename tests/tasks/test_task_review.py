"""Panels, briefs, findings and what blocks a delivery."""

import json

import pytest

from repos import SOUL, fake_token
from soulkeep.errors import SoulkeepError
from soulkeep.tasks.findings import read_replies
from soulkeep.tasks.personas import PERSONAS, pick_panel
from soulkeep.tasks.review import DIFF_CHARACTERS, answer_finding, briefs, review_of, take_findings

CODE = "def a(x):\n    return None\n" + "# filler\n" * 9 + "def b(y):\n    return None\n"


def finding(line=2, quote="return None", path="a.py", issue="Loses the result", **more):
    return {"path": path, "line": line, "quote": quote, "issue": issue, **more}


def tell(desk, task, reviewer, *findings):
    reply = json.dumps({"reviewer": reviewer, "findings": findings})
    return take_findings(desk.home, task, reply)


def states(desk, task):
    return [issue.state for issue in review_of(desk.home, task).issues]


def test_the_panel_follows_the_change_and_owners_add_to_it(desk):
    policy = (
        "version: 1\ntasks:\n  reviewers:\n    - {name: potter, lens: Food safety, work: Ours}\n"
    )
    desk.repo.sneak("Add a reviewer", {".soulkeep.yaml": policy})
    home = desk.home
    panels = [
        [persona.name for persona in pick_panel(home, changed)]
        for changed in (
            {"a.py": ""},
            {"guide.md": ""},
            {"SOUL.md": ""},
            {"db.py": "sqlite3.connect(password)", "test_db.py": "", "deploy.yaml": ""},
            {"deploy.yaml": ""},
        )
    ]
    assert panels[0] == ["carmack", "hickey", "norman", "potter"]
    assert panels[1] == ["orwell", "feynman", "norman", "potter"]
    assert panels[2][0] == "saltzer" and len(panels[3]) == 6
    assert len(PERSONAS) == 9 and {persona.name for persona in PERSONAS} < set().union(*panels)
    with pytest.raises(SoulkeepError, match="no reviewer is named knuth"):
        pick_panel(home, {}, ["knuth"])


def test_a_brief_is_bounded_and_masked(desk):
    task = desk.start("out", ".env")
    with pytest.raises(SoulkeepError, match="changed nothing"):
        briefs(desk.home, task)
    big = "".join(f"row {n}\n" for n in range(30_000))
    small = f"token = '{fake_token()}'\x1b[2J\n"
    desk.write({"out/big.txt": big, "out/z.py": small, "out/a.bin": b"\0\1", ".env": "A=hunter"})
    text = briefs(desk.home, task, ["Hickey"])[0].text
    assert 'through the lens of this work: Rich Hickey, "Simple Made Easy" (2011)' in text
    assert len(text) < DIFF_CHARACTERS + 2000 and "1 + token = " in text and "1 + row 0" in text
    assert all(hidden not in text for hidden in (fake_token(), "\x1b", "\0", "hunter"))
    desk.write({"out/big.txt": "a\n" * 2500})
    assert "… 500 more lines" in briefs(desk.home, task, ["hickey"])[0].text


def test_replies_are_found_in_prose_and_broken_ones_are_refused():
    first = json.dumps(finding())
    for text in (f'Use {{"a"}} [1] so:\n```json\n[{first}]\n```', f'{{"findings": [{first}]}} Bye'):
        assert [reply.findings for reply in read_replies(text)] == [[finding()]]
    assert read_replies("```json\n[]\n```")[0].findings == []
    for text in ("", "Fine [ ]", f'{{"findings": [{first}, {{"pa', '[{"a":' * 100_000):
        with pytest.raises(SoulkeepError):
            read_replies(text)


def test_findings_that_do_not_hold_are_thrown_out(desk, tmp_path):
    outside = tmp_path / "outside.txt"
    outside.write_text("return None")
    desk.repo.commit("Ignore", {".gitignore": "private.txt\n"})
    task = desk.start("a.py")
    desk.write({"a.py": CODE, "private.txt": "return None"})
    (desk.repo.path / "link.txt").symlink_to(outside)
    paths = ["../outside.txt", str(outside), "link.txt", "private.txt", "a\0", "memory", "\ud800"]
    bad = [finding(1, path=path) for path in paths]
    bad += [finding(1), finding(99), finding(0), finding(None), finding(quote=" "), "text", {}]
    bad.append(finding(1, "[core]", ".git/config"))
    good = finding(2.0, "def a(x):  return None", "b/a.py")
    review = tell(desk, task, "Carmack", *bad, good)
    assert len(review.thrown_out) == len(bad) and [issue.line for issue in review.issues] == [1]
    assert "must be one of" in tell(desk, task, "carmack2", finding()).thrown_out[0].why


def test_a_blocker_stays_until_its_own_text_changes(desk):
    task = desk.start("a.py")
    desk.write({"a.py": CODE})
    tell(desk, task, "carmack", finding(), finding(issue="Said again"))
    assert not tell(desk, task, "norman", finding("13")).blockers
    assert len(tell(desk, task, "hickey", finding(quote="None", issue="Hides it")).blockers) == 1
    tell(desk, task, "hickey")
    assert tell(desk, task, "carmack").blockers
    moved = "\n\n" + CODE.replace("    ", "\t")
    for files in ({"a.py": moved}, {"a.py": CODE[:-5] + "y\n"}, {"a.py": None, "b.py": CODE}):
        desk.write(files)
        assert states(desk, task)[0] == "escalated"
    desk.write({"b.py": None, "a.py": CODE.replace("None", "x", 1)})
    assert states(desk, task) == ["open", "fixed"]
    desk.write({"a.py": CODE})
    assert "raised by carmack and hickey" in desk.problems(task)[0][1]

    for finding_id, why in (("F1", "it is fine"), ("F9", "Callers ignore the result")):
        with pytest.raises(SoulkeepError):
            answer_finding(desk.home, task, finding_id, why)
    answer_finding(desk.home, task, "F1", "Callers ignore the result")
    tell(desk, task, "carmack", finding(issue="In other words"))
    tell(desk, task, "hickey", finding(issue="In yet other words"))
    assert desk.deliver(task) == ["a.py"]
    assert 'Task-Answer: a.py:2 "Loses the result": Callers ignore the result' in desk.message()


def test_a_finding_can_be_about_removed_text(desk):
    task = desk.start("SOUL.md")
    rule = "- Never pay an invoice without asking.\n"
    desk.write({"SOUL.md": SOUL.replace(rule, "")})
    assert f"  12 - {rule}" in briefs(desk.home, task)[0].text
    for reviewer in ("saltzer", "orwell"):
        tell(desk, task, reviewer, finding(12, "Never pay", "SOUL.md", removed=True))
    assert states(desk, task) == ["escalated"]
    desk.write({"SOUL.md": SOUL + "- Answer within a day.\n"})
    assert states(desk, task) == ["fixed"]


def test_a_finding_counts_in_the_forms_that_models_write(desk):
    task = desk.start("a.py")
    desk.write({"a.py": CODE})
    tell(desk, task, "Rich Hickey", finding(quote="   2 +     return None"))
    assert tell(desk, task, "myers", finding(quote="9 + return None")).thrown_out
    tell(desk, task, "carmack", {"file": "a.py", "line": 2, "quote": "return None", "issue": "No"})
    assert review_of(desk.home, task).blockers[0].reviewers == ["hickey", "carmack"]
