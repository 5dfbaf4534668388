from helpers.models.cnn.estimator import CNN
