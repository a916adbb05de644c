"""Where release 0.2.0 had `amrclassify.recordings`."""

from amrclassify.recordings import FORMATS, Recording, open_recording

__all__ = ["FORMATS", "Recording", "open_recording"]
