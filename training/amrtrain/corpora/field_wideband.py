"""Multicarrier, swept and pulsed transmitters with random parameters, called like those in `field_digital`."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from amrclassify.dsp import phasors
from amrtrain.corpora.field_digital import log_uniform, stretched
from amrtrain.signals import channel, constellations, modulators


def ofdm(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    size = int(rng.choice([32, 64, 128, 256, 512, 1024, 2048], p=[0.08, 0.3, 0.16, 0.16, 0.14, 0.09, 0.07]))
    half = int(size * rng.uniform(0.25, 0.45))
    prefix = int(size * rng.choice([1 / 4, 1 / 8, 1 / 14, rng.uniform(0, 0.5), 0], p=[0.35, 0.15, 0.12, 0.23, 0.15]))
    ratio = max(2 * half / size / bandwidth, 1.0)
    count = int(length / ratio / (size + prefix)) + 2
    alphabet = constellations.pam(2) if rng.random() < 0.2 else constellations.qam(int(rng.choice([4, 16, 64])))
    carriers = np.r_[-half:0, int(rng.random() < 0.7) : half + 1]
    grid = np.zeros((count, size), np.complex64)
    grid[:, carriers] = channel.normalised(rng.choice(alphabet, (count, len(carriers))))
    if size >= 128 and rng.random() < 0.2:  # a cell with little traffic leaves most of its blocks empty
        is_busy = rng.random((count // 7 + 1, size // 12 + 1)) < rng.uniform(0, 0.8)
        grid *= is_busy.repeat(7, 0).repeat(12, 1)[:count, :size] | (np.arange(count) % 14 == 0)[:, None]
        grid[:: rng.integers(3, 5), carriers[::6]] = rng.choice(constellations.psk(4), len(carriers[::6]))
    elif rng.random() < 0.55:
        pilots = carriers[rng.integers(8) :: rng.integers(8, 16)]
        polarity = rng.choice([-1, 1], (count, 1)) if rng.random() < 0.7 else 1
        grid[:, pilots] = rng.uniform(1, 1.6) * polarity * rng.choice([-1, 1], len(pilots))
    if rng.random() < 0.35:  # training symbols on every second or fourth carrier open each frame
        frame, spacing = int(rng.integers(6, 60)), int(rng.choice([2, 4]))
        grid[::frame] = grid[1::frame] = grid[0] * (np.arange(size) % spacing == 0) * spacing**0.5
    waveform = channel.normalised(stretched(modulators.ofdm(grid, prefix), ratio))
    return channel.compressed(waveform, rng.uniform(1, 3)) if rng.random() < 0.25 else waveform


def pulse(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    """Pulses of one shape that are off most of the time, alone or in groups, as radars and navigation beacons send."""
    kind = rng.random()
    if kind < 0.2:  # a binary code in the phase
        shape = rng.choice([-1.0, 1.0], rng.integers(5, 32)).repeat(max(round(1.3 / bandwidth), 1))
    elif kind < 0.6:
        shape = np.ones(max(round(rng.uniform(0.8, 3) / bandwidth), 1))
    else:
        shape = np.hanning(round(rng.uniform(1.6, 3) / bandwidth) + 2) ** rng.uniform(0.5, 2)
    shape = uniform_filter1d(np.pad(shape, len(shape) // 8), 1 + int(rng.uniform(0, 0.5) / bandwidth))
    group = np.arange(1 if rng.random() < 0.6 else rng.integers(2, 10)) * len(shape) * rng.uniform(2, 6)
    interval = min((group[-1] + len(shape)) * log_uniform(rng, 4 if len(group) == 1 else 1.8, 40), length / 4)
    intervals = np.resize(1 + rng.uniform(-0.2, 0.2, rng.integers(1, 5)) * (rng.random() < 0.3), int(length / interval))
    starts = (interval * np.cumsum(intervals)[:, None] - interval + group).ravel().astype(int)
    phases = (np.zeros(len(starts)), rng.integers(2, size=len(starts)) / 2, rng.random(len(starts)))[rng.integers(3)]
    scan = np.exp(rng.uniform(0, 0.7) * (rng.random() < 0.4) * channel.wander(rng, len(starts), rng.uniform(3, 30)))
    waveform = np.zeros(starts.max() + length + len(shape), np.complex64)
    waveform[starts[:, None] + np.arange(len(shape))] = (scan * phasors(phases))[:, None] * shape
    return waveform


def _radar(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    """Swept pulses with silence between them. Some sweep faster at their ends, which lowers a radar's sidelobes."""
    position = np.linspace(-1, 1, int(min(log_uniform(rng, 12, 400) / bandwidth, length / 3)) + 2)
    bend = rng.uniform(0, 0.6) * (rng.random() < 0.4)
    pulse = modulators.fm((1 - bend) * position + bend * position**5, bandwidth / 2)
    return np.resize(np.pad(pulse, (0, int(len(pulse) * log_uniform(rng, 0.3, 10)))), length)


def chirp(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    if rng.random() < 0.2:
        return _radar(rng, length, bandwidth)
    product = 2.0 ** rng.integers(5, 13) if rng.random() < 0.7 else log_uniform(rng, 16, 3000)
    period = min(product / bandwidth, length / 1.5)
    count = int(length / period) + 2
    shifts, slopes, kind = np.zeros(count), np.ones(count), rng.random()
    if kind < 0.65:  # LoRa: plain sweeps, two that fall, then data
        place = (np.arange(count) + rng.integers(30)) % rng.integers(20, 60)
        shifts = rng.random(count) * (place >= 10)
        slopes[(place == 8) | (place == 9)] = -1
    elif kind < 0.8:
        slopes = np.resize([1.0, -1.0], count) if rng.random() < 0.6 else rng.choice([1.0, -1.0], count)
    return modulators.chirps(shifts, period, bandwidth, slopes)[int(rng.uniform(0, period) / 2) :]
