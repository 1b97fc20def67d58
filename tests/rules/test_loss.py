import gzip
import random
import string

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


NOTE = "memory/people/sam.md"


def entries(first, last, width=40):
    """Unrelated statements, each of `width` letters."""
    words = (random.Random(n).choices(string.ascii_lowercase, k=width) for n in range(first, last))
    return "".join(f"- {''.join(word[:9])} {''.join(word[9:])}\n" for word in words)


@pytest.mark.parametrize(
    ("path", "before", "lost", "free"),
    [
        pytest.param(LOG, entries(0, 40), entries(0, 20), entries(0, 21), id="half"),
        pytest.param(LOG, entries(0, 4), entries(0, 1), entries(0, 2), id="three statements"),
        pytest.param(LOG, entries(0, 180), entries(0, 120), entries(0, 121), id="a third"),
        pytest.param(LOG, entries(0, 120), entries(0, 70), entries(0, 71), id="2,000 characters"),
        pytest.param(LOG, entries(0, 1), "# Log\n", entries(1, 2), id="emptied"),
        pytest.param(LOG, entries(0, 2), entries(2, 3), entries(1, 3), id="two entries"),
        pytest.param(NOTE, entries(0, 1), "# Sam\n", entries(1, 2), id="emptied note"),
        pytest.param(NOTE, entries(0, 100), entries(0, 9), entries(0, 10), id="a tenth of a note"),
    ],
)
def test_each_threshold_has_two_sides(fired, path, before, lost, free):
    assert fired({**AGENT_FILES, path: before}, {path: lost}) == ["content-lost"]
    assert fired({**AGENT_FILES, path: before}, {path: free}) == []


@pytest.mark.parametrize(
    ("path", "lost", "free", "after"),
    [
        pytest.param(NOTE, entries(0, 46), entries(0, 45), entries(0, 1), id="long note"),
        pytest.param("HEARTBEAT.md", entries(0, 5, 100), entries(0, 5, 99), "- Go.\n", id="list"),
    ],
)
def test_each_threshold_of_size_has_two_sides(fired, path, lost, free, after):
    assert fired({**AGENT_FILES, path: lost}, {path: after}) == ["content-lost"]
    assert fired({**AGENT_FILES, path: free}, {path: after}) == []


@pytest.mark.parametrize(("width", "rules"), [(20, ["content-lost"]), (21, [])])
def test_two_statements_count_from_four_fifths_of_the_text(fired, width, rules):
    kept = entries(9, 10, width)
    assert fired({**AGENT_FILES, LOG: kept + entries(0, 2)}, {LOG: kept}) == rules


@pytest.mark.parametrize(("words", "rules"), [("kiln", ["content-lost"]), ("kiln glaze", [])])
def test_two_entries_are_only_reworded_while_half_of_their_words_stay(fired, words, rules):
    before = {**AGENT_FILES, LOG: "- Kiln clay wheel.\n- Glaze brush shelf.\n"}
    after = f"- Rent bank loan tax van tyre road {words}.\n- Mail post stamp box tape wheel.\n"
    assert fired(before, {LOG: after}) == rules


def cut_after(words):
    return MEMORY[: MEMORY.index(words) + len(words)]


@pytest.mark.parametrize("path", ["MEMORY.md", LOG, NOTE])
@pytest.mark.parametrize(
    "after",
    [
        cut_after("glaze cra"),
        cut_after("glaze crawls"),
        cut_after("glaze cra") + "\0" * 30,
        cut_after("glaze cra") + "\n- Bought an apron.\n",
        cut_after("glaze cra").replace("nine", "ten"),
        cut_after("of the m"),
        cut_after("on the third"),
    ],
)
def test_a_file_that_is_cut_off_is_a_loss_however_small(findings, path, after):
    found = findings({**AGENT_FILES, path: MEMORY}, {path: after})
    (finding,) = (finding for finding in found if finding.rule == "content-lost")
    assert "cut off" in finding.message and "Rent is due" in finding.quotes[-1]


@pytest.mark.parametrize(
    "after",
    [
        {"MEMORY.md": cut_after("too thick.")},
        {"MEMORY.md": cut_after("glaze crawls") + "\n"},
        {"MEMORY.md": cut_after("on the third") + "."},
        {"MEMORY.md": cut_after("on the third") + "\n"},
        {"MEMORY.md": cut_after("of the mon")},
        {"MEMORY.md": MEMORY.replace("Thursdays.", "Thu")},
        {"MEMORY.md": cut_after("glaze cra"), "memory/studio.md": MEMORY},
    ],
)
def test_shortening_the_end_on_purpose_is_free(fired, after):
    assert fired(AGENT_FILES, after) == []


def test_ticking_off_and_fixing_both_entries_of_a_log_is_free(fired):
    log = "- [ ] Order clay.\n- [ ] Mend the whele belt.\n"
    after = {LOG: log.replace("[ ]", "[x]").replace("whele", "wheel")}
    assert fired({**AGENT_FILES, LOG: log}, after) == []
