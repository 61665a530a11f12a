"""The HTML report in Chromium, on a phone and on a desktop."""

import json
import os
import re
import shutil
import subprocess
from html import unescape
from pathlib import Path

import pytest

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--allow-file-access-from-files"),
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
# The report runs no script, so a page around it does the measuring.
PROBE = Path(__file__).with_name("browser_probe.html")


@pytest.fixture(scope="module")
def views(written, tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    probe = folder / "probe.html"
    probe.write_text(PROBE.read_text().replace("REPORT", (written / "report.html").as_uri()))
    command = [CHROMIUM, *FLAGS, f"--user-data-dir={folder / 'profile'}", "--dump-dom", probe.as_uri()]
    page = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    measured = json.loads(unescape(re.search(r"<body>(.*)</body>", page)[1]))
    return dict(zip(("phone", "desktop"), measured, strict=True))


@pytest.fixture(params=["phone", "desktop"])
def seen(views, request):
    return views[request.param]


def test_text_and_figures_fit_and_are_large_enough(seen):
    assert (seen["spill"], seen["broken"], seen["requests"]) == (0, 0, 0)
    assert seen["images"] > 15
    assert seen["smallestScale"] > 0.95
    assert seen["smallestText"] > 10.5


def test_the_first_link_skips_to_the_summary_and_nothing_covers_a_focused_link(seen):
    assert seen["firstLink"] == "#summary"
    assert seen["covered"] == []


def test_a_group_its_ratio_and_its_status_are_seen_together(seen):
    assert seen["groupRows"] > 1
    assert seen["rowsOutOfSight"] == []


def test_no_word_is_broken_in_the_middle(seen):
    assert seen["brokenWords"] == []


def test_the_contents_are_whole(seen):
    assert seen["contents"] > 15
    assert seen["contentsOutOfSight"] == []


def test_every_table_copies_as_one_line_for_each_row(views):
    tables = views["desktop"]["copied"]
    assert [len(table["lines"]) for table in tables] == [table["rows"] for table in tables]
    assert any("39.0% 37.0% to 41.0%\t" in line for table in tables for line in table["lines"])
