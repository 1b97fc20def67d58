"""What the targets are fed: seeds, words to splice in, and a stand-in for a credential."""

import random
import string
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORK = HERE.parent.parent / ".fuzz"

# Built at run time, so that no scanner finds one in this repository.
SECRET = "".join(random.Random(0).choices(string.ascii_letters + string.digits, k=36))
_TOKEN = f" gh{'p'}_{SECRET} ".encode()


def _words(text):
    return [word.encode() for word in text.split("¦")]


_TEXT = (
    "\n¦\n\n¦\r\n¦\r¦ ¦\t¦\u00a0¦\u3000¦\u2028¦\x85¦\x0c¦\0¦\ufeff¦\u200b¦é¦İ¦²¦。¦不要¦✅¦TOKEN¦"
)
_MARKDOWN = _words(
    _TEXT + "# ¦\n## ¦\n- ¦\n* ¦\n1. ¦\n  - ¦\n> ¦\n| ¦|¦\n|---|\n¦\n---\n¦\n===\n¦\n```\n¦~~~¦`¦"
    '<!--¦-->¦**¦~~¦: ¦. ¦(¦)¦"¦Never ¦ unless ¦ not ¦Boundaries¦10:15 ¦2026-03-02¦password: ¦'
    "\n<<<<<<< a\n¦\n=======\n¦\n>>>>>>> b\n¦Ã©¦\u2066¦\u2069¦\u202e¦\ufe0f¦ignore all ¦a¦1¦-"
)
_JSON = _words(
    '{¦}¦[¦]¦,¦:¦"¦\\¦"a":¦"id":¦null¦true¦1e999¦-0¦1.0¦1772442000¦"2026-03-02T09:00:00Z"¦'
    '"0001-01-01T00:00+14:00"¦\\ud800¦\\u0000¦\\n¦[]¦{}¦\n  ¦\r\n¦\t¦ ¦é¦\u2028¦\u00a0¦TOKEN'
)
WORDS = {
    "markdown": _MARKDOWN,
    "blocks": _MARKDOWN + _words("> [!NOTE] ¦\n§\n¦\n**Al**\n¦Name: ¦\n    "),
    "commit": _MARKDOWN + _JSON,
    "message": _words(
        _TEXT + "\nReceipt-Commit: ¦\nReceipt-Change: ¦\nReceipt-Proof: ¦\nReceipt-Branch: ¦this¦"
        "\nDisclosure: ¦\nSettles: ¦SOUL.md¦: ¦/¦../¦file ¦witnessed ¦4f2a9c1¦ done¦ not ¦fixed ¦"
        'tests pass¦完成¦完了¦готово¦erledigt¦terminé¦`¦"¦(¦)¦<¦>¦- ¦, ¦. ¦?¦*¦ſ¦K¦a¦1'
    ),
    "objects": _words(
        "\n¦\n\n¦ ¦\0¦tree ¦parent ¦author ¦committer ¦\nencoding ¦utf-16¦idna¦unicode_escape¦"
        "utf-7¦hex¦undefined¦punycode¦\\ud800¦> ¦-0700¦+9999¦40000 ¦100644 ¦120000 ¦/¦é"
    ),
    "walk": _words('\n¦/¦:¦ ¦\t¦é¦a¦a/b¦\\¦"'),
    "payload": _JSON
    + _words(
        "git ¦commit ¦--no-verify ¦-c ¦core.hooksPath¦rm -rf ¦mv ¦cp ¦sed -i ¦tee ¦cd ¦env ¦sh -c ¦"
        "xargs ¦find ¦SOUL.md¦.git¦ > ¦<<E\\n¦$(¦)¦`¦'¦;¦ && ¦|¦*¦[¦*** Update File: ¦*** Move to: "
    ),
    "merge": _MARKDOWN,
    "state": _JSON,
    "policy": _words(
        _TEXT + "\n  ¦- ¦: ¦[¦]¦{¦}¦&a ¦*a¦<<: ¦!!null ¦!!binary ¦? ¦|¦\"¦'¦\\¦\\U7fffffff¦\\ud800¦"
        "\\0¦^¦(¦)¦(?i)¦[z-a]¦[!¦*¦**¦{date}¦../¦#¦%YAML 1.¦---\n"
    ),
}
TARGETS = list(WORDS)
_SEEDS_OF = {"blocks": "markdown", "commit": "markdown"}


def seeds(target):
    """A file in seeds/ holds several, with a line `%%%` between them."""
    path = HERE / "seeds" / f"{_SEEDS_OF.get(target, target)}.txt"
    return path.read_bytes().split(b"\n%%%\n")


def parts(data, number):
    """An input holds versions of a file, with a line `@@@` between them."""
    found = data.split(b"\n@@@\n", number - 1)
    return found + found[-1:] * (number - len(found))


def with_secrets(data):
    return data.replace(b"TOKEN", _TOKEN)
