"""Results and tags that no model gave, for the blocks that consume them."""

from amrclassify import Result


def result(label="FM", start=0, end=1000, signal_id=0, **fields):
    usual = {
        "confidence": 0.9,
        "probabilities": {"FM": 0.05, "AM-DSB": 0.05, "FSK2": 0.0, label: 0.9},
        "sample_rate": 1e6,
        "relative_frequency": -1e5,
        "bandwidth": 2e4,
        "snr_db": 12.5,
        "energy": float(end - start),
        "final": True,
        "model": "made-up",
    }
    return Result(label=label, start_offset=start, end_offset=end, signal_id=signal_id, **usual | fields)


def tag(offset, key, value):
    import pmt

    from gnuradio import gr

    return gr.python_to_tag({"offset": offset, "key": pmt.intern(key), "value": pmt.to_pmt(value)})


def named(offset, signal):
    """What a classifier puts on the sample at which it names a signal."""
    return [tag(offset, "modulation", signal.label), tag(offset, "modulation_result", signal.to_dict())]
