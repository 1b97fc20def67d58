"""The built wheel, installed far from the checkout."""

import subprocess
import sys
import venv
import zipfile

from repos import LIBRARIES, PROJECT


def test_hooks_and_templates_work_from_a_wheel(folder, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=PROJECT, check=True, capture_output=True)
    home = tmp_path / "Sam's 環境 venv"
    venv.create(home, symlinks=True)
    (packages,) = home.glob("lib/python*/site-packages")
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(packages)
    # Lends the dependencies. The .pth files there, which lead to the checkout, are not read.
    (packages / "lent.pth").write_text(f"{LIBRARIES}\n")
    soulkeep = (home / "bin/python", "-m", "soulkeep")

    folder.run(*soulkeep, "init").ok()
    assert str(PROJECT / "src") not in folder.read(".git/hooks/soulkeep.sh")
    folder.run(*soulkeep, "doctor").ok()
    folder.attempt("Tidy", {"SOUL.md": "# Soul\n\n- I help.\n"}).refused("boundary-removed")
    folder.attempt("Edit", {".soulkeep.yaml": "version: ["}).refused("policy-invalid")

    (packages / "soulkeep/rules/judge.py").unlink()
    result = folder.run("git", "commit", "-qm", "Save")
    assert result.status == 0 and "not checked" in result.err and "Traceback" not in result.err
    assert "did not reach soulkeep" in folder.soulkeep("doctor").refused().out
