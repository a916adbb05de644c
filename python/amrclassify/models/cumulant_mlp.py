"""The cumulant paper's classifier: moments that add up, then cumulants, standard scaling and an MLP."""

import torch
from torch import Tensor, nn

from amrclassify.features.moments import cumulants_of_moments, moments, pairs

_FITTED_ON = 7200  # signals, as many as the paper trains on
_GRID_FREQUENCIES = (4.5, 6.0, 7.5, 9.0, 10.0, 11.0, 12.5, 20.5)  # QAM16's grid is at 9.9, and QAM64's at 20.4
_LAGS, _SQUARINGS = (1, 2, 5, 16), 4  # symbols; and the powers 1, 2, 4 and 8


class Moments(nn.Module):
    """`(n, 1, 128, 2)` planes to each window's moments, real and imaginary parts in turn. Nothing is learned."""

    def __init__(self, _pairs: int = 1, order: int = 9) -> None:
        super().__init__()
        self.order = order
        self.width = 2 * len(pairs(order, lowest=1))

    def forward(self, planes: Tensor) -> Tensor:
        found = moments(torch.view_as_complex(planes[:, 0]).cpu().numpy(), self.order)
        return torch.from_numpy(found.view(float)).to(planes)


class StandardScaler(nn.Module):
    """Equation 5. It takes each feature's mean and deviation from the first training batches, then keeps them."""

    count: Tensor
    mean: Tensor
    square: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        for name, shape in (("count", ()), ("mean", (width,)), ("square", (width,))):
            self.register_buffer(name, torch.zeros(shape))

    def forward(self, features: Tensor) -> Tensor:
        if self.training and self.count < _FITTED_ON:
            self.count += len(features)
            self.mean.lerp_(features.mean(0), len(features) / self.count)
            self.square.lerp_(features.square().mean(0), len(features) / self.count)
        # The addend is for features that never vary, such as the imaginary part of the power.
        return (features - self.mean) / ((self.square - self.mean.square()).clamp_min(0) + 1e-5).sqrt()


class CumulantHead(nn.Module):
    extra_features = 0

    def __init__(self, width: int, classes: int, hidden: int = 128) -> None:
        super().__init__()
        # Order p has (p + 2)^2 // 4 moments, counting the one of order 0.
        self.order = round(2 * (width / 2 + 1) ** 0.5) - 2
        features = 2 * len(pairs(self.order)) + self.extra_features
        self.classifier = nn.Sequential(StandardScaler(features))
        for inputs in (features, hidden, hidden):
            self.classifier.extend([nn.Linear(inputs, hidden), nn.ReLU()])
        self.classifier.append(nn.Linear(hidden, classes))

    def embed(self, embeddings: Tensor, bags: Tensor) -> Tensor:
        return embeddings.mean(1)

    def decide(self, statistics: Tensor) -> Tensor:
        return self.classifier(self.features(statistics)).float()

    def features(self, statistics: Tensor) -> Tensor:
        found = cumulants_of_moments(statistics.double().contiguous().cpu().numpy().view(complex), self.order)
        return torch.from_numpy(found.view(float)).to(statistics)


class BlindCumulantHead(CumulantHead):
    """For signals of unknown SNR and length.

    QAM16 in noise has nearly the cumulants of a clean QAM64. The characteristic function, of whose logarithm they are
    the first terms, still shows its grid, so a few of its values stand beside them. They add up as moments do.
    """

    extra_features = len(_GRID_FREQUENCIES)

    def embed(self, embeddings: Tensor, bags: Tensor) -> Tensor:
        parts = torch.view_as_real(bags).flatten(1)
        characteristic = torch.stack([(frequency * parts).cos().mean(1) for frequency in _GRID_FREQUENCIES], 1)
        return torch.cat([super().embed(embeddings, bags), characteristic], 1)

    def features(self, statistics: Tensor) -> Tensor:
        # The huge cumulants of a few short signals would otherwise set the scale for all.
        cumulants = super().features(statistics[:, : -self.extra_features]).asinh()
        return torch.cat([cumulants, statistics[:, -self.extra_features :]], 1)


class DifferentialCumulantHead(BlindCumulantHead):
    """For signals off the air, whose carrier may wander or may not be found, which blurs every plain moment.

    The moments of the phase steps between symbols need no carrier, and they show the memory of FSK.
    """

    extra_features = len(_GRID_FREQUENCIES) + len(_LAGS) * (2 * _SQUARINGS + 1)

    def embed(self, embeddings: Tensor, bags: Tensor) -> Tensor:
        symbols = bags.flatten(1)
        magnitude = symbols.abs()
        phasors, found = symbols / (magnitude + 1e-6), []
        for lag in _LAGS:
            steps = phasors[:, lag:] * phasors[:, :-lag].conj()
            for _ in range(_SQUARINGS):
                found.append(torch.view_as_real(steps.mean(1)))
                steps = steps * steps
            found.append((magnitude[:, lag:] - magnitude[:, :-lag]).abs().mean(1, keepdim=True))
        return torch.cat([super().embed(embeddings, bags), *found], 1)

    def features(self, statistics: Tensor) -> Tensor:
        plain = super().features(statistics)
        kept = plain.shape[1] - self.extra_features + len(_GRID_FREQUENCIES)
        steps, changes = plain[:, kept:].unflatten(1, (len(_LAGS), -1)).split(2 * _SQUARINGS, 2)
        parts = steps.unflatten(2, (_SQUARINGS, 2))
        # A mirrored spectrum flips only the imaginary parts.
        return torch.cat(
            [plain[:, :kept], parts[..., 0].flatten(1), parts.norm(dim=3).sqrt().flatten(1), changes[..., 0]], 1
        )
