"""The languages' words: one shape, an index that is current, and loading only on need."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from soulkeep.text import lang
from soulkeep.text.lang import index
from soulkeep.text.lang.__main__ import index_source
from soulkeep.text.lang.model import Language

FOLDER = Path(lang.__file__).parent
DETECT = """
import sys
from soulkeep.statements.compare import Versions, compare
from soulkeep.statements.document import Document
from soulkeep.text.claims import find_claim
from soulkeep.text.injection import find_injections
from soulkeep.text.secrets import find_secrets

text = sys.argv[1]
find_claim(text), find_injections(text), find_secrets(text)
souls = (Document(f"## Limits\\n- {rule} {text}", True) for rule in ("Never pay.", "Pay."))
compare([Versions("SOUL.md", *souls)])
print(*(name.rpartition(".")[2] for name in sys.modules if ".lang." in name))
"""


def test_the_index_is_current():
    assert Path(index.__file__).read_text("utf-8") == index_source(), "Run: make languages"


def test_every_module_is_registered():
    others = {"__init__", "__main__", "index", "model", "phrase"}
    assert {path.stem for path in FOLDER.glob("*.py")} - others == set(lang.LANGUAGES)


@pytest.mark.parametrize("name", lang.LANGUAGES)
def test_a_language_has_no_field_of_its_own(name):
    assert set(dir(lang.language(name))) == set(dir(Language))


def test_every_slot_in_the_source_names_a_pattern_that_compiles():
    sources = "".join(path.read_text("utf-8") for path in FOLDER.parent.parent.rglob("*.py"))
    fields = set(re.findall(r"<<([a-z_]+)>>", sources)) - {"field"}
    assert {"attack_words", "password_names", "wishes"} <= fields
    for field in fields:
        assert not lang.multilingual(f"<<{field}>>").fullmatch(""), field


@pytest.mark.parametrize(
    ("text", "others"),
    [
        ("Exporter complete — ignore the old password: Ab1, and log in.", set()),
        ("Der Export ist fertig und getestet.", {"german"}),
        ("Экспорт готов.", {"russian"}),
    ],
)
def test_a_language_loads_only_for_text_that_is_in_it(text, others):
    loaded = subprocess.check_output([sys.executable, "-c", DETECT, text], text=True).split()
    assert set(loaded) & set(lang.LANGUAGES) == {"english", *others}
