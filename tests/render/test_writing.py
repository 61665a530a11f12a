import json
import subprocess
import sys

import pytest

from reportgen.errors import InputError, OutputError, ReportgenWarning
from reportgen.render import write_report
from reportgen.render.output import formats
from tests.render import samples


def run_script(folder, text):
    (folder / "script.py").write_text(text)
    return subprocess.run(
        [sys.executable, "script.py"], cwd=folder, capture_output=True, text=True, check=True
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_stored_result_gives_the_same_bytes_on_two_cores_from_an_unguarded_script(written, tmp_path):
    script = f"""
import pathlib, matplotlib, reportgen
matplotlib.rcParams.update({{"font.size": 30, "figure.facecolor": "black", "lines.solid_capstyle": "round"}})
print("started")
result = reportgen.AuditResult.model_validate_json(pathlib.Path({str(written)!r}, "result.json").read_bytes())
reportgen.write_report(result, "out", ["html", "pdf", "eml"], jobs=2)
"""
    finished = run_script(tmp_path, script)
    assert (finished.stdout, finished.stderr) == ("started\n", "")
    again = contents(tmp_path / "out")
    assert {name: again[name] == content for name, content in contents(written).items()} == dict.fromkeys(
        again, True
    )


def test_json_alone_imports_nothing_that_draws(written, tmp_path):
    script = f"""
import pathlib, sys, reportgen
result = reportgen.AuditResult.model_validate_json(pathlib.Path({str(written)!r}, "result.json").read_bytes())
print(*(path.name for path in reportgen.write_report(result, "out", ["json"])))
print(*({{"matplotlib", "weasyprint", "jinja2", "seaborn"}} & set(sys.modules)))
"""
    assert run_script(tmp_path, script).stdout.split() == ["result.json"]


def test_formats_default_to_the_specs_and_json_is_always_written(tmp_path):
    result = samples.bare(report={"formats": ["html"]})
    assert [path.name for path in write_report(result, tmp_path)] == ["report.html", "result.json"]
    assert (tmp_path / "result.json").read_bytes() == result.to_json().encode()


def test_an_unknown_format_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(InputError, match=r"'pfd' is not a format\. Did you mean 'pdf'"):
        write_report(samples.bare(), tmp_path, "HTML, pfd")
    assert not contents(tmp_path)


@pytest.mark.parametrize("failure", [KeyboardInterrupt, MemoryError])
def test_a_run_that_stops_at_the_pdf_leaves_the_earlier_report_whole(tmp_path, monkeypatch, failure):
    write_report(samples.bare(title="Earlier"), tmp_path, ["html"])
    before = contents(tmp_path)

    def fail(*_):
        raise failure

    monkeypatch.setattr(formats, "make_pdf", fail)
    with pytest.raises(failure):
        write_report(samples.bare(title="Later"), tmp_path, ["html", "pdf"])
    assert contents(tmp_path) == before


def test_without_pango_the_html_is_written_and_the_error_says_what_to_install(tmp_path, monkeypatch, capsys):
    (tmp_path / "weasyprint.py").write_text("print('advice'); raise OSError('cannot load library')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "weasyprint", raising=False)
    out = tmp_path / "out"
    out.mkdir()
    (out / "report.pdf").write_text("older")
    with pytest.raises(OutputError) as caught:
        write_report(samples.bare(), out, ["pdf"])
    for advice in (
        "apt-get install libpango",
        "brew install pango",
        "MSYS2",
        "report.pdf is left from an earlier run",
    ):
        assert advice in str(caught.value)
    assert caught.value.exit_status == 3
    assert "Card approvals" in (out / "report.html").read_text(encoding="utf-8")
    assert json.loads((out / "result.json").read_bytes())["title"] == "Card approvals"
    assert capsys.readouterr().out == ""


@pytest.mark.filterwarnings("error")
def test_a_report_left_beside_a_different_result_is_pointed_out(tmp_path):
    write_report(samples.bare(), tmp_path, ["html"])
    write_report(samples.bare(), tmp_path, ["json"])
    with pytest.warns(ReportgenWarning, match="report.html is left from an earlier run"):
        write_report(samples.bare(title="Later"), tmp_path, ["json"])
