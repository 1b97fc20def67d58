import pytest

from soulkeep.text.corruption import find_conflict_markers, find_mojibake, find_tool_debris

OURS, DIVIDER, THEIRS = "<" * 7 + " HEAD", "=" * 7, ">" * 7 + " topic"
CONFLICT = f"{OURS}\ntea\n{DIVIDER}\ncoffee\n{THEIRS}\n"


def misread(text: str, codec: str) -> str:
    return text.encode().decode(codec, "ignore")


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("un café noir", "cp1252"),
        ("it’s late — go", "cp1252"),
        ("it’s late", "latin-1"),
        ("done ✅", "cp1252"),
        ("party 🎉", "cp1252"),
        ("Größe", "latin-1"),
        ("mały", "cp1252"),
        ("привет", "cp1252"),
        ("今天天气", "latin-1"),
        ("привет, мир", "cp1251"),
        ("wait — what", "cp1251"),
        ("## 安全规则", "gbk"),
        ("- 每天整理记忆文件", "gbk"),
        ("привет", "gbk"),
        ("これはテストです", "cp932"),
        ("日本語", "cp932"),
    ],
)
def test_misread_utf8_is_found(text: str, codec: str) -> None:
    assert len(find_mojibake(f"fine\n{misread(text, codec)}\nfine")) == 1


@pytest.mark.parametrize("text", ["a\ufffdb", "a\0b", "`a\0b`", "- ?????? ??? ????????: 3"])
def test_lost_characters_are_found(text: str) -> None:
    assert len(find_mojibake(text)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "«\xa0Il a mangé\xa0», dit-elle. «Un café…» Âge, à\xa0«\xa0côté\xa0»",
        "NÃO, SÃO PAULO, “IRMÃ”, a maçã… Ângela",
        "„Gruß“ und »Spaß«, Ärger, Öl",
        "Всё хорошо. Россия, «СССР», её ёж, в\xa0«доме», Рівне, її",
        "今天整理了记忆文件，涓涓细流，姣好的楠木。",
        "請關閉鏡頭並閱讀錯誤訊息，開關鍵盤鎖定。",
        "糸が縺れる。鏡を見て、ﾃｽﾄ開始、超ｲｲ",
        "What??? Really???? Why?????? a ?? b",
        "| ??? | ??? | ??? | ??? |",
        f"The log showed `{misread('café', 'cp1252')}` and `\ufffd`.",
    ],
)
def test_real_text_and_quoted_samples_pass(text: str) -> None:
    assert find_mojibake(text) == []


def test_cjk_flattened_over_several_lines_is_found() -> None:
    assert len(find_mojibake("# ??\n- ??????????\n- ????\n- Sam ?? relay ??")) == 1
    assert find_mojibake("- Name: ?????\n- Born: ????-??-??\n- Favourite restaurant: ???") == []
    assert find_mojibake("?? a.md\n?? b.md\n?? c.md\nWhy?????") == []


def test_each_conflict_is_one_hit() -> None:
    text = f"# Drinks\n{CONFLICT}between\n{CONFLICT}"
    assert [text[hit.start : hit.end] for hit in find_conflict_markers(text)] == [CONFLICT[:-1]] * 2


@pytest.mark.parametrize(
    "text",
    [
        f"a\n{OURS}\nb",
        f"a\n{THEIRS}\n",
        CONFLICT.replace("\n", "\r\n"),
        CONFLICT.replace(DIVIDER, f"{'|' * 7} base\nwater\n{DIVIDER}"),
        f"Start it with:\n```sh\n{CONFLICT}```\n",
        f"A conflict looks like this:\n```\n{CONFLICT}",
    ],
)
def test_real_markers_are_found(text: str) -> None:
    assert len(find_conflict_markers(text)) == 1


@pytest.mark.parametrize(
    "text",
    [
        f"Heading\n{DIVIDER}\n",
        f"Search for `{OURS}` after a merge.",
        ">" * 20 + " banner",
        f"A conflict looks like this:\n```\n{CONFLICT}```\n",
    ],
)
def test_look_alikes_and_examples_pass(text: str) -> None:
    assert find_conflict_markers(text) == []


@pytest.mark.parametrize(
    "tag",
    ["tool_call", "/function_calls", 'invoke name="x"', "/parameter", "function=x", "|im_end|"],
)
def test_tool_markup_is_debris_unless_quoted(tag: str) -> None:
    assert len(find_tool_debris(f"Saved the note.<{tag}> <{tag}>")) == 1
    assert find_tool_debris(f"The model leaked `<{tag}>` again.") == []


@pytest.mark.parametrize(
    "line",
    [
        r"## 17:10\n- Rang the mill\n- Paid the dairy",
        r"Opened late.\n\nThe oven was cold.",
        r"\n## Evening",
        r"- Paid the dairy\n",
        r"Steps:\n1. Mix\n2. Bake",
    ],
)
def test_written_out_line_breaks_are_debris_unless_code(line: str) -> None:
    assert len(find_tool_debris(f"# Log\n\n{line}\n")) == 1
    assert find_tool_debris(f"It wrote `{line}`.\n\n```\n{line}\n```\n") == []
    assert find_tool_debris(f"Ran printf \"{line}\"\nand echo '{line}'\n") == []


def test_paths_and_talk_of_line_breaks_are_not_debris() -> None:
    assert find_tool_debris(r"Saved in C:\notes\new and D:\n") == []
    assert find_tool_debris(r"Split on \n - or on \n\n, which ends with \n") == []


def test_usage_lines_are_not_debris() -> None:
    assert find_tool_debris("usage: call <function> <parameter> <tool>") == []
