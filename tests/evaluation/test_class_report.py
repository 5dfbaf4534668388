from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr

from helpers.data.quiz import Quiz
from helpers.data.simulate import simulate_class
from helpers.evaluation.class_report_flags import EASY, FEW, FLAT, HARD, MISKEYED, review_questions
from helpers.evaluation.class_report_trials import flag_rates
from helpers.report.analysis import analyse, simulated_quiz


def quiz_of(answers):
    answers = answers.astype({"student": str, "question": str}).reset_index(drop=True)
    questions, given = list(answers["question"].unique()), answers.groupby("student", sort=False).size()
    return Quiz("quiz.csv", "long table", answers, questions, len(questions) - given, [])


def backwards(answers, *questions):
    return answers.assign(
        correct=np.where(answers["question"].isin(questions), 1 - answers["correct"], answers["correct"])
    )


def test_correlation_is_pearsons_with_the_total_of_the_rest():
    answers = simulate_class(80, 10).answers
    y = answers["correct"].to_numpy().reshape(80, 10)
    expected = [pearsonr(y[:, j], y.sum(axis=1) - y[:, j])[0] for j in range(10)]
    np.testing.assert_allclose(review_questions(*answers.to_numpy().T)["correlation"], expected)


@pytest.mark.parametrize(("guessing", "power"), [(0, 0.75), (0.25, 0.55)])
def test_few_sound_questions_and_most_faulty_ones_are_called_miskeyed(guessing, power):
    rates = flag_rates(30, 15, 300, guessing)
    assert rates["sound"] < 0.02 and rates["marked backwards"] > power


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
    without = analyse(quiz_of(quiz.answers[quiz.answers["question"] != "Q7"]))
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
    answers = simulated_quiz().answers
    one, other = analyse(quiz_of(answers)), analyse(quiz_of(answers.sample(frac=1, random_state=0)))
    pd.testing.assert_frame_equal(one.questions, other.questions, check_like=True, atol=1e-4)
    np.testing.assert_allclose(one.students["ability"], other.students["ability"][one.students.index], atol=1e-4)


def test_try_next_is_the_easiest_of_what_was_missed():
    quiz = simulated_quiz()
    report = analyse(quiz)
    easiest_first = report.questions["share_correct"].drop("Q7").sort_values(ascending=False, kind="stable").index
    for student, answers in quiz.answers.groupby("student"):
        missed = easiest_first.difference(answers.loc[answers["correct"] == 1, "question"], sort=False)
        assert [quiz.questions[j] for j in report.students.loc[student, "try_next"]] == list(missed[:3])


def test_the_stronger_halfs_answer_is_offered_as_the_true_key():
    quiz = simulated_quiz()
    wrong = np.where(quiz.answers["question"] == "Q7", "14", quiz.answers.index.astype(str))
    report = analyse(replace(quiz, responses=pd.Series(np.where(quiz.answers["correct"], "20", wrong))))
    assert report.questions["favoured_answer"].to_dict() == dict.fromkeys(quiz.questions, "") | {"Q7": "14"}


def test_a_miskeyed_questions_own_curve_recovers_the_planted_one():
    planted = simulate_class(2000, 30, seed=2)
    found = analyse(quiz_of(backwards(planted.answers, 0))).questions.iloc[0]
    assert abs(found["discrimination"] + planted.discrimination[0]) < 3 * found["discrimination_se"] < 0.35
    assert abs(found["difficulty"] - planted.difficulty[0]) < 3 * found["difficulty_se"] < 0.35
