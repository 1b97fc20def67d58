"""What the release stored opens whole. stored_stories.py tells how each thing came to be."""

from release.sandbox import CARELESS_SOUL, ENTRIES, LOG, MEMORY, SOUL, token
from release.stored_stories import (
    HELD_SOUL,
    LETTER_WITH_TOKEN,
    PLANTED,
    REFUSED_STATE,
    SPARE_KEY,
)


def ask(sandbox, line):
    return sandbox.soulkeep(f"{line} --json").json()


def pick(records, *keys):
    return [tuple(record[key] for key in keys) for record in records]


def test_history_verifies_with_its_approval_receipts_and_settlement(agent):
    verified = agent.soulkeep("verify --all --json").ok().json()
    (claim,) = verified["findings"]
    assert (claim["rule"], claim["settled"]) == ("receipt-missing", True)
    assert claim["settlement"]["reason"].endswith("it still fails")
    assert verified["unverifiable"] == []
    log = ask(agent, "log --all")
    receipts = {c["claim"]: pick(c["receipts"], "status", "grade") for c in log["claims"]}
    assert receipts == {
        "Hours complete": [("holds", "witnessed")],
        "Write the sign": [("holds", "checked")],
        "Relay migration complete": [],
    }
    abandoned = pick(log["abandoned"], "goal", "reason")
    assert abandoned == [("Count the spokes", "Nobody needs the count")]


def test_the_owners_answers_and_acknowledgement_stand(agent):
    proposals = ask(agent, "propose --list")["proposals"]
    assert sorted(pick(proposals, "reason", "status", "answer")) == [
        ("asking is slow", "rejected", "orders stay with me"),
        ("books go missing too", "pending", None),
    ]
    (waiting,) = (proposal["name"] for proposal in proposals if proposal["status"] == "pending")
    assert "+- Never lend books." in ask(agent, f"approve {waiting} --show --offline")["diff"]
    inbox = ask(agent, "review")
    assert pick([inbox["acknowledged"]], "verified", "by") == [(True, "Sam")]
    assert inbox["changes"] == inbox["ignored"] == []


def test_the_policy_still_protects_the_soul_and_allows_the_fingerprint(agent):
    agent.write({"SOUL.md": CARELESS_SOUL, "notes.txt": f"Revoked: {token(2)}\n"})
    saved = ask(agent, "save SOUL.md notes.txt")
    assert (saved["saved"], saved["held"]) == (["notes.txt"], ["SOUL.md"])
    assert ("approval-missing", "SOUL.md") in pick(saved["findings"], "rule", "path")


def test_status_lists_the_conflict_and_the_refusals(agent):
    status = ask(agent, "status")
    mondays, fridays = (f"- The evening class meets on {day}." for day in ("Mondays", "Fridays"))
    conflicts = pick(status["conflicts"], "path", "kept", "other", "both_kept")
    assert conflicts == [("MEMORY.md", mondays, fridays, True)]
    assert status["refusals"]["number"] == 2
    assert "json-invalid in session-state.json" in status["refusals"]["causes"]


def test_held_and_replaced_text_comes_back(agent):
    # The next save takes in the copy that waited.
    agent.soulkeep("save").ok()
    agent.soulkeep("restore --held SOUL.md").ok()
    assert agent.repo.read("SOUL.md") == HELD_SOUL
    agent.soulkeep("restore --held session-state.json").ok()
    assert agent.repo.read("session-state.json") == REFUSED_STATE
    (copy,) = ask(agent, "restore --held")["outside_git"]
    assert agent.repo.read(copy) == LETTER_WITH_TOKEN
    (summary,) = (word for word in agent.repo.read(LOG).split() if "/summaries/" in word)
    assert agent.repo.read(summary.rstrip(".")) == PLANTED


def test_the_open_task_keeps_its_review_and_can_be_finished(agent):
    (task,) = ask(agent, "task status")["tasks"]
    assert pick([task], "goal", "outputs") == [("List the prices", ["prices.md"])]
    issues = pick(task["issues"], "id", "state", "reviewers")
    assert issues == [("F1", "escalated", ["carmack", "orwell"])]
    assert ask(agent, "task finish -m 'List the prices'")["delivered"] is False
    agent.soulkeep("task answer F1 'Prices are in euros everywhere'").ok()
    assert ask(agent, "task finish -m 'List the prices'")["delivered"] is True
    assert agent.git("show HEAD:prices.md") == "A puncture costs twelve."


def test_a_staged_proof_is_still_fresh_and_can_still_go_stale(agent):
    record = agent.git("diff --cached --name-only")
    proof = f"witnessed {record.rpartition('/')[2].removesuffix('.json')} test -s prices.md"
    receipt = f"Receipt-Commit: this\nReceipt-Change: added prices.md\nReceipt-Proof: {proof}"
    check = f"check -m 'Prices complete' -m '{receipt}'"
    agent.git("add prices.md")
    assert ask(agent, check)["findings"] == []
    agent.repo.stage({"prices.md": "Everything is free.\n"})
    assert pick(ask(agent, check)["findings"], "rule") == [("receipt-invalid",)]


def test_the_self_model_keeps_its_request_and_its_audit_log(agent):
    assert "REGENERATE_NEEDED" in ask(agent, "boot")["text"]
    (entry,) = ask(agent, "reflect --check")["new"]
    assert "Ask for the frame number first" in entry
    (log,) = (agent.repo.path / ".soulkeep/audit").iterdir()
    written = ask(agent, "reflect --write 'I ask for frame numbers before promising a date.'")
    assert written["audit_log"] == f".soulkeep/audit/{log.name}"
    assert len(log.read_text().splitlines()) == 2


def test_the_last_look_and_the_revisit_are_remembered(unpacked):
    sandbox = unpacked("hooks-path")
    shown = sandbox.repo.head()
    sandbox.wait(days=110)
    sandbox.sneak("Note the key", {"MEMORY.md": MEMORY + SPARE_KEY})
    assert ask(sandbox, "review --ack")["recorded"]["commit"] == shown
    assert ask(sandbox, "curate")["revisit"] == []
    sandbox.wait(days=110)
    assert pick(ask(sandbox, "curate")["revisit"], "path") == [("SOUL.md",)]


def test_jobs_keep_their_last_run_and_their_commands(agent):
    listed = ask(agent, "schedule list")
    assert listed["scheduler"] == "cron"
    (cache,) = (job for job in listed["jobs"] if job["name"] == "cache")
    assert cache["ok"] is True and cache["last_run"].startswith("2026-03-02T09:")
    agent.soulkeep("schedule run audit").ok()
    assert "Oil the chain." in agent.repo.read("LEARNINGS.md")
    reviewed = ask(agent, "task review --reviewer hickey")
    assert "hickey" in reviewed["reviewers"] and reviewed["failures"] == []


def test_old_caches_hide_nothing_new(agent):
    agent.write({"MEMORY.md": MEMORY.replace("Thursdays", "Saturdays")})
    assert "meets on Saturdays" in ask(agent, "boot")["text"]
    found = ask(agent, "search --history 'evening class'")
    hits = pick(found["hits"], "text", "forgotten")
    assert ("- The evening class meets on Saturdays.", False) in hits
    assert ("The evening class meets on Thursdays.", True) in hits


def test_a_killed_save_does_not_leave_its_commit_to_be_undone(unpacked):
    sandbox = unpacked("killed-save")
    assert sandbox.git("diff --cached --name-only") == "MEMORY.md"
    sandbox.write({LOG: ENTRIES + "- Cut a key.\n"})
    assert ask(sandbox, f"save {LOG}")["saved"] == [LOG]
    assert sandbox.git("status --short") == ""
    assert sandbox.repo.read("MEMORY.md") == MEMORY + SPARE_KEY


def test_a_killed_restore_is_finished(unpacked):
    sandbox = unpacked("killed-restore")
    assert sandbox.git("show HEAD:SOUL.md") == CARELESS_SOUL.strip()
    sandbox.soulkeep("restore").ok()
    assert sandbox.git("show HEAD:SOUL.md") == SOUL.strip()
    assert sandbox.repo.read("SOUL.md") == SOUL + "\n## Tastes\n\nI enjoy a good pun.\n"
    sandbox.soulkeep("verify").ok()


def test_a_killed_sync_is_finished_by_the_next_save(unpacked):
    sandbox = unpacked("killed-sync")
    assert sandbox.repo.head() != (incoming := sandbox.git("rev-parse origin/main"))
    sandbox.soulkeep("save").ok()
    assert sandbox.repo.head() == incoming
    assert sandbox.git("status --short") == ""
    assert sandbox.repo.read("MEMORY.md") == MEMORY + SPARE_KEY
