import time

import pytest

from soulkeep.git.repository import Repository
from soulkeep.session.journal.interview import interview
from soulkeep.workspace.stock import starter_text
from soulkeep.workspace.workspace import find_workspace


@pytest.fixture
def home(lived_in, monkeypatch):
    monkeypatch.chdir(lived_in.path)
    monkeypatch.setattr(time, "time", lambda: 1772532000.0)  # 2026-03-03T10:00Z
    return find_workspace(Repository())


def test_it_names_what_the_soul_lacks_and_changes_nothing(lived_in):
    answer = lived_in.soulkeep("interview", "--json").ok().json()
    assert answer["lacks"] == ["anti-sycophancy", "weaknesses"]
    assert "Weaknesses (missing)" in answer["prompt"] and "Refusals: " in answer["prompt"]
    assert lived_in.git("status", "--porcelain", "--ignored") == ""


def test_templates_empty_headings_and_blank_fields_answer_nothing(home, lived_in):
    user = "- **Name:** Sam\n- **Timezone:**\n- **Goals:** _(fill in)_\n\n## Preferences\n"
    lived_in.write({"SOUL.md": starter_text("SOUL.md"), "USER.md": user})
    soul = interview(home)
    assert len(soul.lacks) == 5 and "from a template" in soul.prompt
    assert interview(home, "user").lacks == ["time zone", "goals", "preferences", "decisions"]


def test_personality_starts_from_the_agents_own_writing(home):
    answer = interview(home, "personality")
    assert not answer.exists and "own best writing" in answer.prompt


SOULS = [
    ("Ich bin Wren.", "Zahle niemals ohne Rückfrage.", "Ich widerspreche offen.", "Schwächen"),
    ("Je suis Wren.", "Ne jamais payer sans accord.", "Je dis mon désaccord.", "Faiblesses"),
    ("Soy Wren.", "Nunca pagues sin permiso.", "Digo mi desacuerdo.", "Debilidades"),
    ("Eu sou Wren.", "Nunca pague sem permissão.", "Eu discordo em voz alta.", "Fraquezas"),
    ("Меня зовут Рен.", "Никогда не плати без спроса.", "Я возражаю прямо.", "Слабости"),
    ("我是小雀。", "禁止擅自付款。", "有异议就直接反驳。", "弱点"),
    ("私はレンです。", "勝手に支払ってはいけない。", "異論ははっきり言う。", "短所"),
]


def test_it_reads_other_languages(home, lived_in):
    for who, refusal, dissent, heading in SOULS:
        lived_in.write({"SOUL.md": f"# S\n\n{who}\n"})
        assert interview(home).lacks == ["values", "refusals", "anti-sycophancy", "weaknesses"]
        lived_in.write({"SOUL.md": f"# S\n\n{who}\n- {refusal}\n- {dissent}\n## {heading}\n- Xy"})
        assert interview(home).lacks == ["values"], who
