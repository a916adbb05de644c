"""Blocks that name the modulation of radio signals."""

from amrclassify import classify, load
from gnuradio.amrclassify.classifier import classifier
from gnuradio.amrclassify.cumulant_features import cumulant_features
from gnuradio.amrclassify.graph_features import graph_features

__all__ = ["classifier", "classify", "cumulant_features", "graph_features", "load"]
