"""Between torch's tensors and the plain arrays of a record."""

import torch

from labelworth.runs.records import Arrays, Outcome, Record
from labelworth.training.device import device_name
from labelworth.training.loop import Fit, Weights
from labelworth.training.trainable import Trainable


def outcome(model: Trainable, fit: Fit, predictions: Arrays) -> Outcome:
    weights = {name: tensor.numpy() for name, tensor in fit.weights.items()}
    return Outcome(weights, predictions, fit.history, fit.best_epoch, device_name(model.device))


def weights_of(record: Record) -> Weights:
    return tensors(record.weights())


def tensors(arrays: Arrays) -> Weights:
    return {name: torch.tensor(array) for name, array in arrays.items()}
