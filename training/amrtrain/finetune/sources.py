"""The labelled stretches of a user's recordings: one folder per label, or SigMF annotations."""

import mimetypes
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from amrclassify.errors import InputError
from amrclassify.frontend.detector_settings import WHOLE_BAND, edges_of
from amrclassify.recordings import Recording, open_recording
from amrclassify.recordings.metadata import Annotation
from amrclassify.result import UNKNOWN

Notify = Callable[[str], None]
_MOST_ANNOTATIONS = 60  # of one label in one file, for fine-tuning
_LAYOUT = "give a folder that holds one folder of recordings per label, or SigMF files with labelled annotations"


@dataclass(frozen=True)
class Reading:
    """What the user says about the recordings, as to `amrclassify classify`."""

    format: str | None = None
    channel: int | None = None
    rate: float | None = None
    band: tuple[float, float] | None = None  # offset and width, in the rate's units


@dataclass(frozen=True)
class Source:
    path: Path
    recording: Recording
    label: str
    start: int
    end: int
    watched: tuple[float, float] = WHOLE_BAND  # cycles per sample

    def read(self, start: int, end: int) -> np.ndarray:
        return self.recording.read(start, end - start).astype(np.complex64)


def find_sources(data: Sequence[Path], reading: Reading, notify: Notify) -> list[Source]:
    sources = []
    for path, folder in _files(data):
        try:
            sources += _sources_in(path, folder, reading, notify)
        except InputError as error:
            notify(f"skipped: {error}" if str(path) in str(error) else f"skipped {path}: {error}")
    if not sources:
        raise InputError(f"there are no labelled recordings in {', '.join(map(str, data))}: {_LAYOUT}")
    return sources


def thinned(sources: Iterable[Source]) -> list[Source]:
    """An evenly spread few of each label in each file. More of one recording would cost time, and teach little."""
    groups = defaultdict(list)
    for source in sources:
        groups[source.path, source.label].append(source)
    return [source for group in groups.values() for source in group[:: -(-len(group) // _MOST_ANNOTATIONS)]]


def check_labels(labels: Iterable[str], kept: Sequence[str]) -> None:
    """`kept` are the base model's. Labels are chosen in any letter case, so no two may differ in that alone."""
    spellings = {label.casefold(): label for label in kept}
    for label in labels:
        if (other := spellings.setdefault(label.casefold(), label)) != label:
            whose = "the base model's " if other in kept else ""
            raise InputError(
                f"the labels {label!r} and {whose}{other!r} differ only in case: rename one, or match them"
            )


def _files(data: Sequence[Path]) -> Iterator[tuple[Path, Path | None]]:
    """Each file, with the folder that labels it."""
    for given in data:
        if not given.exists():
            raise InputError(f"{given} does not exist: {_LAYOUT}")
        if not (entries := _visible(given.iterdir()) if given.is_dir() else [given]):
            raise InputError(f"the folder {given} is empty: {_LAYOUT}")
        for entry in entries:
            if not entry.is_dir():
                if entry == given or _may_hold_samples(entry):
                    yield entry, None
            elif inside := list(filter(_may_hold_samples, _files_under(entry))):
                yield from ((path, entry) for path in inside)
            else:
                raise InputError(f"the folder {entry} is empty of recordings: put some in it, or remove it")


def _visible(paths: Iterable[Path]) -> list[Path]:
    return sorted(path for path in paths if not path.name.startswith((".", "__MACOSX")))


def _files_under(folder: Path) -> list[Path]:
    found = [path for path in sorted(folder.rglob("*")) if not path.is_dir()]
    return [path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts)]


def _may_hold_samples(path: Path) -> bool:
    """Notes and screenshots do not, and a SigMF pair is opened by its metadata."""
    if path.suffix == ".sigmf-data":
        return not path.with_suffix(".sigmf-meta").exists()
    kind = mimetypes.guess_type(path.name)[0] or ""
    return path.suffix not in (".safetensors", ".hdr", ".partial") and not kind.endswith(
        ("/plain", "/markdown", "/json", "/png", "/jpeg")
    )


def _sources_in(path: Path, folder: Path | None, reading: Reading, notify: Notify) -> list[Source]:
    recording = open_recording(path, reading.format, reading.channel).tuned(reading.rate, None)
    annotated = defaultdict(list)
    for annotation in recording.annotations:
        annotated[_tidy(annotation.label)].append(annotation)
    if folder:
        label = _tidy(folder.name)
        if annotated and label not in annotated:
            notify(f"{path} is taken as {label!r}, its folder: to use its annotations, give that folder as DATA")
        annotated = defaultdict(list, {label: annotated[label] or [Annotation(0, recording.length, None, None, label)]})
    elif not annotated:
        raise InputError(f"{path} has no label: move it into a folder named as its label, or annotate it in SigMF")

    sources = []
    for label, annotations in annotated.items():
        if label.casefold() in (UNKNOWN, ""):
            notify(f"skipped {label!r} in {path}: it is no signal's name, so choose another label")
            continue
        for each in annotations:
            watched = _watched(each, recording.sample_rate, reading.band)
            sources.append(Source(path, recording, label, each.start, each.start + each.length, watched))
    return sources


def _tidy(label: str) -> str:
    """As it would be typed: macOS stores a folder's accents apart from their letters."""
    if any(unicodedata.category(character) == "Cs" for character in label):
        raise InputError(f"the label {label!a} is not Unicode text: rename it")
    return " ".join(unicodedata.normalize("NFC", label).split())


def _watched(annotation: Annotation, rate: float | None, band: tuple[float, float] | None) -> tuple[float, float]:
    if rate and annotation.lower_edge is not None and annotation.upper_edge is not None:
        band = (annotation.lower_edge + annotation.upper_edge) / 2, annotation.upper_edge - annotation.lower_edge
    rate = rate or 1
    if band is not None and not (abs(band[0] / rate) <= 0.5 and band[1] / rate >= 0):
        raise InputError(f"a band at {band[0]:g} is outside +/-{rate / 2:g}: check it, and give --rate")
    return edges_of(band, rate)
