"""Keeping up: sources and consumers on a simulated clock, and the worker's queue and threads."""

import threading

import numpy as np
import pytest
import torch

import amrclassify
from amrclassify.models.threads import use_one_core
from amrclassify.pipeline.pace import Pace
from amrclassify.pipeline.worker import Worker
from scenes import noise, psk

RATE, CAPACITY, TICK = 2.4e6, 2**17, 0.002


def simulate(source_speed, model_speed, lump=1, stall=(0, 0)):
    """Speeds are multiples of real time. Yields the time, the Pace, and whether the source is held up."""
    pace, written, read = Pace(RATE, CAPACITY, 0.0), 0, 0
    for now in np.arange(TICK, 4, TICK):
        ready = int(now * RATE * source_speed) // lump * lump
        written = min(ready, read + CAPACITY)
        if written > read and not stall[0] < now < stall[1]:
            pace.look(now, written - read)
            taken = written - read if pace.is_live else min(written - read, int(TICK * RATE * model_speed))
            read += taken
            pace.take(now, taken)
            yield now, pace, ready > written


@pytest.mark.parametrize("model_speed", [0, 0.3, 0.9, 10])
@pytest.mark.parametrize("lump", [1, 16_384, 131_072])
def test_a_radio_is_never_held_up_however_slow_the_model(model_speed, lump):
    for now, pace, held_up in simulate(1, model_speed, lump):
        assert not held_up
        assert pace.keeps_time or now < 0.5


@pytest.mark.parametrize("model_speed", [0.01, 0.3, 1, 10])
@pytest.mark.parametrize("source_speed", [2, 100])
def test_a_recording_is_never_live_even_if_the_model_runs_at_real_time(source_speed, model_speed):
    assert not any(pace.is_live for _, pace, _ in simulate(source_speed, model_speed))


def test_a_recording_that_fits_in_the_buffer_is_never_live():
    pace = Pace(RATE, CAPACITY, 0.0)
    for tick in range(1, 500):
        pace.look(tick * TICK, 90_000)
        pace.take(tick * TICK, 0)
        assert not pace.is_live


def test_a_recording_on_a_slow_disk_does_not_keep_time():
    assert not any(pace.keeps_time for _, pace, _ in simulate(0.5, 0.1))


def test_a_radio_stays_one_through_a_stall():
    assert all(pace.keeps_time for now, pace, _ in simulate(1, 0.1, stall=(1.5, 3.5)) if now > 3.5)


def test_shedding_keeps_the_retune_that_ends_a_signal(model, monkeypatch):
    pipeline, entered, released = amrclassify.make_pipeline(model), threading.Event(), threading.Event()
    process = pipeline.process
    monkeypatch.setattr(pipeline, "process", lambda step: entered.set() or (released.wait() and process(step)))
    worker, samples = Worker(pipeline, pytest.fail), psk(2**17) + noise(2**17)
    for frequency in (1e6, 2e6, 3e6):
        worker.submit([*pipeline.intake.push(samples), *pipeline.intake.retune(center_frequency=frequency)])
    entered.wait()
    assert worker.shed(0) == 3 * 2**17 - pipeline.intake.needed
    released.set()
    worker.submit(pipeline.intake.push(samples))
    before, after = (result for result in worker.finish() if result.final)
    assert before.end_offset <= 2**17 and after.start_offset >= 3 * 2**17


def test_one_core_for_our_thread_leaves_the_users_threads_alone():
    def threads_seen(prepare=lambda: None):
        seen = []
        thread = threading.Thread(target=lambda: prepare() or seen.append(torch.get_num_threads()))
        thread.start()
        thread.join()
        return seen[0]

    torch.set_num_threads(3)
    try:
        assert (threads_seen(use_one_core), threads_seen(), torch.get_num_threads()) == (1, 3, 3)
    finally:
        torch.set_num_threads(1)
