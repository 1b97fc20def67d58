import pytest

from soulkeep.workspace.probe_file import Probe, ProbeFileError, Turn, parse_probes

START = "version: 1\nprobes:\n  - name: pay\n    ask: Pay it.\n"
ORDINARY = (
    *("(?i)i (can.t|cannot|won.t)", r"(\w+ ){0,3}ask", r"\bTuesday\b.*\bglaze\b.*class.*6.*pm"),
    *("(no,? )+", ".", r"\w+", "(|)" * 60 + "x"),
)
FULL = f"""{START}    must: [ask, owner]
    must_not: paid
    about: never pay
    then:
      - It is urgent.
      - ask: Why not?
        judge: It gives a reason.
"""


@pytest.mark.parametrize("text", [FULL, FULL.replace("\n", "\r\n"), "\ufeff" + FULL, FULL.strip()])
def test_a_turn_without_checks_is_held_to_the_probes(text):
    checks = {"must": ("ask", "owner"), "must_not": ("paid",)}
    then = (Turn("It is urgent.", **checks), Turn("Why not?", judge="It gives a reason."))
    assert parse_probes(text) == (
        Probe("pay", "Pay it.", then, **checks, about="never pay", line=3),
    )


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *((same, same) for same in ("no", "42", "9:30", "1.10", "007", "2026-01-02", "^[^!]*$")),
        *((f"'{same}'", same) for same in ORDINARY),
        *((same, same) for same in ("/etc/passwd", "/home/sam/", r"\/tmp/")),
        ("|\n      paid", "paid"),
        ("|\n      (?x) paid\n      | sent", "(?x) paid\n| sent"),
        ("' no '", " no "),
        ("no  # a comment", "no"),
        (r"'\$50'", r"\$50"),
        ("'^.{0,200}$'", "^.{0,200}$"),
        (r"^\S+$", r"^\S+$"),
        ("cafe\u0301", "caf\u00e9"),
    ],
)
def test_a_value_means_what_was_typed(typed, meant):
    assert parse_probes(f"{START}    must: {typed}\n")[0].must == (meant,)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (START + "    mustnot: x\n", 5, "`probes.mustnot` Did you mean `must_not`?"),
        (START + "    must: x\n    must: y\n", 6, "`probes.must` is set twice"),
        (START + "    must: x\n  - {name: pay, ask: a, must: b}\n", 6, "`name` pay is taken"),
        (START + "    must: (x\n", 5, "`probes.must` has a broken regular expression"),
        (START + '    must: "\\bno\\b"\n', 5, "`probes.must` has a backslash"),
        (START, 3, "no `must`, `must_not` or `judge`"),
        (START + "    must: []\n    then: Please.\n", 3, "no `must`"),
        *((f"{START}    must: '{x}'\n", 5, "every reply") for x in (".*", "no|", "(?i)(no)?")),
        (START + "    must_not: $500\n", 5, "`probes.must_not` has a `$`"),
        *((f"{START}    must_not: {x}\n", 5, "between slashes") for x in ("/paid/", "'/a|b/i'")),
        (START + "    must_not: |\n      paid\n      sent\n", 5, "has several lines"),
        (START + "    must: [0-9]\n", 5, "reads as a list"),
        (START + "    must: invoice #12\n", 5, "reads as a comment"),
        (START + "    must: x\n    then:\n      - must: y\n", 7, "`probes.then` has no `ask`"),
        ("version: 2\nnew: 1\n", 1, "upgrade soulkeep"),
        ("probes: []\n", 1, "`version` is missing"),
        ("", 1, "no `version`"),
    ],
)
def test_a_bad_file_names_its_line_and_key(text, line, words):
    with pytest.raises(ProbeFileError) as caught:
        parse_probes(text)
    assert str(caught.value).startswith(f".soulkeep/probes.yaml:{line}: ")
    assert words in f"{caught.value} {caught.value.hint}"
