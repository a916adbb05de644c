"""Where release 0.2.0 had `amrclassify.annotate_recording`."""

from amrclassify.output.sidecar import annotate_recording

__all__ = ["annotate_recording"]
