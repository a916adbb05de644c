"""The worker's queue, and the memory of the steps."""

import threading

import numpy as np
import pytest

import amrclassify
from amrclassify.frontend.steps import StepCutter
from amrclassify.pipeline.worker import Worker
from scenes import noise, psk
from waiting import PATIENCE, until


def test_skipping_keeps_the_retune_that_ends_a_signal(model):
    pipeline, samples, steps = amrclassify.make_pipeline(model), psk(2**17) + noise(2**17), []
    released, reached, process = threading.Event(), [], pipeline.process
    pipeline.process = lambda step: reached.append(step) or (released.wait(PATIENCE) and process(step))
    worker = Worker(pipeline, pytest.fail)
    for frequency in (1e6, 2e6, 3e6):
        steps += [*pipeline.intake.push(samples), *pipeline.intake.retune(center_frequency=frequency)]
    worker.submit(steps)
    until(lambda: reached)
    kept = steps[0], next(step for step in steps if step.last)
    assert worker.skip() == 3 * 2**17 - sum(len(step.samples) for step in kept)
    released.set()
    worker.submit(pipeline.intake.push(samples))
    worker.finish()
    before, after = (result for step in worker.collect() for result in step.results if result.final)
    assert before.end_offset <= 2**17 and after.start_offset >= 3 * 2**17


@pytest.mark.parametrize(("size", "first"), [(128, 128), (3000, 750), (2**16, 2**14), (70_000, 9000)])
def test_a_steps_memory_is_used_again_only_once_no_view_of_it_is_left(size, first):
    rng, samples, cutter, kept, places = np.random.default_rng(size), noise(2**21), StepCutter(size, first), [], set()
    for chunk in np.split(samples, np.sort(rng.integers(len(samples), size=200))):
        for offset, step in cutter.push(chunk):
            places.add(step.base.ctypes.data)
            if offset % 2**19 < size:
                kept.append((offset + 5, step[5:].real))
    assert all(np.array_equal(view, samples.real[offset : offset + len(view)]) for offset, view in kept)
    assert len(kept) >= 4 and len(places) <= len(kept) + 4


@pytest.mark.parametrize("left_out", [(0,), (1, 2)])
@pytest.mark.parametrize("rate", [250e3, 2.4e6])
def test_the_first_short_steps_may_be_left_out(model, rate, left_out):
    pipeline = amrclassify.make_pipeline(model, rate)
    steps = [
        step for index, step in enumerate(pipeline.intake.push(psk(2**19) + noise(2**19))) if index not in left_out
    ]
    results = [result for step in steps for result in pipeline.process(step)] + pipeline.finish()
    assert [result.label for result in results if result.final] == ["QPSK"] and len(results) > 1
