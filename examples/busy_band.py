"""A band full of GNU Radio's own modulators, with the truth."""

from typing import NamedTuple

import numpy as np
import scipy.fft

from amrclassify import Result
from transmitters import TRANSMITTERS, run_chain

_SAMPLES_PER_SYMBOL = 8


class Station(NamedTuple):
    transmitter: str  # a key of `TRANSMITTERS`
    frequency: float  # hertz from the middle of the band
    width: float
    snr_db: float  # within that width
    start: float  # seconds
    end: float

    @property
    def label(self) -> str:
        return TRANSMITTERS[self.transmitter][0]

    def sent(self, result: Result) -> bool:
        """Whether a Result is centred on this station, is about as wide, and covers most of its time."""
        assert result.relative_frequency is not None and result.bandwidth is not None
        start, end = result.start_offset / result.sample_rate, result.end_offset / result.sample_rate
        shared = min(end, self.end) - max(start, self.start)
        is_centred = abs(result.relative_frequency - self.frequency) < self.width / 4
        return is_centred and result.bandwidth < 2 * self.width and shared > (self.end - self.start) / 2


def received(rng: np.random.Generator, stations: list[Station], sample_rate: float, seconds: float) -> np.ndarray:
    """The stations in noise of unit power. Each is made at its own rate, and takes its place in one long spectrum."""
    size = round(sample_rate * seconds)
    spectrum = rng.standard_normal(2 * size, np.float32).view(np.complex64) / np.float32((2 * size) ** 0.5)
    for station in stations:
        make = TRANSMITTERS[station.transmitter][1]
        # A chain tells its width only once it is made.
        seed = int(rng.integers(2**32))
        length = round(seconds * station.width / make(np.random.default_rng(seed), 2048, _SAMPLES_PER_SYMBOL)[1])
        chain, _ = make(np.random.default_rng(seed), length + 8192, _SAMPLES_PER_SYMBOL)
        signal = run_chain(chain, length + 512)[-length:]
        signal *= (10 ** (station.snr_db / 10) * station.width / sample_rate / np.mean(np.abs(signal) ** 2)) ** 0.5
        times = np.arange(len(signal)) * seconds / len(signal)
        signal *= np.clip(np.minimum(times - station.start, station.end - times) * station.width / 2, 0, 1)
        centre = (
            station.frequency - (station.label == "AM-SSB") * 0.61 * station.width
        )  # a sideband lies above its carrier
        bins = np.arange(len(signal)) - len(signal) // 2
        kept = np.abs(bins + centre * seconds) < size / 2
        own = scipy.fft.fftshift(scipy.fft.fft(signal, norm="forward"))
        spectrum[(round(centre * seconds) + bins[kept]) % size] += own[kept]
    return scipy.fft.ifft(spectrum, norm="forward", overwrite_x=True)


def town(rng: np.random.Generator, seconds: float) -> list[Station]:
    """What 2.4 MS/s might hold: a few wide services, two blocks of 25 kHz channels, and some bursts."""
    stations = [
        Station("broadcast FM", -900e3, 150e3, 32, 0, seconds),
        Station("OFDM", 820e3, 330e3, 22, 0, seconds),
        Station("linear sweep", 430e3, 125e3, 20, 0.15 * seconds, 0.5 * seconds),
        Station("16-QAM", -580e3, 100e3, 26, 0, seconds),
        Station("GMSK", 430e3, 100e3, 24, 0.7 * seconds, 0.85 * seconds),
        Station("8PSK", -60e3, 50e3, 24, 0.55 * seconds, 0.8 * seconds),
        Station("BPSK", 0, 30e3, 18, 0.1 * seconds, 0.4 * seconds),
    ]
    kinds = ("narrowband FM", "4-level CPM", "pi/4-DQPSK", "GFSK", "AM", "QPSK")
    for index, frequency in enumerate([*np.arange(-400e3, -160e3, 25e3), *np.arange(100e3, 290e3, 25e3)]):
        start = rng.uniform(0, 0.6) * seconds * (index % 3 > 0)
        end = seconds if index % 6 == 0 else start + rng.uniform(0.25, 0.4) * seconds
        stations.append(Station(kinds[index % len(kinds)], float(frequency), 11e3, rng.uniform(20, 34), start, end))
    return stations
