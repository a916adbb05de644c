"""Public recordings, which are not part of the project. They measure, and no model learns from them."""

import pytest

import amrclassify
from recordings import DEFAULT_FOLDER, labelled_recordings, report_for

if not DEFAULT_FOLDER.is_dir():
    pytest.skip("the recordings are absent", allow_module_level=True)
RECORDINGS = labelled_recordings(DEFAULT_FOLDER)


@pytest.mark.parametrize(("name", "floor"), [("default", 43), ("kgnn-field", 43), ("ahfn-field", 38)])
def test_most_are_named(name, floor):
    model = amrclassify.load(name)
    reports = [(report_for(path, rate, model), labels) for path, labels, rate in RECORDINGS]
    wrong = [report.confidence for report, labels in reports if report.label not in labels]
    assert len(RECORDINGS) - len(wrong) >= floor
    assert sum(confidence > 0.9 for confidence in wrong) <= 1


@pytest.mark.parametrize(
    ("path", "rate"), [(path, rate) for path, _, rate in RECORDINGS], ids=lambda v: getattr(v, "name", "")
)
def test_the_block_gives_the_command_lines_results(model, path, rate):
    pytest.importorskip("gnuradio.gr")
    from demo import listen, recording_source, summary

    source = recording_source(amrclassify.open_recording(path))
    assert summary(listen([source], rate or 0, model)).signals == report_for(path, rate, model).signals
