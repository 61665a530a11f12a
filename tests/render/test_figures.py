"""What the figures say, and that it can all be read once drawn."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from matplotlib.transforms import Bbox

from reportgen.render.characters import uncovered_in
from reportgen.render.drawing import draw, draw_png
from reportgen.render.drawing.sheet import outline
from reportgen.render.drawing.ticks import ticks_across
from reportgen.render.figures.labels import legend_names, names_axis
from reportgen.render.figures.plot import Bars, Bundle, Dots, Heat, Line, Plot, PlotAxis, Rule, Span
from reportgen.render.figures.theme import FLAG, NO_DATA, Pen, nth_pen
from tests.render import samples
from tests.render.reading import all_figures, figures_by_flag, page_of, section_of, words

LONG_LEVELS = [
    f"Managers and professionals in a large firm, grade {n} of the national scale" for n in range(25)
]
FULL = {"detail": "full"}
DATES = ["2024-01-01", "2024-06-15", "2025-02-01", "2026-03-01"]


def figures_of(effect, **changes):
    result = samples.result(effects=[effect], **{"findings": []} | changes)
    return {figure.title: figure for figure in section_of(result, "features").pages[0].figures}


def marks(figure, kind):
    return [mark for mark in figure.plot.marks if isinstance(mark, kind)]


def texts(plot):
    return [written.text for written in draw(plot).written]


def share_of(color, plot):
    pixels = np.asarray(draw(plot).canvas.buffer_rgba())[..., :3]
    return (pixels == list(bytes.fromhex(color[1:]))).all(axis=2).mean()


def test_a_feature_reads_from_pdp_to_ice_to_ale_with_its_numbers_and_its_data():
    effect = samples.effect()
    pdp, ice, ale, *_ = figures_of(effect).values()
    assert (marks(pdp, Line)[0].values, marks(pdp, Line)[0].low) == (effect.pdp.y, effect.pdp.low)
    assert marks(ice, Bundle)[0].lines == effect.ice.lines
    assert ice.plot.marks[-1].values == effect.pdp.y  # drawn last, so on top
    assert marks(ale, Line)[0].values == effect.ale.y
    assert all(figure.plot.strip for figure in (pdp, ice, ale))
    assert "from 35% at 80 to 45% at 20" in pdp.caption
    assert pdp.caption in pdp.alt


def test_the_shifted_scale_lines_up_with_ale_and_says_what_it_is_not():
    figure = figures_of(samples.effect())["Local effect (ALE)"]
    sheet = draw(figure.plot)
    middle = {written.text: written.path.get_extents().intervaly.mean() for written in sheet.written}
    assert middle["40%"] == pytest.approx(middle["0"], abs=0.3)
    assert middle["44%"] == pytest.approx(middle["+4"], abs=0.3)
    assert "Added to the average" in middle
    assert "“Added to the average” is not the average prediction at that value" in figure.caption


def test_a_flags_region_is_shaded_where_it_lies_and_labeled():
    sheet = draw(figures_of(samples.effect(), findings=samples.findings())["Local effect (ALE)"].plot)
    boxes = {written.text: written.path.get_extents() for written in sheet.written}
    assert next(w.color for w in sheet.written if w.text == "falls 7 points at 60") == FLAG
    pixels = np.asarray(sheet.canvas.buffer_rgba()).astype(int)
    red = (
        np.flatnonzero((pixels[..., 0] - pixels[..., 2] > 10).mean(axis=0) > 0.3)
        * sheet.width
        / pixels.shape[1]
    )
    assert [red[0], red[-1]] == pytest.approx([boxes[tick].intervalx.mean() for tick in ("60", "70")], abs=1)


def test_a_custom_flag_with_no_chart_shows_its_estimate_against_the_threshold():
    flag = samples.flag("my_check", estimate=samples.estimate(-0.07))
    figure = figures_by_flag(samples.bare(findings=[flag]))[flag.id]
    assert marks(figure, Dots)[0].values == [-0.07]
    assert [rule.place for rule in marks(figure, Rule)] == [0, -0.025]
    assert "−7 points (95% interval −9 to −5), against a threshold of 2.5 points" in figure.caption


def test_every_one_of_many_flagged_groups_is_in_a_figure():
    groups = [samples.group(f"g{n}", 0.3, reference=n == 0) for n in range(70)]
    flags = [samples.flag("outcome_disparity", group=f"g{n}", unit="ratio") for n in range(30, 70)]
    outcomes = section_of(samples.result(FULL, groups=groups, findings=flags), "outcomes")
    assert all(flag.group in outcomes.index.figure_of[flag.id].plot.position.names for flag in flags)
    assert "Shows 6 of 69 groups" in outcomes.tables[0].figures[-1].caption


def test_a_group_keeps_its_pen_in_every_figure():
    pens = {
        (mark.pen.color, mark.pen.marker)
        for figure in all_figures(samples.result())
        for mark in marks(figure, Line | Dots)
        if mark.label == "Female"
    }
    assert len(pens) == 1
    assert all(nth_pen(index).color != nth_pen(0).color for index in range(1, 35))
    assert len({(pen.marker, pen.dashes) for pen in map(nth_pen, range(35))}) == 35  # apart in gray print


def test_the_waterfalls_steps_join_up_and_end_at_the_gap():
    (figure,) = section_of(samples.result(), "proxies").figures
    bars = sorted(
        bar for b in marks(figure, Bars) for bar in zip(b.at, b.starts or [0], b.values, strict=False)
    )
    np.testing.assert_allclose(bars, [(0, 0, -0.07), (1, -0.07, -0.05), (2, -0.05, -0.06), (3, 0, -0.06)])
    assert [span.start for span in marks(figure, Span)] == [-0.5]
    assert "The largest is that of region: 7 points." in figure.caption


def test_a_gap_that_may_be_chance_gets_no_waterfall_and_a_proxy_flag_points_to_its_own():
    real = samples.result().gaps[0]
    noise = real.model_copy(update={"group": "Other", "gap": samples.estimate(-0.05, 0.1)})
    proxies = section_of(samples.result(gaps=[noise, real]), "proxies")
    assert proxies.figures == [proxies.index.figure_of["proxy/sex/region/Female"]]


def test_page_one_shows_each_groups_rate_and_marks_the_flagged_without_color_too():
    assert "Male 60.0% Female 39.0% ●" in words(page_of(samples.result()), "summary")


@pytest.mark.parametrize(("favorable", "rate"), [("high", 0.2), ("low", 0.39 / 4)])
def test_the_error_figure_shows_the_error_that_goes_against_a_person(favorable, rate):
    figure = (
        section_of(samples.edited(samples.result(), "decision", favorable=favorable), "accuracy")
        .tables[0]
        .figures[0]
    )
    assert marks(figure, Dots)[1].values == [rate]
    assert f"(95% interval {marks(figure, Dots)[1].low[0]:.1%} to " in figure.caption
    assert bool(figure.findings) == (favorable == "high")  # The sample's flag is on false negatives.


def test_what_is_nil_or_suppressed_is_said_and_not_drawn_as_an_empty_plot():
    pair = samples.pair()
    flat = pair.ale.model_copy(update={"z": (1e-17 * np.array(pair.ale.z)).tolist()})
    hidden = samples.flag("my_check", estimate={"reason": "Suppressed."})
    result = samples.result(
        FULL,
        pairs=[pair.model_copy(update={"ale": flat})],
        findings=[hidden],
        effects=[samples.effect(heterogeneity=1e-17)],
    )
    nil = result.overview.interactions[0].model_copy(update={"strength": 1e-17})
    result = samples.edited(result, "overview", interactions=[nil])
    pairs = section_of(result, "pairs")
    assert (pairs.interactions, len(pairs.pairs[0].figures), figures_by_flag(result)) == ([], 2, {})
    assert any("Every row’s curve has the same shape." in figure.caption for figure in all_figures(result))


def test_levels_are_matched_by_name_when_ale_orders_them_differently():
    ale = samples.curve(["South", "North", "East"], [-0.1, 0.2, 0.0])
    figure = figures_of(samples.effect("region", samples.REGIONS, "categorical", ale=ale))[
        "Local effect (ALE)"
    ]
    (dots,) = marks(figure, Dots)
    assert {figure.plot.position.names[at]: y for at, y in zip(dots.at, dots.values, strict=True)} == dict(
        zip(ale.x, ale.y, strict=True)
    )


def test_outliers_are_left_off_the_axis_and_special_points_stand_apart():
    x = [0.0, 10.0, 20.0, 30.0, 1e6]
    data = {"edges": x, "rows": [9, 9, 9, 1], "share": [0.3, 0.3, 0.3, 0.01], "view": (0, 40)}
    special = {
        "label": "missing",
        "rows": 9,
        "share": 0.09,
        "pdp": samples.estimate(0.2),
        "ale": samples.estimate(-0.2),
    }
    figure = figures_of(samples.effect(x=x, distribution=data, special=[special]))["Average output (PDP)"]
    assert (
        max(marks(figure, Line)[0].at)
        == 40
        < marks(figure, Dots)[0].at[0]
        < figure.plot.position.limits[1]
        < 60
    )
    assert "at 1,000,000" not in figure.caption
    assert "the full range is 0 to 1,000,000" in figure.caption
    assert {"missing", "20%"} <= set(texts(figure.plot))


def test_one_wild_ice_line_does_not_flatten_the_rest():
    ice = {"lines": [[float(n)] * 7 for n in range(20)] + [[1e6] * 7], "anchor": 0}
    model = samples.result().model.model_copy(update={"output": "value", "task": "regression"})
    figure = figures_of(samples.effect(ice=ice), model=model)["Single rows (ICE)"]
    assert figure.plot.value.limits[1] < 20
    assert "A few lines leave the plot." in figure.caption


def test_rounding_error_is_not_blown_up_to_fill_a_plot():
    lines = [[1.5 + 1e-13 * n**9 / 20**9] * 6 for n in range(21)] + [[1.5 + 1e-11] * 6]
    slopes = {"mean": samples.curve(samples.AGES[1:], [1.5] * 6), "spread": [0] * 6, "lines": lines}
    figure = figures_of(samples.effect(derivative=slopes), report=FULL)["Derivative ICE"]
    assert (figure.plot.value.limits, figure.caption) == (
        None,
        "As age goes up, the average probability of repayment rises at the same rate throughout.",
    )


def test_a_features_page_tells_its_worst_flags_first_and_shades_a_flagged_level():
    mild = [samples.flag(f"a{n}", feature="sex", severity="marginal", group=None) for n in range(2)]
    worst = samples.flag("direct_effect", feature="sex", severity="high")
    story = {
        "headline": "Sex",
        "text": "Sex.",
        "severity": "high",
        "findings": [f.id for f in (*mild, worst)],
    }
    effect = samples.effect("sex", ["Male", "Female"], "categorical")
    (page,) = section_of(
        samples.result(effects=[effect], findings=[*mild, worst], stories=[story]), "features"
    ).pages
    assert page.quoted[0] == worst
    assert [span.start for span in marks(page.figures[0], Span)] == [0.5]


def test_curves_on_the_logit_scale_are_not_written_as_percents():
    overview = samples.result().overview.model_copy(update={"scale": "logit"})
    figure = figures_of(samples.effect(), overview=overview)["Average output (PDP)"]
    assert "Log-odds of repayment" in texts(figure.plot)
    assert "%" not in figure.caption + "".join(texts(figure.plot))


def test_regions_without_data_are_gray_in_maps_and_surfaces():
    for figure in section_of(samples.result(), "pairs").pairs[0].figures:
        (heat,) = marks(figure, Heat)
        full = replace(figure.plot, marks=[replace(heat, has_data=np.ones_like(heat.has_data).tolist())])
        assert share_of(NO_DATA, figure.plot) > share_of(NO_DATA, full) + 0.002


def test_long_names_lose_their_shared_words_first():
    axis = names_axis([*LONG_LEVELS, "missing"])
    assert axis.names[-2:] == ["…24…", "missing"]
    assert axis.shortened == ["Managers and professionals in a large firm, grade … of the national scale"]


def test_names_that_shorten_alike_are_numbered_and_spelled_out():
    names = [f"{'a' * 30}{letter}{'z' * 30}" for letter in "XY"]
    axis = names_axis(names, wrap=False)
    assert [name[:5] for name in axis.names] == ["(1) a", "(2) a"]
    assert axis.shortened == [f"(1) {names[0]}", f"(2) {names[1]}"]
    assert len(set(legend_names(names).values())) == 2


def test_dollars_underscores_and_controls_are_drawn_as_typed():
    labels = ["$10k-$20k", "$10_$20", "_hidden", "bell\x07"]
    plot = Plot(PlotAxis(), PlotAxis(), [Line([0, 1], [0, 1], Pen("black"), label=label) for label in labels])
    assert set(labels) <= set(texts(plot))
    assert len(outline("$10k-$20k", False)) == sum(len(outline(letter, False)) for letter in "$10k-$20k")
    assert outline("\x07", False).vertices.tolist() == outline("[U+0007]", False).vertices.tolist()


def test_a_tall_surface_keeps_its_names_on_the_sheet():
    levels = ["no checking account", "200+ DM or salary account", "below 0 DM", "0 to 199 DM"]
    pair = samples.pair(levels, levels, ("categorical",) * 2)
    pixels = np.asarray(
        draw(section_of(samples.result(pairs=[pair]), "pairs").pairs[0].figures[1].plot).canvas.buffer_rgba()
    )
    assert pixels[:, [0, -1]].min() == 255


def test_dollars_do_not_break_a_surface():
    pair = samples.pair(y=["$10_$20", "$10k-$20k"], labels=("$a_$", "b"))
    assert draw_png(section_of(samples.result(pairs=[pair]), "pairs").pairs[0].figures[1].plot)


@pytest.mark.filterwarnings("error::UserWarning")  # Matplotlib only warns of a missing glyph.
@pytest.mark.parametrize("name", ["申请", "ผส", "आव", "مد", "אב"])
def test_other_scripts_are_drawn_in_a_font_that_has_them(name):
    if uncovered_in(name):
        pytest.skip("needs a font for this script, such as Debian's fonts-noto-core and fonts-noto-cjk")
    first, second = (outline(letter, False).vertices.tolist() for letter in name)
    assert first != second


@pytest.mark.parametrize(
    ("axis", "limits", "labels"),
    [
        (PlotAxis(factor=100, suffix="%"), (0, 0.0031), ["0%", "0.1%", "0.2%", "0.3%"]),
        (PlotAxis(), (0, 2.1e6), ["0", "0.5M", "1.0M", "1.5M", "2.0M"]),
        (PlotAxis(), (0, 1.05e6), ["0", "0.5M", "1.0M"]),
        (PlotAxis(whole=True), (2019.9, 2022.1), ["2020", "2021", "2022"]),
        (PlotAxis(signed=True), (-1.1, 1.1), ["−1.0", "−0.5", "0", "+0.5", "+1.0"]),
        (PlotAxis(), (0, 3.1e-9), ["0", "1e-09", "2e-09", "3e-09"]),
        (PlotAxis(dates=True), (19700, 20900), ["2024", "2025", "2026", "2027"]),
    ],
)
def test_ticks_are_round_and_distinct(axis, limits, labels):
    assert [label for _, label in ticks_across(axis, limits, 150)] == labels


UNLIKE = [f"{n} {name} {n}" for n, name in enumerate(LONG_LEVELS)]
HARD = {
    "long levels": {"effects": [samples.effect(UNLIKE[0], UNLIKE, "categorical", groups=UNLIKE[:9])]},
    "dates": {"effects": [samples.effect("opened", DATES, "date")]},
    "large numbers": {"effects": [samples.effect("income", [1_000_001.0, 1_000_004.0, 1_000_009.0])]},
    "two sets of levels": {"pairs": [samples.pair(UNLIKE[:12], UNLIKE[:20], ("categorical",) * 2)]},
    "groups": {"groups": [samples.group(name, 0.3, name == UNLIKE[0]) for name in UNLIKE]},
}


@pytest.mark.parametrize("case", HARD)
def test_no_text_is_cut_off_or_overprinted(case):
    nothing = {"effects": [], "pairs": [], "gaps": [], "groups": [], "findings": []}
    for figure in all_figures(samples.result(**nothing | HARD[case])):
        sheet = draw(figure.plot)
        boxes = [
            (
                Bbox(
                    [
                        np.min(w.path.vertices[w.path.codes != 79], 0),
                        np.max(w.path.vertices[w.path.codes != 79], 0),
                    ]
                ),
                w.text,
            )
            for w in sheet.written
            if w.text.strip()
        ]
        page = Bbox.from_bounds(-0.5, -0.5, sheet.width + 1, sheet.height + 1)
        assert [
            text for box, text in boxes if not (page.contains(*box.min) and page.contains(*box.max))
        ] == []
        assert [
            (a[1], b[1]) for a, b in combinations(boxes, 2) if a[0].padded(-0.2).overlaps(b[0].padded(-0.2))
        ] == []
