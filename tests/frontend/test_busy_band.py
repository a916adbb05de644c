"""Every signal in a band, once each, whatever the sample rate and the neighbours."""

import logging

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from air import Wave, band, fm_voice, fsk2, land_mobile, looped, morse, qpsk, sideband
from amrclassify import DetectorSettings, DetectorTrace, InputError, classify, make_pipeline
from amrclassify.frontend import tracking
from amrclassify.frontend.detector_settings import MOST_SIGNALS
from scenes import noise, ofdm, streamed
from transmitters import on_air, run_chain

RTL = 2.4e6


@pytest.fixture(scope="module")
def heard(model):
    """Each signal's label and frequency, to the nearest `grid` hertz, from the lowest up."""

    def listen(samples, rate, grid=500, **arguments):
        signals = sorted(classify(samples, rate, model, **arguments).signals, key=lambda s: s.relative_frequency)
        return [(signal.label, round(signal.relative_frequency / grid) * grid) for signal in signals]

    return listen


@pytest.mark.parametrize("spacing", [12_500, 25_000, 200_000])
def test_a_grid_of_channels(heard, spacing):
    stations = [(land_mobile(0.3, seed), 20e3 + spacing * seed, snr) for seed, snr in enumerate((24, 34, 24, 29, 24))]
    assert heard(band(RTL, 0.3, *stations), RTL) == [("FSK4", station[1]) for station in stations]


def test_a_result_depends_neither_on_the_sample_rate_nor_on_the_neighbours(model):
    def result(rate, *neighbours):
        signals = classify(band(rate, 0.4, (qpsk(0.25, 2400), 1500, 20, 0.05), *neighbours), rate, model).signals
        (own,) = [signal for signal in signals if abs(signal.relative_frequency - 1500) < 1200]
        assert own.label == "QPSK"
        return np.array(
            [
                own.relative_frequency,
                own.bandwidth,
                own.symbol_rate,
                own.snr_db,
                own.start_offset / rate,
                own.end_offset / rate,
            ]
        )

    beside = [(land_mobile(0.4), 14_000, 38), (fsk2(0.2, 1200, 600), -7000, 30, 0.1)]
    for measured in [result(8e3), result(48e3), result(48e3, *beside), result(RTL, *beside), result(61.44e6)]:
        assert (np.abs(measured - [1500, 2400, 2400, 20, 0.05, 0.3]) <= [60, 240, 12, 1.5, 0.012, 0.012]).all(), (
            measured
        )


@pytest.mark.parametrize("stronger", [0, 10, 20])
def test_a_voice_beside_data(heard, stronger):
    samples = band(RTL, 0.6, (fm_voice(0.6), 50e3, 25), (land_mobile(0.6), 62.5e3, 25 + stronger))
    assert heard(samples, RTL, 2500) == [("FM", 50e3), ("FSK4", 62.5e3)]
    assert heard(samples, RTL, 2500, band=(50e3, 12.5e3)) == [("FM", 50e3)]


@pytest.mark.parametrize(
    ("label", "wave"), [("FSK4", land_mobile(1)), ("FM", fm_voice(1)), ("OOK", morse(4)), ("QPSK", qpsk(1, 1200))]
)
@pytest.mark.parametrize("offset", [0, -200])
def test_tuned_on_the_signal(heard, label, wave, offset):
    assert heard(band(1e6, len(wave.samples) / wave.rate, (wave, offset, 25)), 1e6, 1000) == [(label, 0)]


@pytest.mark.parametrize("rate", [96e3, RTL])
@pytest.mark.parametrize(
    ("label", "wave"),
    [
        ("FSK4", land_mobile(1, slotted=True)),
        ("AM-SSB", sideband(3, pause=0.9)),
        ("FM", fm_voice(3, pause=0.9)),
        ("OOK", morse(4)),
        ("FSK2", fsk2(0.2, 300, 15e3)),
        ("FSK2", looped(1, 4800, 9600, 2)),
        ("FSK2", looped(0.5, 9600, 4800, 40)),
    ],
    ids=["time slots", "sideband with pauses", "FM with pauses", "Morse", "wide FSK", "a preamble", "a looped pattern"],
)
def test_one_transmission_is_one_signal(model, rate, label, wave):
    seconds = len(wave.samples) / wave.rate
    (signal,) = classify(band(rate, seconds + 0.1, (wave, 20e3, 25, 0.05)), rate, model).signals
    assert signal.label == label
    assert (signal.end_offset - signal.start_offset) / rate > 0.7 * seconds


@pytest.mark.parametrize("apart", [50e3, 400e3])
def test_two_fm_calls_are_two_whatever_the_network_says(model, apart, monkeypatch):
    monkeypatch.setattr("amrclassify.frontend.grouping._network", lambda name, features: np.full(len(features), 5.0))
    calls = [(fm_voice(2), offset, 26) for offset in (-100e3, apart - 100e3)]
    assert [signal.label for signal in classify(band(1e6, 2, *calls), 1e6, model).signals] == ["FM", "FM"]


@pytest.mark.parametrize("wave", [qpsk(0.3, 1200, 2), land_mobile(0.1), fsk2(0.02, 50e3, 25e3)])
def test_data_bursts_that_are_a_third_of_a_second_apart_are_two(model, wave):
    starts = 0.1 + np.arange(3) * (len(wave.samples) / wave.rate + 0.3)
    signals = classify(band(5e5, 2, *[(wave, 30e3, 25, start) for start in starts]), 5e5, model).signals
    assert [signal.start_offset / 5e5 for signal in signals] == pytest.approx(starts, abs=0.02)


@pytest.mark.parametrize("starts", [(0.02, 0.02, 0.02), (0.02, 0.03, 0.04)], ids=["one slot", "hops"])
@pytest.mark.parametrize("apart", [50e3, 400e3])
def test_bursts_on_different_frequencies_are_separate(heard, starts, apart):
    stations = [(qpsk(0.01, 25e3, seed=index), -280e3 + apart * index, 23, start) for index, start in enumerate(starts)]
    assert heard(band(2e6, 0.1, *stations), 2e6, 10e3) == [("QPSK", station[1]) for station in stations]


@pytest.mark.parametrize("rate", [4e6, 20e6])
def test_a_burst_of_120_microseconds(model, rate):
    (signal,) = classify(band(rate, 0.05, (fsk2(120e-6, 1e6, 250e3), 4e5, 15, 0.0312)), rate, model).signals
    assert (signal.start_offset / rate, signal.end_offset / rate) == pytest.approx((0.0312, 0.03132), abs=25e-6)


def test_narrow_neighbours_in_a_wide_capture(heard):
    stations = [(qpsk(6, 31.25, 2, seed), -29_500 + 150 * seed, 23 + 5 * seed) for seed in range(2)]
    assert heard(band(192e3, 6, *stations), 192e3, 50) == [("BPSK", -29_500), ("BPSK", -29_350)]
    assert heard(band(192e3, 8, (morse(8), 7000, 30), (morse(8, 1), 7300, 30)), 192e3, 50) == [
        ("OOK", 7000),
        ("OOK", 7300),
    ]


def test_morse_at_ten_decibels_in_a_wide_capture(heard):
    assert [frequency for _, frequency in heard(band(RTL, 3, (morse(3), 123_400, 10)), RTL, 50)] == [123_400]


@pytest.mark.parametrize(
    ("size", "carriers", "prefix"), [(1024, 400, 32), (1024, 900, 32), (2048, 1536, 504), (8192, 5000, 256)]
)
def test_steady_ofdm_that_fills_the_band(heard, size, carriers, prefix):
    assert heard(15 * ofdm(300_000, size, carriers, prefix) + noise(300_000, 1), 1e6, 50e3) == [("OFDM", 0)]


@settings(max_examples=8)
@given(st.floats(-0.3, 0.3) | st.just(0), st.floats(-2.5, -0.6), st.floats(10, 40))
def test_what_stands_ten_decibels_high_is_reported_though_it_be_like_noise(model, frequency, log_width, snr_db):
    width = round(1e6 * 10**log_width)
    hiss = Wave(noise(width // 2, 1, seed=1), width, width)
    (signal,) = classify(band(1e6, 0.5, (hiss, 1e6 * frequency, snr_db)), 1e6, model).signals
    assert signal.relative_frequency == pytest.approx(1e6 * frequency, abs=0.1 * width)
    assert signal.snr_db == pytest.approx(snr_db, abs=1.5)


def test_a_burst_over_a_spur_and_a_signal_between_two_far_tones_keep_their_own_results(heard):
    spur = Wave(np.ones(1000), 1000, 100)
    burst, steady = heard(band(1e6, 1, (spur, 103e3, 20), (qpsk(0.1, 50e3), 100e3, 25, 0.8)), 1e6, 1000)
    assert burst == ("QPSK", 100e3) and steady[1] == 103e3
    samples = band(1e6, 1.5, (fsk2(1.5, 1000, 60e3), 200e3, 20), (land_mobile(0.5), 190e3, 25, 0.9))
    assert ("FSK4", 190e3) in heard(samples, 1e6, 5000)


@pytest.mark.parametrize(
    ("rate", "wave"), [(8e3, qpsk(3, 250, 2)), (8e3, morse(3)), (RTL, land_mobile(1.5)), (RTL, morse(1.5))]
)
def test_the_first_result_comes_within_a_second(model, rate, wave):
    samples = band(rate, 1.5, (wave, 1500, 25, 0.4))
    assert make_pipeline(model, rate).push(samples[: round(1.4 * rate)])


@pytest.fixture(scope="module")
def three():
    """A strong steady signal, a weak one, and two short bursts 0.1 s apart."""
    bursts = [(qpsk(0.02, 50e3), 200e3, 25, start) for start in (0.1, 0.22)]
    return band(1e6, 0.5, (land_mobile(0.5), -100e3, 30), (qpsk(0.5, 20e3, 2), 50e3, 12), *bursts)


@pytest.mark.parametrize(
    ("detector", "frequencies"),
    [
        ({}, [-100e3, 50e3, 200e3, 200e3]),
        ({"min_snr_db": 20}, [-100e3, 200e3, 200e3]),
        ({"min_duration": 0.1}, [-100e3, 50e3]),
        ({"hang_time": 0.15}, [-100e3, 50e3, 200e3]),
        ({"ignore": [(-100e3, 10e3), (433.2e6, 50e3)]}, [50e3]),
    ],
)
def test_the_detectors_settings(heard, three, detector, frequencies):
    found = heard(three, 1e6, 10e3, center_frequency=433e6, detector=DetectorSettings(**detector))
    assert [frequency for _, frequency in found] == frequencies


def test_a_short_hang_time_parts_a_calls_slots(model):
    samples = band(96e3, 0.6, (land_mobile(0.6, slotted=True), 20e3, 25))
    assert len(classify(samples, 96e3, model, detector=DetectorSettings(hang_time=0.02)).signals) == 10


def test_a_higher_false_alarm_rate_finds_fainter_signals(model):
    def lobes(false_alarm_rate):
        trace, beeps = (
            DetectorTrace(),
            [(Wave(np.ones(50), 1000, 20), 3000 * index - 15e3, 14, 0.1) for index in range(10)],
        )
        classify(band(48e3, 0.3, *beeps), 48e3, model, detector=DetectorSettings(false_alarm_rate), trace=trace)
        return len({round(lobe.centre * 16) for lobe in trace.lobes})

    assert lobes(1e-3) > lobes(1e-15) + 3


@pytest.mark.parametrize(
    ("detector", "cause"),
    [
        ({"false_alarm_rate": 0.5}, "false-alarm"),
        ({"min_snr_db": float("nan")}, "SNR"),
        ({"hang_time": -1}, "hang time"),
        ({"min_duration": "1"}, "duration"),
        ({"ignore": (1e3, 2e3)}, r"\(offset, width\)"),
        ({"ignore": [(1e3, 0)]}, "empty"),
        ({"ignore": [(433e6, 1e3)]}, "centre frequency"),
    ],
)
def test_bad_settings_name_their_cause(model, detector, cause):
    with pytest.raises(InputError, match=cause):
        classify(noise(1000), 1e6, model, detector=DetectorSettings(**detector))


def test_a_band_finds_what_the_whole_does_and_takes_an_rf_frequency(model, three):
    (whole,) = [s for s in classify(three, 1e6, model).signals if s.relative_frequency < 0]
    for centre in (-100e3, 432.9e6):
        (zoomed,) = classify(three, 1e6, model, band=(centre, 25e3), center_frequency=433e6).signals
        assert (zoomed.label, zoomed.center_frequency) == (whole.label, pytest.approx(432.9e6, abs=300))
        assert (zoomed.bandwidth, zoomed.snr_db) == pytest.approx((whole.bandwidth, whole.snr_db), rel=0.01)


def test_the_trace_shows_why_two_tones_were_joined(model):
    trace = DetectorTrace()
    classify(band(1e6, 0.2, (fsk2(0.2, 1000, 30e3), 1e5, 20), (land_mobile(0.2), 1.5e5, 25)), 1e6, model, trace=trace)
    chances = [(sorted(round(box.centre * 100) for box in link[:2]), link.chance) for link in trace.links]
    assert max(chance for pair, chance in chances if pair == [7, 13]) > 0.9
    assert max(chance for pair, chance in chances if pair == [13, 15]) < 0.1


def test_the_signals_of_a_step_go_to_the_model_together(model, monkeypatch):
    calls, embed = [], model.embed_segments
    monkeypatch.setattr(model, "embed_segments", lambda bags, *more: calls.append(len(bags)) or embed(bags, *more))
    stations = [(qpsk(0.12, 40e3, seed=seed), 80e3 * seed - 360e3, 25) for seed in range(10)]
    assert len(classify(band(1e6, 0.12, *stations), 1e6, model).signals) == 10
    assert len(calls) <= 4 and max(calls) >= 10


def test_past_the_limit_the_weakest_go_and_the_log_says_so(model, monkeypatch, caplog):
    assert MOST_SIGNALS >= 1000
    monkeypatch.setattr(tracking, "MOST_SIGNALS", 3)
    stations = [(qpsk(0.6, 20e3, seed=seed), 60e3 * seed + 30e3, 15 + 4 * seed) for seed in range(5)]
    with caplog.at_level(logging.WARNING):
        results = streamed(make_pipeline(model, 1e6), [band(1e6, 0.6, *stations)])
    assert sorted(
        round(result.relative_frequency, -4)
        for result in results
        if result.final and result.end_offset - result.start_offset > 5e5
    ) == [150e3, 210e3, 270e3]
    assert caplog.text.count("weakest are left out") == 1


def test_a_signal_that_begins_on_a_strong_neighbours_sidelobe_is_not_lost(heard):
    stations = (qpsk(0.25, 2400), 1500, 20, 0.05), (land_mobile(0.4), 9000, 38), (fsk2(0.2, 1200, 600), -2500, 30, 0.1)
    assert heard(band(48e3, 0.4, *stations), 48e3) == [("FSK2", -2500), ("QPSK", 1500), ("FSK4", 9000)]


@pytest.mark.parametrize("seed", range(4))
def test_am_whose_sidebands_barely_show_is_not_a_carrier(model, seed):
    samples = run_chain(on_air("AM", np.random.default_rng(seed), 65536, 10, 6, 0.1), 65536)
    assert classify(samples, model=model).label == "AM-DSB"


def test_two_clicks_that_fall_together_are_no_signal(model):
    samples = noise(200_000, 1)
    samples[[100_000, 100_350]] = 200
    assert classify(samples, model=model).signals == []


@pytest.mark.parametrize("silence", [5000, 200_000])
@pytest.mark.parametrize("length", [9000, 50_000, 130_000, 260_000])
def test_noise_between_dropouts_is_no_signal(model, length, silence):
    samples = np.concatenate([noise(length), np.zeros(silence), noise(length, seed=1), np.zeros(50_000)])
    assert classify(samples, model=model).signals == []
