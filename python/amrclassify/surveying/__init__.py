"""What is in a band, how busy it is, and what has changed: from recordings, folders or Result logs."""

from amrclassify.surveying.api import survey
from amrclassify.surveying.emitters import Emitter
from amrclassify.surveying.summary import Survey

__all__ = ["Emitter", "Survey", "survey"]
