"""The front end for an FM discriminator's audio, which holds one transmission at a time and has no noise floor."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from amrclassify.features.expert import expert_features
from amrclassify.frontend import remodulation
from amrclassify.frontend.conditioning import condition
from amrclassify.frontend.findings import Findings, Progress, Segment
from amrclassify.frontend.settings import WINDOW, FrontEndSettings
from amrclassify.frontend.spectrum import runs
from amrclassify.frontend.squelch import HISS, SIGNAL, Squelch

# Seconds.
_REMEMBERED = 2.5  # of audio, for a transmission that began before the waveform told what it is
_LONGEST_SEGMENT = 8.0
_SHORTEST = 0.05
_HISS_HANG, _SILENCE_HANG = 0.15, 0.8  # a carrier may be silent between words, but hiss means that it has gone
_EXAMINED = 0.5  # for baseband data


@dataclass
class _Transmission:
    """Times are in the squelch's frames."""

    track: int
    revision: int
    start: int
    end: int
    pending: int  # the start of what no full segment has covered
    released: int  # the end of the last segment
    energy: float = 0.0
    is_data: bool = False  # once it has been, it stays so through idle patterns


class Discriminator:
    def __init__(self, settings: FrontEndSettings, sample_rate: float) -> None:
        self._settings = settings
        self._squelch = Squelch(sample_rate)
        self._second = sample_rate / self._squelch.frame
        self._audio = np.empty(0, np.float32)
        self._measures = np.empty((0, 4))
        self._states = np.empty(0, int)
        self._first = 0  # the frame at which those begin
        self._searched = 0  # frames that belong to a transmission, or to none
        self._open: _Transmission | None = None
        self._continued: tuple[int, int] | None = None
        self._numbers = count(-1, -1)  # which no track of the detector has

    def listen(self, audio: np.ndarray) -> None:
        """Take the stream's next samples."""
        frame, heard = self._squelch.frame, self._first + len(self._measures)
        kept = min(heard - int(_REMEMBERED * self._second), self._open.pending if self._open else heard)
        dropped = max(kept - self._first, 0)
        self._audio, self._first = np.append(self._audio[dropped * frame :], audio), self._first + dropped
        new = self._squelch.measure(self._audio[(heard - self._first) * frame :])
        self._measures = np.concatenate([self._measures[dropped:], new])
        self._states = self._squelch.states(self._measures) if len(self._measures) else self._states

    def is_evident(self) -> bool:
        """Whether the audio so far can only be a discriminator's."""
        if not len(self._states):
            return False
        if self._squelch.shows_quieting(self._measures, self._states):
            return True
        end = self._first + len(self._states)
        audio, is_open = self._stretch(max(end - int(_EXAMINED * self._second), self._first), end)
        return bool(is_open.any()) and remodulation.is_baseband_data(remodulation.message_in(audio, is_open), is_open)

    def signal_start(self) -> int:
        """The sample at which the latest transmission began, as far as it is remembered."""
        found = runs(self._states == SIGNAL, int(_HISS_HANG * self._second))
        return (self._first + (found[-1][0] if found else len(self._states))) * self._squelch.frame

    def take_over(self, start: int, continued: tuple[int, int] | None) -> None:
        """Report from this sample on. The first transmission may have the number and revision of an open track."""
        self._searched, self._continued = start // self._squelch.frame, continued

    def findings(self, last: bool, hang_time: float | None) -> Findings:
        """For what has been heard since the last call. Times count the samples that came here."""
        found, heard = Findings(is_audio=True), self._first + len(self._states)
        searched = max(self._searched, self._first)
        for first, end in runs(self._states[searched - self._first :] == SIGNAL):
            if self._open and self._has_ended(self._open, searched + first, hang_time):
                self._release(self._open, found, True)
            if self._open is None:
                start, (track, revision) = searched + first, self._continued or (next(self._numbers), 0)
                self._open, self._continued = _Transmission(track, revision, start, start, start, start), None
            self._open.end = searched + end
            variances = self._measures[searched + first - self._first : searched + end - self._first, 2]
            self._open.energy += float(variances.sum()) * self._squelch.frame
        if self._open:
            self._release(self._open, found, last or self._has_ended(self._open, heard, hang_time))
        self._searched = heard
        return found

    def _has_ended(self, sent: _Transmission, now: int, hang_time: float | None) -> bool:
        if hang_time is not None:
            return now - sent.end > hang_time * self._second
        hiss = np.count_nonzero(self._states[max(sent.end - self._first, 0) : now - self._first] == HISS)
        return hiss > _HISS_HANG * self._second or now - sent.end > _SILENCE_HANG * self._second

    def _release(self, sent: _Transmission, found: Findings, has_ended: bool) -> None:
        frame = self._squelch.frame
        while sent.end > sent.released and (segment := self._segment(sent, has_ended)):
            found.segments.append(segment)
        found.tracks.append(Progress(sent.track, sent.start * frame, sent.end * frame, sent.energy, has_ended))
        if has_ended:
            self._open = None

    def _segment(self, sent: _Transmission, has_ended: bool) -> Segment | None:
        """One is due when it fills the model's bags, each time that the first has doubled, and at the end."""
        settings, frame = self._settings, self._squelch.frame
        audio, is_open = self._stretch(sent.pending, sent.end)
        if np.count_nonzero(is_open) < _SHORTEST * self._second * frame or not np.ptp(audio[is_open]):
            return None
        top = remodulation.message_in(audio, is_open).band[1]
        wanted = settings.segment_bags * settings.bag_windows * WINDOW * settings.occupancy / (2 * top * is_open.mean())
        frames = int(min(max(wanted / frame, 2 * _SHORTEST * self._second), _LONGEST_SEGMENT * self._second))
        end, is_full = min(sent.end, sent.pending + frames), sent.pending + frames <= sent.end
        has_doubled = sent.pending == sent.start and end - sent.start >= 2 * (sent.released - sent.start)
        if not (is_full or has_ended or has_doubled):
            return None
        start, audio, is_open = sent.pending * frame, *self._stretch(sent.pending, end)
        sent.released, sent.pending = end, end if is_full else sent.pending
        if not is_open.any() or not np.ptp(audio[is_open]):
            return self._segment(sent, has_ended) if is_full else None
        message = remodulation.message_in(audio, is_open)
        sent.is_data = sent.is_data or remodulation.is_baseband_data(message, is_open)
        is_remodulated = sent.is_data or not remodulation.is_subcarrier(message, is_open)
        if is_remodulated:
            channel = remodulation.remodulated(message, is_open, start)
        else:
            channel = remodulation.subcarrier_of(message, start)
        seen = condition(channel, start, settings.segment_bags, settings)
        top = message.band[1]
        return Segment(
            sent.track,
            start,
            end * frame,
            message.power * np.count_nonzero(is_open),
            seen,
            is_full,
            False,
            sent.revision,
            expert_features(seen.bags.ravel()) if settings.expert_features and seen.windows else None,
            lambda: channel.baseband,
            noise_density=channel.noise,
            is_audio=not is_remodulated,
            is_demodulated=is_remodulated,
            audio_measures=(top / 2, top, message.power / (message.noise * top)) if is_remodulated else None,
        )

    def _stretch(self, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
        """The audio of these frames, and whether the squelch is open at each sample."""
        frames, frame = slice(start - self._first, end - self._first), self._squelch.frame
        return self._audio[frames.start * frame : frames.stop * frame], (self._states[frames] == SIGNAL).repeat(frame)
