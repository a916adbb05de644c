"""The command line, as whole processes."""

import tempfile
from pathlib import Path

import numpy as np

from amrclassify import classify, load
from amrclassify.frontend.settings import WINDOW
from amrclassify.models.catalogue import DEFAULT
from amrclassify.pipeline.rehearsal import rehearse
from speeds.bands import CROWDED, EMPTY, NARROW, RATE, WIDE, band, bands_for, one_burst
from speeds.measure import Budget, Figures, cores, durations, figure, megasamples, print_markdown, whole_process

_BANDS = (EMPTY, NARROW, CROWDED)
_PROBE = 2**18  # samples


def time_command(budget: Budget) -> Figures:
    figures, rows = {}, []
    with cores(1):
        for model in budget.models:
            rehearse(load(model, "cpu"))  # fills the kernels' cache
            window, _ = _classify(model, one_burst(), WINDOW)
            repeats = budget.repeats if model == DEFAULT else 1
            burst, peak = np.median([_classify(model, one_burst(), len(one_burst())) for _ in range(repeats)], 0)
            rates, is_tracked = [], bands_for(model) != [WIDE]
            for name in _BANDS if is_tracked else [NARROW]:
                count = _affordable(model, band(name), budget)
                seconds, long_peak = _classify(model, band(name), count)
                rates.append(megasamples(count / seconds, count < budget.samples))
                peak = max(peak, long_peak)
            rows.append([f"`{model}`", figure(window), figure(burst), *(rates if is_tracked else ["", *rates, ""])])
            rows[-1].append(figure(peak / 1e6))
            if model == DEFAULT:
                figures["small file"] = burst
    header = ["", "One window, s", "One burst, s", *(f"{name}, MS/s" for name in _BANDS), "Peak, MB"]
    print_markdown("`amrclassify classify`, one core, start-up included", header, rows)
    return figures


def time_memory(budget: Budget) -> Figures:
    sizes = budget.large_file // 100, budget.large_file
    rehearse(load(DEFAULT, "cpu"))
    with cores(1):
        runs = [_classify(DEFAULT, band(NARROW), size // 8) for size in sizes]
    rows = [[figure(size / 1e6), figure(run[0]), figure(run[1] / 1e6)] for size, run in zip(sizes, runs, strict=True)]
    print_markdown("A long recording of one signal, `default`, one core", ["File, MB", "Seconds", "Peak, MB"], rows)
    return {"memory": runs[1][1] / runs[0][1]}


def _affordable(name: str, samples: np.ndarray, budget: Budget) -> int:
    model = load(name, "cpu")
    (probe,) = durations(lambda: classify(samples[:_PROBE], model=model), 0)
    return min(budget.samples, int(_PROBE * budget.seconds_for(name) / probe))


def _classify(model: str, loop: np.ndarray, count: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "band.cf32"
        with path.open("wb") as file:
            for start in range(0, count, len(loop)):
                file.write(loop[: count - start].data)
        options = "--rate", RATE, "--model", model, "--device", "cpu"
        return whole_process("-m", "amrclassify", "classify", path, *options)
