"""Fitting the networks that join the lobes of one transmitter."""

import numpy as np
import safetensors.numpy
from scipy.special import expit

from amrclassify.frontend import grouping
from amrtrain.cli import main
from amrtrain.grouping.pairs import pairs_of


def test_the_shipped_networks_are_right_on_new_scenes():
    found = [pairs for seed in range(60) if len((pairs := pairs_of([99, seed])).is_one)]
    boxes, waveforms, is_one = map(np.concatenate, zip(*found, strict=True))
    joined = grouping._network("waveforms", np.hstack([boxes, waveforms])) > 0
    assert 0.2 < is_one.mean() < 0.8 and np.mean(joined == is_one) > 0.92
    assert np.mean(expit(grouping._network("boxes", boxes)[is_one]) < grouping._PLAINLY_APART) < 0.01


def test_the_command_writes_weights_like_the_shipped_ones(tmp_path):
    assert main(["grouping", "--scenes", "20", "--jobs", "1", "-o", str(tmp_path / "new.safetensors")]) == 0
    new, shipped = (safetensors.numpy.load_file(path) for path in (tmp_path / "new.safetensors", grouping.WEIGHTS))
    assert {name: value.shape for name, value in new.items()} == {name: value.shape for name, value in shipped.items()}
