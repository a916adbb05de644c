"""`predict` on one core, beside the peers and the plain references."""

import contextlib
import runpy
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import torch

from amrclassify import load
from amrclassify.frontend.settings import WINDOW
from amrclassify.models.catalogue import locate
from amrclassify.models.file import read_network
from amrtrain import corpora
from amrtrain.examples import load_examples
from speeds.bands import BURST, WIDE, band
from speeds.measure import Budget, Figures, cores, durations, figure, latency, print_markdown

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))

Predictor = Callable[[np.ndarray], np.ndarray]
_BATCHES = (32, 128)  # a contender from outside is given whichever suits it


def time_predict(budget: Budget) -> Figures:
    peers = _peers(budget.shared)
    contenders: dict[str, list[Predictor]] = {f"`{name}`": [load(name, "cpu").predict] for name in budget.models}
    contenders |= {name: [partial(peer, batch=n) for n in _BATCHES] for name, peer in peers.items()}
    contenders |= {name: [partial(_plainly, network, n) for n in _BATCHES] for name, network in _plain(budget).items()}
    windows = band(WIDE).reshape(-1, WINDOW)
    with cores(1):
        best = {name: _fastest(ways, windows[:128]) for name, ways in contenders.items()}
        rates: dict[str, list[float]] = {name: [] for name in best}
        for _ in range(budget.repeats):  # in turn, so that a drifting clock favours none
            for name, predict in best.items():
                rates[name].append(windows_per_second(predict, budget.seconds / budget.repeats))
        rate = {name: float(np.median(each)) for name, each in rates.items()}
        rows = []
        for name, predict in best.items():
            waits = [durations(partial(predict, windows[:n]), budget.seconds / 4) for n in (1, BURST // WINDOW)]
            against_awn = figure(rate[name] / rate["AWN"]) if peers else "no peers"
            rows.append([name, *map(latency, waits), figure(rate[name]), against_awn])
    print_markdown("`predict`, one core", ["", "One window, ms", "64 windows, ms", "Windows/s", "Times AWN's"], rows)
    if not peers:
        return {}
    return {f"{name} against AWN": rate[f"`{name}`"] / rate["AWN"] for name in budget.models} | _lead(budget, peers)


def windows_per_second(predict: Predictor, seconds: float) -> float:
    """In calls of up to 4,096 windows."""
    windows = band(WIDE).reshape(-1, WINDOW)
    (probe,) = durations(partial(predict, windows[:128]), 0)
    count = 128 * int(np.clip(seconds / 2 / probe, 1, 32))
    return count / float(np.mean(durations(partial(predict, windows[:count]), seconds)))


def time_generator(budget: Budget) -> Figures:
    with cores(1):
        (seconds,) = durations(partial(corpora.generate, "rml2016a", budget.generated_per_key, 0), 0)
    row = ["`rml2016a`", f"{220 * budget.generated_per_key:,}", figure(seconds)]
    print_markdown("Making a data set, one core", ["", "Windows", "Seconds"], [row])
    return {"generator seconds": seconds}


def _fastest(ways: list[Predictor], windows: np.ndarray) -> Predictor:
    ways[0](windows[:1])  # compiles the kernels
    return min(ways, key=lambda way: min(durations(partial(way, windows), 0.15)))


def _peers(shared: Path) -> dict[str, Callable[..., np.ndarray]]:
    path = shared / "peers/peers.py"
    return {name: runpy.run_path(str(path))["Peer"](name.lower()) for name in ("AWN", "TLDNN") if path.is_file()}


def _plain(budget: Budget) -> dict[str, torch.nn.Module]:
    """The shipped weights, as they were trained."""
    from kgnn_reference import with_reference_blocks

    networks = {name: read_network(locate(name))[1] for name in budget.models if name.endswith("-rml")}
    return {
        f"`{name}` in {'torch-geometric' if 'kgnn' in name else 'plain torch'}": (
            with_reference_blocks(network) if "kgnn" in name else network
        ).eval()
        for name, network in networks.items()
    }


@torch.inference_mode()
def _plainly(network: torch.nn.Module, batch: int, windows: np.ndarray) -> np.ndarray:
    with contextlib.ExitStack() as stack:
        for module in ("mamba", "messages", "scan") if type(network.encoder).__name__ == "Ahfn" else ():
            stack.enter_context(mock.patch(f"amrclassify.models.ahfn.{module}.suits_kernels", lambda _: False))
        return torch.cat([network(part) for part in torch.from_numpy(windows)[:, None].split(batch)]).softmax(1).numpy()


def _lead(budget: Budget, peers: dict[str, Callable[..., np.ndarray]]) -> Figures:
    """Speed counts only at the peer's accuracy or better."""
    path = budget.shared / "rml04c/windows.npz"
    if not path.is_file():
        return {}
    genuine, model = load_examples(path), load("conv-rml", "cpu")
    windows, labels = genuine.windows[: budget.samples // WINDOW], genuine.label[: budget.samples // WINDOW]
    ours, theirs = np.array(model.labels)[model.predict(windows).argmax(1)], peers["AWN"](windows)
    return {"conv-rml's lead": 100 * ((ours == labels).mean() - (theirs == labels).mean())}
