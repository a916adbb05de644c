"""Make recordings of two imaginary devices, as `rtl_sdr` would write them, to try `amrtrain finetune` on.

It writes five of each into `signals/doorbell/` and `signals/telemetry/`, and a sixth of each into `unseen/`.
"""

from pathlib import Path

import numpy as np

SAMPLE_RATE, LENGTH = 250e3, 125_000
NAME = "433.8M_250k.cu8"  # readers take the frequency and the rate from this


def frequency_modulated(hertz: np.ndarray) -> np.ndarray:
    return np.exp(2j * np.pi * np.cumsum(hertz) / SAMPLE_RATE)


def doorbell(rng: np.random.Generator) -> np.ndarray:
    """Pulse-position modulation: one pulse of 200 microseconds in every four slots."""
    slots = np.eye(4)[rng.integers(4, size=LENGTH // 200)].ravel()
    return np.convolve(slots.repeat(50), np.hanning(20) / 9.5, "same")


def telemetry(rng: np.random.Generator) -> np.ndarray:
    """Audio tones of 1,200 and 2,200 Hz at 1,250 Bd, on an FM carrier."""
    tones = rng.choice([1200, 2200], LENGTH // 200).repeat(200)
    return frequency_modulated(3000 * frequency_modulated(tones).real)


def record(path: Path, signal: np.ndarray, rng: np.random.Generator) -> None:
    """At a random level, and a random offset near 60 kHz, in the receiver's noise."""
    received = rng.uniform(15, 60) * signal * frequency_modulated(np.full(LENGTH, rng.uniform(55e3, 65e3)))
    path.parent.mkdir(parents=True, exist_ok=True)
    (127.5 + received.view(float) + 4 * rng.standard_normal(2 * LENGTH)).round().astype(np.uint8).tofile(path)


def main() -> None:
    rng = np.random.default_rng(0)
    for device in (doorbell, telemetry):
        for number in range(1, 6):
            record(Path("signals", device.__name__, f"{number}_{NAME}"), device(rng), rng)
        record(Path("unseen", f"{device.__name__}_{NAME}"), device(rng), rng)


if __name__ == "__main__":
    main()
