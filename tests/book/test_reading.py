"""Links, tables and worked sums, as a page shows them. test_pages.py reads the pages in a browser."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.signal import correlate2d

from helpers.book.links import with_live_links
from helpers.display import output
from helpers.lessons.cnn import plots

FILES = {"01_a b.html", "notebooks/01_a b.ipynb"}


@pytest.mark.parametrize(
    "html, mended",
    [
        ('<a class="x" href="#marks.csv">m</a>', '<a class="x">m</a>'),
        ("<a href=../marks.csv>m</a>", "<a>m</a>"),
        ("<a href='file:///marks.csv'>m</a>", "<a>m</a>"),
        ('<a href="C:/marks.csv">m</a>', "<a>m</a>"),
        ('<a href="../notebooks/01_a%20b.ipynb">m</a>', '<a href="01_a%20b.html">m</a>'),
        (
            "(at https://a.org/b_(c)?d&amp;e).",
            '(at <a href="https://a.org/b_(c)?d&amp;e">https://a.org/b_(c)?d&amp;e</a>).',
        ),
        ("<p>http://a.org, or</p>", '<p><a href="http://a.org">http://a.org</a>, or</p>'),
        ('<a href="01_a%20b.html#c">m</a> <a href="#d" id="d">n</a> <a href="mailto:a@b.org">o</a>', None),
        ('<a href="https://a.org">https://a.org</a> <img src="https://a.org/b.png">', None),
        ('<code>https://a.org</code> <span class="math notranslate">\\(https://a.org\\)</span>', None),
        ("""<script>write('<a href="x">https://a.org</a>')</script>""", None),
    ],
)
def test_a_link_leads_somewhere_or_is_text(html, mended):
    assert with_live_links(html, FILES) == (mended or html)


def test_a_wide_table_is_shown_narrower_and_loses_nothing(monkeypatch):
    shown = []
    monkeypatch.setattr(output, "show_html", shown.append)
    words = {"model": ["a", "a"], "data": ["<Mine>", "<Mine>"], "split": ["test", "5-fold"]}
    table = pd.DataFrame(words | {"value": [0.5, 2.0], "low": [-0.25, np.nan], "high": [0.75, np.nan]})
    before = table.copy()
    output.show_table(table, 2)
    assert "<caption>data: &lt;Mine&gt;</caption>" in shown[0]
    assert re.findall("<th>(.*)</th>", shown[0]) == ["model", "split", "value", "low to high"]
    assert re.findall("<td>(.*)</td>", shown[0]) == ["a", "test", "0.50", "-0.25 to 0.75", "a", "5-fold", "2.00", ""]
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize("seed", range(3))
def test_a_convolutions_sum_adds_up_as_printed(seed):
    image, W = np.random.default_rng(seed).random((5, 5)).round(1), np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]])
    figure = plots.sliding(image, W, correlate2d(image, W, "valid"), position=4)
    plt.close(figure)
    *terms, total = re.findall(
        r"-?\d+", re.sub(r"[ .]", "", figure.texts[-1].get_text()).replace("−", "-")
    )  # in tenths
    assert len(terms) > 3 and sum(map(int, terms)) == int(total)


def test_long_remarks_that_repeat_become_notes(monkeypatch):
    shown, remark = [], "a < b, " * 10
    monkeypatch.setattr(output, "show_html", shown.append)
    output.show_table(pd.DataFrame(np.eye(4, 5)).assign(cause=[remark, "", "Luck.", remark]), 0)
    assert re.findall("<td>(.*)</td>", shown[0])[5::6] == ["note 1", "", "note 2", "note 1"]
    assert re.findall("<li>(.*?)</li>", shown[0]) == [remark.replace("<", "&lt;"), "Luck."]
