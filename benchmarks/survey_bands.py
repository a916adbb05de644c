"""Surveys of made bands with 8 to 40 emitters, a hopper among them: counts, airtimes, and changes since a baseline."""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import scipy.fft

import field_scenes  # noqa: F401  (puts examples/ on the path)
from amrclassify import survey
from amrclassify.tables import print_table
from survey_plans import Sender, change_errors, changed, is_right, planned
from transmitters import TRANSMITTERS, run_chain

_SAMPLES_PER_SYMBOL = 8
_BANDS = ((8, 1e6), (16, 1e6), (24, 2e6), (40, 2.4e6))  # emitters, and the sample rate


def received(rng: np.random.Generator, senders: list[Sender], sample_rate: float, seconds: float) -> np.ndarray:
    """GNU Radio's own modulators, keyed and put in noise. Each is made at its own rate."""
    size = round(sample_rate * seconds)
    spectrum = rng.standard_normal(2 * size, np.float32).view(np.complex64) / np.float32((2 * size) ** 0.5)
    for sender in senders:
        make, seed = TRANSMITTERS[sender.transmitter][1], sender.seed
        width = make(np.random.default_rng(seed), 2048, _SAMPLES_PER_SYMBOL)[1]
        length = scipy.fft.next_fast_len(round(seconds * sender.width / width))
        signal = run_chain(make(np.random.default_rng(seed), length + 8192, _SAMPLES_PER_SYMBOL)[0], length + 512)[
            -length:
        ]
        signal *= (10 ** (sender.snr_db / 10) * sender.width / sample_rate / np.mean(np.abs(signal) ** 2)) ** 0.5
        times, bins = np.arange(length) * seconds / length, np.round(scipy.fft.fftfreq(length, 1 / length)).astype(int)
        for frequency in np.unique(sender.frequencies):
            starts, lengths = (each[sender.frequencies == frequency] for each in (sender.starts, sender.lengths))
            burst = (np.searchsorted(starts, times, "right") - 1).clip(0)
            inside = np.minimum(times - starts[burst], starts[burst] + lengths[burst] - times)
            own = scipy.fft.fft(signal * np.clip(inside * sender.width / 2, 0, 1).astype(np.float32), norm="forward")
            kept = np.abs(bins + frequency * seconds) < size / 2
            spectrum[round(frequency * seconds) + bins[kept]] += own[kept]
    return 0.01 * scipy.fft.ifft(spectrum, norm="forward", overwrite_x=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    parser.add_argument("--seconds", type=float, default=5)
    arguments = parser.parse_args()
    seconds, rows = arguments.seconds, []
    with tempfile.TemporaryDirectory() as folder:
        for count, rate in _BANDS:
            total: Counter[str] = Counter()
            for seed in arguments.seeds:
                rng, found = np.random.default_rng([seed, count]), None
                everyone = planned(rng, count + 2, rate, seconds)
                for senders in changed(rng, everyone, seconds):
                    received(rng, senders, rate, seconds).tofile(path := Path(folder, "band.cf32"))
                    found = survey(path, rate, baseline=found)
                    present = [each for each in found.emitters if each.change != "gone"]
                    total.update(sent=len(senders), found=len(present), hoppers=int(is_right(senders[0], present)))
                    total.update(right=sum(is_right(each, present) for each in senders))
                missed, others = change_errors(everyone, found.emitters)
                total.update(changes=4 - missed, others=len(others))
            bands = 2 * len(arguments.seeds)
            right, hoppers = f"{total['right']} of {total['sent']}", f"{total['hoppers']} of {bands}"
            changes = f"{total['changes']} of {2 * bands}"
            rows.append(
                [str(count), f"{rate / 1e6:g}", right, str(total["found"]), hoppers, changes, str(total["others"])]
            )
    print_table(["emitters", "MS/s", "right", "reported", "hoppers right", "changes found", "other marks"], rows)


if __name__ == "__main__":
    main()
