"""Which figures and rows the exhibits show, and where the rest can be found."""

import csv
import hashlib
import io
import random
import re
import warnings

import numpy as np
import pytest

from reportgen.errors import InputError, ReportgenWarning
from reportgen.progress import silent
from reportgen.render import write_comparison, write_report
from reportgen.render.document import Delivery
from reportgen.render.figures.plot import Bundle, Dots, Line
from reportgen.render.output import formats
from reportgen.render.output.tables import csv_files
from reportgen.render.report import report_document
from reportgen.result.groups import GroupRow
from reportgen.review.compare import compare_results
from tests.render import samples
from tests.render.reading import all_figures, page_of, section_of, words

FULL = {"detail": "full"}
ALWAYS = ["Average output (PDP)", "Single rows (ICE)", "Local effect (ALE)"]


def titles(effect, report=None, findings=()):
    result = samples.result(report, effects=[effect], findings=list(findings))
    return [figure.title for figure in section_of(result, "features").pages[0].figures]


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def many_groups(report=None):
    groups = [samples.group(f"g{n}", 0.3, reference=n == 199, n=100 + n) for n in range(200)]
    flags = [
        samples.flag("outcome_disparity", group=f"g{n}", unit="ratio", multiple=200 - n) for n in range(100)
    ]
    return samples.result(report, groups=groups, findings=flags, stories=[], effects=[], pairs=[])


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr("reportgen.render.output.pictures._draw", lambda number, plot: (number, b"x" * 1000))


def test_a_feature_that_acts_alike_for_all_keeps_three_figures_and_says_what_is_left_out():
    plain = samples.effect(heterogeneity=0.001)  # Its groups' curves are parallel.
    assert titles(plain) == ALWAYS
    assert len(titles(plain, FULL)) == 7
    said = "PDP by group, centered ICE, derivative ICE and ALE by group"
    assert said in words(page_of(samples.result(effects=[plain], findings=[])), "features")
    assert "Not drawn" not in words(page_of(samples.result(FULL, effects=[plain])))


def test_a_further_figure_appears_with_what_it_shows():
    plain = samples.effect(heterogeneity=0.001)
    steep = plain.by_group[1].model_copy(update={"pdp": samples.curve(samples.AGES, np.linspace(0, 1, 7))})
    assert titles(samples.effect(heterogeneity=0.2))[3:] == ["Centered ICE"]
    assert titles(plain.model_copy(update={"by_group": [plain.by_group[0], steep]}))[3:] == ["PDP by sex"]
    assert titles(plain, findings=[samples.flag("adverse_trend", feature="age")])[3:] == ["Derivative ICE"]
    diverges = samples.flag("subgroup_divergence", feature="age")
    assert titles(plain, findings=[diverges])[3:] == ["PDP by sex", "ALE by sex"]


def test_calibration_and_cutoffs_are_drawn_only_for_a_group_that_is_off():
    def drawn(second):
        test = samples.flag("outcome_disparity", status="clear", severity=None, unit="ratio", threshold=0.8)
        result = samples.result(groups=[samples.group("Male", 0.6, True), second], findings=[test])
        return [f.title for name in ("outcomes", "accuracy") for f in section_of(result, name).figures][1:]

    even = samples.curve([0.2, 0.8], [0.95, 0.9])
    assert drawn(samples.group("Female", 0.58, ratio_by_threshold=even)) == []
    assert drawn(samples.group("Female", 0.4, mean_residual=samples.estimate(-0.2))) == [
        "If the cutoff moved, by sex",
        "Calibration by sex",
    ]


def test_every_caption_names_the_output_and_a_features_caption_names_the_feature():
    result = samples.result(FULL)
    for name in ("outcomes", "accuracy", "proxies", "features", "pairs"):
        assert all("probability of repayment" in f.caption for f in section_of(result, name).figures), name
    for page in section_of(result, "features").pages:
        assert all(page.effect.label in figure.caption for figure in page.figures)


def test_a_caption_links_back_to_the_flag_that_its_figure_shows():
    result = samples.result()
    page, numbers = page_of(result), section_of(result, "findings").index.numbers
    linked = [figure for figure in all_figures(result) if figure.links_to]
    assert {id for figure in linked for id in figure.links_to} == set(numbers)
    for figure in linked:
        caption = re.search(rf'id="{figure.id}".*?<figcaption>(.*?)</figcaption>', page, re.DOTALL)[1]
        assert set(re.findall(r'href="#flag-([\d.]+)"', caption)) == {numbers[id] for id in figure.links_to}


@pytest.mark.parametrize("kind", ["numeric", "categorical"])
def test_a_minor_feature_has_its_pdp_ice_and_ale_in_one_figure(kind):
    x, zero = (samples.AGES, 3) if kind == "numeric" else (samples.REGIONS, 0)
    effects = [samples.effect(f"x{n}", x, kind, size=0.1 - n / 1000) for n in range(21)]
    features = section_of(samples.result(effects=effects, findings=[]), "features")
    assert (len(features.pages), len(features.gallery)) == (10, 11)
    marks = {m.label: m for m in features.gallery[-1].plot.marks if isinstance(m, Line | Dots | Bundle)}
    last = effects[-1]
    drawn = [marks["PDP"].values, marks["ALE"].values, marks["ICE"].lines[0]]
    for shown, stored in zip(drawn, [last.pdp.y, last.ale.y, last.ice.lines[0]], strict=True):
        assert shown == pytest.approx(np.subtract(stored, stored[zero]))


def test_a_very_long_table_keeps_its_worst_rows_and_the_rest_go_to_a_file(tmp_path, undrawn):
    result = many_groups()
    outcomes = section_of(result, "outcomes")
    assert [row.group for row in outcomes.tables[0].shown] == [*(f"g{n}" for n in range(29)), "g199"]
    assert {flag.group for flag in result.findings[:52]} <= {
        name for figure in outcomes.figures for name in figure.plot.position.names
    }
    assert len(all_figures(result)) < 12
    write_report(result, tmp_path, ["html"], jobs=1)
    said = words((tmp_path / "report.html").read_text(encoding="utf-8"), "outcomes")
    assert "30 of 200" in said
    assert "groups.csv" in said
    assert len(rows_of((tmp_path / "groups.csv").read_bytes())) == 200
    assert len(section_of(many_groups(FULL), "outcomes").tables[0].shown) == 200


def test_csv_files_are_written_on_request_and_an_old_one_is_named(tmp_path, undrawn):
    assert not [p for p in write_report(samples.result(), tmp_path, ["html"], jobs=1) if p.suffix == ".csv"]
    written = write_report(samples.result(), tmp_path, "csv")
    assert {path.name for path in written} == {"groups.csv", "findings.csv", "gaps.csv", "result.json"}
    female = rows_of((tmp_path / "groups.csv").read_bytes())[1]
    assert (female["group"], female["n"], float(female["selection_rate"])) == ("Female", "480", 0.39)
    assert rows_of((tmp_path / "gaps.csv").read_bytes())[0]["part: region"] == "-0.07"
    with pytest.warns(ReportgenWarning, match="groups.csv"):
        write_report(samples.bare(), tmp_path, "json")
    with pytest.raises(InputError, match="no CSV files"):
        write_comparison(compare_results(samples.result(), samples.result()), tmp_path, "csv")


def test_text_stays_text_and_a_suppressed_count_is_blank():
    names = ["=1+1", "+44", "@home", 'a,"b"\nc', "Zoë"]
    groups = [*(samples.group(name, 0.3) for name in names), GroupRow(attribute="sex", group="few", n=None)]
    rows = rows_of(csv_files(samples.result(groups=groups))["groups.csv"])
    assert [row["group"] for row in rows[:5]] == ["'=1+1", "'+44", "'@home", 'a,"b"\nc', "Zoë"]
    assert [(row["n"], row["favored"]) for row in rows[4:]] == [("480", "144"), ("", "")]


def test_the_tables_of_segments_periods_and_controls_have_files():
    groups = samples.result().groups
    gap = {"attribute": "sex", "group": "Female", "reference": "Male", "of": "decision"}
    result = samples.result(
        segments=[{"segment": name, "n": 960, "groups": groups} for name in ("auto", "card")],
        periods=[{"period": "2026-Q1", "n": 960, "groups": groups}],
        controlled=[gap | {"adjusted": samples.estimate(-0.25, 0.125)}],
    )
    files = {name: rows_of(content) for name, content in csv_files(result).items()}
    assert [row["segment"] for row in files["segments.csv"]] == ["auto", "auto", "card", "card"]
    assert [row["group"] for row in files["periods.csv"]] == ["Male", "Female"]
    assert files["controlled.csv"][0]["adjusted_low"] == "-0.375"


@pytest.mark.parametrize(
    ("most", "with_data", "is_left_out"),
    [(1.2, 1.19, False), (1.2, 1.21, True), (1.2, 5, True), (10, 10.5, True), (10, 12, False)],
)
def test_data_that_makes_the_pdf_too_large_is_left_out_and_named(
    most, with_data, is_left_out, monkeypatch, undrawn
):
    printed, pdf = [], bytes(int(with_data * 1e6))
    monkeypatch.setattr(formats, "make_pdf", lambda pages, *_: printed.append(pages.document) or pdf)
    data = "result.json", random.Random(0).randbytes(900_000).hex().encode()  # about 1 MB when packed
    document = report_document(samples.result({"max_pdf_mb": most}), None)
    with warnings.catch_warnings(record=True, action="always") as told:
        formats.make_formats(document, "report", data, Delivery(None, frozenset({"pdf"}), None, 1, silent))
    final = printed[-1]
    assert final.settings.pdf_standard == ("pdf/a-2" if is_left_out else "pdf/a-3")
    assert [hashlib.sha256(data[1]).hexdigest() in text for text in final.notices] == [True] * is_left_out
    assert [str(one.message) for one in told if one.category is ReportgenWarning] == list(final.notices)
