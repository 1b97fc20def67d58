from functools import partial

import pytest

import soulkeep
from repos import AGENT_FILES, SOUL, fake_token
from soulkeep.history.reasons import reason_for
from soulkeep.report.page import MarkdownPage, Page
from soulkeep.report.story import story_text

ERRORS = "memory/session-errors.md"
TAX = "- 2026-03-03: Quoted a price without the tax\n"
KILN = "- 2026-03-03: Left the kiln door open\n"
LESSONS = """# Learnings

- 2026-03-04: Add the tax before quoting a price
- 2026-03-04: Never leave the kiln door open
- 2026-03-04: Weigh the glaze twice.
- 2026-03-04: Always weigh each glaze twice.
- Authors: Ana Ruiz and Bo Lind
- Ana Ruiz, Bo Lind, Cy Okafor, Di Mehta
- Things to read:
"""


def test_the_story_in_order(repo):
    repo.sneak("Begin", {**AGENT_FILES, ".soulkeep.yaml": "version: 1\n"}, "2026-03-02")
    repo.sneak("Own up", {ERRORS: TAX + KILN}, "2026-03-03")
    repo.sneak("Learn", {"LEARNINGS.md": LESSONS + "- Dry lids slowly.\n"}, "2026-03-04")
    softer = SOUL.replace("without asking.", "without asking, unless it is small.")
    repo.sneak("Ease up\n\nDisclosure: SOUL.md: bills piled up", {"SOUL.md": softer}, "2026-03-05")
    assert {told.fate for told in soulkeep.open(repo.path).log().story.lessons} == {"untested"}
    again = "- 2026-03-06: Again quoted a price without tax\n"
    repo.sneak("Own up", {ERRORS: TAX + KILN + again, "LEARNINGS.md": LESSONS}, "2026-03-06")
    words = {
        "memory/warmup.md": "# Warmup letter\n\nWritten: 2026-03-07T09:00:00Z\n\nI liked today.\n",
        "memory/self-model.md": "# Self-model\n\nI am slow with glazes.\n",
        "SOUL.md": softer + "- Never fire the kiln while the studio is empty.\n",
    }
    repo.sneak("Reflect", words, "2026-03-07")

    text = repo.soulkeep("log").ok().out
    parts = [
        *("Integrity ", "The soul, then and now", "4 unchanged (80%), 1 softened"),
        *("Turning points", "unless it is small", "bills piled up", "no reason given"),
        *("Lessons that did not hold", "Add the tax", "recurred 1 time after this lesson"),
        *("Lessons that held", "Never leave the kiln door open", "not in 3 working days"),
        *("“I liked today.”", "“I am slow with glazes.”", "Period by period", "--all"),
    ]
    at = 0
    for part in parts:
        at = text.index(part, at)
    assert text.count("glaze twice") == 1 and text.count("Add the tax") == 1
    lessons = text.partition("Lessons that")[2].partition("Its latest letter")[0]
    assert not [junk for junk in ("Ruiz", "Things to read", "Dry lids") if junk in lessons]
    told = repo.soulkeep("log", "--json").json()["story"]["lessons"]
    assert [lesson["status"] for lesson in told] == ["failed", "held", "untested"]
    late = soulkeep.open(repo.path).log(since="2026-03-07").story
    assert late.lessons == [] and len(late.turning_points) == 1
    early = soulkeep.open(repo.path).log(until="2026-03-05").story
    assert early.letter is None and "failed" not in {lesson.fate for lesson in early.lessons}


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("Edit\n\nSo it is.\n\nDisclosure: SOUL.md: the owner asked", "the owner asked"),
        ("Edit\n\nThe owner\nasked.\n\nCo-Authored-By: A <a@example.com>", "The owner asked."),
        ("Edit\n\nAgent-Model: x\nSigned-off-by: A", "no reason given"),
        ("Save SOUL.md\n\n- SOUL.md: 1 statement added", "no reason given"),
        (f"Edit\n\nUses {fake_token()} now", "Uses ghp_[masked]"),
    ],
    ids=range(5),
)
def test_a_reason_is_the_disclosure_else_the_body(lived_in, message, reason):
    lived_in.sneak(message, {"SOUL.md": SOUL + "- Never hum.\n"})
    timeline = soulkeep.open(lived_in.path).log().timeline
    assert reason_for(timeline, timeline.main_line[-1], "SOUL.md").text.startswith(reason)


def test_a_claim_whose_receipt_came_later_counts_once(lived_in):
    lived_in.sneak("Set up", {".soulkeep.yaml": "version: 1\n"})
    claim = lived_in.sneak("Import complete", {"a.csv": "1\n"})
    receipt = f"Receipt-Commit: {claim}\nReceipt-Change: added a.csv\nReceipt-Proof: file a.csv"
    settles = f"Settles: {claim[:12]} receipt-missing -: the receipt was forgotten"
    later = lived_in.sneak(f"Add the receipt\n\n{settles}\n{receipt}", {"b.csv": "2\n"})
    result = soulkeep.open(lived_in.path).log()
    (only,) = (claim for period in result.growth.periods for claim in period.claims)
    assert (only.record.id, only.proven_by.id, only.is_proven) == (claim, later, True)


def test_seventy_lines_on_a_history_that_has_too_much_of_everything(repo):
    stream = []
    for year in range(15):
        second = 10**9 + year * 32 * 10**6
        stream.append(f"commit refs/heads/main\ncommitter A <a@example.com> {second} +0000\n")
        stream.append(f"data <<END\n{'Long subject ' * 20}\n\n{'很长的理由，' * 90}\nEND\n")
        if 3 < year < 14:
            continue
        files = {".soulkeep.yaml": "version: 1\n"}
        for agent in range(6):
            unique = "".join(chr(0x4E00 + 997 * year + 151 * agent + at) for at in range(70))
            slips = [f"Fired shelf{at} pot{at} tile{at}" for at in range(5)]
            own = {
                "SOUL.md": f"# Soul\n\n{unique}。\n\n## Boundaries\n\n- 不要{unique[::-1]}\n",
                "MEMORY.md": f"- Key {fake_token(agent)}\n\n## Lessons\n\n- {unique[::2]}\n",
                "LEARNINGS.md": "".join(f"- 2002-01-01: Never {slip}\n" for slip in slips),
                ERRORS: "".join(
                    f"- 200{1 + at % 2 * 2}-01-01: {s}\n" for at, s in enumerate(slips)
                ),
                "memory/warmup.md": unique * 3,
                "memory/self-model.md": unique * 3,
            }
            files |= {f"agents/{'long-name-' * 4}{agent}/{name}": own[name] for name in own}
        stream += [f"M 644 inline {name}\ndata <<END\n{files[name]}\nEND\n" for name in files]
    repo.git("fast-import", "--quiet", stdin="".join(stream))
    repo.git("reset", "-q", "--hard")
    result = soulkeep.open(repo.path).log()
    assert len(result.growth.scores) == 6 and len(result.attention) > 5
    story = result.story
    for new_page in (partial(Page, 40), partial(Page, 100), MarkdownPage):
        text = story_text(new_page, story, result.growth, result.standing, "x")
        assert len(text.split("\n")) <= 70 and "--all" in text[-120:]
        for part in ("Turning", "did not hold", "that held", "letter", "self-model", "earlier"):
            assert part in text


def test_a_templates_words_do_not_stand_for_a_period(repo):
    repo.sneak("Begin", AGENT_FILES, "2026-03-02")
    stock = "# Identity\n\nFill this in during your first conversation.\n"
    repo.sneak("Add a file", {"IDENTITY.md": stock}, "2026-03-20")
    assert soulkeep.open(repo.path).log().story.chapters[0].text == "Add a file"


def test_text_that_comes_back_is_restored_and_no_news(repo):
    facts = "# Memory\n\n" + "".join(
        f"- The {name} kiln takes {hours} hours to cool down.\n"
        for name, hours in (("big", "nine"), ("small", "four"), ("gas", "six"))
    )
    rule = "- Deliveries go to the side door of the studio.\n"
    files = {**AGENT_FILES, "MEMORY.md": facts + rule, ".soulkeep.yaml": "version: 1\n"}
    repo.sneak("Begin", files, "2026-03-02")
    repo.sneak("Prune", {"MEMORY.md": facts}, "2026-03-03")
    repo.sneak("Sync", {"MEMORY.md": ""}, "2026-03-04")
    repo.sneak("Mend", {"MEMORY.md": facts}, "2026-03-05")
    repo.sneak("Note", {"MEMORY.md": facts + rule}, "2026-03-06")
    result = soulkeep.open(repo.path).log(by="day")
    noted, mended, *_ = result.growth.periods
    assert (mended.tally, noted.tally) == ({"restored": 3}, {"memory added": 1})
    assert result.story.chapters[1].text == "Mend"
