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
from helpers.evaluation.results import KEY
from helpers.evaluation.seeds import fit_seeds
from helpers.lessons.autoencoder.data import matrix_and_cells, student_facts
from helpers.models import progress
from helpers.models.autoencoder import Autoencoder, extras

EPOCHS = [13, 5, 5, 5, 3, 3, 5, 15, 100, 50, 100, 300]  # the course project's, in the lesson's order of rows
THEIR_SEEDS, OUR_SEEDS = range(8), range(3)
RESULTS, CACHE = DOCS.parent / "benchmarks/results", DOCS.parent / ".ablation_cache"


def lesson_recipes(answers: AnswerSet) -> dict[str, Autoencoder]:
    """The twelve rows, from the notebook's own cell."""
    names: dict = {"answers": answers, "quick": False, "Autoencoder": Autoencoder}
    names |= {"clone": clone, "student_facts": student_facts}
    cells = notebooks.read(notebooks.find(SHIPPED)["autoencoder"]).cells
    exec(next(cell.source for cell in cells if "\nrecipes = " in cell.source), names)
    return names["recipes"]


def _their_fit(model: Autoencoder, seed: int, train: Split, *splits: Split) -> np.ndarray:
    """The network that `model` describes, by their recipe. Returns its predictions of the splits, end to end."""
    numbered, (Y, *cells) = model._learn_ids(*train), matrix_and_cells(train, *splits)
    assert all(min(students.min(), questions.min()) >= 0 for students, questions, _ in cells)  # no id is unseen
    Y, ids = (Y, model.student_ids_) if model.by == "user" else (Y.T.copy(), model.question_ids_)
    facts = Y[:, :0] if model.metadata is None else extras.metadata_features(model.metadata, ids)
    irt = extras.irt_values(numbered, model.by)[:, None] if model.irt else Y[:, :0]
    P = one_row.train(Y, facts.copy(), irt.copy(), model.get_params(), seed)
    return np.concatenate([(P if model.by == "user" else P.T)[students, questions] for students, questions, _ in cells])


def theirs(answers: AnswerSet, number: int, model: Autoencoder) -> tuple[np.ndarray, list]:
    """Predictions of the training answers, out of fold; and of validation and then test, from each seed."""
    train, model = answers.train, clone(model).set_params(epochs=EPOCHS[number])

    def kept(seed: int, fold: int | None, *splits: Split) -> np.ndarray:
        if not (file := CACHE / f"{number}-{seed}-{fold}.npy").exists():
            np.save(file, _their_fit(model, seed, *splits))
        return np.load(file)

    folds = np.empty(len(train.y))
    for fold, (seen, unseen) in enumerate(StratifiedKFold(5, shuffle=True, random_state=0).split(*train)):
        folds[unseen] = kept(0, fold, train.rows(seen), train.rows(unseen))
    return folds, [kept(seed, None, train, answers.valid, answers.test) for seed in THEIR_SEEDS]


def ours(answers: AnswerSet, model: Autoencoder) -> tuple[np.ndarray, list]:
    """The same, by the lesson's own calls."""
    train, valid, both = answers.train, answers.valid, pd.concat([answers.valid.X, answers.test.X])
    folds = out_of_fold({"row": clone(model).set_params(random_state=0)}, train, validation=valid)["row"].to_numpy()
    fits = fit_seeds({"row": model}, train, OUR_SEEDS, validation=valid)["row"]
    return folds, [fit.predict_proba(both)[:, 1] for fit in fits.models]


def _paired(split: Split, mine: np.ndarray, other: np.ndarray) -> Iterator[dict]:
    for metric, score in METRICS.items():
        a, b = score(split.y, mine), score(split.y, other)
        difference, low, high = bootstrap_mean(a - b, split.X["student"])
        yield {
            "metric": metric,
            "ours": a.mean(),
            "theirs": b.mean(),
            "difference": difference,
            "low": low,
            "high": high,
        }


def _single_runs(answers: AnswerSet, runs: list) -> Iterator[dict]:
    for seed, both in enumerate(runs):
        for (name, split), p in zip(held_out(answers).items(), np.split(both, [len(answers.valid.y)]), strict=True):
            yield {"seed": seed, "split": name} | {key: score(split.y, p).mean() for key, score in METRICS.items()}


def measure(answers: AnswerSet) -> None:
    CACHE.mkdir(exist_ok=True)
    folds, runs = [], []
    for number, (row, model) in enumerate(progress.bar(lesson_recipes(answers).items(), "rows")):
        sides = {"ours": ours(answers, model), "theirs": theirs(answers, number, model)}
        folds += [{"row": row} | line for line in _paired(answers.train, sides["ours"][0], sides["theirs"][0])]
        for recipe, (_, seeds) in sides.items():
            runs += [{"row": row, "recipe": recipe} | line for line in _single_runs(answers, seeds)]
    for name, lines in {"folds": folds, "runs": runs}.items():
        pd.DataFrame(lines).to_csv(RESULTS / f"ablation_{name}.csv", index=False, float_format="%.5f")


def _stored() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Scores in the folds, by row and metric; and the accuracy of single runs, by row, split and recipe."""
    folds, runs = (pd.read_csv(RESULTS / f"ablation_{name}.csv") for name in ("folds", "runs"))
    spread = runs.groupby(["row", "split", "recipe"])["accuracy"].agg(["mean", "min", "max"])
    return folds.set_index(["row", "metric"]), spread


def with_causes(figures: pd.DataFrame) -> pd.DataFrame:
    """The table of reported figures, as text, with what was measured of each ablation row as its cause."""
    figures, (folds, spread) = figures.copy(), _stored()
    for at, line in figures[figures["experiment"].str.startswith("Ablation: ")].iterrows():
        row = line["experiment"].removeprefix("Ablation: ")
        rerun, fold = spread.loc[row, line["split"], "theirs"], folds.loc[row, "accuracy"]
        claimed = float(line["reported"])
        gap = round(claimed - np.clip(claimed, rerun["min"], rerun["max"]), 3)
        place = f"{abs(gap)} {'above' if gap > 0 else 'below'} all of those" if gap else "within that spread"
        figures.loc[at, "cause"] = (
            f"Their recipe as described, rerun from {len(THEIR_SEEDS)} seeds, scores {rerun['min']:.3f} to "
            f"{rerun['max']:.3f}; their one run is {place}. In five folds it scores {fold['theirs']:.3f}, "
            f"and ours {fold['ours']:.3f}."
        )
    return figures


def write_up() -> None:
    figures, (folds, spread) = pd.read_csv(DATA / "reported.csv", dtype=str), _stored()
    with_causes(figures).to_csv(DATA / "reported.csv", index=False, lineterminator="\n")
    claimed = figures.set_index(KEY)["reported"]
    paired: dict[str, dict] = {}
    single: dict[str, dict] = {}
    for (row, metric), line in folds.iterrows():
        paired.setdefault(row, {"Row": row}).update(
            {
                f"{metric.capitalize()}: ours, theirs": "{ours:.4f}, {theirs:.4f}".format(**line),
                f"Difference in {metric}": "{difference:+.4f} ({low:+.4f} to {high:+.4f})".format(**line),
            }
        )
        for split in ("validation", "test"):
            single.setdefault(row, {"Row": row}).update(
                {
                    f"{split.capitalize()}: reported": claimed["autoencoder", f"Ablation: {row}", split, "accuracy"],
                    f"Theirs, {split}": "{min:.3f} to {max:.3f}".format(**spread.loc[row, split, "theirs"]),
                    f"Ours, {split}": "{mean:.3f}".format(**spread.loc[row, split, "ours"]),
                }
            )
    tables = {"folds": paired, "runs": single}
    fill("estimators/autoencoder.md", **{name: markdown(pd.DataFrame(rows).T) for name, rows in tables.items()})


if __name__ == "__main__":
    measure(load_answers())
    write_up()
