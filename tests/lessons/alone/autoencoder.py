import algorithm
import numpy as np

# Two kinds of row, which are answered oppositely.
rng = np.random.RandomState(0)
truth = ((np.arange(60) % 2)[:, None] == (rng.rand(30) < 0.8)).astype(float)
Y = np.where(rng.rand(*truth.shape) < 0.7, truth, np.nan)
gaps = np.nonzero(np.isnan(Y))
shared = {"k": 4, "learning_rate": 0.05, "batch_size": 20, "epochs": 100}

settings = shared | {"depth": 2, "dropout": 0.1, "refeed": True, "metadata": None, "irt": None}
settings |= {"penalty": 0.001, "optimizer": "adam", "valid": (*gaps, truth[gaps]), "patience": 10}
net = algorithm.new_autoencoder(Y, settings, rng)
readout, _, _ = algorithm.train_autoencoder(net, Y, algorithm.learn_to_copy, algorithm.reconstruct)
assert np.mean(algorithm.predict_cells(readout, *gaps).round() == truth[gaps]) > 0.95

net = algorithm.new_denoiser(Y, shared | {"hide": 0.5, "places": np.zeros((60, 0))}, rng)
readout, _, _ = algorithm.train_autoencoder(net, Y, algorithm.learn_to_denoise, algorithm.denoise)
p = algorithm.predict_cells(readout, *gaps)
assert np.mean(p.round() == truth[gaps]) > 0.75
