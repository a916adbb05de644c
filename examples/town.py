"""Make a recording of a busy band for the guides: 25 stations, in 1.5 seconds at 2.4 MS/s."""

import argparse

import numpy as np

from busy_band import Station, received, town

SAMPLE_RATE, SECONDS = 2.4e6, 1.5


def on_a_later_day(stations: list[Station]) -> list[Station]:
    """The 16-QAM link now sends QPSK, the BPSK station has closed, and an AM station has opened."""
    successors = {
        "16-QAM": Station("QPSK", -580e3, 100e3, 26, 0, SECONDS),
        "BPSK": Station("AM", -720e3, 11e3, 28, 0, SECONDS),
    }
    return [successors.get(station.transmitter, station) for station in stations]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", default="town.cf32", help="default: %(default)s")
    parser.add_argument("--later", action="store_true", help="with one station changed, one gone and one new")
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    stations = town(rng, SECONDS)
    samples = received(rng, on_a_later_day(stations) if arguments.later else stations, SAMPLE_RATE, SECONDS)
    (samples / 64).astype(np.complex64).tofile(arguments.file)  # which keeps the peaks under full scale


if __name__ == "__main__":
    main()
