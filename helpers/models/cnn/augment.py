"""New training images from old ones: each is turned, stretched and shifted a little."""

import numpy as np

TURN, STRETCH, SHIFT = np.radians(12), 0.12, 0.07  # the most of each; a shift is a share of the side


def random_moves(count: int, rng: np.random.RandomState) -> np.ndarray:
    """Affine maps (count, 2, 3) from a new pixel's (row, column, 1) to the place it is read from."""
    angle = rng.uniform(-TURN, TURN, count)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]).transpose(2, 0, 1)
    stretch = 1 + rng.uniform(-STRETCH, STRETCH, (count, 2, 1))
    return np.concatenate([stretch * turn, rng.uniform(-SHIFT, SHIFT, (count, 2, 1))], axis=2)


def warp(images: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Move each image about its centre, blending the four nearest pixels and repeating the edge."""
    count, height, width, channels = images.shape
    sides = np.array([[height], [width]], np.float32)
    centre, moves = (sides - 1) / 2, moves.astype(np.float32)
    grid = np.indices((height, width), np.float32).reshape(2, -1) - centre
    source = np.clip(moves[..., :2] @ grid + (moves[..., 2:] * sides + centre), 0, sides - 1)
    corner = np.minimum(np.floor(source), sides - 2)  # (count, 2, pixels): the pixel above and to the left
    down, across = (source - corner).transpose(1, 0, 2)[..., None]
    at = (corner[:, 0] * width + corner[:, 1]).astype(np.intp) + height * width * np.arange(count)[:, None]
    a, b, c, d = (images.reshape(-1, channels)[step:].take(at, axis=0) for step in (0, 1, width, width + 1))
    upper, lower = a + across * (b - a), c + across * (d - c)
    return (upper + down * (lower - upper)).reshape(images.shape)
