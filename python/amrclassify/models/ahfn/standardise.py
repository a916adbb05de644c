"""Node features from planes, standardised by eq. 9."""

from torch import Tensor, nn
from torch.nn import functional


class Standardise(nn.Module):
    """(n, pairs, nodes, 2) to (n, nodes, 2 * pairs).

    `per_window` takes one mean and deviation from all of a window's values. Otherwise each feature has its own,
    averaged over the training set, which leaves a window's mean (a carrier, say) in place.
    """

    def __init__(self, pairs: int, per_window: bool) -> None:
        super().__init__()
        self.running = None if per_window else nn.BatchNorm1d(2 * pairs, affine=False, momentum=0.01)

    def forward(self, planes: Tensor) -> Tensor:
        features = planes.transpose(2, 3).flatten(1, 2)
        if self.running is None:
            return functional.layer_norm(features, features.shape[1:]).transpose(1, 2)
        return self.running(features.contiguous()).transpose(1, 2)
