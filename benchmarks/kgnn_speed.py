"""KGNN's `predict` against the torch-geometric reference with the same weights, on one core."""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch

from amrclassify import load
from amrclassify.models.catalogue import locate
from amrclassify.models.file import read_network
from amrclassify.tables import print_table

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from kgnn_reference import with_reference_blocks

WINDOWS = 2048
ROUNDS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="kgnn-field")
    name = parser.parse_args().model
    torch.set_num_threads(1)
    windows = np.random.default_rng(0).standard_normal((WINDOWS, 256), np.float32).view(np.complex64)
    reference = with_reference_blocks(read_network(locate(name))[1]).eval()

    @torch.inference_mode()
    def predict_by_reference(batch: int, windows: np.ndarray) -> np.ndarray:
        parts = torch.from_numpy(windows)[:, None].split(batch)
        return torch.cat([reference(part) for part in parts]).softmax(1).numpy()

    contenders: dict[str, Callable[[np.ndarray], np.ndarray]] = {f"{name} predict": load(name, "cpu").predict}
    contenders |= {f"torch-geometric, batch {n}": partial(predict_by_reference, n) for n in (16, 32, 64, 128)}
    seconds = dict.fromkeys(contenders, np.inf)
    for _ in range(ROUNDS):  # in turn, so that a drifting clock favours none
        for contender, predict in contenders.items():
            started = time.perf_counter()
            predict(windows)
            seconds[contender] = min(seconds[contender], time.perf_counter() - started)
    best_reference = min(list(seconds.values())[1:])
    rows = [[key, f"{WINDOWS / value:,.0f}", f"{best_reference / value:.2f}x"] for key, value in seconds.items()]
    print_table(["", "windows/s", "against the best reference"], rows)


if __name__ == "__main__":
    main()
