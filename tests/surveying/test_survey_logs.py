"""Logs for weeks: compact, rotated and appended to, and how a survey reads them."""

import gzip
import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from test_survey import RATE, TUNED, burst, dwell, logged

from amrclassify import DetectorSettings, InputError, survey
from amrclassify.frontend.detector_settings import Watch
from amrclassify.output.logs import open_log
from amrclassify.pipeline.dwells import Dwell, DwellJoiner
from amrclassify.pipeline.intake import Tuning
from paths import FROZEN
from saved import rows
from scenes import noise, placed, psk

BURSTS = [burst(0.5 + index, pulse_widths=(1e-3, 2e-3), candidates=("AIS",)) for index in range(20)]
DWELLS = [dwell(index, index + 1) for index in range(20)]


def figures(files, **options):
    found = survey(files, **options).emitters
    return [(each.label, each.transmissions, round(each.airtime, 3), round(each.duty, 3)) for each in found]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_a_log_of_the_first_release(name):
    assert figures(FROZEN / "logs" / name) == [("FM", 1, 0.001, 1)]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: ("\ufeff" + text.replace("\n", "\r\n") + "\r\n\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(",True,", ",TRUE,").rstrip().encode(),
    ],
    ids=["as written", "Notepad", "PowerShell", "a spreadsheet"],
)
def test_a_log_as_people_save_it(tmp_path, name, saved):
    path = logged(tmp_path / name, BURSTS, DWELLS)
    path.write_bytes(saved(path.read_text()))
    found = survey(path)
    assert figures(path) == [("FSK2", 20, 2, 0.1)] and not found.notes
    assert found.emitters[0].measurements == {"candidates": ["AIS"], "pulse_widths": [1e-3, 2e-3]}


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_damaged_lines_are_counted_and_cost_no_others(tmp_path, name):
    path = logged(tmp_path / name, BURSTS, DWELLS)
    lines = path.read_bytes().splitlines()
    lines[5], lines[6], lines[7] = lines[5][:100], b"\0" * 300, lines[7].replace(b"1000000.0", b"0")
    path.write_bytes(b"\n".join(lines))
    assert figures(path)[0][1] == 17 and survey(path).notes == [f"{path}: passed over 3 damaged lines"]


def test_a_compact_log_has_final_results_and_still_knows_a_station_that_never_stops(tmp_path):
    log = open_log(path := tmp_path / "a.csv", final_only=True, probabilities=False)
    for second in range(1, 6):
        log.write(burst(0, second, 2e5, "FM", final=False, signal_id=0))
        log.write(burst(second - 0.5, final=False, signal_id=second, label="unknown"))
        log.write(burst(second - 0.5, signal_id=second))
        log.write_dwell(dwell(second - 1, second))
    assert [(row["final"], "probabilities" in row) for row in rows(path)] == [("True", False)] * 5
    assert figures(path) == [("FSK2", 5, 0.5, 0.1), ("FM", 1, 5, 1)]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_the_parts_of_a_rotated_log_give_the_whole_and_each_its_own_time(tmp_path, name):
    logged(tmp_path / name, [*BURSTS, burst(0, 20, 2e5, "FM")], DWELLS, rotate="3 kB", probabilities=False)
    parts = sorted(tmp_path.glob(f"a*{Path(name).suffix}"))
    assert len(parts) > 2 and max(part.stat().st_size for part in parts) < 3600
    assert figures(parts[::-1]) == figures(tmp_path) == [("FSK2", 20, 2, 0.1), ("FM", 1, 20, 1)]
    assert sum(band.seconds for part in parts for band in survey(part).watched) == pytest.approx(
        20, abs=0.7 * len(parts)
    )
    parts[0].with_name(parts[0].name + ".gz").write_bytes(gzip.compress(parts[0].read_bytes()))
    parts[0].unlink()
    assert figures(tmp_path)[0] == ("FSK2", 20, 2, 0.1)


def test_a_log_is_set_aside_on_a_new_day_even_after_a_restart(tmp_path):
    path = logged(tmp_path / "a.jsonl", BURSTS[:2], DWELLS[:2])
    for file in tmp_path.iterdir():
        os.utime(file, (1.7e9, 1.7e9))
    open_log(path, rotate="day").write(BURSTS[2])
    names = ["a.20231114T221320Z.jsonl", "a.20231114T221320Z.jsonl.watched", "a.jsonl"]
    assert sorted(file.name for file in tmp_path.iterdir()) == names and len(rows(path)) == 1


@pytest.mark.parametrize("options", [{"rotate": "week"}, {"rotate": 100}, {"rotate": "day", "format": "sigmf"}])
def test_bad_rotations_are_refused(tmp_path, options):
    with pytest.raises(InputError, match="rotate"):
        open_log(tmp_path / "a.jsonl", **options)


def test_the_dwells_of_a_log_that_was_moved_away_tell_of_no_silence(tmp_path):
    log = open_log(path := tmp_path / "a.jsonl")
    log.write_dwell(dwell(0, 100))
    path.unlink()
    log.write(burst(100.5))
    log.write_dwell(dwell(100, 101))
    assert figures(path) == [("FSK2", 1, 0.1, 0.1)]


def test_runs_that_were_appended_to_an_old_log_are_counted_apart(tmp_path):
    lines = []
    for hour in range(3):
        for index, each in enumerate(BURSTS):
            stamp = {"logged_at": f"2024-01-31T0{hour}:00:{index + 1:02}.000+00:00", "signal_id": index}
            lines += [each.to_dict() | stamp | {"final": False, "label": "OOK"}, each.to_dict() | stamp]
    (path := tmp_path / "old.log").write_text("".join(json.dumps(line) + "\n" for line in lines))
    (emitter,) = survey(path).emitters
    assert (emitter.label, emitter.transmissions, emitter.duty) == ("FSK2", 60, pytest.approx(0.1, abs=0.003))
    assert emitter.last_time - emitter.first_time == pytest.approx(7219.1)


def test_two_stations_that_log_at_once_keep_their_own_streams(tmp_path):
    first = open_log(tmp_path / "a.jsonl")
    first.write_dwell(DWELLS[0])
    second = open_log(tmp_path / "b.jsonl")
    second.write_dwell(replace(dwell(0, 3, 868e6), rx_time=1.7e9))
    second.write(burst(1, 0.3, label="FM", tuned=868e6, rx_time=1.7e9 + 1))
    first.write(BURSTS[0])
    assert figures(tmp_path) == [("FSK2", 1, 0.1, 0.1), ("FM", 1, 0.3, 0.1)] and not survey(tmp_path).notes


def test_a_log_with_semicolons_is_refused_as_a_log(tmp_path):
    (path := tmp_path / "a.csv").write_text((FROZEN / "logs" / "a.csv").read_text().replace(",", ";"))
    with pytest.raises(InputError, match="as it was written"):
        survey(path)


def test_a_signal_from_before_a_retune_has_no_place(tmp_path):
    stale = replace(burst(1, 0.05, 3e5), center_frequency=None)
    assert figures(logged(tmp_path / "a.jsonl", [stale, BURSTS[1]], [dwell(1.1, 2.1)])) == [("FSK2", 1, 0.1, 0.1)]


def test_dwells_are_few_and_cover_the_steps_that_were_classified():
    joiner, tuning, found = DwellJoiner(), Tuning(8.0, TUNED, stale_until=4), []
    watch = Watch(band=(-0.25, 0.7), ignored=((0, 0.125),))
    for step in [*range(100), *range(108, 8000)]:
        found += joiner.add(Dwell.of(step, step + 1, tuning, watch), is_last=step == 7999)
    assert sum(each.end_offset - each.start_offset for each in found) == 8000 - 12 and len(found) < 70
    assert {each.bands for each in found} == {((-2, 0), (1, 4))}


@pytest.fixture
def gr():
    return pytest.importorskip("gnuradio.gr")


def test_a_sinks_log_surveys_as_its_recording_does_each_time_that_it_is_played(gr, model, tmp_path):
    from gnuradio import amrclassify, blocks

    samples = sum(placed(psk(30_000), start, 400_000) for start in (20_000, 150_000, 300_000)) + noise(400_000)
    samples.astype(np.complex64).tofile(tmp_path / "a.cf32")
    options = {"band": (1e4, 4e4), "center_frequency": TUNED, "detector": DetectorSettings(ignore=[(-1e4, 1e4)])}
    flowgraph, source = gr.top_block(), blocks.vector_source_c(samples)
    flowgraph.connect(source, block := amrclassify.classifier(model, RATE / 10, **options))
    sinks = amrclassify.result_sink(tmp_path / "a.jsonl"), amrclassify.result_sink(tmp_path / "b.csv", final_only=True)
    for sink in sinks:
        flowgraph.msg_connect(block, "result", sink, "result")
    recorded = survey(tmp_path / "a.cf32", RATE / 10, model, **options)
    (expected,) = recorded.emitters
    assert expected.duty == pytest.approx(0.225, rel=0.03)
    for runs in (1, 2):
        flowgraph.run()
        source.rewind()
        for name in ("a.jsonl", "b.csv"):
            found = survey(tmp_path / name)
            assert [(each.transmissions, each.duty) for each in found.emitters] == [
                (3 * runs, pytest.approx(expected.duty, 1e-4))
            ]
            assert [(band.low - TUNED, band.high - TUNED) for band in found.watched] == [(-5e3, 3e4)]


def test_the_example_that_scans(gr, tmp_path, time_limit):
    from scan_and_survey import TUNINGS, scan

    scan(log := tmp_path / "scan.jsonl", rounds=2, dwell=0.6)
    found = survey(log)
    assert [(band.low + band.high) / 2 for band in found.watched] == list(TUNINGS)
    steady = next(each for each in found.emitters if each.label == "QPSK")
    assert (steady.transmissions, steady.frequency) == (2, pytest.approx(433.625e6, abs=2e3)) and steady.duty > 0.95
