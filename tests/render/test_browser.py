import json
import os
import re
import shutil
import subprocess

import pytest

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--allow-file-access-from-files"),
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
# The report runs no script, so a page around it does the measuring.
PROBE = """<iframe src="REPORT" width="375" height="700"></iframe>
<iframe src="REPORT" width="1280" height="700"></iframe>
<script>const shown = [...document.querySelectorAll("iframe")];
onload = () => document.body.textContent = JSON.stringify(shown.map(frame => {
  const page = frame.contentDocument, view = frame.contentWindow;
  const images = [...page.querySelectorAll("figure img")];
  const texts = [...page.querySelectorAll("main p, main li, td, small, figcaption")];
  return {
    spill: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    images: images.length,
    broken: images.filter(image => !image.naturalWidth).length,
    smallestScale: Math.min(...images.map(image => image.clientWidth / image.getAttribute("width"))),
    smallestText: Math.min(...texts.map(text => parseFloat(view.getComputedStyle(text).fontSize))),
    navigation: page.querySelector("nav").getBoundingClientRect().height,
    requests: view.performance.getEntriesByType("resource").length,
  };
}))</script>"""


def test_the_report_reads_on_a_phone_and_on_a_desktop(written, tmp_path):
    probe = tmp_path / "probe.html"
    probe.write_text(PROBE.replace("REPORT", (written / "report.html").as_uri()))
    command = [CHROMIUM, *FLAGS, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", probe.as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    phone, desktop = json.loads(re.search(r"<body>(.*)</body>", page)[1])
    for seen in (phone, desktop):
        assert (seen["spill"], seen["broken"], seen["requests"]) == (0, 0, 0)
        assert seen["images"] > 20
        assert seen["smallestScale"] > 0.95
        assert seen["smallestText"] > 10.5
        assert seen["navigation"] > 0
