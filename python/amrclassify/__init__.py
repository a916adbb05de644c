"""Name the modulation of radio signals. The GNU Radio blocks are in `gnuradio.amrclassify`."""

from amrclassify.api import classify, cumulants, load
from amrclassify.errors import AmrError, DeviceError, InputError, ModelError
from amrclassify.io.recording import open_recording
from amrclassify.pipeline import make_pipeline
from amrclassify.result import Report, Result

__all__ = [
    "AmrError",
    "DeviceError",
    "InputError",
    "ModelError",
    "Report",
    "Result",
    "classify",
    "cumulants",
    "load",
    "make_pipeline",
    "open_recording",
]
