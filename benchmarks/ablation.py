"""`python -m benchmarks.ablation`: the lesson's twelve rows, trained its way and the course project's way.

It writes benchmarks/results/ablation_*.csv, two tables in docs/estimators/autoencoder.md, and the causes that
data/reported.csv gives for these rows. Their predictions are kept in .ablation_cache/ as they are made, so a second
run repeats only ours. Delete that folder after changing one_row.py or a row's network.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from benchmarks import one_row
from benchmarks.page import DOCS, fill, markdown
from helpers.book import notebooks
from helpers.data.answers import AnswerSet, Split, load_answers
from helpers.data.paths import DATA, SHIPPED
from helpers.evaluation.intervals import bootstrap_mean
from helpers.evaluation.responses import METRICS, held_out, out_of_fold
from helpers.evaluation.seeds import fit_seeds
from helpers.lessons.autoencoder.data import matrix_and_cells, student_facts
from helpers.models import progress
from helpers.models.autoencoder import Autoencoder, extras

EPOCHS = [13, 5, 5, 5, 3, 3, 5, 15, 100, 50, 100, 300]  # the course project's, in the lesson's order of rows
THEIR_SEEDS, OUR_SEEDS = range(8), range(3)
RESULTS, CACHE = DOCS.parent / "benchmarks/results", DOCS.parent / ".ablation_cache"
OURS, THEIRS, ONE_PENALTY = "ours", "theirs", "theirs, one penalty"


def lesson_recipes(answers: AnswerSet) -> dict[str, Autoencoder]:
    """The twelve rows, from the notebook's own cell."""
    names: dict = {"answers": answers, "quick": False, "Autoencoder": Autoencoder}
    names |= {"clone": clone, "student_facts": student_facts}
    cells = notebooks.read(notebooks.find(SHIPPED)["autoencoder"]).cells
    exec(next(cell.source for cell in cells if "\nrecipes = " in cell.source), names)
    return names["recipes"]


def _their_fit(model: Autoencoder, recipe: dict, seed: int, train: Split, *splits: Split) -> np.ndarray:
    """The network that `model` describes, by their recipe. Returns its predictions of the splits, end to end."""
    numbered, (Y, *cells) = model._learn_ids(*train), matrix_and_cells(train, *splits)
    assert all(min(students.min(), questions.min()) >= 0 for students, questions, _ in cells)  # no id is unseen
    Y, ids = (Y, model.student_ids_) if model.by == "user" else (Y.T.copy(), model.question_ids_)
    facts = Y[:, :0] if model.metadata is None else extras.metadata_features(model.metadata, ids)
    irt = extras.irt_values(numbered, model.by)[:, None] if model.irt else Y[:, :0]
    P = one_row.train(Y, facts.copy(), irt.copy(), model.get_params() | recipe, seed)
    return np.concatenate([(P if model.by == "user" else P.T)[students, questions] for students, questions, _ in cells])


def theirs(answers: AnswerSet, number: int, model: Autoencoder, one_penalty: bool) -> tuple[np.ndarray, list]:
    """Predictions of the training answers, out of fold; and of validation and then test, from each seed."""
    train, recipe = answers.train, {"epochs": EPOCHS[number], "one_penalty": one_penalty}

    def kept(seed: int, fold: int | None, *splits: Split) -> np.ndarray:
        if not (file := CACHE / f"{number}-{one_penalty}-{seed}-{fold}.npy").exists():
            np.save(file, _their_fit(clone(model), recipe, seed, *splits))
        return np.load(file)

    folds = np.empty(len(train.y))
    for fold, (seen, unseen) in enumerate(StratifiedKFold(5, shuffle=True, random_state=0).split(*train)):
        folds[unseen] = kept(0, fold, train.rows(seen), train.rows(unseen))
    return folds, [kept(seed, None, train, answers.valid, answers.test) for seed in THEIR_SEEDS]


def ours(answers: AnswerSet, model: Autoencoder) -> tuple[np.ndarray, list]:
    """The same, by the lesson's own calls."""
    train, valid, both = answers.train, answers.valid, pd.concat([answers.valid.X, answers.test.X])
    folds = out_of_fold({OURS: clone(model).set_params(random_state=0)}, train, validation=valid)[OURS].to_numpy()
    fits = fit_seeds({OURS: model}, train, OUR_SEEDS, validation=valid)[OURS]
    return folds, [fit.predict_proba(both)[:, 1] for fit in fits.models]


def _paired(split: Split, mine: np.ndarray, other: np.ndarray) -> Iterator[dict]:
    for metric, score in METRICS.items():
        a, b = score(split.y, mine), score(split.y, other)
        difference, low, high = bootstrap_mean(a - b, split.X["student"])
        yield {"metric": metric, OURS: a.mean(), THEIRS: b.mean(), "difference": difference, "low": low, "high": high}


def _single_runs(answers: AnswerSet, runs: list) -> Iterator[dict]:
    for seed, both in enumerate(runs):
        for (name, split), p in zip(held_out(answers).items(), np.split(both, [len(answers.valid.y)]), strict=True):
            yield {"seed": seed, "split": name} | {key: score(split.y, p).mean() for key, score in METRICS.items()}


def measure(answers: AnswerSet) -> None:
    CACHE.mkdir(exist_ok=True)
    folds, runs = [], []
    for number, (row, model) in enumerate(progress.bar(lesson_recipes(answers).items(), "rows")):
        sides = {OURS: ours(answers, model), THEIRS: theirs(answers, number, model, False)}
        sides |= {ONE_PENALTY: theirs(answers, number, model, True)} if model.refeed else {}
        for recipe, (p, seeds) in sides.items():
            key = {"row": row, "recipe": recipe}
            runs += [key | line for line in _single_runs(answers, seeds)]
            folds += [key | line for line in _paired(answers.train, sides[OURS][0], p) if recipe != OURS]
    for name, lines in {"folds": folds, "runs": runs}.items():
        pd.DataFrame(lines).to_csv(RESULTS / f"ablation_{name}.csv", index=False, float_format="%.5f")


if __name__ == "__main__":
    measure(load_answers())
