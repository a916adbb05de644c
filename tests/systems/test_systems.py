"""Naming systems. The words here are typed from the standards, and not taken from the catalogue."""

import math
from dataclasses import replace

import numpy as np
import pytest
import scipy.stats

import amrclassify
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.frontend.stream import segments_of
from amrclassify.labels import LABEL_TABLE
from amrclassify.systems.catalogue import load_catalogue
from amrclassify.systems.correlator import TIMINGS, search_symbols
from amrclassify.systems.fit import Description, fits, measurements_of
from amrclassify.systems.identifier import FALSE_MATCH, Identifier
from amrclassify.systems.warm_up import warm_up_searches
from amrtrain.corpora.field_scene import TRANSMITTERS as FIELD_TRANSMITTERS
from amrtrain.corpora.field_scene import signal_scene
from amrtrain.signals import modulators, pulses
from system_signals import Sent, base_station, has_random_form, random_data, received
from system_transmitters import TRANSMITTERS

PROOF = -math.log(FALSE_MATCH)
DIBITS = np.array([1, 3, -1, -3])


def bits_of(word, count):
    return np.array([int(bit) for bit in f"{word:0{count}b}"])


def framed(word, period, alphabet, rng, count=3000):
    data = rng.choice(alphabet, count)
    for start in range(40, count - len(word), period):
        data[start : start + len(word)] = word
    return data


def dibits_of(word, count):
    return DIBITS[bits_of(word, count).reshape(-1, 2) @ [2, 1]]


def four_level(word, count, period, rate, rng):
    levels = framed(dibits_of(word, count), period, DIBITS, rng)
    return Sent(modulators.fsk(levels, pulses.root_raised_cosine(10, 0.2), 10, 0.27), 10 * rate, 1.5 * rate)


def main_signal(sent, model, seed=0, **options):
    samples = received(sent, 20, np.random.default_rng(seed))
    return max(amrclassify.classify(samples, sent.rate, model, **options).signals, key=lambda signal: signal.energy)


def pattern_of(system):
    return next(pattern for pattern in load_catalogue().patterns if pattern.system == system)


def soft(levels, rng, noise=0.1):
    return (np.repeat(levels, TIMINGS) + rng.normal(0, noise, TIMINGS * len(levels))).astype(np.float32)


@pytest.mark.parametrize(
    ("system", "word", "count", "period", "rate"),
    [
        ("DMR", 0xDFF57D75DF5D, 48, 144, 4800),
        ("P25", 0x5575F5FF77FF, 48, 864, 4800),
        ("NXDN", 0xCDF59, 20, 192, 4800),
        ("M17", 0xFF5D, 16, 192, 4800),
        ("System Fusion", 0xD471C9634D, 40, 480, 4800),
        ("dPMR", 0x5FF77D, 24, 384, 2400),
    ],
)
def test_look_alikes_are_told_apart_by_their_words(model, system, word, count, period, rate):
    signal = main_signal(four_level(word, count, period, rate, np.random.default_rng(period)), model, seed=count)
    assert (signal.system, signal.candidates[0]) == (system, system)


def test_without_its_word_a_system_is_only_a_candidate_and_frequency_ranks_them(model):
    sent = four_level(0, 2, 10**6, 4800, np.random.default_rng(0))
    amateur, business = (main_signal(sent, model, center_frequency=tuned) for tuned in (145e6, 860e6))
    assert amateur.system is business.system is None
    assert {"DMR", "P25", "System Fusion"} <= set(amateur.candidates) == set(business.candidates)
    assert business.candidates.index("System Fusion") > max(business.candidates.index(each) for each in ("DMR", "P25"))
    assert business.candidates.index("X2-TDMA") < amateur.candidates.index("X2-TDMA")


def test_without_a_sample_rate_nothing_is_claimed(model):
    signal = main_signal(four_level(0xDFF57D75DF5D, 48, 144, 1, np.random.default_rng(0))._replace(rate=1), model)
    assert (signal.system, signal.candidates) == (None, None)


@pytest.mark.parametrize("polarity", [1, -1])
def test_a_discriminators_audio_in_either_polarity(model, polarity):
    levels = framed(2 * bits_of(0x7CD215D8, 32) - 1, 544, [-1, 1], np.random.default_rng(1))
    audio = modulators.linear(polarity * levels, pulses.gaussian(20, 1.0), 20)
    assert main_signal(Sent(audio, 24_000, 3000), model).system == "POCSAG"


def test_phase_steps(model):
    training = np.array([1, 1, 0, 1, 0, 0, 0, 0, 1, 1, 1, 0, 1, 0, 0, 1, 1, 1, 0, 1, 0, 0]).reshape(-1, 2) @ [2, 1]
    steps = np.exp(0.25j * np.pi * DIBITS[framed(training, 255, range(4), np.random.default_rng(2))])
    samples = modulators.linear(modulators.differential(steps), pulses.root_raised_cosine(6, 0.35), 6)
    assert main_signal(Sent(samples, 108e3, 20e3), model).system == "TETRA"


def test_a_word_on_a_subcarrier_of_fm(model):
    word = np.append([1, 0] * 8, bits_of(0b1100010011010111, 16))
    tones = np.where(framed(word, 128, [0, 1], np.random.default_rng(3), 1500), 1200, 1800).repeat(40)
    carrier = modulators.fm(modulators.fm(tones, 1 / 48e3).real, 2500 / 48e3)
    assert main_signal(Sent(carrier, 48e3, 9e3), model).system == "MPT1327"


def test_a_word_that_is_longer_than_a_segment(model):
    """JJY's markers are ten seconds apart, and its pulses are 0.2, 0.5 or 0.8 s long."""
    tenths = np.where(np.arange(40) % 10 == 9, 2, np.random.default_rng(4).choice([5, 8], 40))
    envelope = 0.1 + (np.arange(10) < tenths[:, None]).ravel().repeat(100).astype(np.complex64)
    assert main_signal(Sent(envelope, 1000, 30), model).system == "JJY"


def test_lte_and_5g_share_a_numerology_but_not_a_sync_signal(model):
    chu = np.exp(-1j * np.pi * 34 * np.arange(63) * np.arange(1, 64) / 63) * (np.arange(63) != 31)
    shift = [0, 1, 1, 0, 1, 1, 1]
    for index in range(120):
        shift.append(shift[index + 4] ^ shift[index])
    references = {"LTE": chu, "5G NR": 1 - 2.0 * np.roll(shift, -43), None: np.ones(1)}
    for system, reference in references.items():
        signal = main_signal(base_station(reference, np.random.default_rng(5)), model)
        assert (signal.system, set(signal.candidates[:2])) == (system, {"LTE", "5G NR"})


@pytest.mark.parametrize("name", ["AX.25 1200 audio", "AX.25 9600 on FM", "RTTY 45.45", "FT8", "FreeDV 700D"])
def test_other_programs_signals(model, name):
    if not TRANSMITTERS[name].is_installed:
        pytest.skip(f"{TRANSMITTERS[name].program} is not installed")
    assert main_signal(TRANSMITTERS[name].send(), model).system == TRANSMITTERS[name].system


def test_random_data_gets_no_system_that_needs_a_word(model):
    rng = np.random.default_rng(6)
    modes = [mode for _, mode in load_catalogue().modes if has_random_form(mode) and mode.sync and not mode.unique]
    for mode in modes[::8]:
        sent = random_data(mode, rng)
        assert {
            signal.system for signal in amrclassify.classify(received(sent, 20, rng), sent.rate, model).signals
        } <= {None}


@pytest.mark.parametrize("alphabet", [[-1, 1], DIBITS, scipy.stats.norm.ppf(np.linspace(0.01, 0.99, 99))])
def test_the_stated_chance_of_a_false_match_holds(alphabet):
    """If evidence is -ln(chance), then random data passes ln(20) at most one time in twenty."""
    rng = np.random.default_rng(7)
    patterns = [pattern_of(system) for system in ("DMR", "NXDN", "M17", "D-STAR", "Tetrapol", "SmartNet")]
    found = [search_symbols(soft(rng.choice(alphabet, 2000), rng), pattern) for pattern in patterns for _ in range(50)]
    assert 0 < max(found) < PROOF
    assert np.mean(np.array(found) > math.log(20)) < 1 / 20


def test_one_word_gives_its_bits_less_the_places_that_were_tried():
    rng = np.random.default_rng(8)
    levels = framed(2 * bits_of(0x7CD215D8, 32) - 1, 10**6, [-1, 1], rng, 1000)
    exact = 32 * math.log(2) - math.log(2 * 1000)  # at each place, in either polarity
    assert exact - 4 < search_symbols(soft(3 - 0.2 * levels, rng, 0.02), pattern_of("POCSAG")) < exact


def test_a_frame_that_is_sent_again_is_no_new_evidence():
    rng, word = np.random.default_rng(9), dibits_of(0xFF5D, 16)
    changing = framed(word, 192, DIBITS, rng)
    assert search_symbols(soft(changing, rng), pattern_of("M17")) > 3 * PROOF
    assert search_symbols(soft(np.tile(changing[:192], 15), rng), pattern_of("M17")) < PROOF / 2


def test_a_preamble_is_not_its_word():
    rng, pattern = np.random.default_rng(10), pattern_of("Z-Wave")
    for start, is_found in ((0xF0, True), (0xF4, False), (0x2D, False)):
        packet = np.concatenate([[0, 1] * 40, bits_of(start, 8), rng.integers(2, size=200)])
        assert (search_symbols(soft(packet, rng), pattern) > PROOF) == is_found


@pytest.mark.parametrize("length", [0, 1, 5, 200, 3000])
def test_silence_and_scraps_match_nothing(length):
    warm_up_searches()
    for pattern in load_catalogue().patterns:
        if pattern.domain in ("frequency", "envelope", "phase steps"):
            for level in (0, 1):
                assert search_symbols(np.full(length, level, pattern.words[0].levels.dtype), pattern) < 1


def proven_by_measurement(label, **measured):
    signal = Description(label, label, 1, 2e7, measured["bandwidth"], measured, duration=1.0)
    found = fits(load_catalogue(), label, measurements_of(signal, False), signal)
    return {fit.system for fit in found if fit.is_unique}


@pytest.mark.parametrize(
    ("system", "label", "measured"),
    [
        ("Wi-Fi", "OFDM", {"subcarrier_spacing": 312.4e3, "cyclic_prefix": 0.79e-6, "bandwidth": 16e6}),
        (None, "OFDM", {"subcarrier_spacing": 312.4e3, "bandwidth": 16e6}),
        (None, "OFDM", {"subcarrier_spacing": 300e3, "cyclic_prefix": 0.8e-6, "bandwidth": 16e6}),
        ("DAB", "OFDM", {"subcarrier_spacing": 1000, "cyclic_prefix": 249e-6, "bandwidth": 1.4e6}),
        ("ISDB-T", "OFDM", {"subcarrier_spacing": 992, "cyclic_prefix": 249e-6, "bandwidth": 5.4e6}),
        ("LoRa", "CHIRP", {"chirp_rate": -(125e3**2) / 2**9, "bandwidth": 120e3}),
        (None, "CHIRP", {"chirp_rate": 4e7, "bandwidth": 120e3}),
        ("Morse", "OOK", {"pulse_widths": (0.06, 0.18), "bandwidth": 30}),
        (None, "OOK", {"pulse_widths": (0.06, 0.12, 0.18), "bandwidth": 30}),  # random data
        (None, "OOK", {"pulse_widths": (0.2, 0.5, 0.8), "bandwidth": 10}),  # a time signal
        (None, "FSK2", {"symbol_rate": 1e6, "deviation": 250e3, "bandwidth": 900e3}),
    ],
)
def test_measurements_prove_a_system_only_if_all_that_it_needs_agree(system, label, measured):
    assert proven_by_measurement(label, **measured) == {system} - {None}


@pytest.mark.filterwarnings("error")
def test_no_segment_makes_the_stage_fail_whatever_it_is_taken_for(rounds=60, seed=11):
    """A failure here would lose every signal of its step."""
    rng, catalogue, labels = np.random.default_rng(seed), load_catalogue(), list(LABEL_TABLE)
    scenes = (signal_scene(rng, label).samples for label in rng.choice(list(FIELD_TRANSMITTERS), 4))
    segments = [segment for samples in scenes for segment in segments_of(samples, FrontEndSettings())]
    for _ in range(rounds):
        segment, pattern = segments[rng.integers(len(segments))], rng.choice(catalogue.patterns)
        seen, symbol_rate, identifier = segment.conditioned, pattern.rates.lowest, Identifier(catalogue)
        rate = symbol_rate * rng.choice([0.4, 1, 1, 3, 10, 70]) / seen.bandwidth
        label = rng.choice(labels if rng.random() < 0.5 else pattern.mode.label.each)
        measured = dict.fromkeys(("symbol_rate", "subcarrier_spacing"), symbol_rate if rng.random() < 0.7 else None)
        result = Description(label, label, 1, rate, seen.bandwidth * rate, measured, duration=1.0)
        for index in range(2):
            length = rng.choice([1, 128, 300, 10**6, 10**6])
            samples = seen.samples[:length] * (rng.random(len(seen.samples[:length])) < rng.choice([0.01, 1, 1]))
            scrap = replace(seen, samples=samples * np.float32(10.0 ** rng.integers(-9, 9)))
            start = index * (segment.end - segment.start)
            changes = {"is_full": rng.random() < 0.6, "is_demodulated": rng.random() < 0.2, "start": start}
            identifier.add(replace(segment, conditioned=scrap, recent_baseband=lambda: None, **changes), result)
        system, candidates = identifier.identify(result)
        assert system is None or system == candidates[0]
