"""Taking clicks out, so that ignition noise or a switch neither is a signal nor joins two."""

import numpy as np

from amrclassify.jit import njit

_CELL = 16  # samples
_CLEAR_CELLS = 24  # on each side; a train of pulses that come closer may be a signal
_TOWERING = 8.0


def blank_clicks(samples: np.ndarray) -> None:
    """Flatten, in place, each impulse that towers over the samples on both sides of it."""
    cells = samples[: len(samples) // _CELL * _CELL].reshape(-1, _CELL)
    if len(cells) >= 4 * _CLEAR_CELLS:
        _blank(cells, _energies(cells.view(np.float32)))


@njit(fastmath={"reassoc", "contract"})
def _energies(parts: np.ndarray) -> np.ndarray:
    energies = np.empty(len(parts), np.float32)
    for cell in range(len(parts)):
        total = np.float32(0)
        for index in range(parts.shape[1]):
            total += parts[cell, index] * parts[cell, index]
        energies[cell] = total
    return energies


@njit()
def _blank(cells: np.ndarray, energies: np.ndarray) -> None:
    for cell in range(2, len(cells) - 2):
        if energies[cell] <= _TOWERING * max(energies[cell - 2], energies[cell + 2]):
            continue
        around = range(max(cell - _CLEAR_CELLS, 0), min(cell + _CLEAR_CELLS, len(cells)))
        loudest = cell - 2  # which is left out, since chance may put two clicks together
        for other in around:
            if abs(other - cell) > 1 and energies[other] > energies[loudest]:
                loudest = other
        total, count, highest = 0j, 0, 0.0
        for other in around:
            if abs(other - cell) > 1 and abs(other - loudest) > 1:
                total, count, highest = total + cells[other].sum(), count + _CELL, max(highest, energies[other])
        if energies[cell] > _TOWERING * highest:
            cells[cell - 1 : cell + 2] = total / count
