from datetime import datetime, timedelta

import pytest
from django.template import Context, Template


@pytest.mark.parametrize(
    ("expression", "value", "shown"),
    [
        ("x|signed", 0.0421, "+0.042"),
        ("x|signed", -0.0421, "−0.042"),
        ("x|signed", 0.00004, "+0.000040"),
        ("x|signed", -1e-17, "0.000"),
        ("x|signed:2", 0.004, "+0.004"),
        ("x|number:3", -0.0002, "−0.00020"),
        ("x|signed:2", 1e-17, "0.00"),
        ("x|percent", 0.0002, "&lt;0.1%"),
        ("x|signed", None, "–"),
        ("x.low|signed", None, "–"),
        ("x|number", 1200000, "1,200,000"),
        ("x|number", float("nan"), "–"),
        ("x|percent", -0.256, "−25.6%"),
        ("x|percent:0", 1, "100%"),
        ("x|duration", 0.2, "under a second"),
        ("x|duration", 59.7, "about 1 min"),
        ("x|duration", timedelta(minutes=90), "about 1 h 30 min"),
        ("x|when", None, "–"),
    ],
)
def test_figures_read_well(expression, value, shown):
    assert Template("{{ " + expression + " }}").render(Context({"x": value})) == shown


def test_a_time_is_sent_in_utc():
    context = Context({"x": datetime.fromisoformat("2026-03-01T10:00+02:00")})
    assert 'datetime="2026-03-01T08:00:00+00:00"' in Template("{{ x|when }}").render(context)
