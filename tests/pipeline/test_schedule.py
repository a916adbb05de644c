"""How often a signal is classified, and that looking seldom loses nothing."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from amrclassify import classify
from amrclassify.frontend.findings import Findings, Progress
from amrclassify.frontend.segments import SegmentMaker
from amrclassify.frontend.stream import FrontEnd, segments_of
from amrclassify.pipeline import make_pipeline
from scenes import fsk, noise, psk

RATE = 100_000


def test_a_signal_that_has_settled_is_seldom_classified(model, monkeypatch):
    made, make = [], SegmentMaker.segment
    monkeypatch.setattr(SegmentMaker, "segment", lambda *given: made.append(make(*given)) or made[-1])
    (signal,) = classify(psk(6 * RATE) + noise(6 * RATE), RATE, model).signals
    assert signal.label == "QPSK" and signal.symbol_rate and signal.end_offset == 6 * RATE
    assert 4 <= sum(segment.start > 2 * RATE for segment in made) <= 7


@pytest.mark.parametrize("change", [2.6, 2.85, 3.1])
def test_a_change_of_modulation_is_still_noticed_within_a_second(model, change):
    first, results = int(change * RATE), []
    samples = np.concatenate([psk(first), fsk(2 * RATE, index=0.6)]) + noise(first + 2 * RATE)
    before, after = classify(samples, RATE, model, listener=results.append).signals
    assert (before.label, after.label) == ("QPSK", "FSK2")
    assert after.start_offset / RATE == pytest.approx(change, abs=0.45)
    assert next(each.end_offset for each in results if each.label == "FSK2") / RATE < change + 1
    assert before.power == pytest.approx(after.power, rel=0.1)


def test_every_segment_of_a_step_is_pooled(model, monkeypatch):
    segment = segments_of(psk(60_000) + noise(60_000), model.spec.front_end)[0]
    narrow, wide = (replace(segment, is_full=True, audio_measures=(0.1, width, 100.0)) for width in (0.1, 0.3))
    findings = Findings([narrow, wide], [Progress(segment.track, 0, 60_000, 1.0, True)])
    monkeypatch.setattr(FrontEnd, "process", lambda *given: findings)
    (result,) = make_pipeline(model).finish()
    assert result.bandwidth == pytest.approx(0.2)


def test_bags_of_any_lengths_are_embedded_together_as_they_are_alone(model):
    shapes = [(2, 32), (1, 5), (1, 32), (1, 5), (2, 17)]
    segments = [
        (fsk if count % 2 else psk)(128 * count * length).reshape(count, length, 128) for count, length in shapes
    ]
    segments = [(bags + noise(bags.size).reshape(bags.shape)).astype(np.complex64) for bags in segments]
    alone = np.array([model.embed(bags).mean(0) for bags in segments])
    np.testing.assert_allclose(model.embed_segments(segments, [None] * 5, [None] * 5), alone, atol=1e-4)
    thinned = model.embed_segments(segments, [None] * 5, [16] * 5)
    np.testing.assert_allclose(thinned[1], alone[1], atol=1e-4)
    assert not np.allclose(thinned[0], alone[0], atol=1e-4)
    assert model.decide(thinned)[0].argmax() == model.decide(alone)[0].argmax()


def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("amrclassify.")]
    kernels = [each for module in modules for each in vars(module).values() if hasattr(each, "nopython_signatures")]
    return {(kernel.__name__, signature) for kernel in kernels for signature in kernel.signatures}


def check_that_nothing_compiles_after_warming_up():
    from amrclassify import load
    from amrclassify.pipeline.warm_up import warm_up
    from amrtrain.corpora.field_scene import signal_scene

    warm_up(model := load())
    before, rng = compiled(), np.random.default_rng(0)
    for index, label in enumerate(
        ["FSK2", "MFSK", "OOK", "PULSE", "QPSK", "OQPSK", "FM", "OFDM", "AM-DSB", "AM-SSB", "CHIRP"]
    ):
        samples = signal_scene(rng, label).samples
        classify(samples.real if index % 7 == 6 else samples, (12e3, 48e3, 2e6)[index % 3], model)
    assert len(before) > 30 and compiled() == before, compiled() - before


def test_nothing_compiles_after_warming_up():
    code = "import test_schedule; test_schedule.check_that_nothing_compiles_after_warming_up()"
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}, check=True)
