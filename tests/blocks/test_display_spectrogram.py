"""The display's spectrogram and its zoom, and the samples that it keeps for them."""

import itertools

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from amrclassify.frontend.boxes import Box
from scenes import noise, placed, psk, tone

pytest.importorskip("gnuradio.gr")

from gnuradio.amrclassify.display.samples import Recorder
from gnuradio.amrclassify.display.scale import Scale
from gnuradio.amrclassify.display.waterfall import Waterfall
from recorded import frequencies, offsets, recorded

RATE = 1e5


def waterfall_of(samples, rate=RATE):
    waterfall = Waterfall(Scale(rate, 0, len(samples) / rate))
    waterfall.advance(recorded(samples))
    return waterfall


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
