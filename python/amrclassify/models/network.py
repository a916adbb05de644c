"""The torch network that a model file describes."""

import inspect
import pkgutil

from torch import Tensor, nn
from torch.nn.utils import fusion

from amrclassify.features.planes import PAIRS, planes, unit_power
from amrclassify.models.spec import ModelSpec

# By name, so that a model pays only for importing its own kernels.
ENCODERS = {
    "ahfn": "amrclassify.models.ahfn:Ahfn",
    "conv": "amrclassify.models.conv:Conv",
    "cumulant": "amrclassify.models.cumulant_mlp:Moments",
    "kgnn": "amrclassify.models.kgnn:Kgnn",
}
HEADS = {
    "blind-cumulant": "amrclassify.models.cumulant_mlp:BlindCumulantHead",
    "cumulant": "amrclassify.models.cumulant_mlp:CumulantHead",
    "deep-window": "amrclassify.models.heads:DeepWindowHead",
    "pooled": "amrclassify.models.heads:PooledHead",
    "window": "amrclassify.models.heads:WindowHead",
}


class Network(nn.Module):
    """Input planes, an encoder and a head."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        self.inputs = spec.inputs
        encoder = pkgutil.resolve_name(ENCODERS[spec.architecture])
        _, *keywords = inspect.signature(encoder).parameters.values()
        # With the defaults spelled out, a stored model outlives a change to them.
        self.settings = {keyword.name: keyword.default for keyword in keywords} | spec.settings
        self.encoder = encoder(PAIRS[spec.inputs], **self.settings)
        self.head = pkgutil.resolve_name(HEADS[spec.head])(self.encoder.width, len(spec.labels))

    def embed(self, bags: Tensor, encoded: Tensor | slice = slice(None)) -> Tensor:
        """Complex `(bags, windows, 128)` at any scale to `(bags, statistics)`.

        `encoded` picks the windows that go through the encoder: training sees more signals by picking a few.
        """
        bags = unit_power(bags)
        windows = bags[:, encoded]
        embeddings = self.encoder(planes(windows.flatten(0, 1), self.inputs))
        return self.head.embed(embeddings.unflatten(0, windows.shape[:2]), bags)

    def forward(self, bags: Tensor, encoded: Tensor | slice = slice(None)) -> Tensor:
        """Logits, `(bags, labels)`."""
        return self.head.decide(self.embed(bags, encoded))

    def freeze(self) -> "Network":
        """Fold each batch norm into the layer before it. The network can then infer, but not train or be saved."""
        self.eval().requires_grad_(False)
        for layers in [module for module in self.modules() if isinstance(module, nn.Sequential)]:
            for index in range(len(layers) - 1, 0, -1):
                layer, norm = layers[index - 1], layers[index]
                if isinstance(layer, nn.Linear) and isinstance(norm, nn.BatchNorm1d):
                    layers[index - 1] = fusion.fuse_linear_bn_eval(layer, norm)
                    del layers[index]
                elif isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                    layers[index - 1] = fusion.fuse_conv_bn_eval(layer, norm)
                    del layers[index]
        return self
