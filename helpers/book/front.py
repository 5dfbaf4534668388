"""The book's front page, and the table of headline results that it shares with the README."""

from html import escape
from pathlib import Path

import pandas as pd
from nbformat import NotebookNode

from helpers.book import notebooks
from helpers.display.text import in_markdown
from helpers.evaluation.results import gather

# A name for the table, and the row of results.csv: (notebook, experiment, split, metric)
HEADLINES = [
    ("Nearest neighbours", "knn", "kNN by student", "test", "accuracy"),
    ("Rasch", "irt", "Rasch", "test", "accuracy"),
    ("IRT, 2PL", "irt", "IRT 2PL", "test", "accuracy"),
    ("Autoencoder", "autoencoder", "Autoencoder", "test", "accuracy"),
    ("Denoising autoencoder", "autoencoder", "Denoising autoencoder", "test", "accuracy"),
    ("Gaussian process", "gp", "Gaussian process", "test", "accuracy"),
    ("SVM, RBF, tuned", "svm", "Breast cancer, RBF, scaled and tuned", "5-fold", "accuracy"),
    ("Lasso, degree 2, tuned", "lasso", "Boston, Lasso with products, tuned", "test", "mse"),
    ("CNN in NumPy", "cnn", "NumPy CNN", "test", "accuracy"),
]

INTRODUCTION = """\
# ML Workbook

Each lesson derives an algorithm, builds it, checks it against something independent, and compares it with a
baseline on real data. Every number and figure comes from the code on its page. The first four families predict
whether a student will answer a question correctly; the other three work on tables and images.
"""


def headline_table(folders: dict[str, Path]) -> str:
    """A Markdown table of the headline rows that these lessons' results hold."""
    wanted = pd.DataFrame(HEADLINES, columns=["model", "notebook", "experiment", "split", "metric"])
    lines = ["| Model | Data | Score | Ours | 95% interval | Reported |", "|---|---|---|---:|---|---:|"]
    for row in wanted.merge(gather(folders)).itertuples():
        data = row.data if str(row.data).replace(" ", "").isalnum() else in_markdown(row.data)
        interval = f"{row.low:.3f} to {row.high:.3f}" if pd.notna(row.low) else ""
        reported = f"{row.reported:.4f}" if pd.notna(row.reported) else ""
        cells = [
            row.model,
            data,
            f"{row.split} {row.metric}".replace("mse", "MSE"),
            f"{row.value:.4f}",
            interval,
            reported,
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) if len(lines) > 2 else ""


def card(page: str, notebook: NotebookNode) -> str:
    """A link with the lesson's title and cover figure."""
    title = notebook.cells[0].source.partition("\n")[0].lstrip("# ")
    covers = notebooks.marked(notebook, "cover") or notebooks.marked(notebook, "figure")
    picture = "".join(
        f'<img src="pictures/{page}/{cover.metadata.workbook.figure}.png" '
        f'alt="{escape(cover.metadata["image/png"].alt)}">'
        for cover in covers[:1]
    )
    return f'<a href="{page}.html">{picture}<span>{escape(title)}</span></a>'


def front_page(pages: dict[Path, NotebookNode], root: Path, out: Path) -> str:
    notices = {
        notice.data["text/markdown"]: None for page in pages.values() for notice in notebooks.marked(page, "banner")
    }
    folders = {
        path.stem[3:]: (root / "figures" if path.parent.parent == root else out / "build" / "saved") / path.stem[3:]
        for path in pages
    }
    parts = [INTRODUCTION, *notices]
    if table := headline_table(folders):
        parts += [
            "## Headline results",
            table,
            "*Reported* is the figure of the course project that a lesson rebuilds.",
        ]
    cards = "".join(card(path.stem, notebook) for path, notebook in pages.items())
    contents = "\n".join(path.stem for path in pages)
    parts += ["## Lessons", f'<div class="lessons">{cards}</div>', f"```{{toctree}}\n:hidden:\n\n{contents}\n```"]
    return "\n\n".join(parts)
