"""Whether a track is a signal to report, or the receiver's own noise."""

from collections.abc import Sequence

from amrclassify.frontend.detector_settings import Watch
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.pipeline.evidence import Evidence
from amrclassify.result import CARRIER, NOISE, UNKNOWN

_CERTAIN_SNR_DB = 9.0  # 10 dB, less the error of measuring it: in I/Q this is a signal, whatever the model says
_MOST_OF_THE_BAND = 0.5
_STEADY = 0.02  # seconds
# What is weak, like no label, or flat like an empty passband, must be all but surely not noise.
_DOUBTFUL_SNR_DB = 6.0
_DOUBTFUL_CONFIDENCE = 0.6
_DOUBTFUL_NOISE = 0.03
_DC_HERTZ, _DC_WIDTH = 3.0, 0.01  # the latter in cycles per sample
_LINE = 100  # time-bandwidth product
_SURE = 0.9


def is_reported(signal: Evidence, names: Sequence[str], watch: Watch, is_audio: bool, has_ended: bool) -> bool:
    """`names` are those of the model's outputs."""
    (_, _, frequency, bandwidth, snr_db), outputs = signal.mean, signal.outputs
    label, confidence, duration = names[int(outputs.argmax())], max(outputs.tolist()), signal.end - signal.start
    second = TimeScale.at(signal.tuning.sample_rate).second
    if snr_db < watch.settings.min_snr_db or duration < watch.settings.min_duration * second:
        return False
    if not watch.allows(frequency):  # the measured centre may differ from the detector's
        return False
    # A DC offset that wanders leaves a narrow line, which cannot be subtracted.
    is_line = bandwidth * min(duration, second) < _LINE and (label in (NOISE, UNKNOWN) or confidence < _SURE)
    is_burst = has_ended and duration <= _STEADY * second and not signal.is_passband
    doubt = bandwidth / 2 if snr_db < _CERTAIN_SNR_DB else min(bandwidth / 4, 1 if is_burst else _DC_WIDTH)
    if abs(frequency) < max(doubt, _DC_HERTZ / second) and (label == CARRIER or is_line):
        return False
    may_be_the_receiver = is_audio or (bandwidth > _MOST_OF_THE_BAND and not is_burst)
    if signal.schedule.has_prefix or (snr_db >= _CERTAIN_SNR_DB and not may_be_the_receiver):
        return True
    noise, novelty, ofdm = (outputs[names.index(name)] if name in names else 0.0 for name in (NOISE, UNKNOWN, "OFDM"))
    if may_be_the_receiver and label == "OFDM":  # which only a prefix tells from a passband's noise
        return bool(noise + novelty < _DOUBTFUL_NOISE and not signal.is_passband)
    is_unsure = confidence < _DOUBTFUL_CONFIDENCE or label == UNKNOWN
    if is_unsure and snr_db < _CERTAIN_SNR_DB and bandwidth > _MOST_OF_THE_BAND and not is_burst:
        return False  # a converter of a few bits makes noise that is not Gaussian
    noise += ofdm * may_be_the_receiver
    is_doubtful = signal.is_passband or snr_db < _DOUBTFUL_SNR_DB or is_unsure
    return bool(signal.mean.windows and label != NOISE and (noise < _DOUBTFUL_NOISE or not is_doubtful))
