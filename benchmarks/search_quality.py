"""Recall of `soulkeep search` on LoCoMo, beside plain per-line BM25.

    python benchmarks/search_quality.py locomo10.json [--semantic] [--tuning] [--keep DIR]

LoCoMo is by Maharana, Lee, Tulyakov, Bansal, Barbieri and Fang, "Evaluating Very Long-Term
Conversational Memory of LLM Agents" (ACL 2024), under CC BY-NC 4.0. Get data/locomo10.json from
GitHub's snap-research/LoCoMo; it is not part of this project.

Each conversation becomes a workspace with a daily log for each session, in three forms:
  chat      a line for each turn
  notes     a bullet for each of the session's `observation` facts
  shuffled  those bullets in random order, so that a bullet's neighbours are unrelated to it

Conversations 0-4 were used for tuning, and --tuning leaves out the others.
"""

import argparse
import json
import random
import re
import sqlite3
import statistics
import tempfile
from collections import defaultdict
from datetime import datetime
from pathlib import Path

from soulkeep.git.repository import Repository
from soulkeep.search.find import search
from soulkeep.workspace.workspace import find_workspace
from timing import git

FORMS = ("chat", "notes", "shuffled")
TUNED_ON = 5
DEPTH = 100
BASELINE_STOP_WORDS = """a an the and or of to in on at for with by from about as is are was were
be been do does did has have had what when where which who whom why how would could should will can
it its this that his her their he she they s t""".split()


def turns_in(evidence) -> set[tuple[int, int]]:
    return {(int(a), int(b)) for a, b in re.findall(r"D(\d+):(\d+)", str(evidence))}


def session_lines(sample: dict, number: int, form: str) -> list[tuple[str, set]]:
    """Each line's text, and the turns that it stands for."""
    if form == "chat":
        return [
            (
                f"{turn['speaker']}: {turn['text']}"
                + (f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""),
                turns_in(turn["dia_id"]),
            )
            for turn in sample["conversation"][f"session_{number}"]
        ]
    by_speaker = sample["observation"].get(f"session_{number}_observation", {})
    lines = [(text, turns_in(source)) for facts in by_speaker.values() for text, source in facts]
    if form == "shuffled":
        random.Random(number).shuffle(lines)
    return lines


def render(sample: dict, form: str, folder: Path) -> dict[tuple[str, int], tuple[str, set]]:
    """Writes the workspace, and returns its lines by path and line number."""
    (folder / "memory").mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q")
    git(folder, "config", "soulkeep.searchThreads", "1")
    days = defaultdict(list)
    number = 1
    while f"session_{number}" in sample["conversation"]:
        written = sample["conversation"][f"session_{number}_date_time"].split(" on ")[1]
        day = datetime.strptime(written, "%d %B, %Y").date()
        days[day] += session_lines(sample, number, form)
        number += 1
    placed = {}
    for day, lines in days.items():
        lines = [(f"- {' '.join(text.split())}", turns) for text, turns in lines]
        body = "".join(f"{text}\n" for text, _ in lines)
        (folder / f"memory/{day}.md").write_text(f"# {day}\n\n{body}", encoding="utf-8")
        placed |= {(f"memory/{day}.md", at): line for at, line in enumerate(lines, 3)}
    return placed


def plain_bm25(lines: dict):
    places = list(lines)
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE f USING fts5(text, tokenize='porter unicode61')")
    database.executemany("INSERT INTO f VALUES (?)", [(text,) for text, _ in lines.values()])

    def ranked(question: str) -> list:
        words = dict.fromkeys(re.findall(r"\w+", question.lower()))
        match = " OR ".join(f'"{word}"' for word in words if word not in BASELINE_STOP_WORDS)
        query = "SELECT rowid FROM f WHERE f MATCH ? ORDER BY rank, rowid LIMIT ?"
        return [places[row - 1] for (row,) in database.execute(query, (match, DEPTH))]

    return ranked


def product(folder: Path, lines: dict, semantic: bool):
    home = find_workspace(Repository(str(folder)), ".")

    def ranked(question: str) -> list:
        hits = search(home, question, DEPTH, semantic=semantic).hits
        places = ((hit.path, at) for hit in hits for at in range(hit.line, hit.end_line + 1))
        return [place for place in dict.fromkeys(places) if place in lines]

    return ranked


def measures(ranked: list, evidence: set, lines: dict) -> tuple[float, ...]:
    """R@20, T@10, S@5, and whether the first line is evidence."""

    def found_in(first: int) -> set:
        return evidence & {turn for place in ranked[:first] for turn in lines[place][1]}

    files = {path for (path, _), (_, turns) in lines.items() if turns & evidence}
    first_files = set(list(dict.fromkeys(path for path, _ in ranked))[:5])
    recalls = (len(found_in(first)) / len(evidence) for first in (20, 10))
    return *recalls, len(files & first_files) / len(files), float(bool(found_in(1)))


def evaluate(sample: dict, form: str, folder: Path, semantic: bool) -> dict[str, list]:
    lines = render(sample, form, folder)
    methods = {"plain BM25": plain_bm25(lines), "keyword": product(folder, lines, False)}
    if semantic:
        methods["semantic"] = product(folder, lines, True)
    present = {turn for _, turns in lines.values() for turn in turns}
    questions = [
        (question["question"], evidence)
        for question in sample["qa"]
        if question["category"] <= 4 and (evidence := turns_in(question["evidence"]) & present)
    ]
    return {
        name: [measures(method(question), evidence, lines) for question, evidence in questions]
        for name, method in methods.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--semantic", action="store_true", help="also measure with the model")
    parser.add_argument("--tuning", action="store_true", help="only conversations 0-4")
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS)
    parser.add_argument("--keep", type=Path, help="keep workspaces and vectors here for next time")
    options = parser.parse_args()
    samples = json.loads(options.data.read_text(encoding="utf-8"))
    parts = {"0-4": slice(TUNED_ON)}
    if options.tuning:
        samples = samples[:TUNED_ON]
    else:
        parts |= {"5-9": slice(TUNED_ON, None), "all": slice(None)}
    print(f"{'form':9} {'method':11} part questions   R@20   T@10    S@5  first")
    with tempfile.TemporaryDirectory() as scratch:
        top = options.keep or Path(scratch)
        for form in options.forms:
            results = [
                evaluate(sample, form, top / f"{form}-{at}", options.semantic)
                for at, sample in enumerate(samples)
            ]
            for method in results[0]:
                for part, chosen in parts.items():
                    rows = [row for result in results[chosen] for row in result[method]]
                    means = (100 * statistics.mean(column) for column in zip(*rows, strict=True))
                    figures = " ".join(f"{mean:6.1f}" for mean in means)
                    print(f"{form:9} {method:11} {part:4} {len(rows):9} {figures}", flush=True)


if __name__ == "__main__":
    main()
