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
        rows = windows.flatten(0, 1)
        if batch is None or len(rows) <= batch:
            embeddings = self.encoder(planes(rows, self.inputs))
        else:
            embeddings = torch.cat([self.encoder(planes(part, self.inputs)) for part in rows.split(batch)])
        statistics = self.head.embed(embeddings.unflatten(0, windows.shape[:2]), bags)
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
