"""The detector's settings reach it from the command line and from the block."""

import json

import pmt
import pytest

from air import band, qpsk
from amrclassify import DetectorSettings, Result
from amrclassify.cli import main
from gnuradio import amrclassify, blocks, gr

RATE, TUNED = 1e6, 433e6
STRONG, WEAK, BRIEF = -200e3, 100e3, 300e3
SAMPLES = band(
    RATE,
    0.3,
    (qpsk(0.3, 20e3), STRONG, 30),
    (qpsk(0.3, 20e3, seed=1), WEAK, 12),
    (qpsk(0.03, 40e3, seed=2), BRIEF, 30, 0.1),
)
CASES = {
    "defaults": ([], {}, [STRONG, WEAK, BRIEF]),
    "least SNR": (["--min-snr", "20"], {"detector": DetectorSettings(min_snr_db=20)}, [STRONG, BRIEF]),
    "least duration": (["--min-duration", "0.1"], {"detector": DetectorSettings(min_duration=0.1)}, [STRONG, WEAK]),
    "ignored": (["--ignore", "-200e3", "50k"], {"detector": DetectorSettings(ignore=[(STRONG, 50e3)])}, [WEAK, BRIEF]),
    "an RF band": (["--band", "433.1M", "50k"], {"band": (TUNED + WEAK, 50e3)}, [WEAK]),
}


@pytest.fixture
def command(tmp_path):
    SAMPLES.tofile(path := tmp_path / "band.cf32")
    return ["classify", str(path), "--rate", str(RATE), "--frequency", str(TUNED)]


@pytest.mark.parametrize("case", CASES)
def test_on_the_command_line(command, capsys, case):
    options, _, expected = CASES[case]
    assert main([*command, "--json", *options]) == 0
    found = sorted(signal["relative_frequency"] for signal in json.loads(capsys.readouterr().out)["signals"])
    assert found == pytest.approx(expected, abs=2e3)


@pytest.mark.parametrize("case", CASES)
def test_in_the_block(model, case):
    _, arguments, expected = CASES[case]
    flowgraph, messages = gr.top_block(), blocks.message_debug()
    block = amrclassify.classifier(model, RATE, live=False, center_frequency=TUNED, **arguments)
    flowgraph.connect(blocks.vector_source_c(SAMPLES), block, blocks.null_sink(8))
    flowgraph.msg_connect(block, "result", messages, "store")
    flowgraph.run()
    published = [Result(**pmt.to_python(messages.get_message(i))) for i in range(messages.num_messages())]
    found = {result.signal_id: result.relative_frequency for result in published + block.last_results()}
    assert sorted(found.values()) == pytest.approx(expected, abs=2e3)


def test_explain_writes_a_picture(command, tmp_path):
    assert main([*command, "--explain"]) == 0
    (picture,) = tmp_path.glob("*.png")
    assert picture.stat().st_size > 20_000
