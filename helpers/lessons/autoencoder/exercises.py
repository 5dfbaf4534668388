"""Checkers for the autoencoder lesson. Only the blanks need torch, so they import it themselves."""

from collections.abc import Callable
from types import SimpleNamespace

import numpy as np
from numpy import nan, nan_to_num, nansum

from helpers.display.checker import Blank, Exercise, OnPaper, decimals

on_paper = OnPaper(
    (-0.0294, -0.1129, -0.0824, 0.2396),
    {
        "The square brings down a factor of 2.": (-0.0147, -0.0564, -0.0412, 0.1198),
        "Mind the sign: the error is p − y.": (0.0294, 0.1129, 0.0824, -0.2396),
    },
    within=0.004,
)


def _marks(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """With a right answer, a wrong one and a gap."""
    return rng.permutation(np.r_[1, 0, nan, rng.choice([1, 0, nan], np.prod(shape) - 3)]).reshape(shape)


def _row(rng: np.random.Generator, n: int) -> tuple:
    p, W = decimals(rng, n + 1, low=0.05, high=0.95), decimals(rng, 1 + n % 3, n)
    return p, _marks(rng, n + 1), W, decimals(rng, low=0.01, high=0.5)


def _units(rng: np.random.Generator, n: int) -> tuple:
    """No u equals the rate, which is 0 in the last case."""
    u, rate = (2 * rng.integers(50, size=n + 2) + 1) / 100, int(rng.integers(5, 40)) / 50 * (n < 13)
    return decimals(rng, n + 2, low=0.05, high=0.95), u, rate, n % 3 > 0


objective = Exercise(
    draw=_row,
    right=lambda p, y, W, penalty: nansum((p - y) ** 2) + penalty / 2 * np.sum(W**2),
    mistakes={
        "An unanswered question is not a wrong one: leave it out.": lambda p, y, W, penalty: (
            np.sum((p - nan_to_num(y)) ** 2) + penalty / 2 * np.sum(W**2)
        ),
        "One NaN makes the whole sum NaN. Select the answered cells first.": lambda p, y, W, penalty: np.sum(
            (p - y) ** 2
        ),
        "Sum the errors over the row; do not average them.": lambda p, y, W, penalty: (
            np.nanmean((p - y) ** 2) + penalty / 2 * np.sum(W**2)
        ),
        "The penalty is λ/2 times the squared weights.": lambda p, y, W, penalty: (
            nansum((p - y) ** 2) + penalty * np.sum(W**2)
        ),
    },
)

dropout = Exercise(
    draw=_units,
    right=lambda h, u, rate, training: h * (u >= rate) / (1 - rate) if training else h,
    mistakes={
        "Scale up the survivors, so that the mean stays the same.": lambda h, u, rate, training: (
            h * (u >= rate) if training else h
        ),
        "A unit survives with chance 1 − rate, so divide by that.": lambda h, u, rate, training: (
            h * (u >= rate) / rate if training else h
        ),
        "The units with u < rate are the ones to drop.": lambda h, u, rate, training: (
            h * (u < rate) / (1 - rate) if training else h
        ),
        "When predicting, dropout is off: return h as it is.": lambda h, u, rate, training: (
            h * (u >= rate) / (1 - rate)
        ),
    },
)


def _expit(z: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-z))


def _encoded(encode: Callable, x: np.ndarray, W: np.ndarray, b: np.ndarray) -> list:
    from torch import Tensor

    layer = [Tensor(w).requires_grad_() for w in (W, b)]
    first = encode(SimpleNamespace(encoder=[layer], metadata=None, irt=None, luck=None), Tensor(x), [], 0)[1]
    first.sum().backward()  # fails if the gradient was lost on the way
    return first.tolist()


encode = Blank(
    draw=lambda rng, n: (rng.choice([0.0, 1.0], (2, n + 1)), decimals(rng, n, n + 1), decimals(rng, n)),
    right=lambda x, W, b: _expit(x @ W.T + b),
    mistakes={"The layer ends with σ.": lambda x, W, b: x @ W.T + b},
    lines={"first =": "(rows, units), from x and the pair (W, b) in net.encoder[0]"},
    call=_encoded,
    compared="`first`, with W and b in `net.encoder[0]`,",
)


def _loss_and_gradient(masked_loss: Callable, z: np.ndarray, y: np.ndarray) -> tuple:
    from torch import Tensor

    loss = masked_loss(logits := Tensor(z).requires_grad_(), y.astype("f4"))
    loss.backward()
    return loss.item(), np.array(logits.grad.tolist())  # type: ignore[union-attr]


def _masked(z: np.ndarray, y: np.ndarray) -> tuple:
    error = nan_to_num(_expit(z) - y)
    return np.sum(error**2), 2 * error * _expit(z) * _expit(-z)


masked_loss = Blank(
    draw=lambda rng, n: (decimals(rng, 2, n), _marks(rng, 2, n)),
    right=_masked,
    mistakes={
        "An unanswered question is not a wrong one: leave it out.": lambda z, y: _masked(z, nan_to_num(y)),
        "The loss is right, but a NaN gets into its gradient. Select the cells first.": lambda z, y: (
            _masked(z, y)[0],
            _masked(z, y)[1] + 0 * y,
        ),
    },
    lines={"return": "a tensor. `z.take(cells)` picks those cells, and y is a NumPy array"},
    call=_loss_and_gradient,
    compared="the loss, followed by its gradient for z,",
)


def _denoised(learn: Callable, z: np.ndarray, y: np.ndarray, hide: float, guess: float, seed: int) -> float:
    """One step of a network whose logits are z."""
    import torch

    parts = torch.Tensor(z).requires_grad_(), torch.eye(z.shape[1]), torch.zeros(z.shape[1])
    net = SimpleNamespace(parts=parts, hide=hide, guess=guess, answers_a_step=1)
    net.luck = torch.Generator().manual_seed(seed)
    return learn(net, y.astype("f4"), [])


def _hidden_loss(z: np.ndarray, y: np.ndarray, hide: float, guess: float, seed: int) -> float:
    import torch

    p, y = (guess + (1 - guess) * _expit(z))[np.isfinite(y)], y[np.isfinite(y)]
    hidden = torch.rand(len(y), generator=torch.Generator().manual_seed(seed)).numpy() < hide
    return -np.log(np.where(y == 1, p, 1 - p))[hidden].sum() / hide


learn_to_denoise = Blank(
    draw=lambda rng, n: (decimals(rng, 2, n), _marks(rng, 2, n), n / 16, decimals(rng, low=0.05, high=0.3), n),
    right=_hidden_loss,
    mistakes={"Divide by the share hidden.": lambda z, y, hide, *more: _hidden_loss(z, y, hide, *more) * hide},
    lines={"log_right =": "log p, with torch.log; the floor g is net.guess", "loss =": "L; the share is net.hide"},
    call=_denoised,
    compared="the loss of a network with the logits z, and with that seed for `net.luck`,",
    uses={"denoise": lambda net, *_: net.parts, "step_down": lambda _, loss: loss.backward()},
)
