"""Making a confidence mean what it says, and measuring whether it does."""

import numpy as np
import scipy.optimize
import scipy.special

_TEMPERATURES = (0.5, 5.0)  # a validation set with no errors would drive it to zero


def fit_temperature(logits: np.ndarray, targets: np.ndarray) -> float:
    """The divisor of `(n, labels)` logits under which the targets are likeliest."""

    def loss(temperature: float) -> float:
        return float(-scipy.special.log_softmax(logits / temperature, 1)[np.arange(len(targets)), targets].mean())

    return float(scipy.optimize.minimize_scalar(loss, bounds=_TEMPERATURES, method="bounded").x)


def expected_calibration_error(confidence: np.ndarray, right: np.ndarray, bins: int = 15) -> float:
    """The gap between confidence and accuracy within equal bins of confidence, averaged over the answers."""
    gaps = np.histogram(confidence, bins, (0, 1), weights=np.asarray(confidence, float) - right)[0]
    return float(np.abs(gaps).sum() / len(confidence))
