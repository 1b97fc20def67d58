"""The paths that a receipt's change line names."""

import re
from collections.abc import Iterable, Iterator, Sequence

from soulkeep.git.objects import TREE_MODE, Entry
from soulkeep.receipts.cited import Work
from soulkeep.text.patterns import lazy
from soulkeep.text.spelling import composed

_URL = lazy(r"\b[a-z]{2,8}://\S+")
# A word that a bracket follows is a call, as in `response.json()`.
_QUOTED_OR_WORD = lazy(
    r"`([^`]++)`|\"([^\"]++)\"|([^\s`\"(),;:<>\[\]=+&|，。、；：（）「」]++(?:\(\))?)"
)
_PLAIN_PATH = lazy(r"[A-Za-z0-9_./-]+")
# Chinese and Japanese set a name in the text without spaces.
_SPACED_SCRIPT_RUN = lazy(r"[!-~\u00c0-\u052f]+")
_DOTTED = lazy(r"(?s).*\.[a-z]+")
_EXTENSIONS = frozenset(
    """
    c cc cfg conf cpp cs css csv go h html ini ipynb java jpg js json jsonl jsx kt lock log lua md
    mjs pdf php png ps1 py rb rs sh sql svg swift tf toml ts tsv tsx txt vue xml yaml yml
    """.split()
)
# Libraries, sites and calls that are spelled like files.
_NAMES = frozenset(
    """
    alpine.js angular.js backbone.js bun.sh chart.js console.log d3.js day.js discord.js
    docs.rs ember.js ethers.js express.js highlight.js llama.cpp math.log moment.js nest.js next.js
    node.js nuxt.js p5.js pdf.js react.js three.js transformers.js vue.js web3.js whisper.cpp
    """.split()
)
_LONGEST_LINE, _LONGEST_PATH = 8000, 120


def untouched_path(change: str, work: Work) -> str | None:
    """The first path that the line names and the commit leaves alone."""
    change = _URL.sub(" ", composed(change[:_LONGEST_LINE]))
    for path in map(composed, work.touched):
        # A name with spaces, brackets or Chinese in it does not come out as one word.
        if not _PLAIN_PATH.fullmatch(path):
            for ending in _endings(path):
                if not _PLAIN_PATH.fullmatch(ending):
                    change = change.replace(ending, " ")
    touched = "".join(f"/{composed(path)}/\n" for path in work.touched).lower()
    prefix = composed(work.prefix)
    for word in dict.fromkeys(_words(change, work)):
        spellings = [word, word.partition(prefix)[2] or word] if prefix else [word]
        is_touched = any(f"/{one.strip('/').lower()}/" in touched for one in spellings)
        if not is_touched and _is_path(word, work):
            return word
    return None


def named_among(change: str, paths: Sequence[str], staged: Iterable[str]) -> list[str]:
    """Those of `paths` that the line names: in full, or by an ending that fits nothing better."""
    change = composed(change)

    def is_named(name: str) -> bool:
        name = composed(name)
        alone = rf"(?<![A-Za-z0-9_./-])(?:\./)?{re.escape(name)}(?!\.?[A-Za-z0-9_/-])"
        return name in change and not _is_plain_word(name) and bool(re.search(alone, change))

    whole = {path for path in paths if is_named(path)}
    taken = whole.union(*map(_endings, staged))
    return [
        path
        for path in paths
        if path in whole or any(one not in taken and is_named(one) for one in _endings(path))
    ]


def _entry(work: Work, path: str) -> Entry | None:
    objects = work.repository.objects
    return objects.lookup(work.tree, objects.respelled(work.tree, path))


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _words(change: str, work: Work) -> Iterator[str]:
    for groups in _QUOTED_OR_WORD.findall(change):
        word = "".join(groups)
        if _entry(work, word):
            yield word
            continue
        if not word.isascii() and (dotted := _DOTTED.match(word)):
            name = dotted[0][-_LONGEST_PATH:]
            tails = (name[start:] for start in range(len(name)) if not name[start].isascii())
            yield from (one for one in tails if _entry(work, one))
        if word != groups[2]:
            yield from _words(word, work)
            continue
        for part in _SPACED_SCRIPT_RUN.findall(word.replace("\\", "/")):
            part = part.rstrip(".!?").strip("'").removesuffix("'s")
            yield (part.strip("*") if part.endswith("*") else part).removeprefix("./")


def _is_plain_word(word: str) -> bool:
    """Such as "memory" or "deploy", ordinary even where a folder or script has the name."""
    return word.isascii() and word.isalpha() and word.islower()


def _is_path(word: str, work: Work) -> bool:
    if (
        not word.strip(".")
        or word.startswith(("/", "~", "../"))
        or not set(word).isdisjoint("*?{}$")
    ):
        return False
    if entry := _entry(work, word):
        return "/" in word or (entry.mode != TREE_MODE and not _is_plain_word(word))
    folder, _, name = word.rpartition("/")
    stem, _, extension = name.rpartition(".")
    if not stem:
        return False
    if folder and _entry(work, folder):
        return _is_plain_word(extension)
    is_product = name.lower() in _NAMES or (not folder and extension == "js" and stem[0].isupper())
    is_address = "." in folder.partition("/")[0].lstrip(".")
    return extension in _EXTENSIONS and not is_product and not is_address
