"""The papers' schedule: halve the rate when validation stalls, stop when it stays stalled, and keep the best epoch."""

from dataclasses import dataclass, field

from torch import Tensor, nn

from amrtrain.recipe import Recipe


@dataclass
class Plateau:
    learning_rate: float
    accuracies: list[float] = field(default_factory=list)  # on the validation part, after each epoch
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    @property
    def stalled_epochs(self) -> int:
        return len(self.accuracies) - 1 - self.accuracies.index(max(self.accuracies)) if self.accuracies else 0

    def end_epoch(self, recipe: Recipe, accuracy: float, network: nn.Module) -> None:
        self.accuracies.append(accuracy)
        if not self.stalled_epochs:
            self.best_weights = {name: tensor.clone() for name, tensor in network.state_dict().items()}
        elif self.stalled_epochs % recipe.plateau_patience == 0:
            self.learning_rate = max(self.learning_rate / 2, recipe.lowest_learning_rate)
