"""The worker's queue and its two threads, and the memory of the steps."""

import threading

import numpy as np
import pytest

import amrclassify
from amrclassify.frontend.steps import StepCutter
from amrclassify.pipeline.worker import Worker
from scenes import noise, psk
from waiting import PATIENCE, until


def held_at(pipeline, half):
    """That half of the work waits for the Event. The list gets each step that reaches it."""
    released, reached, call = threading.Event(), [], getattr(pipeline, half)
    setattr(
        pipeline, half, lambda step, *found: reached.append(step) or (released.wait(PATIENCE), call(step, *found))[1]
    )
    return released, reached


def test_skipping_keeps_the_retune_that_ends_a_signal(model):
    pipeline, samples, steps = amrclassify.make_pipeline(model), psk(2**17) + noise(2**17), []
    released, reached = held_at(pipeline, "search")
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


def test_the_search_runs_a_little_ahead_and_changes_no_result(model):
    rate, samples = 2**18, psk(2**18) + noise(2**18)
    pipeline, alone = (amrclassify.make_pipeline(model, rate) for _ in range(2))
    (free, searched), (released, _) = held_at(pipeline, "search"), held_at(pipeline, "conclude")
    free.set()
    worker = Worker(pipeline, pytest.fail)
    worker.submit(pipeline.intake.push(samples))
    until(lambda: searched and searched[-1].offset + len(searched[-1].samples) > 0.2 * rate)
    assert worker.backlog > 0.4 * rate
    released.set()
    worker.finish()
    assert [result for step in worker.collect() for result in step.results] == alone.push(samples) + alone.finish()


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
