"""Emitters, from made Results whose truth is known."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amrclassify import InputError, survey
from amrclassify.cli import main
from amrclassify.output.logs import open_log
from amrclassify.pipeline.dwells import Dwell
from amrclassify.surveying.intervals import Intervals
from amrclassify.surveying.recordings import emitters_among
from made_up import result
from survey_plans import change_errors, changed, is_right, planned, results_of

RATE, TUNED = 1e6, 433e6


def burst(start, length=0.1, offset=-1e5, label="FSK2", tuned=TUNED, **fields):
    first = round(start * RATE)
    fields = {"relative_frequency": offset, "center_frequency": tuned and tuned + offset} | fields
    return result(label, first, first + round(length * RATE), **fields)


def dwell(start, end, tuned=TUNED, bands=((-RATE / 2, RATE / 2),)):
    return Dwell(round(start * RATE), round(end * RATE), RATE, bands, tuned)


def logged(path, results, dwells=(), **options):
    log = open_log(path, **{"existing": "overwrite"} | options)
    numbered = [replace(each, signal_id=index) for index, each in enumerate(results)]
    for entry in sorted([*numbered, *dwells], key=lambda entry: entry.end_offset):
        (log.write_dwell if isinstance(entry, Dwell) else log.write)(entry)
    return path


def hops(channels, period=0.05, length=0.03, count=60, start=0.1, **fields):
    order = np.cumsum(np.random.default_rng(len(channels)).integers(1, len(channels), count)) % len(channels)
    return [burst(start + period * index, length, channels[each], **fields) for index, each in enumerate(order)]


def counts(results):
    return sorted(emitter.transmissions for emitter in emitters_among(results))


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 9)), max_size=12), st.integers(0, 60))
def test_intervals_cover_what_a_set_of_integers_does(spans, point):
    union = Intervals([start for start, _ in spans], [start + length for start, length in spans])
    cells = {cell for start, length in spans for cell in range(start, start + length)}
    assert union.total == len(cells) and union.covered_before(point) == sum(cell < point for cell in cells)


@pytest.mark.parametrize(("seed", "count"), [(0, 8), (1, 20), (2, 40)])
def test_a_made_band_and_its_changes(tmp_path, seed, count):
    rng, found = np.random.default_rng(seed), None
    everyone = planned(rng, count + 2, RATE, 8)
    for senders in changed(rng, everyone, 8):
        log = logged(tmp_path / "a.jsonl", results_of(rng, senders, RATE, TUNED), [dwell(0, 8)])
        found = survey(log, baseline=found and json.loads(json.dumps(found.to_dict())))
        present = [each for each in found.emitters if each.change != "gone"]
        assert len(present) == count and all(is_right(sender, present) for sender in senders)
    assert change_errors(everyone, found.emitters) == (0, [])


def test_a_measurement_may_be_a_numpy_number():
    assert emitters_among([burst(0, deviation=np.float64(2400))])[0].measurements == {"deviation": 2400}


def test_an_emitters_figures(tmp_path):
    bursts = [burst(1 + 2 * index, 0.25, power_dbfs=-30.0 - index, tones=2) for index in (0, 1, 2, 4, 5)]
    dated = [replace(each, rx_time=1.7e9 + each.start_offset / RATE) for each in bursts]
    (emitter,) = survey(logged(tmp_path / "a.csv", dated, [replace(dwell(0, 20), rx_time=1.7e9)])).emitters
    assert (emitter.transmissions, emitter.airtime, emitter.watched, emitter.duty) == (5, 1.25, 20, 0.0625)
    assert (emitter.first_time, emitter.last_time, emitter.repeat_interval) == (1.7e9 + 1, 1.7e9 + 11.25, 2)
    assert (emitter.center_frequency, emitter.power_dbfs, emitter.measurements) == (432.9e6, -32, {"tones": 2})


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ({"label": "QPSK"}, [5, 5]),
        ({"bandwidth": 6e4}, [5, 5]),
        ({"symbol_rate": 12e3}, [5, 5]),
        ({"system": "POCSAG"}, [5, 5]),
        ({"offset": -0.8e5}, [5, 5]),
        ({"label": "unknown", "confidence": 0.3, "system": None}, [10]),
        ({"label": "FSK4", "confidence": 0.5, "system": None}, [10]),
        ({"system": None, "symbol_rate": None, "bandwidth": 2.4e4, "offset": -0.97e5}, [10]),
    ],
)
def test_what_tells_two_on_one_channel_apart(other, expected):
    usual = {"system": "AIS", "symbol_rate": 9600.0}
    signals = [burst(index**1.3, **usual | (other if index % 2 else {})) for index in range(10)]
    assert counts(signals) == expected


CHANNELS = np.arange(-4, 5) * 5e4


def test_a_hopper_that_returns_to_a_channel_at_once_keeps_its_hops():
    signals = hops(CHANNELS)
    joined = replace(signals[20], end_offset=signals[22].end_offset, energy=2 * signals[20].energy)
    (emitter,) = emitters_among([*signals[:20], joined, signals[21], *signals[23:]])
    assert (emitter.transmissions, emitter.hop_channels, emitter.hop_span) == (60, 9, 4e5)
    assert (emitter.airtime, emitter.repeat_interval) == pytest.approx((1.8, 0.05))


def test_other_kinds_of_hopper():
    rng = np.random.default_rng(0)
    in_order = [burst(0.05 * index, 0.05, CHANNELS[index % 9]) for index in range(60)]
    anywhere = [burst(0.05 * index, 0.03, rng.uniform(-4e5, 4e5)) for index in range(60)]
    half_heard = [each for each in hops(np.arange(-8, 9) * 5e4, count=120) if each.relative_frequency > -1e5]
    starts = np.cumsum(rng.uniform(0.035, 0.08, 60))
    without_a_clock = [
        burst(start, 0.03, each.relative_frequency) for start, each in zip(starts, hops(CHANNELS), strict=True)
    ]
    for signals in (in_order, anywhere, half_heard, without_a_clock):
        assert counts(signals) == [len(signals)]
    assert counts(hops(CHANNELS[:4]) + hops(CHANNELS[4:], start=0.113)) == [60, 60]


@pytest.mark.parametrize("seed", range(3))
def test_transmitters_that_are_alike_are_no_hopper(seed):
    rng = np.random.default_rng(seed)
    at_random = [np.cumsum(0.3 + rng.exponential(0.7, 10)) for _ in CHANNELS]
    regular = [rng.uniform(0, 1) + np.arange(10) * rng.choice([0.5, 1, 1.5]) for _ in CHANNELS]
    together = [np.arange(10.0)] * len(CHANNELS)
    in_a_row = [np.arange(10.0) * 3 + 0.1 * index for index in range(len(CHANNELS))]
    for schedule in (at_random, regular, together, in_a_row):
        signals = [burst(start, 0.05, at) for at, starts in zip(CHANNELS, schedule, strict=True) for start in starts]
        assert counts(signals) == [10] * 9


@pytest.mark.parametrize("is_stated", [True, False])
def test_a_scanners_visits_to_a_channel_are_one_emitter(tmp_path, is_stated):
    """Three steady stations that are alike, a tuning with nothing, and a sender that is heard on two tunings."""
    tunings = [433e6, 433.8e6, 436e6, 437e6][: 3 + is_stated]
    visits = [dwell(index / 2, (index + 1) / 2, tuned) for index, tuned in enumerate(tunings * 12)]
    signals = []
    for index, visit in enumerate(visits):
        tuned = visit.center_frequency
        signals += [burst(index / 2, 0.5, 1e5, "QPSK", tuned)] * (tuned < 437e6)
        signals += [burst(index / 2 + 0.2, 0.05, 433.4e6 - tuned, "OOK", tuned)] * (tuned < 434e6)
    found = survey(logged(tmp_path / "a.jsonl", signals, visits * is_stated))
    figures = [(each.frequency, each.transmissions, each.watched, each.duty) for each in found.emitters]
    expected = [(433.1e6, 12, 6, 1), (433.4e6, 24, 12, 0.1), (433.9e6, 12, 6, 1), (436.1e6, 12, 6, 1)]
    np.testing.assert_allclose(figures, expected, rtol=1e-6)
    assert [each.repeat_interval for each in found.emitters] == [None, pytest.approx(0.5), None, None]
    assert bool(found.notes) != is_stated


def test_what_was_not_watched_or_not_long_enough_is_not_gone(tmp_path):
    steady = [burst(0, 100, offset, "FM") for offset in (-3e5, 3e5)]
    before = survey(logged(tmp_path / "a.jsonl", [*steady, burst(10), burst(70)], [dwell(0, 100)]))

    def gone(*dwells):
        found = survey(logged(tmp_path / "b.jsonl", [], dwells), baseline=before).emitters
        assert all((each.change, each.transmissions) == ("gone", 0) for each in found)
        return [each.relative_frequency for each in found]

    assert gone(dwell(0, 100)) == [-3e5, -1e5, 3e5]
    assert gone(dwell(0, 2)) == [-3e5, 3e5]
    assert gone(dwell(0, 100, bands=((0, 5e5),))) == [3e5]
    assert gone(dwell(0, 100, 868e6), dwell(100, 200, None)) == []


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        ({"label": "FSK4"}, "label was FSK2"),
        ({"symbol_rate": 4800.0}, "symbol rate was 9.6 kBd"),
        ({"power_dbfs": -10.0}, "level was -30 dBFS"),
        ({"length": 0.8}, "duty was 10%"),
        ({"power_dbfs": -35.0, "length": 0.15, "label": "unknown", "offset": -1.02e5}, None),
    ],
)
def test_what_counts_as_changed(tmp_path, other, reason):
    found, usual = None, {"symbol_rate": 9600.0, "power_dbfs": -30.0}
    for fields in (usual, usual | other):
        log = logged(tmp_path / "a.jsonl", [burst(index, **fields) for index in range(20)], [dwell(0, 20)])
        found = survey(log, baseline=found)
    assert [(each.change, each.reason) for each in found.emitters] == [(reason and "changed", reason)]


@pytest.fixture
def log(tmp_path):
    signals = [burst(index, system="AIS", family="FSK") for index in (0.5, 1.5, 2.5)]
    signals += [burst(0, 4, 2e5, "unknown", family="PSK"), burst(1, 1, 3e5, "=1+1\x1b", deviation=2400.0)]
    return str(logged(tmp_path / "a.jsonl", signals, [dwell(0, 4)]))


def test_the_table_json_and_csv(log, capsys):
    assert main(["survey", log]) == 0
    _, first, second, third, total = capsys.readouterr().out.splitlines()
    assert first.startswith("FSK2 (AIS)") and "432.9000 MHz" in first and "7.5%" in first and "1 s" in first
    assert second.startswith("unknown (PSK)") and "deviation 2.4 kHz" in third and "\x1b" not in third
    assert total == "3 emitters, 5 transmissions"
    assert main(["survey", log, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == survey(log).to_dict()
    assert main(["survey", log, "--csv"]) == 0
    rows = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert [(row["label"], row["transmissions"]) for row in rows] == [
        ("FSK2", "3"),
        ("unknown", "1"),
        ("'=1+1\x1b", "1"),
    ]


def test_a_baseline_of_some_kinds_calls_no_other_new(log, tmp_path, capsys):
    assert main(["survey", log, "--json", "--only", "ais,psk"]) == 0
    (baseline := tmp_path / "old.json").write_text(capsys.readouterr().out, "utf-16")  # as PowerShell's > does
    assert [each["label"] for each in json.loads(baseline.read_bytes())["emitters"]] == ["FSK2", "unknown"]
    assert [each.change for each in survey(log, baseline=baseline).emitters] == [None] * 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--baseline", "absent.json"], "cannot be read"),
        (["--baseline", __file__], "not a survey"),
        (["--only", "QPKS"], "'QPKS' is no label"),
        (["--plot", "a.cu8"], "takes a picture"),
        (["-"], "not a pipe"),
        (["--jobs", "2", "--scheduler", ""], "either"),
    ],
)
def test_bad_options_get_one_line(log, capsys, options, cause):
    assert main(["survey", log, *options]) == 2
    out, error = capsys.readouterr()
    assert out == "" and cause in error and error.count("\n") == 1


def test_a_bad_file_stops_nothing_unless_it_is_the_only_one(log, tmp_path):
    found = survey([tmp_path / "absent.cu8", log, log + ".watched", log])
    assert [each.transmissions for each in found.emitters] == [3, 1, 1] and len(found.errors) == 1
    with pytest.raises(InputError, match="does not exist"):
        survey(tmp_path / "absent.cu8")
    with pytest.raises(InputError, match="paths"):
        survey(np.zeros(1000, np.complex64))


def test_the_plot_has_each_cells_occupancy(log, tmp_path):
    pytest.importorskip("matplotlib")
    found = survey([log, logged(tmp_path / "b.jsonl", [], [dwell(0, 4, 868e6)])])
    ((_, frequencies, _, busy, watched),) = found.occupancy
    rows = (frequencies.covered_before([432.9e6, 433e6, 433.2e6]) / frequencies.total * len(busy)).astype(int)
    assert frequencies.total == 2e6 and busy[rows].sum(1) / watched[rows].sum(1) == pytest.approx(
        [0.075, 0, 1], abs=0.01
    )
    found.plot(picture := tmp_path / "a.svg")
    assert "FSK2 (AIS)" in picture.read_text()
