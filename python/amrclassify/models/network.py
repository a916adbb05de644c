"""The torch network that a model file describes."""

import pkgutil

import torch
from torch import Tensor, nn
from torch.nn.utils import fusion

from amrclassify.features.expert import EXPERT_FEATURES
from amrclassify.features.planes import PAIRS, planes, unit_power
from amrclassify.models.encoders import BUILT_IN, encoder_named, with_defaults
from amrclassify.models.spec import OPEN_SET, ModelSpec

HEADS = {
    "blind-cumulant": "amrclassify.models.cumulant_mlp:BlindCumulantHead",
    "cumulant": "amrclassify.models.cumulant_mlp:CumulantHead",
    "deep-window": "amrclassify.models.heads:DeepWindowHead",
    "differential-cumulant": "amrclassify.models.cumulant_mlp:DifferentialCumulantHead",
    OPEN_SET: "amrclassify.models.heads:OpenSetHead",
    "pooled": "amrclassify.models.heads:PooledHead",
    "window": "amrclassify.models.heads:WindowHead",
}


class Network(nn.Module):
    """Input planes, an encoder and a head."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        self.inputs = spec.inputs
        # Without a front end, the pipeline gives each window its own gain, and averages the windows' statistics.
        # The cumulant paper's protocol takes its moments over a whole signal at one gain.
        self.takes_windows_alone = spec.front_end is None and spec.head != "cumulant"
        self._takes_expert_features = spec.head == OPEN_SET
        self._is_built_in = spec.architecture in BUILT_IN
        encoder = encoder_named(spec.architecture)
        self.settings = with_defaults(encoder, spec.settings)
        self.encoder = encoder(PAIRS[spec.inputs], **self.settings)
        self.head = pkgutil.resolve_name(HEADS[spec.head])(self.encoder.width, len(spec.labels))

    def embed(
        self,
        bags: Tensor,
        encoded: Tensor | slice = slice(None),
        batch: int | None = None,
        expert: Tensor | None = None,
    ) -> Tensor:
        """Complex `(bags, windows, 128)` at any scale to `(bags, statistics)`.

        `encoded` picks the windows that go through the encoder: training sees more signals by picking a few.
        `batch` is the most that go through it at once.
        `expert` has a row of expert features for each bag, which is NaN where it has none.
        """
        bags = unit_power(bags)
        windows = bags[:, encoded]
        embeddings = self._encoded(windows.flatten(0, 1), batch)
        return self._with_expert(self.head.embed(embeddings.unflatten(0, windows.shape[:2]), bags), expert)

    def embed_ragged(self, groups: list[Tensor], encoded: list[slice], batch: int, expert: Tensor | None) -> Tensor:
        """`embed` for several groups of bags, each with its own length, in one pass of the encoder."""
        groups = [unit_power(bags) for bags in groups]
        picked = [bags[:, windows] for bags, windows in zip(groups, encoded, strict=True)]
        embeddings = self._encoded(torch.cat([windows.flatten(0, 1) for windows in picked]), batch)
        if hasattr(self.head, "embed_ragged"):
            counts = [windows.shape[1] for windows in picked for _ in range(len(windows))]
            return self._with_expert(self.head.embed_ragged(embeddings, counts, groups), expert)
        parts = zip(embeddings.split([each.shape[:2].numel() for each in picked]), groups, strict=True)
        rows = [self.head.embed(own.unflatten(0, (len(bags), -1)), bags) for own, bags in parts]
        return self._with_expert(torch.cat(rows), expert)

    def _encoded(self, windows: Tensor, batch: int | None) -> Tensor:
        if batch is None or len(windows) <= batch:
            return self.encoder(planes(windows, self.inputs))
        return torch.cat([self.encoder(planes(part, self.inputs)) for part in windows.split(batch)])

    def _with_expert(self, statistics: Tensor, expert: Tensor | None) -> Tensor:
        if not self._takes_expert_features:
            return statistics
        if expert is None:
            return nn.functional.pad(statistics, (0, EXPERT_FEATURES + 1))
        return torch.cat([statistics, expert.nan_to_num(), expert[:, :1].isfinite()], 1)

    def forward(self, bags: Tensor, encoded: Tensor | slice = slice(None), expert: Tensor | None = None) -> Tensor:
        """Logits, `(bags, outputs)`."""
        if not self.takes_windows_alone:
            return self.head.decide(self.embed(bags, encoded, expert=expert))
        alone = self.embed(bags[:, encoded].flatten(0, 1)[:, None])
        return self.head.decide(alone.unflatten(0, (len(bags), -1)).mean(1))

    def freeze(self) -> "Network":
        """Fold each batch norm into the layer before it. The network can then infer, but not train or be saved."""
        self.eval().requires_grad_(False)
        ours = self if self._is_built_in else self.head  # another package's encoder may pick its layers by index
        for layers in [module for module in ours.modules() if isinstance(module, nn.Sequential)]:
            for index in range(len(layers) - 1, 0, -1):
                layer, norm = layers[index - 1], layers[index]
                if isinstance(layer, nn.Linear) and isinstance(norm, nn.BatchNorm1d):
                    layers[index - 1] = fusion.fuse_linear_bn_eval(layer, norm)
                    del layers[index]
                elif isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                    layers[index - 1] = fusion.fuse_conv_bn_eval(layer, norm)
                    del layers[index]
        return self
