"""The detector: from each step of samples to the lobes that stand above the noise floor."""

import numpy as np

from amrclassify.dsp import power_of
from amrclassify.frontend.alarms import Alarms, search_boxes
from amrclassify.frontend.boxes import Box, Detection, overlap
from amrclassify.frontend.channelizer import Channelizer
from amrclassify.frontend.clicks import blank_clicks
from amrclassify.frontend.dc_offset import DcBlocker
from amrclassify.frontend.detector_settings import WHOLE_BAND, Watch
from amrclassify.frontend.gain import GainFollower
from amrclassify.frontend.noise_floor import CELLS, NoiseFloor
from amrclassify.frontend.segmentation import KnownBands, Segmenter
from amrclassify.frontend.stft import density_per_bin_power, short_time_density
from amrclassify.frontend.swell import Swell
from amrclassify.frontend.time_scale import TimeScale

_FOLLOWED = 64  # the least time-bandwidth product in which a known signal is looked for
_CLICK_SECONDS = 2e-3
_CLICK, _WEAK_CLICK = 12, 96  # time-bandwidth products
_IMAGE = 0.1  # of its source's power, at most
_IMAGE_SAMPLES = 2048


class Detector:
    """Holds the receiver's state from one step to the next, and the recent stream."""

    def __init__(self, scale: TimeScale) -> None:
        self.stream = Channelizer(2 * scale.hop, scale.history + 4 * scale.hop)
        self.floor = NoiseFloor(scale)
        self.dc = DcBlocker()
        self.gain = GainFollower()
        self.is_audio = False  # real samples, whose negative frequencies are a mirror image
        self.deferred: list[Box] = []  # to be searched again
        self._scale = scale
        self._alarms = Alarms(scale)
        self._swell = Swell()

    def search(self, samples: np.ndarray, last: bool, watch: Watch, known: np.ndarray) -> list[Detection]:
        """`samples` are changed. `known` holds the bands of the signals that are being followed."""
        stream, searched_to, sigmas, hang_time = (
            self.stream,
            self.stream.end,
            watch.settings.sigmas,
            watch.settings.hang_time,
        )
        deferred, self.deferred = self.deferred, []
        boxes = [box._replace(end=box.end + box.duration // 4 + self._scale.hop) for box in deferred]
        if len(samples):
            boxes += self._take_in(samples, last, sigmas)
        else:
            stream.extend(samples, last)
        if not self.floor.density.any():
            return []
        self.deferred += [box._replace(start=max(box.start, stream.end)) for box in boxes if stream.end <= box.start]
        blur = 1 / self._scale.hop
        boxes += [
            Box(
                min(searched_to - self._scale.hop, stream.end - int(_FOLLOWED / (high - low))),
                stream.end,
                low - blur,
                high + blur,
            )
            for low, high, _ in known
        ]
        earliest = max(stream.start, stream.received - self._scale.history)
        within = Box(earliest, stream.end, 0.0 if self.is_audio else -0.5, 0.5)
        segmenter = Segmenter(
            stream,
            self.floor.density,
            self._swell.at,
            sigmas,
            KnownBands(known.tolist()),
            watch.searched,
            np.inf if hang_time is None else hang_time * self._scale.second,
        )
        return [
            lobe
            for box in search_boxes([box for box in boxes if box.start < stream.end], within)
            if overlap(box[2:], watch.searched) > 0
            for lobe in segmenter.lobes(box)
            if not self._is_click(lobe) and (lobe.box.end > searched_to or _touches(lobe.box, deferred))
        ]

    def lobes_in(self, box: Box, sigmas: float) -> list[Detection]:
        """As if no signal were known."""
        return Segmenter(self.stream, self.floor.density, self._swell.at, sigmas, KnownBands(), WHOLE_BAND).lobes(box)

    def is_image(self, found: Detection, source: Detection) -> bool:
        """Unequal I and Q leave a weak conjugate of each signal on the other side of 0 Hz."""
        box = found.box
        if found.power > _IMAGE * source.power or overlap(box[:2], source.box[:2]) <= 0:
            return False
        start = max(box.start, source.box.start)
        end = min(box.end, source.box.end, start + int(_IMAGE_SAMPLES / box.width))
        frames, bins = (
            self.stream.spectra.frames_of(box._replace(start=start, end=end)),
            self.stream.spectra.bins_of(box),
        )
        size = self.stream.spectra.size
        own = self.stream.spectra.read(frames, bins).astype(np.complex128)
        opposite = self.stream.spectra.read(frames, range(size - bins.stop + 1, size - bins.start + 1))[:, ::-1]
        noise = own.size * found.noise / density_per_bin_power(size)
        excess = max(power_of(own).sum() - noise, noise / 4)
        return bool(abs((own * opposite).sum()) ** 2 > 0.4 * excess * power_of(opposite).sum(dtype=np.float64))

    def _take_in(self, samples: np.ndarray, last: bool, sigmas: float) -> list[Box]:
        stream, scale = self.stream, self._scale
        blank_clicks(samples)
        rounding = 1e-12 * float(power_of(samples[:4096]).mean())
        self.dc.remove(samples)
        padded = np.pad(samples, (0, CELLS - len(samples))) if len(samples) < CELLS else samples
        coarse = short_time_density(padded, CELLS, hop=CELLS)
        bands = self.gain.level(samples, coarse, self.floor)
        step = range(stream.received, stream.received + len(samples))
        frames = max(len(samples) / scale.hop, 1e-3)
        fine = stream.extend(samples, last) / np.float32(frames)
        # A step's last few samples say too little of the floor, and what is left of a bare offset is rounding error.
        if fine.mean() > rounding and (len(samples) >= scale.first_step or not step.start):
            self.floor.update(coarse, fine, frames, stream, self.is_audio)
        if not self.floor.density.any():
            return []
        self._swell.update(bands, step.start, self.floor, stream)
        return self._alarms.raise_on(coarse, fine, frames, self.floor, step, sigmas)

    def _is_click(self, lobe: Detection) -> bool:
        """It is too brief to carry symbols. Smoothing makes a weak one seem longer."""
        box, longest = lobe.box, _CLICK_SECONDS * self._scale.second
        return (
            box.duration * box.width < (_CLICK if lobe.snr > 8 else _WEAK_CLICK)
            and box.duration < longest < self.stream.end
        )


def _touches(box: Box, others: list[Box]) -> bool:
    return any(overlap(box[2:], other[2:]) > 0 and overlap(box[:2], other[:2]) > 0 for other in others)
