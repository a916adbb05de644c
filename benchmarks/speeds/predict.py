"""`predict` on one core, beside the peers."""

import functools
import runpy
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from amrclassify.frontend.settings import WINDOW
from amrtrain import corpora
from amrtrain.examples import load_examples
from amrtrain.signals.channel import white_noise
from speeds import bands
from speeds.interfaces import in_python, warm
from speeds.measure import Figures, Settings, cores, durations, print_markdown

Predictor = Callable[[np.ndarray], np.ndarray]

_BATCHES = (32, 128)  # a peer is given whichever suits it
_ROUNDS = 3


def time_models(settings: Settings) -> Figures:
    rates, band, rows = predict_rates(settings), bands.busy(settings, "synthetic-2.4M"), []
    against_awn = {name: rate / rates["AWN"] for name, rate in rates.items() if "AWN" in rates}
    for name, rate in rates.items():
        is_ours = name in settings.models
        finds_signals = is_ours and warm(name).spec.front_end is not None
        speed = in_python(band, name, band.length // 3)[0] if finds_signals else rate * WINDOW / 1e6
        rows.append([f"`{name}`" if is_ours else name, rate, against_awn.get(name), speed])
    header = ["Model", "`predict`, windows/s", "Times AWN's", "The first second of `synthetic-2.4M`, MS/s"]
    print_markdown("The models, one core", header, rows)
    return {f"{name} against AWN": ratio for name, ratio in against_awn.items()} | _lead(settings)


def predict_rates(settings: Settings) -> dict[str, float]:
    """Windows per second. The models and the peers take turns, so that a drifting clock favours none."""
    contenders = {name: warm(name).predict for name in settings.models} | _peers(settings.shared)
    with cores(1):
        rounds = [
            [windows_per_second(predict, 0.4 * settings.scale) for predict in contenders.values()]
            for _ in range(_ROUNDS)
        ]
    return dict(zip(contenders, np.median(rounds, 0).tolist(), strict=True))


def awn_speed(settings: Settings) -> float | None:
    """In MS/s, on every window of a stream."""
    awn = _peers(settings.shared).get("AWN")
    with cores(1):
        return None if awn is None else windows_per_second(awn, 0.3 * settings.scale) * WINDOW / 1e6


def windows_per_second(predict: Predictor, seconds: float) -> float:
    """In calls of up to 4,096 windows."""
    (probe,) = durations(partial(predict, _windows()[:128]), 0)
    count = 128 * int(np.clip(seconds / 2 / probe, 1, 32))
    return count / float(np.mean(durations(partial(predict, _windows()[:count]), seconds)))


def time_generator(settings: Settings) -> Figures:
    per_key = int(1000 * settings.scale)
    with cores(1):
        (seconds,) = durations(partial(corpora.generate, "rml2016a", per_key, settings.seed), 0)
    row = ["`rml2016a`", 220 * per_key, seconds]
    print_markdown("Making a data set, one core", ["Data set", "Windows", "Seconds"], [row])
    return {"generator": seconds}


@functools.cache
def _windows() -> np.ndarray:
    return white_noise(np.random.default_rng(0), 4096, WINDOW)


@functools.cache
def _peers(shared: Path) -> dict[str, Predictor]:
    path, peers = shared / "peers/peers.py", {}
    for name in ("AWN", "TLDNN") if path.is_file() else ():
        peer = runpy.run_path(str(path))["Peer"](name.lower())
        ways = [partial(peer, batch=batch) for batch in _BATCHES]
        peers[name] = min(ways, key=lambda way: min(durations(partial(way, _windows()[:128]), 0.15)))
    return peers


def _lead(settings: Settings) -> Figures:
    """Speed counts only at the peer's accuracy or better."""
    path, awn = settings.shared / "rml04c/windows.npz", _peers(settings.shared).get("AWN")
    if not (awn and path.is_file()):
        return {}
    genuine, model = load_examples(path), warm("conv-rml")
    count = int(len(genuine.label) * settings.scale)
    windows, labels = genuine.windows[:count], genuine.label[:count]
    ours = np.array(model.labels)[model.predict(windows).argmax(1)]
    return {"conv-rml's lead": 100 * ((ours == labels).mean() - (awn(windows) == labels).mean())}
