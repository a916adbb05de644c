"""What the detector searches, and when. Times are counted in samples, so none depends on the clock."""

import numpy as np
import pytest

from air import band, land_mobile, qpsk
from amrclassify import DetectorSettings, classify, make_pipeline
from amrclassify.frontend.detection import Detector
from amrclassify.frontend.segmentation import Segmenter
from amrclassify.frontend.time_scale import TimeScale
from scenes import noise

RTL = 2.4e6


@pytest.mark.parametrize("seconds", [0.004, 0.05, 0.3])
@pytest.mark.parametrize("start", [0.2, 0.237, 0.251, 0.281])
def test_a_final_result_comes_within_45_ms_of_the_hang_time(model, start, seconds):
    samples = band(RTL, start + seconds + 0.2, (qpsk(seconds, 100e3), 300e3, 20, start))
    pipeline, chunk = make_pipeline(model, RTL, detector=DetectorSettings(hang_time=0.01)), 2400
    (arrived,) = [
        (first + chunk) / RTL
        for first in range(0, len(samples), chunk)
        for result in pipeline.push(samples[first : first + chunk])
        if result.final
    ]
    assert 0 < arrived - (start + seconds + 0.01) < 0.045


def test_a_followed_signal_is_searched_every_third_step_and_still_ends_on_time(model, monkeypatch):
    ends, lobes = set(), Segmenter.lobes
    monkeypatch.setattr(Segmenter, "lobes", lambda self, box, depth=0: ends.add(box.end) or lobes(self, box, depth))
    (signal,) = classify(band(1e6, 3.5, (land_mobile(3), 1e5, 20, 0.1)), 1e6, model).signals
    assert (signal.start_offset / 1e6, signal.end_offset / 1e6) == pytest.approx((0.1, 3.1), abs=0.01)
    assert sum(1e6 < end < 3e6 for end in ends) <= 7  # of 16 steps


def test_a_crowd_that_is_on_from_the_first_sample_of_a_wide_capture_is_resolved(model):
    stations = [(qpsk(0.3, 4800, seed=seed), 1e5 + 12e3 * seed, 25) for seed in range(40)]
    signals = classify(band(10e6, 0.3, *stations), 10e6, model).signals
    assert sorted(round((each.relative_frequency - 1e5) / 12e3) for each in signals) == list(range(40))


def test_dense_wide_bursts_are_no_change_of_gain():
    rng, scale = np.random.default_rng(0), TimeScale.at(2e6)
    samples = noise(16 * scale.substep, 1).astype(np.complex64)
    for start in rng.integers(len(samples) - 240, size=len(samples) // 1000):
        samples[start : start + 240] += 10 ** rng.uniform(0.5, 1.5) * np.exp(2j * np.pi * rng.random(240))
    detector = Detector(scale)
    for part in samples.reshape(-1, scale.substep):
        detector.take_in(part, False, detector.is_ended_by(len(part)), 6.0)
    assert 0.8 < detector.gain.gain < 1.25
