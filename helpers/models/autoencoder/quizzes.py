"""Where each question sits among the quizzes, judged only by who was asked it."""

from scipy import sparse
from sklearn.kernel_approximation import Nystroem

from helpers.models import Matrix
from helpers.models.audience import audience, leading

SHARPNESS = 2.8


def places(asked: sparse.csr_array, size: int) -> Matrix:
    """A vector a question, such that φⱼ·φₗ is near 1 if the same students met both, and near 0 if not.

    `asked` is questions × students, with 1 where there is an answer. No mark is used.
    """
    directions = audience(asked, discount=0.5)
    kernel = Nystroem(gamma=SHARPNESS / 2, n_components=min(5 * size, len(directions)), random_state=0)
    return leading(kernel.fit_transform(directions), size)  # φⱼ·φₗ ≈ exp(SHARPNESS · (cosine − 1))
