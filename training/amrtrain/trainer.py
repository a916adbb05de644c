"""The one trainer: any architecture, fresh or stored data, a step or time budget, resumable."""

import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from amrclassify.atomic import replacing
from amrclassify.errors import InputError
from amrclassify.models.model import choose_device, save_network
from amrclassify.models.network import Network
from amrclassify.models.spec import ModelSpec
from amrtrain import corpora
from amrtrain.batches import Signals, augmented
from amrtrain.examples import load_examples
from amrtrain.recipe import Recipe

_CHECKPOINT_SECONDS = 60
_WARM_UP = 0.02  # share of the budget

# Keys that keep apart the random streams of one seed.
_BATCHES, _FRESH_DATA, _VALIDATION = range(3)


class Trainer:
    """Each step draws from the seed and its own number alone, so a resumed run continues as if never stopped."""

    def __init__(self, recipe: Recipe, device: str = "auto") -> None:
        self.recipe = recipe
        self.device = choose_device(device)
        self.step = 0
        self.seconds = 0.0
        self.windows_seen = 0
        self._corpus = corpora.corpus_named(recipe.corpus)
        torch.manual_seed(recipe.seed)
        try:
            self.network = Network(self._spec()).to(self.device)
        except (KeyError, TypeError) as error:
            raise InputError(f"the recipe names no known network ({error}): check it against a shipped one") from error
        if recipe.compile:
            self.network.encoder.compile()
        matrices = [p for p in self.network.parameters() if p.ndim > 1]
        others = [p for p in self.network.parameters() if p.ndim <= 1]
        groups = [{"params": matrices}, {"params": others, "weight_decay": 0.0}]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=recipe.weight_decay, fused=True)
        self._data: tuple[int, Signals] | None = None
        self._data_origin: dict[str, object] = {}

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        steps, minutes = self.recipe.steps or np.inf, self.recipe.minutes or np.inf
        return min(1.0, max(self.step / steps, self.seconds / 60 / minutes))

    def run(self, output: Path, on_step: Callable[[float], None] = lambda loss: None) -> float:
        """Train to the end of the budget, write the model, and return its validation accuracy."""
        self._signals()
        saved_at = self.seconds
        while self.progress < 1:
            on_step(self.train_step())
            if self.seconds - saved_at >= _CHECKPOINT_SECONDS:
                self.save_checkpoint(checkpoint_path(output))
                saved_at = self.seconds
        accuracy = self.validate()
        save_network(output, self._spec(**self._record(), validation_accuracy=accuracy), self.network)
        checkpoint_path(output).unlink(missing_ok=True)
        return accuracy

    def train_step(self) -> float:
        started = time.perf_counter()
        recipe, signals = self.recipe, self._signals()
        rng = np.random.default_rng([recipe.seed, _BATCHES, self.step])
        torch.manual_seed(int(rng.integers(2**62)))
        length = signals.draw_length(rng, recipe.bag_windows)
        # A power of two, so that the encoder's batch has the same shape at every step.
        encoded = 2 ** int(np.log2(min(length, recipe.encoded_windows)))
        bags, targets = signals.draw(rng, recipe.batch_windows // encoded, length)
        if recipe.augment:
            bags = augmented(rng, bags)

        self.network.train()
        with torch.autocast(self.device.type, torch.bfloat16, enabled=recipe.bfloat16):
            logits = self.network(self._tensor(bags), self._tensor(rng.permutation(length)[:encoded]))
        loss = F.cross_entropy(logits, self._tensor(targets))
        self._optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        for group in self._optimiser.param_groups:
            group["lr"] = recipe.learning_rate * min(0.01 + self.progress / _WARM_UP, 1 - self.progress)
        self._optimiser.step()

        self.step += 1
        self.windows_seen += len(bags) * encoded
        self.seconds += time.perf_counter() - started
        return loss.item()

    @torch.no_grad()
    def validate(self) -> float:
        """Accuracy on fresh signals from a stream that training never draws, one bag each."""
        signals = self._fresh(self.recipe.validation_per_key, _VALIDATION)
        lengths = np.minimum(signals.length, self.recipe.bag_windows)
        self.network.eval()
        right = 0
        with torch.compiler.set_stance("force_eager"):
            for length in np.unique(lengths):
                alike = np.flatnonzero(lengths == length)
                for chosen in np.array_split(alike, 1 + len(alike) * length // self.recipe.batch_windows):
                    named = self.network(self._tensor(signals.bags(chosen, length))).argmax(1).cpu().numpy()
                    right += int((named == signals.target[chosen]).sum())
        return right / len(lengths)

    def save_checkpoint(self, path: Path) -> None:
        state = {"network": self.network.state_dict(), "optimiser": self._optimiser.state_dict(), **self._record()}
        with replacing(path) as stream:
            torch.save(state, stream)

    def resume(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"there is no checkpoint at {path}: start without --resume")
        state = torch.load(path, self.device, weights_only=True)
        changed = {key for key, value in asdict(self.recipe).items() if state["recipe"].get(key, value) != value}
        if changed := changed - {"steps", "minutes", "description", "compile"}:
            raise InputError(f"{path} had another {', '.join(sorted(changed))}: restore the recipe, or start afresh")
        self.network.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])
        self.step, self.seconds, self.windows_seen = state["steps"], state["seconds"], state["windows"]

    def _signals(self) -> Signals:
        recipe = self.recipe
        number = 0 if recipe.data_file else self.step // recipe.fresh_every
        if self._data is None or self._data[0] != number:
            if recipe.data_file:
                examples = load_examples(Path(recipe.data_file))
                self._data, self._data_origin = (number, Signals(examples, self._corpus.labels)), examples.origin
            else:
                self._data = number, self._fresh(recipe.per_key, _FRESH_DATA, number)
        return self._data[1]

    def _fresh(self, per_key: int, *stream: int) -> Signals:
        seed = int(np.random.default_rng([self.recipe.seed, *stream]).integers(2**62))
        return Signals(corpora.generate(self.recipe.corpus, per_key, seed), self._corpus.labels)

    def _record(self) -> dict[str, object]:
        spent = {"steps": self.step, "seconds": self.seconds, "windows": self.windows_seen, "device": self.device.type}
        return {"recipe": asdict(self.recipe), "data": self._data_origin, **spent}

    def _spec(self, **training: object) -> ModelSpec:
        recipe = self.recipe
        return ModelSpec(
            architecture=recipe.architecture,
            labels=self._corpus.labels,
            inputs=recipe.inputs,
            head=recipe.head,
            settings=recipe.settings,
            front_end=self._corpus.front_end,
            description=recipe.description,
            training=training,
        )

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)


def checkpoint_path(output: Path) -> Path:
    return output.with_suffix(".checkpoint")
