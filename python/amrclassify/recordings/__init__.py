"""Reading recordings. `opening` chooses the format, and each family of formats has a module.

`playback` sends a recording through a pipeline.
"""

from amrclassify.recordings.base import Recording
from amrclassify.recordings.opening import FORMATS, format_name, open_recording
from amrclassify.recordings.raw import RAW_FORMATS

__all__ = ["FORMATS", "RAW_FORMATS", "Recording", "format_name", "open_recording"]
