"""The router as a bank of receivers, in real flowgraphs. Most signals are tones, named by tags that no model gave."""

from dataclasses import replace

import numpy as np
import pytest
import sigmf

from made_up import named, result, tag
from scenes import noise, placed, psk, tone

pytest.importorskip("gnuradio.gr")
import pmt

from gnuradio import amrclassify, blocks, gr, pdu

pytestmark = pytest.mark.usefixtures("time_limit")
RATE, LENGTH, OUTPUT_RATE = 96e3, 192_000, 24e3
PITCH = 300  # of each tone, above its signal's centre


def on_air(frequency, start, end, label="FM", level=1, **fields):
    fields = {"sample_rate": RATE, "bandwidth": 4e3, "energy": level**2 * (end - start)} | fields
    return result(label, start, end, int(frequency + start), relative_frequency=float(frequency), **fields)


def told(signal):
    """A classifier's tags: one soon after the start, and the final one."""
    early = replace(signal, end_offset=signal.start_offset + 2000, final=False, system=None, energy=signal.power * 2000)
    return [
        tag(min(each.end_offset + 3000, LENGTH - 1), "modulation_signal", each.to_dict()) for each in (early, signal)
    ]


class Bank:
    def __init__(self, routes, signals, tags=(), most_items=10**7, sink=None, pdus=True, **options):
        air = np.zeros(LENGTH, np.complex64)
        for signal in signals:
            span = slice(signal.start_offset, signal.end_offset)
            rising = np.sin(np.pi / 2 * np.minimum(np.arange(1, span.stop - span.start + 1) / 100, 1)) ** 2
            envelope = signal.power**0.5 * rising * rising[::-1]  # or its clicks would fill the band
            air[span] += envelope * tone(LENGTH, (signal.relative_frequency + PITCH) / RATE)[span]
        tags = [tag(0, "modulation_rate", RATE), *(each for signal in signals for each in told(signal)), *tags]
        self.router = amrclassify.router(routes, **{"output_rate": OUTPUT_RATE, "look_back": 40_000} | options)
        flowgraph, sinks, store = gr.top_block(), [blocks.vector_sink_c() for _ in routes], blocks.message_debug()
        flowgraph.connect(blocks.vector_source_c(air, tags=tags), self.router)
        for output, each in enumerate(sinks):
            flowgraph.connect((self.router, output), each)
        if pdus:
            flowgraph.msg_connect(self.router, "pdus", *((sink, "pdus") if sink else (store, "store")))
        flowgraph.run(most_items)
        self.outputs = [np.array(each.data(), np.complex64) for each in sinks]
        self.tags = [list(map(gr.tag_to_python, each.tags())) for each in sinks]
        self.pdus = [pmt.to_python(store.get_message(index)) for index in range(store.num_messages())]

    def tagged(self, output, key):
        return [(each.offset, each.value) for each in self.tags[output] if each.key == key]

    def served(self):
        """For each output, its signals' frequencies."""
        starts = (self.tagged(output, "modulation_start") for output in range(len(self.tags)))
        return [[value["relative_frequency"] for _, value in each] for each in starts]


def is_pure(samples, level=1, rate=OUTPUT_RATE):
    """Whether they are one unbroken tone, at the pitch."""
    still = samples * tone(len(samples), -PITCH / rate)
    return np.abs(still - still.mean()).max() < 0.02 * level and abs(still.mean()) == pytest.approx(level, rel=0.01)


CONTROL = on_air(0, 0, LENGTH, "FSK4", level=100)
CALLS = [on_air(12.5e3, 10_000, 80_000), on_air(-25e3, 30_000, 150_000, level=2), on_air(37.5e3, 90_000, 120_000)]


def test_each_call_has_a_receiver_from_its_first_sample_to_its_last_beside_a_stronger_signal():
    bank = Bank(["FM", "fm"], [CONTROL, *CALLS])
    assert bank.served() == [[12.5e3, 37.5e3], [-25e3]] and bank.router.missed_signals() == 0
    assert [len(output) for output in bank.outputs] == [LENGTH // 4] * 2
    for call, output, turn in zip(CALLS, (0, 1, 0), (0, 0, 1), strict=True):
        (first, _), (last, final) = (bank.tagged(output, f"modulation_{key}")[turn] for key in ("start", "end"))
        start, end, samples = call.start_offset // 4, call.end_offset // 4, bank.outputs[output]
        assert start - 750 <= first < start and end <= last <= end + 750 and final == call.to_dict()
        assert is_pure(samples[start + 40 : end - 40], call.power**0.5)
        assert not samples[first - 100 : first].any() and not samples[last + 1 : last + 100].any()


def test_the_outputs_do_not_depend_on_the_chunks():
    one, other = (Bank(["FM", "FM"], CALLS, most_items=most, fill=False) for most in (333, 10**7))
    assert [each.tobytes() for each in one.outputs] == [each.tobytes() for each in other.outputs]
    assert [offset for offset, _ in one.tagged(0, "modulation_end")][-1] == len(one.outputs[0]) - 1


def test_a_signal_that_finds_no_free_output_is_counted_and_still_has_its_pdus(capfd):
    brief = on_air(-25e3, 30_000, 85_000)
    bank = Bank(["FM"], [CALLS[0], brief, CALLS[2]])
    assert bank.served() == [[12.5e3, 37.5e3]] and bank.router.missed_signals() == 1
    assert sorted(metadata["relative_frequency"] for metadata, _ in bank.pdus) == [-25e3, 12.5e3, 37.5e3]
    assert "no free output" not in "".join(capfd.readouterr())
    assert Bank(["FM"], [CALLS[0], brief, CALLS[2]], pdus=False).router.missed_signals() == 1
    assert "no free output" in "".join(capfd.readouterr())


def test_a_long_signal_that_had_to_wait_gets_the_output_that_falls_free():
    bank = Bank(["FM"], CALLS[:2])
    assert bank.served() == [[12.5e3, -25e3]] and bank.router.missed_signals() == 1
    assert is_pure(bank.outputs[0][20_000:37_000], 2)


def test_one_signal_straight_after_another_loses_nothing_to_its_margin():
    bank = Bank(["FM"], [CALLS[0], on_air(-25e3, 80_000, 150_000)])
    assert bank.tagged(0, "modulation_start")[1][0] == 20_000 and bank.router.missed_signals() == 0


def test_routes_match_labels_families_systems_and_ranges():
    signals = [
        on_air(-30e3, 5000, 30_000, "FSK2", system="POCSAG", symbol_rate=1200.0, center_frequency=465.97e6),
        on_air(0, 50_000, 70_000, "unknown", family="FSK", bandwidth=9e3, center_frequency=466e6),
        on_air(30e3, 90_000, 120_000, "QPSK", symbol_rate=4800.0),
        on_air(15e3, 140_000, 170_000, "OOK"),
    ]
    expected = [
        ("pocsag", [-30e3]),
        ("FSK", [-30e3, 0]),
        (["FSK2", "PSK"], [-30e3, 30e3]),
        ({"match": "FSK", "bandwidth": (5e3, None)}, [0]),
        ({"symbol_rate": (2000, 5000)}, [30e3]),
        ({"frequency": (465.99e6, 466.01e6)}, [0]),
        ({"frequency": (None, -10e3)}, [-30e3]),
        ("*", [15e3]),
    ]
    assert Bank([route for route, _ in expected], signals).served() == [served for _, served in expected]


def test_a_system_that_is_confirmed_after_two_seconds_is_still_served_from_its_start():
    rate, flowgraph, sink = 200e3, gr.top_block(), blocks.vector_sink_c()
    signal = result("FSK2", 50_000, 450_000, sample_rate=rate, relative_frequency=1e4, final=False)
    reports = {70_000: signal, 450_000: replace(signal, system="POCSAG")}
    tags = [
        tag(0, "modulation_rate", rate),
        *(tag(at, "modulation_signal", each.to_dict()) for at, each in reports.items()),
    ]
    flowgraph.connect(blocks.vector_source_c(tone(460_000, 0.05), tags=tags), amrclassify.router(["POCSAG"]), sink)
    flowgraph.run()
    assert np.flatnonzero(sink.data())[0] == 50_000


def test_a_signal_that_proves_to_be_one_of_several_is_centred_afresh():
    call = on_air(30e3, 10_000, 180_000)
    merged = replace(call, end_offset=20_000, relative_frequency=0.0, bandwidth=70e3, final=False)
    reports = {16_000: merged, 120_000: replace(call, end_offset=99_000, final=False)}
    bank = Bank(["FM"], [call], [tag(at, "modulation_signal", each.to_dict()) for at, each in reports.items()])
    assert bank.served() == [[0, 30e3]] and is_pure(bank.outputs[0][20_000:44_900])
    assert bank.router.missed_signals() == 0


def test_without_an_output_rate_every_signal_is_served_at_the_inputs_rate():
    outputs = Bank(["FM", "FM"], [CALLS[0], on_air(-25e3, 80_000, 150_000), CALLS[2]], output_rate=0).outputs
    assert is_pure(outputs[0][10_100:79_900], rate=RATE) and is_pure(outputs[0][120_000:149_900], rate=RATE)
    assert list(np.flatnonzero(outputs[1])[[0, -1]]) == [90_000, 119_999]


def test_an_outputs_tags_give_its_own_tuning_and_the_radios_are_dropped():
    call = replace(CALLS[0], center_frequency=145.0125e6, rx_time=100 + 10_000 / RATE)
    bank = Bank(["FM"], [call], [tag(20_000, "rx_rate", RATE), tag(40_000, "mark", 1), tag(100_000, "mark", 2)])
    ((first, (whole, fraction)),) = bank.tagged(0, "rx_time")
    assert whole + fraction == pytest.approx(100 + first / OUTPUT_RATE, abs=1e-9)
    assert bank.tagged(0, "rx_rate") == [(first, OUTPUT_RATE)] and bank.tagged(0, "rx_freq") == [(first, 145.0125e6)]
    assert bank.tagged(0, "mark") == [(10_000, 1)] and not bank.tagged(0, "modulation_signal")


def test_a_change_of_the_radios_rate_keeps_the_output_rate():
    bank = Bank(["FM"], [CALLS[0]], [tag(100_000, "modulation_rate", 2 * RATE)])
    assert len(bank.outputs[0]) == 100_000 // 4 + 92_000 // 8 and is_pure(bank.outputs[0][2600:19_900])


def test_long_signals_come_in_numbered_fragments_that_join_up():
    call = on_air(12.5e3, 10_000, 180_000, rx_time=5.0)
    bank = Bank(["FM"], [CONTROL, call], output_rate=RATE)
    assert [(each["piece"], each["last_piece"]) for each, _ in bank.pdus] == [(0, False), (1, False), (2, True)]
    first = int(bank.pdus[0][0]["first_offset"])
    assert is_pure(np.concatenate([samples for _, samples in bank.pdus])[10_200 - first : 179_800 - first], rate=RATE)
    assert bank.pdus[1][0]["rx_time"] == pytest.approx(5 + (first + 2**16 - 10_000) / RATE)
    assert bank.pdus[-1][0]["modulation_result"] == call.to_dict()


def test_the_sink_writes_each_signal_whole_and_replaces_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("amrclassify.extraction.formats.time.strftime", lambda *_: "now")
    call = on_air(12.5e3, 10_000, 180_000, center_frequency=145.0125e6)
    for _ in range(2):
        Bank(["FM"], [call], sink=amrclassify.signal_sink(tmp_path), output_rate=RATE)
    names = sorted(path.name for path in tmp_path.glob("*-meta"))
    assert names == [f"{stem}_22500_FM_145.0125MHz.sigmf-meta" for stem in ("now-2", "now")]
    recording = sigmf.sigmffile.fromfile(str(tmp_path / names[0]))
    ((start, count),) = ((each["core:sample_start"], each["core:sample_count"]) for each in recording.get_annotations())
    assert count == 170_000 and is_pure(recording.read_samples()[start + 200 : start + count - 200], rate=RATE)


def test_gnu_radios_tags_to_pdu_cuts_an_output_at_its_tags():
    flowgraph, store = gr.top_block(), blocks.message_debug()
    tags = [*named(3000, result("FM", 2000, 3000)), tag(30_000, "modulation", "noise")]
    cutter = pdu.tags_to_pdu_c(*map(pmt.intern, ("modulation_start", "modulation_end")), 10**6, 5e4, [], False, 0, 0.0)
    flowgraph.connect(
        blocks.vector_source_c(tone(50_000, -0.1), tags=tags), amrclassify.router(["FM"], output_rate=5e4), cutter
    )
    flowgraph.msg_connect(cutter, "pdus", store, "store")
    flowgraph.run()
    assert store.num_messages() == 1 and 1500 <= pmt.length(pmt.cdr(store.get_message(0))) < 2000


def test_the_input_has_room_for_what_arrives_while_a_block_is_cut():
    flowgraph, router = gr.top_block(), amrclassify.router(["FM"], sample_rate=1e6, output_rate=48e3)
    source = blocks.vector_source_c(noise(1000))
    flowgraph.connect(source, router, blocks.null_sink(8))
    flowgraph.run()
    assert router._switch._inlet.max_output_buffer(0) >= 2**17


def test_an_output_rate_without_any_sample_rate_is_logged(capfd):
    flowgraph, sink = gr.top_block(), blocks.vector_sink_c()
    flowgraph.connect(blocks.vector_source_c(noise(1000)), amrclassify.router(["FM"], output_rate=48e3), sink)
    flowgraph.run()
    assert not sink.data() and "the sample rate is unknown" in "".join(capfd.readouterr())


@pytest.mark.parametrize("classifiers_rate", [0, 1e6])
def test_behind_a_classifier_two_routers_get_even_the_signals_that_it_names_after_the_last_sample(
    model, classifiers_rate
):
    air = 10 * psk(100_000, 2, frequency=-0.2) + placed(psk(9000, sps=16), 90_000, 100_000) + noise(100_000)
    flowgraph, classifier = gr.top_block(), amrclassify.classifier(model, classifiers_rate)
    flowgraph.connect(blocks.vector_source_c(air), classifier)
    sinks = {label: blocks.vector_sink_c() for label in ("BPSK", "QPSK")}
    for label, sink in sinks.items():
        flowgraph.connect(classifier, amrclassify.router([label], sample_rate=1e6, output_rate=250e3), sink)
    flowgraph.run()
    weak, strong = (np.abs(sinks[label].data()) ** 2 for label in ("QPSK", "BPSK"))
    assert len(weak) == 25_000 and not weak[:21_000].any()
    assert [weak[22_500:24_750].mean(), strong.mean()] == pytest.approx([1, 100], rel=0.05)


def test_without_a_router_the_classifier_adds_no_tags_for_one(model):
    flowgraph, sink = gr.top_block(), blocks.vector_sink_c()
    flowgraph.connect(blocks.vector_source_c(psk(40_000) + noise(40_000)), amrclassify.classifier(model, 1e6), sink)
    flowgraph.run()
    assert {str(each.key) for each in sink.tags()} == {"modulation", "modulation_result"}
