import csv
import io
import json
import os
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import torch

from amrclassify import classify, open_recording
from amrclassify.cli import main, progress
from amrclassify.models.catalogue import shipped_models
from amrclassify.pipeline import Pipeline
from scenes import fsk, noise, placed, psk

SAMPLES = psk(40_000, frequency=0.25) + 0.5 * fsk(40_000, 30, frequency=-0.25) + noise(40_000)
COMMAND = [sys.executable, "-m", "amrclassify", "classify"]


@pytest.fixture
def recording(tmp_path):
    path = tmp_path / "[bold] capture.cf32"
    SAMPLES.tofile(path)
    return str(path)


def test_json_is_the_python_report(recording, capsys, model):
    assert main(["classify", recording, "--json", "--rate", "2e6", "--device", "cpu"]) == 0
    assert json.loads(capsys.readouterr().out) == {"file": recording, **classify(SAMPLES, 2e6, model).to_dict()}


def test_the_table_has_the_name_as_typed_and_a_row_per_signal(recording, capsys):
    assert main(["classify", recording, "--rate", "2e6"]) == 0
    _, first, second = capsys.readouterr().out.splitlines()
    assert first.startswith(recording) and "QPSK" in first and "0.000-0.020 s" in first and "kHz" in first
    assert second.split()[0] == "FSK2"


def test_a_narrow_terminal_gets_the_name_on_a_line_of_its_own(recording, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    assert main(["classify", recording, "--rate", "2M", "--frequency", "433.92M"]) == 0
    header, name, first, *rest = capsys.readouterr().out.splitlines()
    assert name == recording and first.index("434.4") == header.index("frequency")
    assert max(map(len, [first, *rest])) <= 80 and "SNR" in rest[0] and "dBFS" in first


def test_the_table_has_emitters_unless_all_signals_are_asked_for(tmp_path, capsys):
    remote = sum(placed(fsk(8000, 30, frequency=-0.25, seed=n), 2000 + 30_000 * n, 300_000) for n in range(10))
    (remote + placed(psk(9000), 50_000, 300_000) / 2 + noise(300_000)).tofile(path := tmp_path / "a.cf32")
    assert main(["classify", str(path), "--rate", "100k"]) == 0
    header, first, second = capsys.readouterr().out.splitlines()
    assert first[header.index("count") :].startswith("10 ") and "QPSK" in second and "-6 dBFS" in second
    assert float(first[header.index("duration") :].split(" ms")[0]) == pytest.approx(80, abs=12)  # blurred ends
    assert main(["classify", str(path), "--rate", "100k", "--all"]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 1 + 11


def test_csv_and_the_filter(recording, capsys):
    assert main(["classify", recording, "--csv", "--only", "fsk"]) == 0
    (row,) = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert (row["file"], row["label"], row["family"]) == (recording, "FSK2", "FSK")
    for only, label, count in (("FSK2,POCSAG", "FSK2", 1), ("ofdm", "none", 0)):
        assert main(["classify", recording, "--json", "--only", only]) == 0
        report = json.loads(capsys.readouterr().out)
        assert (report["label"], len(report["signals"])) == (label, count)


def test_a_band_below_the_centre(recording, capsys):
    assert main(["classify", recording, "--json", "--rate", "2e6", "--band", "-500e3", "300k"]) == 0
    assert json.loads(capsys.readouterr().out)["label"] == "FSK2"


def test_one_bad_file_does_not_stop_the_rest(recording):
    command = [*COMMAND, "absent.cu8", recording, "--json"]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert finished.returncode == 2
    assert finished.stderr == "amrclassify: absent.cu8 does not exist: give the path of a recording\n"
    assert json.loads(finished.stdout)["label"] == "QPSK"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", "nonesuch"], "unknown model"),
        (["--rate", "-5"], "sample rate"),
        (["--frequency", "1G"], "give the rate too"),
        (["--labels", "QPSK,PSK5", "--jobs", "2"], "no label 'PSK5'"),
        (["--threshold", "90"], "from 0 to 1"),
        (["--plot", "other.cu8"], "folder or a picture"),
        (["--band", "5000", "100"], "give the sample rate"),
        pytest.param(["--device", "cuda"], "no GPU", marks=pytest.mark.skipif(torch.cuda.is_available(), reason="GPU")),
    ],
)
def test_bad_options_get_one_line(recording, capsys, options, cause):
    assert main(["classify", recording, *options]) == 2
    out, error = capsys.readouterr()
    assert out == "" and cause in error and error.count("\n") == 1


@pytest.mark.parametrize("option", ["--format=m4a", "--rate=2,4M", "--rate=nan", "--jobs=0"])
def test_a_usage_error_gets_one_line(capsys, option):
    with pytest.raises(SystemExit, match="2"):
        main(["classify", "a", option])
    assert capsys.readouterr().err.count("\n") == 1


def test_candidates_threshold_and_frequency_are_pythons(recording, capsys, model):
    options = ["--rate", "2M", "--frequency", "433.92M", "--labels", "qpsk, OOK", "--threshold", "0.6"]
    assert main(["classify", recording, "--json", "--device", "cpu", *options]) == 0
    report = classify(SAMPLES, 2e6, model, labels=["QPSK", "OOK"], threshold=0.6, center_frequency=433.92e6)
    assert json.loads(capsys.readouterr().out) == {"file": recording, **report.to_dict()}
    found = {signal.label: signal.center_frequency for signal in report.signals}
    assert found == pytest.approx({"QPSK": 434.42e6, "unknown": 433.42e6}, abs=20e3)


def test_a_names_rate_and_frequency_reach_the_table_and_the_annotations(tmp_path, capsys):
    SAMPLES.tofile(path := tmp_path / "g001_433.92M_2000k\x1b.cf32")
    assert main(["classify", str(path), "--annotate"]) == 0
    table = capsys.readouterr().out
    assert "434.4" in table and "\x1b" not in table
    edges = {found.label: found.lower_edge for found in open_recording(path.with_suffix(".sigmf-meta")).annotations}
    assert edges["QPSK"] == pytest.approx(500e3 - 125e3, abs=40e3)


def test_figures_from_a_name_are_shown_as_such(tmp_path, capsys):
    SAMPLES.tofile(path := tmp_path / "g001_433.92M_250k.cf32")
    assert main(["classify", str(path)]) == 0
    assert f"took 250 kS/s and 433.92 MHz from the name {path} " in capsys.readouterr().out
    assert main(["classify", str(path), "--json", "--rate", "1M"]) == 0
    assert json.loads(capsys.readouterr().out)["from_name"] == {"center_frequency": 433.92e6}
    assert main(["classify", str(path), "--rate", "1M", "--frequency", "1G"]) == 0
    assert "from the name" not in capsys.readouterr().out


def test_a_pattern_that_the_shell_left_is_expanded(recording, capsys):
    assert main(["classify", str(Path(recording).with_name("*.cf32")), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["file"] == recording


def test_jobs_give_the_same_lines_in_the_order_given(tmp_path, recording, capsys):
    np.tile(SAMPLES, 20).tofile(tmp_path / "long.cf32")
    arguments = [str(tmp_path / "long.cf32"), "absent.cu8", recording, "--json", "--device", "cpu"]
    assert main(["classify", *arguments]) == 2
    alone = capsys.readouterr()
    shared = subprocess.run([*COMMAND, *arguments, "--jobs", "2"], capture_output=True, text=True, timeout=300)
    assert (shared.returncode, shared.stdout, shared.stderr) == (2, alone.out, alone.err)
    assert alone.out.count("\n") == 2


def test_the_bar_shows_on_a_terminal_and_stays_out_of_the_output(recording, capsys, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(progress, "_LONG_WORK", 0)
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setenv("TERM", "xterm")
    assert main(["classify", recording, recording, "--json"]) == 0
    assert "of 2 files" in sys.stderr.getvalue()
    assert [json.loads(line)["file"] for line in capsys.readouterr().out.splitlines()] == [recording] * 2


def test_a_pipe_gives_results_before_it_closes(model, time_limit):
    command = [*COMMAND, "-", "--format", "cf32", "--json", "--device", "cpu"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(SAMPLES.tobytes() + b"cut")
        assert json.loads(process.stdout.readline())["partial"]
        *_, last = process.communicate()[0].splitlines()
    assert json.loads(last) == {"file": "-", **classify(SAMPLES, model=model).to_dict()}
    assert process.returncode == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_pipe_still_ends_its_signals_and_prints_its_table(number, time_limit):
    command = [*COMMAND, "-", "--format", "cf32", "--device", "cpu"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(SAMPLES.tobytes())
        process.stdout.readline()
        process.send_signal(number)
        *lines, header, first, second = process.stdout.read().decode().splitlines()
    assert sum(line.endswith("ended") for line in lines) == 2
    assert (header.split()[0], first.split()[1], second.split()[0]) == ("file", "QPSK", "FSK2")
    assert process.returncode == 128 + number


def test_ctrl_c_in_mid_step_loses_none_of_it_and_starts_no_other_file(recording, monkeypatch, capsys, model):
    def interrupted(pipeline, samples, push=Pipeline.push):
        os.kill(os.getpid(), signal.SIGINT)
        return push(pipeline, samples)

    expected = {"file": "-", **classify(SAMPLES, model=model).to_dict()}
    monkeypatch.setattr(Pipeline, "push", interrupted)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAMPLES.tobytes())))
    assert main(["classify", "-", recording, "--format", "cf32", "--json", "--device", "cpu"]) == 130
    assert json.loads(capsys.readouterr().out.splitlines()[-1]) == expected


@pytest.mark.parametrize(
    ("content", "options", "said"),
    [
        (SAMPLES.tobytes(), ["--format", "fc32"], "ended"),
        (SAMPLES.tobytes(), [], "give --format"),
        (SAMPLES.tobytes(), ["--format", "cf32", "--annotate"], "need a file"),
        (b"", ["--format", "cu8"], "without a sample"),
        (b"\xff" * 80_000, ["--format", "cf32"], "NaN"),
    ],
    ids=["text", "no format", "annotate", "empty", "NaN"],
)
def test_standard_input(monkeypatch, capsys, content, options, said):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert main(["classify", "-", *options]) == (0 if said == "ended" else 2)
    assert said in "".join(capsys.readouterr())


def test_memory_does_not_follow_a_files_length(tmp_path, monkeypatch):
    def peak(blocks):
        Path("a.cu8").write_bytes(np.random.default_rng(0).integers(100, 156, 2**17 * blocks, np.uint8).tobytes())
        tracemalloc.start()
        try:
            assert main(["classify", "a.cu8", "--json"]) == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    monkeypatch.chdir(tmp_path)
    SAMPLES.tofile("first.cf32")
    main(["classify", "first.cf32"])  # so that no import is counted
    assert peak(25) * 1.2 > peak(75)


def test_models_are_listed(capsys):
    assert main(["models"]) == 0
    listing = capsys.readouterr().out
    assert [line.split()[0] for line in listing.splitlines()[1:]] == list(shipped_models())
    assert listing.count("(default)") == 1
