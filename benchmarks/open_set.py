"""How often a field model is sure and wrong on five families that the corpus lacks."""

import argparse
from collections import Counter
from collections.abc import Callable

import numpy as np
import scipy.signal

from amrclassify import classify, load
from amrclassify.tables import print_table
from field_scenes import turned, white

LENGTH = 65536
SURE = 0.9


def _symbols(rng: np.random.Generator, order: int, *shape: int) -> np.ndarray:
    return np.exp(2j * np.pi * rng.integers(order, size=shape) / order)


def vestigial_sideband(rng: np.random.Generator, sps: int) -> np.ndarray:
    """Eight levels and a pilot, with one sideband filtered off, as ATSC sends."""
    levels = 2 * rng.integers(8, size=2 * LENGTH // sps + 1) - 7 + 1.25
    sideband = scipy.signal.firwin(48 * sps + 1, 0.5 / sps)
    return scipy.signal.resample_poly(levels * (-1j) ** np.arange(len(levels)), sps, 2, window=sideband)


def single_carrier_fdma(rng: np.random.Generator, sps: int) -> np.ndarray:
    """Symbols that are spread by a DFT before OFDM, as LTE's uplink sends."""
    used = 12 * int(rng.integers(1, 12))
    grid = np.fft.fft(_symbols(rng, 4, LENGTH // (used * sps) + 1, used))
    bodies = np.fft.ifft(grid, used * sps) * turned(-0.5 / sps, used * sps)
    return np.hstack([bodies[:, -(used * sps // 14) :], bodies]).ravel()


def frank_code(rng: np.random.Generator, sps: int) -> np.ndarray:
    """A polyphase code without a pause, as a radar that hides sends."""
    order = int(rng.integers(4, 17))
    phases = np.outer(np.arange(order), np.arange(order)).ravel() / order
    return np.resize(np.exp(2j * np.pi * phases).repeat(sps), LENGTH)


def parallel_tones(rng: np.random.Generator, sps: int) -> np.ndarray:
    """A few PSK carriers side by side, each filtered on its own, as older HF modems send."""
    count = int(rng.integers(3, 9))
    slow = int(1.2 * count * sps)
    carriers = (
        scipy.signal.resample_poly(_symbols(rng, 4, LENGTH // slow + 1), slow, 1)[:LENGTH] for _ in range(count)
    )
    return sum(each * turned((place / count - 0.5) / sps, LENGTH) for place, each in enumerate(carriers))


def hopped_psk(rng: np.random.Generator, sps: int) -> np.ndarray:
    """QPSK that hops among overlapping channels every few symbols."""
    slow, dwell = 3 * sps, int(rng.integers(8, 40))
    hops = rng.uniform(-0.35, 0.35, LENGTH // (slow * dwell) + 1).repeat(slow * dwell)[:LENGTH] / sps
    return scipy.signal.resample_poly(_symbols(rng, 4, LENGTH // slow + 1), slow, 1)[:LENGTH] * turned(hops, LENGTH)


# Each fills about one part in `sps` of the band. Beside it are the families that it may fairly be given.
FAMILIES: dict[str, tuple[Callable[[np.random.Generator, int], np.ndarray], set[str]]] = {
    "8VSB": (vestigial_sideband, {"ASK"}),
    "SC-FDMA": (single_carrier_fdma, {"OFDM"}),
    "Frank code": (frank_code, {"PSK", "CHIRP"}),
    "parallel tones": (parallel_tones, {"PSK", "OFDM"}),
    "hopped QPSK": (hopped_psk, {"PSK"}),
}


def score(name: str, family: str, trials: int, seed: int = 0) -> Counter[str]:
    """Counts of the verdicts on the main signal, at 12 to 30 dB in band."""
    model, rng, counts = load(name), np.random.default_rng(seed), Counter[str]()
    make, own = FAMILIES[family]
    for _ in range(trials):
        signal = make(rng, sps := int(rng.integers(4, 17)))[:LENGTH]
        gain = (10 ** rng.uniform(1.2, 3) / sps / np.mean(np.abs(signal) ** 2)) ** 0.5
        report = classify(gain * signal * turned(rng.uniform(-0.2, 0.2), LENGTH) + white(rng, LENGTH), model=model)
        if report.label in ("unknown", "noise"):
            counts["unknown"] += 1
        elif model.spec.facts_of(report.label).family in own:
            counts["own family"] += 1
        else:
            counts["sure and wrong" if report.confidence > SURE else "unsure and wrong"] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["conv-field", "kgnn-field", "ahfn-field"])
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    arguments, columns = parser.parse_args(), ("unknown", "own family", "unsure and wrong", "sure and wrong")
    rows = []
    for name in arguments.models:
        for family in FAMILIES:
            counts = score(name, family, arguments.trials, arguments.seed)
            rows.append([name, family, *(f"{counts[column] / arguments.trials:.0%}" for column in columns)])
    print_table(["model", "family", *columns], rows)


if __name__ == "__main__":
    main()
