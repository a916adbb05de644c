"""Blocks that name the modulation of radio signals."""

from amrclassify import classify, load
from gnuradio.amrclassify.classifier import classifier

__all__ = ["classifier", "classify", "load"]
