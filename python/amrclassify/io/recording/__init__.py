"""Reading recordings. `opening` chooses the format, and each family of formats has a module."""

from amrclassify.io.recording.base import Recording
from amrclassify.io.recording.opening import FORMATS, format_name, open_recording
from amrclassify.io.recording.raw import RAW_FORMATS

__all__ = ["FORMATS", "RAW_FORMATS", "Recording", "format_name", "open_recording"]
