"""Reading a page that Django's test client fetched."""

import csv
import html
import io
import json
import re

from django.utils.html import strip_tags


def words(response):
    """What a reader sees, on one line."""
    markup = re.sub(
        r"<script.*?</script>|<span class=\"term-meaning\".*?</span>", "", response.text, flags=re.S
    )
    return " ".join(html.unescape(strip_tags(markup)).split())


def charts(response):
    """Each figure by its description."""
    found = re.findall(
        r'class="chart" role="img" aria-label="(.*?)".*?<script.*?>(.*?)</script>', response.text
    )
    return {html.unescape(description): json.loads(figure) for description, figure in found}


def csv_rows(response):
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"), newline="")))


def opened(response):
    """The hidden field in which an edit form remembers the values that it showed."""
    return html.unescape(re.search(r'name="opened" value="(.*?)"', response.text)[1])
