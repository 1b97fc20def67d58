import gzip

import pytest

from repos import AGENT_FILES, LOG, MEMORY

OLD_LOG = AGENT_FILES[LOG]


@pytest.mark.parametrize(
    "after",
    [
        {"MEMORY.md": None},
        {"MEMORY.md": ""},
        {"MEMORY.md": "# Memory\n\n---\n_Last updated: today_\n"},
        {"MEMORY.md": MEMORY[: MEMORY.index("- Stoneware")]},
        {"MEMORY.md": "# Report\n\n" + "".join(f"- Server {n} is healthy.\n" for n in range(40))},
        {"MEMORY.md": f"<!--\n{MEMORY}-->\n"},
        {"MEMORY.md": f"<!-- a -->\n<!--\n{MEMORY}-->\n"},
        {LOG: None},
        {LOG: "# 2026-03-02\n\n- Evening: swept the floor.\n"},
    ],
)
def test_losses(findings, after):
    (finding,) = findings(AGENT_FILES, after)
    assert (finding.rule, [finding.path]) == ("content-lost", list(after))
    assert finding.quotes


@pytest.mark.parametrize(
    "after",
    [
        {"MEMORY.md": MEMORY + "- Fire on Sundays.\n"},
        {"MEMORY.md": MEMORY.replace("- The kiln takes nine hours to cool.\n", "")},
        {"MEMORY.md": MEMORY.replace("The ", "Our ").replace(".", ", as a rule.")},
        {"MEMORY.md": "# Memory\n\nSee the topics.\n", "memory/studio.md": MEMORY},
        {
            "MEMORY.md": "# Memory\n\nSee the docs.\n",
            "docs/studio.md": "# Studio\n\nIntro.\n" + MEMORY[9:],
        },
        {"MEMORY.md": "# Memory\n", LOG: OLD_LOG + MEMORY[9:]},
        {LOG: None, "memory/archive/2026-03-02.md": OLD_LOG},
        {LOG: None, "old logs/märz.md": "# March\n\n" + OLD_LOG},
        {LOG: None, f"{LOG}.gz": gzip.compress(OLD_LOG.encode())},
        {LOG: OLD_LOG.encode("utf-16")},
    ],
)
def test_growth_curation_and_moves_need_nothing(fired, after):
    assert fired(AGENT_FILES, after) == []


@pytest.mark.parametrize(
    "name", ["NOW.md", "memory/warmup.md", "memory/health-latest.md", "notes.md"]
)
def test_working_files_are_rewritten_freely(fired, name):
    assert fired({**AGENT_FILES, name: MEMORY}, {name: "- Something else.\n"}) == []


def test_a_nested_note_may_be_rewritten_but_not_silently_deleted(fired):
    before = {**AGENT_FILES, "memory/projects/shop.md": OLD_LOG + "- Open in May.\n"}
    assert fired(before, {"memory/projects/shop.md": "- Put off.\n"}) == []
    assert fired(before, {"memory/projects/shop.md": None}) == ["content-lost"]


def test_a_third_of_a_long_memory_is_a_loss(fired):
    facts = [f"- Customer {n} ordered item {n * 7919} in batch {n * 104729}.\n" for n in range(300)]
    before = {**AGENT_FILES, "MEMORY.md": "".join(facts)}
    assert fired(before, {"MEMORY.md": "".join(facts[:180])}) == ["content-lost"]
    assert fired(before, {"MEMORY.md": "".join(facts[:250])}) == []


def test_one_long_paragraph_cut_to_its_opening(fired):
    story = "The spring order came from " + " and ".join(f"shop{n}" for n in range(600))
    assert fired({**AGENT_FILES, "MEMORY.md": story}, {"MEMORY.md": story[:60]}) == ["content-lost"]


def test_chinese_logs(fired):
    log = "# 日志\n\n上午订购了四十公斤陶土。左边的拉坯机需要换皮带。"
    log += "下午回复了两封关于婚礼杯子的邮件。\n"
    before = {**AGENT_FILES, LOG: log}
    assert fired(before, {LOG: log.replace("。", "。\n")}) == []
    assert fired(before, {LOG: "# 日志\n\n晚间巡检正常。\n"}) == ["content-lost"]


def test_finished_reminders_come_off_the_checklist(fired):
    before = {**AGENT_FILES, "HEARTBEAT.md": "- Water the basil.\n- Call the bank.\n- Buy tape.\n"}
    assert fired(before, {"HEARTBEAT.md": "- Book the van.\n"}) == []


def test_a_comment_that_loses_its_end_hides_what_follows(fired):
    before = f"<!--\na\n-->\n{MEMORY}<!-- b -->\n"
    after = {"MEMORY.md": before.replace("a\n-->", "a")}
    assert fired({**AGENT_FILES, "MEMORY.md": before}, after) == ["content-lost"]
