"""Keeping up: sources and consumers on a simulated clock, and torch's threads."""

import threading

import numpy as np
import pytest
import torch

from amrclassify.models.threads import use_one_core
from amrclassify.pipeline.pace import Pace

RATE = 2.4e6


def judged(arrivals, **settings):
    """Each arrival is a time, the samples taken and the samples left. Yields the time and the Pace."""
    pace = Pace(RATE, 0.0, **settings)
    for now, count, left in arrivals:
        pace.take(now, count, left)
        yield now, pace


def radio(lump, seed=0, lateness=0.001, seconds=4, start=0.2):
    """Each lump is due when its last sample is, comes late by a random time, and is taken in pieces."""
    rng, now = np.random.default_rng(seed), 0.0
    for due in np.arange(1, int(seconds * RATE / lump)) * lump / RATE + start:
        now = max(now, due + rng.exponential(lateness))
        for left in range(lump - 4096, -1, -4096):
            yield (now := now + 2e-5), 4096, min(left, 4096)


@pytest.mark.parametrize("lateness", [0.0002, 0.004])
@pytest.mark.parametrize("lump", [4096, 16_384, 131_072])
def test_a_radio_is_soon_let_through_and_then_proves_itself(lump, lateness):
    for now, pace in judged(radio(lump, lateness=lateness)):
        assert (pace.is_live or now < 0.35) and (pace.keeps_time or now < 1.3)


def test_a_radio_that_overflows_at_the_start_still_proves_itself():
    arrivals = [*radio(4096, seconds=0.4), *radio(4096, start=0.9)]
    assert all(pace.keeps_time for now, pace in judged(arrivals) if now > 1.9)


def test_a_radio_stays_one_through_a_stall_but_not_once_it_outruns_the_clock():
    fast = [(8 + step * 1e-3, 65_536, 0) for step in range(200)]
    verdicts = [(now, pace.keeps_time) for now, pace in judged([*radio(4096), *radio(4096, start=6, seconds=2), *fast])]
    assert all(keeps_time for now, keeps_time in verdicts if 2 < now < 8) and not verdicts[-1][1]


@pytest.mark.parametrize("speed", [0.3, 0.9, 0.98, 1.02, 1.1, 3])
def test_a_recording_near_the_sample_rate_never_keeps_time(speed):
    arrivals = [(step * 4096 / RATE / speed + step % 7 * 1e-4, 4096, 0) for step in range(1, 3000)]
    assert not any(pace.keeps_time for _, pace in judged(arrivals))


def test_a_recording_that_a_sound_card_paces_is_never_live():
    assert not any(pace.is_live for _, pace in judged((step * 4096 / RATE, 4096, 4095) for step in range(3000)))


@pytest.mark.parametrize(("speed", "keeps_time"), [(0.5, True), (1, True), (3, False)])
def test_a_throttle_needs_no_proof_unless_it_runs_ahead(speed, keeps_time):
    *_, (_, pace) = judged(((step * 4096 / RATE / speed, 4096, 4095) for step in range(300)), has_clock=True)
    assert pace.keeps_time == keeps_time


def test_a_throttle_whose_clock_started_first_is_never_held_up():
    arrivals = [(max(step * 4096 / RATE - 0.3, 0.001), 4096, 0) for step in range(1500)]
    for now, pace in judged(arrivals, has_clock=True):
        assert (pace.is_live or now < 0.03) and (pace.keeps_time or now < 1.1)


def test_one_core_for_our_thread_leaves_the_users_threads_alone():
    def threads_seen(prepare=lambda: None):
        seen = []
        thread = threading.Thread(target=lambda: prepare() or seen.append(torch.get_num_threads()))
        thread.start()
        thread.join(100)
        return seen[0]

    torch.set_num_threads(3)
    try:
        assert (threads_seen(use_one_core), threads_seen(), torch.get_num_threads()) == (1, 3, 3)
    finally:
        torch.set_num_threads(1)
