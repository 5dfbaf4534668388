"""Two autoencoders for a matrix of marks Y, with NaN where there is no answer."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from math import ceil
from types import SimpleNamespace as Net  # settings and weights, by name

import numpy as np
import torch
from numpy import ndarray as Index, ndarray as Matrix, ndarray as Vector
from numpy.random import RandomState
from torch import Tensor, from_numpy, sigmoid
from torch.nn.functional import linear, logsigmoid, mse_loss


def drop_units(h: Tensor, r: float, luck: torch.Generator) -> Tensor:
    """Zero each unit with chance r, and scale the rest to keep the mean."""
    return h * torch.rand(h.shape, generator=luck).ge_(r).div_(1 - r) if r else h


def encode(net: Net, x: Tensor, rows: Index, r: float) -> tuple[Tensor, Tensor]:
    """The code of each row of x, with what is joined to it; and the first layer."""
    first = sigmoid(linear(x, *net.encoder[0]))
    h = drop_units(first, r, net.luck)
    for W, b in net.encoder[1:]:
        h = drop_units(sigmoid(linear(h, W, b)), r, net.luck)
    if net.metadata is not None:
        h = torch.hstack([h, linear(Tensor(net.metadata[rows]), *net.describe)])
    if net.irt is not None:
        h = torch.hstack([h, Tensor(net.irt[rows, None])])
    return h, first


def decode(net: Net, h: Tensor, first: Tensor, r: float) -> Tensor:
    """From the code up to the last hidden layer. At depth 1 that is the code itself."""
    for layer in net.decoder:
        z = linear(h, *layer)
        if layer is net.decoder[-1]:  # the shortcut
            z = z + 2 * (first - 0.5).sum(dim=1, keepdim=True) / first.shape[1] ** 0.5
        h = drop_units(sigmoid(z), r, net.luck)
    return h


def reconstruct(net: Net, y: Matrix, rows: Index, r: float = 0) -> tuple:
    """h, V and c for these rows of marks: P(correct) is σ(Vh + c)."""
    x = from_numpy(y).nan_to_num()
    return decode(net, *encode(net, x, rows, r), r), *net.output


def masked_loss(z: Tensor, y: Matrix) -> Tensor:
    """Σ (σ(z) − y)² over the answered cells."""
    cells = from_numpy(np.flatnonzero(np.isfinite(y)))
    return mse_loss(sigmoid(z.take(cells)), from_numpy(y).take(cells), reduction="sum")


def step_down(net: Net, loss: Tensor) -> None:
    """Move each weight W against its gradient G, to which the penalty adds λW."""
    net.steps += 1
    gradients = torch.autograd.grad(loss, list(net.decays))
    for (W, decay), G in zip(net.decays.items(), gradients, strict=True):
        if decay:
            G.add_(W.data, alpha=decay)
        if net.optimizer == "sgd":
            W.data.sub_(G, alpha=net.rate)
        else:
            mean, square = net.means[W]
            mean.lerp_(G, 0.1 / (1 - 0.9**net.steps))
            square.lerp_(G.mul_(G), 0.001 / (1 - 0.999**net.steps))
            W.data.addcdiv_(mean, square.sqrt().add_(1e-8), value=-net.rate)


def learn_to_copy(net: Net, y: Matrix, rows: Index) -> float:
    """A step on these rows, and perhaps another on their output. Returns the error."""
    z = linear(*reconstruct(net, y, rows, net.dropout))
    error = masked_loss(z, y)
    step_down(net, error / len(y))
    if net.refeed:
        p, n = sigmoid(z.detach()), np.isfinite(y).sum(1, np.float32, keepdims=True)
        x = p.numpy() * (n / y.shape[1] if net.depth > 1 else 1)
        again = sigmoid(linear(*reconstruct(net, x, rows, net.dropout)))
        step_down(net, mse_loss(again, p) * float(n.mean()))
    return error.item()


def row_batches(Y: Matrix, size: int = 256, rng: RandomState | None = None) -> Iterator:
    """Every row once, `size` at a time, with their numbers. An `rng` shuffles them."""
    order = rng.permutation(Y.shape[0]) if rng else np.arange(Y.shape[0])
    for rows in np.split(order, range(size, Y.shape[0], size)):
        yield np.asarray(Y[rows], np.float32), rows


def answer_counts(Y: Matrix) -> Vector:
    return np.sum([np.isfinite(y).sum(axis=0) for y, _ in row_batches(Y)], axis=0)


def uniform_layer(inputs: int, outputs: int, luck: torch.Generator) -> list[Tensor]:
    """Weights W and biases b, each uniform within ±1/√inputs."""
    layer, bound = [torch.empty(outputs, inputs), torch.empty(outputs)], inputs**-0.5
    return [w.uniform_(-bound, bound, generator=luck).requires_grad_() for w in layer]


def start_at_shares(Y: Matrix, V: Tensor, c: Tensor) -> None:
    """Make each output rise with h, from its column's share correct at h = 1/2."""
    right = sum(np.nansum(y, axis=0) for y, _ in row_batches(Y))
    V += 4 / V.shape[1]
    c[:] = torch.tensor((right + 2) / (answer_counts(Y) + 4)).logit() - V.sum(dim=1) / 2


def new_autoencoder(Y: Matrix, settings: dict, rng: RandomState) -> Net:
    """Layers from a row down to k values and back up, and how to train them."""
    luck = torch.Generator().manual_seed(rng.randint(2**31 - 1))
    net = Net(**settings, rng=rng, luck=luck, guess=0)
    down = [Y.shape[1], *(net.k * 2**n for n in reversed(range(net.depth)))]
    up = [net.k + 5 * (net.metadata is not None) + (net.irt is not None), *down[-2::-1]]
    layers = [uniform_layer(*sizes, luck) for sizes in [*pairwise(down), *pairwise(up)]]
    net.encoder, (*net.decoder, net.output) = layers[: net.depth], layers[net.depth :]
    if net.metadata is not None:
        net.describe = uniform_layer(net.metadata.shape[1], 5, luck)
        layers.append(net.describe)
    if net.irt is not None:
        layers[net.depth][0].data[:, -1] += 1  # its slope in IRT
    if net.depth > 1:
        start_at_shares(Y, *(w.detach() for w in net.output))
    decay = net.penalty / (2 if net.refeed else 1)  # two steps share one penalty
    net.decays = {W: decay for W, _ in layers} | {b: 0 for _, b in layers}
    net.rates = [net.learning_rate] * net.epochs
    return net


def read_out(net: Net, Y: Matrix, read: Callable) -> tuple:
    """Every row's h, every column's V and c, each with its mean last; and the guess."""
    H = []
    with torch.no_grad():
        for y, rows in row_batches(Y):
            h, V, c = read(net, y, rows)
            H.append(h)
        lines = [torch.cat([w, w.mean(0, keepdim=True)]) for w in (torch.cat(H), V, c)]
    return *(w.numpy() for w in lines), net.guess


def predict_cells(readout: tuple, rows: Index, columns: Index) -> Vector:
    """P(correct) in each cell (rows[n], columns[n]). Number −1 is the average one."""
    H, V, c, guess = readout
    z = c[columns].astype(float)
    for n in (slice(start, start + 2048) for start in range(0, len(z), 2048)):
        z[n] += np.einsum("nl,nl->n", H[rows[n]], V[columns[n]])
    return guess + (1 - guess) * sigmoid(from_numpy(z)).numpy()


def train_autoencoder(net: Net, Y: Matrix, learn: Callable, read: Callable) -> tuple:
    """The readout, its epoch and the history. `net.valid` is (rows, columns, marks)."""
    history, count, least = [], answer_counts(Y).sum(), np.inf
    net.steps, net.means = 0, {W: list(torch.zeros(2, *W.shape)) for W in net.decays}
    for epoch, rate in enumerate(net.rates, 1):
        net.rate = rate
        loss = sum(learn(net, *b) for b in row_batches(Y, net.batch_size, net.rng))
        if not np.isfinite(loss):
            raise ValueError("Training diverged. Lower learning_rate.")
        history.append({"epoch": epoch, "training": loss / count})
        if net.valid:
            readout, (rows, columns, marks) = read_out(net, Y, read), net.valid
            p = predict_cells(readout, rows, columns)
            error, accuracy = np.mean((p - marks) ** 2), np.mean((p >= 0.5) == marks)
            history[-1] |= {"validation": error, "validation accuracy": accuracy}
            if epoch == 1 or error < least:
                least, best, best_epoch = error, readout, epoch
            if net.patience and epoch in (best_epoch + net.patience, net.epochs):
                return best, best_epoch, history
    return read_out(net, Y, read), epoch, history


def denoise(net: Net, y: Matrix, rows: Index, share_seen: float = 1) -> tuple:
    """For these questions, (h, φ), (v + vᵢ, uᵢ) and θ: the parts of the logits."""
    s, a = (2 * from_numpy(y) - 1).nan_to_num(), from_numpy(np.isfinite(y)).float()
    n, place = a.sum(dim=1) + 5, Tensor(net.places[rows])
    means = [3 * s.sum(dim=1) / n, a @ net.theta.detach() / n]
    summary = torch.column_stack([*means, n**-0.5, torch.ones(len(y)), 0.3 * place])
    h = torch.tanh(summary @ net.W + (s @ net.W_s + a @ net.W_a) / share_seen)
    return torch.hstack([h, place]), torch.hstack([net.v + net.v_i, net.u]), net.theta


def learn_to_denoise(net: Net, y: Matrix, rows: Index) -> float:
    """Hide some answers, and step on their cross-entropy. Returns it, scaled to all."""
    cells, seen = np.flatnonzero(np.isfinite(y)), y.copy()
    hidden = cells[torch.rand(len(cells), generator=net.luck).numpy() < net.hide]
    seen.put(hidden, np.nan)
    z = linear(*denoise(net, seen, rows, 1 - net.hide)).take(from_numpy(hidden))
    log_right = torch.log(net.guess + (1 - net.guess) * sigmoid(z))
    log_wrong = np.log(1 - net.guess) + logsigmoid(-z)  # log(1 − p), finite for any z
    marks = from_numpy(y.take(hidden))
    loss = -(marks * log_right + (1 - marks) * log_wrong).sum() / net.hide
    step_down(net, loss / net.answers_a_step)
    return loss.item()


def new_denoiser(Y: Matrix, settings: dict, rng: RandomState) -> Net:
    """A row is a question. Shared weights start at random, a student's own at 0."""
    luck = torch.Generator().manual_seed(rng.randint(2**31 - 1))
    net = Net(**settings, rng=rng, luck=luck, guess=0.1, valid=None, optimizer="adam")
    students, k, size = Y.shape[1], net.k, net.places.shape[1]
    net.W, net.v = (0.3 * torch.randn(s, generator=luck) for s in [(4 + size, k), (k,)])
    net.W_s, net.W_a, net.v_i = (torch.zeros(students, k) for _ in range(3))
    net.u, net.theta = torch.zeros(students, size), torch.zeros(students)
    decays = {"W": 1, "v": 0, "W_s": 200, "W_a": 200, "v_i": 50, "u": 0.8, "theta": 0.3}
    count, steps = answer_counts(Y).sum(), ceil(Y.shape[0] / net.batch_size)
    net.decays = {getattr(net, w).requires_grad_(): decays[w] / count for w in decays}
    net.batch_size, net.answers_a_step = ceil(Y.shape[0] / steps), count / steps
    epochs = max(60, ceil(300 / steps)) if net.epochs == "auto" else net.epochs
    net.rates = [net.learning_rate * min(1, 2 - 2 * e / epochs) for e in range(epochs)]
    return net
