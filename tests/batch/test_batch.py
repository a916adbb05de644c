"""Sharing out files and parts: stitching, lost workers, clusters, and resuming."""

import json
import os
import socket
from concurrent.futures import wait
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from air import band, fsk2, morse, qpsk
from amrclassify import AmrError, InputError, Result, classify, survey
from amrclassify.batch import executors, parts, running
from amrclassify.batch.executors import Cluster, Processes, WorkerLostError, Workers
from amrclassify.batch.files import files_among
from amrclassify.batch.options import InputOptions
from amrclassify.batch.parts import Part, PartResults, classify_part, parts_of
from amrclassify.batch.running import classify_files
from amrclassify.batch.source import Source
from amrclassify.batch.stitching import stitched
from amrclassify.cli import main
from amrclassify.recordings.playback import Validity
from made_up import result
from scenes import noise, psk

RATE = 48e3


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder := tmp_path / ".cache"))
    monkeypatch.setattr(parts, "_FEWEST_SAMPLES", 1)
    monkeypatch.setattr(parts, "_CHEAP_SAMPLES", 1)  # which leaves the short overlap of a wide band
    return folder


@pytest.fixture(scope="module")
def long_recording(tmp_path_factory):
    """With a retune and a date. Its signals lie across, end near and pause over the places where it is cut."""
    bursts = [(fsk2(0.2, 1200, 900, seed), 6e3, 22, 0.3 + 0.7 * seed) for seed in range(18)]
    others = [(qpsk(14, 2400), -12e3, 20), (qpsk(3.9, 1200, 2), 14e3, 20, 1), (morse(9), -3e3, 35, 2)]
    samples = band(RATE, 14, *bursts, *others).astype(np.complex64)
    samples.tofile(path := tmp_path_factory.mktemp("long") / "a.sigmf-data")
    captures = [
        {"core:sample_start": 0, "core:frequency": 145e6, "core:datetime": "2024-01-31T12:00:00Z"},
        {"core:sample_start": 9601, "core:frequency": 146e6},
    ]
    fields = {"core:datatype": "cf32_le", "core:sample_rate": RATE, "core:version": "1.0.0"}
    path.with_suffix(".sigmf-meta").write_text(json.dumps({"global": fields, "captures": captures}))
    return str(path.with_suffix(".sigmf-meta"))


@pytest.fixture(scope="module")
def whole(long_recording, model):
    return classify(InputOptions().open(long_recording), model=model)


def assert_same(found, expected):
    assert len(found.signals) == len(expected.signals) > 20
    for signal in expected.signals:
        (match,) = (
            each
            for each in found.signals
            if abs(each.center_frequency - signal.center_frequency) < 500 and abs(each.rx_time - signal.rx_time) < 0.1
        )
        assert (match.start_offset, match.end_offset) == pytest.approx(
            (signal.start_offset, signal.end_offset), abs=0.1 * RATE
        )
        assert match.energy == pytest.approx(signal.energy, rel=0.15)
    assert found.label == expected.label and len({each.signal_id for each in found.signals}) == len(found.signals)


def test_stitched_parts_hold_the_signals_of_one_pass(long_recording, whole, model):
    source = Source(long_recording, InputOptions(model=model))
    plan = parts_of(source, 4)
    assert len(plan) == 4
    assert_same(stitched([classify_part(source, each) for each in plan]), whole)


def test_a_channel_that_changes_hands_in_the_overlap_has_two_signals():
    earlier = PartResults(Part(0, 0, 500), 900, [result("FM", 0, 600)], [result("FSK2", 600, 900)], 1, Validity())
    later = PartResults(Part(400, 500, 2000), 2000, [result("FSK2", 400, 1500)], [], 1, Validity())
    found = [
        (each.label, each.start_offset, each.end_offset, each.energy) for each in stitched([earlier, later]).signals
    ]
    assert found == [("FM", 0, 600, 600), ("FSK2", 600, 1500, 900)]


# A script, because a function in this module would take each new process seconds to import.
DIES_ONCE = "import os; os.path.exists(mark) or (open(mark, 'x'), os._exit(1))"


def test_a_lost_process_costs_only_its_task(tmp_path, monkeypatch, time_limit):
    monkeypatch.setattr(executors, "_ATTEMPTS", 2)
    with Processes(2) as workers:
        once = workers.submit(exec, DIES_ONCE, {"mark": tmp_path / "mark"})
        always, other = workers.submit(os._exit, 1), workers.submit(abs, -3)
        assert (workers.result(once), workers.result(other)) == (None, 3) and (tmp_path / "mark").exists()
        with pytest.raises(WorkerLostError):
            workers.result(always)


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, processes=False, scheduler_kwargs={"dashboard": False}, **local
    ) as cluster:
        yield cluster


def test_a_cluster_shares_out_a_recording_and_reports_a_bad_file(cluster, long_recording, whole, capsys, time_limit):
    options = ["--scheduler", cluster.scheduler_address, "--device", "cpu", "--json"]
    assert main(["classify", long_recording, *options]) == 0
    report = json.loads(capsys.readouterr().out)
    assert_same(replace(whole, signals=[Result(**each) for each in report["signals"]]), whole)
    np.full(9999, np.nan, np.complex64).tofile(bad := Path(long_recording).with_name("nan.cf32"))
    psk(9999).tofile(good := bad.with_name("good.cf32"))
    assert main(["survey", str(bad), str(good), *options]) == 2
    out, error = capsys.readouterr()
    assert json.loads(out)["emitters"] and error.startswith(f"amrclassify: {bad}: most or all of the samples are NaN")


def test_a_scheduler_that_stops_ends_the_run(cluster, time_limit):
    cluster.scale(0)
    cluster.sync(cluster._correct_state)
    with Cluster(cluster.scheduler_address) as workers:
        future = workers.submit(abs, -3)
        cluster.close()
        wait([future])
        with pytest.raises(AmrError, match="has stopped"):
            workers.result(future)


def test_an_unreachable_scheduler_gets_one_line(long_recording, monkeypatch, capsys):
    pytest.importorskip("distributed")
    monkeypatch.setattr(executors, "_CONNECTING", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # and so it is nobody else's, and nothing listens on it
        assert main(["survey", long_recording, "--scheduler", f"tcp://127.0.0.1:{closed.getsockname()[1]}"]) == 2
    out, error = capsys.readouterr()
    assert out == "" and "cannot reach a Dask scheduler" in error and error.count("\n") == 1


@pytest.fixture
def files(tmp_path):
    for seed in range(3):
        (psk(9000, seed=seed) + noise(9000)).tofile(tmp_path / f"{seed}.cf32")
    return [str(tmp_path / f"{seed}.cf32") for seed in range(3)]


def test_an_interrupted_run_repeats_only_what_is_unfinished_or_has_changed(files, cache):
    def run(options, count=None):
        return list(islice(classify_files(files, options, Workers()), count))

    options = InputOptions(device="cpu")
    first, _ = run(options, 2)
    assert [each.is_resumed for each in run(replace(options, threshold=0.9), 1)] == [False]
    (psk(9500) + noise(9500)).tofile(files[1])
    resumed = run(options)
    assert [each.is_resumed for each in resumed] == [True, False, False] and resumed[0].report == first.report
    assert [each.is_resumed for each in run(options)] == [False] * 3
    assert len(list(cache.rglob("*.json"))) == 2  # of the other threshold, and of the file as it was


def test_a_bug_that_one_file_meets_stops_no_other(files, monkeypatch):
    def fails_once(recording, **options):
        monkeypatch.setattr(running, "classify", classify)
        raise IndexError("a bug")

    monkeypatch.setattr(running, "classify", fails_once)
    file_reports = list(classify_files(files, InputOptions(device="cpu"), Workers()))
    assert "a bug" in file_reports[0].error and all(each.report.signals for each in file_reports[1:])


def test_a_folder_gives_each_recording_once(files, tmp_path, model):
    assert main(["classify", files[0], "--annotate", "--json"]) == 0
    for name in ("notes.txt", "0.png", "._1.cf32"):
        (tmp_path / name).write_text("mine")
    (tmp_path / "empty").mkdir()
    (tmp_path / "more").mkdir()
    moved = Path(files[2]).rename(tmp_path / "more" / "2.cf32")
    assert files_among([str(tmp_path)]) == ([str(tmp_path / "0.sigmf-meta"), files[1], str(moved)], [])
    assert [(each.transmissions, round(each.duty, 1)) for each in survey(tmp_path, model=model).emitters] == [(3, 1)]
    with pytest.raises(InputError, match="holds no log"):
        survey(tmp_path / "empty", model=model)
