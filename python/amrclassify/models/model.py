"""A loaded model: NumPy in and out, the network resident on its device."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np
import torch
from numpy.typing import ArrayLike

from amrclassify.errors import DeviceError, InputError
from amrclassify.features.expert import EXPERT_FEATURES
from amrclassify.frontend.settings import WINDOW
from amrclassify.labels import among_labels
from amrclassify.models.gpu import fitting_batch, without_tf32
from amrclassify.models.heads import PooledHead
from amrclassify.models.network import Network
from amrclassify.models.spec import ModelSpec

# Windows per call of the network. A CPU is fastest while the activations stay in its cache.
_CPU_BATCH = 64
_GROUP_WINDOWS = 256  # likewise, for the spectral lines of bags of one length
_NO_FEATURES = np.full(EXPERT_FEATURES, np.nan, np.float32)


class Model:
    """Takes over `network`, and freezes it for inference."""

    def __init__(self, name: str, spec: ModelSpec, network: Network, device: torch.device) -> None:
        self.name = name
        self.spec = spec
        self.labels = list(spec.labels)
        self.device = device
        self.network = network.freeze().to(device)
        if device.type == "cpu" and (fuse := getattr(network.encoder, "fused", None)):
            network.encoder = fuse(bfloat16=_tolerates_bfloat16(spec))
        self._batch = _CPU_BATCH if device.type == "cpu" else fitting_batch(self.network, device)
        self._pools = isinstance(network.head, PooledHead)  # the other heads need every window
        self._exact = nullcontext if device.type == "cpu" else without_tf32

    def predict(self, windows: ArrayLike) -> np.ndarray:
        """Complex `(n, 128)` at any scale to probabilities `(n, len(labels))`, each window alone and unconditioned."""
        windows = np.asarray(windows)
        if windows.ndim != 2 or windows.shape[1] != WINDOW or not np.iscomplexobj(windows):
            raise InputError(
                f"predict takes complex windows of shape (n, {WINDOW}), not {windows.dtype} {windows.shape}: "
                "reshape them, or give a whole signal to amrclassify.classify"
            )
        if not np.isfinite(windows).all():
            raise InputError("the windows hold NaN or infinity: drop those windows, or apply numpy.nan_to_num")
        if not len(windows):
            return np.empty((0, len(self.labels)), np.float32)
        return self.decide(self.embed(windows[:, None]))

    @torch.inference_mode()
    def embed(self, bags: np.ndarray, expert: np.ndarray | None = None) -> np.ndarray:
        """Complex `(bags, windows, 128)` to `(bags, statistics)`. A bag's windows are consecutive and share a gain.

        `expert` has a row of expert features for each bag, which is NaN where it has none.
        """
        size, given = max(1, self._batch // bags.shape[1]), torch.from_numpy(np.require(bags, np.complex64, ["C", "W"]))
        features = None if expert is None else torch.tensor(expert, dtype=torch.float32, device=self.device)
        with self._exact():
            rows = [
                self.network.embed(
                    given[first : first + size].to(self.device),
                    batch=self._batch,
                    expert=None if features is None else features[first : first + size],
                )
                for first in range(0, len(bags), size)
            ]
        return (rows[0] if len(rows) == 1 else torch.cat(rows)).cpu().numpy()

    @torch.inference_mode()
    def embed_segments(
        self, segments: Sequence[np.ndarray], experts: Sequence[np.ndarray | None], most_windows: Sequence[int | None]
    ) -> np.ndarray:
        """The mean of `embed` over each segment's bags, `(segments, statistics)`, in one pass whatever their lengths.

        Args:
            segments: complex64 `(bags, windows, 128)` for each.
            experts: each one's expert features, or None.
            most_windows: how many of each one's windows go through the encoder, evenly spaced, if the head pools
                them; None for all. The spectral lines are always those of the whole bags.

        Example:
            `model.decide(model.embed_segments([long, short], [None, None], [16, 16]))`
        """
        alike: dict[tuple[int, int, int], list[int]] = defaultdict(list)
        sizes: dict[tuple[int, int], int] = defaultdict(int)
        for index, (bags, most) in enumerate(zip(segments, most_windows, strict=True)):
            count, length, _ = bags.shape
            kind = length, min(-(-count * length // most), length) if most and self._pools else 1
            alike[length, kind[1], sizes[kind] // max(_GROUP_WINDOWS, self._batch)].append(index)
            sizes[kind] += count * length
        order = [index for indices in alike.values() for index in indices]
        counts = np.array([len(segments[index]) for index in order])
        groups = [torch.from_numpy(np.concatenate([segments[index] for index in each])) for each in alike.values()]
        features = np.array([_NO_FEATURES if experts[index] is None else experts[index] for index in order])
        with self._exact():
            rows = self.network.embed_ragged(
                [bags.to(self.device) for bags in groups],
                [slice((stride - 1) // 2, None, stride) for _, stride, _ in alike],
                self._batch,
                torch.from_numpy(features.repeat(counts, 0)).to(self.device),
            )
        sums = np.add.reduceat(rows.cpu().numpy(), counts.cumsum() - counts)
        return (sums / counts[:, None].astype(sums.dtype))[np.argsort(order)]

    def decide(self, statistics: np.ndarray) -> np.ndarray:
        """Means of `embed`'s rows, `(n, statistics)`, to probabilities `(n, len(labels))`."""
        return among_labels(self.outputs(statistics), self.labels)

    @torch.inference_mode()
    def outputs(self, statistics: np.ndarray) -> np.ndarray:
        """The same to probabilities of `spec.outputs`, whose last is the open-set score if the head has one."""
        with self._exact():
            logits = self.network.head.decide(torch.as_tensor(statistics, dtype=torch.float32, device=self.device))
        return (logits / self.spec.temperature).softmax(1).cpu().numpy()


def _tolerates_bfloat16(spec: ModelSpec) -> bool:
    """It must have been trained so. A field model stays exact, since its thresholds open and close signals."""
    recipe = spec.training.get("recipe")
    return spec.front_end is None and isinstance(recipe, dict) and recipe.get("bfloat16") is True


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if name == "cpu":
        return torch.device(name)
    kind, _, index = name.partition(":")
    if kind != "cuda" or (index and not index.isdecimal()):
        raise DeviceError(f"unknown device {name!r}: choose auto, cpu, cuda or cuda:N")
    if int(index or 0) >= torch.cuda.device_count():
        raise DeviceError(f"torch sees no GPU for device {name!r}: choose cpu, or install a CUDA build of torch")
    return torch.device(kind, int(index or 0))
