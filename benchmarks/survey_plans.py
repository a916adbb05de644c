"""Made emitters with the truth, as a plan and as Results, and the score of a survey against them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from amrclassify import Result
from amrclassify.surveying import Emitter

# By the name of the transmitter in examples/transmitters.py.
LABELS = {
    "GFSK": "FSK2",
    "GMSK": "FSK2",
    "4-level CPM": "FSK4",
    "on-off keying": "OOK",
    "BPSK": "BPSK",
    "QPSK": "QPSK",
    "16-QAM": "QAM16",
    "OFDM": "OFDM",
    "narrowband FM": "FM",
}
_PAUSE = 0.35  # seconds, which the detector takes for the end of a transmission


@dataclass(frozen=True, eq=False)
class Sender:
    transmitter: str
    width: float
    snr_db: float
    starts: np.ndarray
    lengths: np.ndarray
    frequencies: np.ndarray  # of each transmission
    seed: int = 0  # of its modulator, which chooses such things as FSK's index

    @property
    def is_hopper(self) -> bool:
        return bool(np.ptp(self.frequencies))

    def matches(self, emitter: Emitter) -> bool:
        low, high = self.frequencies.min() - self.width / 2, self.frequencies.max() + self.width / 2
        return low < emitter.relative_frequency < high and self.is_hopper == bool(emitter.hop_span)


def planned(rng: np.random.Generator, count: int, sample_rate: float, seconds: float) -> list[Sender]:
    """A hopper, and `count - 1` others: steady, regular or random. It has 6 to 20 channels among theirs."""
    channels = int(rng.integers(6, 21))
    pitch = 0.9 * sample_rate / (count - 1 + channels)
    slots = rng.permutation((np.arange(count - 1 + channels) + 0.5) * pitch - 0.45 * sample_rate)
    widths = np.minimum([8e3, 12e3, 25e3, 60e3], pitch / 2.2)
    period = rng.uniform(0.04, 0.12)
    starts = np.arange(rng.uniform(0.05, 0.2), seconds - 0.2, period)
    lengths = np.full(len(starts), period * rng.uniform(0.4, 0.9))
    hops = slots[:channels][np.cumsum(rng.integers(1, channels, len(starts))) % channels]
    senders = [
        Sender(str(rng.choice(["GFSK", "GMSK", "QPSK"])), widths[-1], rng.uniform(18, 30), starts, lengths, hops)
    ]
    for frequency in slots[channels:]:
        starts, lengths = _schedule(rng, seconds)
        transmitter, width, snr_db = str(rng.choice(list(LABELS))), float(rng.choice(widths)), rng.uniform(15, 32)
        senders.append(Sender(transmitter, width, snr_db, starts, lengths, np.full(len(starts), frequency)))
    return [replace(each, seed=int(rng.integers(2**32))) for each in senders]


def _schedule(rng: np.random.Generator, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    style = rng.choice(["steady", "regular", "random"], p=[0.15, 0.45, 0.4])
    if style == "steady":
        return np.zeros(1), np.full(1, seconds)
    most = int(seconds / _PAUSE)
    lengths = np.full(most, rng.uniform(0.04, 0.3)) * (1 if rng.random() < 0.7 else rng.uniform(0.7, 2, most))
    pauses = _PAUSE + (
        rng.uniform(0, 1) + lengths.max() - lengths if style == "regular" else rng.exponential(0.6, most)
    )
    starts = rng.uniform(0.05, 1) + np.r_[0, np.cumsum(lengths + pauses)[:-1]]
    return starts[starts + lengths < seconds], lengths[starts + lengths < seconds]


def results_of(
    rng: np.random.Generator, senders: Sequence[Sender], sample_rate: float, tuned_to: float | None = None
) -> Iterator[Result]:
    """What a classifier might report, in order of end: measurements scatter, and one label in eight is doubtful."""
    sender = np.concatenate([np.full(len(each.starts), index) for index, each in enumerate(senders)])
    starts, lengths, frequencies = (
        np.concatenate([getattr(each, name) for each in senders]) for name in ("starts", "lengths", "frequencies")
    )
    for signal_id, at in enumerate(np.argsort(starts + lengths).tolist()):
        own, error, doubt = senders[sender[at]], rng.standard_normal(6).tolist(), rng.random()
        label = "unknown" if doubt < 0.08 else "8PSK" if doubt < 0.125 else LABELS[own.transmitter]
        confidence, frequency = 0.5 if doubt < 0.125 else 0.95, float(frequencies[at]) + 0.03 * own.width * error[0]
        start = max(round((starts[at] + error[1] / own.width) * sample_rate), 0)
        end = round((starts[at] + lengths[at] + error[2] / own.width) * sample_rate)
        power = own.snr_db - 60 + 0.5 * error[3]
        yield Result(
            label=label,
            confidence=confidence,
            probabilities={label: confidence},
            start_offset=start,
            end_offset=end,
            sample_rate=sample_rate,
            relative_frequency=frequency,
            center_frequency=tuned_to and tuned_to + frequency,
            bandwidth=float(own.width * np.exp(0.08 * error[4])),
            symbol_rate=float(0.8 * own.width * (1 + 0.002 * error[5])) if doubt > 0.3 and label != "FM" else None,
            snr_db=own.snr_db,
            power_dbfs=power,
            energy=10 ** (power / 10) * (end - start),
            signal_id=signal_id,
            final=True,
            model="made-up",
        )


def is_right(sender: Sender, emitters: Sequence[Emitter]) -> bool:
    """One emitter and no more, with the exact count and the airtime within 10%."""
    own = [each for each in emitters if sender.matches(each)]
    is_counted = len(own) == 1 and own[0].transmissions == len(sender.starts)
    return is_counted and abs(own[0].airtime / sender.lengths.sum() - 1) <= 0.1


def changed(rng: np.random.Generator, senders: list[Sender], seconds: float) -> tuple[list[Sender], list[Sender]]:
    """Two surveys' senders. The last two are only in the later one, and the two before them only in the earlier."""
    later = [each if each.is_hopper or len(each.starts) < 2 else _delayed(each, rng, seconds) for each in senders]
    return senders[:-2], later[:-4] + later[-2:]


def _delayed(sender: Sender, rng: np.random.Generator, seconds: float) -> Sender:
    slack = seconds - sender.starts[-1] - sender.lengths[-1]
    return replace(sender, starts=sender.starts + rng.uniform(-sender.starts[0], slack))


def change_errors(senders: list[Sender], emitters: Sequence[Emitter]) -> tuple[int, list[Emitter]]:
    """For `changed`: how many of its four changes were missed, and the marks that are none of them."""
    marked, missed = [each for each in emitters if each.change], 0
    for sender, change in zip(senders[-4:], ("gone", "gone", "new", "new"), strict=True):
        if own := [each for each in marked if each.change == change and sender.matches(each)]:
            marked.remove(own[0])
        missed += not own
    return missed, marked
