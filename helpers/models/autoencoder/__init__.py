from helpers.models.autoencoder.estimator import Autoencoder, DenoisingAutoencoder

__all__ = ["Autoencoder", "DenoisingAutoencoder"]
