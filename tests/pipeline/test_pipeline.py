import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import amrclassify
from amrclassify import InputError, classify, make_pipeline
from amrclassify.pipeline.verdicts import Judge
from scenes import fsk, noise, ook, placed, psk, streamed, tone

LENGTH = 300_000
TWO_BURSTS = placed(psk(90_000), 10_000, LENGTH) + placed(fsk(120_000, frequency=-0.2), 180_000, LENGTH) + noise(LENGTH)


@pytest.fixture(scope="module")
def window_model():
    return amrclassify.load("conv-rml", "cpu")


@pytest.mark.parametrize("name", ["default", "kgnn-field"])
def test_each_burst_is_named_and_the_one_with_most_energy_names_the_report(name):
    report = classify(TWO_BURSTS, 1e6, name)
    first, second = report.signals
    assert (first.label, second.label, report.label) == ("QPSK", "FSK2", "FSK2")
    assert first.relative_frequency == pytest.approx(100e3, abs=3e3)
    assert first.bandwidth == pytest.approx(125e3, rel=0.15)
    assert first.snr_db == pytest.approx(29, abs=1.5)
    assert (first.start_offset, first.end_offset) == pytest.approx((10_000, 100_000), abs=1000)
    assert second.end_offset == LENGTH  # cut off by the end
    assert first.final and second.final and first.signal_id != second.signal_id
    assert sum(first.probabilities.values()) == pytest.approx(1, abs=1e-5)
    assert first.confidence == first.probabilities["QPSK"]


@given(cuts=st.lists(st.integers(0, LENGTH), max_size=12))
def test_chunking_changes_nothing(model, window_model, cuts):
    for each in (model, window_model):
        whole = streamed(make_pipeline(each, pool=50), [TWO_BURSTS])
        assert streamed(make_pipeline(each, pool=50), np.split(TWO_BURSTS, sorted(cuts))) == whole


@given(decades=st.floats(-7, 7), turns=st.floats(0, 1))
def test_gain_and_phase_change_no_label(model, decades, turns):
    report = classify(TWO_BURSTS * np.complex64(10**decades * np.exp(2j * np.pi * turns)), model=model)
    assert [signal.label for signal in report.signals] == ["QPSK", "FSK2"]


@pytest.mark.parametrize(
    ("label", "samples"),
    [
        ("BPSK", psk(40_000, 2, frequency=0).real),  # noiseless, real and at DC, as from a simulation
        ("BPSK", psk(60_000, 2, 20, 0.2).real + noise(60_000).real),  # receiver audio
        ("QPSK", psk(40_000, sps=2, frequency=0) + noise(40_000)),
        ("BPSK", psk(65_536, 2, sps=4) + noise(65_536, 1.0)),  # wide and weak
        ("QPSK", psk(900_000, sps=1500) + noise(900_000, 3)),
        ("QPSK", placed(psk(1500), 70_000, 150_000) + noise(150_000)),
        ("QPSK", psk(1500) + noise(1500)),
        ("OOK", ook(60_000, frequency=0) + noise(60_000, 0.03)),
        ("OOK", ook(300_000, sps=2000) + noise(300_000, 0.5)),
        ("carrier", tone(60_000, 0.123) + noise(60_000)),
        ("noise", noise(1_000_000) + 0.5),
        ("noise", np.sign(noise(200_000).view(np.float32)).view(np.complex64)),
        ("noise", np.zeros(1000)),
    ],
)
def test_labels(model, label, samples):
    report = classify(samples, model=model)
    assert report.label == label
    assert bool(report.signals) == (label != "noise")


def test_a_lasting_signal_reports_at_once_then_at_intervals_then_finally(model):
    length = 1_100_000
    results = streamed(make_pipeline(model, 1_024_000), [psk(length) + noise(length)])
    # The detector works 8 ms behind the stream, and reports each quarter of a second.
    seconds = [0.023, 0.117, 0.367, 0.617, 0.867, length / 1_024_000]
    assert [result.end_offset / 1_024_000 for result in results] == pytest.approx(seconds, abs=1e-3)
    assert [result.final for result in results] == [False] * 5 + [True]
    assert len({result.signal_id for result in results}) == 1


def test_a_change_of_modulation_is_a_new_signal(model):
    samples = np.concatenate([psk(262_144), fsk(262_144, index=0.6)]) + noise(524_288)
    assert [signal.label for signal in classify(samples, model=model).signals] == ["QPSK", "FSK2"]


def test_a_band_picks_the_weaker_signal(model):
    samples = psk(60_000, frequency=0.25) + 0.2 * psk(60_000, 2, 16, -0.2) + noise(60_000, 0.05)
    assert classify(samples, 1e6, model).label == "QPSK"
    assert [signal.label for signal in classify(samples, 1e6, model, band=(-200e3, 100e3)).signals] == ["BPSK"]


def test_a_signal_that_a_band_cuts_through_goes_by_its_centre(model):
    samples = psk(60_000) + noise(60_000)
    (signal,) = classify(samples, 1e6, model, band=(100e3, 50e3)).signals
    assert (signal.label, signal.bandwidth) == ("QPSK", pytest.approx(125e3, rel=0.15))
    assert not classify(samples, 1e6, model, band=(180e3, 100e3)).signals


def test_blocks_that_are_left_out_keep_offsets_and_identity(model):
    pipeline, results = make_pipeline(model), []
    for number, step in enumerate(pipeline.intake.push(psk(655_360) + noise(655_360))):
        if number not in (4, 5, 8):
            results += pipeline.process(step)
    *_, final = results + pipeline.finish()
    assert (final.signal_id, final.start_offset, final.end_offset) == (0, 0, 655_360)


def test_a_retune_ends_signals_and_gives_absolute_frequency_and_time(model):
    pipeline = make_pipeline(model, 1e6, center_frequency=100e6, rx_time=50.0)
    samples = psk(100_001) + noise(100_001)
    results = pipeline.push(samples) + pipeline.retune(2e6, 433e6)
    results += streamed(pipeline, [placed(psk(60_000), 20_000, 80_000) + noise(80_000)])
    first, second = (result for result in results if result.final)
    assert (first.end_offset, first.signal_id, second.signal_id) == (100_001, 0, 1)
    assert second.start_offset == pytest.approx(120_001, abs=600)
    assert (first.center_frequency, second.center_frequency) == pytest.approx((100.1e6, 433.2e6), abs=5e3)
    assert (first.rx_time, second.rx_time) == pytest.approx((50, 50.11), abs=1e-3)


def test_settings_change_while_running(model):
    pipeline = make_pipeline(model)
    samples = psk(2**20, frequency=0.25) + psk(2**20, 2, 16, -0.2) + noise(2**20)
    changes = [("set_labels", None), ("set_labels", "bpsk, FM"), ("set_labels", []), ("set_band", (0.25, 0.2))]
    heard = []
    for (setter, value), chunk in zip(changes, np.split(samples, 4), strict=True):
        getattr(pipeline, setter)(value)
        heard.append(sorted({r.signal_id: r.label for r in pipeline.push(chunk) if not r.final}.values()))
    assert heard == [["BPSK", "QPSK"], ["BPSK", "unknown"], ["BPSK", "QPSK"], ["QPSK"]]


@pytest.mark.parametrize(
    ("probabilities", "labels", "threshold", "held", "label"),
    [
        ([0, 0.6, 0.4, 0], None, None, None, "A"),
        ([0, 0.6, 0.4, 0], None, 0.7, None, "unknown"),
        ([0, 0.6, 0.4, 0], ["B", "C"], 0.7, None, "B"),
        ([0, 0.99, 0.01, 0], ["B", "C"], None, None, "unknown"),
        ([0, 0.55, 0.45, 0], None, None, "B", "B"),
        ([0, 0.65, 0.35, 0], None, 0.2, "B", "A"),
        ([0, 0.42, 0.3, 0.28], None, None, "unknown", "unknown"),
    ],
)
def test_verdicts(probabilities, labels, threshold, held, label):
    judge = Judge(["noise", "A", "B", "C"], 0.4)
    judge.set_labels(labels)
    judge.set_threshold(threshold)
    verdict = judge.verdict(np.array(probabilities), held)
    assert verdict.label == label
    assert sum(verdict.probabilities.values()) == pytest.approx(1)


def test_values_that_are_not_finite_count_as_silence(model):
    spoiled = TWO_BURSTS.copy()
    spoiled[[5, 50_000, 200_000]] = np.nan, np.inf, 1e30j
    assert [signal.label for signal in classify(spoiled, model=model).signals] == ["QPSK", "FSK2"]


def test_memory_does_not_grow_with_the_stream(model):
    pipeline, held = make_pipeline(model), []
    tracemalloc.start()
    for _ in range(2):
        for _ in range(14):
            pipeline.push(TWO_BURSTS)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] < 1.05 * held[0] < 25e6


def test_a_window_model_reports_each_window_as_predict_does(window_model):
    samples = psk(128 * 100 + 50, frequency=0) + noise(128 * 100 + 50)
    results = streamed(make_pipeline(window_model, pool=1), [samples])
    expected = window_model.predict(samples[: 128 * 100].reshape(100, 128))
    np.testing.assert_allclose([list(result.probabilities.values()) for result in results], expected, atol=1e-4)
    assert [result.start_offset for result in results] == list(range(0, 128 * 100, 128))
    assert "bandwidth" not in results[0].to_dict()


def test_a_window_model_pools_64_windows_and_the_report_is_their_mean(window_model):
    report = classify(psk(128 * 160, 2, frequency=0) + noise(128 * 160), model=window_model)
    assert [signal.end_offset // 128 for signal in report.signals] == [64, 128, 160]
    mean = np.average([signal.probabilities[report.label] for signal in report.signals], weights=[64, 64, 32])
    assert report.confidence == pytest.approx(mean)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"samples": np.zeros((100, 2))}, r"1-D .* \(100, 2\)"),
        ({"samples": []}, "1-D"),
        ({"samples": "capture.cf32"}, "open_recording"),
        ({"sample_rate": -1}, "sample rate"),
        ({"sample_rate": float("nan")}, "sample rate"),
        ({"band": (100e3, 10e3)}, "give the sample rate"),
        ({"band": 0.1}, r"\(offset, width\)"),
        ({"pool": 0}, "pool"),
        ({"labels": ["QPSK", "DMR"]}, "no label 'DMR'"),
        ({"threshold": 80}, "from 0 to 1"),
        ({"center_frequency": float("inf")}, "centre frequency"),
        ({"model": "conv-rml", "band": (0, 0.1)}, "field model"),
        ({"model": "conv-rml", "samples": noise(100)}, "at least 128"),
    ],
)
def test_bad_input_names_its_cause(model, arguments, cause):
    with pytest.raises(InputError, match=cause):
        classify(**{"samples": noise(1000), "model": model, **arguments})
