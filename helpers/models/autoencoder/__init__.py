from helpers.models.autoencoder.estimator import Autoencoder, DenoisingAutoencoder
