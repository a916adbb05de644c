"""The bands that are timed. Each is a cf32 file, which is made once and may be played as a loop."""

import functools
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import field_scenes  # noqa: F401  (puts examples/ on the path)
from amrclassify import fourier
from amrtrain.signals import channel, constellations, modulators, pulses
from busy_band import received
from crowds import Crowd
from speeds.measure import Settings

RTL_SDR = 2.4e6  # samples per second
OWN_BUSY_BANDS = {"synthetic-2.4M": (RTL_SDR, 3.0, 60), "synthetic-10M": (10e6, 2.0, 160)}  # rate, seconds, signals
SHARED_BUSY_BANDS = ("sparse-20M", "channels-2.4M", "channels-10M", "bursts-2M", "hf-2M")

_LOOP = 2**21  # samples
_BURST, _BURSTS = 8192, 28  # samples in one, and how many in a loop: they end anywhere within the pipeline's steps
_ROW = Crowd(signals=20, spacing=2.0, width=6e3)
_ROW_HERTZ = 280e3
_MODE_S_PREAMBLE = [1, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0]


class Band(NamedTuple):
    name: str
    sample_rate: float
    path: Path

    @property
    def length(self) -> int:
        return self.path.stat().st_size // 8

    def samples(self) -> np.ndarray:
        return np.fromfile(self.path, np.complex64)


def busy_names(settings: Settings) -> list[str]:
    has_shared = (settings.shared / "measure/bands.py").is_file()
    names = [*SHARED_BUSY_BANDS * has_shared, *OWN_BUSY_BANDS]
    return [name for name in names if name in settings.bands or not settings.bands]


def busy(settings: Settings, name: str) -> Band:
    """A synthetic band of GNU Radio's modulators, or one of real transmissions from the shared folder."""
    if name in OWN_BUSY_BANDS:
        rate, seconds, signals = OWN_BUSY_BANDS[name]
        return _kept(settings, name, rate, lambda rng: channels(rng, rate, seconds * settings.scale, signals))
    maker, cuts = _shared_scenes(settings.shared)
    scene = maker["SCENES"][name]
    scene = scene._replace(seconds=scene.seconds * settings.scale)
    return _kept(settings, name, scene.rate, lambda _: maker["build"](scene, cuts, settings.seed)[0])


def crowd(settings: Settings, signals: int) -> Band:
    """This many signals, all on throughout."""
    return _kept(settings, f"crowd-{signals}", 20e6, lambda rng: channels(rng, 20e6, settings.scale, signals, True))


def empty(settings: Settings, rate: float) -> Band:
    """Noise for at least two seconds. It is no loop, whose spectrum would be lines."""
    length = int(max(2 * rate, 2e7) * settings.scale)
    return _kept(settings, f"empty-{rate:.0f}", rate, lambda rng: channel.white_noise(rng, length))


def one_signal(settings: Settings, rate: float = RTL_SDR) -> Band:
    """QPSK that is 1% of the band wide, at 20 dB."""
    length = int(max(rate / 2 * settings.scale, _LOOP)) // 800 * 800  # a shorter loop's spectrum would be lines

    def make(rng: np.random.Generator) -> np.ndarray:
        signal = channel.resampled(_qpsk(rng, length // 25, 4), length) / 5
        return channel.white_noise(rng, length) + signal * np.resize(np.exp(2j * np.pi * np.arange(8) / 8), length)

    return _kept(settings, f"one-signal-{rate:.0f}", rate, make)


def bursts(settings: Settings) -> tuple[Band, np.ndarray]:
    """32 bursts of QPSK a second, and where each ends. They take four frequencies in turn, so each is a signal."""
    starts = np.arange(_BURSTS) * (_LOOP // _BURSTS) + _BURST // 2

    def make(rng: np.random.Generator) -> np.ndarray:
        samples = channel.white_noise(rng, _LOOP)
        for index, start in enumerate(starts):
            samples[start : start + _BURST] += channel.shifted(_qpsk(rng, _BURST, 16), 0.2 * (index % 4) - 0.3)
        return samples

    return _kept(settings, "bursts", RTL_SDR, make), starts + _BURST


def mode_s(settings: Settings) -> Band:
    """2,000 replies a second at 2 MS/s, of 56 or 112 bits, at random times and 10 to 30 dB. Some collide."""
    length = int(6e6 * settings.scale)

    def make(rng: np.random.Generator) -> np.ndarray:
        samples = channel.white_noise(rng, length)
        for start in rng.integers(length - 240, size=length // 1000):
            bits = rng.integers(2, size=rng.choice([56, 112]))
            chips = np.concatenate([_MODE_S_PREAMBLE, np.stack([bits, 1 - bits], 1).ravel()])
            gain = 10 ** (rng.uniform(10, 30) / 20) * np.exp(2j * np.pi * rng.random())
            samples[start : start + len(chips)] += channel.shifted(gain * chips, rng.uniform(-0.025, 0.025))
        return samples

    return _kept(settings, "mode-s", 2e6, make)


def channels(rng: np.random.Generator, rate: float, seconds: float, signals: int, steady: bool = False) -> np.ndarray:
    """Signals of ten kinds, 6 kHz wide and 12 kHz apart, in noise. Unless they are `steady`, half come and go.

    Modulators are slow to make, so one row of 20 is copied across the band, each time with another delay.
    """
    stations = [
        station._replace(
            frequency=(index - (_ROW.signals - 1) / 2) * _ROW.spacing * _ROW.width,
            start=0.0 if steady else station.start / _ROW.seconds * seconds,
            end=seconds if steady else station.end / _ROW.seconds * seconds,
        )
        for index, station in enumerate(_ROW.stations(rng))
    ]
    row, size = received(rng, stations, _ROW_HERTZ, seconds), round(rate * seconds)
    spectrum = channel.white_noise(rng, size)
    for place in rng.choice(int(0.9 * size / len(row)), signals // _ROW.signals, replace=False):
        delayed = np.roll(row, rng.integers(len(row)))
        spectrum[size // 20 + place * len(row) :][: len(row)] = fourier.fftshift(fourier.fft(delayed, norm="ortho"))
    return fourier.ifft(fourier.ifftshift(spectrum), norm="ortho", overwrite_x=True)


def _qpsk(rng: np.random.Generator, length: int, sps: int) -> np.ndarray:
    """At 20 dB in its band, over noise of unit power."""
    symbols = rng.choice(constellations.qam(4), length // sps + 1)
    signal = modulators.linear(symbols, pulses.root_raised_cosine(sps, 0.35), sps)[:length]
    return channel.normalised(signal) * (100 / sps) ** 0.5


def _kept(settings: Settings, name: str, rate: float, make: Callable[[np.random.Generator], np.ndarray]) -> Band:
    path = settings.scratch / f"{name}.cf32"
    if not path.exists():
        make(np.random.default_rng(settings.seed)).astype(np.complex64, copy=False).tofile(path)
    return Band(name, rate, path)


@functools.cache
def _shared_scenes(shared: Path) -> tuple[dict, list]:
    maker = runpy.run_path(str(shared / "measure/bands.py"))
    return maker, maker["load_cuts"]()
