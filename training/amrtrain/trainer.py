"""The one trainer: any architecture, fresh or stored data, a budget of steps, time or epochs, resumable."""

import math
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from amrclassify.errors import InputError
from amrclassify.models.catalogue import locate
from amrclassify.models.file import read_network, save_network
from amrclassify.models.model import choose_device
from amrclassify.models.network import Network
from amrclassify.models.spec import ModelSpec
from amrtrain import corpora, feeds
from amrtrain.batches import NO_LABEL, Signals, augmented, target_probabilities
from amrtrain.calibration import fit_temperature
from amrtrain.checkpoints import checkpoint_path, read_checkpoint, write_checkpoint
from amrtrain.optimisers import optimisers_for
from amrtrain.plateau import Plateau
from amrtrain.processes import Processes
from amrtrain.recipe import Recipe

_CHECKPOINT_SECONDS = 60
_WARM_UP = 0.02  # share of the budget


class Trainer:
    """Each step draws from the seed and its own number alone, so a resumed run continues as if never stopped."""

    def __init__(self, recipe: Recipe, device: str | Processes = "auto") -> None:
        self.recipe = recipe
        self.processes = Processes(choose_device(device)) if isinstance(device, str) else device
        self.device = self.processes.device
        if feeds.bags_per_batch(recipe, recipe.bag_windows) < self.processes.count:
            raise InputError(f"a batch of {recipe.batch_windows} leaves a process no bag: raise `batch_windows`")
        self.step = 0
        self.seconds = 0.0
        self.windows_seen = 0
        self.plateau = Plateau(recipe.learning_rate)
        self._corpus = corpora.corpus_named(recipe.corpus)
        self._teacher = self._load_teacher(recipe.teacher) if recipe.teacher else None
        torch.manual_seed(recipe.seed)
        try:
            self.network = Network(self._spec()).to(self.device)
        except (KeyError, TypeError) as error:
            raise InputError(f"the recipe names no known network ({error}): check it against a shipped one") from error
        if recipe.compile:
            self.network.encoder.compile()
        self._synchronised = self.processes.synchronised(self.network)
        self._optimisers = optimisers_for(self.network, recipe)
        self._feed = (feeds.EpochFeed if recipe.epochs else feeds.RandomFeed)(recipe, self._corpus.labels)
        self._steps_per_epoch = self._feed.steps_per_epoch if isinstance(self._feed, feeds.EpochFeed) else math.inf

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        recipe = self.recipe
        if self.plateau.stalled_epochs >= (recipe.stop_patience or math.inf):
            return 1.0
        steps = min(recipe.steps or math.inf, (recipe.epochs or 1) * self._steps_per_epoch)
        return min(1.0, max(self.step / steps, self.seconds / 60 / (recipe.minutes or math.inf)))

    def run(
        self, output: Path, on_step: Callable[[float], None] = lambda loss: None, pause_after: float = math.inf
    ) -> float | None:
        """Train to the end of the budget, write the model, and return its validation accuracy.

        After `pause_after` seconds, write only the checkpoint and return None.
        """
        started_at = saved_at = self.seconds
        while self.progress < 1:
            pausing = self.seconds - started_at >= pause_after
            if pausing or self.seconds - saved_at >= _CHECKPOINT_SECONDS:
                self.save_checkpoint(checkpoint_path(output))
                saved_at = self.seconds
            if pausing:
                return None
            on_step(self.train_step())
        accuracy = self.validate()
        if accuracy < max(self.plateau.accuracies, default=0):
            accuracy = max(self.plateau.accuracies)
            self.network.load_state_dict(self.plateau.best_weights)
        if self.processes.leads:
            outcome = {"validation_accuracy": accuracy, "epoch_accuracies": self.plateau.accuracies}
            spec = self._spec(**self._record(), **outcome)
            if self.recipe.calibrate:
                spec = replace(spec, temperature=fit_temperature(*self._answers(self._validation, slice(None))))
            save_network(output, spec, self.network)
            checkpoint_path(output).unlink(missing_ok=True)
        return accuracy

    def train_step(self) -> float:
        started = time.perf_counter()
        recipe, processes = self.recipe, self.processes
        rng = np.random.default_rng([recipe.seed, feeds.BATCHES, self.step])
        torch.manual_seed(int(rng.integers(2**62)) + processes.rank)
        bags, targets = self._feed.batch(rng, self.step, self.progress)
        if recipe.augment:
            bags = augmented(rng, bags)
        encoded = rng.permutation(bags.shape[1])[: feeds.encoded_windows(recipe, bags.shape[1])]

        truth = target_probabilities(targets[processes.share], self._corpus.labels)
        loss = self._loss(*map(self._tensor, (bags[processes.share], truth, encoded)))
        self.network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = self._learning_rate()
            optimiser.step()
        mean_loss = processes.total(loss.item()) / processes.count
        if not math.isfinite(mean_loss):
            raise InputError(f"the loss is {mean_loss} at step {self.step}: lower `learning_rate`, or check the data")

        self.step += 1
        self.windows_seen += len(bags) * len(encoded)
        if self.step % self._steps_per_epoch == 0:
            self.plateau.end_epoch(recipe, self.validate(), self.network)
        # One clock for all processes, which must agree on the rate and on when to stop.
        self.seconds += processes.total(time.perf_counter() - started) / processes.count
        return mean_loss

    def validate(self) -> float:
        """Accuracy on labelled signals that training never draws, one bag each."""
        logits, targets = self._answers(self._validation, self.processes.share)
        return self.processes.total(int((logits.argmax(1) == targets).sum())) / self.processes.total(len(targets))

    def save_checkpoint(self, path: Path) -> None:
        if self.processes.leads:
            optimisers = [optimiser.state_dict() for optimiser in self._optimisers]
            state = {"network": self.network.state_dict(), "optimisers": optimisers, "plateau": vars(self.plateau)}
            write_checkpoint(path, state | self._record())

    def resume(self, path: Path) -> None:
        state = read_checkpoint(path, self.recipe)
        self.network.load_state_dict(state["network"])
        for optimiser, stored in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(stored)
        self.plateau = Plateau(**state["plateau"])
        self.step, self.seconds, self.windows_seen = state["steps"], state["seconds"], state["windows"]

    @cached_property
    def _validation(self) -> Signals:
        return self._feed.validation()

    @torch.no_grad()
    def _answers(self, signals: Signals, share: slice) -> tuple[np.ndarray, np.ndarray]:
        """The logits and the targets of the labelled signals in a share of the batches."""
        logits, targets = [np.empty((0, len(self._corpus.labels)), np.float32)], [np.empty(0, int)]
        self.network.eval()
        with torch.compiler.set_stance("force_eager"):
            for chosen, length in signals.groups(self.recipe.bag_windows, self.recipe.batch_windows)[share]:
                labelled = signals.target[chosen] != NO_LABEL
                logits.append(self.network(self._tensor(signals.bags(chosen, length))).cpu().numpy()[labelled])
                targets.append(signals.target[chosen][labelled])
        return np.concatenate(logits), np.concatenate(targets)

    def _loss(self, bags: Tensor, truth: Tensor, encoded: Tensor) -> Tensor:
        self.network.train()
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.recipe.bfloat16):
            logits = self._synchronised(bags, encoded)
            if self._teacher is None:
                return F.cross_entropy(logits, truth)
            taught = self._teacher(bags, encoded).softmax(1)
        return F.cross_entropy(logits, truth.lerp(taught, self.recipe.teacher_share))

    def _learning_rate(self) -> float:
        if self.recipe.epochs:
            return self.plateau.learning_rate
        return self.recipe.learning_rate * min(0.01 + self.progress / _WARM_UP, 1 - self.progress)

    def _load_teacher(self, name: str) -> Network:
        spec, network = read_network(locate(name))
        if spec.labels != self._corpus.labels:
            raise InputError(f"the teacher {name} has other labels than {self.recipe.corpus}: choose one that matches")
        return network.freeze().to(self.device)

    def _record(self) -> dict[str, Any]:
        spent = {"steps": self.step, "seconds": self.seconds, "windows": self.windows_seen}
        hardware = {"device": self.device.type, "processes": self.processes.count}
        return {"recipe": asdict(self.recipe), "data": self._feed.origin, **spent, **hardware}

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

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)
