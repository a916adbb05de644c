"""Samples as the display keeps them, and the axes of its images."""

import numpy as np

from gnuradio.amrclassify.display.samples import Recorder


def recorded(samples):
    recorder = Recorder(0, len(samples))
    recorder.write(0, samples)
    return recorder.snapshot()


def frequencies(image):
    return image.box.low + (np.arange(image.decibels.shape[1]) + 0.5) * image.box.width / image.decibels.shape[1]


def offsets(image):
    return image.box.end - (np.arange(len(image.decibels)) + 0.5) * image.box.duration / len(image.decibels)
