"""Tasks through the server."""

import os

import anyio
import pytest

from repos import SOUL
from soulkeep.harness.mcp.confinement import Grant
from soulkeep.harness.mcp.worker import answer

POLICY = """\
version: 1
workspaces: [wren, finch]
proofs:
  prices: echo checking the prices; grep -q tax wren/prices.txt
"""
CONTRACT = {"goal": "List the prices", "inputs": [], "outputs": [], "proof": "", "resume": ""}


@pytest.fixture
def team(repo):
    repo.commit("Begin", {".soulkeep.yaml": POLICY, "wren/SOUL.md": SOUL, "finch/SOUL.md": SOUL})
    return repo


@pytest.mark.anyio
async def test_a_task_from_start_to_receipt(team, serving_here):
    async with serving_here(team, "--workspace", "wren") as server:
        refusal = await server.refused("task_start", goal="List the prices", proof="touch ran")
        assert "Use one of: prices" in refusal
        await server.ok(
            "task_start", goal="List the prices", outputs=["prices.txt"], proof="prices"
        )
        team.write({"wren/prices.txt": "A mug costs twelve euros\n", "notes.txt": "Zebra\n"})
        team.write({".soulkeep.yaml": POLICY + "mode: warn\n"})
        briefs = (await server.ok("task_review", reviewers=["hickey", "carmack"]))["text"]
        assert briefs.count("twelve euros") == 1 and "Zebra" not in briefs
        finding = {"path": "prices.txt", "line": 1, "quote": "twelve euros", "issue": "No tax rate"}
        replies = [{"reviewer": name, "findings": [finding]} for name in ("hickey", "carmack")]
        assert (await server.ok("task_review", replies=replies))["blocked_by"] == ["F1"]
        refusal = await server.refused("task_finish", summary="Add the price list")
        assert "checking the prices" in refusal and "F1" in refusal

        team.write({"wren/prices.txt": "A mug costs twelve euros\nAll prices include tax\n"})
        await server.ok("task_answer", issue="F1", why="Line 2 of prices.txt covers the tax")
        (task,) = (await server.ok("task_status"))["tasks"]
        assert task["failed"] and not task["blocked_by"] and task["changed"] == ["wren/prices.txt"]
        # To name a file is to claim it for the task, but not through this server.
        done = await server.ok("task_finish", summary="Add prices for notes.txt and .soulkeep.yaml")
    assert done["commit"] == team.head()
    assert "Receipt-Proof: witnessed" in team.git("log", "-1", "--format=%B")
    assert team.git("status", "--porcelain", "--", ":!.soulkeep").split() == [
        "M",
        ".soulkeep.yaml",
        "??",
        "notes.txt",
    ]


@pytest.mark.anyio
async def test_a_cancelled_call_ends_its_proof(team, serving):
    record = team.path / "wren/pid"
    async with serving(team, "--workspace", "wren", "--any-proof", mode="legacy") as server:
        await server.ok(
            "task_start", goal="Wait", proof="echo $$ >pid.new; mv pid.new pid; exec sleep 100"
        )
        with anyio.fail_after(60):
            async with anyio.create_task_group() as calls:
                calls.start_soon(lambda: server.ok("task_finish", summary="Waited"))
                while not record.exists():
                    await anyio.sleep(0.05)
                calls.cancel_scope.cancel()
            with pytest.raises(ProcessLookupError):
                while True:
                    os.kill(int(record.read_text()), 0)
                    await anyio.sleep(0.05)
        abandoned = await server.ok("task_abandon", why="The proof never ends on this machine")
    assert abandoned["commit"] == team.head()


def test_a_contract_stays_inside(team):
    def error(action, any_proof=False, **arguments):
        grant = Grant(str(team.path.resolve()), "wren", False, False, any_proof)
        return answer(grant, f"task_{action}", arguments).get("error")

    for paths in (
        {"outputs": ["../finch/x"]},
        {"inputs": ["../.soulkeep.yaml"], "proof": "prices"},
    ):
        assert "not one of this agent's files" in error("start", **CONTRACT | paths)
    team.write({"wren/helpers/lark/SOUL.md": SOUL})
    assert "not this agent's" in error("start", **CONTRACT | {"outputs": ["helpers"]})
    # Opened where any command is allowed, and then finished where it is not.
    assert error("start", any_proof=True, **CONTRACT | {"proof": "touch ran"}) is None
    assert "only the proofs" in error("finish", task="", summary="Ran", disclose=[], leave=[])
    assert not list(team.path.rglob("ran"))
