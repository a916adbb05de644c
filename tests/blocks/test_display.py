"""What the display would show, apart from Qt: its spectrogram, signals, captions and pictures."""

import gc
import itertools
import subprocess
import sys

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

import amrclassify as core
from amrclassify.frontend.boxes import Box
from made_up import result, tag
from scenes import fsk, noise, ook, placed, psk, tone

pytest.importorskip("gnuradio.gr")
import pmt

from gnuradio import amrclassify, blocks, digital, gr
from gnuradio.amrclassify.display.captions import beside_boxes, in_a_row
from gnuradio.amrclassify.display.pictures import picture_of
from gnuradio.amrclassify.display.samples import Recorder
from gnuradio.amrclassify.display.scale import Scale
from gnuradio.amrclassify.display.signals import MOST_SIGNALS, Signal
from gnuradio.amrclassify.display.waterfall import Waterfall

pytestmark = pytest.mark.usefixtures("time_limit")
RATE, SPAN = 1e5, 400 * 512
SAMPLES = noise(SPAN) + placed(tone(SPAN // 4, 0.25), SPAN // 2, SPAN)
BURST = result("OOK", SPAN // 2, SPAN * 3 // 4, relative_frequency=25e3, bandwidth=10e3, sample_rate=RATE)


def shown(*results, samples=SAMPLES, most_items=10**7, **settings):
    flowgraph, display = gr.top_block(), amrclassify.qt_display(RATE, **{"seconds": SPAN / RATE} | settings)
    flowgraph.connect(blocks.vector_source_c(samples), display)
    for each in results:
        display.to_basic_block()._post(pmt.intern("result"), pmt.to_pmt(each.to_dict()))
    flowgraph.run(most_items)
    display.flowgraph = flowgraph  # the display keeps its samples for as long as that lasts
    return display


def recorded(samples):
    recorder = Recorder(0, len(samples))
    recorder.write(0, samples)
    return recorder.snapshot()


def waterfall_of(samples, rate=RATE):
    waterfall = Waterfall(Scale(rate, 0, len(samples) / rate))
    waterfall.advance(recorded(samples))
    return waterfall


def frequencies(image):
    return image.box.low + (np.arange(image.decibels.shape[1]) + 0.5) * image.box.width / image.decibels.shape[1]


def offsets(image):
    return image.box.end - (np.arange(len(image.decibels)) + 0.5) * image.box.duration / len(image.decibels)


@pytest.mark.parametrize("most_items", [333, 10**7])
def test_the_box_lies_on_its_signal(most_items):
    waterfall = shown(BURST, most_items=most_items).refresh()
    (signal,), image = waterfall.signals.values(), waterfall.image()
    rows, columns = np.nonzero(image.decibels > np.nanmax(image.decibels) - 6)
    assert signal.box == pytest.approx((SPAN // 2, SPAN * 3 // 4, 0.2, 0.3))
    assert offsets(image)[[rows.max(), rows.min()]] == pytest.approx(signal.box[:2], abs=SPAN / 400)
    assert frequencies(image)[columns].mean() == pytest.approx(0.25, abs=1e-4)


@pytest.mark.parametrize("rate", [RATE, 2.4e6, 60e6])  # frames overlap, touch and leave gaps
def test_the_density_is_welchs(rate):
    samples = psk(2**21, frequency=-0.2) + noise(2**21)
    waterfall = Waterfall(Scale(rate, 0, 2**23 / rate))
    for _ in range(2):
        waterfall.advance(recorded(samples))
    image = waterfall.image()
    theirs, density = map(
        np.fft.fftshift, scipy.signal.welch(samples, nperseg=512, return_onesided=False, detrend=False)
    )
    ours = 10 * np.log10(np.nanmean(10 ** (image.decibels[:90] / 10), 0))
    errors = ours - 10 * np.log10(np.interp(frequencies(image), theirs, density))
    assert abs(errors.mean()) < 0.1 and errors.std() < 0.5


def test_zoom_resolves_two_tones_that_the_whole_band_shows_as_one():
    waterfall = waterfall_of(tone(10**6, 0.1) + tone(10**6, 0.1003) + noise(10**6))

    def peaks(view):
        image = waterfall.image(view)
        return frequencies(image)[scipy.signal.find_peaks(image.decibels[10:-10].mean(0), prominence=10)[0]]

    assert len(peaks(None)) == 1
    assert peaks(Box(0, 10**6, 0.099, 0.101)) == pytest.approx([0.1, 0.1003], abs=2e-5)


def test_zoom_resolves_pulses_that_the_whole_history_shows_as_one():
    pulses = (np.arange(2000) // 200 % 2 == 0) * tone(2000, 0.1)
    waterfall = waterfall_of(placed(pulses, 500_000, 10**6) + noise(10**6, 0.01))

    def middles(view):
        image = waterfall.image(view)
        is_on = (levels := image.decibels[:, np.abs(frequencies(image) - 0.1).argmin()]) > np.nanmax(levels) - 6
        return offsets(image)[np.flatnonzero(np.diff(is_on)).reshape(-1, 2)].mean(1)[::-1]

    assert len(middles(None)) == 1
    assert middles(Box(499_000, 503_000, -0.5, 0.5)) == pytest.approx(500_100 + 400 * np.arange(5), abs=25)


def test_where_the_samples_are_gone_a_zoom_shows_the_overview():
    waterfall, recorder = Waterfall(Scale(RATE, 0, 10)), Recorder(0, 2**18)
    for start in range(0, 10**6, 10**5):
        recorder.write(start, tone(10**5, 0.1) + noise(10**5))
        waterfall.advance(recorder.snapshot())
    image = waterfall.image(Box(0, 10**6, 0.09, 0.11))
    assert waterfall.samples.start > 600_000 and np.isfinite(image.decibels).all()
    assert frequencies(image)[image.decibels.argmax(1)] == pytest.approx(0.1, abs=1e-3)


@given(st.lists(st.integers(1, 150_000), min_size=1, max_size=6), st.integers(0, 10**12), st.integers(1, 200_000))
def test_the_recorder_gives_back_the_last_samples_and_a_snapshot_stays(lengths, first, kept):
    samples, recorder, snapshots = noise(sum(lengths)), Recorder(first, kept), []
    for start, end in itertools.pairwise(np.cumsum([0, *lengths]).tolist()):
        recorder.write(first + start, samples[start:end])
        snapshots.append((end, recorder.snapshot()))
    for end, snapshot in snapshots:
        assert snapshot.end == first + end and min(kept, end) <= snapshot.end - snapshot.start <= kept + 2**16
        held = samples[snapshot.start - first : end]
        np.testing.assert_array_equal(snapshot.read(snapshot.start - 5, snapshot.end + 5), np.pad(held, 5))
        assert len(snapshot.pages) <= kept // 2**16 + 2


def test_the_samples_go_with_the_flowgraph():
    display = shown()
    assert display.refresh().samples.pages
    del display.flowgraph
    gc.collect()
    assert not display.waterfall.samples.pages and display.refresh().levels().max() > 200


def test_the_strongest_is_one_that_is_on_and_boxes_follow_the_latest_result():
    weak = result("FM", 0, 1000, 1, energy=1.0, final=False)
    strong = result("BPSK", 0, 1000, 2, energy=2.0, final=False)
    waterfall = shown(BURST, result("FSK2", 0, 500, 2, final=False), strong, weak).refresh()
    assert waterfall.strongest() == strong
    ends = {signal.name: waterfall.extent(signal).end for signal in waterfall.signals.values()}
    assert ends == {"FM": SPAN, "BPSK": SPAN, "OOK": SPAN * 3 // 4}


def test_in_a_crowd_updates_take_turns_and_ends_do_not_wait():
    display = shown(*(result("FM", 0, 1000, number, final=False) for number in range(100)))
    assert len(display.refresh().on_air) == 100
    for number in range(100):
        display.handle_result(pmt.to_pmt(result("FSK2", 0, 2000, number, final=number >= 50).to_dict()))
    assert sorted(number for _, number in display.refresh().on_air) == list(range(50))
    for _ in range(10):
        display.refresh()
    assert {signal.name for signal in display.waterfall.signals.values()} == {"FSK2"}


def test_a_signal_whose_end_was_lost_goes_off_and_there_is_a_limit_to_how_many_are_kept():
    waterfall, recorder = Waterfall(Scale(RATE, 0, 10)), Recorder(0, 2**18)
    for number in range(MOST_SIGNALS + 5):
        waterfall.add(Signal.of(result(signal_id=number, final=False)))
    assert len(waterfall.signals) == len(waterfall.on_air) == MOST_SIGNALS
    recorder.write(300_000, noise(100))
    waterfall.advance(recorder.snapshot())
    assert (len(waterfall.signals), waterfall.on_air) == (MOST_SIGNALS, {})
    recorder.write(1_100_000, noise(100))
    waterfall.advance(recorder.snapshot())
    assert not waterfall.signals


def test_a_recording_that_ends_before_its_first_result_still_gets_its_box(model):
    flowgraph, display = gr.top_block(), amrclassify.qt_display(1e6)
    block = amrclassify.classifier(model, 1e6)
    flowgraph.connect(blocks.vector_source_c(psk(12_000) + noise(12_000)), block, display)
    flowgraph.msg_connect(block, "result", display, "result")
    flowgraph.run()
    assert [signal.result.family for signal in display.refresh().signals.values()] == ["PSK"]


def test_a_papers_model_has_probabilities_and_no_box():
    pool = result(relative_frequency=None, bandwidth=None)
    waterfall = shown(pool).refresh()
    assert (waterfall.strongest(), waterfall.signals) == (pool, {})


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"label": "FSK2", "family": "FSK", "system": "POCSAG"}, "FSK2 · POCSAG"),
        ({"label": "unknown", "family": "QAM"}, "QAM family"),
        ({"label": "unknown"}, "unknown"),
        ({"label": "my\nown"}, "my own"),
    ],
)
def test_names(fields, name):
    assert Signal.of(result(**fields)).name == name


def test_a_retune_clears_the_picture():
    display = shown(BURST)
    assert display.refresh().signals
    display.set_center_frequency(100e6)
    assert not display.refresh().signals and not display.refresh().levels().any()


def test_what_the_classifier_found_before_it_heard_of_a_retune_is_not_shown():
    display = shown(center_frequency=100e6)
    display.handle_command(pmt.to_pmt({"freq": 200e6}))
    for number, tuned_to in enumerate((100e6, 200e6)):
        late = result("FM", SPAN + 10, SPAN + 5000, number, center_frequency=tuned_to - 1e5)
        display.handle_result(pmt.to_pmt(late.to_dict()))
    assert [signal.result.center_frequency for signal in display.refresh().boxes()] == [199.9e6]


def test_the_axes_follow_the_radio_and_show_nothing_of_the_old_band():
    tags = [tag(0, "rx_rate", 1e5), tag(0, "rx_freq", 100e6), tag(SPAN * 7 // 8, "rx_freq", 200e6)]
    flowgraph, display = gr.top_block(), amrclassify.qt_display(seconds=SPAN / 1e5)
    flowgraph.connect(blocks.vector_source_c(SAMPLES, tags=tags), display)
    display.handle_result(pmt.to_pmt(BURST.to_dict()))
    flowgraph.run()
    waterfall = display.refresh()
    assert (waterfall.scale.sample_rate, waterfall.scale.center_frequency) == (1e5, 200e6)
    assert not waterfall.signals and waterfall.levels().any(1).sum() == pytest.approx(50, abs=1)
    display.handle_command(pmt.to_pmt({"freq": 300e6}))
    assert display.refresh().scale.center_frequency == 300e6


@given(st.integers(0, 2**32), st.integers(0, 200))
def test_no_caption_covers_a_caption_or_another_box(seed, count):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, (900, 400), (count, 2))
    boxes, widths = np.hstack([corners, corners + rng.exponential(12, (count, 2))]), rng.uniform(20, 90, count)
    places = beside_boxes(boxes, widths, 15, (900, 400))
    assert len(places) >= min(count, 10) * 0.7
    for index, (left, top, right, bottom) in places.items():
        assert left >= 0 and top >= 0 and right <= 900 and bottom <= 400
        others = [*np.delete(boxes, index, 0), *(place for other, place in places.items() if other != index)]
        assert all(min(right, x1) <= max(left, x0) or min(bottom, y1) <= max(top, y0) for x0, y0, x1, y1 in others)


@given(st.lists(st.floats(0, 900), max_size=150))
def test_names_in_a_row_are_apart_in_order_and_near_their_signals(middles):
    row = in_a_row(middles, 13, 900)
    assert set(range(min(len(middles), 3))) <= set(row)
    assert (np.diff(list(row.values())) >= 13).all() and (np.diff([middles[index] for index in row]) >= 0).all()
    assert all(0 <= left <= 887 and abs(left + 6.5 - middles[index]) < 5 * 13 for index, left in row.items())


def pictured(samples, label, frequency, width, **fields):
    made = result(label, 0, len(samples), sample_rate=1e6, relative_frequency=frequency, bandwidth=width, **fields)
    return picture_of(made, Signal.of(made).box, recorded(samples.astype(np.complex64)))


def modulated(constellation, sps, count=2400):
    """By GNU Radio's own modulator."""
    data = np.random.default_rng(0).integers(256, size=count * constellation.bits_per_symbol() // 8)
    flowgraph, sink = gr.top_block(), blocks.vector_sink_c()
    flowgraph.connect(blocks.vector_source_b(data.tolist()), digital.generic_mod(constellation, False, sps), sink)
    flowgraph.run()
    return np.array(sink.data())


def error_vector(picture, points):
    """The RMS error at unit power, after the best turn: no blind receiver knows which point is which."""
    symbols, points = picture.x + 1j * picture.y, np.divide(points, np.sqrt(np.mean(np.abs(points) ** 2)))
    turned = symbols[:, None, None] * np.exp(2j * np.pi * np.arange(16) / 16)[:, None]
    return np.sqrt(np.mean(np.abs(turned - points).min(2) ** 2, 0).min())


@pytest.mark.parametrize(
    ("label", "make"),
    [("BPSK", "bpsk"), ("QPSK", "qpsk"), ("8PSK", "8psk"), ("QAM16", "16qam")],
)
@pytest.mark.parametrize("sps", [3, 50])
def test_the_constellation_has_its_timing_and_carrier_recovered(label, make, sps):
    constellation = getattr(digital, f"constellation_{make}")().base()
    signal = modulated(constellation, sps)
    times = np.linspace(0, 1, len(signal))
    wander = np.exp(1j + 0.3j * np.sin(2 * np.pi * times))
    neighbour = 10 * tone(len(signal), 0.1 - 1.2 / sps)
    air = signal / signal.std() * tone(len(signal), 0.1) * wander + neighbour + noise(len(signal), 0.03 * sps**0.5)
    picture = pictured(air, label, 1e6 * (0.1 + 0.01 / sps), 1.07e6 / sps)
    assert picture.caption == "Constellation" and len(picture.x) > 1500
    assert error_vector(picture, constellation.points()) < 0.07  # the noise alone gives 0.03


def test_oqpsk_has_its_stagger_undone():
    signal = modulated(digital.constellation_qpsk().base(), 10)
    staggered = (signal.real + 1j * np.roll(signal.imag, 5)) * tone(len(signal), -0.2) * np.exp(0.4j)
    picture = pictured(staggered / staggered.std() + noise(len(signal)), "OQPSK", -2.01e5, 1.07e5)
    assert error_vector(picture, [1, 1j, -1, -1j]) < 0.07


def test_a_constellation_comes_from_one_burst_and_an_unknown_label_takes_its_familys_picture():
    signal = modulated(digital.constellation_qpsk().base(), 8)
    bursts = np.concatenate([signal[:5000], np.zeros(3003), np.exp(0.7j) * signal[5000:12_000]]) / signal.std()
    picture = pictured(bursts + noise(len(bursts)), "unknown", 0, 1.35e5, family="PSK")
    assert error_vector(picture, [1, 1j, -1, -1j]) < 0.08


def test_fsk_shows_its_tones_and_ook_its_keying():
    picture = pictured(fsk(10**5, 100, 2, -0.3) + noise(10**5), "FSK2", -3e5, 3e4, symbol_rate=1e4)
    assert picture.kind == "frequency" and picture.x[-1] == pytest.approx(40 / 1e4, rel=0.02)
    assert np.percentile(picture.y, [20, 80]) == pytest.approx([-1e4, 1e4], rel=0.1)
    picture = pictured(ook(10**5, 200) + noise(10**5), "OOK", 1e5, 2e4, symbol_rate=5e3)
    assert picture.kind == "envelope" and np.mean((picture.y < 0.15) | (picture.y > 0.7)) > 0.85
    assert 0.15 < np.mean(picture.y < 0.15) < 0.5


def test_a_carrier_that_has_drifted_is_found():
    signal = modulated(digital.constellation_qpsk().base(), 10)
    drift = np.exp(2j * np.pi * np.cumsum(np.linspace(0.005, 0.0055, len(signal))))
    picture = pictured(signal / signal.std() * drift + noise(len(signal)), "QPSK", 0, 1.07e5)
    assert picture.caption == "Constellation" and error_vector(picture, [1, 1j, -1, -1j]) < 0.1


def test_a_chirp_shows_a_few_sweeps_and_a_radar_a_few_pulses():
    sweeps = np.tile(np.exp(2j * np.pi * np.cumsum(np.linspace(-0.05, 0.05, 20_000))), 10)
    picture = pictured(sweeps + noise(len(sweeps)), "CHIRP", 0, 1e5, chirp_rate=5e6)
    assert picture.x[-1] == pytest.approx(0.06, rel=0.01) and len(picture.x) <= 600
    assert np.nanmedian(np.diff(picture.y) / np.diff(picture.x)) == pytest.approx(5e6, rel=0.05)
    picture = pictured((np.arange(200_000) % 10_000 < 20) + noise(200_000), "PULSE", 0, 1e5, pulse_interval=0.01)
    assert np.diff(picture.x[scipy.signal.find_peaks(picture.y, 0.5)[0]]) == pytest.approx(0.01, rel=0.02)


def test_a_label_without_measurements_shows_its_spectrum():
    picture = pictured(tone(10**5, 0.103) + noise(10**5), "mine", 1e5, 2e4)
    assert (picture.kind, picture.x[picture.y.argmax()]) == ("spectrum", pytest.approx(3e3, abs=100))


@given(
    st.sampled_from(["QPSK", "OQPSK", "FSK4", "PULSE", "OFDM"]),
    st.sampled_from([1, 17, 70, 1000, 30_000]),
    st.sampled_from([0, 1, 3e3, 2e5, 1e6, 1e9]),
    st.floats(-6e5, 6e5),
    st.sampled_from([0, 1e-12, 1, 1e12, np.nan]),
)
def test_any_box_gives_a_picture_or_says_why_not(label, length, width, frequency, gain):
    picture = pictured(noise(length) * gain, label, frequency, width)
    assert picture.caption and len(picture.x) == len(picture.y) and (picture.kind == "none") == (not len(picture.x))


def test_the_module_and_the_block_need_no_qt():
    code = "import sys; sys.modules['PyQt5'] = None; from gnuradio import amrclassify; amrclassify.qt_display(1e6)"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)


@pytest.mark.parametrize(
    "arguments", [{"sample_rate": -1}, {"center_frequency": np.nan}, {"seconds": 0}, {"kept_samples": 1000}]
)
def test_bad_settings_are_refused(arguments):
    with pytest.raises(core.InputError):
        amrclassify.qt_display(**arguments)
