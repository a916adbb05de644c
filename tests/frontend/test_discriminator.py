"""An FM receiver's audio, made by modulating, adding noise, and demodulating as such a receiver does."""

import numpy as np
import pytest
import scipy.signal

from amrclassify import DetectorSettings, InputError, classify, make_pipeline
from amrclassify.pipeline import report_on

RATE = 48_000


def levels(order, baud, seconds, seed=0):
    symbols = np.random.default_rng(seed).choice(np.linspace(-1, 1, order), int(baud * seconds) + 1)
    held = symbols[(np.arange(int(seconds * RATE)) * baud / RATE).astype(int)]
    return scipy.signal.lfilter(scipy.signal.firwin(81, 0.65 * baud, fs=RATE), 1, held)


def modem_tones(seconds):
    keys = np.random.default_rng(0).integers(2, size=int(1200 * seconds)).repeat(RATE // 1200)
    return np.sin(2 * np.pi * np.cumsum(1200 + 1000 * keys) / RATE)


def voice(seconds):
    band = scipy.signal.butter(4, (300, 2500), "bandpass", fs=RATE, output="sos")
    hiss = scipy.signal.sosfilt(band, np.random.default_rng(0).standard_normal(int(seconds * RATE)))
    return hiss * np.sin(2 * np.pi * 2 * np.arange(len(hiss)) / RATE) ** 4


def received(message, deviation, silence=0.0, on=1, seed=1):
    """With the squelch open, so that there is hiss for `silence` seconds before and after."""
    sent = np.pad(np.exp(2j * np.pi * np.cumsum(message) * deviation / RATE) * on, int(silence * RATE))
    noise = np.random.default_rng(seed).standard_normal(2 * len(sent)).view(complex)
    channel = scipy.signal.lfilter(scipy.signal.firwin(63, 8000, fs=RATE), 1, sent + 0.05 * noise)
    return np.angle(channel[1:] * channel[:-1].conj()).astype(np.float32)


@pytest.mark.parametrize("silence", [0, 0.7])
@pytest.mark.parametrize(("order", "baud", "deviation"), [(2, 512, 4500), (2, 2400, 2400), (4, 4800, 1944)])
def test_baseband_data_is_named_as_it_was_sent(model, order, baud, deviation, silence):
    (signal,) = classify(received(levels(order, baud, 2), deviation, silence), RATE, model).signals
    assert (signal.label, signal.deviation) == (f"FSK{order}", None)
    assert signal.symbol_rate == pytest.approx(baud, rel=0.01)
    assert [signal.start_offset / RATE, signal.end_offset / RATE] == pytest.approx([silence, silence + 2], abs=0.05)


def test_time_slots_with_hiss_between_them_are_one_signal(model):
    slots = np.arange(2 * RATE) / RATE % 0.06 < 0.0275
    (signal,) = classify(received(levels(4, 4800, 2), 1944, 0.5, slots), RATE, model).signals
    assert signal.label == "FSK4"


def test_a_packet_that_is_quieter_than_the_hiss_is_found(model):
    audio = np.concatenate([received(modem_tones(0.6), 3000, 0.5, seed=seed) for seed in (1, 2)])
    found = classify(audio, RATE, model).signals
    assert [signal.label for signal in found] == ["FSK2", "FSK2"]
    assert [signal.relative_frequency for signal in found] == pytest.approx([1700, 1700], abs=150)


def test_only_the_setting_tells_which_receiver_heard_a_voice(model):
    audio = received(voice(4), 2500)
    assert classify(audio, RATE, model, detector=DetectorSettings(receiver="fm")).label == "FM"
    assert classify(audio, RATE, model, detector=DetectorSettings(receiver="ssb")).label == "AM-SSB"


@pytest.mark.parametrize("receiver", ["auto", "fm"])
def test_hiss_alone_holds_nothing(model, receiver):
    audio = received(np.zeros(1), 0, silence=1.5)
    assert classify(audio, RATE, model, detector=DetectorSettings(receiver=receiver)).signals == []


def test_real_baseband_can_be_called_iq(model):
    samples = levels(2, 4800, 1)
    assert classify(samples, RATE, model).label == "FSK2"
    assert classify(samples, RATE, model, detector=DetectorSettings(receiver="iq")).label == "BPSK"


def test_tones_in_a_passband_that_reaches_zero_are_no_discriminator(model):
    time = np.arange(4 * RATE) / RATE
    noise = scipy.signal.lfilter(
        scipy.signal.firwin(201, 2700, fs=RATE), 1, np.random.default_rng(0).normal(size=len(time))
    )
    found = classify(noise + np.sin(2 * np.pi * 800 * time) + np.sin(2 * np.pi * 1900 * time), RATE, model).signals
    assert sorted(round(signal.relative_frequency, -1) for signal in found) == [800, 1900]


@pytest.mark.parametrize("seed", range(3))
def test_a_modem_in_white_noise_is_no_discriminator(model, seed):
    rng = np.random.default_rng(seed)
    tones = np.sin(2 * np.pi * np.cumsum(1070 + 200 * rng.integers(2, size=900).repeat(40)) / 12_000)
    (signal,) = classify(tones + 0.2 * rng.normal(size=len(tones)), 12_000, model).signals
    assert (signal.label, signal.deviation) == ("FSK2", pytest.approx(100, rel=0.05))


def test_results_do_not_depend_on_chunks_or_gain(model):
    audio = received(levels(2, 1200, 1.5), 4500, 0.4)
    (whole,) = classify(audio, RATE, model).signals
    (pieces,) = report_on(make_pipeline(model, RATE), np.array_split(audio * np.float32(1e-4), 97)).signals
    assert (pieces.label, pieces.start_offset, pieces.end_offset) == (whole.label, whole.start_offset, whole.end_offset)


@pytest.mark.parametrize("audio", [np.zeros(RATE), np.ones(RATE), np.ones(5), np.r_[np.zeros(RATE), 1, np.zeros(RATE)]])
def test_silence_and_a_click_hold_nothing(model, audio):
    assert classify(audio, RATE, model, detector=DetectorSettings(receiver="fm")).signals == []


def test_an_unknown_receiver_is_refused():
    with pytest.raises(InputError, match="auto, iq, ssb, fm"):
        DetectorSettings(receiver="am")
