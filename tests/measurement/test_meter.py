"""What the Meter makes of its segments, and how its readings are worded."""

import json
import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amrclassify import Result
from amrclassify.frontend.channelizer import Baseband
from amrclassify.frontend.detector_settings import DetectorSettings, Watch
from amrclassify.frontend.findings import Segment
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.frontend.steps import StepCutter
from amrclassify.frontend.stream import FrontEnd, segments_of
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.labels import LABEL_TABLE, LabelFacts, facts_of
from amrclassify.measurement import meter
from amrclassify.measurement.consensus import Vote, consensus
from amrclassify.measurement.meter import Meter
from amrclassify.measurement.wording import measurements_in_words
from amrclassify.quantities import prefixed
from amrtrain.corpora.field_scene import TRANSMITTERS, noise_scene, signal_scene
from made_up import result
from scenes import fsk, noise

KINDS = {facts.measurements: facts for facts in LABEL_TABLE.values()}
ODD_SHAPES = {
    "noise": lambda length, rng: rng.standard_normal(2 * length).view(complex),
    "constant": lambda length, rng: np.ones(length),
    "silence": lambda length, rng: np.zeros(length),
    "one sample": lambda length, rng: np.arange(length) == rng.integers(length),
    "one burst": lambda length, rng: np.abs(np.arange(length) - rng.integers(length)) < rng.integers(1, 200),
    "a tone": lambda length, rng: np.exp(2j * np.pi * rng.random() * np.arange(length)),
    "square": lambda length, rng: np.arange(length) // rng.integers(1, 40) % 2,
    "keys": lambda length, rng: rng.integers(2, size=length).repeat(rng.integers(1, 40))[:length],
    "steps": lambda length, rng: np.exp(
        0.3j * rng.integers(-3, 4, length).repeat(rng.integers(1, 60)).cumsum()[:length]
    ),
}


@cache
def keyed() -> Segment:
    """FSK at 50 samples per symbol, with an index of 1."""
    first = segments_of(fsk(60_000, 50, 1.0) + noise(60_000, 0.1), FrontEndSettings())[0]
    return replace(first, is_full=True, is_preview=False, wider_baseband=lambda width: None)


@pytest.fixture
def segment() -> Segment:
    return keyed()


def is_plain(readings):
    """As JSON and PMTs need them."""
    values = [each for value in readings.values() for each in (value if isinstance(value, tuple) else [value])]
    return all(type(value) in (str, bool, int) or (type(value) is float and math.isfinite(value)) for value in values)


def read(segments, facts=LABEL_TABLE["FSK2"], rate=1e6):
    gauge = Meter(rate)
    for each in segments:
        gauge.add(each, "any name", facts)
    return gauge.readings()


def test_a_fine_tuned_label_is_measured_as_its_parent(segment):
    found = read([segment], LabelFacts("FSK", "frequency-keying", parent="FSK2"))
    assert (found["symbol_rate"], found["deviation"]) == pytest.approx((2e4, 1e4), rel=0.01)
    assert read([segment], facts_of("no such label")).keys() == {"power_dbfs"}


def test_only_the_latest_labels_figures_are_given(segment):
    gauge = Meter(1e6)
    for label in ("FSK2", "AM-SSB"):
        gauge.add(segment, label, facts_of(label))
    assert "symbol_rate" not in gauge.readings()


def test_a_discriminators_audio_has_no_deviation_or_power(segment):
    assert read([replace(segment, is_demodulated=True)]).keys() == {"symbol_rate", "tones"}


def test_the_power_follows_the_receivers_gain(segment):
    assert read([replace(segment, gain=100.0)])["power_dbfs"] == pytest.approx(read([segment])["power_dbfs"] + 20)


def test_a_segment_that_is_covered_again_counts_once(segment):
    assert read([replace(segment, gain=9.0, is_full=False), segment]) == read([segment])


def test_a_long_signal_is_seldom_measured(segment, monkeypatch):
    method, calls = meter._METHODS["frequency-keying"], []
    counted = method._replace(measure=lambda look: calls.append(look) or method.measure(look))
    monkeypatch.setitem(meter._METHODS, "frequency-keying", counted)
    assert "symbol_rate" in read([segment] * 50) and len(calls) == 7


def test_readings_that_disagree_give_none():
    assert consensus([Vote(1200.0, 1), Vote(2400.0, 1)]) is None
    assert consensus([Vote(1200.0, 1), Vote(2400.0, 1), Vote(1201.0, 2)]) == 1201
    assert consensus([Vote("upper", 1), Vote("lower", 4)]) == "lower"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=25)
@given(
    shape=st.sampled_from(list(ODD_SHAPES)),
    length=st.sampled_from([128, 129, 300, 1100, 3000]),
    scale=st.sampled_from([1e-15, 1.0, 1e15]),
    noise_share=st.sampled_from([0, 1e-9, 0.05, 3]),
    width=st.sampled_from([0.002, 1 / 3, 0.9, 3]),  # of their band
    seed=st.integers(0, 1000),
)
def test_any_samples_give_plain_finite_figures(kind, shape, length, scale, noise_share, width, seed):
    segment = keyed()
    samples = (scale * ODD_SHAPES[shape](length, np.random.default_rng(seed))).astype(np.complex64)
    seen = replace(segment.conditioned, samples=samples, noise=noise_share * scale**2)
    seen = replace(seen, bandwidth=width * seen.samples_rate)
    baseband = Baseband(samples[: 1 + seed * length // 500], 0, seen.samples_rate, 0)
    odd = replace(segment, conditioned=seen, noise_density=seen.noise / seen.samples_rate)
    found = read([replace(odd, recent_baseband=lambda: baseband, wider_baseband=lambda width: baseband)], KINDS[kind])
    assert is_plain(found)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("label", ["noise", *TRANSMITTERS])
def test_any_scene_may_be_taken_for_any_label(label, seed):
    rng = np.random.default_rng([seed, *label.encode()])
    samples = noise_scene(rng)[0] if label == "noise" else signal_scene(rng, label).samples
    samples = samples[: rng.choice([600, 5000, 40_000])]
    is_audio, rate = rng.random() < 0.3, rng.choice([1, 8e3, 48e3, 2e6])
    samples = (samples.real if is_audio else samples).astype(np.complex64)
    watch, scale = Watch(DetectorSettings(receiver=rng.choice(["auto", "fm"]))), TimeScale.at(rate)
    cutter, front_end = StepCutter(scale.step, scale.first_step), FrontEnd(FrontEndSettings(), scale)
    steps = [*cutter.push(samples), cutter.restart()]
    for step in steps:
        for segment in front_end.process(*step, step is steps[-1], watch, is_audio).segments[:2]:
            assert all(is_plain(read([segment], facts, float(rate))) for facts in KINDS.values())


def test_a_result_survives_json():
    sent = result(pulse_widths=(1e-3, 2e-3), candidates=("Morse",), gaussian=False)
    assert json.loads(json.dumps(sent.to_dict())) == sent.to_dict()
    assert Result(**json.loads(json.dumps(sent.to_dict()))) == sent


def test_measurements_in_words():
    assert measurements_in_words(result()) == {}
    dmr = result(power_dbfs=-0.2, tones=4, deviation=1944.0, modulation_index=0.27, gaussian=False)
    assert measurements_in_words(dmr) == {"power": "0 dBFS", "tones": "4", "deviation": "1.94 kHz", "index": "0.27"}
    assert measurements_in_words(result(pulse_widths=(3.3e-4, 1.2e-3))) == {"pulses": "330 µs, 1.2 ms"}
    assert measurements_in_words(result(sample_rate=1.0, cyclic_prefix=1440.0)) == {"prefix": "1440 samples"}


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (0, "Hz", "0 Hz"),
        (0.5, "Hz", "0.5 Hz"),
        (-12500, "Hz", "-12.5 kHz"),
        (999.96, "Bd", "1 kBd"),
        (4e3, "s", "4000 s"),
    ],
)
def test_prefixes(value, unit, text):
    assert prefixed(value, unit) == text
