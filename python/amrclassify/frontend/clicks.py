"""Taking clicks out, so that ignition noise or a switch neither is a signal nor joins two."""

import numpy as np

_CELL = 16  # samples
_CLEAR_CELLS = 24  # on each side; a train of pulses that come closer may be a signal
_TOWERING = 8.0


def blank_clicks(samples: np.ndarray) -> None:
    """Flatten, in place, each impulse that towers over the samples on both sides of it."""
    cells = samples[: len(samples) // _CELL * _CELL].reshape(-1, _CELL)
    if len(cells) < 4 * _CLEAR_CELLS:
        return
    parts = cells.view(np.float32)
    energy = np.einsum("ci,ci->c", parts, parts)
    for cell in 2 + np.flatnonzero(energy[2:-2] > _TOWERING * np.maximum(energy[:-4], energy[4:])):
        around = np.r_[max(cell - _CLEAR_CELLS, 0) : cell - 1, cell + 2 : min(cell + _CLEAR_CELLS, len(cells))]
        around = around[np.abs(around - around[energy[around].argmax()]) > 1]  # chance may put two clicks together
        if energy[cell] > _TOWERING * energy[around].max():
            cells[cell - 1 : cell + 2] = cells[around].mean()
