import json

import numpy as np
from django.contrib.staticfiles import finders
from django.template import Context, Template

from oo_admin.pages.charts import ForestRow, Line, forest_plot, line_chart


def chart_of(*lines):
    return line_chart(lines, x_title="Round", y_title="Reward")


def test_markup_and_placeholders_in_a_name_stay_text():
    name = "<b>%{x}</b>"
    for figure in chart_of(Line(name, 0, [1], [2])), forest_plot([ForestRow(name, 0, 1)], x_title=name):
        text = json.dumps(figure)
        assert "&lt;b&gt;&#37;{x}&lt;/b&gt;" in text
        assert "<b>" not in text
        assert "%{x}" not in text


def test_the_tag_lets_neither_figure_nor_description_out_of_its_element():
    context = Context({"figure": {"layout": {"height": 9, "title": "</script>"}}, "about": '"><i>'})
    page = Template("{% chart figure about %}").render(context)
    assert page.count("</script>") == 1
    assert "<i>" not in page


def test_a_band_goes_around_its_line_and_skips_what_is_unknown():
    line = Line("a", 0, np.arange(3), np.array([np.nan, 2, 3]), [None, 1, 2], [None, 3, 4])
    band, curve = json.loads(json.dumps(chart_of(line), allow_nan=False))["data"]
    assert (band["x"], band["y"]) == ([1, 2, 2, 1], [3, 4, 2, 1])
    assert curve["y"] == [None, 2, 3]
    assert band["legendgroup"] == curve["legendgroup"]


def test_a_single_point_shows_with_its_interval():
    (point,) = chart_of(Line("a", 0, [1], [2], [1], [5], dashed=True))["data"]
    assert "markers" in point["mode"]
    assert (point["error_y"]["arrayminus"], point["error_y"]["array"]) == ([1], [3])


def test_a_forest_plot_spans_its_band_and_allows_a_null_interval():
    figure = forest_plot([ForestRow("a", 0, 2, 1, 4), ForestRow("b", 1, 3)], x_title="", band=0.5)
    low, high = figure["layout"]["xaxis"]["range"]
    assert low < -0.5 < 4 < high
    assert figure["data"][1]["error_x"] == {"visible": False}


def test_only_the_script_is_served_from_the_plotly_package():
    assert finders.find("plotly/plotly.min.js").endswith("plotly.min.js")
    assert finders.find("plotly/widgetbundle.js") is None
