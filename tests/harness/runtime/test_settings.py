import json

import pytest

from soulkeep.errors import SoulkeepError
from soulkeep.harness.clients.settings import Settings
from soulkeep.text.json_editor import parse

OURS = {"command": "ours"}
FILES = [
    None,
    "",
    "\ufeff",
    "{}",
    "{ }\n",
    "{\n}\n",
    '{"a":1}',
    '{"hooks": {}}\n',
    '{"hooks": {"Stop": [\n]}, "on": false}',
    '\ufeff{\r\n\t"z": "é \\" // no comment",\r\n\t"hooks": {\r\n\t\t"Stop": [1]\r\n\t}\r\n}\r\n',
    '// top\n{\n    "a": [1, 2] // why\n    /* and, more */\n}\n// end',
    "{\n  // nothing yet\n}",
    "{ /* nothing yet */ }",
    "{\n  a: 'it\\'s', // why\n  n: +0x1F,\n  hooks: {Stop: [.5,],},\n}\n",
    '{"hooks": 1, "hooks": {"Stop": []}}',
]


def is_ours(item):
    return item == OURS


def add(path, earlier):
    settings = Settings(str(path), earlier)
    settings.add(("hooks", "Stop"), OURS, is_ours)
    settings.add(("hooks", "Start"), OURS, is_ours)
    settings.put(("on",), True)
    return settings.write()


def remove(path, earlier):
    settings = Settings(str(path), earlier)
    settings.take_back(("on",))
    for event in ("Start", "Stop"):
        settings.drop(("hooks", event), is_ours, "hooks")
    settings.write()


def test_every_layout_gets_the_hooks_once_and_comes_back_byte_for_byte(tmp_path):
    for number, text in enumerate(FILES):
        path, earlier = tmp_path / f"{number}.json", {}
        if text is not None:
            path.write_bytes(text.encode())
        assert add(path, earlier) and not add(path, earlier)
        changed = path.read_bytes().decode()
        before = parse(text).value if text and "{" in text else {}
        stop = [*before.get("hooks", {}).get("Stop", []), OURS]
        hooks = {"Stop": stop, "Start": [OURS]}
        assert parse(changed).value == {**before, "hooks": hooks, "on": True}, changed
        if text and "\r\n" in text:
            assert json.loads(path.read_bytes()) == parse(changed).value
            assert "\n" not in changed.replace("\r\n", "") and "  " not in changed
        remove(path, json.loads(json.dumps(earlier)))
        assert (path.read_bytes().decode() if path.exists() else None) == text
        tmp_path.mkdir(exist_ok=True)


def test_what_the_owner_adds_meanwhile_stays(tmp_path):
    path, earlier = tmp_path / "settings.json", {}
    add(path, earlier)
    path.write_text(
        '{"hooks": {"Start": [ // mine\n {"command": "ours"}, 2],\n'
        '"Stop": [{"hooks": [1, {"command": "ours"}]}]}, "on": true, "theme": "dark"}'
    )
    remove(path, earlier)
    expected = {"hooks": {"Start": [2], "Stop": [{"hooks": [1]}]}, "theme": "dark"}
    assert parse(path.read_text()).value == expected and "// mine" in path.read_text()


def test_a_link_stays_a_link_and_a_private_file_private(tmp_path):
    (real := tmp_path / "real").write_text("{}")
    real.chmod(0o600)
    (link := tmp_path / "link").symlink_to(real)
    add(link, {})
    assert link.is_symlink() and "ours" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_broken_file_is_never_written(tmp_path):
    path = tmp_path / "settings.json"
    for data, problem in {
        b'{\n"a": 1\n"b": 2}': "line 3: a comma",
        b'{"a": "open': "line 1: a value",
        b'{"a": 1} x': "text after the end",
        b"[]": "not an object",
        b'{"hooks": []}': "hooks is not an object",
        b'{"hooks": {"Stop": null}}': "hooks.Stop is not a list",
        b'{"hooks": {"$include": "x"}}': "from another file",
        "{}".encode("utf-16"): "not UTF-8",
        b'{"a":' * 5000: "nested more than 200",
    }.items():
        path.write_bytes(data)
        with pytest.raises(SoulkeepError, match=problem):
            add(path, {})
        assert path.read_bytes() == data
