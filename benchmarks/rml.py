"""The RML2016 figures of docs/rml2016.md, each beside its target. Exits with 1 if one is missed."""

import argparse
import runpy
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from amrclassify import load
from amrtrain import corpora
from amrtrain.evaluation import judge, metrics
from amrtrain.examples import Examples, load_examples
from amrtrain.splits import held_out

MODELS = ("conv-rml", "kgnn-rml", "ahfn-rml")
PEERS = ("tldnn", "awn")
FRESH_FLOORS = {"kgnn-rml": 0.635, "ahfn-rml": 0.635}
GENUINE_FLOORS = {"kgnn-rml": 0.617, "ahfn-rml": 0.617}
SEED = 2016  # training draws its seeds from 2**62 values

Namer = Callable[[np.ndarray], np.ndarray]  # windows to labels


def show(what: str, value: str, target: str = "", met: bool = True) -> bool:
    print(f"{what:<56}{value:>8}  {target}{'' if met else '  MISSED'}", flush=True)
    return met


def accuracy(what: str, value: float, low: float = 0.0, high: float = 1.0) -> bool:
    bounds = [f"at least {low:.1%}"] * (low > 0) + [f"at most {high:.1%}"] * (high < 1)
    return show(what, f"{value:.2%}", ", ".join(bounds), low <= value <= high)


def fidelity(peers: dict[str, Namer], fresh: Examples) -> list[bool]:
    met = []
    for name, peer in peers.items():
        right = peer(fresh.windows) == fresh.label
        met.append(accuracy(f"{name} on rml2016a", right.mean(), 0.61, 0.64))
        for label in ("BPSK", "CPFSK", "GFSK"):
            easy = right[(fresh.label == label) & (fresh.snr >= 0)]
            met.append(accuracy(f"  {label} at labels >= 0", easy.mean(), 0.97))
    return met


def on_fresh_sets(fresh: Examples, per_key: int) -> list[bool]:
    fresh_b = corpora.generate("rml2016b", per_key, SEED)
    met = []
    for name in MODELS:
        model = load(name)
        verdicts = judge(model, fresh)
        overall = metrics(verdicts.confusion())
        met.append(accuracy(f"{name} on rml2016a", overall["accuracy"], FRESH_FLOORS.get(name, 0)))
        met.append(accuracy("  at label -20", metrics(verdicts.confusion(verdicts.snr == -20))["accuracy"], high=0.13))
        for key in ("precision", "f1", "kappa"):
            accuracy(f"  {key}", overall[key])
        on_b = metrics(judge(model, fresh_b, only_present=True).confusion())
        for key in ("accuracy", "precision", "f1", "kappa"):
            accuracy(f"  {key} on rml2016b, among its 10 labels", on_b[key])
    return met


def on_genuine_windows(peers: dict[str, Namer], genuine: Examples) -> list[bool]:
    scores = {name: (peer(genuine.windows) == genuine.label).mean() for name, peer in peers.items()}
    scores |= {name: metrics(judge(load(name), genuine).confusion())["accuracy"] for name in MODELS}
    met = [accuracy(f"{name} on RML2016.04C", score, GENUINE_FLOORS.get(name, 0)) for name, score in scores.items()]
    lead = max(scores[name] for name in MODELS) - max(scores[name] for name in PEERS)
    return [*met, show("our best minus the better peer", f"{lead:+.2%}", "above zero", lead > 0)]


def ten_shot(path: Path) -> None:
    model = load(path)
    verdicts = judge(model, held_out(model.spec.training))
    overall = metrics(verdicts.confusion())
    for key, paper in {"accuracy": 51.91, "precision": 59.41, "f1": 51.97, "kappa": 47.10}.items():
        show(f"10-shot AHFN, {key}", f"{overall[key]:.2%}", f"the paper has {paper:.2f}%")
    low = metrics(verdicts.confusion(verdicts.snr <= 0))["accuracy"]
    show("10-shot AHFN, accuracy at labels <= 0", f"{low:.2%}", "the paper's low-SNR accuracy is 31.50%")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="holds peers/ and rml04c/")
    parser.add_argument("--per-key", type=int, default=200, help="windows of each label and SNR in the fresh sets")
    parser.add_argument("--ten-shot", type=Path, metavar="FILE", help="from `amrtrain train ahfn-paper --set shots=10`")
    arguments = parser.parse_args()

    fresh = corpora.generate("rml2016a", arguments.per_key, SEED)
    met = on_fresh_sets(fresh, arguments.per_key)
    if arguments.shared.is_dir():
        peer_named = runpy.run_path(str(arguments.shared / "peers/peers.py"))["Peer"]
        peers = {name: peer_named(name) for name in PEERS}
        met += fidelity(peers, fresh) + on_genuine_windows(
            peers, load_examples(arguments.shared / "rml04c/windows.npz")
        )
    else:
        print(f"{arguments.shared} is absent, so the peers and the genuine windows are left out: see --shared")
    if arguments.ten_shot:
        ten_shot(arguments.ten_shot)
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
