"""Name the modulation of radio signals. The GNU Radio blocks are in `gnuradio.amrclassify`."""

from importlib import import_module
from typing import TYPE_CHECKING

from amrclassify.errors import AmrError, DeviceError, InputError, ModelError
from amrclassify.version import __version__

if TYPE_CHECKING:
    from amrclassify.api import classify, cumulants, load
    from amrclassify.extraction import extract
    from amrclassify.frontend.detector_settings import DetectorSettings
    from amrclassify.frontend.trace import DetectorTrace
    from amrclassify.output.sidecar import annotate_recording
    from amrclassify.pipeline import make_pipeline
    from amrclassify.recordings import Recording, open_recording
    from amrclassify.result import Report, Result
    from amrclassify.surveying import Emitter, Survey, survey

# Imported on first use, so that `amrclassify doctor` runs even without NumPy.
_HOMES = {
    **dict.fromkeys(["classify", "cumulants", "load"], "api"),
    "DetectorSettings": "frontend.detector_settings",
    "DetectorTrace": "frontend.trace",
    **dict.fromkeys(["Recording", "open_recording"], "recordings"),
    "annotate_recording": "output.sidecar",
    "make_pipeline": "pipeline",
    "extract": "extraction",
    **dict.fromkeys(["Emitter", "Survey", "survey"], "surveying"),
    **dict.fromkeys(["Report", "Result"], "result"),
}

__all__ = [
    "AmrError",
    "DetectorSettings",
    "DetectorTrace",
    "DeviceError",
    "Emitter",
    "InputError",
    "ModelError",
    "Recording",
    "Report",
    "Result",
    "Survey",
    "__version__",
    "annotate_recording",
    "classify",
    "cumulants",
    "extract",
    "load",
    "make_pipeline",
    "open_recording",
    "survey",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
