"""Precision and recall against the number of signals, their spacing, width and SNR, and the sample rate."""

import argparse
from collections import Counter
from dataclasses import dataclass

import numpy as np

import field_scenes  # noqa: F401  (puts examples/ on the path)
from amrclassify import classify, load
from amrclassify.tables import print_table
from busy_band import Station, received

KINDS = ("BPSK", "QPSK", "pi/4-DQPSK", "16-QAM", "GMSK", "GFSK", "4-level CPM", "narrowband FM", "AM", "OFDM")


@dataclass(frozen=True)
class Crowd:
    """A row of channels. Half of the signals last throughout, and the others come and go."""

    signals: int = 20
    spacing: float = 2.0  # widths from one centre to the next
    width: float = 6e3
    snr_db: float = 20  # of the weakest; the others are up to 15 dB stronger
    sample_rate: float = 2.4e6

    @property
    def seconds(self) -> float:
        return float(np.clip(6000 / self.width, 0.1, 10))

    def stations(self, rng: np.random.Generator) -> list[Station]:
        pitch, stations = self.spacing * self.width, []
        lowest = rng.uniform(-0.45 * self.sample_rate, 0.45 * self.sample_rate - self.signals * pitch)
        for channel in range(self.signals):
            start, end = 0.0, 1.0
            if rng.random() < 0.5:
                start = rng.uniform(0, 0.5)
                end = start + rng.uniform(0.3, 0.5)
            frequency, snr_db = lowest + (channel + 0.5) * pitch, self.snr_db + rng.uniform(0, 15)
            stations.append(
                Station(rng.choice(KINDS), frequency, self.width, snr_db, start * self.seconds, end * self.seconds)
            )
        return stations


SWEEPS = {
    "signals": [Crowd(signals=1), Crowd(signals=10), Crowd(signals=100), Crowd(signals=1000, sample_rate=20e6)],
    "spacing": [Crowd(spacing=spacing) for spacing in (1.25, 1.5, 2, 4)],
    "width": [
        Crowd(width=100, sample_rate=192e3),
        Crowd(width=1e3, sample_rate=192e3),
        Crowd(width=50e3),
        Crowd(width=400e3, sample_rate=20e6),
    ],
    "snr_db": [Crowd(snr_db=snr_db) for snr_db in (3, 10, 20, 40)],
    "sample_rate": [Crowd(signals=3, sample_rate=48e3), *(Crowd(sample_rate=rate) for rate in (500e3, 10e6, 61.44e6))],
}


def score(crowd: Crowd, model: object, seed: int, signals: int) -> dict[str, float]:
    """Over as many scenes as it takes to send this many signals."""
    counts = Counter[str]()
    for scene in range(-(-signals // crowd.signals)):
        rng = np.random.default_rng([seed, scene])
        stations = crowd.stations(rng)
        reported = classify(received(rng, stations, crowd.sample_rate, crowd.seconds), crowd.sample_rate, model).signals
        counts.update(sent=len(stations), reported=len(reported))
        for station in stations:
            if own := max(filter(station.sent, reported), key=lambda result: result.energy, default=None):
                counts.update(found=1, named=own.label == station.label)
    return {
        "precision": counts["found"] / max(counts["reported"], 1),
        "recall": counts["found"] / counts["sent"],
        "named": counts["named"] / counts["sent"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", nargs="*", metavar="SWEEP", help=", ".join(SWEEPS))
    parser.add_argument("--model", default="default")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--signals", type=int, default=100, help="sent for each row, at least")
    arguments = parser.parse_args()
    model, rows = load(arguments.model), []
    for name in arguments.sweeps or SWEEPS:
        for crowd in SWEEPS[name]:
            shares = score(crowd, model, arguments.seed, arguments.signals)
            rows.append([name, f"{getattr(crowd, name):g}", *(f"{share:.1%}" for share in shares.values())])
    print_table(["varied", "value", "precision", "recall", "named"], rows)


if __name__ == "__main__":
    main()
