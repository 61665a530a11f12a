"""What users install is what the checkout holds."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.loans import lender

ROOT = Path(__file__).parent.parent


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(source, target):
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile"]
    python("-m", "pip", "install", *offline, "--target", target, source)


@pytest.mark.slow
def test_a_wheel_built_from_the_sdist_runs_an_audit_outside_the_checkout(tmp_path):
    python("-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT)  # the sdist, then a wheel from it
    (wheel,) = tmp_path.glob("reportgen_audit-*-py3-none-any.whl")
    install(wheel, tmp_path / "site")
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    assert str(tmp_path) in python("-c", "import reportgen; print(reportgen.__file__)", **outside)
    python("-m", "reportgen", "run", lender(tmp_path), "--formats", "html", **outside)
    assert "Single rows (ICE)" in (tmp_path / "report/report.html").read_text(encoding="utf-8")


@pytest.mark.skipif(not (shutil.which("git") and (ROOT / ".git").exists()), reason="needs a git checkout")
def test_a_git_url_installs_the_command_and_the_templates(tmp_path):
    install(f"git+{ROOT.as_uri()}", tmp_path)
    assert list(tmp_path.glob("bin/reportgen*"))
    assert (tmp_path / "reportgen/templates/sections/summary.html.j2").is_file()


@pytest.mark.skipif(not (shutil.which("git") and (ROOT / ".git").exists()), reason="needs a git checkout")
def test_the_checkout_needs_no_symbolic_link():
    tracked = subprocess.run(["git", "ls-files", "--stage"], cwd=ROOT, capture_output=True, text=True).stdout
    modes = {line.split()[0] for line in tracked.splitlines()}
    assert "100644" in modes and "120000" not in modes
