"""Whole processes: how long they take to start, and the memory that they need."""

import numpy as np

from speeds import bands
from speeds.interfaces import in_command
from speeds.measure import Figures, Settings, cores, print_markdown, whole_process

_SMALL, _MEDIUM, _LARGE = 16384, 5e6, 2.5e8  # samples
_MAKE_BLOCK = "from gnuradio import amrclassify; amrclassify.classifier(device='cpu')"


def time_processes(settings: Settings) -> Figures:
    burst, signal = bands.bursts(settings)[0], bands.one_signal(settings)
    small = np.median([_classify(settings, burst, _SMALL) for _ in range(3)], 0)
    medium, large = (_classify(settings, signal, int(count * settings.scale)) for count in (_MEDIUM, _LARGE))
    with cores(1):
        block = whole_process("-c", _MAKE_BLOCK)
    runs = {
        "A program that makes the block": block,
        "`amrclassify classify` on one burst": small,
        f"On {8 * _MEDIUM * settings.scale / 1e6:,.0f} MB with one signal": medium,
        f"On {8 * _LARGE * settings.scale / 1e6:,.0f} MB with one signal": large,
    }
    rows = [[name, seconds, peak / 1e6] for name, (seconds, peak) in runs.items()]
    print_markdown("Whole processes, one core", ["Process", "Seconds", "Peak memory, MB"], rows)
    return {"small file": small[0], "memory": large[1] / medium[1]}


def _classify(settings: Settings, band: bands.Band, count: int) -> tuple[float, float]:
    """On `count` samples of the band's loop."""
    loop, looped = band.samples(), band._replace(path=settings.scratch / "looped.cf32")
    with looped.path.open("wb") as file:
        for start in range(0, count, len(loop)):
            file.write(loop[: count - start].data)
    try:
        return in_command(looped)
    finally:
        looped.path.unlink()
