import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import pearsonr, spearmanr

from helpers.data.quiz import HIDDEN, Quiz
from helpers.data.simulate import simulate_class
from helpers.evaluation.class_report_flags import EASY, FEW, FLAT, HARD, MISKEYED
from helpers.evaluation.class_report_scores import alpha_interval, cronbach_alpha
from helpers.evaluation.class_report_trials import flag_rates
from helpers.models.irt import IRT
from helpers.report.analysis import analyse, simulated_quiz
from helpers.report.levels import ESTIMATES, _OnShares
from helpers.report.page import ReportPage

pytestmark = pytest.mark.filterwarnings("error")


def quiz_of(answers, **items):
    """From rows of student, question and `correct`, a share of the points; and perhaps out_of and response."""
    marks = answers.assign(**{name: answers.get(name, usual) for name, usual in (("out_of", 1.0), ("response", ""))})
    marks = marks.assign(share=1.0 * marks["correct"], points=marks["correct"] * marks["out_of"])
    for name in ("student", "question", "response"):
        marks[name] = pd.Categorical(text := marks[name].astype(str), text.unique())
    table = marks.groupby("question")[["out_of"]].max().set_axis(marks["question"].cat.categories)
    keys = marks[marks["share"] == 1].groupby("question")["response"].unique()
    keys = [tuple(filter(None, keys.get(label, []))) for label in table.index]
    about = {"number": "", "place": range(1, len(table) + 1), "key": keys, "mixed": False} | items
    return Quiz.of("quiz.csv", "long table", marks.assign(skipped=False), table.assign(**about), [])


def backwards(answers, *questions):
    return answers.assign(
        correct=np.where(answers["question"].isin(questions), 1 - answers["correct"], answers["correct"])
    )


def essays(students, questions, noise=0.4, seed=0):
    """Marks in tenths, of questions worth 1, 2, 3… points; and the planted abilities."""
    rng = np.random.default_rng(seed)
    theta, (i, j) = rng.normal(size=students), np.indices((students, questions)).reshape(2, -1)
    share = expit(0.6 * theta[i] + rng.normal(0.5, 0.5, questions)[j] + noise * rng.normal(size=len(i))).round(1)
    return pd.DataFrame({"student": i, "question": j, "correct": share, "out_of": j + 1.0}), theta


def lettered(students=80, questions=10, key="B", seed=0):
    """A is always right, but the first question is marked by `key`."""
    planted = simulate_class(students, questions, seed=seed, guessing=0.25)
    answers = planted.answers.assign(response=np.array(list("ABCD"))[planted.choices()])
    marked = np.where(answers["question"] == 0, answers["response"].isin(list(key)), answers["correct"])
    return answers.assign(correct=marked)


@pytest.mark.parametrize("answers", [simulate_class(80, 10).answers.assign(out_of=1), essays(80, 10)[0]])
def test_correlation_is_pearsons_with_the_points_on_the_rest(answers):
    y = (answers["correct"] * answers["out_of"]).to_numpy().reshape(80, 10)
    expected = [pearsonr(y[:, j], y.sum(axis=1) - y[:, j])[0] for j in range(10)]
    np.testing.assert_allclose(analyse(quiz_of(answers)).questions["correlation"], expected)


def test_alpha_and_its_error_match_the_published_example():
    """Shrout and Fleiss (1979) give 0.91, as ICC(3, k). The other digits and the interval are pingouin's."""
    points = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]])
    i, j = np.indices(points.shape).reshape(2, -1)
    report = analyse(quiz_of(pd.DataFrame({"student": i, "question": j, "correct": points[i, j] / 10, "out_of": 10})))
    assert report.alpha == pytest.approx(0.9093155) and report.mean == pytest.approx(points.mean() / 10)
    np.testing.assert_allclose(alpha_interval(report.alpha, 6, 4), [0.676, 0.986], atol=5e-4)
    residuals = points - points.mean(axis=0) - points.mean(axis=1, keepdims=True) + points.mean()
    assert 40 * report.error == pytest.approx(np.sqrt(4 * np.sum(residuals**2) / 15))  # Hoyt's, by analysis of variance


def test_alpha_with_missing_answers_takes_pandas_pairwise_covariances():
    points = essays(50, 6)[0]["correct"].to_numpy().reshape(50, 6)
    points = np.where(np.random.default_rng(0).random(points.shape) < 0.2, np.nan, points)
    covariance = pd.DataFrame(points).cov().to_numpy()
    assert cronbach_alpha(points) == pytest.approx(6 / 5 * (1 - covariance.trace() / covariance.sum()))
    assert np.isnan([cronbach_alpha(x) for x in (points[:, :1], np.ones((5, 3)), np.eye(2)[[0, 1, 0]])]).all()


@pytest.mark.parametrize(("guessing", "power"), [(0, 0.75), (0.25, 0.55)])
def test_from_marks_alone_few_sound_questions_and_most_backwards_ones_are_called_miskeyed(guessing, power):
    rates = flag_rates(30, 15, 200, guessing)
    assert rates["sound"] < 0.02 and rates["marked backwards"] > power


@pytest.mark.parametrize(("guessing", "evenness", "quizzes"), [(0, 100, 600), (0.25, 1.5, 300)])
def test_from_responses_four_wrong_keys_in_five_are_found_at_little_cost(guessing, evenness, quizzes):
    rates = flag_rates(30, 15, quizzes, guessing, responses=True, evenness=evenness)
    assert rates["sound"] <= 0.005 and rates["keyed to a wrong option"] >= 0.8


@pytest.mark.parametrize("key", ["B", "BC", ""])
def test_the_right_option_is_suggested_whatever_the_key_names(key):
    questions = analyse(quiz_of(lettered(key=key))).questions
    assert questions["suggested_key"].tolist() == ["A"] + [""] * 9
    assert (questions["flag"] == MISKEYED).tolist() == [True] + [False] * 9


def test_a_key_for_another_version_is_mended_throughout():
    answers = lettered(200, 20)
    report = analyse(quiz_of(answers.assign(correct=1 * (answers["response"] == "B"))))
    assert (report.questions["suggested_key"] == "A").all() and report.students["ability"].isna().all()
    assert "for another version" in ReportPage(report).html()


@pytest.mark.parametrize("seed", range(5))
def test_a_key_out_of_step_is_doubted_as_a_whole(seed):
    answers, rng = lettered(100, 16, key="A", seed=seed), np.random.default_rng(seed)
    key = rng.permutation(list("ABCD" * 4))
    report = analyse(quiz_of(answers.assign(correct=1 * (answers["response"] == key[answers["question"]]))))
    suggested = report.questions["suggested_key"]
    assert "The key as a whole looks wrong" in ReportPage(report).section("read")
    assert (suggested[key == "A"] == "").all() and (suggested[key != "A"] == "A").sum() >= 10


def choices(students, ease, seed, guessing=0.0):
    """Fifteen questions to which A is the right answer."""
    rng, (i, j) = np.random.default_rng(seed), np.indices((students, 15)).reshape(2, -1)
    p = guessing + (1 - guessing) * expit(1.3 * (rng.normal(size=students)[i] + rng.normal(ease, 0.7, 15)[j]))
    response = np.where(rng.random(len(i)) < p, "A", rng.choice(list("BCD"), len(i)))
    return pd.DataFrame({"student": i, "question": j, "response": response, "correct": 1 * (response == "A")})


@pytest.mark.parametrize(("students", "ease"), [(30, -1), (30, -1.5), (100, -1.2), (300, -1.5)])
def test_a_weak_class_with_the_right_key_is_not_told_to_change_it(students, ease):
    reports = [analyse(quiz_of(choices(students, ease, seed))) for seed in range(15)]
    assert not any(report.wrong_key for report in reports)
    assert sum((report.questions["flag"] == MISKEYED).sum() for report in reports) <= (students == 30) * 3


@pytest.mark.parametrize("ease", [-1.5, -0.5, 0.5, 2])
def test_a_suggested_key_never_contradicts_the_table_shown_with_it(ease):
    suggestions = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        answers = choices(rng.choice([12, 30, 80]), ease, seed, rng.choice([0, 0.25]))
        keys = [rng.choice(["B", "CD"]) if wrong else "A" for wrong in rng.random(15) < rng.choice([0.1, 0.3, 0.9])]
        answers["correct"] = [1 * (x in keys[j]) for j, x in zip(answers["question"], answers["response"], strict=True)]
        report = analyse(quiz_of(answers.sample(frac=rng.choice([1, 0.9]), random_state=seed)))
        for rival in report.options.query("suggested").itertuples():
            q, key = report.questions.iloc[rival.question], report.options.query("keyed & question == @rival.question")
            assert not rival.correlation < np.nanmax([0, *key["correlation"]]) - 1e-6
            if q.stronger:
                assert rival.stronger > key["stronger"].sum() or rival.stronger / q.stronger > rival.weaker / q.weaker
            else:
                assert rival.chosen > key["chosen"].sum()
            suggestions += 1
    assert suggestions > 20


def test_an_outvoted_key_is_doubted_but_nothing_is_suggested_against_the_correlations():
    answers = choices(30, 0.5, 0).query("question > 0")
    best = answers.groupby("student")["correct"].sum().idxmax()
    first = pd.DataFrame({"student": range(30), "question": 0, "correct": 1 * (np.arange(30) == best)})
    report = analyse(quiz_of(pd.concat([first.assign(response=np.where(first["correct"], "B", "A")), answers])))
    q = report.questions.iloc[0]
    assert q.flag == MISKEYED and q.correlation > 0 and not q.suggested_key
    text = ReportPage(report).section("questions_to_check")
    assert f"{1 - 1 / q.stronger:.0%} agreed on another answer" in text and "rekey" not in text


@pytest.mark.parametrize(("students", "verdict"), [(3, False), (9, False), (10, True)])
def test_alpha_has_no_verdict_in_a_tiny_class_and_no_interval_without_width(students, verdict):
    i, j = np.indices((students, 3)).reshape(2, -1)
    report = analyse(quiz_of(pd.DataFrame({"student": i, "question": j, "correct": i % 2})))
    text = ReportPage(report).section("reliability").split("</style>")[1]
    assert "is 1.00" in text and "between" not in text
    assert ("good" in text) == ("two times in three" in text) == ("do not rely" not in text) == verdict


def test_a_list_of_over_a_quarter_of_the_class_says_why():
    seen = set()
    for seed in range(12):
        report = analyse(quiz_of(choices(30, -2, seed)))
        seen.add(over := (report.students["flag"] != "").mean() > 0.25)
        assert ("longer than a quarter" in ReportPage(report).section("students_to_help")) == over
    assert len(seen) == 2


def test_a_key_that_nobody_chose_is_listed_and_doubted():
    answers = lettered(30, key="")
    answers.loc[answers["question"] == 0, "response"] = "C"
    report = analyse(quiz_of(answers, key=[("B",)] + [("A",)] * 9))
    assert report.options[["option", "keyed", "chosen"]][:2].to_numpy().tolist() == [["B", True, 0], ["C", False, 30]]
    assert report.questions["suggested_key"].iloc[0] == "C"


@pytest.mark.parametrize("guesses", ["ABCD", "AAABBBCCCD"])
def test_a_large_class_guessing_at_a_question_suggests_no_key(guesses):
    answers, rng = lettered(3000, 20, key="A"), np.random.default_rng(0)
    answers["response"] = answers["response"].where(answers["question"] > 4, rng.choice(list(guesses), len(answers)))
    flags = analyse(quiz_of(answers.assign(correct=1 * (answers["response"] == "A")))).questions["flag"]
    assert (flags[:5] == FLAT).all() and MISKEYED not in set(flags)


def test_options_are_counted_and_correlated():
    answers = lettered(key="A")
    report, y = analyse(quiz_of(answers)), answers["correct"].to_numpy().reshape(80, 10)
    assert len(report.options) == len(answers.groupby(["question", "response"]))
    for row in report.options.itertuples():
        chose = answers["response"].to_numpy().reshape(80, 10)[:, row.question] == row.option
        assert row.chosen == chose.sum() == row.stronger + row.weaker and row.keyed == (row.option == "A")
        assert row.correlation == pytest.approx(pearsonr(1 * chose, y.sum(axis=1) - y[:, row.question])[0])


def test_essays_random_questions_and_hidden_responses_are_no_options():
    answers = lettered(200)
    own = "An answer of my own, number " + answers["student"].astype(str)
    for question, others in {1: own, 3: HIDDEN, 4: "x" + (answers["student"] // 2).astype(str)}.items():
        kept = (answers["question"] != question) | (answers["correct"] == 1) & (question != 1)
        answers["response"] = answers["response"].where(kept, others)
    answers.loc[answers["question"] == 5, ["response", "correct"]] = HIDDEN, 0
    report = analyse(quiz_of(answers, mixed=np.arange(10) == 0))
    shown = report.options.groupby("question")["option"].agg(list)
    assert not {0, 1, 5} & set(shown.index) and shown[3] == ["A"] and len(shown[4]) == 26 and "A" in shown[4]
    assert not report.questions["suggested_key"].any()


def test_partial_credit_places_students_with_honest_errors():
    tables = []
    for seed in range(12):
        answers, theta = essays(40, 6, seed=seed)
        report = analyse(quiz_of(answers))
        assert report.reliability == pytest.approx(report.alpha, abs=0.12)
        shares = answers.groupby("student")["correct"].sum().round(6)
        assert spearmanr(report.students["ability"].round(6), shares)[0] == pytest.approx(1)
        tables.append(report.students.assign(planted=theta))
    students = pd.concat(tables)
    assert 0.91 < ((students["ability"] - students["planted"]).abs() < 1.96 * students["ability_se"]).mean() < 0.99


def test_a_share_counts_as_that_much_of_a_right_answer_and_the_rest_of_a_wrong_one():
    """Four answers that each earn s are, to the model, 4s right answers and the rest wrong."""
    answers = essays(30, 6)[0].assign(share=lambda table: (4 * table["correct"]).round() / 4)
    four = answers.loc[answers.index.repeat(4)]
    whole = IRT("2pl").fit(four[["student", "question"]], np.arange(len(four)) % 4 < 4 * four["share"])
    shares = _OnShares("2pl").fit_shares(answers, worth=4)
    np.testing.assert_allclose(shares.students_[["ability", "ability_se"]], whole.students_.iloc[:, 2:4], atol=1e-6)
    pd.testing.assert_frame_equal(shares.questions_[ESTIMATES[:4]], whole.questions_[ESTIMATES[:4]], atol=1e-4)
    np.testing.assert_allclose(shares.questions_["infit"], 1, atol=0.05)


def test_each_planted_fault_gets_its_flag():
    answers, rng = backwards(simulate_class(600, 15, seed=1).answers, 0, 1), np.random.default_rng(0)
    for question, share in {2: 1, 3: 0, 4: 0.5}.items():
        answers.loc[answers["question"] == question, "correct"] = (rng.random(600) < share).astype(np.int8)
    report = analyse(quiz_of(answers[(answers["question"] != 5) | (answers["student"] < 4)]))
    questions = report.questions
    assert questions["flag"].tolist()[:6] == [MISKEYED, MISKEYED, EASY, HARD, FLAT, FEW]
    assert not questions["flag"][6:].isin([MISKEYED, FLAT]).any()
    assert (questions["discrimination"][:2] < 0).all() and np.isfinite(questions["difficulty_se"]).all()
    assert not {0, 1, 3, 4} & {j for positions in report.students["try_next"] for j in positions}


def test_a_miskeyed_question_does_not_move_the_students():
    quiz = simulated_quiz()
    report = analyse(quiz)
    without = analyse(quiz_of(quiz.marks[quiz.marks["question"] != "Q7"].rename(columns={"share": "correct"})))
    assert report.questions.loc["Q7", "flag"] == MISKEYED and report.questions.loc["Q7", "discrimination"] < 0
    np.testing.assert_allclose(report.students["ability"], without.students["ability"], atol=1e-3)
    assert report.students["correct"].sum() == quiz.answers["correct"].sum()


def test_students_intervals_and_chances_match_the_planted_abilities():
    tables = []
    for seed in range(25):
        planted = simulate_class(30, 15, seed=seed)
        tables.append(analyse(quiz_of(planted.answers)).students.assign(planted=planted.ability))
    students = pd.concat(tables)
    assert 0.92 < ((students["ability"] - students["planted"]).abs() < 1.96 * students["ability_se"]).mean() < 0.98
    listed = students[students["flag"] != ""]
    assert (listed["planted"] < -0.674).mean() == pytest.approx(listed["chance_lowest_quarter"].mean(), abs=0.1)


@pytest.mark.parametrize(("n", "m", "model"), [(1, 2, ""), (6, 10, ""), (50, 2, ""), (40, 12, "1pl"), (300, 12, "2pl")])
def test_the_model_follows_the_size_of_the_class(n, m, model):
    report = analyse(quiz_of(simulate_class(n, m).answers))
    assert report.model == model and report.students["ability"].notna().all() == bool(model)


def test_the_order_of_the_file_changes_no_estimate():
    answers = simulated_quiz().marks.rename(columns={"share": "correct"})
    one, other = analyse(quiz_of(answers)), analyse(quiz_of(answers.sample(frac=1, random_state=0)))
    pd.testing.assert_frame_equal(
        *(x.questions.drop(columns=["place", "key"]) for x in (one, other)), check_like=True, atol=1e-4
    )
    np.testing.assert_allclose(one.students["ability"], other.students["ability"][one.students.index], atol=1e-4)


def test_try_next_is_the_easiest_of_what_was_missed():
    quiz = simulated_quiz()
    report = analyse(quiz)
    easiest_first = (
        report.questions.query("flag in ('', @EASY)")["share_of_points"]
        .sort_values(ascending=False, kind="stable")
        .index
    )
    for student, answers in quiz.answers.groupby("student"):
        missed = easiest_first.difference(answers.loc[answers["correct"] == 1, "question"], sort=False)
        assert [quiz.questions[j] for j in report.students.loc[student, "try_next"]] == list(missed[:3])


def test_a_miskeyed_questions_own_curve_recovers_the_planted_one():
    planted = simulate_class(2000, 30, seed=2)
    found = analyse(quiz_of(backwards(planted.answers, 0))).questions.iloc[0]
    assert abs(found["discrimination"] + planted.discrimination[0]) < 3 * found["discrimination_se"] < 0.35
    assert abs(found["difficulty"] - planted.difficulty[0]) < 3 * found["difficulty_se"] < 0.35
