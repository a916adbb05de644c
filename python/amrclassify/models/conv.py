"""A compact convolutional encoder, there for speed."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn


class Conv(nn.Module):
    """`(n, pairs, 128, 2)` planes to an `(n, width)` embedding. Each layer is `(channels, kernel, stride)`."""

    def __init__(
        self,
        pairs: int = 1,
        layers: Sequence[Sequence[int]] = ((48, 6, 2), (48, 3, 1), (64, 4, 2), (64, 4, 2), (96, 3, 1)),
    ) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        self.width = 2 * pairs
        for channels, kernel, stride in layers:
            convolution = nn.Conv2d(self.width, channels, (1, kernel), (1, stride), (0, (kernel - 1) // 2))
            self.layers.extend([convolution, nn.BatchNorm2d(channels), nn.ReLU(inplace=True)])
            self.width = channels

    def forward(self, planes: Tensor) -> Tensor:
        # Two-dimensional layers of height one, because only they have a channels-last path on the CPU.
        channels_last = planes.transpose(1, 2).flatten(2).contiguous()[:, None].permute(0, 3, 1, 2)
        return self.layers(channels_last).mean((2, 3))

    def fused(self, bfloat16: bool) -> nn.Module:
        """The frozen encoder as one kernel for the CPU."""
        from amrclassify.models.fused import FusedConvolutions, Stage

        layers: Any = self.layers
        stages = [
            Stage(layer.weight[:, :, 0].mT, layer.bias, layer.stride[1], layer.padding[1], activation)
            for layer, activation in zip(layers[::2], layers[1::2], strict=True)
        ]
        return (
            nn.Sequential(FusedConvolutions(stages, averaged=True, bfloat16=bfloat16), nn.Flatten()) if stages else self
        )
