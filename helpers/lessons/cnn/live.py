"""What Run does in the live book. `page` holds the lesson's functions, as the reader has edited them."""

from typing import Any

import numpy as np

from helpers.display.sketch import LiveResult, Trace, sketch


def cnn_sample() -> dict[str, Any]:
    from helpers.data.images import load_images

    images, labels = load_images().train.sample(1500)
    return {"images": images.reshape(-1, 14, 2, 14, 2).mean(axis=(2, 4)).astype(np.uint8), "labels": labels}


def cnn_live(page: Any, images: np.ndarray, labels: np.ndarray) -> LiveResult:
    x, W = np.array([[0.0, 1, 1], [0, 1, 0], [0, 1, 0]]), np.array([[-1.0, 1], [-1, 1]])
    z, back = page.convolve(x.T[:, None, :, None], W.T[None, :, :, None], False)
    narrow, back_across = page.pool(z, 0)
    pooled, back_down = page.pool(narrow, 2)
    _, dW = back(*back_across(*back_down(np.ones_like(pooled))))
    by_hand = {
        "The feature map, row by row": ([2, -1, 2, -2], z.T.ravel()),
        "Its pooled value": (2, pooled.item()),
        "The gradient for W": ([0, 1, 0, 1], dW.T.ravel()),
    }

    rng, seen, steps = np.random.RandomState(0), 1000, 60
    X = ((images - images[:seen].mean()) / images[:seen].std())[..., None].astype(np.float32)
    network = page.random_network(rng, *page.plan_layers(X.shape[1:], (6, 12), 3, [32, 10]))
    batches = page.shuffled(X[:seen], np.eye(10, dtype=np.float32)[labels[:seen]], 50, rng)
    losses = list(page.train_network(network, batches, 0.03 * page.one_cycle(steps), page.adam, page.backward))
    return LiveResult(
        by_hand,
        f"A small network takes {steps} steps of Adam on {seen:,} digits from MNIST (LeCun, Cortes and Burges; "
        f"CC BY-SA 3.0), halved to 14 × 14 pixels. Another {len(X) - seen} are held out.",
        {
            "Held-out accuracy": np.mean(page.classify(network, X[seen:]).argmax(axis=0) == labels[seen:]),
            "Mean loss in the last ten steps": np.mean(losses[-10:]),
        },
        sketch(
            "The loss on each batch during training, beside that of an even guess",
            "step",
            "cross-entropy",
            Trace("the batch's loss", np.arange(len(losses)) + 1, losses, 0),
            Trace("an even guess", [1, steps], [np.log(10)] * 2, 6, "dashes"),
        ),
    )
