"""The small sets on which the CNN lesson compares its three networks."""

from typing import NamedTuple

from helpers.data.images import Labelled, small_digits


class SmallSet(NamedTuple):
    source: str  # the name of the data set that it comes from
    seen: Labelled
    held_out: Labelled


def small_sets(sample: Labelled, source: str, file: str) -> dict[str, SmallSet]:
    """`sample`, split 60 to 40. Unless it comes from a user's `file`, scikit-learn's digits join it."""
    sets = {"a sample" if file else "3,000 images": (source, sample)}
    if not file:
        sets["8×8 digits"] = "Digits", small_digits()
    return {name: SmallSet(origin, *part.split(round(0.4 * len(part.labels)))) for name, (origin, part) in sets.items()}
