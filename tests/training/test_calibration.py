import numpy as np
import pytest
import scipy.special

from amrtrain.calibration import expected_calibration_error, fit_temperature


@pytest.mark.parametrize("temperature", [0.7, 2.5])
def test_the_temperature_that_made_the_answers_is_found(temperature):
    rng = np.random.default_rng(0)
    logits = 3 * rng.standard_normal((20_000, 6))
    targets = (logits / temperature + rng.gumbel(size=logits.shape)).argmax(1)  # a draw from the softmax
    assert fit_temperature(logits, targets) == pytest.approx(temperature, rel=0.03)
    right = logits.argmax(1) == targets
    errors = [expected_calibration_error(scipy.special.softmax(logits / t, 1).max(1), right) for t in (temperature, 1)]
    assert errors[0] < 0.015 < 0.05 < errors[1]


def test_errors_in_different_bins_do_not_cancel():
    assert expected_calibration_error(np.array([0.9, 0.1]), np.array([False, True])) == pytest.approx(0.9)
