import json
import subprocess
import sys

import pytest
import torch

from amrclassify import classify
from amrclassify.cli import main
from amrclassify.models.catalogue import shipped_models
from scenes import fsk, noise, psk

SAMPLES = psk(40_000, frequency=0.25) + 0.3 * fsk(40_000, 30, frequency=-0.25) + noise(40_000)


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


def test_a_band_below_the_centre(recording, capsys):
    assert main(["classify", recording, "--json", "--rate", "2e6", "--band", "-500e3", "300e3"]) == 0
    assert json.loads(capsys.readouterr().out)["label"] == "FSK2"


def test_one_bad_file_does_not_stop_the_rest(recording):
    command = [sys.executable, "-m", "amrclassify", "classify", "absent.cu8", recording, "--json"]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert finished.returncode == 2
    assert finished.stderr == "amrclassify: absent.cu8 does not exist: give the path of a recording\n"
    assert json.loads(finished.stdout)["label"] == "QPSK"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", "nonesuch"], "unknown model"),
        (["--rate", "-5"], "sample rate"),
        (["--band", "5000", "100"], "give the sample rate"),
        pytest.param(["--device", "cuda"], "no GPU", marks=pytest.mark.skipif(torch.cuda.is_available(), reason="GPU")),
    ],
)
def test_bad_options_get_one_line(recording, capsys, options, cause):
    assert main(["classify", recording, *options]) == 2
    out, error = capsys.readouterr()
    assert out == "" and cause in error and error.count("\n") == 1


def test_a_usage_error_gets_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["classify", "a", "--format", "mp3"])
    assert capsys.readouterr().err.count("\n") == 1


def test_models_are_listed(capsys):
    assert main(["models"]) == 0
    listing = capsys.readouterr().out
    assert [line.split()[0] for line in listing.splitlines()[1:]] == list(shipped_models())
    assert listing.count("(default)") == 1
