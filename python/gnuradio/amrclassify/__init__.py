"""Blocks that name the modulation of radio signals."""

from amrclassify import DetectorSettings, classify, load
from gnuradio.amrclassify.classifier import classifier
from gnuradio.amrclassify.cumulant_features import cumulant_features
from gnuradio.amrclassify.graph_features import graph_features
from gnuradio.amrclassify.pdu_classifier import pdu_classifier
from gnuradio.amrclassify.qt_display import qt_display
from gnuradio.amrclassify.result_sink import result_sink
from gnuradio.amrclassify.router import router
from gnuradio.amrclassify.signal_sink import signal_sink

__all__ = [
    "DetectorSettings",
    "classifier",
    "classify",
    "cumulant_features",
    "graph_features",
    "load",
    "pdu_classifier",
    "qt_display",
    "result_sink",
    "router",
    "signal_sink",
]
