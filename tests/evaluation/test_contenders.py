"""Which saved models reach the scoreboard, under which names, and what is said of the rest."""

import numpy as np
import pytest
from scipy import stats

from helpers.data.answers import AnswerSet, split_answers
from helpers.data.simulate import simulate_class
from helpers.display import output
from helpers.display.lesson import Lesson
from helpers.evaluation import scoreboard
from helpers.evaluation.baselines import MeanBaseline
from helpers.evaluation.responses import every_split, losses, out_of_fold

TABLE = simulate_class(200, 12).answers
ANSWERS = AnswerSet("quiz", *split_answers(TABLE, (0.15, 0.15)))


class Stretched(MeanBaseline):
    def _probability(self, student, question):
        return 3 * super()._probability(student, question)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(output, "display", lambda *_, **__: None)


def save(lesson, name, model):
    train = lesson.answers.train
    lesson.save_predictions(name, model.fit(*train), 0, out_of_fold({0: model}, train)[0])


def contenders():
    return scoreboard.contenders(ANSWERS, Lesson("scoreboard", ANSWERS).saved(), 5)


def test_any_name_is_kept_and_no_model_hides_another():
    first, second = Lesson("first", ANSWERS), Lesson("second", ANSWERS)
    for name in ("k=3/λ: <b>50%2F</b>", "Same", "Clash"):
        save(first, name, MeanBaseline())
    save(second, "Same", MeanBaseline())
    for name in ("Clash", "Mean of all"):
        save(second, name, MeanBaseline("student"))
    models, notes = contenders()
    own = {"k=3/λ: <b>50%2F</b>", "Same", "Clash", "Clash (second)", "Mean of all (second)"}
    assert set(models) == own | {"Mean of all"} and not notes


def test_what_cannot_be_compared_is_named_with_the_reason():
    lesson = Lesson("mine", ANSWERS)
    save(lesson, "Stretched", Stretched())
    lesson.save_predictions("No folds", MeanBaseline().fit(*ANSWERS.train), 0)
    lesson.check_model(leaking := MeanBaseline().fit(TABLE[["student", "question"]], TABLE["correct"]))
    lesson.save_predictions("Leaking", leaking, 0)
    with pytest.raises(ValueError, match="one column of `out_of_fold`"):
        lesson.save_predictions("Short", leaking, 0, np.zeros(3))
    save(Lesson("part", AnswerSet("quiz", *split_answers(TABLE[:600], (0.15, 0.15)))), "Part", MeanBaseline())
    models, notes = contenders()
    assert set(models) == {"Mean of all", "No folds"}
    reasons = {"Leaking": "a leak", "No folds": "no rank", "Stretched": "outside 0 to 1", "Part": "other answers"}
    assert all(name in note and why in note for note, (name, why) in zip(notes, reasons.items(), strict=True))
    gains = scoreboard.gains_over("No folds", every_split(ANSWERS), scoreboard.side_by_side(models))
    assert list(gains) == ["test gain", "test gain low", "test gain high"]


def test_gains_are_paired_as_scipy_pairs_them():
    lesson = Lesson("mine", ANSWERS)
    for by in ("student", "question"):
        save(lesson, by, MeanBaseline(by))
    found, train = scoreboard.side_by_side(contenders()[0]), ANSWERS.train
    ours = scoreboard.gains_over("question", every_split(ANSWERS), found).loc["student"].iloc[:3]
    each = losses(train.y, found["5-fold"]["question"]) - losses(train.y, found["5-fold"]["student"])
    totals, counts = np.bincount(train.X["student"], each), np.bincount(train.X["student"])
    theirs = stats.bootstrap(
        (totals, counts), lambda t, c: t.sum() / c.sum(), paired=True, method="percentile", random_state=0
    )
    assert ours.tolist() == pytest.approx([each.mean(), *theirs.confidence_interval], abs=0.006)


def test_a_baseline_is_found_by_its_name_in_any_case_or_by_a_part():
    names = ["Mean of all", "Rasch", "Penalised Rasch", "IRT 2PL", "IRT 3PL", "mine", "Mine"]
    asked = {"": "Penalised Rasch", "RASCH": "Rasch", " 2pl": "IRT 2PL", "Mine": "Mine", "penal": "Penalised Rasch"}
    assert {text: scoreboard.model_named(text, names) for text in asked} == asked
    assert scoreboard.model_named("", names[:2]) == "Mean of all"
    with pytest.raises(ValueError, match=r"several models. Choose from:\s+IRT 2PL\s+IRT 3PL$"):
        scoreboard.model_named("irt", names)
    with pytest.raises(ValueError, match=r"(?s)names no model.*Mean of all.*Mine"):
        scoreboard.model_named("svm", names)
