"""On many random classes, what the page says agrees with the figures that it prints."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from helpers.data.quiz import Quiz
from helpers.report import wording
from helpers.report.analysis import analyse
from helpers.report.page import ReportPage

pytestmark = pytest.mark.filterwarnings("error")


def random_quiz(seed):
    """Of any size and difficulty, with flat and backwards questions, wrong keys, partial credit, penalties and gaps."""
    rng = np.random.default_rng(seed)
    n, m = rng.choice([1, 3, 10, 14, 20, 30, 60, 250]), rng.choice([1, 2, 4, 6, 10, 16])
    slope, out_of = rng.choice([-1, 0, 0.4, 1, 1, 1.5, 2], m), rng.choice([1, 1, 1, 3, 10], m)
    p = expit(slope * rng.normal(size=(n, 1)) + rng.normal(rng.normal(), 1.5, m))
    chose, key = np.where(rng.random((n, m)) < p, 0, rng.integers(1, 4, (n, m))), 1 * (rng.random(m) < 0.2)
    lettered = (out_of == 1) & (rng.random(m) < rng.choice([0, 0.7, 1]))
    points = np.where(lettered, np.where(chose == key, 1, rng.choice([0, 0, -0.25])), rng.binomial(out_of, p))
    i, j = np.nonzero((rng.random((n, m)) < rng.choice([1, 1, 0.9, 0.45])) | np.eye(n, m, dtype=bool))
    labels, letters = [f"Q{k + 1}" for k in range(m)], np.array(list("ABCD"))
    marks = pd.DataFrame({"points": 1.0 * points[i, j], "out_of": 1.0 * out_of[j]}).assign(
        student=pd.Categorical.from_codes(i, [f"S{k}" for k in range(n)]),
        question=pd.Categorical.from_codes(j, labels),
        share=(points / out_of).clip(0, 1)[i, j],
        response=pd.Categorical(np.where(lettered, letters[chose], "")[i, j]),
    )
    keys = [(letter,) * bool(has) for letter, has in zip(letters[key].tolist(), lettered, strict=True)]
    items = pd.DataFrame(
        {"number": "", "place": range(1, m + 1), "out_of": out_of, "key": keys, "mixed": False}, labels
    )
    return Quiz.of("quiz.csv", "random", marks.assign(skipped=False), items, [])


def plain(html):
    return " ".join(re.sub("(?s)<svg.*?</svg>|<[^>]*>", " ", html.split("</style>")[-1]).replace("−", "-").split())


def numbers(pattern, text):
    return [float(found) for found in re.findall(pattern, text)]


def check_question(q, reason, card):
    shares, (shown,) = numbers(r"(-?\d+)%", reason), numbers(r"(?:Right|earned) (-?\d+)%", card)
    assert abs(shown - 100 * q.share_of_points) <= 1
    slopes = numbers(r"(?:Correlation|Discrimination) (-?\d\.\d+)", card)
    if "did worse" in reason:
        assert shares[0] < shares[1] and all(x <= 0 for x in slopes)
    elif "no better" in reason:
        assert shares[0] <= shares[1] + 11 and all(x <= 0.1 for x in numbers(r"Correlation (-?\d\.\d+)", card))
    elif "agreed on another" in reason:
        assert shares[0] >= max(50, 5 * shares[1]) and "likely right" not in card
        assert re.search(rf"✓ key \S+ {shares[1]:.0f}%", card) and re.search(rf"[A-D] \S+ {shares[0]:.0f}%", card)
    elif "stronger half" in reason:
        assert f"{q.suggested_key} ← likely right {shares[2]:.0f}% {shares[0]:.0f}%" in card
        assert f"{q.key[0]} ✓ key {shares[3]:.0f}% {shares[1]:.0f}%" in card
        assert shares[0] > shares[1] or numbers(r"likely right \S+ \S+ \S+ (-?[\d.]+)", card)[0] > np.fmax(
            0, q.correlation
        )
    elif q.flag in ("too easy", "too hard"):
        assert shown >= 90 if q.flag == "too easy" else shown <= 20
        assert (
            shares == [shown] if shares else (shown == 100) == ("All" in reason) and (shown == 0) == ("None" in reason)
        )


@pytest.mark.parametrize("seed", range(60))
def test_no_sentence_contradicts_the_figures_beside_it(seed):
    report = analyse(random_quiz(seed))
    page = ReportPage(report)
    names = ["summary", "read", "questions_to_check", "students_to_help", "reliability", "every_student", "method"]
    text, cards = {name: plain(page.section(name)) for name in names}, page.section("every_question")
    assert not re.search(r"\b(nan|inf|None)\b(?! of)", " ".join([*text.values(), plain(cards)]))
    cards = map(plain, cards.split('class="card"')[1:])
    for q, reason, card in zip(report.questions.itertuples(), wording.reasons(report), cards, strict=True):
        check_question(q, reason.replace("−", "-"), card)

    (mean,) = numbers(r"(-?\d+)% average score", text["read"])
    assert f"averaged {mean:.0f}%" in text["summary"] and f"mean score is {mean:.0f}%" in text["reliability"]
    assert mean >= 50 or "did badly" in text["students_to_help"] and "stands out" not in text["students_to_help"]
    assert all(score < 70 for score in numbers(r"S\d+ (-?\d+)%", text["students_to_help"]))
    for alpha, verdict in re.findall(r"is (-?[\d.]+), which is (\w+)", text["reliability"]):
        assert verdict == ["low", "modest", "fair", "good"][np.searchsorted([0.5, 0.7, 0.8], float(alpha), "right")]
        assert verdict == "low" or "agree so little" not in text["read"]


def test_only_none_is_0_percent_and_only_all_is_100():
    assert [wording.percent(x) for x in (0, 0.001, 0.714, 0.999, 1)] == ["0%", "1%", "71%", "99%", "100%"]


def test_a_reference_to_a_question_cannot_mean_another():
    items = pd.DataFrame(
        {"number": ["2", "", "6(a)", ""], "place": [1, 2, 3, 12]}, [f"A long title {x}" for x in "wxyz"]
    )
    assert wording.tags(items) == ["No. 2", "2nd", "No. 6(a)", "12th"]
    assert wording.references(items).tolist() == ["A long title w", "A long title x", "6(a)", "12"]
