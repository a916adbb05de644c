"""The detector: from each step of samples to the lobes that stand above the noise floor."""

from typing import NamedTuple

import numpy as np

from amrclassify.dsp import power_of
from amrclassify.frontend.alarms import Alarms
from amrclassify.frontend.boxes import BandIndex, Box, Detection, overlap
from amrclassify.frontend.channelizer import Channelizer
from amrclassify.frontend.clicks import blank_clicks
from amrclassify.frontend.dc_offset import DcBlocker
from amrclassify.frontend.detector_settings import WHOLE_BAND, Watch
from amrclassify.frontend.gain import GainFollower
from amrclassify.frontend.noise_floor import CELLS, NoiseFloor
from amrclassify.frontend.regions import Region
from amrclassify.frontend.segmentation import Segmenter
from amrclassify.frontend.stft import density_per_bin_power, short_time_density
from amrclassify.frontend.swell import Swell
from amrclassify.frontend.time_scale import TimeScale

_CLICK_SECONDS = 2e-3
_CLICK, _WEAK_CLICK = 12, 96  # time-bandwidth products
_IMAGE = 0.1  # of its source's power, at most
_IMAGE_SAMPLES = 2048


class Alarmed(NamedTuple):
    """Boxes that hold more than noise."""

    in_the_step: list[Box]
    in_the_history: list[Box]  # too faint to show in one step
    early: list[Box]  # a warning from within a step, which the step's own alarms replace


class Detector:
    """Holds the receiver's state from one step to the next, and the recent stream."""

    def __init__(self, scale: TimeScale) -> None:
        self.stream = Channelizer(2 * scale.hop, scale.history + 4 * scale.hop, 2 * scale.step)
        self.floor = NoiseFloor(scale)
        self.dc = DcBlocker(scale.step)
        self.gain = GainFollower()
        self.is_audio = False  # real samples, whose negative frequencies are a mirror image
        self._scale = scale
        self.alarms = Alarms(scale)
        self._swell = Swell()
        self._step = range(0)  # the samples of the present step, so far
        self._is_step_over = True
        self._coarse_space = np.empty((scale.step // CELLS + 1, CELLS), np.float32)
        self._coarse = self._coarse_space[:0]  # their density
        self._heard = self.floor.heard  # when it began

    def is_ended_by(self, count: int) -> bool:
        """Whether so many more samples end the present step."""
        received = self.stream.received
        return self._scale.is_whole(received if self._is_step_over else self._step.start, received + count)

    def take_in(self, samples: np.ndarray, last: bool, ends_a_step: bool, sigmas: float) -> Alarmed:
        """A step, or a part of one. `samples` are changed."""
        stream, start = self.stream, self.stream.received
        if self._is_step_over:
            self._step, self._coarse, self._heard = range(start, start), self._coarse_space[:0], self.floor.heard
        self._step, self._is_step_over = range(self._step.start, start + len(samples)), ends_a_step
        new, rounding = self._cleaned(samples, ends_a_step)
        stream.extend(samples, last)
        if not self._step or not (ends_a_step or self.floor.density.any()):
            return Alarmed([], [], [])
        if not ends_a_step:
            return Alarmed([], [], self.alarms.early(new, start, sigmas))
        frames = max(len(self._step) / self._scale.hop, 1e-3)
        fine = stream.take_density(frames)
        # A step's last few samples say too little of the floor, and what is left of a bare offset is rounding error.
        if fine.mean() > rounding and (len(self._step) >= self._scale.first_step or not self._step.start):
            self.floor.update(self._coarse, fine, frames, stream, self.is_audio)
        if not self.floor.density.any():
            return Alarmed([], [], [])
        plain, faint = self.alarms.narrow(fine, frames, self.floor, self._step, sigmas)
        brief = self.alarms.brief(self._coarse, self.floor, self._step.start, sigmas)
        # What lies in the last hop can be searched only after the next part.
        tail = new[-self._scale.hop // CELLS :] if self._scale.substep < self._scale.step else new[:0]
        return Alarmed(plain + brief, faint, self.alarms.early(tail, start + CELLS * (len(new) - len(tail)), sigmas))

    @property
    def searchable(self) -> Box:
        earliest = max(self.stream.start, self.stream.received - self._scale.history)
        return Box(earliest, self.stream.end, 0.0 if self.is_audio else -0.5, 0.5)

    def search(self, boxes: list[tuple[Region, Box]], watch: Watch, known: BandIndex) -> list[Detection]:
        """`known` holds the bands of the signals that are being followed."""
        self._swell.update(self._coarse, self._heard, self._step.start, self.floor, self.stream)
        hang_time = watch.settings.hang_time
        segmenter = Segmenter(
            self.stream,
            self.floor.density,
            self._swell.at,
            watch.settings.sigmas,
            known,
            watch.searched,
            np.inf if hang_time is None else hang_time * self._scale.second,
        )
        return [
            lobe
            for region, box in boxes
            if overlap(box[2:], watch.searched) > 0
            for lobe in region.known_lobes or segmenter.lobes(box)
            if not self._is_click(lobe) and region.is_new(lobe.box)
        ]

    def lobes_in(self, box: Box, sigmas: float) -> list[Detection]:
        """As if no signal were known."""
        return Segmenter(self.stream, self.floor.density, self._swell.at, sigmas, BandIndex(), WHOLE_BAND).lobes(box)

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

    def _cleaned(self, samples: np.ndarray, ends_a_step: bool) -> tuple[np.ndarray, float]:
        """Take out what the receiver added. Give the coarse density, and the power of the samples' rounding error."""
        if not len(samples):
            return self._coarse[:0], 0.0
        blank_clicks(samples)
        rounding = 1e-12 * float(power_of(samples[:4096]).mean()) if ends_a_step else 0.0
        self.dc.remove(samples, ends_a_step)
        padded = np.pad(samples, (0, CELLS - len(samples))) if len(samples) < CELLS else samples
        new = short_time_density(padded, CELLS, CELLS, self._coarse_space[len(self._coarse) :])
        self.gain.level(samples, new, self.floor, ends_a_step)
        self._coarse = self._coarse_space[: len(self._coarse) + len(new)]
        return new, rounding

    def _is_click(self, lobe: Detection) -> bool:
        """It is too brief to carry symbols. Smoothing makes a weak one seem longer."""
        box, longest = lobe.box, _CLICK_SECONDS * self._scale.second
        return (
            box.duration * box.width < (_CLICK if lobe.snr > 8 else _WEAK_CLICK)
            and box.duration < longest < self.stream.end
        )
