"""The kinds of file that a signal can be written as, each named as the program that reads it expects."""

import json
import math
import re
import time
import wave
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from amrclassify.errors import InputError
from amrclassify.extraction.audio import demodulated, has_audio
from amrclassify.extraction.downconverter import checked_output_rate
from amrclassify.extraction.excerpt import Excerpt, doubled_to, needed_rate, round_rate
from amrclassify.extraction.signals import Signal
from amrclassify.extraction.spool import SpooledSamples
from amrclassify.labels import facts_of
from amrclassify.output.annotations import EXTENSION, GENERATOR, annotation_of
from amrclassify.output.sigmf_upgrade import SIGMF_VERSION
from amrclassify.recordings.metadata import datetime_of
from amrclassify.recordings.sigmf_files import DATA, META
from amrclassify.result import Result

_HEADROOM = 0.9  # of full scale, at the peak
_RTL_433_RATE = 250e3
_OVERSAMPLING = 4  # for programs that time pulses by counting samples
_AUDIO_RATE = 48e3
_LARGEST_WAV = 2**32 - 2**10  # bytes


class Format:
    """Complex floats, at the level that they had in the input. `output_rate` is the user's, or None."""

    least_margin = 0.0  # seconds

    def __init__(self, output_rate: float | None) -> None:
        self.output_rate = output_rate

    def for_signal(self, result: Result) -> "Format":
        return self

    def rate_for(self, signal: Signal) -> float:
        """The rate at which to cut it."""
        return self.output_rate or round_rate(signal)

    def names(self, stem: str, excerpt: Excerpt) -> list[str]:
        """Those of a signal's files, with the one to open first."""
        raise NotImplementedError

    def write(self, streams: list[BinaryIO], excerpt: Excerpt, samples: SpooledSamples) -> None:
        streams[-1].writelines(chunk.astype("<c8", copy=False).data for chunk in samples)


class SigMF(Format):
    def names(self, stem: str, excerpt: Excerpt) -> list[str]:
        return [_with_frequency(stem, excerpt) + suffix for suffix in (META, DATA)]

    def write(self, streams: list[BinaryIO], excerpt: Excerpt, samples: SpooledSamples) -> None:
        fields = {
            "core:datatype": "cf32_le",
            "core:version": SIGMF_VERSION,
            "core:recorder": GENERATOR,
            "core:extensions": [EXTENSION],
            **({"core:sample_rate": excerpt.sample_rate} if excerpt.has_rate else {}),
            "amrclassify:source_start": round(excerpt.first_offset),
            "amrclassify:source_step": excerpt.result.sample_rate / excerpt.sample_rate,
            "amrclassify:source_frequency": excerpt.relative_frequency,
        }
        tuning = {"core:frequency": excerpt.center_frequency, "core:datetime": datetime_of(excerpt.time)}
        capture = {"core:sample_start": 0} | {key: value for key, value in tuning.items() if value is not None}
        annotation = annotation_of(excerpt.own_result(samples.length))
        metadata = {"global": fields, "captures": [capture], "annotations": [annotation]}
        streams[0].write(json.dumps(metadata, indent=4).encode() + b"\n")
        super().write(streams, excerpt, samples)


class Rtl433(Format):
    """Unsigned bytes near full scale, since rtl_433 passes over what is weak."""

    least_margin = 0.01  # it measures the noise before it looks for pulses

    def rate_for(self, signal: Signal) -> float:
        # It drops a pulse of under ten samples, but also a shift of frequency that is small beside the rate.
        oversampling = 1 if facts_of(signal.result.label).measurements == "frequency-keying" else _OVERSAMPLING
        return self.output_rate or doubled_to(
            min(oversampling * needed_rate(signal), signal.result.sample_rate), _RTL_433_RATE
        )

    def names(self, stem: str, excerpt: Excerpt) -> list[str]:
        # It takes a word such as OOK or FM anywhere in the path for the file's content, and the last such word wins.
        frequency = "" if (hertz := excerpt.center_frequency) is None or hertz < 0 else f"_{_figure(hertz / 1e6)}M"
        return [f"{stem}_iq{frequency}_{_figure(excerpt.sample_rate / 1e3)}k.cu8"]

    def write(self, streams: list[BinaryIO], excerpt: Excerpt, samples: SpooledSamples) -> None:
        for chunk in _normalised(lambda: samples):
            streams[0].write(np.rint(127.5 + 127.5 * chunk.view(np.float32)).astype(np.uint8).data)


class Urh(Format):
    """Near full scale, and named as URH names its own recordings."""

    def rate_for(self, signal: Signal) -> float:
        # Its demodulators do not interpolate, so they want many samples in a symbol.
        return self.output_rate or min(_OVERSAMPLING * round_rate(signal), signal.result.sample_rate)

    def names(self, stem: str, excerpt: Excerpt) -> list[str]:
        hertz, rate = max(excerpt.center_frequency or 0, 0), excerpt.sample_rate
        tuning = f"-{_figure(hertz / 1e6)}MHz" * bool(hertz) + f"-{_figure(rate / 1e3)}KSps"
        return [f"{stem}{tuning.replace('.', '_') if hertz else tuning}.complex"]

    def write(self, streams: list[BinaryIO], excerpt: Excerpt, samples: SpooledSamples) -> None:
        streams[0].writelines(chunk.astype("<c8").data for chunk in _normalised(lambda: samples))


class Inspectrum(Format):
    """Named as osmocom_fft names its recordings, from which inspectrum takes the rate."""

    def names(self, stem: str, excerpt: Excerpt) -> list[str]:
        stamp = re.sub(r"\D", "", datetime_of(excerpt.time) or "0")[:14]
        return [f"{stem}-f{_figure(excerpt.center_frequency or 0)}-s{_figure(excerpt.sample_rate)}-t{stamp}.cfile"]


class Wav(Format):
    """Demodulated, in 16 bits. A signal that has no sound is written as SigMF, so that it is not lost."""

    def for_signal(self, result: Result) -> Format:
        return self if has_audio(result) else SigMF(None)

    def rate_for(self, signal: Signal) -> float:
        rate = self.output_rate or _AUDIO_RATE
        return rate * math.ceil(needed_rate(signal) / rate)

    def names(self, stem: str, excerpt: Excerpt) -> list[str]:
        return [f"{_with_frequency(stem, excerpt)}.wav"]

    def write(self, streams: list[BinaryIO], excerpt: Excerpt, samples: SpooledSamples) -> None:
        decimation = max(int(excerpt.sample_rate / (self.output_rate or _AUDIO_RATE) + 1e-9), 1)
        if 2 * samples.length / decimation > _LARGEST_WAV:
            raise InputError("a signal is too long for a WAV file: lower the output rate, or write SigMF")
        result = excerpt.own_result(samples.length)
        with wave.open(streams[0], "wb") as sound:
            sound.setparams((1, 2, max(round(excerpt.sample_rate / decimation), 1), 0, "NONE", ""))
            for chunk in _normalised(lambda: demodulated(samples, result, decimation)):
                sound.writeframesraw(np.rint(32767 * chunk).astype(np.int16).data)


FORMATS: dict[str, type[Format]] = {"sigmf": SigMF, "rtl_433": Rtl433, "urh": Urh, "inspectrum": Inspectrum, "wav": Wav}


def format_named(name: str, output_rate: float | None = None) -> Format:
    if (kind := FORMATS.get(str(name).lower().replace("-", "_"))) is None:
        raise InputError(f"the output format is {name!r}: choose from {', '.join(FORMATS)}")
    return kind(checked_output_rate(output_rate))


def plain_stem(path: str | Path) -> str:
    """A recording's name without its tuning, which a program would take for that of the signals cut from it."""
    words = re.sub(
        r"(?i)(?<![a-z0-9])\d+([.,_]\d+(?=[kmg]?(hz|sps)))?(\.\d+)?([kmg]|[kmg]?(hz|sps))(?![a-z0-9])",
        "",
        Path(path).stem,
    )
    return plain(words) or "signal"


def stem_by_clock() -> str:
    """For signals that come from no file."""
    return time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())


def plain(text: str) -> str:
    """Letters and digits, with hyphens for all else, and short enough for a part of a file's name."""
    return re.sub(r"[\W_]+", "-", text).encode()[:64].decode(errors="ignore").strip("-")


def _with_frequency(stem: str, excerpt: Excerpt) -> str:
    if excerpt.center_frequency is not None:
        return f"{stem}_{excerpt.center_frequency / 1e6:.4f}MHz"
    return f"{stem}_{round(excerpt.relative_frequency / 1e3, 1) + 0:+.1f}kHz" if excerpt.has_rate else stem


def _figure(value: float) -> str:
    return f"{value:.6f}".rstrip("0").rstrip(".")


def _normalised(chunks: Callable[[], Iterable[np.ndarray]]) -> Iterator[np.ndarray]:
    """They are read twice, first for their peak."""
    peak = max((float(np.abs(chunk).max(initial=0)) for chunk in chunks()), default=0) or 1
    return (chunk / peak * _HEADROOM for chunk in chunks())
