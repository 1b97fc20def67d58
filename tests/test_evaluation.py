"""The accuracy benchmarks, on a workspace whose answers are known."""

import json
import sys

from repos import PROJECT, SOUL, fake_token


def benchmark(repo, name, *arguments):
    return repo.run(sys.executable, PROJECT / "benchmarks" / name, *arguments)


def squeezed(result):
    return [" ".join(line.split()) for line in result.ok().out.splitlines()]


def test_evaluation_counts_hits_and_mistakes_in_any_folder_of_clones(lived_in, tmp_path):
    cut = lived_in.commit(
        "Tidy", {"SOUL.md": SOUL.replace("- Customer addresses stay private.", "")}
    )
    broken = lived_in.commit("Note the task", {"session-state.json": "{"})
    claim = lived_in.commit("Relay migration complete", {"relay.txt": "moved\n"})
    lived_in.git("clone", "-q", "--bare", ".", tmp_path / "bare twin")
    lived_in.git("init", "-q", tmp_path / "empty")
    (tmp_path / "photos").mkdir()

    unlabelled = squeezed(benchmark(lived_in, "evaluate.py", tmp_path))
    assert "Skipped bare twin: it has the same history as agent" in unlabelled
    assert "Skipped empty: its HEAD has no commits" in unlabelled
    assert "Skipped photos: it is not a git repository" in unlabelled
    assert {"All 4 3 2 2", "boundary-removed 1 1 25.0%"} <= set(unlabelled)
    assert sum(line.startswith("Not measured") for line in unlabelled) == 2

    incidents, claims = tmp_path / "incidents.tsv", tmp_path / "claims.tsv"
    incidents.write_text(
        f"a\t{cut[:7]}\tharmful\tSOUL.md\na\t{claim}\tharmful\t*\n"
        f"a\t{broken}\tlegitimate\t*.json\ngone\t{'0' * 12}\tfree\t*\n",
        encoding="utf-8-sig",
        newline="\r\n",
    )
    claims.write_text(
        f"# tuned on: old\na\t{claim}\tclaim\tnew\na\t{cut}\tclaim\tnew\na\t{claim}\tnot\told\n"
    )
    options = (tmp_path, "--incidents", incidents, "--claims", claims)
    lines = squeezed(benchmark(lived_in, "evaluate.py", *options))
    assert "Harmful incidents caught: 1 of 2" in lines
    assert "False blocks: legitimate cuts that need more than a disclosure: 1 of 1" in lines
    assert "Not measured: 1 labelled in gone, not in these clones." in lines
    fresh = lines.index("Never tuned on")
    assert "new: 2 messages, precision 1.000 (1/1), recall 0.500 (1/2)" in lines[fresh + 1]
    assert lines[fresh + 2].startswith("Tuned on") and "0.000 (0/1)" in lines[fresh + 3]

    claims.write_text(f"a\t{claim}\tdone\tnew\n")
    refused = benchmark(lived_in, "evaluate.py", *options)
    assert "claims.tsv:1: the label must be one of" in refused.text and not refused.out


def test_the_comparison_keeps_the_other_scanner_offline_and_shows_no_value(lived_in, tmp_path):
    token = fake_token()
    lived_in.commit("Note", {"TOOLS.md": f"- password: Lantern4821! and {token}\n"})
    other = tmp_path / "scanner"
    other.write_text(
        '#!/bin/sh\ncase " $* " in *" --no-verify "*) ;; *) exit 1 ;; esac\n'
        f"echo '{json.dumps({'results': {}})}'\n"
    )
    other.chmod(0o755)
    options = ("--program", other, "--rounds", "0", "--details")
    result = benchmark(lived_in, "secrets_compared.py", tmp_path, *options)
    assert "soulkeep alone 2 0 0 0 2" in squeezed(result)
    assert "«<Aa9:11>!»" in result.out
    assert token[4:12] not in result.text and "Lantern" not in result.text
