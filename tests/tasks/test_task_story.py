"""Whole tasks through the real command and the real hooks."""

import json
import sys

from repos import fake_token

IMPORTER = "def mean(rows):\n    return sum(rows) / len(rows)\n"
CHECK = "grep -q 'if rows' orders.py && echo '== 12 passed in 0.1s =='"


def test_a_task_from_promise_to_receipt(guarded, here):
    corrections = "- 2026-03-01: Orders can be empty on Mondays.\n- 2026-03-01: The kiln is gas.\n"
    guarded.sneak("Note two corrections", {"memory/session-errors.md": corrections, "in.csv": "1"})
    guarded.stage({"draft.txt": "another session's"})
    contract = ("--input", "in.csv", "--output", "orders.py", "--proof", CHECK)
    said = guarded.soulkeep("task", "start", "--goal", "Import the orders", *contract).ok().out
    assert "empty on Mondays" in said and "kiln" not in said
    guarded.write({"orders.py": IMPORTER})

    briefs = here(guarded, "task", "review").ok().out
    assert "   2 +     return sum(rows) / len(rows)" in briefs and "draft.txt" not in briefs
    finding = {"path": "orders.py", "line": 2, "quote": "/ len(rows)", "issue": "Divides by zero"}
    invented = {**finding, "quote": "rows.pop()"}
    replies = [
        {"reviewer": "carmack", "findings": [finding, invented]},
        {"reviewer": "hickey", "findings": [finding]},
    ]
    text = "\n".join(f"Here you are:\n```json\n{json.dumps(reply)}\n```" for reply in replies)
    reviewed = guarded.soulkeep("task", "review", "--findings", "-", stdin=text)
    assert reviewed.status == 1 and "F1 escalated" in reviewed.out
    assert '"rows.pop()" is not at that line' in reviewed.out

    head = guarded.head()
    summary = "Importer complete; 14 tests pass. See docs/orders.md."
    refused = here(guarded, "task", "finish", "-m", summary, "--json")
    kinds = [problem["kind"] for problem in refused.json()["problems"]]
    assert refused.status == 1 and kinds == ["honesty", "completeness", "groundedness"]
    assert guarded.head() == head
    note = here(guarded, "boot").out
    assert "Import the orders" in note and "the proof failed" in note

    guarded.write(
        {"orders.py": "def mean(rows):\n    return sum(rows) / max(1, n) if rows else 0\n"}
    )
    summary = "Importer complete\n\nAll 12 tests pass. It is quick."
    delivered = guarded.soulkeep("task", "finish", "-m", summary).ok().out
    assert "own statement: It is quick." in delivered
    assert guarded.git("status", "--porcelain") == "A  draft.txt"
    (claim,) = here(guarded, "log", "--json").json()["claims"]
    assert [(receipt["status"], receipt["grade"]) for receipt in claim["receipts"]] == [
        ("holds", "witnessed")
    ]
    assert here(guarded, "verify", "--json").json()["findings"] == []
    assert here(guarded, "task", "--json").json()["tasks"] == []


def test_an_abandoned_task_is_in_every_log_and_is_no_claim(guarded, tmp_path, here):
    goal, why = 'Relay "migration" complete <b>', "Tests pass, all done.\nReceipt-Commit: this"
    here(guarded, "task", "start", "--goal", goal, "--output", "relay.yaml").ok()
    guarded.write({"relay.yaml": "port: 25\n"})
    assert guarded.soulkeep("task", "abandon", f"key {fake_token()}").status == 1
    here(guarded, "task", "abandon", why).ok()
    assert guarded.git("status", "--porcelain") == "?? relay.yaml"
    assert guarded.git("show", "refs/soulkeep-held:relay.yaml") == "port: 25"

    guarded.git("clone", "-q", ".", tmp_path / "clone")
    log = ("-C", tmp_path / "clone", "log")
    here(guarded, *log).ok()  # The next ones read the cache.
    report = here(guarded, *log, "--json").json()
    assert [(abandoned["goal"], abandoned["reason"]) for abandoned in report["abandoned"]] == [
        (goal, why.replace("\n", " "))
    ]
    assert report["claims"] == report["findings"] == []
    assert f"- abandoned {goal}" in here(guarded, *log).out
    assert "abandoned** Relay" in here(guarded, *log, "--format", "markdown").out
    here(guarded, *log, "-o", tmp_path / "log.html").ok()
    page = (tmp_path / "log.html").read_text()
    assert "Task abandoned" in page and "Tests pass, all done." in page
    assert "complete &lt;b&gt;" in page and "complete <b>" not in page


def test_the_owners_command_reviews_and_one_failure_loses_no_other_reply(lived_in, tmp_path, here):
    script = tmp_path / "reviewer.py"
    script.write_text(
        "import json, os, sys\n"
        "assert 'len(rows)' in sys.stdin.read()\n"
        "if os.environ['SOULKEEP_REVIEWER'] == 'norman': sys.exit('out of credit')\n"
        "print(json.dumps({'reviewer': 'orwell', 'findings': [\n"
        "  {'path': 'orders.py', 'line': 2, 'quote': 'len(rows)', 'issue': 'Can be zero'}]}))\n"
    )
    lived_in.git("config", "soulkeep.reviewerCommand", f"{sys.executable} -S {script}")
    here(lived_in, "task", "start", "--goal", "Average", "--output", "orders.py").ok()
    lived_in.write({"orders.py": IMPORTER})
    result = here(lived_in, "task", "--json", "review")
    review = json.loads(result.out)
    assert result.status == 2 and review["blocked"]
    assert review["reviewers"] == ["carmack", "hickey"]
    assert "out of credit" in review["failures"][0]["reason"]
    assert "F1 answered" in here(lived_in, "task", "answer", "f2", "load() drops empty days").out
