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
from msgspec.json import encode
from torch import Tensor

from amrclassify.errors import InputError, brief
from amrclassify.models.catalogue import locate
from amrclassify.models.encoders import stored_settings
from amrclassify.models.file import check_storable, read_network, save_network
from amrclassify.models.model import choose_device
from amrclassify.models.network import Network
from amrclassify.models.spec import ModelSpec
from amrtrain import feeds
from amrtrain.batches import NO_LABEL, Signals, augmented, target_probabilities
from amrtrain.calibration import fit_temperature
from amrtrain.checkpoints import checkpoint_path, read_checkpoint, write_checkpoint
from amrtrain.optimisers import optimisers_for
from amrtrain.plateau import Plateau
from amrtrain.processes import Processes
from amrtrain.recipe import Recipe
from amrtrain.training_data import Notify, teacher_for, training_data

_CHECKPOINT_SECONDS = 60
_WARM_UP = 0.02  # share of the budget
_SHORTEST_COMPILED = 3  # minutes; compiling takes about one, which counts against the budget
_LONGEST_VALIDATED = 64  # windows of a signal, for a network that takes them alone


class Trainer:
    """Each step draws from the seed and its own number alone, so a resumed run continues as if never stopped."""

    def __init__(self, recipe: Recipe, device: str | Processes = "auto", notify: Notify = lambda text: None) -> None:
        """`notify` is told where the run departs from the recipe."""
        self.recipe = recipe
        self.processes = Processes(choose_device(device)) if isinstance(device, str) else device
        self.device = self.processes.device
        if feeds.bags_per_batch(recipe, recipe.bag_windows) < self.processes.count:
            raise InputError(f"a batch of {recipe.batch_windows} leaves a process no bag: raise `batch_windows`")
        self.step = 0
        self.seconds = 0.0
        self.windows_seen = 0
        self.plateau = Plateau(recipe.learning_rate)
        self.data = training_data(recipe)
        teacher = teacher_for(recipe, self.data, notify)
        self._teacher = teacher.to(self.device) if teacher else None
        self._build(recipe.settings)
        self._earlier_run = self._start_from(recipe.start_from) if recipe.start_from else None
        self._feed = (feeds.EpochFeed if recipe.epochs else feeds.RandomFeed)(recipe, self.data)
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
            figures = {"validation_accuracy": accuracy, "epoch_accuracies": self.plateau.accuracies}
            spec = self._spec(**self._record(), **figures)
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
        bags, targets, expert = self._feed.batch(rng, self.step, self.progress)
        if recipe.augment:
            bags = augmented(rng, bags)
        encoded = rng.permutation(bags.shape[1])[: feeds.encoded_windows(recipe, bags.shape[1])]

        truth = target_probabilities(targets[processes.share], self.data.labels, self._spec().outputs)
        features = None if expert is None else self._tensor(expert[processes.share])
        loss = self._loss(self._tensor(bags[processes.share]), self._tensor(truth), self._tensor(encoded), features)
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
            described = {"settings": self.network.settings, "labels": self.data.labels}
            write_checkpoint(path, state | described | self._record())

    def resume(self, path: Path) -> None:
        state = read_checkpoint(path, self.recipe)
        settings = stored_settings(self.recipe.architecture, state.get("settings", self.recipe.settings))
        if settings != self.network.settings:  # a default has changed since the run began
            self._build(settings)
        try:
            if state.get("labels", self.data.labels) != self.data.labels:
                raise RuntimeError("its labels are not the data's")
            self.network.load_state_dict(state["network"])
        except RuntimeError as error:
            raise InputError(f"{path} holds another network ({brief(error)}): start afresh with --force") from error
        for optimiser, stored in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(stored)
        self.plateau = Plateau(**state["plateau"])
        self.step, self.seconds, self.windows_seen = state["steps"], state["seconds"], state["windows"]

    def _build(self, settings: dict[str, Any]) -> None:
        recipe, spec = self.recipe, replace(self._spec(), settings=settings)
        torch.manual_seed(recipe.seed)
        try:
            network = Network(spec)
            check_storable(spec, network)
        except (LookupError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"the recipe makes no known network ({brief(error)}): check it, and the labels") from error
        self.network = network.to(self.device)
        if recipe.compile and (recipe.minutes or math.inf) >= _SHORTEST_COMPILED:
            self.network.encoder.compile()
        self._synchronised = self.processes.synchronised(self.network)
        self._optimisers = optimisers_for(self.network, recipe)

    def _start_from(self, model: str) -> dict[str, Any]:
        """Take a model's weights, and return the record of how it was trained."""
        spec, network = read_network(locate(model))
        ours = self._spec()
        same = (spec.architecture, spec.inputs, spec.head) == (ours.architecture, ours.inputs, ours.head)
        if not same or tuple(spec.labels) != ours.labels or encode(network.settings) != encode(self.network.settings):
            raise InputError(f"{model} has another network or other labels than the recipe: drop `start_from`")
        self.network.load_state_dict(network.state_dict())
        return spec.training

    @cached_property
    def _validation(self) -> Signals:
        return self._feed.validation()

    @torch.no_grad()
    def _answers(self, signals: Signals, share: slice) -> tuple[np.ndarray, np.ndarray]:
        """The logits and the targets of the labelled signals in a share of the batches."""
        logits, targets = [np.empty((0, len(self._spec().outputs)), np.float32)], [np.empty(0, int)]
        self.network.eval()
        longest = _LONGEST_VALIDATED if self.network.takes_windows_alone else self.recipe.bag_windows
        with torch.compiler.set_stance("force_eager"):
            for chosen, length in signals.groups(longest, self.recipe.batch_windows)[share]:
                labelled = signals.target[chosen] != NO_LABEL
                bags, expert = self._tensor(signals.bags(chosen, length)), signals.expert(chosen)
                answers = self.network(bags, expert=None if expert is None else self._tensor(expert))
                logits.append(answers.cpu().numpy()[labelled])
                targets.append(signals.target[chosen][labelled])
        return np.concatenate(logits), np.concatenate(targets)

    def _loss(self, bags: Tensor, truth: Tensor, encoded: Tensor, expert: Tensor | None) -> Tensor:
        self.network.train()
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.recipe.bfloat16):
            logits = self._synchronised(bags, encoded, expert)
            if self._teacher is None:
                return F.cross_entropy(logits, truth)
            taught = self._teacher(bags, encoded, expert)
        return F.cross_entropy(logits, truth.lerp(taught, self.recipe.teacher_share))

    def _learning_rate(self) -> float:
        if self.recipe.epochs:
            return self.plateau.learning_rate
        return self.recipe.learning_rate * min(0.01 + self.progress / _WARM_UP, 1 - self.progress)

    def _record(self) -> dict[str, Any]:
        spent = {"steps": self.step, "seconds": self.seconds, "windows": self.windows_seen}
        hardware = {"device": self.device.type, "processes": self.processes.count}
        data = {"data": self._feed.origin, "holds_out": self.data.corpus is None}
        taught = {"taught": self._teacher is not None}
        earlier = {} if self._earlier_run is None else {"earlier_run": self._earlier_run}
        return {"recipe": asdict(self.recipe), **data, **taught, **spent, **hardware, **earlier}

    def _spec(self, **training: object) -> ModelSpec:
        recipe = self.recipe
        return ModelSpec(
            architecture=recipe.architecture,
            labels=self.data.labels,
            inputs=recipe.inputs,
            head=recipe.head,
            front_end=self.data.front_end,
            description=recipe.description,
            training=training,
        )

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)
