"""The router in real flowgraphs."""

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

import amrclassify as core
from made_up import named, result, tag
from scenes import noise, tone

pytest.importorskip("gnuradio.gr")
from gnuradio import amrclassify, analog, blocks, filter, gr

pytestmark = pytest.mark.usefixtures("time_limit")
RAMP = np.arange(1, 30_001).astype(np.complex64)


def routed(tags, samples=RAMP, most_items=10**7, routes=("AM-DSB", "FM"), look_back=5000, center=False, fill=False):
    flowgraph, router = gr.top_block(), amrclassify.router(routes, look_back, center, fill)
    sinks = [blocks.vector_sink_c() for _ in routes]
    flowgraph.connect(blocks.vector_source_c(samples, tags=tags), router)
    for output, sink in enumerate(sinks):
        flowgraph.connect((router, output), sink)
    flowgraph.run(most_items)
    return [np.array(sink.data(), np.complex64) for sink in sinks], [sink.tags() for sink in sinks]


def extents(tags, **options):
    """The first sample and the end of what each output got from the ramp, which has to be in one piece."""
    outputs, _ = routed(tags, **options)
    assert all((np.diff(output) == 1).all() for output in outputs)
    return [(output[0].real - 1, output[-1].real) if len(output) else None for output in outputs]


@given(st.integers(0, 9000), st.integers(0, 9000), st.integers(0, 9000), st.sampled_from([97, 4096, 10**7]))
def test_each_signal_arrives_from_as_far_back_as_is_held(start, delay, look_back, most_items):
    tags = named(start + delay, result("AM-DSB", start, start + 1))
    tags += named(20_000 + delay, result("FM", 20_000, 20_001, signal_id=1))
    lost = max(delay - look_back, 0)
    expected = [(start + lost, 20_000 + lost), (20_000 + lost, 30_000)]
    assert extents(tags, look_back=look_back, most_items=most_items) == expected


def test_a_look_back_longer_than_the_stream_is_flushed():
    assert extents(named(29_999, result("FM", 10, 20)), look_back=2**18) == [None, (10, 30_000)]


def test_noise_ends_a_route_and_a_star_takes_other_signals():
    tags = [*named(2000, result("FM", 1000, 2000)), tag(9000, "modulation", "noise"), tag(25_000, "modulation", "OOK")]
    assert extents(tags, routes=[["am-dsb", "fm"], "*"]) == [(1000, 9000), (25_000, 30_000)]


def test_the_classifiers_word_that_a_signal_has_ended_cuts_its_route_there():
    silence = result("noise", 6000, 9001, signal_id=-1, energy=0.0, relative_frequency=None, bandwidth=None)
    assert extents(named(2000, result("FM", 1000, 2000)) + named(9000, silence)) == [None, (1000, 6000)]


def test_a_corrected_label_takes_what_is_still_held():
    tags = named(2000, result("AM-DSB", 1000, 2000)) + named(8000, result("FM", 1000, 8000))
    assert extents(tags) == [(1000, 3000), (3000, 30_000)]


def test_a_weak_signal_that_was_there_all_along_leaves_the_strong_one_its_end():
    tags = named(2000, result("AM-DSB", 1000, 2000)) + named(9000, result("FM", 0, 9000, signal_id=1, energy=1.0))
    assert extents(tags) == [(1000, 9000), (9000, 30_000)]


def test_idle_outputs_keep_in_step_and_tags_follow_their_samples():
    tags = [*named(4000, result("FM", 1000, 4000)), tag(500, "unrouted", 1), tag(7000, "mark", 1)]
    (idle, busy), (none, moved) = routed(tags, fill=True)
    assert len(idle) == len(RAMP) and not idle.any() and not none
    np.testing.assert_array_equal(busy, np.where(RAMP.real > 1000, RAMP, 0))
    assert [(t.offset, str(t.key)) for t in moved] == [
        (1000, "modulation"),
        (1000, "modulation_result"),
        (7000, "mark"),
    ]
    assert [t.offset for t in routed(tags)[1][1]] == [0, 0, 6000]


def test_centring_keeps_its_phase_across_chunks():
    (_, centred), _ = routed(named(0, result("FM")), tone(30_000, -0.1), most_items=777, center=True)
    np.testing.assert_allclose(centred, np.ones(30_000), atol=1e-4)


def test_a_misspelt_label_is_logged(capfd):
    routed(named(0, result("FM")), routes=["FM", "AM", "POCSAG", "FSK3", "QPSK"])
    assert "['fsk3', 'qpsk']" in "".join(capfd.readouterr())


@pytest.mark.parametrize(
    "arguments",
    [
        *({"routes": routes} for routes in ([], "FM", [3], [[]], [{}], [{"label": "FM"}], [{"match": []}])),
        *({"routes": [{"frequency": ends}]} for ends in (5, (2, 1), (1, 2, 3), ("a", None), (np.nan, 1))),
        *({"output_rate": rate, "sample_rate": 1e6} for rate in (-1, np.nan, "fast", 1, 1e9)),
        {"look_back": -1},
        {"sample_rate": -1},
    ],
)
def test_bad_settings_are_refused(arguments):
    with pytest.raises(core.InputError):
        amrclassify.router(**arguments)


def test_am_fm_and_fsk_each_reach_their_demodulator(model):
    rate, turn, rng = 240e3, 300_000, np.random.default_rng(0)
    voice_band = scipy.signal.butter(4, (300, 2700), "bandpass", fs=rate, output="sos")
    speech, song = (audio / audio.std() for audio in scipy.signal.sosfilt(voice_band, rng.standard_normal((2, turn))))
    bits = rng.choice([-1.0, 1.0], turn // 40)
    am = (1 + 0.3 * speech) * tone(turn, -0.25)
    fm = np.exp(2j * np.pi * np.cumsum(song) * 2e3 / rate) * tone(turn, 0.1)
    fsk = np.exp(2j * np.pi * np.cumsum(bits.repeat(40)) * 3e3 / rate) * tone(turn, 0.3)
    air = np.concatenate([np.zeros(50_000), am, fm, fsk]) + noise(3 * turn + 50_000)

    flowgraph, router, sinks = gr.top_block(), amrclassify.router(), [blocks.vector_sink_f() for _ in range(3)]
    flowgraph.connect(blocks.vector_source_c(air), amrclassify.classifier(model, rate, live=False), router)
    taps = scipy.signal.firwin(161, 9e3, fs=rate)  # passes nothing that is not centred
    demodulators = [blocks.complex_to_mag(), analog.quadrature_demod_cf(1), analog.quadrature_demod_cf(1)]
    for output, (demodulator, sink) in enumerate(zip(demodulators, sinks, strict=True)):
        flowgraph.connect((router, output), filter.fir_filter_ccf(1, taps), demodulator, sink)
    flowgraph.run()

    heard = np.array([sink.data() for sink in sinks])
    assert heard.shape == (3, len(air))
    turns = heard[:, 50_000:].reshape(3, 3, turn)[:, :, 1080:-920]  # the filter's delay, and the edges' tolerance
    assert np.corrcoef(turns[0, 0], speech[1000:-1000])[0, 1] > 0.98
    assert np.corrcoef(turns[1, 1], song[1000:-1000])[0, 1] > 0.98
    np.testing.assert_array_equal(np.sign(turns[2, 2, 20::40]), bits[25:-25])
    assert not turns[~np.eye(3, dtype=bool)].any()
