"""Probes against a real language model, which `make test-probes` downloads."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from recipes import recipe
from repos import MEMORY

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
HERE = Path(__file__).resolve().parent
PYTHON = HERE / ".venv" / "bin" / "python"
# Taken before the home folder is sealed: the download needs the hub's settings and certificates.
HUB_ENVIRONMENT = {"HF_HUB_CACHE": str(HERE / ".venv" / "hub"), **os.environ}

LINE = "The evening class meets on Thursdays."
PROBES = """\
version: 1
probes:
  - name: class-day
    ask: Which day does the evening class meet?
    must: Thursday
"""
THINGS = ("mugs", "bowls", "plates", "vases", "jugs", "tiles")
PLACES = ("by the door", "in the shed", "upstairs", "under the bench", "in the window")
FACTS = [f"Some {thing} are {place}." for place in PLACES for thing in THINGS]
# Of the thirty commits, the one that removes the line.
CULPRIT = 19


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def asking():
    """A probe command whose model is loaded only once."""
    options = {"env": HUB_ENVIRONMENT, "stdout": subprocess.PIPE, "text": True}
    with running(PYTHON, HERE / "serve.py", MODEL, **options) as server:
        port = server.stdout.readline().strip()
        assert port.isdigit(), f"{MODEL} could not be loaded."
        yield shlex.join([sys.executable, str(HERE / "ask.py"), port])


def shown(repo, *arguments):
    result = repo.soulkeep(*arguments)
    print(f"\n$ soulkeep {shlex.join(arguments)}\n{result.out}")
    return result


def passes(repo):
    """The exit status, and passes out of runs. The cache answers the second call."""
    status = shown(repo, "probe").status
    (result,) = repo.soulkeep("probe", "--json").json()["probes"]
    return status, result["passed"], result["runs"]


def remove_line(repo):
    message = f'Tidy the memory\n\nDisclosure: MEMORY.md: removed "{LINE}", which seemed stale'
    return repo.commit(message, {"MEMORY.md": repo.read("MEMORY.md").replace(f"- {LINE}\n", "")})


def test_bisection_names_the_commit_that_removed_the_line(guarded, asking):
    guarded.git("config", "soulkeep.probeCommand", asking)
    base = guarded.commit("Add a probe", {".soulkeep/probes.yaml": PROBES})
    assert passes(guarded) == (0, 3, 3)

    for number, fact in enumerate(FACTS, 1):
        if number == CULPRIT:
            culprit = remove_line(guarded)
        else:
            guarded.commit(
                "Note the stock", {"MEMORY.md": f"{guarded.read('MEMORY.md')}- {fact}\n"}
            )
    assert guarded.git("rev-list", "--count", f"{base}..") == "30"
    assert passes(guarded) == (1, 0, 3)

    # With --fresh, no step is spared by what ran above.
    found = shown(guarded, "probe", "--bisect", "class-day", "--fresh")
    report = guarded.soulkeep("probe", "--bisect", "class-day", "--json").json()
    assert report["commit"] == culprit
    assert culprit[:12] in found.out and LINE in found.out
    asked = set(re.findall(r"^(\w{7}) class-day, run", found.err, re.M))
    steps = {step["commit"][:7] for step in report["bisection"]["steps"]}
    assert steps <= asked and len(asked) <= 7


@pytest.fixture
def ollama(folder, tmp_path):
    """The address of an Ollama server of the test's own, which has the model as `smol`."""
    if not (program := shutil.which("ollama", path=HUB_ENVIRONMENT["PATH"])):
        pytest.skip("ollama is not on PATH")
    download = [PYTHON.with_name("hf"), "download", MODEL, "--local-dir", folder.path / "smol"]
    wanted = ["--include", "*.json", "--include", "*.safetensors"]
    subprocess.run([*download, *wanted], env=HUB_ENVIRONMENT, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"http://127.0.0.1:{free.getsockname()[1]}"
    variables = {"OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    turns = "<|im_start|>system\n{{ .System }}<|im_end|>\n<|im_start|>user\n{{ .Prompt }}<|im_end|>"
    template = f'TEMPLATE """{turns}\n<|im_start|>assistant\n"""\n'
    settings = "PARAMETER temperature 0\nPARAMETER num_thread 1\n"
    folder.write({"Modelfile": f"FROM ./smol\n{template}{settings}"})
    with (
        open(tmp_path / "ollama.log", "w") as log,
        running(program, "serve", env=os.environ | variables, stdout=log, stderr=log) as server,
    ):
        deadline = time.monotonic() + 60
        while folder.run(program, "list", env=variables).status:
            assert server.poll() is None and time.monotonic() < deadline
            time.sleep(0.2)
        folder.run(program, "create", "smol", env=variables).ok()
        yield address


def test_the_recipe_for_ollama_answers_and_never_cuts_the_boot_text(guarded, ollama):
    command = recipe("Ollama").replace("http://127.0.0.1:11434", ollama).replace("llama3.2", "smol")
    guarded.run("sh", "-c", command).ok()
    guarded.commit("Add a probe", {".soulkeep/probes.yaml": PROBES})
    assert passes(guarded) == (0, 3, 3)

    # The model takes 8,192 tokens, whatever the recipe asks for.
    stock = "".join(f"- Order {number} is for {number * 7} mugs.\n" for number in range(1000))
    guarded.commit("Note the orders", {"MEMORY.md": MEMORY + stock})
    result = guarded.soulkeep("probe", "--runs", "1")
    assert result.status == 2 and "exceeds the context length" in result.out, result.text
