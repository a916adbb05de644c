import importlib.util
import json
from dataclasses import replace

import numpy as np
import pytest

from amrclassify import classify, open_recording
from amrclassify.cli import main
from amrclassify.recordings import Recording
from scenes import noise, placed, psk, tone

plot = pytest.importorskip("amrclassify.output.plot")
SAMPLES = placed(psk(30_000, frequency=0.25), 20_000, 60_000) + noise(60_000)


@pytest.fixture
def path(tmp_path):
    SAMPLES.tofile(tmp_path / "$x^$_100M_1000k.cf32")
    return tmp_path / "$x^$_100M_1000k.cf32"


def test_the_box_lies_on_the_signal_and_its_label_is_plain_text(path, model):
    recording = open_recording(path)
    report = classify(recording, model=model)
    report = replace(report, signals=[replace(signal, label=r"$\nonsense$") for signal in report.signals])
    axes = plot.plot_report(recording, report, path.name).axes[0]
    (box,), (text,) = axes.patches, axes.texts
    np.testing.assert_allclose(box.get_bbox().intervalx, [0.02, 0.05], atol=0.002)
    np.testing.assert_allclose(box.get_bbox().intervaly, [100.25 - 0.0625, 100.25 + 0.0625], atol=0.02)
    assert text.get_text().startswith(r"$\nonsense$")


def test_a_run_of_pools_with_one_label_is_one_box(path, model):
    recording = open_recording(path)
    report = classify(recording, model=model)
    pools = [
        replace(report.signals[0], label=label, start_offset=start, end_offset=start + 10_000, bandwidth=None)
        for label, start in zip("AAABBA", range(0, 60_000, 10_000), strict=True)
    ]
    boxes = plot.plot_report(recording, replace(report, signals=pools), "").axes[0].patches
    assert [box.get_width() for box in boxes] == pytest.approx([0.03, 0.02, 0.01])


def test_the_legend_covers_no_signal_and_names_systems_and_families(path, model):
    recording = open_recording(path)
    report = classify(recording, model=model)
    names = [{"label": "FSK4", "system": "DMR"}, {"label": "unknown", "family": "PSK"}]
    names += [{"label": f"_label {index}"} for index in range(14)]
    figure = plot.plot_report(
        recording, replace(report, signals=[replace(report.signals[0], **each) for each in names]), ""
    )
    figure.draw_without_rendering()
    legend, axes = figure.axes[0].get_legend(), figure.axes[0]
    assert [text.get_text().strip() for text in legend.get_texts()][:3] == ["FSK4 (DMR)", "unknown (PSK)", "_label 0"]
    assert 0 <= legend.get_window_extent().y0 < legend.get_window_extent().y1 < axes.xaxis.label.get_window_extent().y0


def test_a_short_burst_shows_in_a_long_recording():
    samples = placed(tone(1500, -0.25), 1_500_000, 3_000_000)
    samples[7] = np.nan
    levels, is_real = plot.spectrogram(Recording(len(samples), None, lambda first, count: samples[first:][:count]))
    assert levels.shape == (1024, 1200) and not is_real
    assert np.unravel_index(levels.argmax(), levels.shape) == (256, 600)


@pytest.mark.parametrize(
    ("arguments", "picture"),
    [
        (["--plot", "{}"], "{}.png"),
        (["{}", "--plot", "b.SVG"], "b.SVG"),
        (["{}", "--plot", "pictures"], "pictures/{}.png"),
    ],
)
def test_where_the_picture_goes(tmp_path, monkeypatch, capsys, arguments, picture):
    monkeypatch.chdir(tmp_path)
    SAMPLES[:1].tofile("one.cf32")
    assert main(["classify", "--json", *(argument.format("one.cf32") for argument in arguments)]) == 0
    written = json.loads(capsys.readouterr().out)["plot"]
    assert written == picture.format("one.cf32")
    assert (tmp_path / written).read_bytes().startswith(b"<?xml" if "SVG" in picture else b"\x89PNG")


def test_two_recordings_cannot_share_a_picture(capsys):
    assert main(["classify", "a.cu8", "b.cu8", "--plot", "c.png"]) == 2
    assert "share one picture" in capsys.readouterr().err


def test_without_matplotlib_the_cure_keeps_numpy(path, monkeypatch, capsys):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert main(["classify", str(path), "--plot"]) == 2
    assert f"pip install matplotlib numpy=={np.__version__}" in capsys.readouterr().err
