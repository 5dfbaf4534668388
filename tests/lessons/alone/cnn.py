import numpy as np
from algorithm import adam, backward, classify, one_cycle, plan_layers, random_network, shuffled, train_network

# A bar, lying or standing, anywhere in the noise.
rng = np.random.RandomState(0)
images, labels = rng.normal(0, 0.3, (300, 10, 10, 1)), np.arange(300) % 2
for image, standing in zip(images, labels, strict=True):
    image.swapaxes(0, standing)[rng.randint(10)] += 2

network = random_network(rng, *plan_layers((10, 10, 1), (4, 8), 3, [2]))
batches = shuffled(images[:200], np.eye(2)[labels[:200]], 20, rng)
losses = list(train_network(network, batches, 0.02 * one_cycle(100), adam, backward))
assert losses[-1] < losses[0] / 10
assert np.mean(classify(network, images[200:]).argmax(axis=0) == labels[200:]) > 0.95
